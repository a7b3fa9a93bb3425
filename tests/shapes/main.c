// SPDX-License-Identifier: GPL-2.0
/*
 * jstack-shapes: compares the unwinder with a data-flow analysis, at each
 * instruction of a JVM's code cache. See docs/shapes.md.
 */
#include <err.h>
#include <stdio.h>

#include "check.h"

static uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	if (!*text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

static bool check_files(char **paths)
{
	bool all = true;

	for (int i = 0; paths[i]; i++) {
		bool ok = check_cache(cache_load(paths[i]));

		printf("%sok %d - %s\n", ok ? "" : "not ", i + 1,
		       basename(paths[i]));
		all &= ok;
	}
	return all;
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc >= 3 && !strcmp(argv[1], "check"))
		return !check_files(argv + 2);
	if (argc == 4 && !strcmp(argv[1], "save"))
		cache_save(number(argv[2]), argv[3]);
	else if (argc == 4 && !strcmp(argv[1], "list"))
		check_list(cache_load(argv[2]), number(argv[3]));
	else
		errx(2, "usage: save PID FILE | check FILE... | list FILE PC");
	return 0;
}
