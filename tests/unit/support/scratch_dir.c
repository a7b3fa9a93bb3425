// SPDX-License-Identifier: GPL-2.0
#include "scratch_dir.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

static char *home, *scratch;

int scratch_dir_enter(void **state)
{
	home = g_get_current_dir();
	scratch = g_dir_make_tmp("jstack-test-XXXXXX", NULL);
	return scratch ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type,
			struct FTW *walk)
{
	return remove(path);
}

int scratch_dir_leave(void **state)
{
	int failed = chdir(home) ||
		     nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	g_free(home);
	g_free(scratch);
	return failed;
}
