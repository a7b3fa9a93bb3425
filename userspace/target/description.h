/* SPDX-License-Identifier: GPL-2.0 */
/* All that a walk needs to know of one process: its code, and its JVM if any. */
#ifndef KJSTACK_TARGET_DESCRIPTION_H
#define KJSTACK_TARGET_DESCRIPTION_H

#include "hotspot/jvm.h"
#include "rules/rule_set.h"

/* Executable memory: a file's, the JVM's, or neither. */
struct code_range {
	uint64_t start;
	uint64_t end;
	struct image *image;
	uint64_t bias;
	uint64_t inode;
	struct rule_set *rules; /* of generated code; rows count from @start */
	uint32_t flags;		/* JSTACK_RANGE_* */
	uint32_t generation;	/* the first that had this range */
	bool replaces_file;	/* until then, another file was there */
};

struct description {
	struct process *process;
	struct jvm *jvm; /* or NULL */
	struct generated *generated;
	struct blob_watch *watch;
	GArray *ranges;	     /* struct code_range, by address */
	uint32_t generation; /* rises with every change */
	uint32_t evictions;  /* rises when addresses lose their meaning */
	bool stub_rules;
	bool code_scanned; /* since the JVM has been running */
};

/* Takes over @process, and reads nothing yet. */
struct description *description_new(struct process *process, bool stub_rules);
void description_free(struct description *description);

/* Catches up with the mappings and the JVM's layout. Fails for a strange JVM. */
bool description_refresh(struct description *description, GError **error);
/* The same for the JVM's layout alone, which is cheap. */
bool description_refresh_jvm(struct description *description, GError **error);
/* Derives rules for the JVM's interpreter and stubs, which takes longer. */
void description_scan_code(struct description *description);
/*
 * Derives rules for some of the blobs made since, most of them adapters, before
 * they first run. Returns whether there are more: call it again a moment later.
 */
bool description_follow_code(struct description *description);
/* A walk met a stub at @pc. If it has no rules yet, they are derived now. */
void description_visit(struct description *description, uint64_t pc);

/* Is it a JVM that is not wholly described yet? */
bool description_is_starting(const struct description *description);
/* NULL unless it is a JVM with a code heap. */
const struct jstack_hotspot *
description_layout(const struct description *description);
/* As jvm_threads(), but empty if there is no JVM yet. */
GArray *description_java_threads(const struct description *description);
/* The result lasts until the description changes. */
const struct code_range *description_find(const struct description *description,
					  uint64_t pc);
/* Is @range still mapped as it was? A process that is gone changes nothing. */
bool description_confirm(const struct description *description,
			 const struct code_range *range);

#endif
