// SPDX-License-Identifier: GPL-2.0
#include "formats/direct.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#define BLOCK_BYTES 4096

struct direct {
	int fd;
	bool is_refused; /* by the filesystem, or at this offset */
	char space[BLOCK_BYTES + DIRECT_BUFFER_BYTES];
};

/* Fails with EINVAL if the kernel does not take such a write. */
static ssize_t write_directly(int fd, const char *bytes, size_t size)
{
	int flags = fcntl(fd, F_GETFL), cause;
	ssize_t written;

	if (flags < 0 || fcntl(fd, F_SETFL, flags | O_DIRECT)) {
		errno = EINVAL;
		return -1;
	}
	written = write(fd, bytes, size);
	cause = errno;
	fcntl(fd, F_SETFL, flags);
	errno = cause;
	return written;
}

static ssize_t write_some(struct direct *direct, const char *bytes, size_t size)
{
	if (!direct->is_refused && size == DIRECT_BUFFER_BYTES &&
	    (uintptr_t)bytes % BLOCK_BYTES == 0) {
		ssize_t written = write_directly(direct->fd, bytes, size);

		if (written >= 0 || errno != EINVAL)
			return written;
		direct->is_refused = true;
	}
	return write(direct->fd, bytes, size);
}

/* To stdio, a short count is an error. */
static ssize_t write_all(void *direct, const char *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t written = write_some(direct, bytes + done, size - done);

		if (written <= 0)
			break;
		done += written;
	}
	return (ssize_t)done;
}

static int close_direct(void *cookie)
{
	g_autofree struct direct *direct = cookie;

	return close(direct->fd);
}

FILE *direct_fdopen(int fd)
{
	const cookie_io_functions_t functions = { .write = write_all,
						  .close = close_direct };
	struct direct *direct = g_new(struct direct, 1);
	FILE *stream = fopencookie(direct, "w", functions);

	if (!stream) {
		g_free(direct);
		return NULL;
	}
	direct->fd = fd;
	direct->is_refused = false;
	setvbuf(stream, direct->space + -(uintptr_t)direct->space % BLOCK_BYTES,
		_IOFBF, DIRECT_BUFFER_BYTES);
	return stream;
}
