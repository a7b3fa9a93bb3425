// SPDX-License-Identifier: GPL-2.0
/*
 * A site that came from the map holds as long as the map does. One that came
 * from an nmethod is checked against it once in each walk, as the JVM frees and
 * reuses code. Anything else is worked out anew each time.
 */
#include "site.h"

#include "arch.h"
#include "memory.h"
#include "rule.h"
#include "scan.h"

static u8 native_kind(u32 rule)
{
	switch (rule) {
	case JSTACK_RULE_FRAME:
		return SITE_NATIVE;
	case JSTACK_RULE_ROOT:
		return SITE_ROOT;
	case JSTACK_RULE_SIGNAL:
		return SITE_SIGNAL;
	default:
		return SITE_BARE_NATIVE;
	}
}

static u8 generated_kind(u32 rule)
{
	switch (rule) {
	case JSTACK_RULE_FRAME:
		return SITE_STUB;
	case JSTACK_RULE_INTERPRETED:
		return SITE_INTERPRETED;
	case JSTACK_RULE_METHOD_ENTRY:
		return SITE_METHOD_ENTRY;
	default:
		return SITE_BARE_STUB;
	}
}

static u32 copy_rule(const struct walk_range *range, u64 pc,
		     struct walk_site *site)
{
	u64 start;
	const struct jstack_rule *rule = walk_find_rule(range, pc, &start);

	if (!rule)
		return JSTACK_RULE_NONE;
	site->shape = (struct walk_shape){ rule->sp, rule->pc, rule->fp };
	return rule->kind;
}

static bool describe_native(struct walk *w, struct walk_site *site,
			    enum walk_arrival arrival)
{
	/* A call that never returns may end its function. */
	u64 pc = site->frame.addr - (arrival != ARRIVED_INTERRUPTED);
	const struct walk_range *range = walk_find_range(w->request.map, pc);

	/* Only an entry frame leads out of Java. */
	if (!range || range->flags & JSTACK_RANGE_GENERATED ||
	    arrival == ARRIVED_FROM_JAVA)
		return false;
	site->kind = native_kind(copy_rule(range, pc, site));
	return true;
}

static __always_inline u32 read_fingerprint(struct walk *w, u64 block)
{
	u32 fingerprint;

	if (!walk_charge(w, 1))
		return 0;
	walk_begin_peeks();
	fingerprint = walk_peek_fingerprint(w, block);
	walk_end_peeks();
	return fingerprint;
}

static bool fingerprint_sees_header(const struct jstack_hotspot *vm)
{
	return vm->block_used.offset < WALK_HEADER_WORDS * WORD &&
	       vm->block_length.offset < WALK_HEADER_WORDS * WORD;
}

/* The block may have been freed or reused between its header and its fingerprint. */
static bool is_unchanged(struct walk *w, const struct walk_blob *blob)
{
	u64 used, id;

	return walk_read_field(w, blob->block, w->vm->block_used, &used) &&
	       used &&
	       walk_read_field(w, blob->block + w->vm->block_header_size,
			       w->vm->nmethod_compile_id, &id) &&
	       (u32)id == blob->compile_id;
}

static void describe_nmethod(struct walk *w, const struct walk_blob *blob,
			     enum walk_arrival arrival, struct walk_site *site)
{
	u64 pc = site->frame.addr;

	site->kind = SITE_COMPILED;
	site->shape = walk_record_shape(w->arch->sp, blob->frame_bytes);

	if (blob->frame_bytes < FRAME_RECORD) {
		/* A method handle intrinsic only jumps on, but for GC barriers. */
		if (arrival == ARRIVED_FROM_JAVA ||
		    !walk_scan_nmethod(w, blob, pc, arrival, SCAN_LONG,
				       &site->shape))
			site->kind = SITE_UNKNOWN;
	} else if (pc == blob->deopt_handler || pc == blob->deopt_mh_handler) {
		site->kind = SITE_DEOPTIMIZED;
	} else if (arrival == ARRIVED_FROM_JAVA) {
		site->kind = SITE_JAVA_CALL;
	} else if (pc >= blob->stubs) {
		site->flags = SITE_IN_STUB_SECTION;
	} else if (walk_scan_nmethod(w, blob, pc, arrival, SCAN_SHORT,
				     &site->shape) != SCAN_CERTAIN) {
		site->flags = SITE_SHAPE_ASSUMED;
	}
}

static bool describe_blob(struct walk *w, struct walk_site *site,
			  enum walk_arrival arrival)
{
	struct walk_blob blob;

	if (!walk_find_blob(w, site->frame.addr, &blob))
		return false;
	w->novel = true;
	if (!blob.is_nmethod) {
		site->kind = SITE_BARE_STUB;
		return false;
	}
	site->block = blob.block;
	site->fingerprint = read_fingerprint(w, blob.block);
	site->frame.id = blob.compile_id;
	site->code_bytes = blob.code_end - blob.block;
	describe_nmethod(w, &blob, arrival, site);
	return site->fingerprint && fingerprint_sees_header(w->vm) &&
	       is_unchanged(w, &blob);
}

static bool describe_generated(struct walk *w, struct walk_site *site,
			       enum walk_arrival arrival)
{
	const struct walk_range *range =
		walk_find_range(w->request.map, site->frame.addr);

	if (site->frame.addr == w->vm->call_stub_return) {
		site->kind = SITE_ENTRY;
	} else if (site->frame.addr == w->vm->continuation_barrier &&
		   arrival != ARRIVED_INTERRUPTED) {
		site->kind = SITE_THAW_BARRIER;
	} else if (range && walk_within(w->vm->continuation_barrier,
					range->start, range->end)) {
		site->kind = SITE_THAW_STUB;
	} else if (range && range->flags & JSTACK_RANGE_GENERATED) {
		site->kind = generated_kind(
			copy_rule(range, site->frame.addr, site));
		if (range->flags & JSTACK_RANGE_DEOPT)
			site->flags = SITE_REPLACES_FRAMES;
		if (site->kind == SITE_BARE_STUB &&
		    walk_in_interpreter(w, site->frame.addr))
			site->kind = SITE_BARE_INTERPRETER;
	} else if (walk_in_interpreter(w, site->frame.addr)) {
		site->kind = SITE_BARE_INTERPRETER;
	} else {
		return describe_blob(w, site, arrival);
	}
	return true;
}

static void remember(struct walk *w, const struct walk_site *site,
		     enum walk_arrival arrival)
{
	u64 pc = site->frame.addr;

	if (site->kind != SITE_JAVA_CALL)
		*walk_site_slot(w, pc, arrival) = *site;
	else if (pc - site->block == (u32)(pc - site->block))
		*walk_call_slot(w, pc) = (struct walk_call){
			.frame = site->frame,
			.block_distance = pc - site->block,
			.fingerprint = site->fingerprint,
			.checked = w->id,
			.frame_bytes = site->shape.sp.offset,
		};
}

static noinline const struct walk_site *make_site(struct walk *w, u64 pc,
						  enum walk_arrival arrival)
{
	struct walk_site *site = &w->uncached;
	bool lasting;

	*site = (struct walk_site){ .serial = w->map_serial, .checked = w->id };
	walk_set_frame(&site->frame, JSTACK_FRAME_COMPILED, pc, 0);
	if (walk_find_heap(w, pc))
		lasting = describe_generated(w, site, arrival);
	else
		lasting = describe_native(w, site, arrival);
	/* What was made without its reads must not outlive this walk. */
	if (lasting && w->fetches_left >= 0 && w->decodes_left >= 0)
		remember(w, site, arrival);
	return site;
}

/* The site, if it is remembered and still true; else NULL. */
static struct walk_site *recall_site(struct walk *w, u64 pc,
				     enum walk_arrival arrival)
{
	struct walk_site *slot = walk_site_slot(w, pc, arrival);

	if (slot->frame.addr != pc || slot->serial != w->map_serial)
		return NULL;
	if (!slot->block || slot->checked == w->id)
		return slot;
	if (read_fingerprint(w, slot->block) != slot->fingerprint)
		return NULL;
	slot->checked = w->id;
	return slot;
}

static bool check_call(struct walk *w, struct walk_call *call)
{
	bool is_there;

	if (!walk_charge(w, 1))
		return false;
	walk_begin_peeks();
	is_there = walk_peek_call(w, call);
	walk_end_peeks();
	return is_there;
}

/* The same for a Java call, which gives only its frame and that frame's size. */
static struct walk_site *recall_call(struct walk *w, u64 pc)
{
	struct walk_call *call = walk_call_slot(w, pc);

	if (call->frame.addr != pc ||
	    (call->checked != w->id && !check_call(w, call)))
		return NULL;
	w->uncached.kind = SITE_JAVA_CALL;
	w->uncached.frame = call->frame;
	w->uncached.shape.sp.offset = call->frame_bytes;
	return &w->uncached;
}

const struct walk_site *walk_resolve_site(struct walk *w, u64 pc,
					  enum walk_arrival arrival)
{
	const struct walk_site *site =
		arrival == ARRIVED_FROM_JAVA ? recall_call(w, pc) : NULL;

	return site ?: recall_site(w, pc, arrival) ?: make_site(w, pc, arrival);
}
