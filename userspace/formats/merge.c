// SPDX-License-Identifier: GPL-2.0
#include "formats/merge.h"

#include <string.h>

bool merge_check(const struct profile_info *a, const struct profile_info *b,
		 GError **error)
{
	if (a->event && b->event && strcmp(a->event, b->event) != 0)
		return fail(
			error,
			"a profile of %s does not go with one of %s; give one kind only",
			b->event, a->event);
	if (a->period && b->period && a->period_is_time != b->period_is_time)
		return fail(error,
			    "a profile of time does not go with one of counts");
	return true;
}

static void add_samples(struct profile *sum, struct profile *part, double scale)
{
	g_autofree uint32_t *symbols = g_new(uint32_t, profile_n_symbols(part));
	g_autofree uint32_t *origins = g_new(uint32_t, profile_n_origins(part));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	quality_add(&profile_info(sum)->absent, &profile_info(part)->absent,
		    scale);
	for (uint32_t id = 0; id < profile_n_symbols(part); id++)
		symbols[id] = profile_symbol(sum, profile_symbol_at(part, id));
	for (uint32_t id = 0; id < profile_n_origins(part); id++)
		origins[id] = profile_origin(sum, profile_origin_at(part, id));
	for (uint32_t id = 0; id < profile_n_stacks(part); id++) {
		uint32_t *frame = profile_symbols_of(part, id, frames), stack;

		for (guint i = 0; i < frames->len; i++)
			frame[i] = symbols[frame[i]];
		stack = profile_stack(sum, origins[profile_origin_of(part, id)],
				      frame, frames->len);
		profile_count(sum, stack, profile_samples_of(part, id) * scale);
	}
}

static void add_text(char **sum, const char *part)
{
	if (!part || !g_strcmp0(*sum, part))
		return;
	part = *sum ? "(several)" : part;
	g_free(*sum);
	*sum = g_strdup(part);
}

static void add_info(struct profile_info *sum, const struct profile_info *part)
{
	add_text(&sum->event, part->event);
	add_text(&sum->host, part->host);
	add_text(&sum->command, part->command);
	if (!sum->period) {
		sum->period = part->period;
		sum->period_is_time = part->period_is_time;
	}
	if (!sum->start_us ||
	    (part->start_us && part->start_us < sum->start_us))
		sum->start_us = part->start_us;
	sum->duration_us +=
		MIN(part->duration_us, INT64_MAX - sum->duration_us);
	sum->inlining_is_approximate |= part->inlining_is_approximate;
	sum->foreign |= part->foreign;
}

static bool add_profile(struct profile *sum, struct profile *part,
			GError **error)
{
	struct profile_info *info = profile_info(sum);
	uint64_t period = profile_info(part)->period;

	if (!merge_check(info, profile_info(part), error))
		return false;
	add_info(info, profile_info(part));
	info->shown.processes |= profile_info(part)->shown.processes;
	info->shown.threads |= profile_info(part)->shown.threads;
	info->shown.suffixes |= profile_info(part)->shown.suffixes;
	add_samples(sum, part,
		    period ? (double)period / (double)info->period : 1);
	return !profile_is_full(sum) ||
	       fail(error,
		    "the sum is past the limit of %d GiB; give fewer files",
		    SOURCE_MAX_GIB);
}

struct profile *merge_files(char *const *paths, GError **error)
{
	g_autoptr(profile_t) sum = input_read(*paths, error);
	bool unknown = sum && !profile_info(sum)->period, differ = false;

	while (sum && *++paths) {
		g_autoptr(profile_t) part = input_read(*paths, error);

		if (!part)
			return NULL;
		if (!add_profile(sum, part, error)) {
			g_prefix_error(error, "%s: ", *paths);
			return NULL;
		}
		if (profile_info(part)->period)
			differ |= profile_info(part)->period !=
				  profile_info(sum)->period;
		else
			unknown = true;
	}
	if (differ)
		notice("the files' intervals differ, so samples are scaled to the first one");
	if (unknown && profile_info(sum)->period)
		notice("some files give no interval; they are taken to share that of the others");
	return g_steal_pointer(&sum);
}
