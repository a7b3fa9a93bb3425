// SPDX-License-Identifier: GPL-2.0
#include "inspect/attach.h"

#include <errno.h>
#include <stdio.h>

#include "hotspot/jvm_list.h"

static bool choose_pid(int argc, char **argv, pid_t *pid, GError **error)
{
	uint64_t number;

	if (argc != 2)
		return fail(error, "give one pid; see 'kjstack %s --help'",
			    argv[0]);
	if (!g_ascii_isdigit(argv[1][0]))
		return jvm_find_by_name(argv[1], pid, error);
	if (!g_ascii_string_to_unsigned(argv[1], 10, 1, INT32_MAX, &number,
					NULL))
		return fail(error,
			    "'%s' is not a pid; 'kjstack list' shows the JVMs",
			    argv[1]);
	*pid = (pid_t)number;
	return true;
}

static bool describe(struct description *description, pid_t pid, GError **error)
{
	if (!description_refresh(description, error))
		return false;
	if (!description->jvm)
		return fail(
			error,
			"process %d is not a HotSpot JVM; 'kjstack list' shows those",
			pid);
	if (jvm_stage(description->jvm) != JVM_RUNNING)
		return fail(
			error,
			"the JVM in process %d is still starting; try again",
			pid);
	description_scan_code(description);
	return true;
}

bool attach(struct attachment *attachment, int argc, char **argv,
	    GError **error)
{
	struct process *process;
	pid_t pid = 0;

	*attachment = (struct attachment){ 0 };
	if (!choose_pid(argc, argv, &pid, error))
		return false;
	process = process_open(pid, error);
	if (!process)
		return false;
	attachment->description = description_new(process, true);
	if (!describe(attachment->description, pid, error)) {
		detach(attachment);
		return false;
	}
	attachment->session = session_open(&attachment->module_error);
	if (attachment->session)
		attachment->target = target_add(attachment->session,
						attachment->description,
						&attachment->module_error);
	return true;
}

void detach(struct attachment *attachment)
{
	g_clear_pointer(&attachment->target, target_remove);
	g_clear_pointer(&attachment->session, session_close);
	g_clear_pointer(&attachment->description, description_free);
	g_clear_error(&attachment->module_error);
}

int finish_output(GError **error)
{
	if (!fflush(stdout) && !ferror(stdout))
		return EXIT_SUCCESS;
	fail(error, "cannot write to standard output: %s", g_strerror(errno));
	return EXIT_FAILURE;
}
