// SPDX-License-Identifier: GPL-2.0
/* What kjstack writes as JFR, it reads back whole. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "formats/input.h"
#include "formats/quality_text.h"
#include "support/random_recording.h"

/* Last, since its fail() macro would clash with the reader's function. */
#include <cmocka.h>

static char *describe_sample(struct profile *profile, struct sample sample)
{
	const struct origin *origin = profile_origin_at(
		profile, profile_origin_of(profile, sample.stack));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	const uint32_t *ids = profile_symbols_of(profile, sample.stack, frames);
	GString *text = g_string_new(NULL);

	g_string_printf(text,
			"%s %" PRId64 " %g %" PRIu64 " %u %u %s %s %s %s %s",
			profile_info(profile)->event, sample.time_ns,
			sample.count, sample.weight, origin->pid, origin->tid,
			origin->process, origin->thread,
			origin->container ?: "-", origin->state ?: "-",
			origin->main ?: "-");
	for (guint i = 0; i < frames->len; i++) {
		const struct symbol *symbol =
			profile_symbol_at(profile, ids[i]);

		g_string_append_printf(text, ", %s %s %s %u %d %d",
				       symbol->name, symbol->file ?: "-",
				       symbol->descriptor ?: "-", symbol->line,
				       symbol->bci, symbol->kind);
	}
	return g_string_free(text, FALSE);
}

static char *describe_info(struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	struct quality quality = quality_of(profile);
	g_autofree char *line = quality_line(&quality);

	return g_strdup_printf("%s %s %s %" PRIu64 " %d %d %d %d %" PRId64
			       " %" PRId64 " %s",
			       info->event, info->host, info->command,
			       info->period, info->period_is_time,
			       info->weight_unit, info->inlining_is_approximate,
			       info->foreign, info->start_us, info->duration_us,
			       line);
}

static int alphabetically(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *describe(struct profile *first)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (struct profile *p = first; p; p = profile_next(p)) {
		g_ptr_array_add(lines, describe_info(p));
		for (size_t i = 0; i < profile_n_samples(p); i++)
			g_ptr_array_add(
				lines,
				describe_sample(p, profile_sample_at(p, i)));
	}
	for (size_t i = 0; i < profile_n_pauses(first); i++) {
		const struct pause *pause = profile_pause_at(first, i);

		g_ptr_array_add(lines, g_strdup_printf("%" PRId64 " %" PRIu64
						       " %" PRIu64 " %s %u %u",
						       pause->start_ns,
						       pause->length_ns,
						       pause->to_safepoint_ns,
						       pause->cause, pause->pid,
						       pause->count));
	}
	g_ptr_array_sort(lines, alphabetically);
	return lines;
}

static void random_recordings_come_back(void **state)
{
	for (uint32_t seed = 0; seed < 20; seed++) {
		g_autoptr(profile_t) written =
			random_recording(seed, 1 + 10 * seed);
		g_autoptr(GPtrArray) expected = describe(written);
		g_autoptr(GByteArray) file = recording_as_jfr(written);
		g_autoptr(profile_t) read =
			input_parse(file->data, file->len, NULL);
		g_autoptr(GPtrArray) found = describe(read);

		assert_int_equal(expected->len, 4 * (2 + 10 * seed) + 1);
		assert_int_equal(found->len, expected->len);
		for (guint i = 0; i < found->len; i++)
			assert_string_equal(found->pdata[i],
					    expected->pdata[i]);
	}
}

static void chunks_add_their_losses_up(void **state)
{
	g_autoptr(profile_t) written = random_recording(1, 5), read = NULL;
	g_autoptr(GByteArray) file = NULL, twice = g_byte_array_new();

	profile_info(written)->absent.dropped = 7;
	file = recording_as_jfr(written);
	g_byte_array_append(twice, file->data, file->len);
	g_byte_array_append(twice, file->data, file->len);
	read = input_parse(twice->data, twice->len, NULL);
	assert_int_equal(quality_of(read).samples, 10);
	assert_int_equal(quality_of(read).dropped, 14);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_recordings_come_back),
		cmocka_unit_test(chunks_add_their_losses_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
