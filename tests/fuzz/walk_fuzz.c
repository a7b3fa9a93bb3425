// SPDX-License-Identifier: GPL-2.0
/*
 * The unwinder, and the checks that guard it. The input is a list of changes to
 * a sound JVM: to its memory, its registers, its chunks, its layout and its rules.
 */
#include <stdint.h>
#include <stdlib.h>

#include "module/unwind/validate.h"
#include "tests/unit/support/fake_jvm.h"

#define USER_LIMIT (1ULL << 47)
#define MAX_FETCHES 8192
#define BLOB_BYTES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct change {
	u8 area;
	u8 bytes;
	u16 offset;
	u32 value;
};

static struct fake_jvm jvm;

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	return fake_fetch(host, to, addr, words);
}

/* The one piece of code is an nmethod's, a stub's and a library's. */
static void build(enum jstack_arch arch, const uint8_t *code, u8 top,
		  bool frozen)
{
	u64 places[4] = { FAKE_INTERPRETER, FAKE_NATIVE };

	fake_init(&jvm, arch);
	memcpy(fake_word(&jvm, FAKE_NATIVE), code, BLOB_BYTES);
	places[2] = fake_blob(&jvm, "nmethod", 32, 12, code, BLOB_BYTES);
	places[3] = fake_blob(&jvm, "stub", 16, 4, code, BLOB_BYTES);
	for (int i = 0; i < 2; i++) {
		jvm.tables[i].nr_rows = 4;
		for (u32 row = 1; row < 4; row++)
			jvm.rows[i][row] = (struct jstack_row){ row * 16, row };
	}
	jvm.ranges[0].flags |= top & 0x80 ? JSTACK_RANGE_DEOPT : 0;

	if (frozen)
		fake_mount(&jvm, places[2] + 20, fake_method(&jvm, 3, false));
	else
		fake_enter_java(&jvm);
	fake_enter_interpreted(&jvm,
			       frozen ? FAKE_BARRIER : FAKE_CALL_STUB_RETURN,
			       fake_method(&jvm, 2, false), 2);
	for (int i = 0; i < 2; i++)
		fake_enter_interpreted(&jvm, FAKE_INTERPRETER,
				       fake_method(&jvm, 2, false), 2);
	fake_enter_compiled(&jvm, FAKE_INTERPRETER, 32);
	fake_enter_interpreted(&jvm, places[2] + 20, fake_method(&jvm, 4, true),
			       1);
	fake_enter_compiled(&jvm, FAKE_INTERPRETER, 32);
	fake_enter_compiled(&jvm, places[2] + 20, 32);
	fake_stop_at(&jvm, places[top % 4] + (top & 0x7f) / 4);
}

static void apply(const struct change *change)
{
	const size_t tables = offsetof(struct fake_jvm, layout);
	const struct {
		size_t start;
		size_t size;
	} areas[] = {
		{ 0, FAKE_BYTES },
		{ 0, 1024 },
		{ FAKE_BYTES - 1024, 1024 },
		{ FAKE_THREAD - FAKE_BASE, 64 },
		{ FAKE_OBJECTS - FAKE_BASE, sizeof(struct fake_objects) },
		{ tables, offsetof(struct fake_jvm, arch) - tables },
	};
	unsigned int area = change->area % ARRAY_SIZE(areas),
		     bytes = 1 << change->bytes % 4;
	u64 value = (s32)change->value;

	/* Half of the words are addresses that lead somewhere. */
	if (bytes == 8 && change->bytes & 4)
		value = FAKE_BASE + value % FAKE_BYTES;
	memcpy((u8 *)&jvm + areas[area].start +
		       (change->offset % areas[area].size & -bytes),
	       &value, bytes);
}

static bool module_accepts(void)
{
	return !validate_hotspot(&jvm.layout, jvm.arch, USER_LIMIT) &&
	       !validate_table(&jvm.tables[0], jvm.arch) &&
	       !validate_table(&jvm.tables[1], jvm.arch) &&
	       !validate_threads(&jvm.thread, 1, USER_LIMIT);
}

static struct walk_result walk_within_bounds(struct walk *walk, u32 max_frames)
{
	struct walk_result result = fake_walk(&jvm, walk, max_frames);

	if (result.nr_frames > max_frames || result.end > JSTACK_END_BUDGET ||
	    jvm.fetches > MAX_FETCHES)
		abort();
	return result;
}

/* The second walk takes in runs what the first took in steps, and must agree. */
static void walk_twice(struct walk *walk, u32 max_frames)
{
	const struct jstack_frame *frames =
		jvm.frames + FAKE_MAX_FRAMES - max_frames;
	struct jstack_frame stepped[FAKE_MAX_FRAMES];
	struct walk_result first = walk_within_bounds(walk, max_frames), second;
	size_t size = first.nr_frames * sizeof(*frames);

	memcpy(stepped, frames, size);
	second = walk_within_bounds(walk, max_frames);
	if (first.end != JSTACK_END_BUDGET &&
	    (second.end != first.end || second.nr_frames != first.nr_frames ||
	     memcmp(stepped, frames, size) != 0))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct walk *walk;
	struct change change;
	u32 max_frames;

	if (size < 2 + BLOB_BYTES)
		return 0;
	walk = walk ?: calloc(1, walk_size());
	max_frames = data[0] / 2 % FAKE_MAX_FRAMES + 1;
	build(data[0] & 1 ? JSTACK_ARCH_AARCH64 : JSTACK_ARCH_X86_64, data + 2,
	      data[1], data[0] & 0x80);
	if (!module_accepts())
		abort();
	for (size_t at = 2 + BLOB_BYTES; at + sizeof(change) <= size;
	     at += sizeof(change)) {
		memcpy(&change, data + at, sizeof(change));
		apply(&change);
	}

	if (module_accepts())
		walk_twice(walk, max_frames);
	return 0;
}
