/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rules for code that often has no CFI but can be known by its instructions:
 * PLTs, signal trampolines and the first frames of processes and threads.
 */
#ifndef KJSTACK_RULES_KNOWN_CODE_H
#define KJSTACK_RULES_KNOWN_CODE_H

#include "elf/image.h"
#include "rules/rule_set.h"

/* Lays them over those in @set, whose row starts count from @image's base. */
void known_code_add_rules(const struct image *image, struct rule_set *set);

#endif
