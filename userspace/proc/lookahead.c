// SPDX-License-Identifier: GPL-2.0
#include "proc/lookahead.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#define SLOTS 4
#define MAX_BATCH 96
/* The items take no more than one part in so many of the spare descriptors. */
#define DESCRIPTOR_SHARE 2
#define OTHER_DESCRIPTORS 64

struct slot {
	char *items;
	size_t count;
	size_t ready; /* the number of its batch, plus one */
};

struct lookahead {
	struct lookahead_job job;
	size_t batch_size;
	GThread *helper; /* or NULL */

	GMutex lock; /* of what follows, but a slot's items are its filler's */
	GCond changed;
	size_t in_use; /* these three are numbers of batches */
	size_t next;
	size_t end;
	struct slot slots[SLOTS];
};

static void clear_slot(const struct lookahead_job *job, struct slot *slot)
{
	for (size_t i = 0; i < slot->count; i++)
		job->clear(slot->items + i * job->item_size);
}

static void fill_slot(const struct lookahead *ahead, struct slot *slot,
		      size_t batch)
{
	const struct lookahead_job *job = &ahead->job;
	size_t first = batch * ahead->batch_size;

	clear_slot(job, slot);
	slot->count = MIN(job->count - first, ahead->batch_size);
	for (size_t i = 0; i < slot->count; i++)
		job->fill(job->data, first + i,
			  slot->items + i * job->item_size);
}

/* Fills the next batch if there is room for it. It lets go of the lock meanwhile. */
static void work_or_wait(struct lookahead *ahead)
{
	size_t batch = ahead->next;
	struct slot *slot = &ahead->slots[batch % SLOTS];

	if (batch >= MIN(ahead->end, ahead->in_use + SLOTS)) {
		g_cond_wait(&ahead->changed, &ahead->lock);
		return;
	}
	ahead->next++;
	g_mutex_unlock(&ahead->lock);
	fill_slot(ahead, slot, batch);
	g_mutex_lock(&ahead->lock);
	slot->ready = batch + 1;
	g_cond_broadcast(&ahead->changed);
}

static void *help(void *data)
{
	struct lookahead *ahead = data;

	g_mutex_lock(&ahead->lock);
	while (ahead->next < ahead->end)
		work_or_wait(ahead);
	g_mutex_unlock(&ahead->lock);
	return NULL;
}

/* Once two threads share the table, each growth waits for an RCU grace period. */
static void grow_descriptor_table(size_t size)
{
	int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)size);

	if (fd >= 0)
		close(fd);
}

static long spare_descriptors(void)
{
	g_autoptr(GDir) in_use = g_dir_open("/proc/self/fd", 0, NULL);
	long spare = sysconf(_SC_OPEN_MAX);

	while (in_use && g_dir_read_name(in_use))
		spare--;
	return spare;
}

struct lookahead *lookahead_new(struct lookahead_job job)
{
	struct lookahead *ahead = g_new0(struct lookahead, 1);
	long share = spare_descriptors() / DESCRIPTOR_SHARE / SLOTS;

	ahead->job = job;
	ahead->batch_size = CLAMP(share, 1, MAX_BATCH);
	ahead->end = (job.count + ahead->batch_size - 1) / ahead->batch_size;
	for (size_t i = 0; i < SLOTS; i++)
		ahead->slots[i].items =
			g_malloc_n(ahead->batch_size, job.item_size);
	g_mutex_init(&ahead->lock);
	g_cond_init(&ahead->changed);
	if (ahead->end > 1) {
		grow_descriptor_table(SLOTS * ahead->batch_size +
				      OTHER_DESCRIPTORS);
		ahead->helper =
			g_thread_try_new("lookahead", help, ahead, NULL);
	}
	return ahead;
}

void lookahead_free(struct lookahead *ahead)
{
	g_mutex_lock(&ahead->lock);
	ahead->end = 0;
	g_cond_broadcast(&ahead->changed);
	g_mutex_unlock(&ahead->lock);
	if (ahead->helper)
		g_thread_join(ahead->helper);
	for (size_t i = 0; i < SLOTS; i++) {
		clear_slot(&ahead->job, &ahead->slots[i]);
		g_free(ahead->slots[i].items);
	}
	g_cond_clear(&ahead->changed);
	g_mutex_clear(&ahead->lock);
	g_free(ahead);
}

static void await_batch_in_use(struct lookahead *ahead)
{
	while (ahead->slots[ahead->in_use % SLOTS].ready != ahead->in_use + 1)
		work_or_wait(ahead);
}

void *lookahead_get(struct lookahead *ahead, size_t index)
{
	size_t batch = index / ahead->batch_size;

	g_mutex_lock(&ahead->lock);
	await_batch_in_use(ahead);
	/* One by one, so that no slot is given out while it is being filled. */
	while (ahead->in_use < batch) {
		ahead->in_use++;
		g_cond_broadcast(&ahead->changed);
		await_batch_in_use(ahead);
	}
	g_mutex_unlock(&ahead->lock);
	return ahead->slots[batch % SLOTS].items +
	       index % ahead->batch_size * ahead->job.item_size;
}

bool lookahead_begins_batch(const struct lookahead *ahead, size_t index)
{
	return index % ahead->batch_size == 0;
}
