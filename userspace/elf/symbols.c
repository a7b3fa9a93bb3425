// SPDX-License-Identifier: GPL-2.0
#include "elf/symbols.h"

#include <string.h>

#include "elf/demangle.h"
#include "elf/sort.h"

/* How many aliases and inner functions may come between a function and a pc. */
#define MAX_NEIGHBOURS 64
/* Enough of two aliases to choose between them. */
#define MAX_COMPARED_BYTES 256

enum {
	DYNAMIC,
	FULL,
	NR_TABLES
};

struct table {
	GBytes *entries; /* Elf64_Sym */
	GBytes *strings;
};

struct symbols {
	struct table tables[NR_TABLES];
	uint64_t base;
	/* Starts count from @base; an item is entry * NR_TABLES + table. */
	struct placed *functions;
	size_t nr_functions;
	GHashTable *names; /* item to demangled name; NULL until indexed */
};

static struct table copy_table(const struct elf_file *file, uint32_t type)
{
	const Elf64_Shdr *section = elf_file_section_typed(file, type);

	return (struct table){
		.entries = elf_file_copy_section(file, section),
		.strings = elf_file_copy_section(
			file,
			section ? elf_file_section_at(file, section->sh_link) :
				  NULL),
	};
}

struct symbols *symbols_new(const struct elf_file *file,
			    const struct elf_file *debug)
{
	const Elf64_Phdr *first = elf_file_segment(file, PT_LOAD, 0);
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->tables[DYNAMIC] = copy_table(file, SHT_DYNSYM);
	symbols->tables[FULL] = copy_table(debug ? debug : file, SHT_SYMTAB);
	symbols->base = first ? first->p_vaddr : 0;
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	for (int i = 0; i < NR_TABLES; i++) {
		g_bytes_unref(symbols->tables[i].entries);
		g_bytes_unref(symbols->tables[i].strings);
	}
	g_clear_pointer(&symbols->names, g_hash_table_unref);
	g_free(symbols->functions);
	g_free(symbols);
}

bool symbols_equal(const struct symbols *a, const struct symbols *b)
{
	for (int i = 0; i < NR_TABLES; i++)
		if (!g_bytes_equal(a->tables[i].entries,
				   b->tables[i].entries) ||
		    !g_bytes_equal(a->tables[i].strings, b->tables[i].strings))
			return false;
	return a->base == b->base;
}

static bool has_address(const Elf64_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       ELF64_ST_TYPE(symbol->st_info) != STT_TLS;
}

static const Elf64_Sym *find_in(const struct table *table, const char *name)
{
	size_t size, length = strlen(name);
	const char *strings = g_bytes_get_data(table->strings, &size);

	if (!length || size <= length)
		return NULL;
	/* C++ names begin alike, so the end is the quicker to tell them by. */
	for (EACH_IN(Elf64_Sym, symbol, table->entries))
		if (symbol->st_name < size - length &&
		    !strings[symbol->st_name + length] &&
		    !memcmp(strings + symbol->st_name, name, length) &&
		    has_address(symbol))
			return symbol;
	return NULL;
}

bool symbols_find(const struct symbols *symbols, const char *name,
		  uint64_t *addr)
{
	for (int i = 0; i < NR_TABLES; i++) {
		const Elf64_Sym *symbol = find_in(&symbols->tables[i], name);

		if (symbol) {
			*addr = symbol->st_value;
			return true;
		}
	}
	return false;
}

static bool is_function(const Elf64_Sym *symbol)
{
	int type = ELF64_ST_TYPE(symbol->st_info);

	/* Assembly often gives a size but no type. */
	return (type == STT_FUNC || type == STT_GNU_IFUNC ||
		type == STT_NOTYPE) &&
	       symbol->st_size && has_address(symbol);
}

void symbols_mark_functions(const struct symbols *symbols, uint64_t addr,
			    size_t size, bool *starts)
{
	for (int i = 0; i < NR_TABLES; i++)
		for (EACH_IN(Elf64_Sym, symbol, symbols->tables[i].entries))
			if (is_function(symbol) &&
			    symbol->st_value - addr < size)
				starts[symbol->st_value - addr] = true;
}

bool symbols_are_musls(const struct symbols *symbols)
{
	/* The last stage of its dynamic linker. */
	return find_in(&symbols->tables[DYNAMIC], "__dls3");
}

void symbols_index(struct symbols *symbols)
{
	size_t bytes = 0, count = 0;
	struct placed *functions;

	if (symbols->names)
		return;
	for (int i = 0; i < NR_TABLES; i++)
		bytes += g_bytes_get_size(symbols->tables[i].entries);
	functions = g_new(struct placed, bytes / sizeof(Elf64_Sym));

	for (int i = 0; i < NR_TABLES; i++) {
		uint32_t item = i;

		for (EACH_IN(Elf64_Sym, symbol, symbols->tables[i].entries)) {
			uint64_t start = symbol->st_value - symbols->base;

			if (is_function(symbol) && start <= UINT32_MAX)
				functions[count++] =
					(struct placed){ start, item };
			item += NR_TABLES;
		}
	}
	sort_by_start(functions, count);
	symbols->functions = functions;
	symbols->nr_functions = count;
	symbols->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static const Elf64_Sym *entry_of(const struct symbols *symbols, uint32_t item)
{
	const Elf64_Sym *entries = g_bytes_get_data(
		symbols->tables[item % NR_TABLES].entries, NULL);

	return &entries[item / NR_TABLES];
}

static const char *raw_name(const struct symbols *symbols, uint32_t item)
{
	return elf_string(symbols->tables[item % NR_TABLES].strings,
			  entry_of(symbols, item)->st_name);
}

/* Of aliases, people know "read" best, not "__read" or "__libc_read". */
static size_t obscurity(const struct symbols *symbols, uint32_t item)
{
	const char *name = raw_name(symbols, item);
	size_t length = strnlen(name, MAX_COMPARED_BYTES), underscores = 0;

	while (underscores < length && name[underscores] == '_')
		underscores++;
	return underscores * MAX_COMPARED_BYTES + length;
}

static const struct placed *innermost(const struct symbols *symbols,
				      uint64_t offset)
{
	size_t count = count_starting_by(symbols->functions,
					 symbols->nr_functions, offset);
	const struct placed *best = NULL;

	for (size_t back = 1; back <= MIN(count, MAX_NEIGHBOURS); back++) {
		const struct placed *next = &symbols->functions[count - back];

		if (best && next->start != best->start)
			break;
		if (offset - next->start >=
			    entry_of(symbols, next->item)->st_size ||
		    !*raw_name(symbols, next->item))
			continue;
		if (!best || obscurity(symbols, next->item) <=
				     obscurity(symbols, best->item))
			best = next;
	}
	return best;
}

static const struct placed *function_at(struct symbols *symbols, uint64_t addr)
{
	symbols_index(symbols);
	return addr < symbols->base ? NULL :
				      innermost(symbols, addr - symbols->base);
}

bool symbols_function_extent(struct symbols *symbols, uint64_t addr,
			     uint64_t *start, uint64_t *size)
{
	const struct placed *function = function_at(symbols, addr);

	if (!function)
		return false;
	*start = symbols->base + function->start;
	*size = entry_of(symbols, function->item)->st_size;
	return true;
}

const char *symbols_function_at(struct symbols *symbols, uint64_t addr)
{
	const struct placed *function = function_at(symbols, addr);
	gpointer key;
	char *name;

	if (!function)
		return NULL;

	key = GUINT_TO_POINTER(function->item);
	name = g_hash_table_lookup(symbols->names, key);
	if (!name) {
		name = demangle(raw_name(symbols, function->item));
		g_hash_table_insert(symbols->names, key, name);
	}
	return name;
}
