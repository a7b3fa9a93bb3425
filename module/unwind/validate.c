// SPDX-License-Identifier: GPL-2.0
#include "validate.h"

#define MIN_SEGMENT_SHIFT 4
#define MAX_SEGMENT_SHIFT 16
#define MAX_OOP_SHIFT 8 /* objects are aligned to at most 256 bytes */
#define LOWEST_SLOT (-16)
#define LOWEST_FIXED_SLOT (-3)

#define FIELD_AT(name) offsetof(struct jstack_hotspot, name)

static bool is_register(u8 number, enum jstack_arch arch)
{
	return number < (arch == JSTACK_ARCH_X86_64 ? 16 : JSTACK_NR_REGS);
}

static bool is_zero(const struct jstack_value *value)
{
	return !value->offset && !value->addend && !value->base &&
	       !value->deref;
}

static bool is_computable(const struct jstack_value *value,
			  enum jstack_arch arch)
{
	if (value->base != JSTACK_BASE_CFA && !is_register(value->base, arch))
		return false;
	return value->deref ? value->deref == 1 : !value->addend;
}

static bool is_lost(const struct jstack_value *value)
{
	return value->base == JSTACK_BASE_LOST && !value->offset &&
	       !value->addend && !value->deref;
}

static const char *validate_rule(const struct jstack_rule *rule,
				 enum jstack_arch arch)
{
	if (rule->kind > JSTACK_RULE_LEAF_STUB)
		return "a rule is of an unknown kind";
	if (rule->reserved)
		return "a rule's reserved field is set";

	if (rule->kind != JSTACK_RULE_FRAME &&
	    rule->kind != JSTACK_RULE_METHOD_ENTRY) {
		if (is_zero(&rule->sp) && is_zero(&rule->pc) &&
		    is_zero(&rule->fp))
			return NULL;
		return "a rule has values that its kind does not take";
	}

	if (rule->sp.base == JSTACK_BASE_CFA || !is_computable(&rule->sp, arch))
		return "a rule's sp is not valid";
	if (!is_computable(&rule->pc, arch))
		return "a rule's pc is not valid";
	if (!is_lost(&rule->fp) && !is_computable(&rule->fp, arch))
		return "a rule's fp is not valid";
	return NULL;
}

const char *validate_table(const struct walk_table *table,
			   enum jstack_arch arch)
{
	const struct jstack_row *rows = table->rows;

	if (!table->nr_rows || !table->nr_rules)
		return "a table is empty";

	for (u32 i = 0; i < table->nr_rules; i++) {
		const char *fault = validate_rule(&table->rules[i], arch);

		if (fault)
			return fault;
	}

	for (u32 i = 0; i < table->nr_rows; i++) {
		if (rows[i].rule >= table->nr_rules)
			return "a row's rule does not exist";
		if (i && rows[i].start <= rows[i - 1].start)
			return "rows are not sorted";
	}
	return NULL;
}

const char *validate_ranges(const struct jstack_range *ranges, u32 count,
			    u64 limit)
{
	for (u32 i = 0; i < count; i++) {
		const struct jstack_range *range = &ranges[i];

		if (range->flags &
		    ~(JSTACK_RANGE_GENERATED | JSTACK_RANGE_DEOPT))
			return "a range has unknown flags";
		if (range->start >= range->end)
			return "a range is empty";
		if (range->end > limit || range->base >= limit)
			return "a range is outside user space";
		if (i && range->start < ranges[i - 1].end)
			return "ranges overlap or are not sorted";
	}
	return NULL;
}

static const char *validate_heap(const struct jstack_code_heap *heap, u64 limit)
{
	if (heap->reserved)
		return "a code heap's reserved field is set";
	if (heap->start >= heap->end || heap->start % sizeof(u64))
		return "a code heap is empty or not aligned";
	if (heap->end > limit || heap->segment_map >= limit)
		return "a code heap is outside user space";
	if (heap->segment_shift < MIN_SEGMENT_SHIFT ||
	    heap->segment_shift > MAX_SEGMENT_SHIFT)
		return "a code heap's segment size is out of range";
	return NULL;
}

/* The field must end within @room bytes of its object's start. */
static const char *validate_field(const struct jstack_field *field, u32 room)
{
	u32 width = field->width;

	if (field->flags & ~(JSTACK_FIELD_SIGNED | JSTACK_FIELD_RELATIVE))
		return "a field has unknown flags";
	if (!width)
		return field->offset ? "an absent field has an offset" : NULL;
	if (width > sizeof(u64) || (width & (width - 1)))
		return "a field is not 1, 2, 4 or 8 bytes wide";
	if (field->offset % width)
		return "a field is not aligned";
	if (field->offset + width > room)
		return "a field lies past the blob's header";
	return NULL;
}

/* The fields stand in one run: the block's, the blob's, then all others. */
static const char *validate_fields(const struct jstack_hotspot *hotspot)
{
	for (size_t at = FIELD_AT(block_length); at < FIELD_AT(thread_anchor);
	     at += sizeof(struct jstack_field)) {
		const void *field = (const u8 *)hotspot + at;
		const char *fault;
		u32 room = ~0U;

		if (at < FIELD_AT(blob_name))
			room = JSTACK_MAX_BLOB_HEADER;
		else if (at < FIELD_AT(method_const))
			room = JSTACK_MAX_BLOB_HEADER -
			       hotspot->block_header_size;

		fault = validate_field(field, room);
		if (fault)
			return fault;
	}
	return NULL;
}

static const char *validate_code(const struct jstack_hotspot *hotspot,
				 u64 limit)
{
	static const struct jstack_code_heap unused;

	if (hotspot->interpreter_start > hotspot->interpreter_end)
		return "the interpreter ends before it starts";
	if (hotspot->interpreter_end > limit ||
	    hotspot->call_stub_return >= limit ||
	    hotspot->continuation_barrier >= limit ||
	    hotspot->continuation_return >= limit)
		return "generated code is outside user space";
	if (hotspot->nr_heaps > JSTACK_MAX_CODE_HEAPS)
		return "there are too many code heaps";

	for (u32 i = 0; i < hotspot->nr_heaps; i++) {
		const char *fault = validate_heap(&hotspot->heaps[i], limit);

		if (fault)
			return fault;
	}
	for (u32 i = hotspot->nr_heaps; i < JSTACK_MAX_CODE_HEAPS; i++)
		if (memcmp(&hotspot->heaps[i], &unused, sizeof(unused)) != 0)
			return "an unused code heap is not zero";
	return NULL;
}

/* The walk checks a frame's bounds once, from its monitor slot up. */
static const char *validate_slots(const struct jstack_hotspot *hotspot)
{
	s8 lowest = hotspot->slot_monitor_top;

	if (!lowest && !hotspot->slot_bcp && !hotspot->slot_locals)
		return NULL; /* no interpreted frame is read */
	if (lowest < LOWEST_SLOT || lowest > LOWEST_FIXED_SLOT ||
	    hotspot->slot_bcp < lowest || hotspot->slot_bcp > 0 ||
	    hotspot->slot_locals < lowest || hotspot->slot_locals > 0)
		return "an interpreted frame's slots are out of range";
	return NULL;
}

static const char *validate_chunks(const struct jstack_chunks *chunks,
				   u64 limit)
{
	if (chunks->yield_start > chunks->yield_end)
		return "doYield ends before it starts";
	if (chunks->yield_end > limit || chunks->collector >= limit ||
	    chunks->oop_base >= limit || chunks->oop_bad_mask >= limit ||
	    chunks->oop_colour_bits >= limit)
		return "the way to the chunks is outside user space";
	if (chunks->chunk_header_size % sizeof(u64))
		return "a chunk's frames are not aligned";
	if (chunks->oop_shift > MAX_OOP_SHIFT)
		return "a reference's shift is out of range";

	for (size_t at = offsetof(struct jstack_chunks, collector_count);
	     at < offsetof(struct jstack_chunks, chunk_header_size);
	     at += sizeof(struct jstack_field)) {
		const char *fault =
			validate_field((const void *)chunks + at, ~0U);

		if (fault)
			return fault;
	}
	return NULL;
}

const char *validate_hotspot(const struct jstack_hotspot *hotspot,
			     enum jstack_arch arch, u64 limit)
{
	for (size_t i = 0; i < sizeof(hotspot->reserved); i++)
		if (hotspot->reserved[i])
			return "the layout's reserved field is set";
	if (hotspot->block_header_size % sizeof(u64) ||
	    hotspot->block_header_size >= JSTACK_MAX_BLOB_HEADER)
		return "the block header's size is not valid";
	if (hotspot->thread_anchor % sizeof(u64) ||
	    hotspot->wrapper_anchor % sizeof(u64))
		return "a frame anchor is not aligned";
	if (!is_register(hotspot->sender_sp_register, arch))
		return "the sender's sp is in no register";

	return validate_code(hotspot, limit)	?:
		       validate_slots(hotspot)	?:
		       validate_fields(hotspot) ?:
		       validate_chunks(&hotspot->chunks, limit);
}

const char *validate_threads(const struct jstack_thread *threads, u32 count,
			     u64 limit)
{
	for (u32 i = 0; i < count; i++) {
		const struct jstack_thread *thread = &threads[i];

		if (thread->reserved)
			return "a thread's reserved field is set";
		if (i && thread->own_tid <= threads[i - 1].own_tid)
			return "threads are not sorted";
		if (thread->java_thread % sizeof(u64))
			return "a JavaThread is not aligned";
		if (thread->stack_low > thread->stack_high)
			return "a stack ends before it starts";
		if (thread->java_thread >= limit || thread->stack_high > limit)
			return "a thread is outside user space";
	}
	return NULL;
}
