// SPDX-License-Identifier: GPL-2.0
#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/format.h"

#define CHUNK 65536

static bool too_large(GError **error)
{
	return fail(error, "it holds more than the limit of %d GiB; split it",
		    INPUT_MAX_GIB);
}

/* zlib passes a file that is not compressed through as it is. */
static bool read_stream(gzFile stream, GByteArray *content, GError **error)
{
	uint8_t chunk[CHUNK];
	int size, status;

	while ((size = gzread(stream, chunk, sizeof(chunk))) > 0) {
		if (content->len + (size_t)size > INPUT_MAX_BYTES)
			return too_large(error);
		g_byte_array_append(content, chunk, size);
	}
	gzerror(stream, &status);
	if (status == Z_ERRNO)
		return fail(error, "%s", g_strerror(errno));
	if (status == Z_BUF_ERROR)
		return fail(error,
			    "its gzip data is cut short; copy the file again");
	return status == Z_OK ||
	       fail(error, "its gzip data is damaged; copy the file again");
}

static bool read_file(const char *path, GByteArray *content, GError **error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				     dup(STDIN_FILENO);
	struct stat status;
	gzFile stream;
	bool ok;

	if (fd < 0)
		return fail(error, "%s", g_strerror(errno));
	stream = gzdopen(fd, "rb");
	if (!fstat(fd, &status) && (size_t)status.st_size > INPUT_MAX_BYTES)
		ok = too_large(error);
	else
		ok = read_stream(stream, content, error);
	gzclose(stream);
	return ok;
}

struct profile *input_parse(const void *data, size_t size, GError **error)
{
	g_autoptr(profile_t) profile = profile_new();
	const struct format *format = formats;
	bool ok;

	/* All text is taken for collapsed, and whatever else is left for pprof. */
	while (!format->read || !format->recognises(data, size))
		format++;
	profile_set_limit(profile, INPUT_MAX_BYTES);
	ok = format->read(profile, data, size, error);
	if (ok && profile_is_full(profile))
		ok = too_large(error);
	return ok ? g_steal_pointer(&profile) : NULL;
}

struct profile *input_read(const char *path, GError **error)
{
	g_autoptr(GByteArray) content = g_byte_array_sized_new(CHUNK);
	struct profile *profile = NULL;

	if (read_file(path, content, error))
		profile = input_parse(content->data, content->len, error);
	if (!profile)
		g_prefix_error(error, "%s: ",
			       strcmp(path, "-") ? path : "standard input");
	return profile;
}
