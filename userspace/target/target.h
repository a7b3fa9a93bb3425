/* SPDX-License-Identifier: GPL-2.0 */
/* A process that a session samples, and the module's copy of its description. */
#ifndef KJSTACK_TARGET_TARGET_H
#define KJSTACK_TARGET_TARGET_H

#include "device/session.h"
#include "target/description.h"

struct target {
	struct session *session;
	struct description *description;
	uint64_t cookie;
	uint32_t generation; /* of the description, when last uploaded */
	GHashTable *tables; /* that the map holds, by their range's generation */
};

/* Borrows @description. Sampling begins with whatever that holds now. */
struct target *target_add(struct session *session,
			  struct description *description, GError **error);
void target_remove(struct target *target);

/* Uploads the description if it has changed. */
bool target_sync(struct target *target, GError **error);

#endif
