/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the one running JVM that an inspecting command is about. */
#ifndef KJSTACK_INSPECT_INSPECTION_H
#define KJSTACK_INSPECT_INSPECTION_H

#include "target/target.h"

struct inspection {
	struct description *description;
	struct session *session; /* these two are NULL without the module */
	struct target *target;
	GError *module_error; /* why they are */
};

/* @argv is what is left after the options: the command's name, and a pid. */
bool inspection_open(struct inspection *inspection, int argc, char **argv,
		     GError **error);
void inspection_close(struct inspection *inspection);

#endif
