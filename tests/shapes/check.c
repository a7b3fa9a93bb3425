// SPDX-License-Identifier: GPL-2.0
#include "check.h"

#include <err.h>
#include <stdio.h>

#include "classes.h"
#include "entries.h"

#define MAX_EXAMPLES 3

static const char *const arrivals[NR_ARRIVALS] = { "interrupted",
						   "below a leaf",
						   "below Java" };
static const char *const outcomes[NR_OUTCOMES] = {
	"right", "wrong fp", "broken", "wrong caller", "no truth", "unsound",
};

struct group {
	uint64_t count;
	uint32_t nr_blobs;
	const struct blob *last;
	uint64_t examples[MAX_EXAMPLES]; /* each from another blob */
};

struct coverage {
	uint64_t blobs;
	uint64_t insns;
	uint64_t calls;
	uint64_t bytes;
	uint64_t reached_bytes;
};

struct totals {
	struct coverage nmethods;
	struct coverage stubs;
	GTree *groups; /* struct group, by title */
	uint64_t unexplained;
};

typedef void report_fn(const struct finding *finding, void *context);

/*
 * Adapters are described late, and the others never under --no-stub-rules. A
 * trial has no interpreted caller that would pass a proof.
 */
static bool is_tried_bare(const struct blob *blob, uint32_t offset)
{
	return !is_nmethod(blob) && !has_interpreted_caller(blob, offset) &&
	       (is_adapter(blob) ||
		g_str_has_prefix(blob->name, "StubRoutines") ||
		!strcmp(blob->name, "vtable chunks") ||
		!strcmp(blob->name, "InlineCacheBuffer"));
}

static void try_point(const struct analysis *flow, const struct point *point,
		      report_fn *report, void *context)
{
	enum arrival last = point->is_safepoint		   ? BELOW_JAVA :
			    point->effect.control == CALLS ? BELOW_LEAF :
							     INTERRUPTED;
	struct finding f = { flow, point };

	for (f.arrival = INTERRUPTED; f.arrival <= last; f.arrival++) {
		for (int rules = 1;
		     rules >= !is_tried_bare(flow->blob, point->offset);
		     rules--) {
			f.rules = rules;
			f.verdict = trial_run(flow, point, f.arrival, rules);
			if (f.verdict.clean || f.verdict.littered)
				report(&f, context);
		}
	}
}

static char *describe(const struct finding *f)
{
	return g_strdup_printf("%s%s: %s, or %s if littered",
			       arrivals[f->arrival],
			       f->rules ? "" : " without rules",
			       outcomes[f->verdict.clean],
			       outcomes[f->verdict.littered]);
}

static char *title_of(const struct finding *f, const char *class)
{
	const struct blob *blob = f->flow->blob;
	g_autofree char *what = NULL;

	if (class)
		return g_strdup(class);
	what = describe(f);
	if (blob->level > 0)
		return g_strdup_printf("UNEXPLAINED in C%d code, %s",
				       blob->level < 4 ? 1 : 2, what);
	return g_strdup_printf("UNEXPLAINED in %s, %s",
			       name_at(blob, f->point->offset), what);
}

static void count_finding(const struct finding *f, void *context)
{
	struct totals *totals = context;
	const char *class = explain(f);
	g_autofree char *title = title_of(f, class);
	struct group *group = g_tree_lookup(totals->groups, title);
	const struct blob *blob = f->flow->blob;

	if (!group) {
		group = g_new0(struct group, 1);
		g_tree_insert(totals->groups, g_steal_pointer(&title), group);
	}
	totals->unexplained += !class;
	group->count++;
	if (group->last != blob && group->nr_blobs++ < MAX_EXAMPLES)
		group->examples[group->nr_blobs - 1] =
			blob->start + f->point->offset;
	group->last = blob;
}

static bool is_code(const struct point *point)
{
	return point && point->effect.control < TRAPS;
}

static void check_blob(const struct cache *cache, const struct blob *blob,
		       struct totals *totals)
{
	struct coverage *coverage = is_nmethod(blob) ? &totals->nmethods :
						       &totals->stubs;
	struct analysis *flow = analyse(cache, blob);

	coverage->blobs++;
	coverage->bytes += flow->size;
	for (uint32_t offset = 0; offset < flow->size; offset++) {
		const struct point *point = flow->points[offset];

		if (!is_code(point))
			continue;
		coverage->insns++;
		coverage->calls += point->effect.control == CALLS;
		coverage->reached_bytes += point->effect.length;
		for (; point; point = point->other)
			try_point(flow, point, count_finding, totals);
	}
	analysis_free(flow);
}

/* Its frames are of another kind, which tests/step checks. */
static bool is_interpreter(const struct blob *blob)
{
	return !strcmp(blob->name, "Interpreter");
}

/* Finds the entries of stubs that only other blobs tell of. */
static void survey(const struct cache *cache, bool nmethods)
{
	for (unsigned int i = 0; i < cache->blobs->len; i++) {
		const struct blob *blob =
			&g_array_index(cache->blobs, struct blob, i);

		if (is_nmethod(blob) == nmethods && !is_interpreter(blob))
			analysis_free(analyse(cache, blob));
	}
}

static void check_blobs(const struct cache *cache, bool nmethods,
			struct totals *totals)
{
	for (unsigned int i = 0; i < cache->blobs->len; i++) {
		const struct blob *blob =
			&g_array_index(cache->blobs, struct blob, i);

		if (is_nmethod(blob) == nmethods && !is_interpreter(blob))
			check_blob(cache, blob, totals);
	}
}

static int print_group(void *title, void *value, void *unused)
{
	const struct group *group = value;

	printf("# %8lu in %5u blobs: %s; at", group->count, group->nr_blobs,
	       (char *)title);
	for (uint32_t i = 0; i < MIN(group->nr_blobs, MAX_EXAMPLES); i++)
		printf(" %#lx", group->examples[i]);
	printf("\n");
	return false;
}

static void print_coverage(const char *name, const struct coverage *coverage)
{
	printf("# %lu %s: %lu instructions and %lu return addresses, in %.1f%% of their bytes\n",
	       coverage->blobs, name, coverage->insns, coverage->calls,
	       100.0 * coverage->reached_bytes / coverage->bytes);
}

static int compare_titles(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

bool check_cache(const struct cache *cache)
{
	g_autoptr(GTree) groups =
		g_tree_new_full(compare_titles, NULL, g_free, g_free);
	struct totals totals = { .groups = groups };

	isa_of(cache)->prepare(cache);
	trial_prepare(cache);
	check_blobs(cache, true, &totals);
	survey(cache, false);
	check_blobs(cache, false, &totals);

	printf("# JDK %s\n", cache->release);
	print_coverage("nmethods", &totals.nmethods);
	print_coverage("other blobs", &totals.stubs);
	g_tree_foreach(groups, print_group, NULL);
	return totals.nmethods.calls && totals.stubs.calls &&
	       !totals.unexplained;
}

static void print_finding(const struct finding *f, void *unused)
{
	g_autofree char *what = describe(f);

	printf("  [%s; %s]", what, explain(f) ?: "UNEXPLAINED");
}

static void print_point(const struct analysis *flow, const struct point *point)
{
	uint32_t offset = point->offset;
	g_autofree char *text = flow->isa->text(flow->blob, offset);
	uint64_t sp = point->before.regs[flow->isa->sp];

	printf("%#lx %5ld  %-40s", flow->blob->start + offset,
	       sp == UNKNOWN ? -1 : (long)(CALLER_SP - sp), text);
	if (is_code(point))
		try_point(flow, point, print_finding, NULL);
	printf("\n");
}

void check_list(const struct cache *cache, uint64_t pc)
{
	const struct blob *blob = cache_blob(cache, pc);
	struct analysis *flow;

	if (!blob)
		errx(2, "no blob holds %#lx", pc);
	isa_of(cache)->prepare(cache);
	trial_prepare(cache);
	if (!is_nmethod(blob)) {
		survey(cache, true);
		survey(cache, false);
	}
	printf("%s, tier %d: a frame of %d bytes, complete at %#lx\n",
	       name_at(blob, pc - blob->start), blob->level, blob->frame_bytes,
	       blob->start + blob->frame_complete);
	flow = analyse(cache, blob);
	for (uint32_t offset = 0; offset < flow->size; offset++)
		for (struct point *p = flow->points[offset]; p; p = p->other)
			print_point(flow, p);
	analysis_free(flow);
}
