// SPDX-License-Identifier: GPL-2.0
#include "formats/jfr_pools.h"

#include <string.h>

#include "util/byte_set.h"
#include "util/text.h"

/* The JDK's tools need some descriptor. This is async-profiler's for none. */
#define NO_DESCRIPTOR "()L;"

/* Up to Java, with the keys that async-profiler's converter takes for granted. */
static const char *const frame_types[] = {
	"Interpreted", "JIT compiled", "Inlined",     "Native",
	"C++",	       "Kernel",       "C1 compiled", "Java",
};

static const uint8_t frame_type_of[SYMBOL_KINDS] = {
	[SYMBOL_INTERPRETED] = 0, [SYMBOL_COMPILED] = 1, [SYMBOL_INLINED] = 2,
	[SYMBOL_STUB] = 3,	  [SYMBOL_MARKER] = 3,	 [SYMBOL_ORIGIN] = 3,
	[SYMBOL_CLASS] = 3,	  [SYMBOL_NATIVE] = 4,	 [SYMBOL_KERNEL] = 5,
	[SYMBOL_C1] = 6,	  [SYMBOL_JAVA] = 7,
};

struct pool {
	struct byte_set constants; /* the fields of each, encoded */
	uint32_t n_written;
};

/* Three numbers of 32 bits and a frame type, encoded. */
struct frame {
	uint8_t bytes[16];
	uint32_t size;
};

struct trace {
	uint32_t key;
	uint32_t class;
};

struct thread {
	const char *name; /* when @key was made: a profile may rename it */
	uint32_t key;
	uint32_t state;
};

/* What one profile's ids have become. Zeros: nothing yet. */
struct known {
	const struct profile *profile;
	GArray *frames;	 /* by symbol */
	GArray *traces;	 /* by call */
	GArray *threads; /* by origin */
	/* Symbols that differ only in their place or tier have one method. */
	struct byte_set methods;
	GArray *method_keys;
};

struct jfr_pools {
	struct pool pools[JFR_POOLS];
	GHashTable *by_profile;
	struct known *known; /* of the profile in use */
	GByteArray *value;   /* room for encoding a constant */
	unsigned int chunk_nr;
};

static struct known *known_new(const struct profile *profile)
{
	struct known *known = g_new(struct known, 1);

	*known = (struct known){
		.profile = profile,
		.frames = g_array_new(FALSE, TRUE, sizeof(struct frame)),
		.traces = g_array_new(FALSE, TRUE, sizeof(struct trace)),
		.threads = g_array_new(FALSE, TRUE, sizeof(struct thread)),
		.method_keys = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};
	byte_set_init(&known->methods);
	return known;
}

static void known_free(void *data)
{
	struct known *known = data;

	g_array_unref(known->frames);
	g_array_unref(known->traces);
	g_array_unref(known->threads);
	byte_set_clear(&known->methods);
	g_array_unref(known->method_keys);
	g_free(known);
}

struct jfr_pools *jfr_pools_new(unsigned int chunk_nr)
{
	struct jfr_pools *pools = g_new0(struct jfr_pools, 1);

	for (size_t type = 0; type < JFR_POOLS; type++)
		byte_set_init(&pools->pools[type].constants);
	pools->by_profile = g_hash_table_new_full(NULL, NULL, NULL, known_free);
	pools->value = g_byte_array_new();
	pools->chunk_nr = chunk_nr;
	for (size_t i = 0; i < G_N_ELEMENTS(frame_types); i++)
		jfr_pools_text(pools, JFR_FRAME_TYPE, frame_types[i]);
	return pools;
}

void jfr_pools_free(struct jfr_pools *pools)
{
	for (size_t type = 0; type < JFR_POOLS; type++)
		byte_set_clear(&pools->pools[type].constants);
	g_hash_table_unref(pools->by_profile);
	g_byte_array_unref(pools->value);
	g_free(pools);
}

/*
 * From JDK 14 on, the JDK's parser takes a key that the last chunk had to mean
 * the same again. So chunks have odd and even keys by turns.
 */
static uint32_t key_of(const struct jfr_pools *pools, enum jfr_type_id type,
		       uint32_t id)
{
	return type == JFR_FRAME_TYPE ? id : 2 * id + 1 + pools->chunk_nr % 2;
}

/* The key of the constant whose fields are encoded from @start to @end. */
static uint32_t intern(struct jfr_pools *pools, enum jfr_type_id type,
		       const uint8_t *start, const uint8_t *end)
{
	return key_of(pools, type,
		      byte_set_add(&pools->pools[type].constants, start,
				   end - start));
}

static uint32_t intern_array(struct jfr_pools *pools, enum jfr_type_id type,
			     const GByteArray *value)
{
	return intern(pools, type, value->data, value->data + value->len);
}

static uint32_t intern_numbers(struct jfr_pools *pools, enum jfr_type_id type,
			       const uint64_t *numbers, size_t count)
{
	uint8_t bytes[JFR_MAX_NUMBERS * JFR_NUMBER_BYTES];

	return intern(pools, type, bytes,
		      jfr_encode_all(bytes, numbers, count));
}

#define INTERN(pools, type, ...) \
	intern_numbers(pools, type, JFR_NUMBERS(__VA_ARGS__))

/* It lasts until the next call. */
static uint8_t *room_for(struct jfr_pools *pools, size_t size)
{
	if (size > pools->value->len)
		g_byte_array_set_size(pools->value, 2 * size);
	return pools->value->data;
}

uint32_t jfr_pools_text(struct jfr_pools *pools, enum jfr_type_id type,
			const char *text)
{
	g_autofree char *escaped = NULL;
	uint8_t *start, *end;
	size_t length;

	if (!text)
		return 0;
	escaped = text_is_plain(text) ? NULL : text_for_terminal(text);
	text = escaped ?: text;
	length = strlen(text);
	start = room_for(pools, 2 * JFR_NUMBER_BYTES + length);
	end = jfr_encode_all(start, JFR_NUMBERS(JFR_STRING_IS_UTF8, length));
	return intern(pools, type, start, mempcpy(end, text, length));
}

static uint32_t symbol_key(struct jfr_pools *pools, const char *text)
{
	return jfr_pools_text(pools, JFR_SYMBOL, text);
}

static uint32_t package_key(struct jfr_pools *pools, const char *class)
{
	const char *slash = strrchr(class, '/');
	g_autofree char *name = g_strndup(class, slash ? slash - class : 0);

	return INTERN(pools, JFR_PACKAGE,
		      symbol_key(pools, *name == '[' ? "" : name));
}

static uint32_t class_key(struct jfr_pools *pools, const char *name,
			  const char *source)
{
	return INTERN(pools, JFR_CLASS, 0, symbol_key(pools, name),
		      package_key(pools, name), 0, false,
		      symbol_key(pools, source));
}

/* Mission Control takes "[vdso]" for an array, and fails. So it is " [vdso]". */
static uint32_t plain_class_key(struct jfr_pools *pools, const char *name,
				const char *source)
{
	g_autofree char *safe = *name == '[' ? g_strconcat(" ", name, NULL) :
					       NULL;

	return class_key(pools, safe ?: name, source);
}

/* "long[]" is "[J" to the JVM, and "a/B[][]" is "[[La/B;". */
static char *jvm_class_name(const char *name)
{
	static const char *const primitives[] = { "Zboolean", "Bbyte",	"Cchar",
						  "Sshort",   "Iint",	"Jlong",
						  "Ffloat",   "Ddouble" };
	g_autofree char *element = g_strdup(name), *brackets = NULL;
	size_t length = strlen(name);

	while (length > 2 && !strcmp(element + length - 2, "[]"))
		element[length -= 2] = '\0';
	brackets = g_strnfill((strlen(name) - length) / 2, '[');
	if (!*brackets)
		return g_steal_pointer(&element);
	for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
		if (!strcmp(element, primitives[i] + 1))
			return g_strdup_printf("%s%c", brackets,
					       *primitives[i]);
	return g_strdup_printf("%sL%s;", brackets, element);
}

/* A function that is not Java has its library for a class. */
static uint32_t method_key(struct jfr_pools *pools, const struct symbol *symbol)
{
	const char *name = symbol->name, *descriptor = symbol->descriptor;
	const char *dot = symbol_is_java(symbol) ?
				  memrchr(name, '.', strcspn(name, "(")) :
				  NULL;
	g_autofree char *holder = dot ? g_strndup(name, dot - name) : NULL;
	uint32_t class = dot ? plain_class_key(pools, holder, symbol->file) :
			       plain_class_key(pools, symbol->file ?: "", NULL);

	if (!descriptor || *descriptor != '(' || !strchr(descriptor, ')'))
		descriptor = NO_DESCRIPTOR;
	return INTERN(pools, JFR_METHOD, class,
		      symbol_key(pools, dot ? dot + 1 : name),
		      symbol_key(pools, descriptor), 0, false);
}

/* A profile has one copy of each string, so their addresses tell methods apart. */
static uint32_t known_method_key(struct jfr_pools *pools,
				 const struct symbol *symbol)
{
	const uintptr_t method[] = { (uintptr_t)symbol->name,
				     (uintptr_t)symbol->file,
				     (uintptr_t)symbol->descriptor,
				     symbol_is_java(symbol) };
	GArray *keys = pools->known->method_keys;
	uint32_t id =
		byte_set_add(&pools->known->methods, method, sizeof(method));

	if (id == keys->len)
		g_array_append_vals(
			keys, &(uint32_t){ method_key(pools, symbol) }, 1);
	return g_array_index(keys, uint32_t, id);
}

static void encode_frame(struct jfr_pools *pools, uint32_t id,
			 struct frame *frame)
{
	const struct symbol *symbol =
		profile_symbol_at(pools->known->profile, id);
	uint32_t method = known_method_key(pools, symbol);
	uint32_t bci = symbol_is_java(symbol) ? (uint32_t)symbol->bci : 0;
	uint8_t *end = jfr_encode_all(frame->bytes,
				      JFR_NUMBERS(method, symbol->line, bci,
						  frame_type_of[symbol->kind]));

	frame->size = end - frame->bytes;
}

static bool is_cut_off(const struct profile *profile, uint32_t outermost)
{
	const char *name = profile_symbol_at(profile, outermost)->name;

	return *name == '[' && (!strcmp(name, "[truncated]") ||
				g_str_has_prefix(name, "[broken:"));
}

static uint32_t trace_key(struct jfr_pools *pools, uint32_t leaf)
{
	const struct profile *profile = pools->known->profile;
	const struct call *calls = profile_calls(profile);
	struct frame *frames = (struct frame *)pools->known->frames->data;
	uint32_t symbol = 0;
	uint8_t *start, *end;
	size_t depth = 0;

	for (uint32_t call = leaf; call; call = calls[call].caller, depth++) {
		symbol = calls[call].symbol;
		if (!frames[symbol].size)
			encode_frame(pools, symbol, &frames[symbol]);
	}
	start = room_for(pools,
			 2 * JFR_NUMBER_BYTES + depth * sizeof(frames->bytes));
	end = jfr_encode_all(start,
			     JFR_NUMBERS(depth && is_cut_off(profile, symbol),
					 depth));
	for (uint32_t call = leaf; call; call = calls[call].caller) {
		const struct frame *frame = &frames[calls[call].symbol];

		memcpy(end, frame->bytes, sizeof(frame->bytes));
		end += frame->size;
	}
	return intern(pools, JFR_STACK_TRACE, start, end);
}

static struct trace make_trace(struct jfr_pools *pools, uint32_t leaf)
{
	const struct profile *profile = pools->known->profile;
	const struct call *call = &profile_calls(profile)[leaf];
	const struct symbol *symbol =
		leaf ? profile_symbol_at(profile, call->symbol) : NULL;
	g_autofree char *name = NULL;
	uint32_t class;

	if (!symbol || symbol->kind != SYMBOL_CLASS)
		return (struct trace){ trace_key(pools, leaf) };
	name = jvm_class_name(symbol->name);
	class = strcmp(name, symbol->name) ? class_key(pools, name, NULL) :
					     plain_class_key(pools, name, NULL);
	return (struct trace){ trace_key(pools, call->caller), class };
}

/* Stock tools know of one process only. They show a thread's group, which names it. */
static uint32_t group_key(struct jfr_pools *pools, const struct origin *origin)
{
	g_autoptr(GString) name = g_string_new(origin->main	       ?:
						       origin->process ?:
						       "process");
	g_autoptr(GByteArray) value = g_byte_array_new();

	if (origin->pid)
		g_string_append_printf(name, " pid=%u", origin->pid);
	if (origin->container)
		g_string_append_printf(name, " container=%s",
				       origin->container);
	JFR_PUT(value, 0);
	jfr_put_text(value, name->str);
	return intern_array(pools, JFR_THREAD_GROUP, value);
}

static uint32_t thread_key(struct jfr_pools *pools, const struct origin *origin)
{
	g_autoptr(GByteArray) value = g_byte_array_new();

	jfr_put_text(value, origin->thread);
	JFR_PUT(value, origin->tid);
	jfr_put_text(value, origin->thread);
	JFR_PUT(value, 0, group_key(pools, origin), origin->pid,
		symbol_key(pools, origin->process),
		symbol_key(pools, origin->main),
		symbol_key(pools, origin->container));
	return intern_array(pools, JFR_THREAD, value);
}

/* The JDK's own states tell a park from a sleep or a wait, which a profile does not. */
static uint32_t state_key(struct jfr_pools *pools, const char *state)
{
	g_autofree char *name = g_strconcat(
		"STATE_", state ?: "RUNNABLE",
		g_strcmp0(state, "BLOCKED") ? "" : "_ON_MONITOR_ENTER", NULL);

	return jfr_pools_text(pools, JFR_THREAD_STATE, name);
}

void jfr_pools_use(struct jfr_pools *pools, const struct profile *profile)
{
	struct known *known = g_hash_table_lookup(pools->by_profile, profile);

	if (!known) {
		known = known_new(profile);
		g_hash_table_insert(pools->by_profile, (void *)profile, known);
	}
	g_array_set_size(known->frames, profile_n_symbols(profile));
	g_array_set_size(known->traces, profile_n_calls(profile));
	g_array_set_size(known->threads, profile_n_origins(profile));
	pools->known = known;
}

struct jfr_keys jfr_pools_stack(struct jfr_pools *pools, uint32_t stack)
{
	const struct known *known = pools->known;
	uint32_t leaf = profile_call_of(known->profile, stack);
	uint32_t id = profile_origin_of(known->profile, stack);
	const struct origin *origin = profile_origin_at(known->profile, id);
	struct thread *thread =
		&g_array_index(known->threads, struct thread, id);
	struct trace *trace = &g_array_index(known->traces, struct trace, leaf);

	if (!thread->key || thread->name != origin->thread)
		*thread = (struct thread){ origin->thread,
					   thread_key(pools, origin),
					   state_key(pools, origin->state) };
	if (!trace->key)
		*trace = make_trace(pools, leaf);
	return (struct jfr_keys){ trace->key, thread->key, thread->state,
				  trace->class };
}

static void take_pool(struct jfr_pools *pools, enum jfr_type_id type,
		      GByteArray *checkpoint)
{
	struct pool *pool = &pools->pools[type];
	struct byte_string **all = pool->constants.all;
	uint32_t count = pool->constants.count;
	size_t most = 0, before;
	uint8_t *end;

	JFR_PUT(checkpoint, type, count - pool->n_written);
	before = checkpoint->len;
	for (uint32_t id = pool->n_written; id < count; id++)
		most += JFR_NUMBER_BYTES + all[id]->size;
	end = g_byte_array_set_size(checkpoint, before + most)->data + before;
	for (uint32_t id = pool->n_written; id < count; id++)
		end = mempcpy(jfr_encode(end, key_of(pools, type, id)),
			      all[id]->bytes, all[id]->size);
	g_byte_array_set_size(checkpoint, end - checkpoint->data);
	pool->n_written = count;
}

static bool has_news(const struct pool *pool)
{
	return pool->n_written < pool->constants.count;
}

void jfr_pools_take(struct jfr_pools *pools, GByteArray *checkpoint)
{
	size_t n_pools = 0;

	for (size_t type = 0; type < JFR_POOLS; type++)
		n_pools += has_news(&pools->pools[type]);
	JFR_PUT(checkpoint, n_pools);
	for (size_t type = 0; type < JFR_POOLS; type++)
		if (has_news(&pools->pools[type]))
			take_pool(pools, type, checkpoint);
}
