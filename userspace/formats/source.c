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
#define FORECAST_BYTES (32 << 20)
/* A window, a reader's tables, the profile, the sum and its view live together. */
#define MEMORY_SHARES 5

struct source {
	const char *name;
	/* With neither a file nor UTF-16 text, all is in memory. */
	gzFile file;
	off_t file_size; /* of a regular one, or 0 */
	struct source *utf16;
	GIConv decoder;
	/* Where the last forecast was made: inflated, and in the file. */
	z_off_t forecast_at, forecast_in_file;
	bool is_measured;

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
 * A gzip file does not tell its size. If the rest would pass the limit at the
 * present ratio, it is measured by inflating alone, which is faster than parsing.
 */
static bool will_be_too_large(struct source *source)
{
	gzFile file = source->file;
	z_off_t at = gztell(file), in_file;
	double ratio;

	if (!source->file_size || source->is_measured ||
	    at - source->forecast_at < FORECAST_BYTES)
		return false;
	in_file = gzoffset(file);
	ratio = (double)(at - source->forecast_at) /
		(double)MAX(in_file - source->forecast_in_file, 1);
	source->forecast_at = at;
	source->forecast_in_file = in_file;
	if ((double)at + ratio * (double)(source->file_size - in_file) <=
	    (double)SOURCE_MAX_BYTES)
		return false;
	source->is_measured = true;
	gzseek(file, SOURCE_MAX_BYTES, SEEK_SET);
	if (gzgetc(file) >= 0)
		return true;
	gzclearerr(file); /* any damage will be met again */
	gzseek(file, at, SEEK_SET);
	return false;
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
	struct stat status;

	if (fd < 0) {
		fail(error, "%s", g_strerror(errno));
		return NULL;
	}
	source->name = source_name_of(path);
	/* zlib passes a file that is not compressed through as it is. */
	source->file = gzdopen(fd, "rb");
	gzbuffer(source->file, BLOCK / 2);
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		source->file_size = status.st_size;
	if ((size_t)source->file_size > SOURCE_MAX_BYTES) {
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

struct source *source_of_utf16(struct source *text, GError **error)
{
	GIConv decoder = g_iconv_open("UTF-8", "UTF-16");
	struct source source = { text->name, .utf16 = text,
				 .decoder = decoder };

	if (GPOINTER_TO_INT(decoder) != -1)
		return g_memdup2(&source, sizeof(source));
	fail(error, "this host's iconv cannot read UTF-16; save it as UTF-8");
	return NULL;
}

void source_close(struct source *source)
{
	if (source->utf16)
		g_iconv_close(source->decoder);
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

static void inflate_block(struct source *source)
{
	int size =
		gzread(source->file, source->buffer + source->available, BLOCK);

	if (size > 0)
		source->available += size;
	else
		end(source);
}

/* A character that the block cuts in two is left for the next. */
static void decode_block(struct source *source)
{
	char *in, *out = (char *)source->buffer + source->available;
	size_t size = source_peek(source->utf16, BLOCK, (const uint8_t **)&in);
	size_t left = size, room = BLOCK;

	if (size)
		g_iconv(source->decoder, &in, &left, &out, &room);
	source_skip(source->utf16, size - left);
	source->available += BLOCK - room;
	source->ended = left == size;
	if (source->ended && source_check(source->utf16, &source->failure) &&
	    left)
		fail(&source->failure, "it is not valid UTF-16 at offset %zu",
		     (size_t)source->utf16->offset);
}

static void read_block(struct source *source)
{
	if (source->offset + source->available > SOURCE_MAX_BYTES ||
	    (source->file && will_be_too_large(source)))
		too_large(&source->failure);
	if (source->failure || !make_room(source))
		source->ended = source->past_limit = true;
	else if (source->file)
		inflate_block(source);
	else
		decode_block(source);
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

bool source_can_rewind(const struct source *source)
{
	return source->file_size;
}

void source_rewind(struct source *source)
{
	source->offset = source->available = 0;
	source->is_measured = true;
	source->ended = false;
	if (gzrewind(source->file))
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
