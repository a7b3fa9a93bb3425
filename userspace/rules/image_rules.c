// SPDX-License-Identifier: GPL-2.0
#include "rules/image_rules.h"

#include "rules/bare_code.h"
#include "rules/eh_frame.h"
#include "rules/known_code.h"

/* A musl without CFI still has that of a few functions from libgcc. */
#define MAX_STRAY_CFI_BYTES 16384

struct rule_set *image_rules(struct image *image, uint64_t *base)
{
	const struct excerpt *parts = image->parts;
	const struct excerpt *cfi = &parts[EXCERPT_EH_FRAME];
	struct rule_set *set;

	*base = image->base;
	if (g_bytes_get_size(cfi->bytes) <= MAX_STRAY_CFI_BYTES &&
	    g_bytes_get_size(parts[EXCERPT_TEXT].bytes) &&
	    symbols_are_musls(image->symbols))
		set = bare_code_rules(&parts[EXCERPT_TEXT], image->symbols,
				      *base);
	else
		set = eh_frame_rules(cfi, *base);
	if (has_room(set))
		known_code_add_rules(image, set);
	/* The last row of a table that was cut short would hold too far. */
	if (!set->rows->len || !has_room(set))
		g_clear_pointer(&set, rule_set_free);
	return set;
}
