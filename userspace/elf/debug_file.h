/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the symbol table that was stripped from a file. Each gives NULL if not. */
#ifndef KJSTACK_ELF_DEBUG_FILE_H
#define KJSTACK_ELF_DEBUG_FILE_H

#include "elf/elf_file.h"
#include "proc/process.h"

/*
 * By build id, on the host or in the root of @process; else by .gnu_debuglink,
 * in that root, where @file is @path. With no @process, the root is ours.
 */
struct elf_file *debug_file_find(const struct elf_file *file, const char *path,
				 struct process *process);
/* From .gnu_debugdata, where Fedora and RHEL keep the names of functions. */
struct elf_file *debug_file_unpack(const struct elf_file *file);

#endif
