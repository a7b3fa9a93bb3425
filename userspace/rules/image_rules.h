/* SPDX-License-Identifier: GPL-2.0 */
/* The unwind rules of an ELF file: from its CFI, and else from its code. */
#ifndef KJSTACK_RULES_IMAGE_RULES_H
#define KJSTACK_RULES_IMAGE_RULES_H

#include "elf/image.h"
#include "rules/rule_set.h"

/*
 * Derives them, or gives NULL if there are none. Row starts count from *@base.
 * The caller frees them: the kernel keeps the only copy.
 */
struct rule_set *image_rules(struct image *image, uint64_t *base);

#endif
