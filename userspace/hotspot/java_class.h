/* SPDX-License-Identifier: GPL-2.0 */
/* What a method's name takes from its class. */
#ifndef KJSTACK_HOTSPOT_JAVA_CLASS_H
#define KJSTACK_HOTSPOT_JAVA_CLASS_H

#include "hotspot/jvm.h"

struct java_class {
	char *name;	   /* the same in every run */
	char *file;	   /* or NULL */
	uint16_t hash;	   /* of its name's Symbol */
	bool is_permanent; /* it is never unloaded */
};

struct java_classes;

struct java_classes *java_classes_new(struct jvm *jvm);
void java_classes_free(struct java_classes *classes);
size_t java_classes_bytes(const struct java_classes *classes);

/* The class that owns the ConstantPool, or NULL. It lasts until the next call. */
const struct java_class *java_class_of(struct java_classes *classes,
				       uint64_t pool);

/*
 * "long[]" or "com/shop/Order", to be freed; or NULL if @klass may no longer be
 * the one whose JSTACK_FRAME_CLASS had @id.
 */
char *java_class_sampled(struct java_classes *classes, uint64_t klass,
			 uint32_t id);

#endif
