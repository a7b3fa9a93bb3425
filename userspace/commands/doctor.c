// SPDX-License-Identifier: GPL-2.0
/* kjstack doctor: what stands in the way of a profile, and how to mend it. */
#include <stdio.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "commands/doctor/checkup.h"
#include "device/session.h"

static char *installed_srcversion(void)
{
	char *argv[] = { "/sbin/modinfo", "-F", "srcversion", "jstack", NULL };
	g_autofree char *output = NULL;
	int status;

	if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL,
			  NULL, &output, NULL, &status, NULL) ||
	    status)
		return NULL;
	return g_strstrip(g_steal_pointer(&output));
}

/* Leaves *@pid alone if none is given. */
static bool parse_arguments(int argc, char **argv, guint64 *pid, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(
		"[PID] - check that this host, and that process, can be profiled");

	if (!g_option_context_parse(context, &argc, &argv, error))
		return false;
	if (argc > 2)
		return fail(error, "doctor takes one pid at most");
	if (argc == 2 &&
	    !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT, pid, NULL))
		return fail(error,
			    "'%s' is not a pid; 'kjstack list' shows the JVMs",
			    argv[1]);
	return true;
}

static void check_target(struct checkup *checkup, const struct host *host,
			 pid_t pid)
{
	unsigned int failures = checkup->failures;

	check_process(checkup, pid);
	if (checkup->failures == failures && !host->device_errno &&
	    !(host->info.flags & JSTACK_INFO_DISABLED))
		check_profile(checkup, pid);
}

int command_doctor(int argc, char **argv, GError **error)
{
	g_autoptr(GString) report = g_string_new(NULL);
	struct checkup checkup = { .report = report };
	struct host host = { .root = "/" };
	g_autofree char *installed = NULL;
	guint64 pid = 0;

	if (!parse_arguments(argc, argv, &pid, error))
		return EXIT_FAILURE;
	installed = installed_srcversion();
	host.installed = installed;
	host.device_errno = session_probe(&host.info);

	check_host(&checkup, &host);
	if (pid)
		check_target(&checkup, &host, (pid_t)pid);
	fputs(report->str, stdout);
	return checkup.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
