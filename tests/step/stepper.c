// SPDX-License-Identifier: GPL-2.0
#include "stepper.h"

#include <err.h>

#include "hotspot/threads.h"
#include "shortcut.h"

static GArray *rules_at(struct description *description, uint64_t pc)
{
	const struct code_range *range = description_find(description, pc);

	return range && range->rules ? range->rules->rules : NULL;
}

static void replace_rules(GArray *rules, enum jstack_rule_kind from,
			  enum jstack_rule_kind to)
{
	for (unsigned int i = 0; i < rules->len; i++) {
		struct jstack_rule *rule =
			&g_array_index(rules, struct jstack_rule, i);

		if (rule->kind == from)
			*rule = (struct jstack_rule){ .kind = to };
	}
}

/* The result is a plausible stack that lacks a frame: the worst kind. */
static void corrupt_rules(struct description *description)
{
	uint64_t interpreter =
		description_layout(description)->interpreter_start;

	replace_rules(rules_at(description, interpreter),
		      JSTACK_RULE_METHOD_ENTRY, JSTACK_RULE_INTERPRETED);
}

struct stepper *stepper_new(pid_t pid, const struct stepper_options *options)
{
	struct stepper *run = g_new0(struct stepper, 1);
	g_autoptr(GError) error = NULL;
	struct process *process = process_open(pid, &error);

	if (!process)
		errx(2, "%s", error->message);
	run->options = options;
	run->description = description_new(process, !options->no_rules);
	run->walk = local_walk_new(run->description, MAX_DEPTH);
	return run;
}

static bool find_thread(struct stepper *run)
{
	g_autoptr(GArray) threads = jvm_threads(run->description->jvm);

	for (unsigned int i = 0; i < threads->len; i++) {
		g_autofree char *name = NULL;

		run->thread = g_array_index(threads, struct jstack_thread, i);
		name = jvm_thread_name(run->description->jvm,
				       run->thread.java_thread);
		if (!g_strcmp0(name, run->options->thread ?: "step"))
			return true;
	}
	return false;
}

bool stepper_attach(struct stepper *run)
{
	struct description *description = run->description;
	g_autoptr(GError) error = NULL;

	if (!description_refresh(description, &error))
		errx(2, "%s", error->message);
	description_scan_code(description);
	if (!description->code_scanned || !find_thread(run))
		return false;
	if (!run->places) {
		run->places = places_new(description);
		run->call_stub =
			place_of_pc(run->places, description_layout(description)
							 ->call_stub_return)
				->start;
	}
	if (run->options->corrupt)
		corrupt_rules(description);
	places_forget_compiled(run->places);
	return tracee_attach(&run->tracee, description->process,
			     run->thread.own_tid);
}

static bool breaks_without_hints(struct stepper *run, GArray *rules)
{
	g_autoptr(GArray) saved = g_array_copy(rules);
	struct local_stack found;

	replace_rules(rules, JSTACK_RULE_STUB, JSTACK_RULE_NONE);
	replace_rules(rules, JSTACK_RULE_LEAF_STUB, JSTACK_RULE_NONE);
	found = local_walk_from(run->walk, &run->tracee.regs, &run->thread);
	memcpy(rules->data, saved->data,
	       rules->len * sizeof(struct jstack_rule));
	return found.end != JSTACK_END_ROOT;
}

/* As if no derivation had succeeded in this blob of stubs. */
static void lose_rules(struct stepper *run, struct stack *stack)
{
	GArray *rules = rules_at(run->description, stack->pc);

	if (!rules ||
	    !g_str_has_prefix(stack->here->label, "stub StubRoutines"))
		return;
	replace_rules(rules, JSTACK_RULE_FRAME, JSTACK_RULE_NONE);
	stack->needs_hint = breaks_without_hints(run, rules);
}

static void walk(struct stepper *run, struct stack *stack)
{
	struct local_stack found;

	if (stack->here->visits == 1 && !run->options->no_rules &&
	    g_str_has_prefix(stack->here->label, "stub"))
		description_visit(run->description, stack->pc);
	stack->needs_hint = false;
	if (run->options->lose_rules)
		lose_rules(run, stack);
	found = local_walk_from(run->walk, &run->tracee.regs, &run->thread);
	stack->end = found.end;
	stack->nr_frames = found.nr_frames;
	for (unsigned int i = 0; i < found.nr_frames; i++) {
		stack->frames[i] = found.frames[i];
		stack->places[i] =
			place_of_frame(run->places, &found.frames[i]);
	}
}

static bool has_gap(const struct stack *stack)
{
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		if (stack->frames[i].kind == JSTACK_FRAME_GAP &&
		    stack->frames[i].id == JSTACK_GAP_NATIVE)
			return true;
	return false;
}

/* True if the Java frames are sound. */
static bool judge(struct stepper *run, const struct stack *now,
		  const struct stack *before)
{
	struct process *process = run->description->process;
	const char *objection;

	report_step(now);
	if (now->end != JSTACK_END_ROOT) {
		g_autofree char *why =
			g_strdup_printf("broken, reason %d", now->end);

		report_fault(process, FAULT_BROKEN, why, now, before);
		return false;
	}
	objection = run->options->thread ? NULL : oracle_check_workload(now);
	if (!objection && before)
		objection = oracle_check_change(now, before);
	if (objection)
		report_fault(process, FAULT_FALSE, objection, now, before);
	else if (has_gap(now))
		report_fault(process, FAULT_GAP, "gap", now, before);
	return !objection;
}

/*
 * The VM runs a million instructions for some of our scenes, nearly all of them
 * repeats. So a call from native code to native code is stepped through only
 * the first time, unless it leads back into Java.
 */
static bool may_step_over(const struct stepper *run, const struct stack *now,
			  const struct stack *before)
{
	unsigned int depth = 0;

	while (depth < now->nr_frames &&
	       now->frames[depth].kind == JSTACK_FRAME_NATIVE)
		depth++;
	return before && before->here->insn == INSN_CALL && depth > 1 &&
	       now->frames[1].addr - before->pc <= INSN_MAX_LENGTH &&
	       (now->here->visits > 1 ||
		depth > (unsigned int)run->options->native_depth);
}

static bool advance(struct stepper *run, const struct stack *now,
		    const struct stack *before)
{
	if (!run->tracee.signal && may_step_over(run, now, before))
		return tracee_run_to(&run->tracee,
				     &(struct stops){ 2,
						      { now->frames[1].addr,
							run->call_stub } });
	return tracee_step(&run->tracee, now->here->code);
}

static bool pass_worn(struct stepper *run, const struct place *here)
{
	struct stops stops;

	if (!run->tracee.signal && shortcut_find(&run->tracee, run->places,
						 run->options->repeats, &stops))
		return tracee_run_to(&run->tracee, &stops);
	return tracee_step(&run->tracee, here->code);
}

unsigned int stepper_run(struct stepper *run, unsigned int limit)
{
	static struct stack stacks[2];
	const struct stack *before = NULL;
	unsigned int steps = 0;
	bool alive = true;

	while (alive && steps < limit) {
		struct stack *now = &stacks[steps++ % 2];
		bool sound;

		now->pc = run->tracee.regs.pc;
		now->here = place_of_pc(run->places, now->pc);
		if (place_is_worn(now->here, run->options->repeats) &&
		    !(before && before->here->insn == INSN_CALL)) {
			alive = pass_worn(run, now->here);
			before = NULL;
			continue;
		}
		now->here->visits++;
		walk(run, now);
		sound = judge(run, now, before);
		if (now->nr_frames &&
		    !g_strcmp0(now->places[0]->method, "Step.finish"))
			break;
		alive = advance(run, now, before);
		before = sound ? now : NULL;
	}
	if (alive)
		tracee_detach(&run->tracee);
	return steps;
}
