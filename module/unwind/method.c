// SPDX-License-Identifier: GPL-2.0
#include "method.h"

#include "memory.h"

#define ACC_NATIVE 0x100

#define READS_PER_METHOD 4

/* Gives 0 once a link of the chain cannot be read. */
static inline u64 follow(struct walk *w, u64 object,
			 struct jstack_field pointer)
{
	struct walk_word next = { 0 };

	if (object && object % WORD == 0)
		next = walk_word_at(w, object + pointer.offset);
	return next.ok ? next.value : 0;
}

bool walk_read_method(struct walk *w, u64 addr, struct walk_method *method)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 constant, name, hash, idnum, code_size;
	u32 id;

	if (!walk_charge(w, READS_PER_METHOD))
		return false;
	constant = follow(w, addr, vm->method_const);
	name = follow(w,
		      follow(w, follow(w, constant, vm->const_pool),
			     vm->pool_holder),
		      vm->klass_name);
	if (!name || !walk_read_field(w, constant, vm->const_idnum, &idnum))
		return false;
	/* The JVM may never have touched that page of its class data archive. */
	if (!walk_read_field(w, name, vm->symbol_hash, &hash))
		hash = 0;

	id = JSTACK_METHOD_ID(hash, idnum);
	if (method->addr == addr && method->id == id &&
	    method->bytecodes == constant + vm->const_header_size) {
		method->checked = w->id;
		return true;
	}
	if (!walk_read_field(w, constant, vm->const_code_size, &code_size))
		return false;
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
