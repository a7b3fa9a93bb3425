// SPDX-License-Identifier: GPL-2.0
/* Remembers the owner that a dump has shown for each lock. */
#include "inspect/owners.h"

#include <glib.h>

struct owners {
	GHashTable *by_object;
	GPtrArray *drafts; /* the objects added since the last commit */
};

struct owners *owners_new(void)
{
	struct owners *owners = g_new(struct owners, 1);

	*owners = (struct owners){ g_hash_table_new(NULL, NULL),
				   g_ptr_array_new() };
	return owners;
}

void owners_free(struct owners *owners)
{
	g_hash_table_unref(owners->by_object);
	g_ptr_array_unref(owners->drafts);
	g_free(owners);
}

bool owners_draft(struct owners *owners, uint64_t object, uint64_t owner)
{
	void *key = GSIZE_TO_POINTER(object);
	void *shown = g_hash_table_lookup(owners->by_object, key);

	if (shown)
		return shown == GSIZE_TO_POINTER(owner);
	g_hash_table_insert(owners->by_object, key, GSIZE_TO_POINTER(owner));
	g_ptr_array_add(owners->drafts, key);
	return true;
}

void owners_commit(struct owners *owners)
{
	g_ptr_array_set_size(owners->drafts, 0);
}

void owners_discard(struct owners *owners)
{
	for (unsigned int i = 0; i < owners->drafts->len; i++)
		g_hash_table_remove(owners->by_object,
				    owners->drafts->pdata[i]);
	g_ptr_array_set_size(owners->drafts, 0);
}
