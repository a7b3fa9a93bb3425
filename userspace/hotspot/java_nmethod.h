/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of a compiled method's debug data: which scopes each pc is in. */
#ifndef KJSTACK_HOTSPOT_JAVA_NMETHOD_H
#define KJSTACK_HOTSPOT_JAVA_NMETHOD_H

#include "hotspot/java_method.h"

/* Its pc_offset is where the code that it describes ends. */
struct pc_record {
	int32_t pc_offset;
	uint32_t scope; /* an offset into the scopes; 0: none */
};

struct method_slot {
	uint64_t addr;			  /* a Method, or other metadata */
	const struct java_method *method; /* NULL until a scope needs it */
};

struct java_nmethod {
	uint64_t addr;
	uint64_t block_length;
	uint64_t code_start;
	uint64_t code_end;
	uint32_t compile_id;
	int32_t body_start; /* from code_start: after the prologue */
	int32_t body_end;   /* where the stubs begin */
	bool by_c1;
	struct method_slot physical;

	struct pc_record *records;
	uint8_t *scopes;
	struct method_slot *slots;
	uint32_t nr_records;
	uint32_t scopes_size;
	uint32_t nr_slots;
	GArray *exits; /* int32_t offsets of its return instructions, or NULL */
};

/* Copies the nmethod at @pc. Nothing is certain until java_nmethod_is_live(). */
struct java_nmethod *java_nmethod_read(struct jvm *jvm, uint64_t pc,
				       uint32_t compile_id);
void java_nmethod_free(struct java_nmethod *nmethod);
size_t java_nmethod_bytes(const struct java_nmethod *nmethod);

/*
 * Is it still there? If so it was all along, and kept its methods alive, so
 * whatever was read through it before this call is true.
 */
bool java_nmethod_is_live(struct jvm *jvm, const struct java_nmethod *nmethod);

/*
 * The innermost scope at a frame's pc, or 0 if only the physical method is
 * known. Unless the pc has a record of its own (*@is_exact), it may read the
 * code, and then sets @nmethod->exits.
 */
uint32_t java_nmethod_scope(struct jvm *jvm, struct java_nmethod *nmethod,
			    const struct jstack_frame *frame, bool *is_exact);

#endif
