// SPDX-License-Identifier: GPL-2.0
/* A JVM's -XX flags. */
#include <errno.h>
#include <string.h>

#include "hotspot/inlining.h"
#include "hotspot/internal.h"

#define INLINING_FLAG "DebugNonSafepoints"
#define MAX_FLAGS 8192
#define ORIGIN_MASK 0xf /* of JVMFlag::_flags; 0 if it has its default */

struct flag_table {
	uint64_t first;
	uint64_t count;
	uint16_t stride;
	struct jstack_field name;
	struct jstack_field addr;
	struct jstack_field type;
	struct jstack_field flags;
};

struct flag {
	uint64_t addr;
	struct jstack_field value;
	bool is_default;
};

/* clang-format off */
#define NEED(member, kind, name) \
	{ "JVMFlag" name "|Flag" name, offsetof(struct flag_table, member), VM_##kind, false }

static const struct vm_binding bindings[] = {
	NEED(first, VALUE, "::flags"),
	NEED(count, VALUE, "::numFlags"),
	NEED(stride, OFFSET, ""),
	NEED(name, UNSIGNED, "::_name"),
	NEED(addr, UNSIGNED, "::_addr"),
	NEED(type, UNSIGNED, "::_type"),
	NEED(flags, UNSIGNED, "::_flags"),
};

/* A flag has its type's name until 15, and then its index here. */
static const struct {
	const char *name;
	struct jstack_field value;
} types[] = {
	{ "bool",	{ 0, 1, 0 } },
	{ "int",	{ 0, 4, JSTACK_FIELD_SIGNED } },
	{ "uint",	{ 0, 4, 0 } },
	{ "intx",	{ 0, 8, 0 } },
	{ "uintx",	{ 0, 8, 0 } },
	{ "uint64_t",	{ 0, 8, 0 } },
	{ "size_t",	{ 0, 8, 0 } },
};
/* clang-format on */

static size_t type_of(struct memory *memory, const struct flag_table *table,
		      uint64_t entry)
{
	uint64_t type = memory_field(memory, entry, table->type);
	char name[16];
	size_t i = 0;

	if (table->type.width < sizeof(uint64_t))
		return type;
	memory_text(memory, type, name, sizeof(name));
	while (i < G_N_ELEMENTS(types) && strcmp(name, types[i].name) != 0)
		i++;
	return i;
}

static void add_flag(GHashTable *flags, struct memory *memory,
		     const struct flag_table *table, uint64_t entry)
{
	size_t type = type_of(memory, table, entry);
	struct flag flag;
	char name[64];

	if (type >= G_N_ELEMENTS(types) ||
	    !memory_text(memory, memory_field(memory, entry, table->name), name,
			 sizeof(name)))
		return;
	flag = (struct flag){
		.addr = memory_field(memory, entry, table->addr),
		.value = types[type].value,
		.is_default = !(memory_field(memory, entry, table->flags) &
				ORIGIN_MASK),
	};
	g_hash_table_insert(flags, g_strdup(name),
			    g_memdup2(&flag, sizeof(flag)));
}

static GHashTable *read_flags(struct jvm *jvm)
{
	GHashTable *flags =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct flag_table table;
	struct memory *memory;
	uint64_t first, count;

	if (!vm_bind(jvm->structs, bindings, G_N_ELEMENTS(bindings), &table,
		     NULL))
		return flags;
	memory = memory_new(jvm->process, MEMORY_DENSE);
	first = memory_word(memory, table.first);
	count = memory_word(memory, table.count);
	for (size_t i = 0; i < MIN(count, MAX_FLAGS); i++)
		add_flag(flags, memory, &table, first + i * table.stride);
	memory_free(memory);
	return flags;
}

static const struct flag *find_flag(struct jvm *jvm, const char *name)
{
	if (jvm->stage == JVM_LOADING)
		return NULL;
	if (!jvm->flags)
		jvm->flags = read_flags(jvm);
	return g_hash_table_lookup(jvm->flags, name);
}

bool jvm_flag(struct jvm *jvm, const char *name, int64_t *value)
{
	const struct flag *flag = find_flag(jvm, name);
	uint64_t now;

	if (!flag)
		return false;
	memory_forget(jvm->memory);
	now = jvm_field(jvm, flag->addr, flag->value);
	if (memory_failed(jvm->memory))
		return false;
	*value = (int64_t)now;
	return true;
}

/* An agent that listens for compiled methods turns the flag's default on. */
static bool agent_watches_compiler(struct jvm *jvm)
{
	static const char symbol[] =
		"_ZN11JvmtiExport33_should_post_compiled_method_loadE";
	uint64_t addr;

	return image_find_symbol(jvm->libjvm, symbol, &addr) &&
	       memory_number(jvm->memory, jvm->bias + addr, 1);
}

bool jvm_inlining_is_exact(struct jvm *jvm)
{
	int64_t on;

	if (!jvm_flag(jvm, INLINING_FLAG, &on))
		return false;
	return on || (find_flag(jvm, INLINING_FLAG)->is_default &&
		      agent_watches_compiler(jvm));
}

bool jvm_make_inlining_exact(struct jvm *jvm, GError **error)
{
	const struct flag *flag = find_flag(jvm, INLINING_FLAG);
	pid_t pid = process_pid(jvm->process);
	uint64_t symbol;
	int64_t on;

	if (!jvm_flag(jvm, INLINING_FLAG, &on) || flag->value.width != 1 ||
	    on > 1 ||
	    (image_find_symbol(jvm->libjvm, INLINING_FLAG, &symbol) &&
	     flag->addr != jvm->bias + symbol))
		return fail(error,
			    "JVM %d has no boolean flag " INLINING_FLAG
			    ", so --exact-inlining leaves it alone",
			    pid);
	if (on || process_write_byte(jvm->process, flag->addr, true))
		return true;
	return fail(error, "--exact-inlining cannot write to JVM %d: %s%s", pid,
		    g_strerror(errno),
		    errno == EACCES ?
			    "; run as root, or with CAP_DAC_OVERRIDE" :
			    "");
}

/* The JVM notes where a flag's value came from, and the write leaves that alone. */
bool jvm_inlining_was_made_exact(struct jvm *jvm)
{
	int64_t on;

	return jvm_flag(jvm, INLINING_FLAG, &on) && on &&
	       find_flag(jvm, INLINING_FLAG)->is_default;
}
