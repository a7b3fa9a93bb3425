// SPDX-License-Identifier: GPL-2.0
/* kjstack threads: a thread dump that needs nothing from the JVM. */
#include "commands/commands.h"
#include "hotspot/heap.h"
#include "inspect/dump.h"

static int dump(const struct attachment *attachment, struct stack_style style,
		GError **error)
{
	struct process *process = attachment->description->process;
	g_autoptr(GError) heap_error = NULL;
	unsigned int unseen;

	if (!heap_is_readable(attachment->description->jvm, &heap_error))
		notice("states and locks cannot be shown: %s",
		       heap_error->message);
	unseen = dump_threads(stdout, attachment, style);
	if (!process_is_current(process)) {
		fail(error,
		     "process %d ended during the dump, which is incomplete",
		     process_pid(process));
		return EXIT_FAILURE;
	}
	if (unseen && attachment->module_error)
		notice("running threads (%u) have no stacks: %s", unseen,
		       attachment->module_error->message);
	return finish_output(error);
}

int command_threads(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(
		"PID - show every thread's state and stack");
	gboolean mixed = false, locals = false;
	const GOptionEntry options[] = {
		{ "mixed", 0, 0, G_OPTION_ARG_NONE, &mixed,
		  "Add native, stub and kernel frames", NULL },
		{ "locals", 0, 0, G_OPTION_ARG_NONE, &locals,
		  "Add interpreted frames' locals and operands, which may be secrets",
		  NULL },
		G_OPTION_ENTRY_NULL,
	};
	struct attachment attachment;
	int status;

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, error) ||
	    !attach(&attachment, argc, argv, error))
		return EXIT_FAILURE;
	status =
		dump(&attachment, (struct stack_style){ mixed, locals }, error);
	detach(&attachment);
	return status;
}
