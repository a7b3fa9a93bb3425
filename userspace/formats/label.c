// SPDX-License-Identifier: GPL-2.0
#include "formats/label.h"

#include <string.h>

/* Packages end in '/', or in '.' where other tools wrote the name. */
static const char *without_package(const char *name)
{
	const char *class = name, *method = name;

	for (const char *at = name; *at && *at != '('; at++) {
		if (*at == '/' || *at == '.') {
			class = method;
			method = at + 1;
		}
	}
	return class;
}

static const char *simple_name(const struct symbol *symbol)
{
	if (symbol->kind == SYMBOL_CLASS)
		return basename(symbol->name);
	return symbol_is_java(symbol) ? without_package(symbol->name) :
					symbol->name;
}

char *label_symbol(const struct symbol *symbol,
		   const struct output_options *options)
{
	bool java = symbol_is_java(symbol);
	GString *text = g_string_new(NULL);

	if (options->libraries && symbol->kind == SYMBOL_NATIVE &&
	    symbol->file && strcmp(symbol->file, symbol->name) != 0)
		g_string_printf(text, "%s`", symbol->file);
	g_string_append(text,
			options->simple ? simple_name(symbol) : symbol->name);
	if (options->signatures && symbol->descriptor)
		g_string_append(text, symbol->descriptor);
	if (options->lines && symbol->line)
		g_string_append_printf(text, ":%u", symbol->line);
	if (options->bci && java && symbol->bci != SYMBOL_NO_BCI)
		g_string_append_printf(text, "@%d", symbol->bci);
	if (!text->len)
		g_string_assign(text, "[unknown]");
	return g_string_free(text, FALSE);
}

const char *label_suffix(enum symbol_kind kind, bool annotate)
{
	static const char *const suffixes[SYMBOL_KINDS] = {
		[SYMBOL_KERNEL] = "_[k]",  [SYMBOL_INTERPRETED] = "_[0]",
		[SYMBOL_C1] = "_[1]",	   [SYMBOL_COMPILED] = "_[j]",
		[SYMBOL_INLINED] = "_[i]",
	};

	return annotate || kind == SYMBOL_KERNEL ? suffixes[kind] ?: "" : "";
}

static char *numbered(const char *name, const char *key, uint32_t number)
{
	if (!number)
		return name ? g_strdup_printf("[%s]", name) : NULL;
	if (!name)
		return g_strdup_printf("[%s=%u]", key, number);
	return g_strdup_printf("[%s %s=%u]", name, key, number);
}

/* "GC Thread#3" gives "[GC Thread#]"; the 1 of "G1" and "C1" is no number. */
static char *pool_of(const char *thread)
{
	GString *pool = g_string_new("[");

	for (const char *at = thread; *at;) {
		size_t digits = strspn(at, "0123456789");

		if (!digits || (at == thread + 1 && g_ascii_isupper(*thread) &&
				at[digits] == ' ')) {
			g_string_append_c(pool, *at++);
			continue;
		}
		if (pool->str[pool->len - 1] != '#')
			g_string_append_c(pool, '#');
		at += digits;
	}
	return g_string_free(g_string_append_c(pool, ']'), FALSE);
}

const char *label_process(const struct origin *origin,
			  const struct output_options *options)
{
	return options->group_processes && origin->main ? origin->main :
							  origin->process;
}

char *label_origin(const struct origin *origin, enum origin_part part,
		   const struct output_options *options)
{
	uint32_t pid = options->without_ids ? 0 : origin->pid;
	uint32_t tid = options->without_ids ? 0 : origin->tid;

	if (part == PART_PROCESS && options->group_processes)
		return numbered(label_process(origin, options), NULL, 0);
	if (part == PART_PROCESS && options->processes)
		return numbered(origin->process, "pid", pid);
	if (part == PART_CONTAINER && options->containers && origin->container)
		return g_strdup_printf("[container=%s]", origin->container);
	if (part == PART_THREAD && options->group_threads)
		return origin->thread || tid ?
			       pool_of(origin->thread ?: "unnamed") :
			       NULL;
	if (part == PART_THREAD && options->threads)
		return numbered(origin->thread, "tid", tid);
	if (part == PART_STATE && options->states)
		return numbered(origin->state, NULL, 0);
	return NULL;
}
