/* SPDX-License-Identifier: GPL-2.0 */
/* The type descriptors of class files, such as "J" and "[Ljava/lang/String;". */
#ifndef KJSTACK_HOTSPOT_DESCRIPTOR_H
#define KJSTACK_HOTSPOT_DESCRIPTOR_H

/* Where the type that starts a descriptor ends, or NULL if there is none. */
const char *descriptor_skip(const char *descriptor);
/* That type as Java writes it, "java.lang.String[]", to be freed; or NULL. */
char *descriptor_type_name(const char *descriptor);

/* In the order of the store instructions. */
enum slot_kind {
	SLOT_INT,
	SLOT_LONG,
	SLOT_FLOAT,
	SLOT_DOUBLE,
	SLOT_REFERENCE
};

/* That of the type which starts a descriptor. */
enum slot_kind slot_kind_of(const char *descriptor);

static inline unsigned int slot_width(enum slot_kind kind)
{
	return kind == SLOT_LONG || kind == SLOT_DOUBLE ? 2 : 1;
}

#endif
