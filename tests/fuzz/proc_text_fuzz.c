// SPDX-License-Identifier: GPL-2.0
/* An input is the text of a process's maps, its cgroup and its command line. */
#include "hotspot/jvm_list.h"
#include "hotspot/jvm_scanner.h"
#include "hotspot/main_class.h"
#include "proc/cgroup.h"

static void try_maps(const char *before, const char *text)
{
	g_autofree char *whole = g_strconcat(before, text, NULL);
	g_autoptr(GArray) mappings = mappings_parse(whole);
	uint64_t end = 0;

	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);

		g_assert_true(end <= mapping->start &&
			      mapping->start < mapping->end);
		end = mapping->end;
	}
	libjvm_mapping(mappings);
}

static void try_cgroup(const char *before, const char *text)
{
	g_autofree char *whole = g_strconcat(before, text, NULL);
	g_autofree char *container = cgroup_container(whole);

	g_assert_true(!container || g_utf8_validate(container, -1, NULL));
	cgroup_contains("/lxc", whole);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) text =
		g_string_new_len((const char *)data, (gssize)size);
	g_autofree char *class = main_class_of(text->str + size / 2, text);

	if (class) {
		g_assert_true(g_utf8_validate(class, -1, NULL));
		jvm_name_matches(text->str, class);
	}
	try_maps("", text->str);
	try_maps("1-2 r-xp 0 0:0 0 ", text->str);
	try_cgroup("", text->str);
	try_cgroup("0::/lxc/", text->str);
	return 0;
}
