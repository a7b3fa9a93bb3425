// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "stream.h"

void js_stream_init(struct js_stream *stream, struct js_sampling *sampling)
{
	stream->sampling = sampling;
	mutex_init(&stream->lock);
}

static void set_batch(struct js_stream *stream, const void *batch, size_t size,
		      struct js_ring *ring)
{
	stream->batch = batch;
	stream->ring = ring;
	stream->copied = 0;
	WRITE_ONCE(stream->size, size);
}

static void take_header(struct js_stream *stream,
			const struct jstack_config *config)
{
	stream->made.header = (struct jstack_stream){
		.record.size = sizeof(struct jstack_stream),
		.record.type = JSTACK_RECORD_STREAM,
		.magic = JSTACK_STREAM_MAGIC,
		.abi_version = config->abi_version,
		.arch = JS_ARCH,
		.event_type = config->event_type,
		.max_depth = config->max_depth,
		.event_config = config->event_config,
		.period = config->period,
	};
	set_batch(stream, &stream->made, sizeof(struct jstack_stream), NULL);
}

void js_stream_set_state(struct js_stream *stream, enum js_state state)
{
	if (state == JS_RUNNING)
		take_header(stream, &stream->sampling->config);
	smp_store_release(&stream->state, state); /* see js_stream_state() */
	js_wake_readers(stream->sampling);
}

/* Losses are told from the counters, since a full ring has no room for them. */
static void take_losses(struct js_stream *stream, struct js_sampler *sampler,
			enum js_source source)
{
	u64 dropped = READ_ONCE(sampler->stats[source].dropped);
	u64 skipped = READ_ONCE(sampler->stats[source].skipped);

	if (dropped == sampler->reported_dropped[source] &&
	    skipped == sampler->reported_skipped[source])
		return;

	stream->made.lost = (struct jstack_lost){
		.record.size = sizeof(struct jstack_lost),
		.record.type = JSTACK_RECORD_LOST,
		.dropped = dropped - sampler->reported_dropped[source],
		.skipped = skipped - sampler->reported_skipped[source],
		.cpu = sampler->cpu,
		.flags = source == JS_FROM_PROBE ? JSTACK_LOST_PROBES : 0,
	};
	sampler->reported_dropped[source] = dropped;
	sampler->reported_skipped[source] = skipped;
	set_batch(stream, &stream->made, sizeof(struct jstack_lost), NULL);
}

static void take_samples(struct js_stream *stream, struct js_sampler *sampler,
			 size_t wanted)
{
	const void *records;
	size_t size = js_ring_peek(&sampler->ring, wanted, &records);

	if (size)
		set_batch(stream, records, size, &sampler->ring);
}

/* In a round, each CPU has a turn for its samples, then for each source's losses. */
static bool find_batch(struct js_stream *stream, size_t wanted)
{
	const unsigned int each = 1 + JS_NR_SOURCES;
	unsigned int turns = each * nr_cpu_ids;

	for (unsigned int i = 0; !stream->size && i < turns; i++) {
		unsigned int turn = stream->turn;
		struct js_sampler *sampler;

		stream->turn = turn + 1 < turns ? turn + 1 : 0;
		sampler = js_sampler_of(stream->sampling, turn / each);
		if (!sampler)
			continue;
		if (turn % each)
			take_losses(stream, sampler, turn % each - 1);
		else
			take_samples(stream, sampler, wanted);
	}
	return stream->size;
}

/* Returns 0 if there is nothing. What cannot be copied stays for next time. */
static ssize_t drain(struct js_stream *stream, char __user *to, size_t size)
{
	size_t done = 0;

	while (done < size && find_batch(stream, size - done)) {
		size_t part = min(size - done, stream->size - stream->copied);

		if (copy_to_user(to + done, stream->batch + stream->copied,
				 part))
			return done ?: -EFAULT;
		done += part;
		stream->copied += part;
		if (stream->copied < stream->size)
			break;

		if (stream->ring)
			js_ring_consume(stream->ring, stream->size);
		set_batch(stream, NULL, 0, NULL);
		cond_resched();
	}
	return done;
}

static bool is_ready(struct js_stream *stream)
{
	enum js_state state = js_stream_state(stream);
	unsigned int cpu;

	if (state != JS_RUNNING)
		return state != JS_PREPARING;
	if (READ_ONCE(stream->size))
		return true;

	for_each_cpu(cpu, &stream->sampling->cpus) {
		struct js_sampler *sampler =
			js_sampler_of(stream->sampling, cpu);

		if (sampler && js_ring_is_urgent(&sampler->ring))
			return true;
	}
	return false;
}

static ssize_t read_now(struct js_stream *stream, char __user *to, size_t size)
{
	/* Read first: once it says stopped, the rings get nothing more. */
	enum js_state state = js_stream_state(stream);
	ssize_t done;

	if (state < JS_RUNNING)
		return -EAGAIN;
	if (mutex_lock_interruptible(&stream->lock))
		return -ERESTARTSYS;
	done = drain(stream, to, size);
	mutex_unlock(&stream->lock);

	return done || state == JS_STOPPED ? done : -EAGAIN;
}

ssize_t js_stream_read(struct js_stream *stream, char __user *to, size_t size,
		       bool block)
{
	ssize_t done;

	do {
		if (block && wait_event_interruptible(stream->sampling->readers,
						      is_ready(stream)))
			return -ERESTARTSYS;
		done = read_now(stream, to, size);
	} while (block && done == -EAGAIN);
	return done;
}

__poll_t js_stream_poll(struct js_stream *stream, struct file *file,
			poll_table *wait)
{
	poll_wait(file, &stream->sampling->readers, wait);
	smp_mb(); /* pairs with wq_has_sleeper() in the handler */
	return is_ready(stream) ? EPOLLIN | EPOLLRDNORM : 0;
}
