// SPDX-License-Identifier: GPL-2.0
#include "method.h"

#include "memory.h"

#define ACC_NATIVE 0x100

static noinline bool learn_method(struct walk *w, struct walk_method *method,
				  u64 addr,
				  const struct walk_identity *identity)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 constant = identity->constant, code_size;
	u64 idnum =
		walk_field_value(identity->idnum, constant, vm->const_idnum);
	u64 hash = walk_field_value(identity->hash, identity->symbol,
				    vm->symbol_hash);
	u64 bytecodes = constant + vm->const_header_size;
	u32 id = JSTACK_METHOD_ID(hash, idnum);

	if (!vm->const_idnum.width ||
	    !walk_read_field(w, constant, vm->const_code_size, &code_size))
		return false;
	/*
	 * The fingerprint includes the Symbol's reference count. A change in that
	 * alone is no reason to wake the reader.
	 */
	if (method->addr != addr || method->id != id ||
	    method->bytecodes != bytecodes)
		w->novel = true;
	*method = (struct walk_method){
		.addr = addr,
		.bytecodes = bytecodes,
		.checked = w->id,
		.id = id,
		.code_size = code_size,
		.fingerprint = walk_method_fingerprint(w, identity),
	};
	return true;
}

bool walk_read_method(struct walk *w, u64 addr, struct walk_method *method)
{
	struct walk_identity identity;
	bool ok;

	if (!addr || addr % WORD || !walk_charge(w, 1))
		return false;
	walk_begin_peeks();
	ok = walk_peek_identity(w, addr, true, &identity);
	walk_end_peeks();
	if (!ok)
		return false;

	if (method->addr != addr ||
	    method->fingerprint != walk_method_fingerprint(w, &identity))
		return learn_method(w, method, addr, &identity);
	method->checked = w->id;
	return true;
}

u32 walk_class_id(struct walk *w, u64 klass)
{
	u64 symbol, hash;

	if (!w->vm || !walk_read_field(w, klass, w->vm->klass_name, &symbol) ||
	    !walk_read_field(w, symbol, w->vm->symbol_hash, &hash))
		return 0;
	return JSTACK_METHOD_ID(hash, 0);
}

/* A native method's locals are its parameters, whatever max_locals says. */
bool walk_read_geometry(struct walk *w, const struct walk_method *method,
			struct walk_geometry *geometry)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 flags, constant = method->bytecodes - vm->const_header_size;

	return walk_read_field(w, method->addr, vm->method_access_flags,
			       &flags) &&
	       walk_read_field(w, constant,
			       flags & ACC_NATIVE ? vm->const_parameters :
						    vm->const_max_locals,
			       &geometry->locals) &&
	       walk_read_field(w, constant, vm->const_max_stack,
			       &geometry->max_stack);
}
