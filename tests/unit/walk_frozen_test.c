// SPDX-License-Identifier: GPL-2.0
/* The unwinder, on a virtual thread's chunks that are built by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/unit/support/fake_jvm.h"

/* Innermost first: Compiled, Interpreted, anOther request's, Stub, Gap, Entry. */
#define WHOLE "ICICCICE"
#define GAP "IGE"
#define TAIL_ONLY "ICICGE"

static struct fake_jvm jvm;
static struct walk *walk;
static struct fake_objects *objects;
static u64 compiled, method, other_method;

/* What a collector does just before two of a walk's reads. */
static struct {
	unsigned long fetch;
	void (*act)(void);
} moves[2];

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i].act && moves[i].fetch == jvm.fetches)
			moves[i].act();
	return fake_fetch(host, to, addr, words);
}

static int mount(void **state)
{
	static const u8 code[16];

	fake_init(&jvm, JSTACK_ARCH_X86_64);
	memset(moves, 0, sizeof(moves));
	compiled = fake_blob(&jvm, "nmethod", 32, 0, code, sizeof(code)) + 8;
	method = fake_method(&jvm, 1, false);
	other_method = fake_method(&jvm, 1, false);
	objects = fake_mount(&jvm, compiled, method);
	fake_enter_interpreted(&jvm, FAKE_BARRIER, method, 1);
	fake_stop_at(&jvm, FAKE_INTERPRETER);
	return 0;
}

static char letter(const struct jstack_frame *frame)
{
	if (frame->kind == JSTACK_FRAME_GAP)
		return frame->id == JSTACK_GAP_FROZEN ? 'G' : '?';
	if (frame->kind == JSTACK_FRAME_INTERPRETED)
		return frame->addr == method && frame->bci == 3 ? 'I' : 'O';
	if (frame->kind == JSTACK_FRAME_STUB)
		return 'S';
	if (frame->addr == jvm.layout.continuation_return)
		return 'E';
	return frame->addr == compiled ? 'C' : '?';
}

static const char *spell(struct walk_result result, enum jstack_end end)
{
	static char text[FAKE_MAX_FRAMES + 1];

	assert_int_equal(result.end, end);
	for (u32 i = 0; i < result.nr_frames; i++)
		text[i] = letter(&walk_request(walk)->frames[i]);
	text[result.nr_frames] = '\0';
	return text;
}

static const char *stack(void)
{
	return spell(fake_walk(&jvm, walk, FAKE_MAX_FRAMES), JSTACK_END_ROOT);
}

#define EXPECT_AFTER(change, expected)                  \
	do {                                            \
		mount(NULL);                            \
		change;                                 \
		assert_string_equal(stack(), expected); \
	} while (0)

static void chunks_end_at_their_bottom(void **state)
{
	struct jstack_chunks *layout = &jvm.layout.chunks;

	EXPECT_AFTER(, WHOLE);
	EXPECT_AFTER(objects->chunks[0].sp = 26, "ICICE");
	EXPECT_AFTER(objects->chunks[0].sp = 8, "IICCICE");
	/* The oldest frame is interpreted. */
	EXPECT_AFTER(objects->chunks[1].bottom = 22, "ICICCIE");
	EXPECT_AFTER(layout->chunk_argsize = layout->chunk_bottom;
		     layout->chunk_argsize.offset += 4;
		     layout->chunk_bottom = (struct jstack_field){ 0 }, WHOLE);
}

static void an_old_reader_keeps_its_gap(void **state)
{
	EXPECT_AFTER(jvm.layout.chunks = (struct jstack_chunks){ 0 }, GAP);
}

static void an_unsound_chunk_is_left_out_whole(void **state)
{
	EXPECT_AFTER(objects->chunks[0].bottom = 25, GAP);
	EXPECT_AFTER(objects->chunks[1].bottom = 28, TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[1].size = 20, TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[1].sp = 1, TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[1].words[6] = FAKE_STACK, TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[1].words[FAKE_CHUNK_METHOD] = 0,
		     TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[1].words[FAKE_CHUNK_METHOD + 2] = -10,
		     TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[1].sp = 26, TAIL_ONLY);
	EXPECT_AFTER(objects->chunks[0].parent = 1ULL << 40, TAIL_ONLY);
	/* The barrier says that something is frozen. */
	EXPECT_AFTER(objects->continuation.next = 0, GAP);
}

static void the_depth_limit_holds(void **state)
{
	for (u32 depth = 1; depth < strlen(WHOLE); depth++) {
		const char *text = spell(fake_walk(&jvm, walk, depth),
					 JSTACK_END_TRUNCATED);

		assert_int_equal(strlen(text), depth);
		assert_memory_equal(text, WHOLE, depth);
	}
	objects->chunks[1].parent = FAKE_OBJECT(chunks[0]);
	spell(fake_walk(&jvm, walk, FAKE_MAX_FRAMES), JSTACK_END_TRUNCATED);
}

static void a_deoptimized_frame_has_its_original_pc(void **state)
{
	objects->chunks[0].words[3] = compiled + 16;
	objects->chunks[0].words[4] = compiled;
	assert_string_equal(stack(), WHOLE);
}

/* The tail may hold the frames that are still on the stack. */
static void a_freeze_leaves_a_gap(void **state)
{
	u64 *thread = fake_word(&jvm, FAKE_THREAD);

	EXPECT_AFTER(thread[0] = thread[5], GAP);
	EXPECT_AFTER(objects->chunks[0].flags = 0x40, GAP);
	EXPECT_AFTER(objects->chunks[0].flags = 0x3f, WHOLE);
}

/* Stops in doYield, which the interpreted frame has called; maybe as it copies. */
static void yield(bool copying)
{
	u64 *thread = fake_word(&jvm, FAKE_THREAD);

	fake_enter_compiled(&jvm, FAKE_INTERPRETER, 16);
	fake_stop_at(&jvm, jvm.layout.chunks.yield_start);
	thread[0] = copying ? thread[5] : 0;
}

static void a_yield_shows_only_what_was_frozen_before(void **state)
{
	struct fake_chunk *tail = &objects->chunks[0];

	EXPECT_AFTER(yield(false); tail->parent = 0, "?ICICE");
	EXPECT_AFTER(yield(false); tail->sp = tail->bottom, "?ICICE");
	EXPECT_AFTER(yield(false), "?" WHOLE);
	EXPECT_AFTER(yield(true), "?" WHOLE);
	EXPECT_AFTER(yield(true); tail->pc = FAKE_INTERPRETER, "?" GAP);
}

/* The tail begins with the frame that has called doYield. */
static void a_finished_freeze_shows_each_frame_once(void **state)
{
	struct fake_chunk *tail = &objects->chunks[0];

	EXPECT_AFTER(yield(true); tail->sp = 8, "?ICCICE");
	EXPECT_AFTER(yield(false); tail->sp = 8, "?ICCICE");
	/* The tail lacks the second frame of the stack. */
	EXPECT_AFTER(fake_enter_interpreted(&jvm, FAKE_INTERPRETER, method, 1);
		     yield(true); tail->sp = 8, "?I" GAP);
}

/* Stops as it copies a compiled frame and its callees onto an interpreted frame. */
static void copy_onto_interpreted(u64 callee)
{
	struct fake_chunk *tail = &objects->chunks[0];
	u64 *thread = fake_word(&jvm, FAKE_THREAD);

	tail->sp = 8;
	tail->pc = tail->words[7];
	jvm.sp = thread[5];
	fake_enter_compiled(&jvm, FAKE_BARRIER, 32);
	fake_enter_interpreted(&jvm, compiled, callee, 1);
	fake_enter_interpreted(&jvm, FAKE_INTERPRETER, other_method, 1);
	yield(true);
}

static void a_copy_may_overwrite_an_interpreted_record(void **state)
{
	struct fake_chunk *tail = &objects->chunks[0];

	EXPECT_AFTER(copy_onto_interpreted(other_method), "?OOCICCICE");
	EXPECT_AFTER(copy_onto_interpreted(other_method); tail->pc++, "?OOCGE");
	EXPECT_AFTER(copy_onto_interpreted(other_method);
		     tail->words[6] = FAKE_STACK, "?OOCGE");
	EXPECT_AFTER(copy_onto_interpreted(method), "?OICGE");
}

/* It may be what is left of an empty tail that is being reset. */
static void a_lone_compiled_frame_counts_only_outside_the_vm(void **state)
{
	struct fake_chunk *tail = &objects->chunks[0];
	u64 *thread = fake_word(&jvm, FAKE_THREAD);

	EXPECT_AFTER(tail->bottom = 8, "ICCICE");
	EXPECT_AFTER(tail->bottom = 8; yield(false), "?" GAP);
	EXPECT_AFTER(tail->bottom = 8; thread[0] = jvm.sp, GAP);
}

static void a_thaw_leaves_a_gap_below_the_chunks(void **state)
{
	jvm.ranges[0].end = FAKE_BARRIER + 16;
	fake_stop_at(&jvm, FAKE_BARRIER + 8);
	assert_string_equal(stack(), "SGCICCICE");
	objects->collecting = true;
	assert_string_equal(stack(), "SGE");
}

/* Stops in an nmethod whose frame seems to return to the barrier @words below the entry. */
static struct walk_result walk_to_barrier(u64 words, u64 argsize)
{
	static const u8 spin[] = { 0xeb, 0xfe };
	u64 entry = fake_word(&jvm, FAKE_THREAD)[5];

	fake_word(&jvm, entry)[3] = argsize;
	jvm.sp = entry - words * 8;
	fake_enter_compiled(&jvm, FAKE_BARRIER, 32);
	fake_stop_at(&jvm,
		     fake_blob(&jvm, "nmethod", 32, 0, spin, sizeof(spin)));
	return fake_walk(&jvm, walk, FAKE_MAX_FRAMES);
}

static void a_stale_barrier_joins_nothing(void **state)
{
	assert_string_equal(spell(walk_to_barrier(0, 0), JSTACK_END_ROOT),
			    "?CICCICE");
	assert_string_equal(spell(walk_to_barrier(4, 3), JSTACK_END_ROOT),
			    "?CICCICE");
	assert_string_equal(
		spell(walk_to_barrier(2, 0), JSTACK_END_CONTINUATION), "?");
	assert_string_equal(
		spell(walk_to_barrier(6, 3), JSTACK_END_CONTINUATION), "?");
}

static void the_nearest_entry_above_is_taken(void **state)
{
	u64 *thread = fake_word(&jvm, FAKE_THREAD), inner = jvm.sp - 64;

	fake_word(&jvm, inner)[1] = thread[5];
	thread[5] = inner;
	assert_string_equal(stack(), WHOLE);
}

/* Meanwhile another request's chunk lies where ours was, and will be again. */
static void begin_collection(void)
{
	objects->collecting = true;
	objects->collections++;
	objects->chunks[0].words[FAKE_CHUNK_METHOD] = other_method;
}

static void end_collection(void)
{
	objects->chunks[0].words[FAKE_CHUNK_METHOD] = method;
	objects->collecting = false;
}

static void a_collection_at_any_time_shows_no_other_frames(void **state)
{
	unsigned long fetches, gaps = 0;

	stack();
	fetches = jvm.fetches;
	for (unsigned long begin = 0; begin < fetches; begin += 2)
		for (unsigned long end = begin; end <= fetches; end += 3) {
			const char *text;

			mount(NULL);
			moves[0].fetch = begin;
			moves[0].act = begin_collection;
			moves[1].fetch = end;
			moves[1].act = end_collection;
			text = stack();
			if (strcmp(text, WHOLE) != 0) {
				assert_string_equal(text, GAP);
				gaps++;
			}
		}
	assert_true(gaps > 0);
}

static void narrow_references_are_expanded(void **state)
{
	struct jstack_chunks *layout = &jvm.layout.chunks;

	layout->oop_base = FAKE_BASE;
	layout->oop_shift = 3;
	layout->continuation_tail.width = layout->chunk_parent.width = 4;
	objects->continuation.next = (FAKE_OBJECT(chunks[0]) - FAKE_BASE) >> 3;
	objects->chunks[0].parent = (FAKE_OBJECT(chunks[1]) - FAKE_BASE) >> 3;
	assert_string_equal(stack(), WHOLE);
}

static void a_forwarded_chunk_is_read_in_its_new_place(void **state)
{
	objects->chunks[2] = objects->chunks[0];
	objects->chunks[0].mark = FAKE_OBJECT(chunks[2]) | 3;
	objects->chunks[0].words[FAKE_CHUNK_METHOD] = other_method;
	assert_string_equal(stack(), WHOLE);
}

#define GOOD 0x1000
#define BAD 0x2000

static void use_zgc(void)
{
	struct jstack_chunks *layout = &jvm.layout.chunks;
	u64 *references[] = { &objects->vthread_handle, &objects->vthread.next,
			      &objects->continuation.next,
			      &objects->chunks[0].parent };

	layout->oop_bad_mask = FAKE_OBJECT(bad_mask);
	layout->oop_colour_bits = FAKE_OBJECT(colour_bits);
	layout->thread_vthread = (struct jstack_field){ 56, 8, 0 };
	layout->vthread_continuation = (struct jstack_field){ 8, 8, 0 };
	objects->bad_mask = BAD;
	objects->colour_bits = 16;
	for (size_t i = 0; i < ARRAY_SIZE(references); i++)
		*references[i] = *references[i] << 16 | GOOD;
	objects->chunks[1].parent = BAD; /* a null of any colour is null */
}

static void stale_colours_are_not_followed(void **state)
{
	EXPECT_AFTER(use_zgc(), WHOLE);
	EXPECT_AFTER(use_zgc(); objects->chunks[0].parent |= BAD, TAIL_ONLY);
	EXPECT_AFTER(use_zgc(); objects->continuation.next |= BAD, GAP);
	EXPECT_AFTER(use_zgc(); objects->vthread_handle |= BAD, GAP);
	/* The entry has the old address of a Continuation that has moved. */
	EXPECT_AFTER(use_zgc(); objects->vthread.next += 16 << 16, GAP);
}

static void a_chunk_is_walked_alone(void **state)
{
	stack();
	assert_string_equal(
		spell(walk_chunk(walk, FAKE_OBJECT(chunks[0]), false),
		      JSTACK_END_ROOT),
		"CIC");
	objects->chunks[0].bottom = 25;
	assert_string_equal(
		spell(walk_chunk(walk, FAKE_OBJECT(chunks[0]), true),
		      JSTACK_END_CONTINUATION),
		"");
}

#define TEST(name) cmocka_unit_test_setup(name, mount)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(chunks_end_at_their_bottom),
		TEST(an_old_reader_keeps_its_gap),
		TEST(an_unsound_chunk_is_left_out_whole),
		TEST(the_depth_limit_holds),
		TEST(a_deoptimized_frame_has_its_original_pc),
		TEST(a_freeze_leaves_a_gap),
		TEST(a_yield_shows_only_what_was_frozen_before),
		TEST(a_finished_freeze_shows_each_frame_once),
		TEST(a_copy_may_overwrite_an_interpreted_record),
		TEST(a_lone_compiled_frame_counts_only_outside_the_vm),
		TEST(a_thaw_leaves_a_gap_below_the_chunks),
		TEST(a_stale_barrier_joins_nothing),
		TEST(the_nearest_entry_above_is_taken),
		TEST(a_collection_at_any_time_shows_no_other_frames),
		TEST(narrow_references_are_expanded),
		TEST(a_forwarded_chunk_is_read_in_its_new_place),
		TEST(stale_colours_are_not_followed),
		TEST(a_chunk_is_walked_alone),
	};

	walk = calloc(1, walk_size());
	return cmocka_run_group_tests(tests, NULL, NULL);
}
