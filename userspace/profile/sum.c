// SPDX-License-Identifier: GPL-2.0
#include "profile/sum.h"

#include <math.h>

/* Only what is selected is copied. @symbols holds ids in @sum plus one, or 0. */
struct copier {
	struct profile *sum;
	struct profile *part;
	uint32_t *symbols;
	GArray *frames;
};

char **selection_parse_states(const char *text, GError **error)
{
	static const char *const known[] = { "RUNNABLE", "BLOCKED", "WAITING",
					     "TIMED_WAITING", NULL };
	g_autofree char *upper =
		g_strdelimit(g_ascii_strup(text, -1), "-", '_');
	g_auto(GStrv) states = g_strsplit(*upper ? upper : ",", ",", 0);

	for (char **state = states; *state; state++) {
		if (!g_strv_contains(known, g_strstrip(*state))) {
			fail(error,
			     "--state takes runnable, blocked, waiting or timed_waiting, not '%s'",
			     text);
			return NULL;
		}
	}
	return g_steal_pointer(&states);
}

static const struct origin *origin_of(const struct profile *profile,
				      uint32_t stack)
{
	return profile_origin_at(profile, profile_origin_of(profile, stack));
}

static uint32_t copy_stack(struct copier *copier, uint32_t stack)
{
	uint32_t *ids = profile_symbols_of(copier->part, stack, copier->frames);

	for (guint i = 0; i < copier->frames->len; i++) {
		uint32_t *known = &copier->symbols[ids[i]];

		if (!*known)
			*known = 1 +
				 profile_symbol(copier->sum,
						profile_symbol_at(copier->part,
								  ids[i]));
		ids[i] = *known - 1;
	}
	return profile_stack(copier->sum,
			     profile_origin(copier->sum,
					    origin_of(copier->part, stack)),
			     ids, copier->frames->len);
}

/* Cuts @sample down to its ticks in the span. A @period_ns of 0 puts all at one time. */
static void clip(struct sample *sample, const struct selection *selection,
		 uint64_t period_ns)
{
	double step = period_ns && sample->count > 1 ? (double)period_ns :
						       0x1p-60;
	double early =
		ceil((double)(selection->from_ns - sample->time_ns) / step);
	double in_time = ceil(
		(double)((selection->to_ns ?: INT64_MAX) - sample->time_ns) /
		step);
	double count = CLAMP(in_time, 0, sample->count) -
		       CLAMP(early, 0, sample->count);

	if (count > 0 && count < sample->count) {
		sample->time_ns += (int64_t)(MAX(early, 0) * step);
		sample->weight = (uint64_t)((double)sample->weight *
					    (count / sample->count));
	}
	sample->count = count;
}

void sum_samples(struct profile *sum, struct profile *part,
		 const struct selection *selection, double scale)
{
	const struct profile_info *info = profile_info(part);
	const char *const *states = (const char *const *)selection->states;
	bool timed = profile_has_times(part) &&
		     (profile_has_times(sum) || selection->from_ns ||
		      selection->to_ns);
	size_t n = timed ? profile_n_samples(part) : profile_n_stacks(part);
	g_autofree uint32_t *symbols =
		g_new0(uint32_t, profile_n_symbols(part));
	g_autofree uint32_t *stacks = g_new0(uint32_t, profile_n_stacks(part));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct copier copier = { sum, part, symbols, frames };

	for (size_t i = 0; i < n; i++) {
		struct sample sample = timed ? profile_sample_at(part, i) :
					       profile_sum_of(part, i);
		uint32_t *known = &stacks[sample.stack];

		if (timed)
			clip(&sample, selection,
			     info->period_is_time ? info->period : 0);
		if (sample.count <= 0 ||
		    (states &&
		     !g_strv_contains(states,
				      origin_of(part, sample.stack)->state ?:
					      "RUNNABLE")))
			continue;
		*known = *known ?: 1 + copy_stack(&copier, sample.stack);
		sample.stack = *known - 1;
		sample.count *= scale;
		profile_add(sum, &sample);
	}
}

void sum_pauses(struct profile *sum, const struct profile *part,
		const struct selection *selection)
{
	for (size_t i = 0; i < profile_n_pauses(part); i++) {
		const struct pause *pause = profile_pause_at(part, i);

		if ((double)(selection->from_ns - pause->start_ns) <=
			    (double)pause->length_ns &&
		    pause->start_ns < (selection->to_ns ?: INT64_MAX))
			profile_add_pause(sum, pause);
	}
}
