// SPDX-License-Identifier: GPL-2.0
#include "live_jvm.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hotspot/threads.h"

static char *classes;

static char *jdk_tool(const char *name)
{
	const char *home = g_getenv("JAVA_HOME");

	return home ? g_build_filename(home, "bin", name, NULL) :
		      g_strdup(name);
}

static void remove_classes(void)
{
	g_autoptr(GDir) dir = g_dir_open(classes, 0, NULL);
	const char *name;

	while ((name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(classes, name, NULL);

		g_unlink(path);
	}
	g_rmdir(classes);
}

static void compile(void)
{
	g_autofree char *javac = jdk_tool("javac");
	char *argv[] = { javac, "-d", NULL, "tests/jvm/workloads/Names.java",
			 NULL };
	int status;

	classes = argv[2] = g_dir_make_tmp("jstack-names-XXXXXX", NULL);
	atexit(remove_classes);
	if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
			  NULL, NULL, &status, NULL) ||
	    status)
		g_error("%s could not compile %s", javac, argv[3]);
}

static void die_with_parent(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void live_jvm_spawn(struct live_jvm *live, const char *arguments)
{
	g_autofree char *java = jdk_tool("java"), *command = NULL;
	g_auto(GStrv) argv = NULL;
	int output;

	if (!classes)
		compile();
	command = g_strdup_printf(
		"'%s' -Xmx64m -XX:-UsePerfData -XX:+DisplayVMOutputToStderr -cp '%s' %s",
		java, classes, arguments);
	*live = (struct live_jvm){ 0 };
	if (!g_shell_parse_argv(command, NULL, &argv, NULL) ||
	    !g_spawn_async_with_pipes(NULL, argv, NULL,
				      G_SPAWN_SEARCH_PATH |
					      G_SPAWN_DO_NOT_REAP_CHILD |
					      G_SPAWN_STDERR_TO_DEV_NULL,
				      die_with_parent, NULL, &live->pid,
				      &live->input, &output, NULL, NULL))
		g_error("could not run %s", command);
	live->output = fdopen(output, "r");
}

static uint32_t main_tid(const struct live_jvm *live)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", live->pid);
	g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
	const char *tid;

	while (tasks && (tid = g_dir_read_name(tasks))) {
		g_autofree char *file =
			g_build_filename(path, tid, "syscall", NULL);
		g_autofree char *text = NULL;

		if (g_file_get_contents(file, &text, NULL, NULL) &&
		    g_str_has_prefix(text, G_STRINGIFY(SYS_read) " 0x0 "))
			return g_ascii_strtoull(tid, NULL, 10);
	}
	return 0;
}

bool live_jvm_wait(struct live_jvm *live)
{
	if (!fgets(live->line, sizeof(live->line), live->output))
		return false;
	g_strchomp(live->line);
	for (int i = 0; i < 10000; i++, g_usleep(1000))
		if (main_tid(live))
			return true;
	g_error("the JVM printed \"%s\" and did not stop", live->line);
}

bool live_jvm_start(struct live_jvm *live, const char *arguments)
{
	GError *error = NULL;

	live_jvm_spawn(live, arguments);
	if (!live_jvm_wait(live)) {
		live_jvm_finish(live);
		return false;
	}
	live->description =
		description_new(process_open(live->pid, NULL), true);
	if (!description_refresh(live->description, &error))
		g_error("%s", error->message);
	live->jvm = live->description->jvm;
	return true;
}

bool live_jvm_lacks_option(const char *options)
{
	g_autofree char *java = jdk_tool("java"), *said = NULL;
	g_autofree char *command = g_strdup_printf(
		"'%s' -XX:+DisplayVMOutputToStderr -XX:+UnlockExperimentalVMOptions %s -version",
		java, options);

	return g_spawn_command_line_sync(command, NULL, &said, NULL, NULL) &&
	       g_regex_match_simple(
		       "^(Unrecognized VM option|Option -XX:.* not supported)",
		       said, G_REGEX_MULTILINE, 0);
}

void live_jvm_step(struct live_jvm *live)
{
	if (write(live->input, "\n", 1) != 1 || !live_jvm_wait(live))
		g_error("the JVM has exited");
}

void live_jvm_kill(struct live_jvm *live)
{
	if (live->pid) {
		kill(live->pid, SIGKILL);
		waitpid(live->pid, NULL, 0);
	}
	live->pid = 0;
}

void live_jvm_finish(struct live_jvm *live)
{
	live_jvm_kill(live);
	close(live->input);
	fclose(live->output);
	g_clear_pointer(&live->description, description_free);
}

struct jstack_thread live_jvm_main_thread(struct live_jvm *live)
{
	g_autoptr(GArray) threads = jvm_threads(live->jvm);
	uint32_t tid = main_tid(live);

	for (size_t i = 0; i < threads->len; i++)
		if (g_array_index(threads, struct jstack_thread, i).own_tid ==
		    tid)
			return g_array_index(threads, struct jstack_thread, i);
	g_error("the JVM does not list thread %u", tid);
}

GArray *live_jvm_frames(struct live_jvm *live)
{
	GArray *frames = g_array_new(false, false, sizeof(struct jstack_frame));
	struct local_walk *walk = local_walk_new(live->description, 64);
	struct jstack_thread thread = live_jvm_main_thread(live);
	struct local_stack stack = local_walk_from_anchor(walk, &thread);

	g_array_append_vals(frames, stack.frames, stack.nr_frames);
	local_walk_free(walk);
	return frames;
}
