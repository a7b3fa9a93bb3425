// SPDX-License-Identifier: GPL-2.0
#include "formats/frame.h"

#include <string.h>

#include "formats/label.h"

/*
 * What differs from run to run in a hidden class's name: Foo$$Lambda$7/1234567
 * (JDK 8), Foo$$Lambda$7/0x7f01 (to 20), Foo$$Lambda/0x7f01, LambdaForm$MH/0x7f01.
 * JVMTI puts '.' for that '/', and HotSpot's own symbols '+'.
 */
#define RUN_SPECIFIC                                                       \
	"(?<=\\$\\$Lambda)(\\$\\d+)?([/.+](0x[0-9a-f]+|\\d+))?(?=[.:]|$)|" \
	"LambdaForm\\$[A-Z]+\\K[/.]\\d+(?=[.:])|"                          \
	"(?<=\\w)[/.+]0x[0-9a-f]{8,16}(?=\\.|::)"

/* package/Class.method, or package.Class.method; but not lib.so or fn.cold. */
#define JAVA_METHOD                                             \
	"^([^/\\s(<:]+/)+[^/.\\s]+\\.(?!so\\b)[^/.]+(\\(.*)?$|" \
	"^([\\w$]+\\.)*[A-Z][\\w$]*\\.(?!(cold|part|isra|constprop|so)\\b)[\\w$<>]+([(:@].*)?$"

/* The blobs that async-profiler names. */
#define STUB \
	"^(Interpreter|call_stub|[iv]table stub|I2C/C2I adapters|StubRoutines.*)$"

enum {
	REGEX_RUN_SPECIFIC,
	REGEX_JAVA_METHOD,
	REGEX_STUB,
	REGEXES
};

static const GRegex *regex(unsigned int which)
{
	static const char *const patterns[REGEXES] = { RUN_SPECIFIC,
						       JAVA_METHOD, STUB };
	static GRegex *compiled[REGEXES];

	if (!compiled[which])
		compiled[which] = g_regex_new(patterns[which], 0, 0, NULL);
	return compiled[which];
}

static bool take_suffix(char *name, enum symbol_kind *kind)
{
	for (*kind = SYMBOL_NATIVE; *kind < SYMBOL_MARKER; (*kind)++) {
		const char *suffix = label_suffix(*kind, true);

		if (*suffix && g_str_has_suffix(name, suffix) &&
		    strlen(name) > strlen(suffix)) {
			name[strlen(name) - strlen(suffix)] = '\0';
			return true;
		}
	}
	return false;
}

/* The kind picks the colour and lets -s act; no count depends on it. */
static enum symbol_kind guess_kind(const char *name)
{
	if (*name == '[' && g_str_has_suffix(name, "]") &&
	    strcmp(name, "[vdso]") != 0)
		return SYMBOL_MARKER;
	if (g_regex_match(regex(REGEX_STUB), name, 0, NULL))
		return SYMBOL_STUB;
	if (g_regex_match(regex(REGEX_JAVA_METHOD), name, 0, NULL))
		return SYMBOL_JAVA;
	return SYMBOL_NATIVE;
}

char *frame_parse(const char *text, enum symbol_kind *kind)
{
	g_autofree char *valid =
		g_utf8_make_valid(*text ? text : "[unknown]", -1);
	bool has_kind = take_suffix(valid, kind);
	char *name = g_regex_replace_literal(regex(REGEX_RUN_SPECIFIC), valid,
					     -1, 0, "", 0, NULL);

	name = name ?: g_steal_pointer(&valid);
	if (!has_kind)
		*kind = guess_kind(name);
	return name;
}
