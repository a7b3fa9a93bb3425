// SPDX-License-Identifier: GPL-2.0
/* Reads lines of "frame;frame;frame COUNT". */
#include <string.h>

#include "formats/frame.h"
#include "formats/readers.h"

#define DIGITS "0123456789"
#define QUOTED_BYTES 60

struct reader {
	struct profile *profile;
	struct shown_frames *shown;
	GHashTable *symbols; /* a frame's text to its id plus one */
	GArray *frames;
	/* Does every line so far end in two counts, as a difference does? */
	bool two_counts;
	size_t n_stacks;
};

static uint32_t symbol_of(struct reader *reader, const char *text)
{
	guint id = GPOINTER_TO_UINT(g_hash_table_lookup(reader->symbols, text));
	struct symbol symbol = { .bci = SYMBOL_NO_BCI };
	g_autofree char *name = NULL;

	if (id)
		return id - 1;
	name = frame_parse(text, &symbol.kind);
	symbol.name = name;
	if (symbol_is_java(&symbol) && symbol.kind != SYMBOL_JAVA)
		reader->shown->suffixes = true;
	id = profile_symbol(reader->profile, &symbol);
	g_hash_table_insert(reader->symbols, g_strdup(text),
			    GUINT_TO_POINTER(id + 1));
	return id;
}

/* Takes "[NAME KEY=N];" or "[KEY=N];" off the front of *@stack. */
static bool take_origin(char **stack, const char *key, char **name,
			uint32_t *number)
{
	char *frame = *stack, *end = frame + strcspn(frame, ";"), *field;
	g_autofree char *digits = NULL;
	guint64 value;

	if (*frame != '[' || !*end || end[-1] != ']')
		return false;
	field = g_strrstr_len(frame, end - frame, key);
	if (!field || (field != frame + 1 && field[-1] != ' '))
		return false;
	digits = g_strndup(field + strlen(key), end - 1 - field - strlen(key));
	if (!g_ascii_string_to_unsigned(digits, 10, 1, UINT32_MAX, &value,
					NULL))
		return false;
	if (field != frame + 1)
		*name = g_utf8_make_valid(frame + 1, field - frame - 2);
	*number = value;
	*stack = end + 1;
	return true;
}

static uint32_t origin_of(struct reader *reader, char **stack)
{
	g_autofree char *process = NULL, *thread = NULL;
	struct origin origin = { 0 };

	reader->shown->processes |=
		take_origin(stack, "pid=", &process, &origin.pid);
	reader->shown->threads |=
		take_origin(stack, "tid=", &thread, &origin.tid);
	origin.process = process;
	origin.thread = thread;
	return profile_origin(reader->profile, &origin);
}

static bool add_stack(struct reader *reader, char *stack, double count,
		      GError **error)
{
	uint32_t origin = origin_of(reader, &stack), id;
	GArray *frames = g_array_set_size(reader->frames, 0);

	for (char *end = stack + strlen(stack), *mark = end; mark; end = mark) {
		mark = memrchr(stack, ';', end - stack);
		*end = '\0';
		/* async-profiler 1 ends each frame with ';', the last one too. */
		if (mark && mark + 1 == end && !frames->len)
			continue;
		if (frames->len == INPUT_MAX_DEPTH)
			return fail(
				error,
				"the stack is deeper than the limit of %d frames",
				INPUT_MAX_DEPTH);
		id = symbol_of(reader, mark ? mark + 1 : stack);
		g_array_append_val(frames, id);
	}
	id = profile_stack(reader->profile, origin, (uint32_t *)frames->data,
			   frames->len);
	profile_count(reader->profile, id, count);
	return true;
}

static char *last_word(char *line)
{
	char *word = line + strlen(line);

	while (word > line && !g_ascii_isspace(word[-1]))
		word--;
	return word;
}

/* Digits, with the decimals that FlameGraph allows. */
static bool is_count(const char *word)
{
	size_t whole = strspn(word, DIGITS);

	if (whole && word[whole] == '.')
		whole += 1 + strspn(word + whole + 1, DIGITS);
	return whole && !word[whole];
}

static bool read_line(struct reader *reader, char *line, GError **error)
{
	char *word = last_word(line);
	size_t length = strlen(line);
	double count;

	if (!is_count(word) && *line == '#')
		return true;
	if (!is_count(word))
		return fail(
			error,
			"'%s%s' does not end in a count; expected 'frame;frame COUNT'",
			length > QUOTED_BYTES ? "..." : "",
			line + length - MIN(length, QUOTED_BYTES));
	if (word == line)
		return fail(error, "the count %.*s has no stack before it",
			    QUOTED_BYTES, word);
	count = g_ascii_strtod(word, NULL);
	if (count > INPUT_MAX_COUNT)
		return fail(error, "the count %.*s is past the limit of 2^53",
			    QUOTED_BYTES, word);

	*word = '\0';
	word = last_word(g_strchomp(line));
	reader->two_counts &= word != line && is_count(word);
	reader->n_stacks++;
	return add_stack(reader, line, count, error);
}

static bool read_lines(struct reader *reader, const char *data, size_t size,
		       GError **error)
{
	g_autoptr(GString) buffer = g_string_new(NULL);
	const char *end = data + size;
	/* Lines end in LF or CRLF, or in CR if no LF is there at all. */
	char newline = memchr(data, '\n', size) ? '\n' : '\r';

	for (size_t number = 1; data < end; number++) {
		const char *stop = memchr(data, newline, end - data) ?: end;
		char *line;

		line = g_string_append_len(g_string_truncate(buffer, 0), data,
					   stop - data)
			       ->str;
		/* On any line, since files get joined with cat. */
		line = g_strstrip(line + (g_str_has_prefix(line, "\ufeff") ?
						  strlen("\ufeff") :
						  0));
		if (*line && !read_line(reader, line, error)) {
			g_prefix_error(error, "line %zu: ", number);
			return false;
		}
		data = stop + (stop < end);
	}
	if (reader->two_counts && reader->n_stacks > 1)
		return fail(error,
			    "each line has two counts, as in a difference; "
			    "give the two profiles to kjstack diff instead");
	return true;
}

static bool starts_with(const char *data, size_t size, const char *magic)
{
	return size >= strlen(magic) && !memcmp(data, magic, strlen(magic));
}

/* PowerShell's '>' writes UTF-16. */
static bool is_utf16(const char *data, size_t size)
{
	return starts_with(data, size, "\xff\xfe") ||
	       starts_with(data, size, "\xfe\xff");
}

bool collapsed_recognises(const char *data, size_t size)
{
	return !memchr(data, '\0', size) || is_utf16(data, size);
}

bool collapsed_read(struct profile *profile, const char *data, size_t size,
		    GError **error)
{
	g_autoptr(GHashTable) symbols =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct reader reader = { profile, &profile_info(profile)->shown,
				 symbols, frames, .two_counts = true };
	g_autofree char *converted = NULL;

	if (starts_with(data, size, "<!DOCTYPE") ||
	    starts_with(data, size, "<?xml"))
		return fail(
			error,
			"a drawn flame graph cannot be read back; record with "
			"-f NAME.pb.gz or -f NAME.collapsed");
	if (is_utf16(data, size)) {
		converted = g_convert(data, (gssize)size, "UTF-8", "UTF-16",
				      NULL, &size, error);
		if (!converted)
			return false;
		if (memchr(converted, '\0', size))
			return fail(error,
				    "this UTF-16 text has a NUL character");
		data = converted;
	}
	profile_info(profile)->foreign = true;
	profile_info(profile)->absent.losses_unknown = true;
	return read_lines(&reader, data, size, error);
}
