// SPDX-License-Identifier: GPL-2.0
#include "record/sampled_process.h"

#include "device/pager.h"
#include "record/wall.h"

/* Reading the mappings on the off chance may take one part in so many. */
#define REFRESH_SHARE 10
/* Each new map costs the module what it has remembered, so gather changes. */
#define FOLLOW_GAP_US 50000
/* While no code comes, the gap grows to this part of the lull, up to a second. */
#define LULL_SHARE 8

pid_t sampled_process_pid(const struct sampled_process *sampled)
{
	return process_pid(sampled->description->process);
}

static void sync_target(struct sampled_process *sampled)
{
	if (!sampled->error)
		target_sync(sampled->target, &sampled->error);
}

static void refresh(struct sampled_process *sampled)
{
	if (!sampled->error)
		description_refresh(sampled->description, &sampled->error);
}

void sampled_process_look_for_libraries(struct sampled_process *sampled)
{
	int64_t start = g_get_monotonic_time();

	if (start < sampled->next_look_us)
		return;
	refresh(sampled);
	sampled->next_look_us =
		start + REFRESH_SHARE * (g_get_monotonic_time() - start);
}

/* Rereads the mappings if need be; but a wild pc must not keep that going. */
static const struct code_range *locate(struct sampled_process *sampled,
				       uint64_t pc)
{
	const struct code_range *range =
		description_find(sampled->description, pc);
	int64_t start;

	if (range)
		return range;
	start = g_get_monotonic_time();
	if (start < sampled->next_search_us)
		return NULL;
	refresh(sampled);
	range = description_find(sampled->description, pc);
	if (!range)
		sampled->next_search_us =
			start +
			REFRESH_SHARE * (g_get_monotonic_time() - start);
	/* More samples in that library are on their way. */
	sync_target(sampled);
	return range;
}

/* Sees each frame once, and so finds libraries that have come or gone. */
static enum naming name_frame(void *data, const struct jstack_frame *frame,
			      GArray *symbols)
{
	struct sampled_process *sampled = data;
	struct description *description = sampled->description;

	if (frame->kind == JSTACK_FRAME_NATIVE) {
		const struct code_range *range =
			locate(sampled, frame_instruction(frame));

		if (range && !description_confirm(description, range)) {
			refresh(sampled);
			range = description_find(description,
						 frame_instruction(frame));
		}
		/* There is no telling which of the two libraries was running. */
		if (range && range->replaces_file &&
		    range->generation > sampled->sample_generation)
			return namer_unknown(symbols);
	} else if (frame->kind == JSTACK_FRAME_STUB) {
		description_visit(description, frame->addr);
	}
	return namer_name(sampled->namer, frame, symbols);
}

static struct description *describe(pid_t pid, bool stub_rules, GError **error)
{
	struct process *process = process_open(pid, error);
	struct description *description;

	if (!process)
		return NULL;
	description = description_new(process, stub_rules);
	if (!description_refresh(description, error)) {
		description_free(description);
		return NULL;
	}
	description_scan_code(description);
	return description;
}

struct sampled_process *sampled_process_open(struct session *session,
					     struct aggregator *aggregator,
					     pid_t pid, GError **error)
{
	struct description *description =
		describe(pid, aggregator->options->stub_rules, error);
	struct target *target =
		description ? target_add(session, description, error) : NULL;
	struct sampled_process *sampled;

	if (!target) {
		g_clear_pointer(&description, description_free);
		return NULL;
	}
	sampled = g_new0(struct sampled_process, 1);
	sampled->aggregator = aggregator;
	sampled->description = description;
	sampled->target = target;
	sampled->threads = thread_table_new(target, aggregator);
	sampled->namer = namer_new(description, session);
	sampled->stacks =
		stacks_new(name_frame, sampled, aggregator->wants_positions);
	if (aggregator->options->event->is_wall_clock)
		sampled->wall = wall_new(sampled);
	sampled_process_catch_up(sampled);
	return sampled;
}

void sampled_process_close(struct sampled_process *sampled)
{
	g_clear_pointer(&sampled->wall, wall_free);
	stacks_free(sampled->stacks);
	namer_free(sampled->namer);
	thread_table_free(sampled->threads);
	target_remove(sampled->target);
	description_free(sampled->description);
	g_clear_error(&sampled->error);
	g_free(sampled);
}

struct named_stack sampled_process_name_stack(struct sampled_process *sampled,
					      const struct raw_stack *raw)
{
	const struct aggregator *aggregator = sampled->aggregator;

	if (sampled->profile_nr != aggregator->profile_nr ||
	    sampled->evictions != sampled->description->evictions) {
		stacks_forget(sampled->stacks);
		sampled->profile_nr = aggregator->profile_nr;
		sampled->evictions = sampled->description->evictions;
	}
	return stacks_intern(sampled->stacks, aggregator->profile, raw);
}

/* Learns from a walk that broke. In a library loaded since, it was only early. */
static uint32_t diagnose(struct sampled_process *sampled,
			 const struct jstack_sample *sample)
{
	const struct jstack_frame *last;
	const struct code_range *range;

	if (sample->end == JSTACK_END_CONTINUATION ||
	    sample->end == JSTACK_END_DEOPT)
		thread_table_doubt(sampled->threads);
	if (sample->end == JSTACK_END_CONTINUATION && !sampled->error)
		description_refresh_jvm(sampled->description, &sampled->error);
	if (sample->end != JSTACK_END_UNKNOWN_CODE || !sample->nr_frames)
		return sample->end;

	last = &sample_frames(sample)[sample->nr_frames - 1];
	if (last->kind != JSTACK_FRAME_NATIVE)
		return sample->end;
	range = locate(sampled, last->addr);
	return range && range->generation > sample->generation ?
		       JSTACK_END_STARTING :
		       sample->end;
}

static bool is_java(const struct jstack_frame *frame)
{
	return frame->kind == JSTACK_FRAME_COMPILED ||
	       frame->kind == JSTACK_FRAME_INTERPRETED;
}

void sampled_process_take_sample(struct sampled_process *sampled,
				 const struct jstack_sample *sample)
{
	struct known_thread *known = thread_table_get(
		sampled->threads, sample->own_tid, sample->comm);
	struct raw_stack raw = { sample_frames(sample), sample->nr_frames,
				 sample->end, 0 };
	const char *state = sampled->wall ? STATE_RUNNABLE : NULL;
	uint64_t weight =
		sampled->wall ? wall_claim(sampled->wall, (pid_t)sample->tid) :
				1;

	sampled->sample_generation = sample->generation;
	pager_take_sample(sampled->target->session->pager, sample);
	if (raw.end > JSTACK_END_STARTING)
		raw.end = diagnose(sampled, sample);
	/* It was first seen before the JVM had listed it. */
	if (!known->thread.java_thread && raw.nr_frames &&
	    is_java(&raw.frames[raw.nr_frames - 1]))
		thread_table_doubt(sampled->threads);
	if (!weight)
		return;
	raw.origin = thread_table_origin(sampled->threads, known,
					 (pid_t)sample->tid, state,
					 sample->time_ns);
	aggregator_count(sampled->aggregator, (pid_t)sample->pid,
			 sampled_process_name_stack(sampled, &raw), raw.end,
			 weight);
}

static void follow_code(struct sampled_process *sampled)
{
	int64_t now = g_get_monotonic_time();

	if (now < sampled->next_follow_us)
		return;
	sampled->has_code_to_follow =
		description_follow_code(sampled->description);
	if (sampled->has_code_to_follow || !sampled->description->code_scanned)
		sampled->lull_start_us = now;
	sampled->next_follow_us =
		now + CLAMP((now - sampled->lull_start_us) / LULL_SHARE,
			    FOLLOW_GAP_US, G_USEC_PER_SEC);
}

void sampled_process_catch_up(struct sampled_process *sampled)
{
	struct description *description = sampled->description;

	if (description_is_starting(description) && !sampled->error) {
		/* The layout is of use at once; the rules take longer to derive. */
		description_refresh_jvm(description, &sampled->error);
		sync_target(sampled);
		thread_table_catch_up(sampled->threads);
		description_scan_code(description);
	}
	if (description->code_scanned && !sampled->read_flags) {
		sampled->aggregator->inlining_is_approximate |=
			!jvm_inlining_is_exact(description->jvm);
		sampled->read_flags = true;
	}
	thread_table_catch_up(sampled->threads);
	follow_code(sampled);
	sync_target(sampled);
}
