// SPDX-License-Identifier: GPL-2.0
/* Asks each JVM on the host for its release and main class. */
#include "hotspot/jvm_list.h"

#include <string.h>
#include <unistd.h>

#include "hotspot/jvm_scanner.h"
#include "hotspot/main_class.h"
#include "proc/cgroup.h"

char *jvm_container(struct process *process)
{
	g_autoptr(GString) text =
		process_file(process, "cgroup", MAX_CGROUP_TEXT_BYTES);

	return text ? cgroup_container(text->str) : NULL;
}

/* JDK 8's HotSpot has numbers of its own: 25.472-b08 is that of 1.8.0_472-b08. */
static char *jdk_of(const char *release)
{
	if (release &&
	    g_regex_match_simple("^25\\.[0-9]+-b", release, G_REGEX_RAW, 0))
		return g_strconcat("1.8.0_", release + strlen("25."), NULL);
	return g_strdup(release);
}

/* @images keeps each libjvm, so that the next JVM need not copy it again. */
static void ask_jvm(struct process *process, GPtrArray *images,
		    struct jvm_listing *listing)
{
	g_autoptr(GArray) mappings = process_mappings(process);
	const struct mapping *mapping = mappings ? libjvm_mapping(mappings) :
						   NULL;
	struct image *image = mapping ? image_for_mapping(process, mapping) :
					NULL;
	struct jvm *jvm;
	uint64_t bias;
	bool changed;

	if (!image)
		return;
	g_ptr_array_add(images, image);
	if (!jvm_is_hotspot(image) || !image_bias(image, mapping, &bias))
		return;
	jvm = jvm_new(process, image, bias);
	if (jvm_refresh(jvm, &changed, NULL)) {
		listing->release = jdk_of(jvm_release(jvm));
		listing->main = jvm_main_class(jvm);
	}
	jvm_free(jvm);
}

static void drop_image(gpointer image)
{
	image_unref(image);
}

static void add_listing(GArray *listings, GPtrArray *images, pid_t pid)
{
	struct process *process = process_open(pid, NULL);
	struct jvm_listing listing = { .pid = pid };

	if (!process)
		return;
	ask_jvm(process, images, &listing);
	if (!listing.main)
		listing.main = g_strdup(process_name(process));
	listing.container = jvm_container(process);
	g_array_append_val(listings, listing);
	process_close(process);
}

static void clear_listing(gpointer element)
{
	struct jvm_listing *listing = element;

	g_free(listing->release);
	g_free(listing->main);
	g_free(listing->container);
}

GArray *jvm_list(const char *cgroup, GError **error)
{
	g_autoptr(GPtrArray) images =
		g_ptr_array_new_with_free_func(drop_image);
	struct jvm_scanner *scanner = jvm_scanner_new(cgroup, error);
	g_autoptr(GArray) pids = NULL;
	GArray *listings;

	if (!scanner)
		return NULL;
	pids = jvm_scanner_poll(scanner);
	jvm_scanner_free(scanner);

	listings = g_array_new(FALSE, FALSE, sizeof(struct jvm_listing));
	g_array_set_clear_func(listings, clear_listing);
	for (guint i = 0; i < pids->len; i++)
		add_listing(listings, images, g_array_index(pids, pid_t, i));
	return listings;
}

/* As jps does, it may leave out the directory, the module or the package. */
bool jvm_name_matches(const char *name, const char *main)
{
	const char *tail;

	if (!*name || strlen(name) > strlen(main))
		return false;
	tail = main + strlen(main) - strlen(name);
	if (g_ascii_strcasecmp(tail, name))
		return false;
	return tail == main || tail[-1] == '/' ||
	       (tail[-1] == '.' && !g_str_has_suffix(main, ".jar"));
}

static void append_candidate(GString *text, const struct jvm_listing *listing)
{
	g_string_append_printf(text, "%s%d (%s%s%s)", text->len ? ", " : "",
			       listing->pid, listing->main,
			       listing->container ? " in " : "",
			       listing->container ? listing->container : "");
}

static bool find_by_name(const char *main_class, pid_t *pid, GError **error)
{
	g_autoptr(GArray) listings = jvm_list(NULL, error);
	g_autoptr(GString) candidates = g_string_new(NULL);
	unsigned int count = 0;

	if (!listings)
		return false;
	for (guint i = 0; i < listings->len; i++) {
		const struct jvm_listing *listing =
			&g_array_index(listings, struct jvm_listing, i);

		if (!jvm_name_matches(main_class, listing->main))
			continue;
		append_candidate(candidates, listing);
		*pid = listing->pid;
		count++;
	}
	if (!count)
		return fail(
			error,
			"no JVM is running '%s'; '%skjstack list' shows those there are",
			main_class, geteuid() ? "sudo " : "");
	if (count > 1)
		return fail(error, "%u JVMs are running '%s'; give a pid: %s",
			    count, main_class, candidates->str);
	return true;
}

bool jvm_find(const char *text, pid_t *pid, GError **error)
{
	uint64_t number;

	if (text[strspn(text, "0123456789")])
		return find_by_name(text, pid, error);
	if (!g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL))
		return fail(
			error,
			"there is no process '%s'; 'kjstack list' shows the JVMs",
			text);
	*pid = (pid_t)number;
	return true;
}
