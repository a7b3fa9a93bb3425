/* SPDX-License-Identifier: GPL-2.0 */
/* A JVM's code cache in a file, which a host of either architecture can read. */
#ifndef JSTACK_SHAPES_CACHE_H
#define JSTACK_SHAPES_CACHE_H

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#include "module/unwind/walk.h"

/*
 * A GVariant: the architecture, the JDK's release, struct jstack_hotspot, pages
 * by address, the reader's ranges with their rows and rules, and the blobs.
 */
#define CACHE_TYPE "(usaya(tay)a(ttuayay)a(sttiiia(uus)))"

/* What the JVM's own tables say of a place in a blob. */
enum mark_kind {
	MARK_ENTRY,	/* an nmethod is called here */
	MARK_BODY,	/* a handler or a switch's case: the frame is whole */
	MARK_SAFEPOINT, /* it has a PcDesc */
	MARK_STUB,	/* a named stub begins here */
};

struct mark {
	uint32_t offset;
	enum mark_kind kind;
	const char *name; /* of a stub */
};

#define NO_NMETHOD (-1)

struct blob {
	const char *name;
	uint64_t start;
	uint64_t end;
	int32_t frame_bytes;
	int32_t frame_complete; /* from @start */
	int32_t level;		/* an nmethod's tier, or NO_NMETHOD */
	GArray *marks; /* struct mark; an nmethod's begin with its plain, verified and OSR entries */
	uint8_t *code;
};

struct cache {
	enum jstack_arch arch;
	const char *release;
	struct jstack_hotspot layout;
	GHashTable *pages;
	GArray *ranges; /* struct walk_range, by address */
	GArray *blobs;	/* struct blob, by address */
};

/*
 * The JVM must be stopped. Both exit if they fail; with EX_TEMPFAIL if a compiler
 * was stopped as it installed a method.
 */
void cache_save(pid_t pid, const char *path);
struct cache *cache_load(const char *path);

/* The byte at @addr and the rest of its page, or NULL. */
const uint8_t *cache_at(const struct cache *cache, uint64_t addr);
/* The blob whose code holds @pc, or NULL. */
struct blob *cache_blob(const struct cache *cache, uint64_t pc);

static inline bool is_nmethod(const struct blob *blob)
{
	return blob->level != NO_NMETHOD;
}

#endif
