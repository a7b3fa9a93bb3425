// SPDX-License-Identifier: GPL-2.0
#include "record/launch.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/tables.h"

#ifdef __aarch64__
#define JRE_ARCH "aarch64"
#else
#define JRE_ARCH "amd64"
#endif

/* From a JDK's bin directory: JDK 9+, then a JDK 8 and its JRE. */
static const char *const libjvm_paths[] = {
	"../lib/server/libjvm.so",
	"../jre/lib/" JRE_ARCH "/server/libjvm.so",
	"../lib/" JRE_ARCH "/server/libjvm.so",
};

/* Deriving libjvm's rules takes as long as the first steps of a JVM. */
void launch_prepare(struct session *session, char **command)
{
	g_autofree char *found = g_find_program_in_path(command[0]);
	g_autofree char *program = found ? realpath(found, NULL) : NULL;
	g_autofree char *bin = program ? g_path_get_dirname(program) : NULL;

	for (size_t i = 0; bin && i < G_N_ELEMENTS(libjvm_paths); i++) {
		g_autofree char *path =
			g_build_filename(bin, libjvm_paths[i], NULL);
		struct image *libjvm = image_for_path(path);
		uint64_t base;

		if (!libjvm)
			continue;
		image_prepare_names(libjvm);
		tables_hold_image(session->tables, libjvm, &base);
		tables_release_image(session->tables, libjvm);
		image_unref(libjvm);
		return;
	}
}

bool launch_start(struct launch *launch, char **command, GError **error)
{
	posix_spawnattr_t attributes;
	sigset_t none;
	int cause;

	/* What a start script leaves behind stays our descendant. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	cause = posix_spawnp(&launch->pid, command[0], NULL, &attributes,
			     command, environ);
	posix_spawnattr_destroy(&attributes);
	return !cause ||
	       fail(error, "cannot run %s: %s", command[0], g_strerror(cause));
}

bool launch_reap(struct launch *launch)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != launch->pid)
			continue;
		launch->exited = true;
		launch->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						     128 + WTERMSIG(status);
	}
	return !pid;
}
