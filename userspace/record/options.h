/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of "kjstack record". */
#ifndef KJSTACK_RECORD_OPTIONS_H
#define KJSTACK_RECORD_OPTIONS_H

#include "formats/output.h"
#include "record/event.h"

struct record_options {
	struct output_options output;
	const struct event *events[EVENT_KINDS]; /* NULL: not asked for */
	uint64_t periods[EVENT_KINDS];		 /* each in its event's unit */
	enum event_kind order[EVENT_KINDS];	 /* as given to -e */
	unsigned int nr_events;
	uint64_t tick_ns;    /* of the wall clock; 0 if no event needs it */
	int64_t duration_us; /* 0: until something else ends it */
	int64_t loop_us;     /* 0: one profile */
	uint32_t depth;
	GByteArray *cpus; /* a bit mask, or NULL for all */
	char **states;	  /* or NULL for all */
	gboolean stub_rules;
	gboolean exact_inlining;
	gboolean virtual;
	gboolean user_only;
	gboolean stats;

	/* Just one of these three is given. */
	GArray *pids;	/* pid_t */
	char **command; /* within argv */
	gboolean all_jvms;
	char *cgroup;
};

bool record_options_parse(struct record_options *options, int argc, char **argv,
			  GError **error);
void record_options_clear(struct record_options *options);

#endif
