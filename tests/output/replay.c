// SPDX-License-Identifier: GPL-2.0
/*
 * replay [OUTPUT FLAG...] EVENT PERIOD_MS DURATION_MS: writes, as a recorder
 * would, a profile that starts at 2025-01-31 03:10:00 UTC and has these lines:
 *
 *	thread STATE NAME		for the stacks that follow
 *	stack FRAME;FRAME...		the next id, from 0
 *	sample MS ID COUNT WEIGHT
 *	pause MS LENGTH_MS COUNT CAUSE
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/frame.h"
#include "formats/output.h"

#define START_NS 1738293000000000000LL

static uint32_t origin;
static GArray *stacks; /* the profile's ids, in which equal stacks are one */

static void add_stack(struct profile *profile, const char *text)
{
	g_auto(GStrv) frames = g_strsplit(text, ";", -1);
	guint depth = g_strv_length(frames);
	g_autofree uint32_t *ids = g_new(uint32_t, depth);

	for (guint i = 0; i < depth; i++) {
		struct symbol symbol = { .bci = SYMBOL_NO_BCI };
		g_autofree char *name = frame_parse(frames[i], &symbol.kind);

		symbol.name = name;
		ids[depth - 1 - i] = profile_symbol(profile, &symbol);
	}
	g_array_append_vals(
		stacks,
		&(uint32_t){ profile_stack(profile, origin, ids, depth) }, 1);
}

static int64_t next_ns(char **text)
{
	return (int64_t)(strtod(*text, text) * 1e6);
}

static void add_line(struct profile *profile, char *line)
{
	char *rest = strchrnul(line, ' ');

	if (g_str_has_prefix(line, "thread ")) {
		g_auto(GStrv) words = g_strsplit(line, " ", 3);

		origin = profile_origin(profile,
					&(struct origin){ .state = words[1],
							  .thread = words[2] });
	} else if (g_str_has_prefix(line, "stack ")) {
		add_stack(profile, rest + 1);
	} else if (g_str_has_prefix(line, "sample ")) {
		struct sample sample = { .time_ns = START_NS + next_ns(&rest) };
		size_t index = strtoul(rest, &rest, 10);

		g_assert(index < stacks->len);
		sample.stack = g_array_index(stacks, uint32_t, index);
		sample.count = strtod(rest, &rest);
		sample.weight = strtoull(rest, NULL, 10);
		profile_add(profile, &sample);
	} else {
		struct pause pause = { .start_ns = START_NS + next_ns(&rest) };

		pause.length_ns = next_ns(&rest);
		pause.count = strtoul(rest, &rest, 10);
		pause.cause = g_strchug(rest);
		profile_add_pause(profile, &pause);
	}
}

int main(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(profile_t) profile = profile_new();
	struct profile_info *info = profile_info(profile);
	g_auto(output_options_t) options = { 0 };
	g_autoptr(output_t) output = NULL;
	g_autofree char *line = NULL;
	GError *error = NULL;
	size_t size = 0;

	output_add_format_options(context, &options);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || argc != 4)
		errx(1, "usage: replay [FLAG...] EVENT PERIOD_MS DURATION_MS");
	info->event = g_strdup(argv[1]);
	info->weight_unit = strcmp(argv[1], "alloc") ? WEIGHT_NONE :
						       WEIGHT_BYTES;
	info->period = next_ns(&argv[2]);
	info->period_is_time = !info->weight_unit;
	info->start_us = START_NS / 1000;
	info->duration_us = next_ns(&argv[3]) / 1000;
	profile_keep_times(profile);
	stacks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	origin = profile_origin(profile, &(struct origin){ 0 });
	while (getline(&line, &size, stdin) > 0)
		add_line(profile, g_strchomp(line));

	output = output_open(&options, &error);
	if (!output || !output_write(output, profile, &error))
		errx(1, "%s", error->message);
	return 0;
}
