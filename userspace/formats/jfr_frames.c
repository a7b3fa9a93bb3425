// SPDX-License-Identifier: GPL-2.0
/*
 * The JDK records only Java frames. async-profiler, and kjstack after it, spell
 * any other as a method with no true descriptor, whose class is its library.
 */
#include "formats/jfr_frames.h"

#include <string.h>

#include "formats/frame.h"
#include "formats/input.h"

#define MAX_REMEMBERED_BYTES (32 << 20)

/* All the strings are in @texts. */
struct method {
	const char *name;      /* on its own */
	const char *java_name; /* with its class */
	const char *class;
	const char *source_file;
	const char *descriptor;
	enum symbol_kind guess; /* from @name */
	bool is_whole;
};

/* Stacks spell their frames out, and equal bytes are the same frame. */
struct known_frame {
	const uint8_t *bytes;
	uint32_t size;
	uint32_t id;
};

struct jfr_frames {
	struct profile *profile;
	bool is_ours;
	GArray *ids;
	bool is_whole; /* no constant was missing from @ids */

	GHashTable *methods; /* by their place in the chunk */
	GHashTable *known;   /* a set of struct known_frame */
	GStringChunk *texts;
	size_t remembered_bytes;
};

static guint hash_frame(gconstpointer key)
{
	const struct known_frame *frame = key;
	guint hash = 0;

	for (uint32_t i = 0; i < frame->size; i++)
		hash = hash * 257 + frame->bytes[i];
	return hash;
}

static gboolean same_frame(gconstpointer left, gconstpointer right)
{
	const struct known_frame *a = left, *b = right;

	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

struct jfr_frames *jfr_frames_new(struct profile *profile, bool is_ours)
{
	struct jfr_frames *frames = g_new(struct jfr_frames, 1);

	*frames = (struct jfr_frames){
		.profile = profile,
		.is_ours = is_ours,
		.ids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.methods = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.known = g_hash_table_new_full(hash_frame, same_frame, g_free,
					       NULL),
		.texts = g_string_chunk_new(4096),
	};
	return frames;
}

void jfr_frames_free(struct jfr_frames *frames)
{
	g_array_unref(frames->ids);
	g_hash_table_unref(frames->methods);
	g_hash_table_unref(frames->known);
	g_string_chunk_free(frames->texts);
	g_free(frames);
}

/* Takes @text over. */
static const char *remember(struct jfr_frames *frames, char *text)
{
	g_autofree char *owned = text;

	if (!owned)
		return NULL;
	frames->remembered_bytes += strlen(owned);
	return g_string_chunk_insert(frames->texts, owned);
}

static char *plain_name(const struct jfr_frames *frames, const char *name,
			enum symbol_kind *guess)
{
	if (guess)
		*guess = *name == '[' ? SYMBOL_MARKER : SYMBOL_STUB;
	return frames->is_ours ? g_strdup(name) : frame_parse(name, guess);
}

/* We write " [vdso]", lest it be taken for an array. */
static char *without_guard(char *class)
{
	return class && g_str_has_prefix(class, " [") ? g_strchug(class) :
							class;
}

static void read_method(struct jfr_frames *frames, struct jfr_value value,
			struct method *method)
{
	struct jfr_value class = jfr_get(value, "type");
	g_autofree char *name = jfr_text(value, "name");
	g_autofree char *joined = NULL;

	method->is_whole = name && !class.dangling &&
			   !jfr_get(class, "name").dangling;
	if (!method->is_whole)
		return;
	method->class =
		remember(frames, without_guard(jfr_text(class, "name")));
	method->source_file = remember(frames, jfr_text(class, "sourceFile"));
	method->descriptor = remember(frames, jfr_text(value, "descriptor"));
	if (method->descriptor && g_str_has_suffix(method->descriptor, ")L;"))
		method->descriptor = NULL;
	joined = method->class ? g_strconcat(method->class, ".", name, NULL) :
				 g_strdup(name);
	method->java_name = remember(frames, plain_name(frames, joined, NULL));
	method->name = remember(frames, method->descriptor ?
						g_steal_pointer(&name) :
						plain_name(frames, name,
							   &method->guess));
}

static const struct method *method_of(struct jfr_frames *frames,
				      struct jfr_value value)
{
	struct method *method = g_hash_table_lookup(frames->methods, value.at);

	if (method)
		return method;
	frames->remembered_bytes += 2 * sizeof(*method);
	method = g_new0(struct method, 1);
	read_method(frames, value, method);
	g_hash_table_insert(frames->methods, (gpointer)value.at, method);
	return method;
}

/*
 * One more, "Native", is a native Java method to the JDK, C to async-profiler,
 * and a stub or a marker to kjstack.
 */
static enum symbol_kind kind_of(struct jfr_value frame,
				const struct method *method)
{
	static const char *const descriptions[] = {
		[SYMBOL_NATIVE] = "C++",
		[SYMBOL_KERNEL] = "Kernel",
		[SYMBOL_INTERPRETED] = "Interpreted",
		[SYMBOL_C1] = "C1 compiled",
		[SYMBOL_COMPILED] = "JIT compiled",
		[SYMBOL_INLINED] = "Inlined",
		[SYMBOL_JAVA] = "Java",
	};
	g_autofree char *description = jfr_text(frame, "type");

	for (size_t kind = 0; description && kind < G_N_ELEMENTS(descriptions);
	     kind++)
		if (!g_strcmp0(description, descriptions[kind]))
			return kind;
	if (method->descriptor)
		return SYMBOL_JAVA;
	return method->guess == SYMBOL_JAVA ? SYMBOL_NATIVE : method->guess;
}

static void add_symbol(struct jfr_frames *frames, const struct symbol *symbol)
{
	uint32_t id = profile_symbol(frames->profile, symbol);

	g_array_append_val(frames->ids, id);
}

static uint32_t last_id(const struct jfr_frames *frames)
{
	return g_array_index(frames->ids, uint32_t, frames->ids->len - 1);
}

static void add_named(struct jfr_frames *frames, const char *name,
		      enum symbol_kind kind)
{
	add_symbol(frames, &(struct symbol){ .name = name,
					     .bci = SYMBOL_NO_BCI,
					     .kind = kind });
}

static bool name_frame(struct jfr_frames *frames, struct jfr_value frame)
{
	const struct method *method =
		method_of(frames, jfr_get(frame, "method"));
	int64_t line = jfr_number(frame, "lineNumber");
	struct symbol symbol = {
		.name = method->name,
		.file = method->class,
		.line = MAX(line, 0),
		.bci = SYMBOL_NO_BCI,
	};

	if (!method->is_whole) {
		add_named(frames, "[unknown]", SYMBOL_MARKER);
		return false;
	}
	symbol.kind = kind_of(frame, method);
	if (symbol_is_java(&symbol)) {
		int32_t bci = (int32_t)jfr_number(frame, "bytecodeIndex");

		symbol.name = method->java_name;
		symbol.file = method->source_file;
		symbol.descriptor = method->descriptor;
		symbol.bci = MAX(bci, SYMBOL_NO_BCI);
	}
	add_symbol(frames, &symbol);
	return true;
}

static void forget_if_full(struct jfr_frames *frames)
{
	if (frames->remembered_bytes < MAX_REMEMBERED_BYTES)
		return;
	g_hash_table_remove_all(frames->methods);
	g_hash_table_remove_all(frames->known);
	g_string_chunk_clear(frames->texts);
	frames->remembered_bytes = 0;
}

static void add_frame(struct jfr_frames *frames, struct jfr_value frame,
		      size_t size)
{
	struct known_frame key = { frame.at, size };
	const struct known_frame *known =
		g_hash_table_lookup(frames->known, &key);

	if (known) {
		g_array_append_val(frames->ids, known->id);
		return;
	}
	forget_if_full(frames);
	if (!name_frame(frames, frame)) {
		frames->is_whole = false;
		return;
	}
	key.id = last_id(frames);
	frames->remembered_bytes += 3 * sizeof(key);
	g_hash_table_add(frames->known, g_memdup2(&key, sizeof(key)));
}

/* "[[J" gives "long[][]", and "[Lcom/shop/Order;" gives "com/shop/Order[]". */
static char *class_name(const struct jfr_frames *frames, const char *name)
{
	static const char *const primitives[] = { "Bbyte",   "Cchar",
						  "Ddouble", "Ffloat",
						  "Iint",    "Jlong",
						  "Sshort",  "Zboolean" };
	size_t rank = strspn(name, "[");
	const char *element = name + rank;
	g_autofree char *bare = NULL, *plain = NULL;
	GString *text;

	if (rank && *element == 'L')
		element = bare =
			g_strndup(element + 1, strcspn(element + 1, ";"));
	for (size_t i = 0; rank && !bare && i < G_N_ELEMENTS(primitives); i++)
		if (name[rank] == *primitives[i])
			element = primitives[i] + 1;
	plain = plain_name(frames, element, NULL);
	text = g_string_new(plain);
	while (rank--)
		g_string_append(text, "[]");
	return g_string_free(text, FALSE);
}

static void add_class(struct jfr_frames *frames, struct jfr_value class)
{
	g_autofree char *raw = jfr_text(class, "name");
	g_autofree char *name = raw ? without_guard(class_name(frames, raw)) :
				      NULL;

	frames->is_whole &= raw != NULL;
	if (name)
		add_named(frames, name, SYMBOL_CLASS);
	else
		add_named(frames, "[unknown]", SYMBOL_MARKER);
}

static bool says_truncated(const struct jfr_frames *frames)
{
	return frames->ids->len &&
	       !strcmp(profile_symbol_at(frames->profile, last_id(frames))->name,
		       "[truncated]");
}

const GArray *jfr_frames_of(struct jfr_frames *frames, struct jfr_value class,
			    struct jfr_value trace, bool must_be_whole)
{
	struct jfr_value next;
	size_t depth = jfr_get_array(trace, "frames", &next);

	g_array_set_size(frames->ids, 0);
	frames->is_whole = !trace.dangling;
	if (class.at || class.dangling)
		add_class(frames, class);
	for (size_t i = 0; i < MIN(depth, INPUT_MAX_DEPTH); i++) {
		struct jfr_value frame = next;

		jfr_next_element(&next);
		add_frame(frames, frame, next.at - frame.at);
	}
	if (!depth && !frames->is_ours)
		add_named(frames, "[unknown]", SYMBOL_MARKER);
	/* Ours sets the flag for a broken walk too, whose marker says why. */
	if (((jfr_number(trace, "truncated") && !frames->is_ours) ||
	     depth > INPUT_MAX_DEPTH) &&
	    !says_truncated(frames))
		add_named(frames, "[truncated]", SYMBOL_MARKER);
	return frames->is_whole || !must_be_whole ? frames->ids : NULL;
}
