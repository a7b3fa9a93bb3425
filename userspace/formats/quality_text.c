// SPDX-License-Identifier: GPL-2.0
#include "formats/quality_text.h"

#include <math.h>

#include "formats/caption.h"

/* Fewer stacks than this that are whole, or that are named, earn a warning. */
#define GOOD_PERCENT 95
/* A few ticks are missed whenever a thread ends, so that is no news. */
#define NOTABLE_MISSED_PERCENT 1

#define PARAMETERS "/sys/module/jstack/parameters/"

static void add_count(GString *line, double count, const char *what)
{
	if (count)
		g_string_append_printf(line, ", %s %s",
				       amount_of_samples(count).text, what);
}

static const char *cpus(uint32_t count)
{
	return count == 1 ? "CPU" : "CPUs";
}

/* Where no stack is marked, another profiler's file may just not mark them. */
static bool knows_whole(const struct quality *quality)
{
	return !quality->losses_unknown ||
	       quality->flawed[quality_main_flaw(quality)];
}

static void add_losses(GString *line, const struct quality *quality)
{
	if (quality->dropped || !quality->losses_unknown)
		g_string_append_printf(
			line, ", %s dropped%s",
			amount_of_samples(quality->dropped).text,
			quality->dropped_or_skipped ? " or skipped" : "");
	add_count(line, quality->skipped, "skipped");
	add_count(line, quality->missed, "missed");
}

char *quality_line(const struct quality *quality)
{
	static const char *const kinds[FLAW_KINDS] = {
		[FLAW_GAP] = "with a gap",
		[FLAW_BROKEN] = "broken",
		[FLAW_STARTING] = "while starting",
		[FLAW_TRUNCATED] = "truncated",
		[FLAW_OVERFLOW] = "past the memory limit",
	};
	GString *line = g_string_new(amount_of_samples(quality->samples).text);

	if (knows_whole(quality))
		g_string_append_printf(line, " samples, %.2f%% whole",
				       quality_percent_whole(quality));
	else
		g_string_append(line, " samples, none marked as broken");
	add_losses(line, quality);
	for (enum flaw_kind kind = 0; kind < FLAW_KINDS; kind++)
		add_count(line, quality_samples_with(quality, kind),
			  kinds[kind]);
	add_count(line, quality->unnamed, "with an unnamed frame");
	if (quality->disabled_ns)
		g_string_append_printf(
			line, ", switched off for %s",
			amount_of_time(quality->disabled_ns).text);
	if (quality->unsampled_cpus)
		g_string_append_printf(line, ", %u %s not sampled",
				       quality->unsampled_cpus,
				       cpus(quality->unsampled_cpus));
	if (quality->virtual_parts > 1)
		g_string_append_printf(
			line,
			", virtual threads estimated from as few as 1 in %u",
			quality->virtual_parts);
	if (quality->losses_unknown)
		g_string_append(line, ", losses not recorded");
	return g_string_free(line, FALSE);
}

/* Rounded up, so that it is never 0 and complements the share that is whole. */
static double percent(double part, double total)
{
	return part < total ? ceil(1e4 * part / total) / 100 : 100;
}

#define WARN(warnings, ...) \
	g_ptr_array_add(warnings, g_strdup_printf(__VA_ARGS__))

static void warn_of_stacks(GPtrArray *warnings, const struct quality *quality)
{
	unsigned int flaw = quality_main_flaw(quality);
	const char *remedy = flaws[flaw].remedy;
	double unnamed = percent(quality->unnamed, quality->samples);

	if (!quality->samples)
		return;
	if (quality->losses_unknown && flaws[flaw].kind == FLAW_TRUNCATED)
		remedy =
			"raise -j, or for the JDK's recorder -XX:FlightRecorderOptions:stackdepth";
	if (quality_percent_whole(quality) < GOOD_PERCENT)
		WARN(warnings, "%.2f%% of stacks are marked %s: %s. Remedy: %s",
		     percent(quality->flawed[flaw], quality->samples),
		     flaws[flaw].marker, flaws[flaw].cause, remedy);
	/* In another profiler's file, [unknown] has other causes. */
	if (unnamed > 100 - GOOD_PERCENT && knows_whole(quality))
		WARN(warnings,
		     "%.2f%% of stacks have an [unknown] frame: its code is in no file, or had "
		     "gone before it could be named. Remedy: give kjstack more CPU time, and "
		     "end the recording before the program exits",
		     unnamed);
}

static void warn_of_losses(GPtrArray *warnings, const struct quality *quality)
{
	double missed =
		percent(quality->missed, quality->samples + quality->missed);

	if (quality->dropped)
		WARN(warnings,
		     "samples were dropped %s, so shares are skewed: busy moments and "
		     "deep stacks show as less than they were. Remedy: raise -i, lower -j, or "
		     "give kjstack more CPU time",
		     quality->dropped_or_skipped ? "or skipped" :
						   "from a full ring");
	if (quality->skipped)
		WARN(warnings,
		     "the module skipped samples to stay within its share of a CPU, so "
		     "shares are skewed: deep stacks, which cost most to walk, show as less "
		     "than they were, and shallow ones as more. Remedy: raise -i, or " PARAMETERS
		     "duty_cycle_percent");
	if (quality->missed && missed > NOTABLE_MISSED_PERCENT)
		WARN(warnings,
		     "%.2f%% of wall-clock ticks were missed, so shares are skewed: threads "
		     "that run often show as less than they were, and long waits as more. "
		     "Remedy: raise -i, or give kjstack more CPU time",
		     missed);
}

static void warn_of_coverage(GPtrArray *warnings, const struct quality *quality)
{
	if (quality->disabled_ns)
		WARN(warnings,
		     "sampling was switched off for %s, and nothing of that time is in the "
		     "profile. Remedy: keep " PARAMETERS
		     "enabled at Y; for allocations, which also "
		     "pause when their traps cost too much, raise duty_cycle_percent there",
		     amount_of_time(quality->disabled_ns).text);
	if (quality->lacks_probes)
		WARN(warnings,
		     "a probe could not be set again after a pause, so some JVM's allocations "
		     "are missing or skewed. Remedy: start the recording anew");
	if (quality->unsampled_cpus)
		WARN(warnings,
		     "this event cannot be counted on %u %s, as on a hybrid processor's E-cores, "
		     "and what ran there is not in the profile. Remedy: use -e cpu, or keep "
		     "the program on the other CPUs with taskset",
		     quality->unsampled_cpus, cpus(quality->unsampled_cpus));
}

char **quality_warnings(const struct quality *quality)
{
	GPtrArray *warnings = g_ptr_array_new();

	warn_of_stacks(warnings, quality);
	warn_of_losses(warnings, quality);
	warn_of_coverage(warnings, quality);
	if (quality->damaged)
		WARN(warnings,
		     "a file was damaged or unfinished, so samples are missing. "
		     "Remedy: copy it again, once its recorder has ended");
	g_ptr_array_add(warnings, NULL);
	return (char **)g_ptr_array_free(warnings, FALSE);
}

void quality_print(const struct quality *quality, const char *path)
{
	g_auto(GStrv) warnings = quality_warnings(quality);
	g_autofree char *line = quality_line(quality);

	for (char **warning = warnings; *warning; warning++)
		notice("warning: %s", *warning);
	notice("%s%s%s", line, path ? "; wrote " : "", path ?: "");
}
