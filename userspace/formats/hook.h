/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the --on-rotate program on finished files, in the background. */
#ifndef KJSTACK_FORMATS_HOOK_H
#define KJSTACK_FORMATS_HOOK_H

#include <stdint.h>

#include "util/error.h"

struct hook;

/* @command is a program and any arguments, quoted as for a shell. */
struct hook *hook_new(const char *command, GError **error);
/* Never waits. Trouble is logged, since the recording must go on. */
void hook_run(struct hook *hook, const char *path, int64_t start_us,
	      int64_t end_us);
/* Gives the programs that still run a minute to finish. */
void hook_free(struct hook *hook);

#endif
