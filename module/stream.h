/* SPDX-License-Identifier: GPL-2.0 */
/* Merges a session's rings into the one stream that read() gives. */
#ifndef JSTACK_STREAM_H
#define JSTACK_STREAM_H

#include <linux/fs.h>
#include <linux/mutex.h>

#include "sampler.h"

/* A session only moves down this list. */
enum js_state {
	JS_UNTOUCHED, /* a read() starts the default session */
	JS_PREPARING,
	JS_RUNNING,
	JS_STOPPED,
};

struct js_stream {
	struct js_sampling *sampling;
	enum js_state state; /* written under the session's lock */
	struct mutex lock;   /* covers the rest; not held while waiting */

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

void js_stream_init(struct js_stream *stream, struct js_sampling *sampling);
void js_stream_set_state(struct js_stream *stream, enum js_state state);

static inline enum js_state js_stream_state(struct js_stream *stream)
{
	return smp_load_acquire(&stream->state); /* see js_stream_set_state() */
}

ssize_t js_stream_read(struct js_stream *stream, char __user *to, size_t size,
		       bool block);
__poll_t js_stream_poll(struct js_stream *stream, struct file *file,
			poll_table *wait);

#endif
