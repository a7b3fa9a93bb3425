/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk needs to know of a HotSpot Method. */
#ifndef JSTACK_UNWIND_METHOD_H
#define JSTACK_UNWIND_METHOD_H

#include "peek.h"

/* In words. */
struct walk_geometry {
	u64 locals;
	u64 max_stack;
};

/* What tells a Method from another at its address. */
struct walk_identity {
	u64 constant; /* its ConstMethod */
	u64 idnum;    /* the word that holds it */
	u64 symbol;   /* its class's name */
	u64 hash;     /* the word that holds that name's, or 0 */
};

bool walk_read_method(struct walk *w, u64 addr, struct walk_method *method);
bool walk_read_geometry(struct walk *w, const struct walk_method *method,
			struct walk_geometry *geometry);

static __always_inline struct walk_method *walk_method_slot(struct walk *w,
							    u64 addr)
{
	return w->methods + walk_hash(addr, WALK_METHOD_BITS);
}

static __always_inline bool walk_peek_link(void *host, u64 *object,
					   struct jstack_field pointer,
					   bool is_new)
{
	return walk_peek(host, object, *object + pointer.offset, 1) &&
	       (!is_new || (*object && *object % WORD == 0));
}

/*
 * A method that @is_new may be any word at all, so each link must look like a
 * pointer. For a known one, the fingerprint asks more than that.
 */
static __always_inline bool walk_peek_identity(struct walk *w, u64 addr,
					       bool is_new,
					       struct walk_identity *identity)
{
	const struct jstack_hotspot *vm = w->vm;
	void *host = w->request.host;

	if (!walk_peek_link(host, &addr, vm->method_const, is_new) ||
	    !walk_peek(host, &identity->idnum, addr + vm->const_idnum.offset,
		       1))
		return false;
	identity->constant = addr;
	if (!walk_peek_link(host, &addr, vm->const_pool, is_new) ||
	    !walk_peek_link(host, &addr, vm->pool_holder, is_new) ||
	    !walk_peek_link(host, &addr, vm->klass_name, is_new))
		return false;
	identity->symbol = addr;
	/* The JVM may never have touched that page of its class data archive. */
	if (!walk_peek(host, &identity->hash, addr + vm->symbol_hash.offset, 1))
		identity->hash = 0;
	return true;
}

static __always_inline u32 walk_method_fingerprint(
	const struct walk *w, const struct walk_identity *identity)
{
	return walk_fingerprint(w, identity->constant, identity->idnum,
				identity->hash);
}

/* It stands apart since kernels zero @identity, which would cost every frame. */
static __always_inline bool walk_peek_is_method(struct walk *w, u64 addr,
						u32 fingerprint)
{
	struct walk_identity identity;

	return walk_peek_identity(w, addr, false, &identity) &&
	       walk_method_fingerprint(w, &identity) == fingerprint;
}

/*
 * Does @slot tell the truth about @addr? This is for a run of peeks. Classes are
 * unloaded and their memory reused, so a method is read once in each walk.
 */
static __always_inline bool walk_peek_method(struct walk *w,
					     struct walk_method *slot, u64 addr)
{
	if (unlikely(slot->addr != addr))
		return false;
	if (likely(slot->checked == w->id))
		return true;
	if (!walk_peek_is_method(w, addr, slot->fingerprint))
		return false;
	slot->checked = w->id;
	return true;
}

static inline const struct walk_method *walk_method(struct walk *w, u64 addr)
{
	struct walk_method *method = walk_method_slot(w, addr);

	if (method->addr == addr && method->checked == w->id)
		return method;
	return walk_read_method(w, addr, method) ? method : NULL;
}

#endif
