// SPDX-License-Identifier: GPL-2.0
#include "method.h"

#include "memory.h"

#define ACC_NATIVE 0x100

static bool follow(struct walk *w, u64 object, struct jstack_field field,
		   u64 *next)
{
	return object && object % WORD == 0 &&
	       walk_read_field(w, object, field, next);
}

bool walk_read_method(struct walk *w, u64 addr, struct walk_method *method)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 constant, pool, klass, name, hash, idnum, code_size;
	u32 id;

	if (!follow(w, addr, vm->method_const, &constant) ||
	    !follow(w, constant, vm->const_pool, &pool) ||
	    !follow(w, pool, vm->pool_holder, &klass) ||
	    !follow(w, klass, vm->klass_name, &name) ||
	    !walk_read_field(w, name, vm->symbol_hash, &hash) ||
	    !walk_read_field(w, constant, vm->const_idnum, &idnum) ||
	    !walk_read_field(w, constant, vm->const_code_size, &code_size))
		return false;

	id = JSTACK_METHOD_ID(hash, idnum);
	if (method->addr != addr || method->id != id)
		w->novel = true;
	*method = (struct walk_method){
		.addr = addr,
		.bytecodes = constant + vm->const_header_size,
		.checked = w->id,
		.id = id,
		.code_size = code_size,
	};
	return true;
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
