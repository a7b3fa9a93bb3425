// SPDX-License-Identifier: GPL-2.0
#include "formats/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/direct.h"

/* Profiles run to many megabytes, and stdio would write a page at a time. */
#define BUFFER_BYTES (64 << 10)

bool file_fail(const char *path, GError **error)
{
	const char *remedy = "choose another place with -f";

	if (errno == ENOENT)
		remedy = "create its directory, or choose another with -f";
	else if (errno == ENOSPC || errno == EDQUOT)
		remedy = "free some space, or choose another place with -f";
	return fail(error, "cannot write %s: %s; %s", path ?: "standard output",
		    g_strerror(errno), remedy);
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && S_ISREG(x.st_mode) &&
	       same_inode(&x, &y);
}

/* /dev/stdout may lead to a regular file, which the shell still holds open. */
static int standard_stream(const struct stat *status)
{
	struct stat stream;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &stream) && same_inode(&stream, status))
			return fd;
	return -1;
}

static int open_draft(struct file *file, mode_t mode)
{
	g_autofree char *directory = g_path_get_dirname(file->path);
	int fd;

	file->draft = g_build_filename(directory, ".kjstack-XXXXXX", NULL);
	fd = g_mkstemp_full(file->draft, O_WRONLY | O_CLOEXEC, (int)mode);
	file->is_ours = fd >= 0;
	if (fd < 0)
		g_clear_pointer(&file->draft, g_free);
	return fd;
}

/* Keeps a symbolic link, and opens the new file to nobody new. */
static int open_replacement(struct file *file, const struct stat *old)
{
	char *real = realpath(file->path, NULL);

	if (!real)
		return -1;
	g_free(file->path);
	file->path = real;
	return access(real, W_OK) ? -1 : open_draft(file, old->st_mode & 0666);
}

static int open_destination(struct file *file)
{
	struct stat status;
	int standard;

	if (!file->path)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (stat(file->path, &status))
		return errno == ENOENT ? open_draft(file, 0666) : -1;
	standard = standard_stream(&status);
	if (standard >= 0)
		return fcntl(standard, F_DUPFD_CLOEXEC, 0);
	if (S_ISREG(status.st_mode))
		return open_replacement(file, &status);
	return open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
}

void file_release(struct file *file)
{
	if (file->stream)
		fclose(g_steal_pointer(&file->stream));
	if (file->draft)
		unlink(file->draft);
	g_clear_pointer(&file->buffer, g_free);
	g_clear_pointer(&file->path, g_free);
	g_clear_pointer(&file->draft, g_free);
}

static FILE *open_stream(struct file *file)
{
	FILE *stream;

	if (file->is_ours)
		return direct_fdopen(file->fd);
	stream = fdopen(file->fd, "w");
	if (stream) {
		file->buffer = g_malloc(BUFFER_BYTES);
		setvbuf(stream, file->buffer, _IOFBF, BUFFER_BYTES);
	}
	return stream;
}

bool file_begin(struct file *file, const char *path, GError **error)
{
	*file = (struct file){ .path = g_strdup(path) };
	file->fd = open_destination(file);
	if (file->fd >= 0)
		file->stream = open_stream(file);
	if (file->stream)
		return true;

	file_fail(path, error);
	if (file->fd >= 0)
		close(file->fd);
	file_release(file);
	return false;
}

bool file_check(const char *path, GError **error)
{
	struct stat status;
	struct file file;

	/* Opening a FIFO would wait for its reader, and closing it end the read. */
	if (path && !stat(path, &status) && S_ISFIFO(status.st_mode) &&
	    standard_stream(&status) < 0)
		return !access(path, W_OK) || file_fail(path, error);
	if (!file_begin(&file, path, error))
		return false;
	file_release(&file);
	return true;
}

bool file_publish(struct file *file)
{
	if (file->draft && rename(file->draft, file->path))
		return false;
	g_clear_pointer(&file->draft, g_free);
	return true;
}

bool file_commit(struct file *file, GError **error)
{
	bool ok = !fflush(file->stream) && !ferror(file->stream);

	if (ok && file->is_ours)
		ok = !fsync(file->fd) && file_publish(file);
	if (!ok)
		file_fail(file->path, error);
	file_release(file);
	return ok;
}
