// SPDX-License-Identifier: GPL-2.0
#include "hotspot/inlining.h"

#include "hotspot/internal.h"
#include "hotspot/java_nmethod.h"

static bool count_oop_maps(struct jvm *jvm, uint64_t blob, uint32_t *count)
{
	/* The set became immutable in 9. */
	const char *name = "ImmutableOopMapSet::_count|OopMapSet::_om_count";
	uint64_t set = jvm_member(jvm, blob, "CodeBlob::_oop_maps");

	*count = set ? memory_number(jvm->memory,
				     set + vm_value(jvm->structs, name), 4) :
		       0;
	return vm_has(jvm->structs, name);
}

/* Every safepoint has an oop map, and without the flag nothing else has a scope. */
bool jvm_frame_is_approximate(struct jvm *jvm, const struct jstack_frame *frame)
{
	struct java_nmethod *nmethod;
	uint32_t oop_maps, scopes = 0;
	bool is_approximate;

	memory_forget(jvm->memory);
	nmethod = java_nmethod_read(jvm, frame->addr, frame->id);
	if (!nmethod)
		return false;
	for (uint32_t i = 0; i < nmethod->nr_records; i++)
		scopes += !!nmethod->records[i].scope;
	is_approximate = nmethod->nr_records &&
			 count_oop_maps(jvm, nmethod->addr, &oop_maps) &&
			 scopes <= oop_maps &&
			 java_nmethod_is_live(jvm, nmethod);
	java_nmethod_free(nmethod);
	return is_approximate;
}
