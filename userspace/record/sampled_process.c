// SPDX-License-Identifier: GPL-2.0
#include "record/sampled_process.h"

#include "hotspot/inlining.h"
#include "hotspot/jvm_list.h"
#include "hotspot/main_class.h"
#include "hotspot/pause_watch.h"

/* Pauses are read this much early or late, rather than wake the reader for them. */
#define PAUSE_SLACK_US 20000

static void watch_pauses(struct sampled_process *sampled, struct jvm *jvm)
{
	pid_t pid = process_pid(sampled->process);

	sampled->pauses = pause_watch_new(jvm);
	if (!sampled->pauses && process_is_current(sampled->process))
		notice("the pauses of JVM %d are not recorded: that takes -XX:+UsePerfData, or the symbols of libjvm",
		       pid);
}

static void read_jvm(struct sampled_process *sampled)
{
	const struct description *description = sampled->learner.description;

	if (description_layout(description) && !sampled->read_main) {
		sampled->main = jvm_main_class(description->jvm);
		sampled->read_main = true;
		sampled->origin_serial++;
	}
	if (description->code_scanned && !sampled->read_flags) {
		if (jvm_inlining_was_made_exact(description->jvm))
			sampled->old_code = old_code_new(description->jvm);
		sampled->aggregator->inlining_is_approximate |=
			!jvm_inlining_is_exact(description->jvm);
		if (sampled->aggregator->wants_pauses)
			watch_pauses(sampled, description->jvm);
		sampled->read_flags = true;
	}
}

struct sampled_process *sampled_process_open(struct session *session,
					     struct aggregator *aggregator,
					     pid_t pid, bool is_young,
					     GError **error)
{
	const struct record_options *options = aggregator->options;
	enum learner_flags flags =
		(is_young ? LEARN_YOUNG : 0) |
		(options->stub_rules ? LEARN_STUB_RULES : 0) |
		(options->exact_inlining ? LEARN_EXACT_INLINING : 0);
	g_autofree struct sampled_process *sampled =
		g_new0(struct sampled_process, 1);

	if (!learner_open(&sampled->learner, session, pid, flags, error))
		return NULL;
	sampled->process = sampled->learner.description->process;
	sampled->aggregator = aggregator;
	sampled->namer = namer_new(sampled->learner.description, session);
	for (int kind = 0; kind < EVENT_KINDS; kind++)
		if (aggregator->profiles[kind])
			sampled->stacks[kind] = stacks_new(
				sampled->namer, aggregator->wants_positions);
	sampled->container = jvm_container(sampled->process);
	read_jvm(sampled);
	return g_steal_pointer(&sampled);
}

void sampled_process_close(struct sampled_process *sampled)
{
	for (int kind = 0; kind < EVENT_KINDS; kind++)
		g_clear_pointer(&sampled->stacks[kind], stacks_free);
	pause_watch_free(sampled->pauses);
	old_code_free(sampled->old_code);
	namer_free(sampled->namer);
	learner_close(&sampled->learner);
	g_free(sampled->container);
	g_free(sampled->main);
	g_free(sampled);
}

void sampled_process_read_pauses(struct sampled_process *sampled)
{
	g_autoptr(GArray) pauses =
		g_array_new(FALSE, FALSE, sizeof(struct pause));

	if (sampled->pauses)
		pause_watch_poll(sampled->pauses, pauses);
	for (unsigned int i = 0; i < pauses->len; i++) {
		struct pause pause = g_array_index(pauses, struct pause, i);

		if (!pause.length_ns && !sampled->lacks_pause_lengths)
			notice("JVM %d runs with -XX:-UsePerfData, so pauses that come close together are counted without their length",
			       pause.pid);
		sampled->lacks_pause_lengths |= !pause.length_ns;
		aggregator_add_pause(sampled->aggregator, pause);
	}
}

void sampled_process_catch_up(struct sampled_process *sampled)
{
	learner_catch_up(&sampled->learner);
	read_jvm(sampled);
	if (sampled->pauses && g_get_monotonic_time() + PAUSE_SLACK_US >=
				       pause_watch_due_us(sampled->pauses))
		sampled_process_read_pauses(sampled);
}

int64_t sampled_process_due_us(const struct sampled_process *sampled,
			       int64_t now)
{
	int64_t pauses_us =
		sampled->pauses ?
			pause_watch_due_us(sampled->pauses) + PAUSE_SLACK_US :
			G_MAXINT64;

	return MIN(learner_due_us(&sampled->learner, now), pauses_us);
}

static void forget(struct sampled_process *sampled)
{
	for (int kind = 0; kind < EVENT_KINDS; kind++)
		if (sampled->stacks[kind])
			stacks_forget(sampled->stacks[kind]);
	sampled->profile_nr = sampled->aggregator->profile_nr;
	sampled->evictions = sampled->learner.description->evictions;
	sampled->origin_serial++;
}

static inline void forget_outdated(struct sampled_process *sampled)
{
	if (G_UNLIKELY(sampled->profile_nr != sampled->aggregator->profile_nr ||
		       sampled->evictions !=
			       sampled->learner.description->evictions))
		forget(sampled);
}

static uint32_t find_origin(struct sampled_process *sampled,
			    enum event_kind kind,
			    const struct known_thread *thread,
			    const char *state)
{
	const struct origin origin = {
		.pid = process_pid(sampled->process),
		.process = process_name(sampled->process),
		.container = sampled->container,
		.tid = sampled->aggregator->wants_threads ? thread->tid : 0,
		.thread = thread->name.shown,
		.state = state,
		.main = sampled->main,
	};

	return profile_origin(sampled->aggregator->profiles[kind], &origin);
}

static void update_name(struct sampled_process *sampled,
			struct known_thread *thread, uint64_t time_ns)
{
	enum name_change change =
		thread_table_name(sampled->learner.threads, thread, time_ns);

	if (change != NAME_SAME)
		thread->origin_serial = 0;
	if (change == NAME_UNSTEADY)
		profile_shorten_thread(sampled->aggregator->profile,
				       thread->tid, thread->name.shown);
}

uint32_t sampled_process_origin(struct sampled_process *sampled,
				enum event_kind kind,
				struct known_thread *thread, const char *state,
				uint64_t time_ns)
{
	forget_outdated(sampled);
	if (!thread)
		return find_origin(sampled, kind, &(struct known_thread){ 0 },
				   state);
	if (sampled->aggregator->wants_threads)
		update_name(sampled, thread, time_ns);
	if (kind != EVENT_PERF)
		return find_origin(sampled, kind, thread, state);
	if (thread->origin_serial != sampled->origin_serial)
		thread->origin = find_origin(sampled, kind, thread, NULL);
	thread->origin_serial = sampled->origin_serial;
	return thread->origin;
}

uint32_t sampled_process_stack(struct sampled_process *sampled,
			       enum event_kind kind, struct raw_stack *raw)
{
	struct stacks *stacks = sampled->stacks[kind];
	uint32_t id;

	forget_outdated(sampled);
	if (stacks_find(stacks, raw, &id))
		return id;
	learn_from_frames(&sampled->learner, stacks_new_frames(stacks, raw));
	forget_outdated(sampled);
	return stacks_add(stacks, sampled->aggregator->profiles[kind], raw);
}

uint32_t sampled_process_class(struct sampled_process *sampled,
			       enum event_kind kind, const char *name)
{
	const struct symbol class = { .name = name,
				      .bci = SYMBOL_NO_BCI,
				      .kind = SYMBOL_CLASS };

	return profile_symbol(sampled->aggregator->profiles[kind], &class) + 1;
}

void sampled_process_count(struct sampled_process *sampled,
			   enum event_kind kind, struct sample sample)
{
	aggregator_count(sampled->aggregator, kind,
			 process_pid(sampled->process), sample);
}
