/* SPDX-License-Identifier: GPL-2.0 */
/* kjstack's subcommands. argv[0] is the subcommand's name. */
#ifndef KJSTACK_COMMANDS_COMMANDS_H
#define KJSTACK_COMMANDS_COMMANDS_H

#include "util/error.h"

/* Each returns the exit status; main() prints *@error if it is set. */
int command_record(int argc, char **argv, GError **error);
int command_decode(int argc, char **argv, GError **error);
int command_report(int argc, char **argv, GError **error);
int command_diff(int argc, char **argv, GError **error);
int command_split(int argc, char **argv, GError **error);
int command_list(int argc, char **argv, GError **error);
int command_doctor(int argc, char **argv, GError **error);
int command_threads(int argc, char **argv, GError **error);
int command_types(int argc, char **argv, GError **error);

#endif
