// SPDX-License-Identifier: GPL-2.0
/* kjstack threads: a thread dump that needs nothing from the JVM. */
#include "commands/commands.h"
#include "hotspot/heap.h"
#include "inspect/dump.h"

static bool dump(const struct inspection *inspection,
		 const struct dump_options *options, GError **error)
{
	struct process *process = inspection->description->process;
	g_autoptr(GError) heap_error = NULL;
	unsigned int unseen;

	if (!heap_is_readable(inspection->description->jvm, &heap_error))
		notice("states and locks cannot be shown: %s",
		       heap_error->message);
	unseen = dump_threads(stdout, inspection, options);
	if (!process_is_current(process))
		return fail(
			error,
			"process %d ended during the dump, which is incomplete",
			process_pid(process));
	if (unseen && inspection->module_error)
		notice("running threads (%u) have no stacks: %s", unseen,
		       inspection->module_error->message);
	return flush_stdout(error);
}

int command_threads(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(
		"PID - show every thread's state and stack");
	gboolean mixed = false, locals = false, virtual = false, locks = false,
		 group = false;
	const GOptionEntry options[] = {
		{ "virtual", 0, 0, G_OPTION_ARG_NONE, &virtual,
		  "Add virtual threads that are not mounted", NULL },
		{ "locks", 'l', 0, G_OPTION_ARG_NONE, &locks,
		  "Add the java.util.concurrent locks that each thread holds",
		  NULL },
		{ "group", 'g', 0, G_OPTION_ARG_NONE, &group,
		  "Show equal stacks once, the most common first", NULL },
		{ "mixed", 0, 0, G_OPTION_ARG_NONE, &mixed,
		  "Add native, stub and kernel frames", NULL },
		{ "locals", 0, 0, G_OPTION_ARG_NONE, &locals,
		  "Add interpreted frames' locals and operands, which may be secrets",
		  NULL },
		G_OPTION_ENTRY_NULL,
	};
	struct inspection inspection;
	bool dumped;

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, error) ||
	    !inspection_open(&inspection, argc, argv, error))
		return EXIT_FAILURE;
	dumped = dump(&inspection,
		      &(struct dump_options){
			      { mixed, locals }, virtual, locks, group },
		      error);
	inspection_close(&inspection);
	return dumped ? EXIT_SUCCESS : EXIT_FAILURE;
}
