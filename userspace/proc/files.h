/* SPDX-License-Identifier: GPL-2.0 */
/* Careful access to files that a target chose. */
#ifndef KJSTACK_PROC_FILES_H
#define KJSTACK_PROC_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Trades an O_PATH descriptor, or -1, for one that reads. Gives -1 unless the
 * file is regular: merely to open a device or a FIFO may block or do harm.
 * errno is then ENOENT, unless the file itself gave an error.
 */
int reopen_regular(int path_fd);

/* Opens the regular file @path as a process whose root is @root_fd would. */
int open_in_root(int root_fd, const char *path);

/* Gives 0 or an errno, which is ENODATA if the file ends too soon. */
int read_whole(int fd, void *to, size_t size, uint64_t offset);

/* At most @limit bytes from the start of @fd, or NULL on an error. */
GString *read_up_to(int fd, size_t limit);
/* The same for the file @name in the /proc directory @dir_fd. */
GString *read_proc_file(int dir_fd, const char *name, size_t limit);
/*
 * With a read fewer, for a file that the kernel writes in one go, as "status".
 * It closes @fd, which may be -1.
 */
GString *read_proc_record(int fd, size_t limit);

#endif
