// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>
#include <linux/unistd.h>

#include <asm/syscall.h>

#include "sample.h"
#include "uprobe.h"

static void fill_header(struct jstack_sample *sample,
			const struct js_sampler *sampler, u64 now)
{
	struct pid_namespace *ns = sampler->sampling->pid_ns;
	struct pid *tid = task_pid(current);

	sample->record.type = JSTACK_RECORD_SAMPLE;
	sample->record.reserved = 0;
	sample->time_ns = now;
	sample->cookie = 0;
	sample->generation = 0;
	sample->cpu = sampler->cpu;
	sample->pid = pid_nr_ns(task_tgid(current), ns);
	sample->tid = pid_nr_ns(tid, ns);
	sample->own_tid = tid->numbers[tid->level].nr;
	sample->nr_frames = 0;
	sample->frames_offset = sizeof(*sample);
	sample->reserved = 0;
	memcpy(sample->comm, current->comm, sizeof(sample->comm));
	sample->comm[sizeof(sample->comm) - 1] = '\0';
}

/* Tells the walk what is known of the target. False if nothing is, yet. */
static bool describe(struct walk_request *request, struct jstack_sample *sample,
		     const struct js_tick *tick)
{
	struct js_target *target = tick->target;
	const struct js_map *map;

	request->map = NULL;
	request->thread = NULL;
	if (!target)
		return !tick->starting;

	sample->cookie = target->cookie;
	map = rcu_dereference_sched(target->map);
	if (!map)
		return false;

	sample->generation = map->generation;
	request->map = &map->walk;
	request->thread = js_threads_find(
		rcu_dereference_sched(target->threads), sample->own_tid);
	return true;
}

/* Until it first runs, a new thread has its creator's pc but an empty stack. */
static bool is_newborn(const struct js_tick *tick)
{
	int call = syscall_get_nr(current, tick->user);

	return tick->user != tick->regs &&
	       (call == __NR_clone || call == __NR_clone3) &&
	       !regs_return_value(tick->user) && !thread_group_leader(current);
}

static struct walk_result walk_user_stack(struct js_sampler *sampler,
					  struct walk_request *request,
					  const struct js_tick *tick, u64 now)
{
	struct walk_result result;

	request->regs.pc =
		js_uprobe_original_pc(instruction_pointer(tick->user));
	request->regs.known = js_dwarf_regs(request->regs.regs, tick->user);
	request->max_frames = sampler->sampling->config.max_depth;
	request->cursors = NULL;
	request->code_mask = JS_CODE_MASK;
	request->host = sampler->memory;

	js_user_memory_begin(sampler->memory, tick->regs, now);
	result = walk_stack(sampler->walk);

	if (unlikely(result.end > JSTACK_END_STARTING) &&
	    sampler->memory->lacked_page) {
		result.end = JSTACK_END_MEMORY;
		result.novel |= sampler->memory->nr_absent;
	}
	if (tick->weight)
		request->frames[-1].id =
			walk_class_id(sampler->walk, tick->klass);
	js_user_memory_end(sampler->memory);

	/* A Java process has a thread that the reader has not told us of. */
	if (request->map && request->map->hotspot && !request->thread)
		result.novel = true;
	return result;
}

static void append_absent_pages(struct jstack_sample *sample,
				struct js_user_memory *memory)
{
	struct jstack_absent_pages *absent =
		(void *)sample + sample->record.size;

	absent->section.type = JSTACK_SECTION_ABSENT_PAGES;
	absent->section.size = struct_size(absent, pages, memory->nr_absent);
	memcpy(absent->pages, memory->absent,
	       memory->nr_absent * sizeof(*absent->pages));
	sample->record.size += absent->section.size;
}

static void append_weight(struct jstack_sample *sample, u64 bytes)
{
	struct jstack_weight *weight = (void *)sample + sample->record.size;

	*weight = (struct jstack_weight){
		{ sizeof(*weight), JSTACK_SECTION_WEIGHT }, bytes
	};
	sample->record.size += sizeof(*weight);
}

bool js_sample_fill(struct jstack_sample *sample, struct js_sampler *sampler,
		    const struct js_tick *tick, u64 now)
{
	struct walk_request *request = walk_request(sampler->walk);
	struct jstack_frame *frames = (struct jstack_frame *)(sample + 1);
	struct walk_result result = {};
	u32 flags = sampler->sampling->config.flags;

	fill_header(sample, sampler, now);
	sampler->memory->nr_absent = 0;

	if (tick->weight)
		frames[sample->nr_frames++] =
			(struct jstack_frame){ .addr = tick->klass,
					       .bci = JSTACK_NO_BCI,
					       .kind = JSTACK_FRAME_CLASS };
	else if ((flags & JSTACK_START_KERNEL_FRAMES) && !user_mode(tick->regs))
		sample->nr_frames = js_kernel_stack_walk(&sampler->kernel_stack,
							 tick->regs, frames);

	request->frames = frames + sample->nr_frames;
	if (!describe(request, sample, tick))
		result.end = JSTACK_END_STARTING;
	else if (!tick->user)
		result.end = JSTACK_END_REGISTERS;
	else if (unlikely(is_newborn(tick)))
		result.end = JSTACK_END_ROOT;
	else
		result = walk_user_stack(sampler, request, tick, now);

	sample->nr_frames += result.nr_frames;
	sample->end = result.end;
	sample->record.size =
		sizeof(*sample) + sample->nr_frames * sizeof(*frames);
	if (tick->weight)
		append_weight(sample, tick->weight);
	if (unlikely(sampler->memory->nr_absent) &&
	    (flags & JSTACK_START_ABSENT_PAGES))
		append_absent_pages(sample, sampler->memory);

	return result.novel || !sample->cookie ||
	       result.end == JSTACK_END_STARTING;
}
