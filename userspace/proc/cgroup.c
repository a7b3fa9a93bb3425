// SPDX-License-Identifier: GPL-2.0
#include "proc/cgroup.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* The device of the hierarchy that has the directory @path, or 0. */
static dev_t hierarchy_of(const char *path)
{
	struct statfs system;
	struct stat status;

	if (statfs(path, &system) || stat(path, &status) ||
	    !S_ISDIR(status.st_mode) ||
	    (system.f_type != CGROUP2_SUPER_MAGIC &&
	     system.f_type != CGROUP_SUPER_MAGIC))
		return 0;
	return status.st_dev;
}

/* What follows the mount point in @directory, if that is a cgroup. */
static char *name_of_directory(const char *directory)
{
	g_autofree char *path = realpath(directory, NULL);
	dev_t hierarchy = path ? hierarchy_of(path) : 0;

	if (!hierarchy)
		return NULL;
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *above = g_strndup(path, slash - path);

		if (hierarchy_of(above) == hierarchy)
			return g_strdup(slash);
	}
	return g_strdup("/");
}

static char *name_under(const char *mount, const char *given)
{
	g_autofree char *path =
		g_build_filename(CGROUP_MOUNT, mount, given, NULL);

	return name_of_directory(path);
}

char *cgroup_resolve(const char *given, GError **error)
{
	/* v2; v2 beside v1; the v1 hierarchies that every runtime fills. */
	static const char *const mounts[] = { "", "unified", "systemd", "cpu",
					      "memory" };
	char *name = name_of_directory(given);

	for (size_t i = 0; !name && *given && i < G_N_ELEMENTS(mounts); i++)
		name = name_under(mounts[i], given);
	if (!name)
		fail(error,
		     "no such cgroup: '%s'; give a directory under " CGROUP_MOUNT
		     ", or a path from /proc/PID/cgroup",
		     given);
	return name;
}

/* Each line is "ID:CONTROLLERS:PATH". */
bool cgroup_contains(const char *name, const char *text)
{
	size_t length = strcmp(name, "/") ? strlen(name) : 0;
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *path = strstr(*line, ":/");

		if (path && !strncmp(++path, name, length) &&
		    (path[length] == '/' || !path[length]))
			return true;
	}
	return false;
}

/* The first match is the outermost: a tenant names the groups inside its own. */
static const char container_pattern[] =
	"(?|"
	/* Docker, containerd, CRI-O and Podman, under systemd or not */
	"[/:-]([0-9a-f]{12})[0-9a-f]{52}(?:\\.scope)?"
	"|/lxc(?:\\.payload[./]|/)([^/\n]{1,255})"
	"|/machine-([^/\n]{1,255})\\.scope"
	"|/systemd-nspawn@([^/\n]{1,255})\\.service"
	")(?=/|$)";

char *cgroup_container(const char *text)
{
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GString) name = NULL;
	g_autofree char *found = NULL;

	if (!regex)
		regex = g_regex_new(container_pattern,
				    G_REGEX_RAW | G_REGEX_MULTILINE,
				    G_REGEX_MATCH_NEWLINE_LF, NULL);
	if (!g_regex_match(regex, text, 0, &match))
		return NULL;
	found = g_match_info_fetch(match, 1);
	name = g_string_new(found);
	g_string_replace(name, "\\x2d", "-", 0); /* as systemd escapes it */
	return g_utf8_make_valid(name->str, -1);
}
