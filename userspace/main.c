// SPDX-License-Identifier: GPL-2.0
/* kjstack: picks the subcommand, and prints its error. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "uapi/jstack.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv, GError **error);
};

static int show_version(int argc, char **argv, GError **error)
{
	printf("kjstack %s (ABI %d)\n", JSTACK_VERSION, JSTACK_ABI_VERSION);
	return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv, GError **error);

/* "help", or "help COMMAND". */
static int show_help(int argc, char **argv, GError **error)
{
	char *words[] = { "kjstack",
			  argc > 1 && strcmp(argv[1], "help") != 0 ? argv[1] :
								     "record",
			  "--help", NULL };

	return dispatch(3, words, error);
}

/* asprof drives an agent that stays in the JVM, and has actions for that. */
static int explain_action(int argc, char **argv, GError **error)
{
	fail(error,
	     "there is no '%s': kjstack records for as long as it runs, and writes when it ends. "
	     "Start it with 'kjstack -d 1h -f profile.html PID &', and stop it early with 'kill -INT %%1' or Ctrl-C",
	     argv[0]);
	return EXIT_FAILURE;
}

static const struct command commands[] = {
	{ .name = "record", .run = command_record },
	{ .name = "list", .run = command_list },
	{ .name = "threads", .run = command_threads },
	{ .name = "types", .run = command_types },
	{ .name = "report", .run = command_report },
	{ .name = "diff", .run = command_diff },
	{ .name = "split", .run = command_split },
	{ .name = "decode", .run = command_decode },
	{ .name = "doctor", .run = command_doctor },
	{ .name = "help", .run = show_help },
	{ .name = "--version", .run = show_version },
	{ .name = "version", .run = show_version },
	/* asprof's words. */
	{ .name = "-v", .run = show_version },
	{ .name = "collect", .run = command_record },
	{ .name = "start", .run = explain_action },
	{ .name = "resume", .run = explain_action },
	{ .name = "stop", .run = explain_action },
	{ .name = "dump", .run = explain_action },
	{ .name = "status", .run = explain_action },
};

static int dispatch(int argc, char **argv, GError **error)
{
	for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1, error);
	return command_record(argc, argv, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	int status;

	/* Only for the character set: numbers in the output are the same anywhere. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc, argv, &error);
	if (error)
		notice("%s", error->message);
	return status;
}
