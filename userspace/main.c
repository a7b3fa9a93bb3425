// SPDX-License-Identifier: GPL-2.0
/* kjstack: picks the subcommand, and prints its error. */
#include <locale.h>
#include <stdio.h>

#include "commands/commands.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv, GError **error);
} commands[] = {
	{ "record", command_record }, { "decode", command_decode },
	{ "report", command_report }, { "diff", command_diff },
	{ "list", command_list },     { "doctor", command_doctor },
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
