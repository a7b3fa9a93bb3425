// SPDX-License-Identifier: GPL-2.0
#include "target/learner.h"

#include "device/pager.h"
#include "hotspot/inlining.h"
#include "hotspot/continuation.h"
#include "target/namer.h"
#include "util/clock.h"

#define YOUTH_US (2LL * G_USEC_PER_SEC)
/* A JVM that takes longer to start is stuck, or only loaded and never started. */
#define MAX_START_US (30LL * G_USEC_PER_SEC)
/* Reading the mappings on the off chance may take one part in so many. */
#define REFRESH_SHARE 10
/* Each new map empties the module's caches, so gather changes. */
#define FOLLOW_GAP_US 50000
/* While no code comes, the gap grows to this part of the lull, up to a second. */
#define LULL_SHARE 8

static void set_inlining_flag(struct learner *learner)
{
	g_autoptr(GError) error = NULL;

	if (!learner->has_flag_to_set ||
	    !description_layout(learner->description))
		return;
	learner->has_flag_to_set = false;
	if (!jvm_make_inlining_exact(learner->description->jvm, &error) &&
	    process_is_current(learner->description->process))
		notice("%s", error->message);
}

bool learner_open(struct learner *learner, struct session *session, pid_t pid,
		  enum learner_flags flags, GError **error)
{
	struct process *process = process_open(pid, error);

	if (!process)
		return false;
	*learner = (struct learner){
		.description =
			description_new(process, flags & LEARN_STUB_RULES),
		.has_flag_to_set = flags & LEARN_EXACT_INLINING,
	};
	if (description_refresh(learner->description, error)) {
		set_inlining_flag(learner);
		description_scan_code(learner->description);
		learner->target =
			target_add(session, learner->description, error);
	}
	if (!learner->target) {
		description_free(learner->description);
		return false;
	}
	learner->threads = thread_table_new(learner->target);
	learner_catch_up(learner);
	learner->opened_us = g_get_monotonic_time();
	learner->young_until_us =
		flags & LEARN_YOUNG ? learner->opened_us + YOUTH_US : 0;
	return true;
}

void learner_close(struct learner *learner)
{
	thread_table_free(learner->threads);
	target_remove(learner->target);
	description_free(learner->description);
	g_clear_error(&learner->error);
}

static void upload(struct learner *learner)
{
	if (!learner->error)
		target_sync(learner->target, &learner->error);
}

static void refresh(struct learner *learner)
{
	if (!learner->error)
		description_refresh(learner->description, &learner->error);
}

/* Rereads the mappings if need be; but a wild pc must not keep that going. */
static const struct code_range *locate(struct learner *learner, uint64_t pc)
{
	const struct code_range *range =
		description_find(learner->description, pc);
	int64_t start = g_get_monotonic_time();

	if (range || start < learner->next_search_us)
		return range;
	refresh(learner);
	range = description_find(learner->description, pc);
	if (!range)
		learner->next_search_us = throttle(start, REFRESH_SHARE);
	/* More samples in that library are on their way. */
	upload(learner);
	return range;
}

/* *@confirmed is the start of a range that needs no second look. */
static void learn_from_native_pc(struct learner *learner, uint64_t pc,
				 uint64_t *confirmed)
{
	const struct code_range *range = locate(learner, pc);

	if (!range || range->start == *confirmed)
		return;
	if (description_confirm(learner->description, range))
		*confirmed = range->start;
	else
		refresh(learner);
}

void learn_from_frames(struct learner *learner, const GArray *frames)
{
	uint64_t confirmed = UINT64_MAX;

	for (unsigned int i = 0; i < frames->len; i++) {
		const struct jstack_frame *frame =
			&g_array_index(frames, struct jstack_frame, i);

		if (frame->kind == JSTACK_FRAME_STUB)
			description_visit(learner->description, frame->addr);
		else if (frame->kind == JSTACK_FRAME_NATIVE)
			learn_from_native_pc(learner, frame_instruction(frame),
					     &confirmed);
	}
}

/* The JVM makes the code for virtual threads at their first run and first yield. */
static bool lacks_continuations(const struct learner *learner,
				const struct jstack_sample *sample)
{
	const struct jstack_frame *frames = sample_frames(sample);

	if (continuation_awaits_yield(description_layout(learner->description)))
		for (uint32_t i = 0; i < sample->nr_frames; i++)
			if (frames[i].kind == JSTACK_FRAME_GAP &&
			    frames[i].id == JSTACK_GAP_FROZEN)
				return true;
	return sample->end == JSTACK_END_CONTINUATION;
}

uint32_t learn_from_sample(struct learner *learner,
			   const struct known_thread *thread,
			   const struct jstack_sample *sample)
{
	const struct jstack_frame *last =
		sample_frames(sample) + sample->nr_frames - 1;
	uint8_t last_kind = sample->nr_frames ? last->kind : 0;
	const struct code_range *range;

	if (sample_has_sections(sample))
		pager_take_sample(learner->target->session, sample);
	/* These walks need the JavaThread, which the module may not have yet. */
	if (sample->end == JSTACK_END_CONTINUATION ||
	    sample->end == JSTACK_END_DEOPT ||
	    (!thread->thread.java_thread &&
	     (last_kind == JSTACK_FRAME_COMPILED ||
	      last_kind == JSTACK_FRAME_INTERPRETED)))
		thread_table_set_stale(learner->threads);
	if (lacks_continuations(learner, sample) && !learner->error)
		description_refresh_jvm(learner->description, &learner->error);
	if (sample->end != JSTACK_END_UNKNOWN_CODE ||
	    last_kind != JSTACK_FRAME_NATIVE)
		return sample->end;

	/* In a library loaded after its map was uploaded, it is starting, not broken. */
	range = locate(learner, last->addr);
	return range && range->generation > sample->generation ?
		       JSTACK_END_STARTING :
		       sample->end;
}

static void follow_code(struct learner *learner)
{
	int64_t now = g_get_monotonic_time();

	if (now < learner->next_follow_us)
		return;
	learner->has_code_to_follow =
		description_follow_code(learner->description);
	if (learner->has_code_to_follow || !learner->description->code_scanned)
		learner->last_code_us = now;
	learner->next_follow_us =
		now + CLAMP((now - learner->last_code_us) / LULL_SHARE,
			    FOLLOW_GAP_US, G_USEC_PER_SEC);
}

void learner_catch_up(struct learner *learner)
{
	int64_t now = g_get_monotonic_time();

	if (now < learner->young_until_us && now >= learner->next_refresh_us) {
		refresh(learner);
		learner->next_refresh_us = throttle(now, REFRESH_SHARE);
	}
	if (description_is_starting(learner->description) && !learner->error) {
		/* The layout is of use at once; the rules take longer to derive. */
		description_refresh_jvm(learner->description, &learner->error);
		set_inlining_flag(learner);
		upload(learner);
		thread_table_sync(learner->threads);
		description_scan_code(learner->description);
	}
	thread_table_sync(learner->threads);
	follow_code(learner);
	upload(learner);
}

int64_t learner_due_us(const struct learner *learner, int64_t now)
{
	if (now < learner->young_until_us ||
	    (description_is_starting(learner->description) &&
	     now < learner->opened_us + MAX_START_US))
		return now;
	return MIN(learner->has_code_to_follow ? learner->next_follow_us :
						 G_MAXINT64,
		   thread_table_due_us(learner->threads));
}
