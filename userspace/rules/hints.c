// SPDX-License-Identifier: GPL-2.0
#include "rules/hints.h"

/* JDK 8 to 27. The kernel looks for a prologue before it believes these. */
static const char *const leaf_stubs[] = {
	"InlineCacheBuffer",
	"SafeFetch*",
	"atomic*",
	"backward_copy_longs",
	"base64_encodeBlock*",
	"bigInteger*",
	"compare_long_string_same_*", /* the others push in their middle */
	"copy_*",
	"encodeBlock",
	"f2hf*",
	"forward_copy_longs",
	"foward_copy_longs", /* JDK 8's spelling */
	"ghash_processBlocks*",
	"hf2f*",
	"itable*",
	"large_byte_array_inflate*",
	"lookup_secondary_supers_*",
	"md5_implCompress*",
	"sha1_implCompress*",
	"updateBytesAdler32*",
	"vtable*",
	"zero_*",
};

bool hints_is_leaf(const char *name)
{
	if (g_pattern_match_simple("ghash_processBlocks*w*", name))
		return false; /* the wide form saves vector registers */
	for (size_t i = 0; i < G_N_ELEMENTS(leaf_stubs); i++)
		if (g_pattern_match_simple(leaf_stubs[i], name))
			return true;
	return false;
}

void hints_add(struct rule_set *rules, const struct code *code, uint32_t start,
	       uint32_t end, bool leaf)
{
	static const struct jstack_rule none = { .kind = JSTACK_RULE_NONE };
	struct jstack_rule rule = {
		.kind = leaf ? JSTACK_RULE_LEAF_STUB : JSTACK_RULE_STUB,
	};

	if (code->isa != &isa_aarch64 || start + 1 >= end)
		return;
	rule_set_add(rules, code->size + start, &rule);
	/*
	 * Equal neighbours would merge, and the second would lose its entry. No
	 * instruction starts at a stub's last byte.
	 */
	rule_set_add(rules, code->size + end - 1, &none);
}
