// SPDX-License-Identifier: GPL-2.0
/* kjstack list: the JVMs on this host. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/commands.h"
#include "hotspot/jvm_list.h"
#include "util/text.h"

/* A longer cell pushes its own row along, not everyone's. */
#define MAX_COLUMN_WIDTH 40

enum {
	PID,
	JDK,
	CONTAINER,
	MAIN,
	NR_COLUMNS
};

static void add_row(GPtrArray *cells, const char *pid, const char *release,
		    const char *container, const char *main)
{
	const char *row[NR_COLUMNS] = { pid, release, container, main };

	for (int i = 0; i < NR_COLUMNS; i++)
		g_ptr_array_add(cells,
				text_for_terminal(row[i] ? row[i] : "-"));
}

static void print_cells(const GPtrArray *cells)
{
	glong widths[NR_COLUMNS] = { 0 };

	for (guint i = 0; i < cells->len; i++) {
		glong width = MIN(g_utf8_strlen(cells->pdata[i], -1),
				  MAX_COLUMN_WIDTH);

		widths[i % NR_COLUMNS] = MAX(widths[i % NR_COLUMNS], width);
	}
	for (guint i = 0; i < cells->len; i++) {
		const char *cell = cells->pdata[i];
		glong padding =
			widths[i % NR_COLUMNS] - g_utf8_strlen(cell, -1);

		if (i % NR_COLUMNS == MAIN)
			printf("%s\n", cell);
		else
			printf("%s%*s  ", cell, (int)MAX(padding, 0), "");
	}
}

static void print_listings(const GArray *listings)
{
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);

	add_row(cells, "PID", "JDK", "CONTAINER", "MAIN");
	for (guint i = 0; i < listings->len; i++) {
		const struct jvm_listing *jvm =
			&g_array_index(listings, struct jvm_listing, i);
		g_autofree char *pid = g_strdup_printf("%d", jvm->pid);

		add_row(cells, pid, jvm->release, jvm->container, jvm->main);
	}
	print_cells(cells);
}

static bool list(const char *cgroup, GError **error)
{
	g_autoptr(GArray) listings = jvm_list(cgroup, error);

	if (!listings)
		return false;
	print_listings(listings);
	if (!flush_stdout(error))
		return false;
	if (geteuid())
		notice("run as root to see every JVM, with its JDK and main class");
	return true;
}

int command_list(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("- show the JVMs on this host");
	g_autofree char *cgroup = NULL;
	const GOptionEntry options[] = {
		{ "cgroup", 0, 0, G_OPTION_ARG_FILENAME, &cgroup,
		  "Only those in this cgroup or below it", "PATH" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, error))
		return EXIT_FAILURE;
	if (argc > 1) {
		fail(error,
		     "unexpected argument '%s'; see 'kjstack list --help'",
		     argv[1]);
		return EXIT_FAILURE;
	}
	return list(cgroup, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
