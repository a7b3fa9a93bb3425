// SPDX-License-Identifier: GPL-2.0
#include "record/subject.h"

#include "device/pager.h"
#include "record/wall.h"

/* Reading the mappings on the off chance may take one part in so many. */
#define REFRESH_SHARE 10
/* Each new map costs the module what it has remembered, so gather changes. */
#define FOLLOW_GAP_US 50000
/* While no code comes, the gap grows to this part of the lull, up to a second. */
#define LULL_SHARE 8

pid_t subject_pid(const struct subject *subject)
{
	return process_pid(subject->description->process);
}

static void sync_target(struct subject *subject)
{
	if (!subject->error)
		target_sync(subject->target, &subject->error);
}

static void refresh(struct subject *subject)
{
	if (!subject->error)
		description_refresh(subject->description, &subject->error);
}

void subject_look_for_libraries(struct subject *subject)
{
	int64_t start = g_get_monotonic_time();

	if (start < subject->next_look_us)
		return;
	refresh(subject);
	subject->next_look_us =
		start + REFRESH_SHARE * (g_get_monotonic_time() - start);
}

/* Rereads the mappings if need be; but a wild pc must not keep that going. */
static const struct code_range *locate(struct subject *subject, uint64_t pc)
{
	const struct code_range *range =
		description_find(subject->description, pc);
	int64_t start;

	if (range)
		return range;
	start = g_get_monotonic_time();
	if (start < subject->next_search_us)
		return NULL;
	refresh(subject);
	range = description_find(subject->description, pc);
	if (!range)
		subject->next_search_us =
			start +
			REFRESH_SHARE * (g_get_monotonic_time() - start);
	/* More samples in that library are on their way. */
	sync_target(subject);
	return range;
}

/* Sees each frame once, and so finds libraries that have come or gone. */
static enum naming name_frame(void *data, const struct jstack_frame *frame,
			      GArray *symbols)
{
	struct subject *subject = data;
	struct description *description = subject->description;

	if (frame->kind == JSTACK_FRAME_NATIVE) {
		const struct code_range *range =
			locate(subject, frame_instruction(frame));

		if (range && !description_confirm(description, range)) {
			refresh(subject);
			range = description_find(description,
						 frame_instruction(frame));
		}
		/* There is no telling which of the two libraries was running. */
		if (range && range->usurped &&
		    range->generation > subject->sample_generation)
			return namer_unknown(symbols);
	} else if (frame->kind == JSTACK_FRAME_STUB) {
		description_visit(description, frame->addr);
	}
	return namer_name(subject->namer, frame, symbols);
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

struct subject *subject_open(struct session *session, struct ledger *ledger,
			     pid_t pid, GError **error)
{
	struct description *description =
		describe(pid, ledger->options->stub_rules, error);
	struct target *target =
		description ? target_add(session, description, error) : NULL;
	struct subject *subject;

	if (!target) {
		g_clear_pointer(&description, description_free);
		return NULL;
	}
	subject = g_new0(struct subject, 1);
	subject->ledger = ledger;
	subject->description = description;
	subject->target = target;
	subject->roster = roster_new(target, ledger);
	subject->namer = namer_new(description, session);
	subject->stacks =
		stacks_new(name_frame, subject, ledger->wants_positions);
	if (ledger->options->event->is_wall_clock)
		subject->wall = wall_new(subject);
	subject_catch_up(subject);
	return subject;
}

void subject_close(struct subject *subject)
{
	g_clear_pointer(&subject->wall, wall_free);
	stacks_free(subject->stacks);
	namer_free(subject->namer);
	roster_free(subject->roster);
	target_remove(subject->target);
	description_free(subject->description);
	g_clear_error(&subject->error);
	g_free(subject);
}

struct named_stack subject_name_stack(struct subject *subject,
				      const struct raw_stack *raw)
{
	const struct ledger *ledger = subject->ledger;

	if (subject->edition != ledger->edition ||
	    subject->evictions != subject->description->evictions) {
		stacks_forget(subject->stacks);
		subject->edition = ledger->edition;
		subject->evictions = subject->description->evictions;
	}
	return stacks_intern(subject->stacks, ledger->profile, raw);
}

/* Learns from a walk that broke. In a library loaded since, it was only early. */
static uint32_t diagnose(struct subject *subject,
			 const struct jstack_sample *sample)
{
	const struct jstack_frame *last;
	const struct code_range *range;

	if (sample->end == JSTACK_END_CONTINUATION ||
	    sample->end == JSTACK_END_DEOPT)
		roster_doubt(subject->roster);
	if (sample->end == JSTACK_END_CONTINUATION && !subject->error)
		description_refresh_jvm(subject->description, &subject->error);
	if (sample->end != JSTACK_END_UNKNOWN_CODE || !sample->nr_frames)
		return sample->end;

	last = &sample_frames(sample)[sample->nr_frames - 1];
	if (last->kind != JSTACK_FRAME_NATIVE)
		return sample->end;
	range = locate(subject, last->addr);
	return range && range->generation > sample->generation ?
		       JSTACK_END_STARTING :
		       sample->end;
}

static bool is_java(const struct jstack_frame *frame)
{
	return frame->kind == JSTACK_FRAME_COMPILED ||
	       frame->kind == JSTACK_FRAME_INTERPRETED;
}

void subject_take_sample(struct subject *subject,
			 const struct jstack_sample *sample)
{
	struct member *member =
		roster_member(subject->roster, sample->own_tid, sample->comm);
	struct raw_stack raw = { sample_frames(sample), sample->nr_frames,
				 sample->end, 0 };
	const char *state = subject->wall ? STATE_RUNNABLE : NULL;
	uint64_t weight =
		subject->wall ? wall_claim(subject->wall, (pid_t)sample->tid) :
				1;

	subject->sample_generation = sample->generation;
	pager_take_sample(subject->target->session->pager, sample);
	if (raw.end > JSTACK_END_STARTING)
		raw.end = diagnose(subject, sample);
	/* It was first seen before the JVM had listed it. */
	if (!member->thread.java_thread && raw.nr_frames &&
	    is_java(&raw.frames[raw.nr_frames - 1]))
		roster_doubt(subject->roster);
	if (!weight)
		return;
	raw.origin = roster_origin(subject->roster, member, (pid_t)sample->tid,
				   state, sample->time_ns);
	ledger_count(subject->ledger, (pid_t)sample->pid,
		     subject_name_stack(subject, &raw), raw.end, weight);
}

static void follow_code(struct subject *subject)
{
	int64_t now = g_get_monotonic_time();

	if (now < subject->next_follow_us)
		return;
	subject->has_code_to_follow =
		description_follow_code(subject->description);
	if (subject->has_code_to_follow || !subject->description->code_scanned)
		subject->lull_start_us = now;
	subject->next_follow_us =
		now + CLAMP((now - subject->lull_start_us) / LULL_SHARE,
			    FOLLOW_GAP_US, G_USEC_PER_SEC);
}

void subject_catch_up(struct subject *subject)
{
	struct description *description = subject->description;

	if (description_is_starting(description) && !subject->error) {
		/* The layout is of use at once; the rules take longer to derive. */
		description_refresh_jvm(description, &subject->error);
		sync_target(subject);
		roster_catch_up(subject->roster);
		description_scan_code(description);
	}
	if (description->code_scanned && !subject->read_flags) {
		subject->ledger->inlining_is_approximate |=
			!jvm_inlining_is_exact(description->jvm);
		subject->read_flags = true;
	}
	roster_catch_up(subject->roster);
	follow_code(subject);
	sync_target(subject);
}
