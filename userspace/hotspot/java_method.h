/* SPDX-License-Identifier: GPL-2.0 */
/* Java methods' names and line numbers, read from a Method and remembered. */
#ifndef KJSTACK_HOTSPOT_JAVA_METHOD_H
#define KJSTACK_HOTSPOT_JAVA_METHOD_H

#include "hotspot/jvm.h"

struct java_line {
	uint16_t bci;
	uint16_t line;
};

struct java_method {
	uint64_t addr;
	char *name; /* "java/lang/Thread.run" */
	char *descriptor;
	char *file;  /* or NULL */
	uint32_t id; /* JSTACK_METHOD_ID */
	uint16_t code_size;
	bool is_native;
	uint32_t nr_lines;
	struct java_line *lines;
};

/* Owns every method that it has returned. */
struct java_methods;

struct java_methods *java_methods_new(struct jvm *jvm);
void java_methods_free(struct java_methods *methods);
size_t java_methods_bytes(const struct java_methods *methods);

struct java_classes *java_methods_classes(struct java_methods *methods);

/* What is at @addr now, or NULL. The caller has called memory_forget(). */
const struct java_method *java_method_now(struct java_methods *methods,
					  uint64_t addr);
/* What was at @addr when a sample saw @id there, or NULL. */
const struct java_method *java_method_sampled(struct java_methods *methods,
					      uint64_t addr, uint32_t id);

/* 0 if not known. */
uint32_t java_method_line(const struct java_method *method, uint32_t bci);

#endif
