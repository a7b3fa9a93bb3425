// SPDX-License-Identifier: GPL-2.0
/* It reads the profile behind the view, since the flags may hide packages and states. */
#include "formats/overview.h"

#include <string.h>

#include "formats/activity.h"
#include "formats/caption.h"
#include "formats/filter.h"
#include "formats/label.h"
#include "util/text.h"

/* A smaller part of a row gets no line. */
#define LEAST_PART 0.1

static const char *const activity_names[] = {
	[ACTIVITY_UNKNOWN] = "Not known",
	[ACTIVITY_JAVA] = "Java",
	[ACTIVITY_COLLECTOR] = "Collector",
	[ACTIVITY_JIT] = "JIT compilers",
	[ACTIVITY_NATIVE] = "Native code, and the rest of the JVM",
	[ACTIVITY_KERNEL] = "Kernel",
	[ACTIVITY_MONITOR] = "monitor",
	[ACTIVITY_LOCK] = "lock",
	[ACTIVITY_WAIT] = "wait",
	[ACTIVITY_SLEEP] = "sleep",
	[ACTIVITY_IO] = "I/O",
	[ACTIVITY_IDLE] = "Idle",
};

/* An amount, and its parts by name. Names are interned in the overview. */
struct tally {
	const char *name;
	double amount;
	GHashTable *parts;
};

struct overview {
	const struct view *view;
	struct judge *judge;
	GStringChunk *texts;
	const char **labels; /* by symbol, once they are needed */
	bool is_wall_clock;
	bool has_java;
	struct tally activities, program, hottest, waits, idle;
};

static void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->parts, g_hash_table_unref);
}

static void tally_free(gpointer tally)
{
	tally_clear(tally);
	g_free(tally);
}

static struct tally *tally_add(struct tally *whole, const char *name,
			       double amount)
{
	struct tally *part;

	if (!whole->parts)
		whole->parts =
			g_hash_table_new_full(NULL, NULL, NULL, tally_free);
	part = g_hash_table_lookup(whole->parts, name);
	if (!part) {
		part = g_memdup2(&(struct tally){ name }, sizeof(*part));
		g_hash_table_insert(whole->parts, (gpointer)name, part);
	}
	part->amount += amount;
	return part;
}

static int larger_first(gconstpointer left, gconstpointer right)
{
	const struct tally *a = left, *b = right;

	return (a->amount < b->amount) - (a->amount > b->amount) ?:
		       strcmp(a->name, b->name);
}

static GList *tally_ranked(const struct tally *whole)
{
	return g_list_sort(
		whole->parts ? g_hash_table_get_values(whole->parts) : NULL,
		larger_first);
}

static const char *joined(struct overview *overview, const char *format,
			  const char *word, const char *name)
{
	g_autofree char *text = g_strdup_printf(format, word, name);

	return g_string_chunk_insert_const(overview->texts, text);
}

static const struct symbol *symbol_at(const struct overview *overview,
				      const GArray *frames, guint index)
{
	return profile_symbol_at(overview->view->sides[0].profile,
				 g_array_index(frames, uint32_t, index));
}

static const char *label_at(struct overview *overview, const GArray *frames,
			    guint index)
{
	const char **label =
		&overview->labels[g_array_index(frames, uint32_t, index)];

	if (!*label) {
		const struct symbol *symbol =
			symbol_at(overview, frames, index);
		g_autofree char *raw =
			label_symbol(symbol, overview->view->options);
		g_autofree char *text = text_for_terminal(raw);

		*label = joined(overview, "%s%s", text,
				label_suffix(symbol->kind, false));
	}
	return *label;
}

/* Notes, in the row for the frame at @index, which of the program's methods led there. */
static void add_program(struct overview *overview, struct tally *row,
			const GArray *frames, guint index, double amount)
{
	guint program = judge_nearest(overview->judge, frames, OWNER_PROGRAM);

	if (program > index && program < frames->len)
		tally_add(row,
			  joined(overview, "%s %s", "under",
				 label_at(overview, frames, program)),
			  amount);
}

/* The frame that the table charges with self time, or for the wall clock a Java one. */
static guint hottest_frame(const struct overview *overview,
			   const GArray *frames)
{
	guint index =
		overview->is_wall_clock ?
			judge_nearest(overview->judge, frames, OWNER_JDK) %
				frames->len :
			0;

	while (overview->view->approximate && index + 1 < frames->len &&
	       symbol_at(overview, frames, index)->kind == SYMBOL_INLINED)
		index++;
	return index;
}

static void add_running(struct overview *overview, const GArray *frames,
			double amount)
{
	guint program = judge_nearest(overview->judge, frames, OWNER_PROGRAM);
	guint caller = hottest_frame(overview, frames);
	const char *name = label_at(overview, frames, caller);
	struct tally *row = tally_add(&overview->hottest, name, amount);

	if (program < frames->len)
		tally_add(&overview->program,
			  label_at(overview, frames, program), amount);
	while (caller < frames->len &&
	       label_at(overview, frames, caller) == name)
		caller++;
	if (caller < frames->len)
		tally_add(row,
			  joined(overview, "%s %s", "from",
				 label_at(overview, frames, caller)),
			  amount);
	add_program(overview, row, frames, caller, amount);
}

/* Every wait ends in the JDK, so the waiter is the first method outside it, if any. */
static void add_wait(struct overview *overview, const GArray *frames,
		     enum activity activity, double amount)
{
	guint waiter = judge_nearest(overview->judge, frames, OWNER_LIBRARY);
	struct tally *row;

	if (waiter == frames->len)
		waiter = MIN(judge_nearest(overview->judge, frames, OWNER_JDK),
			     frames->len - 1);
	row = tally_add(&overview->waits,
			joined(overview, "%-8s %s", activity_names[activity],
			       label_at(overview, frames, waiter)),
			amount);
	add_program(overview, row, frames, waiter, amount);
}

static void add_idle(struct overview *overview, uint32_t stack, double amount)
{
	const struct profile *profile = overview->view->sides[0].profile;
	g_autofree char *pool = label_origin(
		profile_origin_at(profile, profile_origin_of(profile, stack)),
		PART_THREAD, &(struct output_options){ .group_threads = true });
	g_autofree char *text = text_for_terminal(pool ?: "[unknown]");

	tally_add(&overview->idle,
		  g_string_chunk_insert_const(overview->texts, text), amount);
}

static void add_stack(struct overview *overview, uint32_t stack,
		      const GArray *frames, double amount)
{
	enum activity activity = judge_activity(overview->judge, stack, frames);
	bool waits = activity >= ACTIVITY_MONITOR && activity != ACTIVITY_IDLE;

	overview->has_java |=
		judge_nearest(overview->judge, frames, OWNER_JDK) < frames->len;
	tally_add(&overview->activities,
		  waits ? "Waiting" : activity_names[activity], amount);
	if (activity == ACTIVITY_IDLE)
		add_idle(overview, stack, amount);
	else if (frames->len && waits)
		add_wait(overview, frames, activity, amount);
	else if (frames->len &&
		 (activity != ACTIVITY_UNKNOWN || !overview->is_wall_clock))
		add_running(overview, frames, amount);
}

static void add_stacks(struct overview *overview)
{
	const struct output_options *options = overview->view->options;
	const struct profile *profile = overview->view->sides[0].profile;
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autofree bool *rejected = filter_rejects(profile, options);

	for (uint32_t id = 0; id < profile_n_stacks(profile); id++) {
		double amount = options->total ?
					profile_total_of(profile, id) :
					profile_samples_of(profile, id);

		if (!amount || rejected[id])
			continue;
		profile_symbols_of(profile, id, frames);
		add_stack(overview, id, frames, amount);
	}
}

/* The callers, and then the methods of the program: two of each at most. */
static void print_parts(FILE *stream, const struct tally *row)
{
	static const char *const words[] = { "from ", "under " };
	g_autoptr(GList) parts = tally_ranked(row);

	for (size_t word = 0; word < G_N_ELEMENTS(words); word++) {
		int room = 2;

		for (GList *link = parts; link && room; link = link->next) {
			const struct tally *part = link->data;

			if (part->amount < LEAST_PART * row->amount ||
			    !g_str_has_prefix(part->name, words[word]))
				continue;
			fprintf(stream, "%23.0f%% %s\n",
				100 * part->amount / row->amount, part->name);
			room--;
		}
	}
}

static void print_section(FILE *stream, const struct view *view,
			  const char *heading, const struct tally *section,
			  unsigned int limit)
{
	g_autoptr(GList) rows = tally_ranked(section);

	if (rows)
		fprintf(stream, "\n%s\n", heading);
	for (GList *link = rows; link && limit--; link = link->next) {
		const struct tally *row = link->data;

		fprintf(stream, "%6.2f%% %9s  %s\n",
			100 * row->amount / view->sides[0].amount,
			caption_amount(view, row->amount).text, row->name);
		print_parts(stream, row);
	}
}

static void print_overview(FILE *stream, const struct overview *overview,
			   unsigned int limit)
{
	const struct view *view = overview->view;
	bool is_wall_clock = overview->is_wall_clock;
	g_autofree char *program = g_strconcat(
		is_wall_clock ? "Running, by" : "By", " the nearest method ",
		view->options->packages ?
			"in the given packages" :
			"outside the JDK and common libraries",
		view->approximate ? " (approximate)" : "", NULL);

	/* Allocations and locks have no such split, nor has a file of Java frames alone. */
	if (!view->sides[0].info->weight_unit &&
	    (is_wall_clock ||
	     g_hash_table_size(overview->activities.parts) > 1))
		print_section(stream, view, "Where the time went",
			      &overview->activities, UINT_MAX);
	print_section(stream, view, "Waits, by the method that waited",
		      &overview->waits, limit);
	print_section(stream, view, program, &overview->program, limit / 2);
	if (!overview->program.parts && view->options->packages)
		fputs("\nNo running stack has a method in the given packages.\n",
		      stream);
	print_section(stream, view,
		      is_wall_clock ? "Running, by the innermost Java method" :
				      "The hottest, and their main callers",
		      &overview->hottest, limit / 4);
	print_section(stream, view, "Idle threads", &overview->idle, limit / 4);
}

bool overview_write(FILE *stream, const struct view *view, unsigned int limit)
{
	const struct view_side *side = &view->sides[0];
	struct overview overview = {
		.view = view,
		.is_wall_clock = !g_strcmp0(side->info->event, "wall"),
	};

	if (view->n_sides > 1)
		return false;
	overview.judge = judge_new(side->profile, view->options->packages,
				   overview.is_wall_clock);
	overview.texts = g_string_chunk_new(4096);
	overview.labels =
		g_new0(const char *, profile_n_symbols(side->profile));
	add_stacks(&overview);
	if (overview.has_java)
		print_overview(stream, &overview, limit);

	tally_clear(&overview.activities);
	tally_clear(&overview.program);
	tally_clear(&overview.hottest);
	tally_clear(&overview.waits);
	tally_clear(&overview.idle);
	g_free(overview.labels);
	g_string_chunk_free(overview.texts);
	judge_free(overview.judge);
	return overview.has_java && overview.is_wall_clock;
}
