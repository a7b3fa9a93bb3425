// SPDX-License-Identifier: GPL-2.0
/*
 * One HTML file: the page, with its style, its script and the profile put in
 * place of {{style}}, {{script}} and {{profile}}. The profile is JSON, which
 * flamegraph/stacks.js and timeline.js describe.
 */
#include <math.h>
#include <string.h>

#include "formats/caption.h"
#include "formats/quality_text.h"
#include "formats/writers.h"
#include "util/text.h"

/* However long the recording, the page cuts it no finer than this. */
#define MAX_TICKS 100000

#define ASSET(file) ".incbin \"userspace/formats/flamegraph/" file "\"\n"
#define EMBED(name, assets)                                              \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name \
		"\n" #name ":\n" assets ".byte 0\n.popsection")

/* In the order in which they run. */
#define SCRIPTS                                                          \
	"text, stacks, tree, search, timeline, colours, canvas, strip, " \
	"address, caption, figures, page, input"

EMBED(flamegraph_page, ASSET("page.html"));
EMBED(flamegraph_style, ASSET("page.css"));
EMBED(flamegraph_script,
      ".irp name, " SCRIPTS "\n" ASSET("\\name\\().js") ".endr\n");
extern const char flamegraph_page[], flamegraph_style[], flamegraph_script[];

static const char *const kind_names[] = {
	[SYMBOL_NATIVE] = "native",   [SYMBOL_KERNEL] = "kernel",
	[SYMBOL_STUB] = "stub",	      [SYMBOL_INTERPRETED] = "interpreted",
	[SYMBOL_C1] = "c1",	      [SYMBOL_COMPILED] = "compiled",
	[SYMBOL_INLINED] = "inlined", [SYMBOL_MARKER] = "marker",
	[SYMBOL_JAVA] = "java",	      [SYMBOL_ORIGIN] = "origin",
	[SYMBOL_CLASS] = "class",
};

/* @text has no control characters. With no '<', it cannot end the element. */
static void put_string(FILE *stream, const char *text)
{
	fputc_unlocked('"', stream);
	for (; *text; text++) {
		if (strchr("\"\\<>&", *text))
			fprintf(stream, "\\u%04x", *text);
		else
			fputc_unlocked(*text, stream);
	}
	fputc_unlocked('"', stream);
}

/* Five bits to a letter, lowest first: '?' to '^' end a number, '_' to '~' go on. */
static void put_number(FILE *stream, uint32_t number)
{
	for (; number >= 32; number >>= 5)
		fputc_unlocked('_' + (int)(number & 31), stream);
	if ('?' + number == '\\')
		fputc_unlocked('\\', stream);
	fputc_unlocked('?' + (int)number, stream);
}

static void put_frames(FILE *stream, const struct view *view)
{
	fputs("\"kindNames\":[", stream);
	for (size_t kind = 0; kind < G_N_ELEMENTS(kind_names); kind++)
		fprintf(stream, "%s\"%s\"", kind ? "," : "", kind_names[kind]);
	fputs("],\n\"kinds\":\"", stream);
	for (uint32_t id = 0; id < profile_n_symbols(view->frames); id++)
		put_number(stream, profile_symbol_at(view->frames, id)->kind);
	fputs("\",\n\"names\":[", stream);
	for (uint32_t id = 0; id < profile_n_symbols(view->frames); id++) {
		fputs(id ? ",\n" : "", stream);
		put_string(stream, view_name(view, id));
	}
	fputs("],\n", stream);
}

/* Each stack: how many frames it shares with the last, how many follow, and those. */
static void put_stacks(FILE *stream, const struct view *view)
{
	g_autoptr(GArray) even = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) odd = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	size_t n_nodes = 0;

	fputs("\"stacks\":\"", stream);
	for (guint index = 0; index < view->rows->len; index++) {
		GArray *frames = index % 2 ? odd : even,
		       *last = index % 2 ? even : odd;
		const uint32_t *ids = profile_symbols_of(
			view->frames, view_row(view, index)->stack, frames);
		guint fresh = frames->len;

		for (guint i = last->len; i && fresh; i--, fresh--)
			if (ids[fresh - 1] !=
			    g_array_index(last, uint32_t, i - 1))
				break;
		put_number(stream, frames->len - fresh);
		put_number(stream, fresh);
		n_nodes += fresh;
		while (fresh)
			put_number(stream, ids[--fresh]);
	}
	fprintf(stream, "\",\n\"nodes\":%zu,\n", n_nodes);
}

static void put_strings(FILE *stream, const char *key, char **strings)
{
	fprintf(stream, "\"%s\":[", key);
	for (char **string = strings; *string; string++) {
		fputs(string == strings ? "" : ",", stream);
		put_string(stream, *string);
	}
	fputs("],\n", stream);
}

static void put_side(FILE *stream, const struct view *view, unsigned int side)
{
	const struct quality *quality = &view->sides[side].quality;
	g_auto(GStrv) facts = caption_facts(view, side);
	g_auto(GStrv) warnings = quality_warnings(quality);
	g_autofree char *line = quality_line(quality);

	fputs("{\"quality\":", stream);
	put_string(stream, line);
	fputs(",\n", stream);
	put_strings(stream, "warnings", warnings);
	put_strings(stream, "facts", facts);
	fputs("\"samples\":[", stream);
	for (guint index = 0; index < view->rows->len; index++)
		fprintf(stream, "%s%s", index ? "," : "",
			amount_of_samples(view_row(view, index)->samples[side])
				.text);
	fputs("]}", stream);
}

/* The recording's time, in ticks of a round length. All but @n_ticks are in ms. */
struct clock {
	double start;
	double utc_offset;
	double tick;
	uint32_t n_ticks;
	double interval; /* between a thread's samples; 0 if that is no time */
};

static const struct view_sample *sample_at(const struct view *view, guint index)
{
	return &g_array_index(view->timeline, struct view_sample, index);
}

static double to_ms(int64_t ns)
{
	int64_t us = ns / 1000; /* which a double holds exactly */

	return (double)us / 1e3;
}

static double utc_offset_at(double ms)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local((gint64)(ms / 1e3));

	return time ? (double)g_date_time_get_utc_offset(time) / 1e3 : 0;
}

static struct clock clock_of(const struct view *view)
{
	const struct profile_info *info = view->sides[0].info;
	struct clock clock = { .start = to_ms(sample_at(view, 0)->time_ns),
			       .tick = 1 };
	double end = clock.start;

	if (info->period_is_time)
		clock.interval = (double)info->period / 1e6;
	if (info->start_us > 0) {
		clock.start = MIN(clock.start, (double)info->start_us / 1e3);
		end = ((double)info->start_us + (double)info->duration_us) /
			      1e3 -
		      1;
	}
	for (guint i = 0; i < view->timeline->len; i++) {
		const struct view_sample *sample = sample_at(view, i);

		end = MAX(end, to_ms(sample->time_ns) +
				       (sample->ticks - 1) * clock.interval);
	}
	end = MIN(end, to_ms(INT64_MAX));
	for (int i = 0; end - clock.start > MAX_TICKS * clock.tick; i++)
		clock.tick *= i % 2 ? 2 : 5;
	clock.utc_offset = utc_offset_at(clock.start);
	clock.start -= fmod(floor(clock.start) + clock.utc_offset, clock.tick);
	clock.start = floor(clock.start);
	clock.n_ticks = (uint32_t)((end - clock.start) / clock.tick) + 1;
	return clock;
}

static int by_row(const void *left, const void *right)
{
	const struct view_sample *a = left, *b = right;

	return (a->row > b->row) - (a->row < b->row);
}

/* Returns how many stacks there were. Counts other than 1 go to @counts. */
static guint put_tick(FILE *stream, GArray *samples, GString *counts)
{
	const struct view_sample *sample = (void *)samples->data;
	guint n_stacks = 0;
	uint32_t last = 0;
	double sum = 0;

	g_array_sort(samples, by_row);
	for (guint i = 0; i < samples->len; i++)
		n_stacks += !i || sample[i].row != sample[i - 1].row;
	put_number(stream, n_stacks);
	for (guint i = 0; i < samples->len; i++) {
		sum += sample[i].amount;
		if (i + 1 < samples->len && sample[i + 1].row == sample[i].row)
			continue;
		put_number(stream, 2 * (sample[i].row - last) + (sum != 1));
		if (sum != 1)
			g_string_append_printf(counts, "%s%s",
					       counts->len ? "," : "",
					       amount_of_samples(sum).text);
		last = sample[i].row;
		sum = 0;
	}
	return n_stacks;
}

static void put_ticks(FILE *stream, const struct view *view,
		      const struct clock *clock)
{
	g_autoptr(GArray) samples =
		g_array_new(FALSE, FALSE, sizeof(struct view_sample));
	g_autoptr(GString) counts = g_string_new(NULL);
	guint next = 0, entries = 0;

	fputs("\"samples\":\"", stream);
	for (uint32_t tick = 1; tick <= clock->n_ticks; tick++) {
		double end = clock->start + tick * clock->tick;

		g_array_set_size(samples, 0);
		for (; next < view->timeline->len &&
		       to_ms(sample_at(view, next)->time_ns) < end;
		     next++)
			if (sample_at(view, next)->ticks == 1)
				g_array_append_vals(samples,
						    sample_at(view, next), 1);
		entries += put_tick(stream, samples, counts);
	}
	fprintf(stream, "\",\n\"entries\":%u,\"counts\":[%s],\n", entries,
		counts->str);
}

static void put_runs(FILE *stream, const struct view *view,
		     const struct clock *clock)
{
	const char *comma = "";

	fputs("\"runs\":[", stream);
	for (guint i = 0; i < view->timeline->len; i++) {
		const struct view_sample *run = sample_at(view, i);

		if (run->ticks == 1)
			continue;
		fprintf(stream, "%s[%.0f,%u,%u,%s]", comma,
			floor(to_ms(run->time_ns) - clock->start), run->row,
			run->ticks,
			amount_of_samples((double)run->amount / run->ticks)
				.text);
		comma = ",";
	}
	fputs("],\n", stream);
}

static void put_pauses(FILE *stream, const struct profile *profile,
		       const struct clock *clock)
{
	fputs("\"pauses\":[", stream);
	for (size_t i = 0; i < profile_n_pauses(profile); i++) {
		const struct pause *pause = profile_pause_at(profile, i);
		g_autofree char *cause = text_for_terminal(pause->cause ?: "");

		fprintf(stream, "%s[%.0f,%s,%u,", i ? "," : "",
			floor(to_ms(pause->start_ns) - clock->start),
			amount_of_samples((double)pause->length_ns / 1e6).text,
			MAX(pause->count, 1));
		put_string(stream, cause);
		fputc(']', stream);
	}
	fputs("]", stream);
}

static void put_field(FILE *stream, const char *key, double value)
{
	fprintf(stream, "\"%s\":%s,", key, amount_of_samples(value).text);
}

static void put_timeline(FILE *stream, const struct view *view)
{
	const struct view_side *side = &view->sides[0];
	struct clock clock = clock_of(view);

	fputs("\"timeline\":{", stream);
	put_field(stream, "start", clock.start + clock.utc_offset);
	put_field(stream, "tick", clock.tick);
	put_field(stream, "ticks", clock.n_ticks);
	put_field(stream, "interval", clock.interval);
	put_field(stream, "recorded", (double)side->info->duration_us / 1e3);
	put_field(stream, "perSample", side->amount / side->samples);
	put_ticks(stream, view, &clock);
	put_runs(stream, view, &clock);
	put_pauses(stream, side->profile, &clock);
	fputs("},\n", stream);
}

static const char *boolean(bool value)
{
	return value ? "true" : "false";
}

static void put_profile(FILE *stream, const struct view *view)
{
	g_autofree char *title = caption_title(view);

	fputs("{\"title\":", stream);
	put_string(stream, title);
	fprintf(stream, ",\"reverse\":%s,\"inverted\":%s,",
		boolean(view->options->reverse),
		boolean(view->options->inverted));
	fprintf(stream, "\"sampleNs\":%" G_GUINT64_FORMAT ",\n",
		view->sample_ns);
	fprintf(stream, "\"inBytes\":%s,", boolean(view->in_bytes));
	if (view->timeline && view->timeline->len)
		put_timeline(stream, view);
	if (view->approximate)
		fputs("\"exactFlags\":\"" CAPTION_EXACT_FLAGS "\",\n", stream);
	put_frames(stream, view);
	put_stacks(stream, view);
	fputs("\"sides\":[", stream);
	for (unsigned int side = 0; side < view->n_sides; side++) {
		fputs(side ? ",\n" : "", stream);
		put_side(stream, view, side);
	}
	fputs("]}", stream);
}

/* Copies @page up to @slot, and returns what follows that. */
static const char *put_until(FILE *stream, const char *page, const char *slot)
{
	const char *at = strstr(page, slot);

	g_assert(at);
	fwrite(page, 1, at - page, stream);
	return at + strlen(slot);
}

void flamegraph_write(FILE *stream, const struct view *view)
{
	const char *page = put_until(stream, flamegraph_page, "{{style}}");

	fputs(flamegraph_style, stream);
	page = put_until(stream, page, "{{profile}}");
	put_profile(stream, view);
	page = put_until(stream, page, "{{script}}");
	fputs(flamegraph_script, stream);
	fputs(page, stream);
}
