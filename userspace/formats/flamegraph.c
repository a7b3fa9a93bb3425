// SPDX-License-Identifier: GPL-2.0
/*
 * One HTML file: the page, with its style, its script and the profile put in
 * place of {{style}}, {{script}} and {{profile}}. The profile is JSON, which
 * flamegraph/stacks.js describes.
 */
#include <string.h>

#include "formats/caption.h"
#include "formats/quality_text.h"
#include "formats/writers.h"

#define ASSET(file) ".incbin \"userspace/formats/flamegraph/" file "\"\n"
#define EMBED(name, assets)                                              \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name \
		"\n" #name ":\n" assets ".byte 0\n.popsection")

EMBED(flamegraph_page, ASSET("page.html"));
EMBED(flamegraph_style, ASSET("page.css"));
EMBED(flamegraph_script,
      ASSET("stacks.js") ASSET("tree.js") ASSET("canvas.js") ASSET("page.js"));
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
