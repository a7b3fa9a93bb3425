// SPDX-License-Identifier: GPL-2.0
/* Opens and describes a JVM, with the module if it is loaded. */
#include "inspect/inspection.h"

#include "hotspot/jvm_list.h"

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

bool inspection_open(struct inspection *inspection, int argc, char **argv,
		     GError **error)
{
	struct process *process;
	pid_t pid = 0;

	*inspection = (struct inspection){ 0 };
	if (argc != 2)
		return fail(error, "give one pid; see 'kjstack %s --help'",
			    argv[0]);
	if (!jvm_find(argv[1], &pid, error))
		return false;
	process = process_open(pid, error);
	if (!process)
		return false;
	inspection->description = description_new(process, true);
	if (!describe(inspection->description, pid, error)) {
		inspection_close(inspection);
		return false;
	}
	inspection->session = session_open(&inspection->module_error);
	if (inspection->session)
		inspection->target = target_add(inspection->session,
						inspection->description,
						&inspection->module_error);
	return true;
}

void inspection_close(struct inspection *inspection)
{
	g_clear_pointer(&inspection->target, target_remove);
	g_clear_pointer(&inspection->session, session_close);
	g_clear_pointer(&inspection->description, description_free);
	g_clear_error(&inspection->module_error);
}
