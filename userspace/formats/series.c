// SPDX-License-Identifier: GPL-2.0
#include "formats/series.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* One token of a pattern: a field, or a run of plain text. */
#define TOKEN "%n\\{[0-9]+\\}|%\\{[^}]+\\}|%[tnp%]|%|[^%]+"

/* A pattern spelt out: as one name, and as a regex for all its names. */
struct expansion {
	GString *path;
	GString *regex;
	bool has_time;
	bool varies;
	bool directory_varies;
};

struct member {
	char *path;
	struct timespec written;
};

static void add_fixed(struct expansion *to, const char *text)
{
	const char *slash = strrchr(text, '/');
	g_autofree char *quoted =
		g_regex_escape_string(slash ? slash + 1 : text, -1);

	if (slash) {
		g_string_truncate(to->regex, 0);
		to->directory_varies |= to->varies;
	}
	g_string_append(to->path, text);
	g_string_append(to->regex, quoted);
}

static void add_varying(struct expansion *to, const char *text,
			const char *regex)
{
	g_string_append(to->path, text);
	g_string_append(to->regex, regex);
	to->varies = true;
}

static void add_token(struct expansion *to, const char *token,
		      const struct series *series, time_t seconds)
{
	char text[32];
	struct tm local;

	if (!strcmp(token, "%t")) {
		strftime(text, sizeof(text), "%Y%m%d-%H%M%S",
			 localtime_r(&seconds, &local));
		add_varying(to, text, "[0-9]{8}-[0-9]{6}");
		to->has_time = true;
	} else if (g_str_has_prefix(token, "%n")) {
		unsigned long wrap = token[2] ? strtoul(token + 3, NULL, 10) :
						0;

		g_snprintf(text, sizeof(text), "%lu",
			   series->sequence % (wrap ?: ULONG_MAX));
		add_varying(to, text, "[0-9]+");
	} else if (!strcmp(token, "%p")) {
		g_snprintf(text, sizeof(text), "%d", series->pid ?: getpid());
		add_fixed(to, text);
	} else if (g_str_has_prefix(token, "%{")) {
		g_autofree char *name = g_strndup(token + 2, strlen(token) - 3);

		add_fixed(to, g_getenv(name) ?: token);
	} else {
		add_fixed(to, strcmp(token, "%%") ? token : "%");
	}
}

static void expansion_clear(struct expansion *expansion)
{
	g_string_free(expansion->path, TRUE);
	g_string_free(expansion->regex, TRUE);
}

#define auto_expansion \
	__attribute__((cleanup(expansion_clear))) struct expansion

static struct expansion expand(const struct series *series, time_t seconds)
{
	struct expansion result = { .path = g_string_new(NULL),
				    .regex = g_string_new(NULL) };
	g_autoptr(GRegex) tokens = g_regex_new(TOKEN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(tokens, series->pattern, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *token = g_match_info_fetch(match, 0);

		add_token(&result, token, series, seconds);
	}
	return result;
}

bool series_varies(const char *pattern)
{
	auto_expansion name = expand(&(struct series){ .pattern = pattern }, 0);

	return name.varies;
}

bool series_check(const struct series *series, unsigned int keep,
		  GError **error)
{
	auto_expansion name = expand(series, 0);

	if (!name.path->len)
		return fail(error, "the file name after -f is empty");
	if (name.directory_varies)
		return fail(
			error,
			"%s: %%t and %%n belong in the file's name, not its directory's",
			series->pattern);
	if (keep && !name.varies)
		return fail(
			error,
			"--keep needs files with different names; put %%t in -f %s",
			series->pattern);
	return true;
}

char *series_path(const struct series *series, int64_t seconds)
{
	/* A restart within a second, or a clock set back, must not cost a file. */
	for (;; seconds++) {
		auto_expansion name = expand(series, seconds);
		g_autofree char *zipped =
			g_strconcat(name.path->str, ".gz", NULL);

		if (!name.has_time ||
		    (access(name.path->str, F_OK) && access(zipped, F_OK)))
			return g_strdup(name.path->str);
	}
}

static int newer_first(gconstpointer left, gconstpointer right)
{
	const struct member *a = left, *b = right;

	if (a->written.tv_sec != b->written.tv_sec)
		return a->written.tv_sec > b->written.tv_sec ? -1 : 1;
	if (a->written.tv_nsec != b->written.tv_nsec)
		return a->written.tv_nsec > b->written.tv_nsec ? -1 : 1;
	return strverscmp(b->path, a->path);
}

static GArray *older_members(const struct series *series, const char *newest)
{
	auto_expansion name = expand(series, 0);
	/* --on-rotate may have gzipped them. */
	g_autofree char *whole =
		g_strconcat("\\A", name.regex->str, "(\\.gz)?\\z", NULL);
	g_autofree char *directory = g_path_get_dirname(newest);
	g_autofree char *spared = g_path_get_basename(newest);
	g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	GArray *members = g_array_new(FALSE, FALSE, sizeof(struct member));

	for (const char *entry;
	     regex && entries && (entry = g_dir_read_name(entries));) {
		g_autofree char *path =
			g_build_filename(directory, entry, NULL);
		struct stat status;

		if (strcmp(entry, spared) != 0 &&
		    g_regex_match(regex, entry, 0, NULL) &&
		    !lstat(path, &status) && S_ISREG(status.st_mode)) {
			struct member member = { g_steal_pointer(&path),
						 status.st_mtim };

			g_array_append_val(members, member);
		}
	}
	g_array_sort(members, newer_first);
	return members;
}

void series_prune(const struct series *series, const char *newest,
		  unsigned int keep)
{
	g_autoptr(GArray) members = older_members(series, newest);

	for (guint i = 0; i < members->len; i++) {
		g_autofree char *path =
			g_array_index(members, struct member, i).path;

		if (i + 1 >= keep && unlink(path) && errno != ENOENT)
			notice("cannot delete %s: %s", path, g_strerror(errno));
	}
}
