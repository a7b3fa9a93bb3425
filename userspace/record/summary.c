// SPDX-License-Identifier: GPL-2.0
#include "record/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/caption.h"
#include "formats/quality_text.h"
#include "profile/ends.h"

#define ERASE_LINE "\033[K"

/* Rounded down, so that 100% means every one. */
static double percent(uint64_t part, uint64_t total)
{
	uint64_t hundredths = total ? part * 10000 / total : 0;

	return (double)hundredths / 100;
}

void summary_progress(const struct aggregator *aggregator, int64_t elapsed_us)
{
	int64_t duration_us = aggregator->options->duration_us;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "Profiling: %" PRId64,
			elapsed_us / G_USEC_PER_SEC);
	if (duration_us)
		g_string_append_printf(line, " of %g",
				       (double)duration_us / G_USEC_PER_SEC);
	fprintf(stderr,
		"%s s, %" PRIu64 " samples (Ctrl-C stops and saves)" ERASE_LINE
		"\r",
		line->str, aggregator->samples);
}

void summary_erase_progress(void)
{
	fputs("\r" ERASE_LINE, stderr);
}

void summary_other_events(struct profile *first)
{
	for (struct profile *each = first; (each = profile_next(each));) {
		struct quality quality = quality_of(each);
		g_auto(GStrv) warnings = quality_warnings(&quality);
		g_autofree char *line = quality_line(&quality);

		for (char **warning = warnings; *warning; warning++)
			notice("warning: %s: %s", profile_info(each)->event,
			       *warning);
		notice("%s: %s", profile_info(each)->event, line);
	}
}

void summary_stats(const struct jstack_stats *stats)
{
	uint64_t taken = stats->samples + stats->dropped;

	fprintf(stderr,
		"Handler: %" PRIu64
		" samples, %llu ns each on average; %llu KiB of kernel memory\n",
		taken, taken ? stats->handler_ns / taken : 0,
		stats->memory / 1024);
	for (unsigned int i = 0; i < JSTACK_TIME_BUCKETS; i++)
		if (stats->times[i])
			fprintf(stderr, "  under %10llu ns %10llu %7.2f%%\n",
				2ULL << i, stats->times[i],
				percent(stats->times[i], taken));
	fputs("Walks:\n", stderr);
	for (unsigned int end = 0; end < JSTACK_END_MAX; end++)
		if (stats->ends[end])
			fprintf(stderr, "  %-19s %10llu %7.2f%%\n",
				end_name(end), stats->ends[end],
				percent(stats->ends[end], taken));
}

void summary_old_code(struct old_code_share share)
{
	if (share.samples)
		notice("%.2f%% of samples were in code compiled before --exact-inlining%s",
		       percent(share.in_old_code, share.samples),
		       share.in_old_code ?
			       ", where inlined frames are approximate" :
			       "");
}

void summary_inlining(const struct aggregator *aggregator)
{
	if (aggregator->inlining_is_approximate)
		notice("inlined frames are approximate; for exact ones, %sstart the JVM with " CAPTION_EXACT_FLAGS,
		       aggregator->options->exact_inlining ?
			       "" :
			       "add --exact-inlining, or ");
}

void summary_print(struct profile *last, const char *path,
		   struct quality *total)
{
	struct quality quality = quality_of(last);
	g_autofree char *line = NULL;

	if (!quality.samples &&
	    g_str_has_prefix(profile_info(last)->event, "lock"))
		notice("no thread was seen waiting for a lock");
	quality_print(&quality, path);
	if (!total)
		return;
	quality_add(total, &quality, 1);
	line = quality_line(total);
	notice("%s; that is the whole run", line);
}
