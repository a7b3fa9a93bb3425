// SPDX-License-Identifier: GPL-2.0
#include "target/description.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "hotspot/blob_watch.h"
#include "hotspot/threads.h"
#include "rules/generated.h"

/* Short enough that new threads, libraries and methods do not wait long. */
#define FOLLOW_SLICE_US 15000

static void clear_range(void *data)
{
	struct code_range *range = data;

	g_clear_pointer(&range->image, image_unref);
	g_clear_pointer(&range->rules, rule_set_free);
}

static struct code_range *range_at(const struct description *description,
				   unsigned int index)
{
	return &g_array_index(description->ranges, struct code_range, index);
}

struct description *description_new(struct process *process, bool stub_rules)
{
	struct description *description = g_new0(struct description, 1);

	description->process = process;
	description->stub_rules = stub_rules;
	description->ranges =
		g_array_new(FALSE, FALSE, sizeof(struct code_range));
	g_array_set_clear_func(description->ranges, clear_range);
	return description;
}

void description_free(struct description *description)
{
	g_clear_pointer(&description->watch, blob_watch_free);
	g_clear_pointer(&description->generated, generated_free);
	g_clear_pointer(&description->jvm, jvm_free);
	g_array_unref(description->ranges);
	process_close(description->process);
	g_free(description);
}

/* The index of the first range that ends after @addr. */
static unsigned int first_after(const struct description *description,
				uint64_t addr)
{
	unsigned int low = 0, high = description->ranges->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (range_at(description, middle)->end <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct code_range *description_find(const struct description *description,
					  uint64_t pc)
{
	unsigned int index = first_after(description, pc);

	if (index == description->ranges->len ||
	    range_at(description, index)->start > pc)
		return NULL;
	return range_at(description, index);
}

/* Takes over @range, in the place of all that it overlaps. */
static void insert_range(struct description *description,
			 struct code_range *range)
{
	unsigned int index = first_after(description, range->start);

	while (index < description->ranges->len &&
	       range_at(description, index)->start < range->end) {
		const struct image *old = range_at(description, index)->image;

		description->evictions += !!old;
		range->replaces_file |= old && old != range->image;
		g_array_remove_index(description->ranges, index);
	}
	range->generation = ++description->generation;
	g_array_insert_val(description->ranges, index, *range);
}

static bool overlaps_code_heap(const struct description *description,
			       const struct mapping *mapping)
{
	const struct jstack_hotspot *layout = description_layout(description);

	/* Until the layout is known, any anonymous code may be a heap. */
	if (!layout)
		return description->jvm && !mapping->inode && !mapping->path[0];
	for (uint32_t i = 0; i < layout->nr_heaps; i++)
		if (mapping->start < layout->heaps[i].end &&
		    mapping->end > layout->heaps[i].start)
			return true;
	return false;
}

static bool is_jvm_library(const struct mapping *mapping)
{
	return g_str_has_suffix(mapping->path, "/libjvm.so");
}

static bool adopt_jvm(struct description *description,
		      const struct mapping *mapping,
		      const struct code_range *range, GError **error)
{
	if (description->jvm || !is_jvm_library(mapping) || !range->image)
		return true;
	if (!jvm_is_hotspot(range->image))
		return fail(
			error,
			"process %d runs a JVM that is not HotSpot (%s exports no vmStructs); use an OpenJDK build",
			process_pid(description->process), mapping->path);
	image_prepare_names(range->image);
	description->jvm =
		jvm_new(description->process, range->image, range->bias);
	description->generated =
		generated_new(description->jvm, description->stub_rules);
	return true;
}

static int stat_range(const struct description *description,
		      const struct code_range *range, struct stat *file)
{
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64,
		 range->start, range->end);
	/* The first thread mostly lives, and to make sure of that takes three calls. */
	if (!fstatat(process_leader_dirfd(description->process), name, file, 0))
		return 0;
	return fstatat(process_dirfd(description->process), name, file, 0);
}

/* Adds @mapping unless it is known already. */
static bool add_mapping(struct description *description,
			const struct mapping *mapping, GError **error)
{
	const struct code_range *known =
		description_find(description, mapping->start);
	struct code_range range = {
		.start = mapping->start,
		.end = mapping->end,
		.inode = mapping->inode,
	};
	struct stat file;

	if (known && known->start == range.start && known->end == range.end &&
	    known->inode == range.inode)
		return true;

	range.image = image_for_mapping(description->process, mapping);
	if (range.image && !image_bias(range.image, mapping, &range.bias))
		g_clear_pointer(&range.image, image_unref);
	if (!range.image && mapping->inode &&
	    stat_range(description, &range, &file)) {
		/* ld.so has just split or moved it. The next look will find it. */
		if (errno != EPERM && errno != EACCES)
			return true;
		if (is_jvm_library(mapping) &&
		    process_is_current(description->process))
			return fail(
				error,
				"cannot read %s in process %d; run as root, or with CAP_CHECKPOINT_RESTORE and CAP_DAC_READ_SEARCH",
				mapping->path,
				process_pid(description->process));
	}
	insert_range(description, &range);
	return adopt_jvm(description, mapping, &range, error);
}

static bool is_described_code(const struct description *description,
			      const struct mapping *mapping)
{
	/* The top half is the kernel's, though x86-64 shows its vsyscall page. */
	return mapping->executable && (int64_t)mapping->start > 0 &&
	       !overlaps_code_heap(description, mapping);
}

/* Both lists are sorted, so one pass finds the ranges that are gone. */
static void drop_unmapped(struct description *description,
			  const GArray *mappings)
{
	const struct mapping *mapping = (const struct mapping *)mappings->data;
	const struct mapping *end = mapping + mappings->len;

	for (unsigned int i = 0; i < description->ranges->len;) {
		const struct code_range *range = range_at(description, i);

		while (mapping < end && mapping->start < range->start)
			mapping++;
		if (range->flags & JSTACK_RANGE_GENERATED ||
		    (mapping < end && mapping->start == range->start &&
		     is_described_code(description, mapping))) {
			i++;
			continue;
		}
		description->evictions += !!range->image;
		description->generation++;
		g_array_remove_index(description->ranges, i);
	}
}

static bool add_mappings(struct description *description,
			 const GArray *mappings, bool files, GError **error)
{
	for (unsigned int i = 0; i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);

		if (files == !!mapping->inode &&
		    is_described_code(description, mapping) &&
		    !add_mapping(description, mapping, error))
			return false;
	}
	return true;
}

bool description_refresh_jvm(struct description *description, GError **error)
{
	bool changed = false;

	if (description->jvm && !jvm_refresh(description->jvm, &changed, error))
		return false;
	description->generation += changed;
	return true;
}

bool description_refresh(struct description *description, GError **error)
{
	g_autoptr(GArray) mappings = process_mappings(description->process);

	/* What a process was when it ended still names its last samples. */
	if (!mappings || !mappings->len)
		return true;
	/* Files first: libjvm tells which anonymous code is its own. */
	if (!add_mappings(description, mappings, true, error) ||
	    !description_refresh_jvm(description, error) ||
	    !add_mappings(description, mappings, false, error))
		return false;
	if (process_is_current(description->process))
		drop_unmapped(description, mappings);
	return true;
}

static void add_generated(struct description *description, const GArray *found)
{
	for (unsigned int i = 0; i < found->len; i++) {
		const struct generated_range *code =
			&g_array_index(found, struct generated_range, i);
		struct code_range range = {
			.start = code->start,
			.end = code->end,
			.rules = code->rules,
			.flags = code->flags | JSTACK_RANGE_GENERATED,
		};

		insert_range(description, &range);
	}
}

void description_scan_code(struct description *description)
{
	g_autoptr(GArray) found =
		g_array_new(FALSE, FALSE, sizeof(struct generated_range));

	if (!description_layout(description))
		return;
	generated_scan(description->generated, found);
	add_generated(description, found);
	if (!description->code_scanned &&
	    jvm_stage(description->jvm) == JVM_RUNNING) {
		description->code_scanned = true;
		description->generation++;
	}
}

void description_visit(struct description *description, uint64_t pc)
{
	g_autoptr(GArray) found =
		g_array_new(FALSE, FALSE, sizeof(struct generated_range));

	if (!description_layout(description))
		return;
	generated_visit(description->generated, pc, found);
	add_generated(description, found);
}

bool description_follow_code(struct description *description)
{
	int64_t deadline = g_get_monotonic_time() + FOLLOW_SLICE_US;
	struct code_blob blob;
	bool waiting;

	if (!description->code_scanned)
		return false;
	if (!description->watch)
		description->watch = blob_watch_new(description->jvm);
	waiting = blob_watch_poll(description->watch);

	while (g_get_monotonic_time() < deadline &&
	       blob_watch_next(description->watch, &blob))
		/* Stubs go on being written into their blob long after it is made. */
		if (!blob.is_nmethod &&
		    !g_str_has_prefix(blob.name, "StubRoutines") &&
		    !description_find(description, blob.code_start))
			description_visit(description, blob.code_start);
	return waiting;
}

bool description_is_starting(const struct description *description)
{
	return description->jvm && !description->code_scanned;
}

const struct jstack_hotspot *
description_layout(const struct description *description)
{
	return description->jvm ? jvm_layout(description->jvm) : NULL;
}

GArray *description_java_threads(const struct description *description)
{
	if (description_layout(description))
		return jvm_threads(description->jvm);
	return g_array_new(FALSE, FALSE, sizeof(struct jstack_thread));
}

bool description_confirm(const struct description *description,
			 const struct code_range *range)
{
	struct stat file;

	if (!range->image || !range->inode)
		return true;
	if (stat_range(description, range, &file))
		return !process_is_current(description->process);
	return file.st_ino == range->inode;
}
