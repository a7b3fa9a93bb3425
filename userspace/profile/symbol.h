/* SPDX-License-Identifier: GPL-2.0 */
/* A frame once it has a name. */
#ifndef KJSTACK_PROFILE_SYMBOL_H
#define KJSTACK_PROFILE_SYMBOL_H

#include <stdbool.h>
#include <stdint.h>

enum symbol_kind {
	SYMBOL_NATIVE,
	SYMBOL_KERNEL,
	SYMBOL_STUB,
	SYMBOL_INTERPRETED,
	SYMBOL_C1,
	SYMBOL_COMPILED, /* by C2 or JVMCI, or a native method's wrapper */
	SYMBOL_INLINED,
	SYMBOL_MARKER, /* [unknown], [truncated], [broken:...], [gap:...] */
	SYMBOL_JAVA,   /* read from a file that does not say how it ran */
	SYMBOL_ORIGIN, /* a process or a thread, drawn as a frame */
	SYMBOL_CLASS, /* what was allocated or waited for: the innermost frame */
	SYMBOL_KINDS
};

#define SYMBOL_NO_BCI (-1)

/* Strings are valid UTF-8, but may hold any character except NUL. */
struct symbol {
	const char *name;	/* "java/lang/Thread.run", "deflate" */
	const char *file;	/* "Thread.java", "libz.so.1", or NULL */
	const char *descriptor; /* "(I)V", or NULL */
	uint32_t line;		/* 0: not known */
	int32_t bci;
	enum symbol_kind kind;
};

static inline bool symbol_is_java(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_INTERPRETED ||
	       symbol->kind == SYMBOL_C1 || symbol->kind == SYMBOL_COMPILED ||
	       symbol->kind == SYMBOL_INLINED || symbol->kind == SYMBOL_JAVA;
}

#endif
