// SPDX-License-Identifier: GPL-2.0
#include "elf/sort.h"

#include <glib.h>

/* One pass of a radix sort. */
static void sort_by_byte(struct placed *to, const struct placed *from,
			 size_t count, unsigned int shift)
{
	size_t next[256] = { 0 }, total = 0;

	for (size_t i = 0; i < count; i++)
		next[from[i].start >> shift & 0xff]++;
	for (size_t byte = 0; byte < G_N_ELEMENTS(next); byte++) {
		total += next[byte];
		next[byte] = total - next[byte];
	}
	for (size_t i = 0; i < count; i++)
		to[next[from[i].start >> shift & 0xff]++] = from[i];
}

void sort_by_start(struct placed *items, size_t count)
{
	g_autofree struct placed *spare = g_new(struct placed, count);

	sort_by_byte(spare, items, count, 0);
	sort_by_byte(items, spare, count, 8);
	sort_by_byte(spare, items, count, 16);
	sort_by_byte(items, spare, count, 24);
}

size_t count_starting_by(const struct placed *items, size_t count, uint64_t at)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (items[middle].start <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
