// SPDX-License-Identifier: GPL-2.0
#include "record/launch.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/tables.h"
#include "proc/tasks.h"
#include "record/priority.h"

#ifdef __aarch64__
#define JRE_ARCH "aarch64"
#else
#define JRE_ARCH "amd64"
#endif

/* Where a JDK keeps its libraries, from its bin: JDK 9+, JDK 8, and 8's JRE. */
static const char *const jdk_directories[] = { "../lib", "../jre/lib/" JRE_ARCH,
					       "../lib/" JRE_ARCH };
/* What nearly every JVM loads: from the JDK, and from where libc is. */
static const char *const jdk_libraries[] = {
	"server/libjvm.so", "libjli.so",    "jli/libjli.so",
	"libjava.so",	    "libjimage.so", "libzip.so",
	"libnio.so",	    "libnet.so",    NULL
};
static const char *const system_libraries[] = {
	"libc.so.6",	 "libm.so.6", "libz.so.1", "libstdc++.so.6",
	"libgcc_s.so.1", LD_SO,	      NULL
};

/* Returns whether any of them was there. Their tables stay, idle. */
static bool prepare_libraries(struct session *session, const char *directory,
			      const char *const *names)
{
	bool found = false;

	for (; *names; names++) {
		g_autofree char *path =
			g_build_filename(directory, *names, NULL);
		struct image *image = image_for_path(path);

		if (!image)
			continue;
		image_prepare_names(image);
		table_release(tables_hold_image(session->tables, image));
		image_unref(image);
		found = true;
	}
	return found;
}

/* Deriving a JVM's rules takes as long as its own first steps. */
void launch_prepare(struct session *session, char **command)
{
	g_autofree char *found = g_find_program_in_path(command[0]);
	g_autofree char *program = found ? realpath(found, NULL) : NULL;
	g_autofree char *bin = program ? g_path_get_dirname(program) : NULL;
	g_autofree char *system = NULL;
	bool is_jdk = false;
	Dl_info libc;

	for (size_t i = 0; bin && i < G_N_ELEMENTS(jdk_directories); i++) {
		g_autofree char *directory =
			g_build_filename(bin, jdk_directories[i], NULL);

		is_jdk |= prepare_libraries(session, directory, jdk_libraries);
	}
	if (!is_jdk || !dladdr(dlsym(RTLD_NEXT, "posix_spawnp"), &libc))
		return;
	system = g_path_get_dirname(libc.dli_fname);
	prepare_libraries(session, system, system_libraries);
}

static GArray *own_children(void)
{
	g_autoptr(process_t) self = process_open(getpid(), NULL);

	return self ? tasks_children(self) :
		      g_array_new(FALSE, FALSE, sizeof(pid_t));
}

bool launch_start(struct launch *launch, char **command, GError **error)
{
	posix_spawnattr_t attributes;
	sigset_t none;
	int cause;

	/* What a start script leaves behind stays our descendant. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* A shell may have left us some, as for "2> >(tee log)". They wait for us. */
	launch->inherited = own_children();

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	priority_suspend();
	cause = posix_spawnp(&launch->pid, command[0], NULL, &attributes,
			     command, environ);
	priority_resume();
	posix_spawnattr_destroy(&attributes);
	return !cause ||
	       fail(error, "cannot run %s: %s", command[0], g_strerror(cause));
}

static bool has_only_inherited(const struct launch *launch)
{
	g_autoptr(GArray) children = own_children();
	unsigned int inherited = 0;

	for (unsigned int i = 0; i < children->len; i++)
		for (unsigned int k = 0; k < launch->inherited->len; k++)
			inherited += g_array_index(children, pid_t, i) ==
				     g_array_index(launch->inherited, pid_t, k);
	return inherited && inherited == children->len;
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
	return !pid && !has_only_inherited(launch);
}
