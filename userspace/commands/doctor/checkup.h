/* SPDX-License-Identifier: GPL-2.0 */
/* The checks of "kjstack doctor", and the report that they write. */
#ifndef KJSTACK_COMMANDS_DOCTOR_CHECKUP_H
#define KJSTACK_COMMANDS_DOCTOR_CHECKUP_H

#include <sys/types.h>

#include "profile/quality.h"
#include "uapi/jstack.h"
#include "util/error.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE, /* profiling works, but could be better */
	VERDICT_FAIL,
};

struct checkup {
	GString *report;
	unsigned int failures;
};

/* Adds a line to the report. Whatever a target wrote in it stays text. */
void checkup_say(struct checkup *checkup, enum verdict verdict,
		 const char *subject, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
/* Adds a command that mends what was last said. */
void checkup_mend(struct checkup *checkup, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* A machine: its files, and what files cannot tell. */
struct host {
	const char *root;
	int device_errno; /* from opening the device and asking for @info */
	struct jstack_info info;
	/* The srcversion of the module on disk: NULL if none, "" if unknown. */
	const char *installed;
};

void check_host(struct checkup *checkup, const struct host *host);
void check_process(struct checkup *checkup, pid_t pid);
/* Takes a short profile, and judges it by check_quality(). */
void check_profile(struct checkup *checkup, pid_t pid);
/* It fails unless most walks work. */
void check_quality(struct checkup *checkup, const char *subject,
		   const struct quality *quality);

#endif
