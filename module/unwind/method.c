// SPDX-License-Identifier: GPL-2.0
#include "method.h"

#include "memory.h"
#include "peek.h"

#define ACC_NATIVE 0x100

#define READS_PER_METHOD 3

/* Fails on a pointer that cannot be one, without the cost of a fault. */
static __always_inline bool follow(void *host, u64 *object,
				   struct jstack_field pointer)
{
	return walk_peek(host, object, *object + pointer.offset, 1) &&
	       *object && *object % WORD == 0;
}

static __always_inline bool peek_field(void *host, u64 object,
				       struct jstack_field field, u64 *value)
{
	if (!field.width || !walk_peek(host, value, object + field.offset, 1))
		return false;
	*value = walk_field_value(*value, object, field);
	return true;
}

/* Gives the method's ConstMethod, or 0. */
static __always_inline u64 peek_identity(struct walk *w, u64 method, u32 *id)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 constant = method, link, hash, idnum;
	void *host = w->request.host;

	if (!follow(host, &constant, vm->method_const) ||
	    !peek_field(host, constant, vm->const_idnum, &idnum))
		return 0;
	link = constant;
	if (!follow(host, &link, vm->const_pool) ||
	    !follow(host, &link, vm->pool_holder) ||
	    !follow(host, &link, vm->klass_name))
		return 0;
	/* The JVM may never have touched that page of its class data archive. */
	if (!peek_field(host, link, vm->symbol_hash, &hash))
		hash = 0;
	*id = JSTACK_METHOD_ID(hash, idnum);
	return constant;
}

static noinline bool learn_method(struct walk *w, struct walk_method *method,
				  u64 addr, u64 constant, u32 id)
{
	u64 code_size;

	if (!walk_read_field(w, constant, w->vm->const_code_size, &code_size))
		return false;
	w->novel = true;
	*method = (struct walk_method){
		.addr = addr,
		.bytecodes = constant + w->vm->const_header_size,
		.checked = w->id,
		.id = id,
		.code_size = code_size,
	};
	return true;
}

bool walk_read_method(struct walk *w, u64 addr, struct walk_method *method)
{
	u64 constant;
	u32 id;

	if (!addr || addr % WORD || !walk_charge(w, READS_PER_METHOD) ||
	    !walk_begin_peeks(w->request.host, addr))
		return false;
	constant = peek_identity(w, addr, &id);
	walk_end_peeks(w->request.host);
	if (!constant)
		return false;

	if (method->addr != addr || method->id != id ||
	    method->bytecodes != constant + w->vm->const_header_size)
		return learn_method(w, method, addr, constant, id);
	method->checked = w->id;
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
