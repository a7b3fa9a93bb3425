// SPDX-License-Identifier: GPL-2.0
/* Prints equal entries of a dump once, under the first lines of a few of them. */
#include "inspect/groups.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define SHOWN_HEADERS 3
#define MAX_KEPT_BYTES (256 << 20)

/* An object's address, as in "<0x0000000687410c68>". */
#define ADDRESS "<0x"
#define ADDRESS_DIGITS 16

struct group {
	GString *headers;
	char *body; /* with dots for an address that differs among them */
	size_t count;
};

struct groups {
	GHashTable *by_shape; /* a body with dots for every address */
	GPtrArray *all;
	size_t kept_bytes;
};

static void free_group(void *data)
{
	struct group *group = data;

	g_string_free(group->headers, true);
	g_free(group->body);
	g_free(group);
}

struct groups *groups_new(void)
{
	struct groups *groups = g_new(struct groups, 1);

	*groups = (struct groups){
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_ptr_array_new_with_free_func(free_group)
	};
	return groups;
}

void groups_free(struct groups *groups)
{
	g_hash_table_unref(groups->by_shape);
	g_ptr_array_unref(groups->all);
	g_free(groups);
}

/* Blanks each address in @body, unless @other, of the same shape, has it too. */
static char *blank_addresses(char *body, const char *other)
{
	for (char *at = body; (at = strstr(at, ADDRESS));) {
		at += strlen(ADDRESS);
		if (strspn(at, "0123456789abcdef") == ADDRESS_DIGITS &&
		    (!other ||
		     memcmp(at, other + (at - body), ADDRESS_DIGITS) != 0))
			memset(at, '.', ADDRESS_DIGITS);
	}
	return body;
}

void groups_add(struct groups *groups, const char *entry, FILE *to)
{
	const char *body = strchr(entry, '\n') + 1;
	g_autofree char *shape = blank_addresses(g_strdup(body), NULL);
	struct group *group = g_hash_table_lookup(groups->by_shape, shape);

	if (!group && groups->kept_bytes > MAX_KEPT_BYTES) {
		fprintf(to, "%s\n", entry);
		return;
	}
	if (!group) {
		group = g_new(struct group, 1);
		*group = (struct group){ g_string_new(""), g_strdup(body) };
		groups->kept_bytes += 2 * strlen(entry);
		g_ptr_array_add(groups->all, group);
		g_hash_table_insert(groups->by_shape, g_steal_pointer(&shape),
				    group);
	}
	blank_addresses(group->body, body);
	/* One without a body is known by its first line alone. */
	if (group->count++ < SHOWN_HEADERS || !*body)
		g_string_append_len(group->headers, entry, body - entry);
}

static int largest_first(const void *a, const void *b)
{
	size_t left = (*(struct group *const *)a)->count,
	       right = (*(struct group *const *)b)->count;

	return (left < right) - (left > right);
}

void groups_print(struct groups *groups, FILE *to)
{
	g_ptr_array_sort(groups->all, largest_first);
	for (size_t i = 0; i < groups->all->len; i++) {
		const struct group *group = groups->all->pdata[i];

		if (group->count > 1)
			fprintf(to, "%zu threads%s:\n", group->count,
				group->count > SHOWN_HEADERS && *group->body ?
					", such as" :
					"");
		fprintf(to, "%s%s\n", group->headers->str, group->body);
	}
}
