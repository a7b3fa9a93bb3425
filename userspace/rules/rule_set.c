// SPDX-License-Identifier: GPL-2.0
#include "rules/rule_set.h"

#include <string.h>

#include "elf/sort.h"

/* Random, so that a target cannot choose rules that collide. */
static uint64_t multipliers[sizeof(struct jstack_rule) / sizeof(uint64_t)];

static guint hash_rule(gconstpointer rule)
{
	uint64_t word[G_N_ELEMENTS(multipliers)];

	memcpy(word, rule, sizeof(word));
	return (word[0] * multipliers[0] + word[1] * multipliers[1] +
		word[2] * multipliers[2] + word[3] * multipliers[3]) >>
	       32;
}

static gboolean same_rule(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(struct jstack_rule));
}

struct rule_set *rule_set_new(void)
{
	struct rule_set *set = g_new0(struct rule_set, 1);

	for (size_t i = 0; i < G_N_ELEMENTS(multipliers); i++)
		if (!multipliers[i])
			multipliers[i] = (uint64_t)g_random_int() << 32 |
					 g_random_int() | 1;

	set->rows = g_array_new(FALSE, FALSE, sizeof(struct jstack_row));
	set->rules = g_array_new(FALSE, FALSE, sizeof(struct jstack_rule));
	set->index = g_hash_table_new_full(hash_rule, same_rule, g_free, NULL);
	return set;
}

void rule_set_free(struct rule_set *set)
{
	if (!set)
		return;
	g_array_unref(set->rows);
	g_array_unref(set->rules);
	g_hash_table_unref(set->index);
	g_free(set);
}

uint32_t rule_set_intern(struct rule_set *set, const struct jstack_rule *rule)
{
	gpointer found;

	if (g_hash_table_lookup_extended(set->index, rule, NULL, &found))
		return GPOINTER_TO_UINT(found);
	g_hash_table_insert(set->index, g_memdup2(rule, sizeof(*rule)),
			    GUINT_TO_POINTER(set->rules->len));
	g_array_append_vals(set->rules, rule, 1);
	return set->rules->len - 1;
}

static const struct jstack_row *last_row(const GArray *rows)
{
	return &g_array_index(rows, struct jstack_row, rows->len - 1);
}

void rule_set_add(struct rule_set *set, uint32_t start,
		  const struct jstack_rule *rule)
{
	struct jstack_row row = { start, rule_set_intern(set, rule) };
	GArray *rows = set->rows;

	if (rows->len && last_row(rows)->start == start)
		g_array_set_size(rows, rows->len - 1);
	if (!rows->len || last_row(rows)->rule != row.rule)
		g_array_append_val(rows, row);
}

const struct jstack_rule *rule_set_find(const struct rule_set *set, uint32_t at)
{
	static const struct jstack_rule none;
	const struct placed *rows = (void *)set->rows->data; /* alike */
	size_t count = count_starting_by(rows, set->rows->len, at);

	return count ? &g_array_index(set->rules, struct jstack_rule,
				      rows[count - 1].item) :
		       &none;
}
