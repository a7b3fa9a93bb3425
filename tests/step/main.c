// SPDX-License-Identifier: GPL-2.0
/*
 * jstack-step: single-steps a JVM thread, and walks its stack at every step.
 *
 * Before each of its scenes, Step's thread "step" prints a line and reads a
 * byte. We step it from there until it calls Step.finish. A thread of any other
 * program is stepped in bursts instead, from wherever it happens to be.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "leaves.h"
#include "stepper.h"

#define MAX_SCENE_STEPS 5000000
#define BURST_STEPS 200
#define BURST_PAUSE_US 50000
/* The launcher may exec itself. */
#define LAUNCH_US 500000

static struct stepper_options settings = { MAX_DEPTH, INT_MAX, .thread = NULL };
static char *required = "";
static int leaves;

static const GOptionEntry options[] = {
	{ "require", 0, 0, G_OPTION_ARG_STRING, &required,
	  "Windows that must be entered", "A,B" },
	{ "thread", 0, 0, G_OPTION_ARG_STRING, &settings.thread,
	  "Step this thread of any program, in bursts", "NAME" },
	{ "native-depth", 0, 0, G_OPTION_ARG_INT, &settings.native_depth,
	  "Step over native calls from this deep", "N" },
	{ "repeats", 0, 0, G_OPTION_ARG_INT, &settings.repeats,
	  "Walk from one instruction only so many times", "N" },
	{ "no-stub-rules", 0, 0, G_OPTION_ARG_NONE, &settings.no_rules,
	  "Have none for stubs or adapters; stacks may break, but not lie",
	  NULL },
	{ "lose-rules", 0, 0, G_OPTION_ARG_NONE, &settings.lose_rules,
	  "Strike the derived rules for StubRoutines from the usual tables",
	  NULL },
	{ "corrupt", 0, 0, G_OPTION_ARG_NONE, &settings.corrupt,
	  "Spoil the rules for method entries, to see the check fail", NULL },
	{ "leaves", 0, 0, G_OPTION_ARG_NONE, &leaves,
	  "Also check the stubs listed as leaves against their code", NULL },
	{ 0 },
};

static bool follow_scenes(pid_t pid, int input, FILE *output)
{
	struct stepper *stepper = NULL;
	char line[256];

	while (fgets(line, sizeof(line), output)) {
		unsigned int steps;

		if (!g_str_has_prefix(line, "scene ")) {
			printf("# java: %s", line);
			continue;
		}
		stepper = stepper ?: stepper_new(pid, &settings);
		if (!stepper_attach(stepper) || write(input, "", 1) != 1)
			errx(2, "cannot start the %s", g_strchomp(line));
		steps = stepper_run(stepper, MAX_SCENE_STEPS);
		printf("# %s: %u steps\n", g_strchomp(line), steps);
		if (steps == MAX_SCENE_STEPS)
			errx(2, "the scene does not end");
		if (leaves && !leaves_check(stepper->description))
			return false;
		leaves = false;
	}
	return stepper;
}

static bool follow_bursts(pid_t pid)
{
	struct stepper *stepper;
	unsigned int steps = 0;

	g_usleep(LAUNCH_US);
	stepper = stepper_new(pid, &settings);
	while (process_is_current(stepper->description->process)) {
		if (stepper_attach(stepper))
			steps += stepper_run(stepper, BURST_STEPS);
		g_usleep(BURST_PAUSE_US);
	}
	return steps;
}

static void die_with_parent(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void run_command(char **command)
{
	g_autoptr(GError) error = NULL;
	int input, output, status = 0;
	GPid pid;

	if (!g_spawn_async_with_pipes(
		    NULL, command, NULL,
		    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
		    die_with_parent, NULL, &pid, &input,
		    settings.thread ? NULL : &output, NULL, &error))
		errx(2, "%s", error->message);
	if (settings.thread ? !follow_bursts(pid) :
			      !follow_scenes(pid, input, fdopen(output, "r")))
		errx(1, "the check did not run to its end");
	/* A thread that ended while it was traced must be reaped first. */
	while (waitpid(-1, &status, __WALL) > 0)
		;
	if (status)
		errx(2, "the workload failed, with status %#x", status);
}

int main(int argc, char **argv)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("java [OPTION...] Step SCENE...");
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) windows = NULL;

	g_option_context_add_main_entries(context, options, NULL);
	g_option_context_set_strict_posix(context, true);
	if (!g_option_context_parse(context, &argc, &argv, &error) || argc < 2)
		errx(2, "%s; see --help",
		     error ? error->message : "no command");
	setlinebuf(stdout);
	run_command(argv + 1);
	windows = g_strsplit(required, ",", 0);
	return !report_finish(windows) || report_count(FAULT_FALSE) ||
	       (report_count(FAULT_BROKEN) && !settings.no_rules &&
		!settings.lose_rules);
}
