// SPDX-License-Identifier: GPL-2.0
#include "formats/hook.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A program that hangs must not pile up, one more with each rotation. */
#define MAX_RUNS 16
#define LAST_WAIT_SECONDS 60
#define POLL_US 10000

struct run {
	GPid pid;
	char *path;
};

struct hook {
	char **argv;
	struct run runs[MAX_RUNS];
	size_t n_runs;
};

struct hook *hook_new(const char *command, GError **error)
{
	g_autofree char *program = NULL;
	g_auto(GStrv) argv = NULL;
	struct hook *hook;

	if (!g_shell_parse_argv(command, NULL, &argv, error)) {
		g_prefix_error(error, "--on-rotate: ");
		return NULL;
	}
	program = g_find_program_in_path(argv[0]);
	if (!program) {
		fail(error,
		     "--on-rotate: %s is not an executable program; check its path and mode",
		     argv[0]);
		return NULL;
	}
	hook = g_new0(struct hook, 1);
	hook->argv = g_steal_pointer(&argv);
	return hook;
}

static bool has_ended(const struct hook *hook, const struct run *run)
{
	g_autoptr(GError) error = NULL;
	int status;
	pid_t ended = waitpid(run->pid, &status, WNOHANG);

	if (ended > 0 && !g_spawn_check_wait_status(status, &error))
		notice("%s failed on %s: %s", hook->argv[0], run->path,
		       error->message);
	return ended;
}

static void reap(struct hook *hook)
{
	for (size_t i = hook->n_runs; i--;) {
		if (has_ended(hook, &hook->runs[i])) {
			g_free(hook->runs[i].path);
			hook->runs[i] = hook->runs[--hook->n_runs];
		}
	}
}

/* The program gets neither the reader's signal handling nor its capabilities. */
static void prepare_child(gpointer unused)
{
	sigset_t none;

	setpgid(0, 0);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
}

static char **with_time(char **environment, const char *name, int64_t us)
{
	g_autofree char *seconds =
		g_strdup_printf("%" G_GINT64_FORMAT, us / G_USEC_PER_SEC);

	return g_environ_setenv(environment, name, seconds, TRUE);
}

void hook_run(struct hook *hook, const char *path, int64_t start_us,
	      int64_t end_us)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *self = realpath("/proc/self/exe", NULL);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) argv = NULL, environment = NULL;
	GPid pid;

	reap(hook);
	if (hook->n_runs == MAX_RUNS) {
		notice("%s is not run on %s: %d earlier runs have yet to end",
		       hook->argv[0], path, MAX_RUNS);
		return;
	}
	g_strv_builder_addv(builder, (const char **)hook->argv);
	g_strv_builder_add(builder, absolute);
	argv = g_strv_builder_end(builder);
	environment = with_time(g_get_environ(), "KJSTACK_START", start_us);
	environment = with_time(environment, "KJSTACK_END", end_us);
	/* The uploaders convert and split with it. */
	if (self)
		environment =
			g_environ_setenv(environment, "KJSTACK", self, FALSE);
	if (g_spawn_async(NULL, argv, environment,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
			  prepare_child, NULL, &pid, &error))
		hook->runs[hook->n_runs++] =
			(struct run){ pid, g_strdup(path) };
	else
		notice("--on-rotate: %s", error->message);
}

void hook_free(struct hook *hook)
{
	gint64 deadline =
		g_get_monotonic_time() + LAST_WAIT_SECONDS * G_TIME_SPAN_SECOND;

	if (!hook)
		return;
	for (reap(hook); hook->n_runs && g_get_monotonic_time() < deadline;
	     reap(hook))
		g_usleep(POLL_US);
	for (size_t i = 0; i < hook->n_runs; i++) {
		notice("%s is left running on %s, as pid %d", hook->argv[0],
		       hook->runs[i].path, hook->runs[i].pid);
		g_free(hook->runs[i].path);
	}
	g_strfreev(hook->argv);
	g_free(hook);
}
