// SPDX-License-Identifier: GPL-2.0
/*
 * jstack-step: single-steps a JVM thread, and walks its stack at every step.
 *
 * Before each of its scenes the workload's thread "step" prints a line and reads
 * a byte. We step it from there until it calls Step.finish.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "describe/hotspot/code_cache.h"
#include "describe/hotspot/threads.h"
#include "leaves.h"
#include "report.h"
#include "tracee.h"

#define MAX_SCENE_STEPS 5000000

static int native_depth = MAX_DEPTH;
static int no_rules, corrupt, leaves;
static char *required = "";

static const GOptionEntry options[] = {
	{ "require", 0, 0, G_OPTION_ARG_STRING, &required,
	  "Windows that must be entered", "A,B" },
	{ "native-depth", 0, 0, G_OPTION_ARG_INT, &native_depth,
	  "Step over native calls from this deep", "N" },
	{ "no-stub-rules", 0, 0, G_OPTION_ARG_NONE, &no_rules,
	  "Have none for stubs or adapters; stacks may break, but not lie",
	  NULL },
	{ "corrupt", 0, 0, G_OPTION_ARG_NONE, &corrupt,
	  "Spoil the rules for method entries, to see the check fail", NULL },
	{ "leaves", 0, 0, G_OPTION_ARG_NONE, &leaves,
	  "Also check the stubs listed as leaves against their code", NULL },
	{ 0 },
};

struct run {
	struct description *description;
	struct local_walk *walk;
	struct places *places;
	uint64_t call_stub;
	struct jstack_thread thread;
	struct tracee tracee;
};

/* The result is a plausible stack that lacks a frame: the worst kind. */
static void corrupt_rules(struct description *description)
{
	const struct code_range *range = description_find(
		description,
		description_layout(description)->interpreter_start);
	GArray *rules = range->rules->rules;

	for (unsigned int i = 0; i < rules->len; i++) {
		struct jstack_rule *rule =
			&g_array_index(rules, struct jstack_rule, i);

		if (rule->kind == JSTACK_RULE_METHOD_ENTRY)
			*rule = (struct jstack_rule){
				.kind = JSTACK_RULE_INTERPRETED
			};
	}
}

static void find_thread(struct run *run)
{
	g_autoptr(GArray) threads = jvm_threads(run->description->jvm);

	for (unsigned int i = 0; i < threads->len; i++) {
		g_autofree char *name = NULL;

		run->thread = g_array_index(threads, struct jstack_thread, i);
		name = jvm_thread_name(run->description->jvm,
				       run->thread.java_thread);
		if (!g_strcmp0(name, "step"))
			return;
	}
	errx(2, "the JVM has no thread named \"step\"");
}

static void describe(struct run *run)
{
	struct description *description = run->description;
	g_autoptr(GError) error = NULL;

	if (!description_refresh(description, &error))
		errx(2, "%s", error->message);
	if (!description_layout(description))
		errx(2, "the command is not a JVM");
	description_scan_code(description);
	if (run->places) {
		places_forget_compiled(run->places);
		return;
	}
	run->places = places_new(description);
	run->call_stub =
		place_of_pc(run->places,
			    description_layout(description)->call_stub_return)
			->start;
	find_thread(run);
	if (corrupt)
		corrupt_rules(description);
}

static void walk(struct run *run, struct stack *stack)
{
	struct local_stack found;

	stack->pc = run->tracee.regs.pc;
	stack->here = place_of_pc(run->places, stack->pc);
	if (!stack->here->visits++ && !no_rules)
		description_visit(run->description, stack->pc);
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
static bool judge(struct run *run, const struct stack *now,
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
	objection = oracle_objection(now, before);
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
static bool may_step_over(const struct stack *now, const struct stack *before)
{
	unsigned int depth = 0;

	while (depth < now->nr_frames &&
	       now->frames[depth].kind == JSTACK_FRAME_NATIVE)
		depth++;
	return before && before->here->insn == INSN_CALL && depth > 1 &&
	       now->frames[1].addr - before->pc <= INSN_MAX_LENGTH &&
	       (now->here->visits > 1 || depth > (unsigned int)native_depth);
}

/* Returns the number of steps. */
static unsigned int step_scene(struct run *run)
{
	static struct stack stacks[2];
	const struct stack *before = NULL;

	for (unsigned int i = 0; i < MAX_SCENE_STEPS; i++) {
		struct stack *now = &stacks[i % 2];
		bool sound;

		walk(run, now);
		sound = judge(run, now, before);
		if (now->nr_frames &&
		    !g_strcmp0(now->places[0]->method, "Step.finish"))
			return i + 1;
		if (!run->tracee.signal && may_step_over(now, before))
			tracee_run_to(&run->tracee, now->frames[1].addr,
				      run->call_stub);
		else
			tracee_step(&run->tracee);
		before = sound ? now : NULL;
	}
	errx(2, "the scene does not end");
}

static void die_with_parent(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool run_workload(char **command)
{
	g_autoptr(GError) error = NULL;
	struct process *process = NULL;
	struct run run = { 0 };
	int input, output, status = 0;
	bool sound = true;
	char line[256];
	FILE *scenes;
	GPid pid;

	if (g_spawn_async_with_pipes(
		    NULL, command, NULL,
		    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
		    die_with_parent, NULL, &pid, &input, &output, NULL, &error))
		scenes = fdopen(output, "r");
	else
		errx(2, "%s", error->message);

	while (fgets(line, sizeof(line), scenes)) {
		if (!g_str_has_prefix(line, "scene ")) {
			printf("# java: %s", line);
			continue;
		}
		/* Only now, since the launcher may exec itself. */
		if (!process) {
			process = process_open(pid, &error);
			if (!process)
				errx(2, "%s", error->message);
			run.description = description_new(process, !no_rules);
			run.walk = local_walk_new(run.description, MAX_DEPTH);
		}
		describe(&run);
		if (leaves)
			sound = leaves_check(run.description);
		leaves = false;
		tracee_attach(&run.tracee, process, run.thread.own_tid);
		if (write(input, "", 1) != 1)
			err(2, "cannot start the %s", line);
		printf("# %s: %u steps\n", g_strchomp(line), step_scene(&run));
		tracee_detach(&run.tracee);
	}
	if (waitpid(pid, &status, 0) < 0 || status || !process)
		errx(2, "the workload failed, with status %#x", status);
	return sound;
}

int main(int argc, char **argv)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("java [OPTION...] Step SCENE...");
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) windows = NULL;
	bool passed;

	g_option_context_add_main_entries(context, options, NULL);
	g_option_context_set_strict_posix(context, true);
	if (!g_option_context_parse(context, &argc, &argv, &error) || argc < 2)
		errx(2, "%s; see --help",
		     error ? error->message : "no command");
	setlinebuf(stdout);
	passed = run_workload(argv + 1);
	windows = g_strsplit(required, ",", 0);
	passed &= report_finish(windows) && !report_count(FAULT_FALSE);
	return !passed || (report_count(FAULT_BROKEN) && !no_rules);
}
