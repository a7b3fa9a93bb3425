// SPDX-License-Identifier: GPL-2.0
/* The hottest methods and stacks, or those that changed most, as plain text. */
#include <math.h>
#include <string.h>

#include "formats/caption.h"
#include "formats/overview.h"
#include "formats/quality_text.h"
#include "formats/writers.h"

#define METHODS_ON_SCREEN 20
#define METHODS_IN_FILE 200

/*
 * A view keeps inlined frames apart only if they are approximate. They are then
 * measured as INLINED alone, and their self time is their host's.
 */
enum measure {
	SELF,
	TOTAL,
	INLINED,
	MEASURES
};

static const char *const measure_names[MEASURES] = {
	"self time",
	"total time",
	"inlined time (approximate)",
};

struct method {
	guint last_row; /* plus one; recursion counts once in a stack */
	double samples[MEASURES][VIEW_MAX_SIDES];
};

/* A method or a row, by index, and what it is ranked by. */
struct rank {
	double weight;
	guint index;
};

static void charge(struct method *method, enum measure measure,
		   const struct view_row *row)
{
	for (size_t side = 0; side < VIEW_MAX_SIDES; side++)
		method->samples[measure][side] += row->samples[side];
}

static struct method *measure_methods(const struct view *view)
{
	struct method *methods =
		g_new0(struct method, profile_n_symbols(view->frames));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (guint index = 0; index < view->rows->len; index++) {
		const struct view_row *row = view_row(view, index);
		const uint32_t *ids =
			profile_symbols_of(view->frames, row->stack, frames);
		bool innermost = true;

		for (guint i = 0; i < frames->len; i++) {
			struct method *method = &methods[ids[i]];
			bool inlined =
				profile_symbol_at(view->frames, ids[i])->kind ==
				SYMBOL_INLINED;

			if (method->last_row == index + 1)
				continue;
			method->last_row = index + 1;
			charge(method, inlined ? INLINED : TOTAL, row);
			if (innermost && !inlined)
				charge(method, SELF, row);
			innermost &= inlined;
		}
	}
	return methods;
}

static void add_rank(GArray *ranks, const struct view *view,
		     const double *samples, guint index)
{
	struct rank rank = { view->n_sides > 1 ? fabs(samples[1] - samples[0]) :
						 samples[0],
			     index };

	/* Scaling leaves rounding errors, which are no change. */
	if (rank.weight > 1e-9 * samples[0])
		g_array_append_val(ranks, rank);
}

static int heavier_first(gconstpointer left, gconstpointer right)
{
	const struct rank *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

static void keep_top(GArray *ranks, unsigned int limit)
{
	g_array_sort(ranks, heavier_first);
	g_array_set_size(ranks, MIN(ranks->len, limit));
}

static void print_share(FILE *stream, const struct view *view, double samples)
{
	fprintf(stream, "%6.2f%% %9s  ", 100 * samples / view->sides[0].amount,
		caption_amount(view, samples).text);
}

static void print_change(FILE *stream, const struct view *view,
			 const double *samples)
{
	double change = samples[1] - samples[0];
	g_autofree char *signed_change = g_strconcat(
		change > 0 ? "+" : "", caption_amount(view, change).text, NULL);

	fprintf(stream, "%10s ", signed_change);
	if (samples[0] && samples[1])
		fprintf(stream, "%+8.1f%%", 100 * change / samples[0]);
	else
		fprintf(stream, "%9s", samples[0] ? "gone" : "new");
	fprintf(stream, " %9s %9s  ", caption_amount(view, samples[0]).text,
		caption_amount(view, samples[1]).text);
}

static void print_heading(FILE *stream, const struct view *view,
			  enum measure measure)
{
	const char *unit = view->in_bytes  ? "bytes" :
			   view->sample_ns ? "time" :
					     "samples";

	fprintf(stream, "\n%s %s\n",
		view->n_sides > 1 ? "Largest changes in" : "Hottest by",
		measure_names[measure]);
	if (view->n_sides > 1)
		fprintf(stream, "%10s %19s %9s  ", "change", "before", "after");
	else if (measure == INLINED)
		fprintf(stream, "%7s %9s  ", "total", unit);
	else
		fprintf(stream, "%7s %9s  %7s %9s  ", "self", unit, "total",
			unit);
	fputs("method\n", stream);
}

static void print_methods(FILE *stream, const struct view *view,
			  const struct method *methods, enum measure measure,
			  unsigned int limit)
{
	g_autoptr(GArray) ranks =
		g_array_new(FALSE, FALSE, sizeof(struct rank));

	for (uint32_t id = 0; id < profile_n_symbols(view->frames); id++)
		add_rank(ranks, view, methods[id].samples[measure], id);
	keep_top(ranks, limit);
	if (measure == INLINED && !ranks->len)
		return;

	print_heading(stream, view, measure);
	for (guint i = 0; i < ranks->len; i++) {
		guint id = g_array_index(ranks, struct rank, i).index;

		if (view->n_sides > 1) {
			print_change(stream, view,
				     methods[id].samples[measure]);
		} else if (measure == INLINED) {
			print_share(stream, view,
				    methods[id].samples[INLINED][0]);
		} else {
			print_share(stream, view, methods[id].samples[SELF][0]);
			print_share(stream, view,
				    methods[id].samples[TOTAL][0]);
		}
		fprintf(stream, "%s\n", view_name(view, id));
	}
	if (!ranks->len)
		fprintf(stream, "%10s\n", "none");
}

static void print_traces(FILE *stream, const struct view *view,
			 unsigned int limit)
{
	g_autoptr(GArray) ranks =
		g_array_new(FALSE, FALSE, sizeof(struct rank));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (guint index = 0; index < view->rows->len; index++)
		add_rank(ranks, view, view_row(view, index)->samples, index);
	keep_top(ranks, limit);

	for (guint i = 0; i < ranks->len; i++) {
		const struct view_row *row = view_row(
			view, g_array_index(ranks, struct rank, i).index);
		const uint32_t *ids =
			profile_symbols_of(view->frames, row->stack, frames);

		fputs("\n--- ", stream);
		if (view->n_sides > 1)
			print_change(stream, view, row->samples);
		else
			print_share(stream, view, row->samples[0]);
		fprintf(stream, "stack %u\n", i + 1);
		for (guint depth = 0; depth < frames->len; depth++)
			fprintf(stream, "  [%2u] %s\n", depth,
				view_name(view, ids[depth]));
	}
}

static void print_fact(FILE *stream, const char *name, const char *value)
{
	fprintf(stream, "  %-16s%s\n", name, value);
}

static void print_quality(FILE *stream, const struct quality *quality)
{
	g_auto(GStrv) warnings = quality_warnings(quality);
	g_autofree char *line = quality_line(quality);

	print_fact(stream, "Quality", line);
	for (char **warning = warnings; *warning; warning++)
		print_fact(stream, "Warning", *warning);
}

static void print_caption(FILE *stream, const struct view *view)
{
	g_autofree char *title = caption_title(view);

	fprintf(stream, "%s\n", title);
	for (unsigned int side = 0; side < view->n_sides; side++) {
		g_auto(GStrv) facts = caption_facts(view, side);

		if (view->n_sides > 1)
			fputs(side ? "After\n" : "Before\n", stream);
		for (char **fact = facts; *fact; fact += 2)
			print_fact(stream, fact[0], fact[1]);
		print_quality(stream, &view->sides[side].quality);
	}
	if (view->approximate)
		fputs("\nInlining is approximate, so inlined methods count towards the method they\n"
		      "were compiled into, and are listed apart. To make it exact, start the JVM with\n" CAPTION_EXACT_FLAGS
		      "\n",
		      stream);
}

/* Reads "NAME", which sets no limit, or "NAME=ROWS". */
static bool parse_section(const char *text, const char *name,
			  unsigned int *rows)
{
	guint64 number = UINT_MAX;

	if (!g_str_has_prefix(text, name))
		return false;
	text += strlen(name);
	if (*text && (*text != '=' ||
		      !g_ascii_string_to_unsigned(text + 1, 10, 1, UINT_MAX,
						  &number, NULL)))
		return false;
	*rows = number;
	return true;
}

bool table_parse_size(const char *name, struct table_size *size)
{
	g_auto(GStrv) sections = g_strsplit(name, ",", -1);
	bool known = *sections;

	*size = (struct table_size){ 0 };
	for (char **section = sections; known && *section; section++)
		known = parse_section(*section, "flat", &size->methods) ||
			parse_section(*section, "traces", &size->traces);
	return known;
}

void table_write(FILE *stream, const struct view *view)
{
	g_autofree struct method *methods = NULL;
	struct table_size size;
	bool is_default =
		!table_parse_size(view->options->format_name ?: "", &size);

	if (is_default)
		size.methods = view->options->file ? METHODS_IN_FILE :
						     METHODS_ON_SCREEN;
	print_caption(stream, view);
	if (!view->rows->len)
		return;
	if (is_default && overview_write(stream, view, size.methods))
		return;
	if (size.traces)
		print_traces(stream, view, size.traces);
	if (!size.methods)
		return;
	methods = measure_methods(view);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		print_methods(stream, view, methods, measure, size.methods);
}
