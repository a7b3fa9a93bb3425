// SPDX-License-Identifier: GPL-2.0
/* Tells a file's format from its first bytes, and hands it to that reader. */
#include "formats/input.h"

#include <string.h>

#include "formats/format.h"

#define HEAD_BYTES 4096

/* What no format recognises is read as text. */
static const struct format *format_of(struct source *source)
{
	const struct format *format = formats;
	const uint8_t *head;
	size_t size = source_peek(source, HEAD_BYTES, &head);

	while (!format->read ||
	       (format->recognises && !format->recognises(head, size)))
		format++;
	return format;
}

static struct profile *read_source(struct source *source, GError **error)
{
	g_autoptr(profile_t) profile = profile_new();

	profile_set_limit(profile, source_memory_limit());
	if (!format_of(source)->read(profile, source, error))
		return NULL;
	if (!profile_is_full(profile))
		return g_steal_pointer(&profile);
	source_out_of_memory(error);
	return NULL;
}

struct profile *input_parse(const void *data, size_t size, GError **error)
{
	g_autoptr(source_t) source = source_of_memory(data, size);

	return read_source(source, error);
}

struct profile *input_read(const char *path, GError **error)
{
	g_autoptr(source_t) source = source_open(path, error);
	struct profile *profile = source ? read_source(source, error) : NULL;

	if (!profile)
		g_prefix_error(error, "%s: ", source_name_of(path));
	return profile;
}

bool input_span(const char *path, int64_t *start_us, int64_t *end_us)
{
	g_autoptr(source_t) source = NULL;
	const struct format *format;

	if (!strcmp(path, "-") || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	source = source_open(path, NULL);
	format = source ? format_of(source) : NULL;
	return format && format->span && format->span(source, start_us, end_us);
}
