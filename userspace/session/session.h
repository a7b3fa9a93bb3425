/* SPDX-License-Identifier: GPL-2.0 */
/* An open /dev/jstack: its ioctls, with errors for people, and its records. */
#ifndef KJSTACK_SESSION_SESSION_H
#define KJSTACK_SESSION_SESSION_H

#include <stdint.h>

#include "uapi/jstack.h"
#include "util/error.h"

struct session {
	int fd;
	struct jstack_info info;
	struct tables *tables;
	uint64_t last_cookie;
	uint8_t *buffer;
	size_t taken; /* bytes of @buffer handed out */
	size_t filled;
};

struct session *session_open(GError **error);
void session_close(struct session *session);

/* Fills in abi_version, and asks for kernel frames only where that is allowed. */
bool session_start(struct session *session, struct jstack_config *config,
		   GError **error);
void session_stop(struct session *session);
struct jstack_stats session_stats(struct session *session);

/* Reads once, without blocking. Returns whether there may be more at once. */
bool session_fill(struct session *session);
/* The next whole record that has been read, or NULL. It lasts until a fill. */
const struct jstack_record *session_next(struct session *session);

static inline const struct jstack_frame *
sample_frames(const struct jstack_sample *sample)
{
	return (const struct jstack_frame *)((const uint8_t *)sample +
					     sample->frames_offset);
}

#endif
