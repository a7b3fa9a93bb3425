// SPDX-License-Identifier: GPL-2.0
#include "inspect/known_lines.h"

#include <string.h>

#define MAX_BYTES (16 << 20)

struct known_lines {
	GHashTable *frames; /* a set of struct entry */
	size_t bytes;
	GHashTable *owners;
};

struct entry {
	struct jstack_frame frame; /* the key */
	char lines[];
};

static guint hash_frame(const void *key)
{
	const struct jstack_frame *frame = key;

	return (guint)frame->addr + frame->bci;
}

static gboolean is_same_frame(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct jstack_frame));
}

struct known_lines *known_lines_new(void)
{
	struct known_lines *known = g_new0(struct known_lines, 1);

	known->frames =
		g_hash_table_new_full(hash_frame, is_same_frame, g_free, NULL);
	known->owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return known;
}

void known_lines_free(struct known_lines *known)
{
	g_hash_table_unref(known->frames);
	g_hash_table_unref(known->owners);
	g_free(known);
}

const char *known_frame(const struct known_lines *known,
			const struct jstack_frame *frame)
{
	const struct entry *entry = g_hash_table_lookup(known->frames, frame);

	return entry ? entry->lines : NULL;
}

void known_frame_add(struct known_lines *known,
		     const struct jstack_frame *frame, const char *lines)
{
	size_t size = strlen(lines) + 1;
	struct entry *entry;

	known->bytes += sizeof(*entry) + size;
	if (known->bytes > MAX_BYTES)
		return;
	entry = g_malloc(sizeof(*entry) + size);
	entry->frame = *frame;
	memcpy(entry->lines, lines, size);
	g_hash_table_add(known->frames, entry);
}

const char *known_owner(const struct known_lines *known, uint64_t key)
{
	return g_hash_table_lookup(known->owners, GSIZE_TO_POINTER(key));
}

void known_owner_add(struct known_lines *known, uint64_t key, char *title)
{
	g_hash_table_insert(known->owners, GSIZE_TO_POINTER(key), title);
}

void known_lines_forget_owners(struct known_lines *known)
{
	g_hash_table_remove_all(known->owners);
}
