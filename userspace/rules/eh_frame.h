/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a file's .eh_frame and turns its entries into rules. */
#ifndef KJSTACK_RULES_EH_FRAME_H
#define KJSTACK_RULES_EH_FRAME_H

#include "elf/elf_file.h"
#include "rules/rule_set.h"

struct eh_frame {
	GBytes *bytes; /* empty if the file has none */
	uint64_t addr;
	uint16_t machine;
};

struct eh_frame eh_frame_copy(const struct elf_file *file);

/* Row starts count from @base, which is a multiple of 16. */
struct rule_set *eh_frame_rules(const struct eh_frame *frame, uint64_t base);

#endif
