// SPDX-License-Identifier: GPL-2.0
#include "target/frame_table.h"

#define FIRST_BITS 8
#define MAX_FRAMES 90000 /* which fit in 3 MB */
#define MAX_POOL (1 << 19)

void frame_table_init(struct frame_table *table)
{
	*table = (struct frame_table){
		.slots = g_new0(struct known_frame, 1 << FIRST_BITS),
		.bits = FIRST_BITS,
		.pool = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(table->keys); i++)
		table->keys[i] = random_key();
}

void frame_table_clear(struct frame_table *table)
{
	g_free(table->slots);
	g_array_unref(table->pool);
}

void frame_table_forget(struct frame_table *table)
{
	if (table->used)
		memset(table->slots, 0, sizeof(*table->slots) << table->bits);
	table->used = 0;
	g_array_set_size(table->pool, 0);
}

static void grow(struct frame_table *table)
{
	g_autofree struct known_frame *old = table->slots;
	size_t old_slots = (size_t)1 << table->bits++;

	table->slots = g_new0(struct known_frame, 2 * old_slots);
	table->used = 0;
	for (size_t i = 0; i < old_slots; i++)
		if (old[i].words.rest)
			*frame_table_get(table, old[i].words) = old[i];
}

void frame_table_reserve(struct frame_table *table, uint32_t count)
{
	if (table->used > MAX_FRAMES || table->pool->len > MAX_POOL)
		frame_table_forget(table);
	while ((size_t)table->used + count > (size_t)3 << (table->bits - 2))
		grow(table);
}
