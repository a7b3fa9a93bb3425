// SPDX-License-Identifier: GPL-2.0
/* Reads lines of "frame;frame;frame COUNT". */
#include <string.h>

#include "formats/frame.h"
#include "formats/readers.h"

#define DIGITS "0123456789"
#define QUOTED_BYTES 60
#define BYTE_ORDER_MARK "\ufeff"
#define MAX_LINE_MIB 16
#define WINDOW ((size_t)4096)
/* Frames that differ may have one symbol, so the profile's limit is not enough. */
#define MAX_REMEMBERED_BYTES (32 << 20)

struct reader {
	struct profile *profile;
	struct shown_frames *shown;
	GHashTable *symbols; /* a frame's text to its id plus one */
	size_t remembered_bytes;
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
	reader->remembered_bytes += strlen(text) + 64;
	if (reader->remembered_bytes > MAX_REMEMBERED_BYTES) {
		g_hash_table_remove_all(reader->symbols);
		reader->remembered_bytes = 0;
	}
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

	if (*frame != '[' || end[-1] != ']')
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
	*stack = end + !!*end;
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

	frame_hide_semicolons(stack);
	if (!strcmp(stack, ";"))
		stack++;
	for (char *end = stack + strlen(stack), *mark = *stack ? end : NULL;
	     mark; end = mark) {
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

/* A sample with no stack, as profilers write for a failed walk, is " COUNT". */
static bool read_line(struct reader *reader, char *line, GError **error)
{
	bool indented = g_ascii_isspace(*line);
	char *word = last_word(g_strstrip(line));
	size_t length = strlen(line);
	double count;

	if (!*line || (!is_count(word) && *line == '#'))
		return true;
	if (!is_count(word))
		return fail(
			error,
			"'%s%s' does not end in a count; expected 'frame;frame COUNT'",
			length > QUOTED_BYTES ? "..." : "",
			line + length - MIN(length, QUOTED_BYTES));
	if (word == line && !indented)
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

/* Copies the next line into @line, without its end. False if there is none. */
static bool take_line(struct source *source, char newline, GString *line)
{
	const uint8_t *data, *stop = NULL;
	size_t size;

	g_string_truncate(line, 0);
	while (!stop && line->len <= MAX_LINE_MIB << 20 &&
	       (size = source_peek(source, WINDOW, &data))) {
		stop = memchr(data, newline, size);
		size = stop ? (size_t)(stop - data) : size;
		g_string_append_len(line, (const char *)data, (gssize)size);
		source_skip(source, size + !!stop);
	}
	return stop || line->len;
}

static bool check_line(const GString *line, GError **error)
{
	if (strlen(line->str) < line->len)
		return fail(
			error,
			"it has a NUL byte, so this is neither collapsed text, JFR nor a whole pprof file");
	return line->len <= MAX_LINE_MIB << 20 ||
	       fail(error, "it is longer than the limit of %d MiB",
		    MAX_LINE_MIB);
}

/* Lines end in LF or CRLF, or in CR if no LF is in sight. */
static char newline_of(struct source *source)
{
	const uint8_t *data;
	size_t size = source_peek(source, 1 << 20, &data);

	return size && !memchr(data, '\n', size) &&
			       memchr(data, '\r', size - 1) ?
		       '\r' :
		       '\n';
}

static bool read_lines(struct reader *reader, struct source *source,
		       GError **error)
{
	g_autoptr(GString) line = g_string_new(NULL);
	char newline = newline_of(source);

	for (size_t number = 1; !profile_is_full(reader->profile) &&
				take_line(source, newline, line);
	     number++) {
		/* On any line, since files get joined with cat. */
		size_t mark = g_str_has_prefix(line->str, BYTE_ORDER_MARK) ?
				      strlen(BYTE_ORDER_MARK) :
				      0;

		if (!source_check(source, error))
			return false;
		if (!check_line(line, error) ||
		    !read_line(reader, line->str + mark, error)) {
			g_prefix_error(error, "line %zu: ", number);
			return false;
		}
	}
	if (reader->two_counts && reader->n_stacks > 1)
		return fail(error,
			    "each line has two counts, as in a difference; "
			    "give the two profiles to kjstack diff instead");
	return source_check(source, error);
}

static bool read_utf16(struct reader *reader, struct source *source,
		       GError **error)
{
	g_autoptr(source_t) text = source_of_utf16(source, error);

	return text && read_lines(reader, text, error);
}

static bool starts_with(struct source *source, const char *magic)
{
	const uint8_t *data;

	return source_peek(source, strlen(magic), &data) == strlen(magic) &&
	       !memcmp(data, magic, strlen(magic));
}

bool collapsed_read(struct profile *profile, struct source *source,
		    GError **error)
{
	g_autoptr(GHashTable) symbols =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct reader reader = {
		.profile = profile,
		.shown = &profile_info(profile)->shown,
		.symbols = symbols,
		.frames = frames,
		.two_counts = true,
	};

	if (starts_with(source, "<!DOCTYPE") || starts_with(source, "<?xml"))
		return fail(
			error,
			"a drawn flame graph cannot be read back; record with "
			"-f NAME.pb.gz or -f NAME.collapsed");
	profile_info(profile)->foreign = true;
	profile_info(profile)->absent.losses_unknown = true;
	/* PowerShell's '>' writes UTF-16. */
	if (starts_with(source, "\xff\xfe") || starts_with(source, "\xfe\xff"))
		return read_utf16(&reader, source, error);
	return read_lines(&reader, source, error);
}
