// SPDX-License-Identifier: GPL-2.0
/*
 * The launcher passes "MAIN ARGUMENTS..." as sun.java.command, which HotSpot
 * keeps in Arguments::_java_command (JDK 8 to 27). Unlike the command line, it
 * is right for @files, JDK_JAVA_OPTIONS and launchers such as javac.
 */
#include "hotspot/main_class.h"

#include <string.h>

#include "hotspot/internal.h"

#define MAX_COMMAND_BYTES 4096
#define MAX_CMDLINE_BYTES (256 << 10)
#define SMALLEST_PAGE 4096

char *main_class_of(const char *command, const GString *cmdline)
{
	size_t length = strcspn(command, " ");

	/* Only the command line tells a space in a path from one after it. */
	for (size_t at = 0, size; cmdline && at < cmdline->len;
	     at += size + 1) {
		size = strlen(cmdline->str + at);
		if (size > length &&
		    !strncmp(command, cmdline->str + at, size) &&
		    (command[size] == ' ' || !command[size])) {
			length = size;
			break;
		}
	}
	return length ? g_utf8_make_valid(command, (gssize)length) : NULL;
}

char *jvm_main_class(struct jvm *jvm)
{
	char command[MAX_COMMAND_BYTES + 1] = "";
	g_autoptr(GString) cmdline = NULL;
	uint64_t addr;
	size_t first;

	if (jvm_stage(jvm) == JVM_LOADING)
		return NULL;
	addr = jvm_static(jvm, "Arguments::_java_command");
	first = SMALLEST_PAGE - addr % SMALLEST_PAGE;
	if (!process_read(jvm->process, addr, command, first))
		return NULL;
	/* It may well end before a page that is not mapped. */
	process_read(jvm->process, addr + first, command + first,
		     MAX_COMMAND_BYTES - first);
	cmdline = process_arguments(jvm->process, MAX_CMDLINE_BYTES);
	return main_class_of(command, cmdline);
}
