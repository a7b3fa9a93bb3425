// SPDX-License-Identifier: GPL-2.0
#include "formats/frame.h"

#include <string.h>

#include "formats/label.h"

/*
 * What differs from run to run in a hidden class's name: Foo$$Lambda$7/1234567
 * (JDK 8), Foo$$Lambda$7/0x7f01 (to 20), Foo$$Lambda/0x7f01, LambdaForm$MH/0x7f01.
 * JVMTI puts '.' for that '/', and HotSpot's own symbols '+'. JFR adds a hash.
 */
#define ADDRESS "[/.+]0x[0-9a-f]{8,16}([/.]\\d+)?"
#define RUN_SPECIFIC                                                           \
	"(?<=\\$\\$Lambda)(\\$\\d+)?([/.+](0x[0-9a-f]+|\\d+)){0,2}(?=[.:]|$)|" \
	"LambdaForm\\$[A-Z]+\\K[/.]\\d+(?=[.:])|"                              \
	"(?<=\\w)" ADDRESS "(?=\\.|::)"

/*
 * The JDK's reflection and proxies; CGLIB, in Spring and Guice too; Byte Buddy,
 * in Hibernate and Mockito too; Javassist.
 */
#define GENERATED                                                                                          \
	"(Generated\\w*Accessor|\\$Proxy|\\bjdk[/.]proxy)\\K\\d+\\b|"                                      \
	"\\$\\$\\w*(CGLIB|ByGuice|FastClass)\\$\\$\\K-?[0-9a-f]+(_\\d+)?\\b|"                              \
	"\\bCGLIB\\$[\\w$]+\\$\\K\\d+\\b|"                                                                 \
	"\\$(ByteBuddy|HibernateProxy|MockitoMock|auxiliary|accessor|original)\\$\\K[[:alnum:]]{7,10}\\b|" \
	"_\\$\\$_(jvst|javassist)\\K[0-9a-f_]+"

/* A perf map's Lpackage/Class;::method, once that ';' is a ':'. */
#define PERF_MAP "(^|->)L?([^\\s:>]+):::"

/* package/Class.method, or package.Class.method; but not lib.so or fn.cold. */
#define JAVA_METHOD                                             \
	"^([^/\\s(<:]+/)+[^/.\\s]+\\.(?!so\\b)[^/.]+(\\(.*)?$|" \
	"^([\\w$]+\\.)*[A-Z][\\w$]*\\.(?!(cold|part|isra|constprop|so)\\b)[\\w$<>]+([(:@].*)?$"

/* The blobs that async-profiler names. */
#define STUB \
	"^(Interpreter|call_stub|[iv]table stub|I2C/C2I adapters|StubRoutines.*)$"

enum {
	REGEX_RUN_SPECIFIC,
	REGEX_GENERATED,
	REGEX_PERF_MAP,
	REGEX_JAVA_METHOD,
	REGEX_STUB,
	REGEXES
};

static const GRegex *regex(unsigned int which)
{
	static const char *const patterns[REGEXES] = { RUN_SPECIFIC, GENERATED,
						       PERF_MAP, JAVA_METHOD,
						       STUB };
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

/* Frees @text. A match fails only past PCRE's limits, and then changes nothing. */
static char *replace(unsigned int which, char *text, const char *replacement)
{
	char *result = g_regex_replace(regex(which), text, -1, 0, replacement,
				       0, NULL);

	if (!result)
		return text;
	g_free(text);
	return result;
}

char *frame_parse(const char *text, enum symbol_kind *kind)
{
	char *name = g_utf8_make_valid(*text ? text : "[unknown]", -1);
	bool has_kind = !kind || take_suffix(name, kind);

	if (strstr(name, ":::"))
		name = replace(REGEX_PERF_MAP, name, "\\1\\2.");
	if (strstr(name, "Lambda") || strstr(name, "0x"))
		name = replace(REGEX_RUN_SPECIFIC, name, "");
	if (!has_kind)
		*kind = guess_kind(name);
	return name;
}

char *frame_without_numbers(const char *name)
{
	return replace(REGEX_GENERATED, g_strdup(name), "");
}

/* Past one type of a JVM descriptor, or NULL. */
static char *skip_type(char *at)
{
	at += strspn(at, "[");
	if (*at != 'L')
		return *at && strchr("BCDFIJSVZ", *at) ? at + 1 : NULL;
	at += strcspn(at, ";()| ");
	return *at == ';' ? at + 1 : NULL;
}

/* Gives the descriptor that may start at @start async-profiler's '|' for ';'. */
static void hide_in_descriptor(char *start)
{
	char *end = start + 1;

	while (end && *end != ')')
		end = skip_type(end);
	end = end ? skip_type(end + 1) : NULL;
	/* Before another frame's name, the last one has to serve as a separator. */
	if (end && *end && *end != ';' && !g_str_has_prefix(end, "_["))
		end--;
	for (; end && start < end; start++)
		if (*start == ';')
			*start = '|';
}

void frame_hide_semicolons(char *stack)
{
	for (char *at = stack; (at = strchr(at, '(')); at++)
		hide_in_descriptor(at);
	for (char *at = stack; (at = strstr(at, ";::")); at++) {
		char *class = at;

		while (class > stack && !strchr(";:> ", class[-1]))
			class --;
		if (*class == 'L')
			*at = ':';
	}
}
