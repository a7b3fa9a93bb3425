/* SPDX-License-Identifier: GPL-2.0 */
/* Names the frames that lie in a JVM's generated code. */
#ifndef KJSTACK_HOTSPOT_JAVA_H
#define KJSTACK_HOTSPOT_JAVA_H

#include "hotspot/jvm.h"
#include "profile/symbol.h"

struct java_names;

/* Borrows @jvm. Its caches stay bounded, and serve on after the JVM's exit. */
struct java_names *java_names_new(struct jvm *jvm);
void java_names_free(struct java_names *names);

/*
 * Appends to @symbols (struct symbol) what a compiled, interpreted, stub or class
 * frame stands for, innermost first. The strings last until the next call.
 * Returns false, and appends nothing, if the name is not certain.
 */
bool java_name_frame(struct java_names *names, const struct jstack_frame *frame,
		     GArray *symbols);

/* What lies behind a symbol of a Java method. */
struct java_scope {
	const struct java_method *method;
	const struct java_nmethod *nmethod; /* or NULL */
	uint32_t offset; /* into its scopes, if the pc has a record of its own */
};

/* For the @index-th symbol that the last call appended; it lasts as long. */
struct java_scope java_named_scope(const struct java_names *names,
				   size_t index);

/* Have the true callers of @frame, which was named last, just been frozen? */
bool java_named_after_yield(const struct java_names *names,
			    const struct jstack_frame *frame);

#endif
