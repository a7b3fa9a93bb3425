// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as any kind of generated code, give a table that is in order. */
#include "rules/flow.h"
#include "rules/routines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct jstack_row *rows;
	struct rule_set *rules;
	uint32_t entries[2];
	struct code code;

	if (size < 4 || size > FLOW_MAX_SIZE)
		return 0;
	entries[0] = data[1];
	entries[1] = data[2];
	code = (struct code){
		.isa = data[0] & 1 ? &isa_aarch64 : &isa_x86_64,
		.kind = data[0] / 2 % (CODE_FRAMELESS + 1),
		.bytes = data + 4,
		.size = size - 4,
		.sender_sp = data[3],
		.entries = entries,
		.nr_entries = data[3] % 3,
	};
	rules = rule_set_new();
	g_assert(routines_describe(&code, 0, rules) <= code.size);
	rows = (struct jstack_row *)rules->rows->data;
	for (unsigned int i = 1; i < rules->rows->len; i++)
		g_assert(rows[i - 1].start < rows[i].start &&
			 rows[i].start <= code.size);
	rule_set_free(rules);
	return 0;
}
