// SPDX-License-Identifier: GPL-2.0
#include "formats/filter.h"

#include <string.h>

#include "formats/label.h"
#include "util/error.h"

/* What is true of a frame, and so of any stack that holds it. */
enum trait {
	TRAIT_INCLUDED = 1 << 0,
	TRAIT_EXCLUDED = 1 << 1,
};

static char *dotted(const char *text)
{
	return g_strdelimit(g_strdup(text), "/", '.');
}

/* People write a package with dots, and the JVM with slashes. */
static bool any_matches(char **patterns, const char *text)
{
	g_autofree char *name = patterns ? dotted(text) : NULL;

	for (; patterns && *patterns; patterns++) {
		g_autofree char *pattern = dotted(*patterns);

		if (g_pattern_match_simple(pattern, name))
			return true;
	}
	return false;
}

static uint8_t text_traits(const char *text,
			   const struct output_options *options)
{
	if (!text)
		return 0;
	return (any_matches(options->include, text) ? TRAIT_INCLUDED : 0) |
	       (any_matches(options->exclude, text) ? TRAIT_EXCLUDED : 0);
}

/* A pattern may give the plain name, or the name as it is shown. */
static uint8_t symbol_traits(const struct symbol *symbol,
			     const struct output_options *options)
{
	g_autofree char *label = label_symbol(symbol, options);
	g_autofree char *suffixed = g_strconcat(
		label, label_suffix(symbol->kind, options->annotate), NULL);

	return text_traits(symbol->name, options) |
	       text_traits(label, options) | text_traits(suffixed, options);
}

/* As in asprof, a thread's name can match only where it is a frame. */
static uint8_t origin_traits(const struct origin *origin,
			     const struct output_options *options)
{
	const char *names[ORIGIN_PARTS] = {
		[PART_PROCESS] = label_process(origin, options),
		[PART_CONTAINER] = origin->container,
		[PART_THREAD] = origin->thread,
		[PART_STATE] = origin->state,
	};
	uint8_t traits = options->include ? 0 : TRAIT_INCLUDED;

	for (enum origin_part part = 0; part < ORIGIN_PARTS; part++) {
		g_autofree char *label = label_origin(origin, part, options);

		if (label)
			traits |= text_traits(label, options) |
				  text_traits(names[part], options);
	}
	return traits;
}

bool *filter_rejects(const struct profile *profile,
		     const struct output_options *options)
{
	g_autofree uint8_t *of_symbol =
		g_new0(uint8_t, profile_n_symbols(profile));
	g_autofree uint8_t *of_origin =
		g_new0(uint8_t, profile_n_origins(profile));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	bool *rejected = g_new0(bool, profile_n_stacks(profile));

	if (!options->include && !options->exclude)
		return rejected;
	for (uint32_t id = 0; id < profile_n_symbols(profile); id++)
		of_symbol[id] =
			symbol_traits(profile_symbol_at(profile, id), options);
	for (uint32_t id = 0; id < profile_n_origins(profile); id++)
		of_origin[id] =
			origin_traits(profile_origin_at(profile, id), options);
	for (uint32_t id = 0; id < profile_n_stacks(profile); id++) {
		const uint32_t *symbols =
			profile_symbols_of(profile, id, frames);
		uint8_t traits = of_origin[profile_origin_of(profile, id)];

		for (guint i = 0; i < frames->len; i++)
			traits |= of_symbol[symbols[i]];
		rejected[id] = traits != TRAIT_INCLUDED;
	}
	return rejected;
}

bool filter_keeps_any(const struct profile *profile,
		      const struct output_options *options)
{
	g_autofree bool *rejected = filter_rejects(profile, options);

	for (uint32_t id = 0; id < profile_n_stacks(profile); id++)
		if (!rejected[id])
			return true;
	return false;
}

void filter_explain(const struct profile *profile,
		    const struct output_options *options)
{
	struct output_options only_include = *options;
	g_autofree char *patterns = NULL;

	if ((!options->include && !options->exclude) ||
	    !profile_n_stacks(profile) || filter_keeps_any(profile, options))
		return;
	only_include.exclude = NULL;
	if (filter_keeps_any(profile, &only_include)) {
		patterns = g_strjoinv("' -X '", options->exclude);
		notice("-X '%s' leaves out every stack%s", patterns,
		       options->include ? " that -I keeps" : "");
		return;
	}
	patterns = g_strjoinv("' -I '", options->include);
	notice("no frame matches -I '%s'. A pattern is a whole name with * and ?, not a regular "
	       "expression, as in '*HashMap*' or 'org.h2.*'; a thread's name matches only with -t",
	       patterns);
}
