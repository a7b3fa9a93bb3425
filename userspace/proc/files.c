// SPDX-License-Identifier: GPL-2.0
#include "proc/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int reopen_regular(int path_fd)
{
	struct stat status;
	char link[32];
	int fd = -1;

	errno = ENOENT;
	if (path_fd < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);
	/* Without O_NONBLOCK, the owner's lease would hold up the open. */
	if (!fstat(path_fd, &status) && S_ISREG(status.st_mode))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(path_fd);
	return fd;
}

/* A read may be short anywhere: on 9p, O_NONBLOCK limits it to one message. */
int read_whole(int fd, void *to, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)to + done, size - done,
				    (off_t)(offset + done));

		if (got <= 0)
			return got ? errno : ENODATA;
		done += got;
	}
	return 0;
}

int open_in_root(int root_fd, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	return reopen_regular(
		(int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how)));
}

static GString *read_text(int fd, size_t limit, bool ends_when_short)
{
	GString *text = g_string_new(NULL);
	char chunk[4096];

	while (text->len < limit) {
		size_t wanted = MIN(sizeof(chunk), limit - text->len);
		ssize_t got = pread(fd, chunk, wanted, (off_t)text->len);

		if (got < 0) {
			g_string_free(text, TRUE);
			return NULL;
		}
		g_string_append_len(text, chunk, got);
		if (!got || (ends_when_short && (size_t)got < wanted))
			break;
	}
	return text;
}

GString *read_up_to(int fd, size_t limit)
{
	return read_text(fd, limit, false);
}

static GString *read_and_close(int fd, size_t limit, bool ends_when_short)
{
	GString *text;

	if (fd < 0)
		return NULL;
	text = read_text(fd, limit, ends_when_short);
	close(fd);
	return text;
}

GString *read_proc_file(int dir_fd, const char *name, size_t limit)
{
	return read_and_close(openat(dir_fd, name, O_RDONLY | O_CLOEXEC), limit,
			      false);
}

GString *read_proc_record(int fd, size_t limit)
{
	return read_and_close(fd, limit, true);
}
