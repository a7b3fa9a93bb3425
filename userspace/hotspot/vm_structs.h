/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables of fields, types and constants that HotSpot exports for its
 * Serviceability Agent. A name is "Type::field", or several with '|' between
 * them, of which the first that exists counts.
 */
#ifndef KJSTACK_HOTSPOT_VM_STRUCTS_H
#define KJSTACK_HOTSPOT_VM_STRUCTS_H

#include "elf/image.h"
#include "uapi/jstack.h"

struct vm_structs;

/* NULL if the tables cannot be read, as before libjvm is relocated. */
struct vm_structs *vm_structs_read(struct process *process,
				   struct image *libjvm, uint64_t bias);
void vm_structs_free(struct vm_structs *structs);
/* Static initialisers fill the tables in. Are they still as they were read? */
bool vm_structs_are_current(struct vm_structs *structs,
			    struct process *process);

bool vm_has(const struct vm_structs *structs, const char *name);
/* A static field's address, a type's size, or a constant; else 0. */
uint64_t vm_value(const struct vm_structs *structs, const char *name);
/* The C++ type of a non-static field, or NULL. */
const char *vm_type(const struct vm_structs *structs, const char *name);

enum vm_kind {
	VM_UNSIGNED, /* struct jstack_field: a number or a pointer */
	VM_SIGNED,   /* struct jstack_field */
	VM_PLACE,  /* struct jstack_field: a pointer, or a distance if narrow */
	VM_OFFSET, /* uint16_t: where a member starts; or a type's size */
	VM_VALUE,  /* uint64_t: as vm_value() gives */
};

/* Says what goes into the member at @offset of some structure of ours. */
struct vm_binding {
	const char *name;
	size_t offset;
	enum vm_kind kind;
	bool optional; /* if absent, the member is left alone */
};

/* Fails at the first that is needed and absent, and names it. */
bool vm_bind(const struct vm_structs *structs,
	     const struct vm_binding *bindings, size_t count, void *to,
	     GError **error);
/* Reports that the layout is unknown for want of @name. */
bool vm_fail_missing(GError **error, const char *name);

#endif
