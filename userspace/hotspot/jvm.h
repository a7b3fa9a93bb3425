/* SPDX-License-Identifier: GPL-2.0 */
/* A live HotSpot, as seen through its exported vmStructs. */
#ifndef KJSTACK_HOTSPOT_JVM_H
#define KJSTACK_HOTSPOT_JVM_H

#include "elf/image.h"
#include "uapi/jstack.h"

struct jvm;

/* A JVM that is starting comes into being step by step. */
enum jvm_stage {
	JVM_LOADING,	/* libjvm is mapped, but there is no code heap yet */
	JVM_GENERATING, /* the layout is usable; stubs are still being made */
	JVM_RUNNING,	/* the interpreter and all the start-up stubs exist */
};

/* Does @image export vmStructs? */
bool jvm_is_hotspot(struct image *image);

/* Borrows @process. Reads nothing until jvm_refresh(). */
struct jvm *jvm_new(struct process *process, struct image *libjvm,
		    uint64_t bias);
void jvm_free(struct jvm *jvm);

/*
 * Catches up with the JVM, cheaply, and sets *@changed if the layout did. It
 * fails only for a layout that is unknown, and names the missing field.
 */
bool jvm_refresh(struct jvm *jvm, bool *changed, GError **error);
enum jvm_stage jvm_stage(const struct jvm *jvm);
/* NULL while JVM_LOADING. */
const struct jstack_hotspot *jvm_layout(const struct jvm *jvm);

/* Reads whole pages from now on, which pays if every thread is to be read. */
void jvm_read_densely(struct jvm *jvm);

struct process *jvm_process(const struct jvm *jvm);
/* "17.0.15+6", or NULL. */
const char *jvm_release(struct jvm *jvm);
/* 17, for that one. */
unsigned int jvm_feature_release(struct jvm *jvm);
/* The value of a boolean or integer -XX flag. */
bool jvm_flag(struct jvm *jvm, const char *name, int64_t *value);
/* Does the JIT record inlining between safepoints (DebugNonSafepoints)? */
bool jvm_inlining_is_exact(struct jvm *jvm);

#endif
