/* SPDX-License-Identifier: GPL-2.0 */
/* Merges a session's rings into the one stream that read() gives. */
#ifndef JSTACK_STREAM_H
#define JSTACK_STREAM_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/wait.h>

#include "ring.h"
#include "uapi/jstack.h"

struct js_session;

struct js_stream {
	wait_queue_head_t readers;
	struct mutex lock; /* covers the rest; not held while waiting */

	/* Whole records that are being copied out, perhaps over many calls. */
	const void *batch;
	size_t size;
	size_t copied;
	struct js_ring *ring; /* where they are, or NULL if in @made */
	union {
		struct jstack_stream header;
		struct jstack_lost lost;
	} made;

	unsigned int turn; /* whose batch is next */
};

void js_stream_init(struct js_stream *stream);
/* Call it once, before readers can see that the session has started. */
void js_stream_begin(struct js_stream *stream,
		     const struct jstack_config *config);

static inline void js_stream_wake(struct js_stream *stream)
{
	wake_up_interruptible_poll(&stream->readers, EPOLLIN | EPOLLRDNORM);
}

ssize_t js_stream_read(struct js_session *session, char __user *to, size_t size,
		       bool block);
__poll_t js_stream_poll(struct js_session *session, struct file *file,
			poll_table *wait);

#endif
