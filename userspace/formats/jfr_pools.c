// SPDX-License-Identifier: GPL-2.0
#include "formats/jfr_pools.h"

#include <string.h>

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
	GHashTable *keys; /* by a constant's bytes */
	GByteArray *unwritten;
	uint32_t n_unwritten;
};

/* What one profile's ids have become. 0: nothing yet. */
struct known {
	GArray *methods; /* uint32_t, by symbol */
	GArray *stacks;	 /* struct jfr_keys */
};

struct jfr_pools {
	struct pool pools[JFR_POOLS];
	GHashTable *known; /* by profile */
	GArray *frames;
	unsigned int chunk_nr;
};

static void known_free(void *data)
{
	struct known *known = data;

	g_array_unref(known->methods);
	g_array_unref(known->stacks);
	g_free(known);
}

struct jfr_pools *jfr_pools_new(unsigned int chunk_nr)
{
	struct jfr_pools *pools = g_new0(struct jfr_pools, 1);
	struct pool *types = &pools->pools[JFR_FRAME_TYPE];

	for (size_t type = 0; type < JFR_POOLS; type++) {
		pools->pools[type].keys = g_hash_table_new_full(
			g_bytes_hash, g_bytes_equal,
			(GDestroyNotify)g_bytes_unref, NULL);
		pools->pools[type].unwritten = g_byte_array_new();
	}
	pools->known = g_hash_table_new_full(NULL, NULL, NULL, known_free);
	pools->frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	pools->chunk_nr = chunk_nr;
	for (; types->n_unwritten < G_N_ELEMENTS(frame_types);
	     types->n_unwritten++) {
		JFR_PUT(types->unwritten, types->n_unwritten);
		jfr_put_string(types->unwritten,
			       frame_types[types->n_unwritten]);
	}
	return pools;
}

void jfr_pools_free(struct jfr_pools *pools)
{
	for (size_t type = 0; type < JFR_POOLS; type++) {
		g_hash_table_unref(pools->pools[type].keys);
		g_byte_array_unref(pools->pools[type].unwritten);
	}
	g_hash_table_unref(pools->known);
	g_array_unref(pools->frames);
	g_free(pools);
}

/*
 * The key of the constant whose fields are @value, which is freed. From JDK 14
 * on, the JDK's parser takes a key that the last chunk had to mean the same
 * again. So chunks have odd and even keys by turns.
 */
static uint32_t intern(struct jfr_pools *pools, enum jfr_type_id type,
		       GByteArray *value)
{
	struct pool *pool = &pools->pools[type];
	g_autoptr(GBytes) bytes = g_bytes_new(value->data, value->len);
	guint key = GPOINTER_TO_UINT(g_hash_table_lookup(pool->keys, bytes));

	if (!key) {
		key = 2 * g_hash_table_size(pool->keys) + 1 +
		      pools->chunk_nr % 2;
		g_hash_table_insert(pool->keys, g_steal_pointer(&bytes),
				    GUINT_TO_POINTER(key));
		JFR_PUT(pool->unwritten, key);
		g_byte_array_append(pool->unwritten, value->data, value->len);
		pool->n_unwritten++;
	}
	g_byte_array_unref(value);
	return key;
}

uint32_t jfr_pools_text(struct jfr_pools *pools, enum jfr_type_id type,
			const char *text)
{
	GByteArray *value;

	if (!text)
		return 0;
	value = g_byte_array_new();
	jfr_put_text(value, text);
	return intern(pools, type, value);
}

static uint32_t symbol_key(struct jfr_pools *pools, const char *text)
{
	return jfr_pools_text(pools, JFR_SYMBOL, text);
}

static uint32_t package_key(struct jfr_pools *pools, const char *class)
{
	const char *slash = strrchr(class, '/');
	g_autofree char *name = g_strndup(class, slash ? slash - class : 0);
	GByteArray *value = g_byte_array_new();

	JFR_PUT(value, symbol_key(pools, *name == '[' ? "" : name));
	return intern(pools, JFR_PACKAGE, value);
}

static uint32_t class_key(struct jfr_pools *pools, const char *name,
			  const char *source)
{
	GByteArray *value = g_byte_array_new();

	JFR_PUT(value, 0, symbol_key(pools, name), package_key(pools, name), 0,
		false, symbol_key(pools, source));
	return intern(pools, JFR_CLASS, value);
}

/* Mission Control takes "[vdso]" for an array, and fails. So it is " [vdso]". */
static uint32_t plain_class_key(struct jfr_pools *pools, const char *name,
				const char *source)
{
	g_autofree char *safe =
		g_strconcat(*name == '[' ? " " : "", name, NULL);

	return class_key(pools, safe, source);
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
	GByteArray *value = g_byte_array_new();

	if (!descriptor || *descriptor != '(' || !strchr(descriptor, ')'))
		descriptor = NO_DESCRIPTOR;
	JFR_PUT(value, class, symbol_key(pools, dot ? dot + 1 : name),
		symbol_key(pools, descriptor), 0, false);
	return intern(pools, JFR_METHOD, value);
}

static uint32_t trace_key(struct jfr_pools *pools,
			  const struct profile *profile, GArray *methods,
			  const uint32_t *ids, size_t depth)
{
	const char *root =
		depth ? profile_symbol_at(profile, ids[depth - 1])->name : "";
	GByteArray *value = g_byte_array_sized_new(8 * depth + 64);

	JFR_PUT(value,
		!strcmp(root, "[truncated]") ||
			g_str_has_prefix(root, "[broken:"),
		depth);
	for (size_t i = 0; i < depth; i++) {
		const struct symbol *symbol =
			profile_symbol_at(profile, ids[i]);
		uint32_t *method = &g_array_index(methods, uint32_t, ids[i]);

		*method = *method ?: method_key(pools, symbol);
		JFR_PUT(value, *method, symbol->line,
			symbol_is_java(symbol) ? (uint32_t)symbol->bci : 0,
			frame_type_of[symbol->kind]);
	}
	return intern(pools, JFR_STACK_TRACE, value);
}

/* Stock tools know of one process only. They show a thread's group, which names it. */
static uint32_t group_key(struct jfr_pools *pools, const struct origin *origin)
{
	g_autoptr(GString) name = g_string_new(origin->main	       ?:
						       origin->process ?:
						       "process");
	GByteArray *value = g_byte_array_new();

	if (origin->pid)
		g_string_append_printf(name, " pid=%u", origin->pid);
	if (origin->container)
		g_string_append_printf(name, " container=%s",
				       origin->container);
	JFR_PUT(value, 0);
	jfr_put_text(value, name->str);
	return intern(pools, JFR_THREAD_GROUP, value);
}

static uint32_t thread_key(struct jfr_pools *pools, const struct origin *origin)
{
	GByteArray *value = g_byte_array_new();

	jfr_put_text(value, origin->thread);
	JFR_PUT(value, origin->tid);
	jfr_put_text(value, origin->thread);
	JFR_PUT(value, 0, group_key(pools, origin), origin->pid,
		symbol_key(pools, origin->process),
		symbol_key(pools, origin->main),
		symbol_key(pools, origin->container));
	return intern(pools, JFR_THREAD, value);
}

/* The JDK's own states tell a park from a sleep or a wait, which a profile does not. */
static uint32_t state_key(struct jfr_pools *pools, const char *state)
{
	g_autofree char *name = g_strconcat(
		"STATE_", state ?: "RUNNABLE",
		g_strcmp0(state, "BLOCKED") ? "" : "_ON_MONITOR_ENTER", NULL);

	return jfr_pools_text(pools, JFR_THREAD_STATE, name);
}

static struct known *known_of(struct jfr_pools *pools,
			      const struct profile *profile)
{
	struct known *known = g_hash_table_lookup(pools->known, profile);

	if (!known) {
		known = g_new(struct known, 1);
		known->methods = g_array_new(FALSE, TRUE, sizeof(uint32_t));
		known->stacks =
			g_array_new(FALSE, TRUE, sizeof(struct jfr_keys));
		g_hash_table_insert(pools->known, (void *)profile, known);
	}
	g_array_set_size(known->methods, profile_n_symbols(profile));
	g_array_set_size(known->stacks, profile_n_stacks(profile));
	return known;
}

struct jfr_keys jfr_pools_stack(struct jfr_pools *pools,
				const struct profile *profile, uint32_t stack)
{
	const struct origin *origin =
		profile_origin_at(profile, profile_origin_of(profile, stack));
	struct known *known = known_of(pools, profile);
	struct jfr_keys *keys =
		&g_array_index(known->stacks, struct jfr_keys, stack);
	const uint32_t *ids;
	size_t depth;

	if (!keys->thread || keys->thread_name != origin->thread)
		keys->thread = thread_key(pools, origin);
	keys->thread_name = origin->thread;
	if (keys->trace)
		return *keys;
	ids = profile_symbols_of(profile, stack, pools->frames);
	depth = pools->frames->len;
	if (depth && profile_symbol_at(profile, *ids)->kind == SYMBOL_CLASS) {
		const char *plain = profile_symbol_at(profile, *ids++)->name;
		g_autofree char *name = jvm_class_name(plain);

		keys->class = strcmp(name, plain) ?
				      class_key(pools, name, NULL) :
				      plain_class_key(pools, name, NULL);
		depth--;
	}
	keys->trace = trace_key(pools, profile, known->methods, ids, depth);
	keys->state = state_key(pools, origin->state);
	return *keys;
}

void jfr_pools_take(struct jfr_pools *pools, GByteArray *checkpoint)
{
	size_t n_pools = 0;

	for (size_t type = 0; type < JFR_POOLS; type++)
		n_pools += !!pools->pools[type].n_unwritten;
	JFR_PUT(checkpoint, n_pools);
	for (size_t type = 0; type < JFR_POOLS; type++) {
		struct pool *pool = &pools->pools[type];

		if (!pool->n_unwritten)
			continue;
		JFR_PUT(checkpoint, type, pool->n_unwritten);
		g_byte_array_append(checkpoint, pool->unwritten->data,
				    pool->unwritten->len);
		g_byte_array_set_size(pool->unwritten, 0);
		pool->n_unwritten = 0;
	}
}
