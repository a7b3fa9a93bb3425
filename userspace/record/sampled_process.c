// SPDX-License-Identifier: GPL-2.0
#include "record/sampled_process.h"

#include "hotspot/jvm_list.h"
#include "hotspot/main_class.h"

static void read_jvm(struct sampled_process *sampled)
{
	const struct description *description = sampled->learner.description;

	if (description_layout(description) && !sampled->read_main) {
		sampled->main = jvm_main_class(description->jvm);
		sampled->read_main = true;
		sampled->origin_serial++;
	}
	if (description->code_scanned && !sampled->read_flags) {
		sampled->aggregator->inlining_is_approximate |=
			!jvm_inlining_is_exact(description->jvm);
		sampled->read_flags = true;
	}
}

struct sampled_process *sampled_process_open(struct session *session,
					     struct aggregator *aggregator,
					     pid_t pid, bool is_young,
					     GError **error)
{
	g_autofree struct sampled_process *sampled =
		g_new0(struct sampled_process, 1);

	if (!learner_open(&sampled->learner, session, pid,
			  aggregator->options->stub_rules, is_young, error))
		return NULL;
	sampled->process = sampled->learner.description->process;
	sampled->aggregator = aggregator;
	sampled->namer = namer_new(sampled->learner.description, session);
	sampled->stacks =
		stacks_new(sampled->namer, aggregator->wants_positions);
	sampled->container = jvm_container(sampled->process);
	read_jvm(sampled);
	return g_steal_pointer(&sampled);
}

void sampled_process_close(struct sampled_process *sampled)
{
	stacks_free(sampled->stacks);
	namer_free(sampled->namer);
	learner_close(&sampled->learner);
	g_free(sampled->container);
	g_free(sampled->main);
	g_free(sampled);
}

void sampled_process_catch_up(struct sampled_process *sampled)
{
	learner_catch_up(&sampled->learner);
	read_jvm(sampled);
}

static void forget_outdated(struct sampled_process *sampled)
{
	uint32_t evictions = sampled->learner.description->evictions;

	if (sampled->profile_nr == sampled->aggregator->profile_nr &&
	    sampled->evictions == evictions)
		return;
	stacks_forget(sampled->stacks);
	sampled->profile_nr = sampled->aggregator->profile_nr;
	sampled->evictions = evictions;
	sampled->origin_serial++;
}

uint32_t sampled_process_origin(struct sampled_process *sampled,
				struct known_thread *thread, pid_t tid,
				const char *state, uint64_t now_ns)
{
	const struct aggregator *aggregator = sampled->aggregator;
	bool renamed = aggregator->wants_threads &&
		       thread_table_update_name(sampled->learner.threads,
						thread, now_ns);
	struct origin origin;

	forget_outdated(sampled);
	if (thread->origin_serial == sampled->origin_serial && !renamed &&
	    !state)
		return thread->origin;
	origin = (struct origin){
		.pid = process_pid(sampled->process),
		.process = process_name(sampled->process),
		.container = sampled->container,
		.tid = aggregator->wants_threads ? tid : 0,
		.thread = thread->name,
		.state = state,
		.main = sampled->main,
	};
	thread->origin_serial = sampled->origin_serial;
	thread->origin = profile_origin(aggregator->profile, &origin);
	return thread->origin;
}

uint32_t sampled_process_stack(struct sampled_process *sampled,
			       struct raw_stack *raw)
{
	const GArray *frames;
	uint32_t id;

	forget_outdated(sampled);
	if (stacks_find(sampled->stacks, raw, &id))
		return id;
	frames = stacks_new_frames(sampled->stacks, raw);
	for (unsigned int i = 0; i < frames->len; i++)
		learn_from_frame(&sampled->learner,
				 &g_array_index(frames, struct jstack_frame,
						i));
	forget_outdated(sampled);
	return stacks_add(sampled->stacks, sampled->aggregator->profile, raw);
}
