// SPDX-License-Identifier: GPL-2.0
#include "profile/quality.h"

#include <math.h>
#include <string.h>

#include "profile/profile.h"

/* Sets of flaws have a bit for each, and this one. */
#define UNNAMED (1U << FLAWS)
G_STATIC_ASSERT(FLAWS < 32);

static uint32_t flaws_of_symbol(const struct symbol *symbol)
{
	unsigned int flaw = symbol->kind == SYMBOL_MARKER ?
				    flaw_of_marker(symbol->name) :
				    FLAWS;

	if (flaw < FLAWS)
		return 1U << flaw;
	return !*symbol->name || !strcmp(symbol->name, "[unknown]") ? UNNAMED :
								      0;
}

static void add_stack(struct quality *quality, uint32_t set, double samples)
{
	quality->samples += samples;
	if (set & UNNAMED)
		quality->unnamed += samples;
	if (set & ~UNNAMED)
		quality->flawed[__builtin_ctz(set)] += samples;
}

void quality_add_stacks(struct quality *quality, const struct profile *profile,
			const bool *chosen)
{
	g_autofree uint32_t *of_symbol =
		g_new0(uint32_t, profile_n_symbols(profile));
	g_autofree uint32_t *of_call =
		g_new(uint32_t, profile_n_calls(profile));
	const struct call *calls = profile_calls(profile);

	for (uint32_t id = 0; id < profile_n_symbols(profile); id++)
		of_symbol[id] = flaws_of_symbol(profile_symbol_at(profile, id));
	of_call[PROFILE_ROOT] = 0;
	for (uint32_t id = 1, n = profile_n_calls(profile); id < n; id++)
		of_call[id] = of_call[calls[id].caller] |
			      of_symbol[calls[id].symbol];
	/* A stack with no frame is drawn as [unknown]. */
	of_call[PROFILE_ROOT] = UNNAMED;
	for (uint32_t id = 0, n = profile_n_stacks(profile); id < n; id++)
		if (!chosen || chosen[id])
			add_stack(quality,
				  of_call[profile_call_of(profile, id)],
				  profile_samples_of(profile, id));
}

struct quality quality_of(struct profile *profile)
{
	struct quality quality = profile_info(profile)->absent;

	quality_add_stacks(&quality, profile, NULL);
	return quality;
}

void quality_add(struct quality *sum, const struct quality *part, double scale)
{
	sum->samples += part->samples * scale;
	for (unsigned int flaw = 0; flaw < FLAWS; flaw++)
		sum->flawed[flaw] += part->flawed[flaw] * scale;
	sum->unnamed += part->unnamed * scale;
	sum->dropped += part->dropped * scale;
	sum->skipped += part->skipped * scale;
	sum->missed += part->missed * scale;
	sum->disabled_ns += part->disabled_ns;
	sum->unsampled_cpus = MAX(sum->unsampled_cpus, part->unsampled_cpus);
	sum->virtual_parts = MAX(sum->virtual_parts, part->virtual_parts);
	sum->dropped_or_skipped |= part->dropped_or_skipped;
	sum->damaged |= part->damaged;
	sum->lacks_probes |= part->lacks_probes;
	sum->losses_unknown |= part->losses_unknown;
}

double quality_samples_with(const struct quality *quality, enum flaw_kind kind)
{
	double samples = 0;

	for (unsigned int flaw = 0; flaw < FLAWS; flaw++)
		if (flaws[flaw].kind == kind)
			samples += quality->flawed[flaw];
	return samples;
}

double quality_percent_whole(const struct quality *quality)
{
	double flawed = 0;

	for (unsigned int flaw = 0; flaw < FLAWS; flaw++)
		flawed += quality->flawed[flaw];
	if (flawed >= quality->samples)
		return 0;
	return (1e4 - ceil(1e4 * flawed / quality->samples)) / 100;
}

unsigned int quality_main_flaw(const struct quality *quality)
{
	unsigned int commonest = 0;

	for (unsigned int flaw = 1; flaw < FLAWS; flaw++)
		if (quality->flawed[flaw] > quality->flawed[commonest])
			commonest = flaw;
	return commonest;
}
