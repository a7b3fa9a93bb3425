// SPDX-License-Identifier: GPL-2.0
/*
 * Applies the options to a profile. They make some frames equal that were not, so
 * the stacks are counted again, into a second profile whose symbols are the
 * printed names and whose origins are the sides.
 */
#include "formats/view.h"

#include <string.h>

#include "formats/filter.h"
#include "formats/frame.h"
#include "formats/label.h"
#include "profile/order.h"
#include "util/text.h"

#define NONE UINT32_MAX

/* What a call became in the view, under the frames of the last origin to have it. */
struct translated_call {
	uint32_t base;
	uint32_t call; /* 0: nothing yet */
};

/* What one profile's symbols and origins became in the view. */
struct translation {
	struct profile *source;
	uint32_t *symbols;
	uint32_t *origins; /* ORIGIN_PARTS for each */
	uint32_t *stacks;  /* NONE for those left out */
	struct translated_call *calls;
	uint32_t *path; /* room for the calls of any stack */
};

struct pending_name {
	char *text;
	enum symbol_kind kind;
	uint32_t *id;
};

/* Frames that read alike are one, unless the format makes use of their kind. */
static bool shows_kind(const struct view *view, enum symbol_kind kind)
{
	if (view->format->kinds == KINDS_INLINED_APART)
		return kind == SYMBOL_INLINED && view->approximate;
	return view->format->kinds == KINDS_BY_COLOUR;
}

static void add_name(const struct view *view, GArray *pending, const char *raw,
		     enum symbol_kind kind, uint32_t *id)
{
	struct pending_name name = {
		.text = text_for_terminal(raw),
		.kind = shows_kind(view, kind) ? kind : SYMBOL_NATIVE,
		.id = id,
	};

	if (view->format->joins_frames && strchr(name.text, ';')) {
		GString *text = g_string_new(name.text);

		g_string_replace(text, ";", "\\x3b", 0);
		g_free(name.text);
		name.text = g_string_free(text, FALSE);
	}
	g_array_append_val(pending, name);
}

static void name_symbol(const struct view *view, GArray *pending,
			struct symbol symbol, uint32_t *id)
{
	const struct output_options *options = view->options;
	bool annotate = options->annotate &&
			view->format->kinds != KINDS_BY_COLOUR;
	g_autofree char *descriptor = NULL, *name = NULL, *label = NULL,
			*text = NULL;

	if (options->signatures && symbol.descriptor &&
	    view->format->joins_frames) {
		descriptor =
			g_strdelimit(g_strdup(symbol.descriptor), ";", '|');
		symbol.descriptor = descriptor;
	}
	if (options->without_ids) {
		name = frame_without_numbers(symbol.name);
		symbol.name = name;
	}
	label = label_symbol(&symbol, options);
	text = g_strconcat(label, label_suffix(symbol.kind, annotate), NULL);
	add_name(view, pending, text, symbol.kind, id);
}

static void name_all(const struct view *view, GArray *pending,
		     struct translation *translation)
{
	const struct profile *source = translation->source;
	size_t n_parts = (size_t)profile_n_origins(source) * ORIGIN_PARTS;

	translation->symbols = g_new(uint32_t, profile_n_symbols(source));
	for (uint32_t id = 0; id < profile_n_symbols(source); id++)
		name_symbol(view, pending, *profile_symbol_at(source, id),
			    &translation->symbols[id]);

	translation->origins = g_new(uint32_t, n_parts);
	for (size_t i = 0; i < n_parts; i++) {
		g_autofree char *text = label_origin(
			profile_origin_at(source, i / ORIGIN_PARTS),
			i % ORIGIN_PARTS, view->options);

		translation->origins[i] = NONE;
		if (text)
			add_name(view, pending, text, SYMBOL_ORIGIN,
				 &translation->origins[i]);
	}
}

static int alphabetically(gconstpointer left, gconstpointer right)
{
	const struct pending_name *a = left, *b = right;

	return strcmp(a->text, b->text) ?: (int)a->kind - (int)b->kind;
}

static void translate(struct view *view, struct translation *translations,
		      uint32_t *unknown)
{
	g_autoptr(GArray) pending =
		g_array_new(FALSE, FALSE, sizeof(struct pending_name));

	add_name(view, pending, "[unknown]", SYMBOL_MARKER, unknown);
	for (unsigned int side = 0; side < view->n_sides; side++)
		name_all(view, pending, &translations[side]);
	g_array_sort(pending, alphabetically);
	for (guint i = 0; i < pending->len; i++) {
		struct pending_name *name =
			&g_array_index(pending, struct pending_name, i);
		struct symbol symbol = { .name = name->text,
					 .kind = name->kind };

		*name->id = profile_symbol(view->frames, &symbol);
		g_free(name->text);
	}
}

/* The view's call for the frames that show one of the source's origins. */
static uint32_t translate_origin(struct view *view,
				 const struct translation *translation,
				 size_t origin)
{
	const uint32_t *parts = &translation->origins[origin * ORIGIN_PARTS];
	uint32_t call = PROFILE_ROOT;

	for (size_t part = 0; part < ORIGIN_PARTS; part++)
		if (parts[part] != NONE)
			call = profile_call(view->frames, call, &parts[part],
					    1);
	return call;
}

/* The view's call for one of the source's stacks. */
static uint32_t translate_stack(struct view *view,
				const struct translation *translation,
				uint32_t stack, uint32_t unknown)
{
	const struct profile *source = translation->source;
	const struct call *calls = profile_calls(source);
	struct translated_call *known = translation->calls;
	uint32_t base = translate_origin(view, translation,
					 profile_origin_of(source, stack));
	uint32_t from = profile_call_of(source, stack), to, depth = 0;

	if (!from)
		return profile_call(view->frames, base, &unknown, 1);
	for (; from && (!known[from].call || known[from].base != base);
	     from = calls[from].caller)
		translation->path[depth++] = from;
	for (to = from ? known[from].call : base; depth--;) {
		from = translation->path[depth];
		to = profile_call(view->frames, to,
				  &translation->symbols[calls[from].symbol], 1);
		known[from] = (struct translated_call){ base, to };
	}
	return to;
}

static void count_side(struct view *view, unsigned int index,
		       struct translation *translation, uint32_t unknown)
{
	g_autofree bool *rejected =
		filter_rejects(translation->source, view->options);
	uint32_t n_calls = profile_n_calls(translation->source);
	struct view_side *side = &view->sides[index];

	translation->calls = g_new0(struct translated_call, n_calls);
	translation->path = g_new(uint32_t, n_calls);
	translation->stacks =
		g_new(uint32_t, profile_n_stacks(translation->source));
	side->quality = quality_of(translation->source);
	side->filtered_out = side->info->absent.samples;
	for (uint32_t id = 0; id < profile_n_stacks(translation->source);
	     id++) {
		double samples = profile_samples_of(translation->source, id);
		double amount =
			view->options->total ?
				profile_total_of(translation->source, id) :
				samples;
		uint32_t stack;

		translation->stacks[id] = NONE;
		if (!samples || rejected[id]) {
			side->filtered_out += samples;
			continue;
		}
		side->samples += samples;
		side->amount += amount;
		stack = profile_stack_at(view->frames, index,
					 translate_stack(view, translation, id,
							 unknown));
		profile_count(view->frames, stack, amount);
		translation->stacks[id] = stack;
	}
	g_free(translation->calls);
	g_free(translation->path);
}

static void choose_scales(struct view *view)
{
	struct view_side *first = &view->sides[0],
			 *last = &view->sides[view->n_sides - 1];
	bool comparable = first->info->period && last->info->period &&
			  first->info->period_is_time ==
				  last->info->period_is_time;

	first->scale = last->scale = 1;
	if (view->options->normalize && first->amount && last->amount)
		first->scale = last->amount / first->amount;
	else if (comparable && !view->options->total)
		first->scale = (double)first->info->period /
			       (double)last->info->period;
	if (comparable && last->info->period_is_time)
		view->sample_ns = last->info->period;
	if (!view->options->total)
		return;
	view->in_bytes = last->info->weight_unit == WEIGHT_BYTES;
	view->sample_ns = last->info->weight_unit == WEIGHT_NS ||
			  view->sample_ns;
}

/* Sorting puts the two sides of one stack next to each other. */
static void make_rows(struct view *view)
{
	g_autofree uint32_t *sorted = profile_sorted_stacks(view->frames);
	uint32_t n_stacks = profile_n_stacks(view->frames), n_rows = 0;
	struct view_row *rows =
		(struct view_row *)g_array_set_size(view->rows, n_stacks)->data;

	for (uint32_t i = 0, last = NONE; i < n_stacks; i++) {
		uint32_t call = profile_call_of(view->frames, sorted[i]);
		uint32_t side = profile_origin_of(view->frames, sorted[i]);

		if (call != last)
			rows[n_rows++].stack = sorted[i];
		rows[n_rows - 1].samples[side] =
			profile_samples_of(view->frames, sorted[i]) *
			view->sides[side].scale;
		last = call;
	}
	g_array_set_size(view->rows, n_rows);
}

static int by_time(const void *left, const void *right)
{
	const struct view_sample *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static double amount_of(const struct view *view, const struct sample *sample)
{
	const struct profile_info *info = view->sides[0].info;

	if (!view->options->total)
		return sample->count;
	return info->weight_unit ? (double)sample->weight :
				   sample->count * (double)(info->period ?: 1);
}

static void make_timeline(struct view *view,
			  const struct translation *translation)
{
	g_autofree uint32_t *row_of = g_new0(uint32_t, view->rows->len);
	bool spreads = view->sides[0].info->period_is_time;

	for (guint row = 0; row < view->rows->len; row++)
		row_of[view_row(view, row)->stack] = row;
	view->timeline = g_array_new(FALSE, FALSE, sizeof(struct view_sample));
	for (size_t i = 0; i < profile_n_samples(translation->source); i++) {
		struct sample sample =
			profile_sample_at(translation->source, i);
		uint32_t stack = translation->stacks[sample.stack];
		struct view_sample shown = {
			.time_ns = sample.time_ns,
			.amount = (float)amount_of(view, &sample),
			.ticks = spreads ? (uint32_t)CLAMP(sample.count, 1,
							   UINT32_MAX) :
					   1,
		};

		if (stack == NONE)
			continue;
		shown.row = row_of[stack];
		g_array_append_val(view->timeline, shown);
	}
	g_array_sort(view->timeline, by_time);
}

struct view *view_new(struct profile *before, struct profile *profile,
		      const struct format *format,
		      const struct output_options *options)
{
	struct translation translations[] = { { before ?: profile },
					      { profile } };
	struct view *view = g_new0(struct view, 1);
	uint32_t unknown = 0;

	view->format = format;
	view->options = options;
	view->frames = profile_new();
	view->rows = g_array_new(FALSE, TRUE, sizeof(struct view_row));
	view->n_sides = before ? 2 : 1;
	for (unsigned int side = 0; side < view->n_sides; side++) {
		view->sides[side].profile = translations[side].source;
		view->sides[side].info =
			profile_info(translations[side].source);
		view->approximate |=
			view->sides[side].info->inlining_is_approximate;
	}

	translate(view, translations, &unknown);
	for (unsigned int side = 0; side < view->n_sides; side++)
		count_side(view, side, &translations[side], unknown);
	choose_scales(view);
	make_rows(view);
	if (!before && format->has_times && profile_has_times(profile))
		make_timeline(view, translations);
	for (unsigned int side = 0; side < view->n_sides; side++) {
		g_free(translations[side].symbols);
		g_free(translations[side].origins);
		g_free(translations[side].stacks);
	}
	return view;
}

void view_free(struct view *view)
{
	profile_free(view->frames);
	g_array_unref(view->rows);
	g_clear_pointer(&view->timeline, g_array_unref);
	g_free(view);
}
