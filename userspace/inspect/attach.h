/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the one running JVM that an inspecting command is about. */
#ifndef KJSTACK_INSPECT_ATTACH_H
#define KJSTACK_INSPECT_ATTACH_H

#include "target/target.h"

struct attachment {
	struct description *description;
	struct session *session; /* these two are NULL without the module */
	struct target *target;
	GError *module_error; /* why they are */
};

/* @argv is what is left after the options: the command's name, and a pid. */
bool attach(struct attachment *attachment, int argc, char **argv,
	    GError **error);
void detach(struct attachment *attachment);

/* Flushes standard output, and gives the exit status. */
int finish_output(GError **error);

#endif
