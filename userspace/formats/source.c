// SPDX-License-Identifier: GPL-2.0
/* A window that slides over a file, and grows only as the file's bytes arrive. */
#include "formats/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK ((size_t)65536)
#define DEFLATE_MAX_RATIO 1032
/* A window, a reader's tables, the profile, the sum and its view live together. */
#define MEMORY_SHARES 5

struct source {
	const char *name;
	gzFile file; /* NULL: all is in memory */
	uint8_t *buffer;
	size_t capacity;
	const uint8_t *next; /* the first byte not skipped */
	size_t available;
	uint64_t offset;
	GError *failure;
	bool past_limit;
	bool ended;
};

size_t source_memory_limit(void)
{
	struct rlimit space, data;

	getrlimit(RLIMIT_AS, &space);
	getrlimit(RLIMIT_DATA, &data);
	return MIN(MIN(space.rlim_cur, data.rlim_cur) / MEMORY_SHARES,
		   SOURCE_MAX_BYTES);
}

static bool too_large(GError **error)
{
	return fail(error, "it holds more than the limit of %d GiB; split it",
		    SOURCE_MAX_GIB);
}

bool source_out_of_memory(GError **error)
{
	size_t limit = source_memory_limit();

	if (limit == SOURCE_MAX_BYTES)
		return too_large(error);
	return fail(
		error,
		"it takes more than the limit of %zu MiB that ulimit leaves for a profile; raise that, or read less",
		limit >> 20);
}

/*
 * A gzip file ends with its size, modulo 4 GiB. One that is cut short ends with
 * anything, so a size past the limit is confirmed, by inflating without parsing.
 */
static bool is_too_large(gzFile file, int fd)
{
	struct stat status;
	uint32_t size;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	if ((size_t)status.st_size > SOURCE_MAX_BYTES)
		return true;
	if (gzdirect(file) ||
	    (size_t)status.st_size < SOURCE_MAX_BYTES / DEFLATE_MAX_RATIO ||
	    pread(fd, &size, sizeof(size), status.st_size - 4) != 4 ||
	    GUINT32_FROM_LE(size) <= SOURCE_MAX_BYTES)
		return false;
	gzseek(file, SOURCE_MAX_BYTES, SEEK_SET);
	return gzgetc(file) >= 0 || gzrewind(file);
}

const char *source_name_of(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

const char *source_name(const struct source *source)
{
	return source->name;
}

struct source *source_open(const char *path, GError **error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				     dup(STDIN_FILENO);
	g_autoptr(source_t) source = g_new0(struct source, 1);

	if (fd < 0) {
		fail(error, "%s", g_strerror(errno));
		return NULL;
	}
	source->name = source_name_of(path);
	/* zlib passes a file that is not compressed through as it is. */
	source->file = gzdopen(fd, "rb");
	gzbuffer(source->file, BLOCK / 2);
	if (is_too_large(source->file, fd)) {
		too_large(error);
		return NULL;
	}
	return g_steal_pointer(&source);
}

struct source *source_of_memory(const void *data, size_t size)
{
	struct source *source = g_new(struct source, 1);

	*source = (struct source){
		.name = "memory", .next = data, .available = size, .ended = true
	};
	return source;
}

void source_close(struct source *source)
{
	if (source->file)
		gzclose(source->file);
	g_clear_error(&source->failure);
	g_free(source->buffer);
	g_free(source);
}

static void end(struct source *source)
{
	int status;

	source->ended = true;
	gzerror(source->file, &status);
	if (status == Z_ERRNO)
		fail(&source->failure, "%s", g_strerror(errno));
	else if (status != Z_OK)
		fail(&source->failure,
		     "its gzip data is %s; copy the file again",
		     status == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool make_room(struct source *source)
{
	size_t needed = source->available + BLOCK;

	if (source->available && source->next != source->buffer)
		memmove(source->buffer, source->next, source->available);
	if (needed > source->capacity) {
		source->capacity = MIN(2 * needed, source_memory_limit());
		source->buffer = g_realloc(source->buffer, source->capacity);
	}
	source->next = source->buffer;
	return needed <= source->capacity ||
	       source_out_of_memory(&source->failure);
}

static void read_block(struct source *source)
{
	int size;

	if (source->offset + source->available > SOURCE_MAX_BYTES)
		too_large(&source->failure);
	if (source->failure || !make_room(source)) {
		source->ended = source->past_limit = true;
		return;
	}
	size = gzread(source->file, source->buffer + source->available, BLOCK);
	if (size > 0)
		source->available += size;
	else
		end(source);
}

size_t source_peek(struct source *source, size_t size, const uint8_t **data)
{
	while (source->available < size && !source->ended)
		read_block(source);
	*data = source->next;
	return MIN(size, source->available);
}

void source_skip(struct source *source, size_t size)
{
	size_t held = MIN(size, source->available);

	if (held)
		source->next += held;
	source->available -= held;
	source->offset += size;
	if (held < size && !source->ended &&
	    gzseek(source->file, (z_off_t)(size - held), SEEK_CUR) < 0)
		end(source);
}

uint64_t source_offset(const struct source *source)
{
	return source->offset;
}

bool source_check(const struct source *source, GError **error)
{
	return !source->failure || fail(error, "%s", source->failure->message);
}

bool source_is_past_limit(const struct source *source)
{
	return source->past_limit;
}
