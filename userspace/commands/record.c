// SPDX-License-Identifier: GPL-2.0
/* kjstack record: profiles processes. */
#include <stdlib.h>

#include "commands/commands.h"
#include "record/recorder.h"

int command_record(int argc, char **argv, GError **error)
{
	struct record_options options;
	int status = EXIT_FAILURE;

	if (record_options_parse(&options, argc, argv, error))
		status = recorder_run(&options, error);
	record_options_clear(&options);
	return status;
}
