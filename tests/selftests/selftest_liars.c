// SPDX-License-Identifier: GPL-2.0
/* Targets that lie. Each walk must end within its bound, with a reason. */
#include "fake_jvm.h"

#define NON_CANONICAL 0x00f0000000001000ULL
#define SWAP_FILE "/tmp/jstack-selftest.swap"

static const __u64 wild[] = {
	BAD_POINTER + 4088, KERNEL_ADDRESS,	   NON_CANONICAL,
	1ULL << 63,	    0xffffffffff600000ULL, /* x86's vsyscall page */
	-4096ULL,
};

FIXTURE(liar)
{
	int fd;
	pid_t pid;
	__u32 generation;
	int table;
	struct stage *stage;
	struct fake_jvm jvm;
};

FIXTURE_VARIANT(liar)
{
	struct jstack_config (*config)(__u32 flags);
};

/* The cycle counter interrupts as an NMI, where the machine has those. */
FIXTURE_VARIANT_ADD(liar, timer){ timer_config };
FIXTURE_VARIANT_ADD(liar, cycles){ cycles_config };

FIXTURE_SETUP(liar)
{
	self->fd = open_session();
	self->stage = make_stage();
}

FIXTURE_TEARDOWN(liar)
{
	close(self->fd);
}

#define START_OR_SKIP(flags, depth)                                         \
	do {                                                                \
		struct jstack_config config = variant->config(flags);       \
		int err;                                                    \
                                                                            \
		config.max_depth = depth;                                   \
		err = call(self->fd, JSTACK_START, &config);                \
		if (err == -EOPNOTSUPP && variant->config == cycles_config) \
			SKIP(return, "no cycle counter");                   \
		ASSERT_EQ(0, err);                                          \
	} while (0)

typedef FIXTURE_DATA(liar) liar_t;

/* An NMI that lands in another interrupt's entry code has nothing to walk. */
static const struct jstack_sample *next_walk(const liar_t *self)
{
	const struct jstack_sample *sample;

	do
		sample = fresh_sample(self->fd, self->pid);
	while (sample->end == JSTACK_END_REGISTERS);
	return sample;
}

static void repose(liar_t *self, __u64 sp, __u64 fp)
{
	if (self->pid)
		end_child(self->pid);
	self->pid = start_puppet(self->stage, sp, fp);
}

static void pose_on_stack(liar_t *self)
{
	repose(self, ADDRESS(self->stage->stack), ADDRESS(self->stage->stack));
}

TEST_F(liar, frame_pointer_chains)
{
	__u64 *stack = self->stage->stack;
	const struct jstack_sample *sample;

	START_OR_SKIP(JSTACK_START_ALL_PROCESSES, 0);
	chain_frames(self->stage, 5);
	pose_on_stack(self);
	sample = next_walk(self);
	EXPECT_EQ(JSTACK_END_ROOT, sample->end);
	ASSERT_EQ(6, sample->nr_frames);
	for (__u32 i = 0; i < 5; i++)
		EXPECT_EQ(return_address(self->stage, i),
			  frames_of(sample)[i + 1].addr);

	stack[8] = ADDRESS(&stack[8]);
	EXPECT_EQ(JSTACK_END_STACK, next_walk(self)->end);
	stack[8] = ADDRESS(stack);
	EXPECT_EQ(JSTACK_END_STACK, next_walk(self)->end);
	stack[8] = ADDRESS(&stack[10]) + 1;
	EXPECT_EQ(JSTACK_END_STACK, next_walk(self)->end);
	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		stack[8] = wild[i];
		EXPECT_EQ(JSTACK_END_STACK, next_walk(self)->end);
	}
}

TEST_F(liar, wild_and_kernel_stacks)
{
	START_OR_SKIP(JSTACK_START_ALL_PROCESSES, 0);
	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		const struct jstack_sample *sample;

		repose(self, wild[i], wild[i]);
		sample = next_walk(self);
		EXPECT_EQ(1, sample->nr_frames);
		EXPECT_TRUE(sample->end == JSTACK_END_MEMORY ||
			    sample->end == JSTACK_END_STACK);
	}
}

#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)

static __u64 page_state(pid_t pid, const void *page)
{
	char path[64];
	__u64 entry;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/pagemap", pid);
	fd = open(path, O_RDONLY);
	MUST(pread(fd, &entry, 8, ADDRESS(page) / getpagesize() * 8) == 8);
	close(fd);
	return entry & (PAGE_PRESENT | PAGE_SWAPPED);
}

static void *map_pages(int protection)
{
	void *pages = mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	MUST(pages != MAP_FAILED);
	return pages;
}

TEST_F(liar, stacks_that_are_not_there)
{
	void *pages[] = { map_pages(PROT_NONE), map_pages(PROT_READ),
			  map_pages(PROT_READ) };

	START_OR_SKIP(JSTACK_START_ALL_PROCESSES, 0);
	munmap(pages[2], PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		repose(self, ADDRESS(pages[i]), ADDRESS(pages[i]));
		EXPECT_EQ(JSTACK_END_MEMORY, next_walk(self)->end);
		EXPECT_EQ(0, page_state(self->pid, pages[i]));
	}
}

TEST_F(liar, a_paged_out_stack_stays_out)
{
	__u64 *page = map_pages(PROT_READ | PROT_WRITE);

	START_OR_SKIP(JSTACK_START_ALL_PROCESSES, 0);
	ASSERT_EQ(0, system("f=" SWAP_FILE "; umask 77;"
			    "head -c 4194304 /dev/zero >$f &&"
			    "mkswap $f >/dev/null && swapon $f"));
	self->pid = fork_child();
	if (!self->pid) {
		page[1] = return_address(self->stage, 0);
		while (page_state(getpid(), page) != PAGE_SWAPPED)
			MUST(!madvise(page, PAGE, MADV_PAGEOUT));
		pose(self->stage, ADDRESS(page), ADDRESS(page));
	}
	wait_for_pose(self->stage, self->pid);
	EXPECT_EQ(JSTACK_END_MEMORY, next_walk(self)->end);
	/* This session has not asked to hear of it. */
	EXPECT_EQ(0, absent_page(next_walk(self)));
	EXPECT_EQ(PAGE_SWAPPED, page_state(self->pid, page));

	ASSERT_EQ(0, system("swapoff " SWAP_FILE " && rm " SWAP_FILE));
}

#ifdef __aarch64__
/* On QEMU's "virt" board nothing answers here: a load is an external abort. */
#define BUS_HOLE 0x0b000000

TEST_F(liar, a_stack_in_device_memory)
{
	int memory = open("/dev/mem", O_RDONLY | O_SYNC);
	void *page;

	if (memory < 0 ||
	    system("grep -qs dummy-virt /proc/device-tree/compatible"))
		SKIP(return, "needs /dev/mem on QEMU's virt board");
	START_OR_SKIP(JSTACK_START_ALL_PROCESSES, 0);
	page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memory, BUS_HOLE);
	ASSERT_NE(MAP_FAILED, page);
	repose(self, ADDRESS(page), ADDRESS(page));
	EXPECT_EQ(JSTACK_END_MEMORY, next_walk(self)->end);
}
#endif

static void follow_rule(liar_t *self, struct jstack_rule rule, __u32 root_from)
{
	const struct jstack_rule rules[] = { rule,
					     { .kind = JSTACK_RULE_ROOT } };
	const struct jstack_row rows[] = { { 0, 0 }, { root_from, 1 } };
	__u64 code = ADDRESS(self->stage->code);
	struct jstack_range range = {
		.start = code,
		.end = code + PAGE,
		.base = code,
		.table = add_table(self->fd, rows, 2, rules, 2),
	};

	MUST(!set_map(self->fd, ++self->generation, &range, 1, NULL));
}

TEST_F(liar, the_deepest_stack)
{
	const struct jstack_sample *sample;

	chain_frames(self->stage, JSTACK_MAX_DEPTH + 100);
	pose_on_stack(self);
	ASSERT_EQ(0, add_target(self->fd, COOKIE, self->pid));
	follow_rule(self, record_rule(JSTACK_RULE_FRAME), PAGE);
	START_OR_SKIP(0, JSTACK_MAX_DEPTH);

	/* Enough of the largest records for the ring to wrap. */
	for (int lap = 0; lap < 10; lap++) {
		sample = next_walk(self);
		EXPECT_EQ(JSTACK_END_TRUNCATED, sample->end);
		ASSERT_EQ(JSTACK_MAX_DEPTH, sample->nr_frames);
		for (__u32 i = 1; i < JSTACK_MAX_DEPTH; i++)
			ASSERT_EQ(return_address(self->stage, i - 1),
				  frames_of(sample)[i].addr);
	}
}

TEST_F(liar, rules_that_lead_nowhere)
{
	const struct jstack_rule sound = record_rule(JSTACK_RULE_FRAME);
	const __s32 steps[] = { 0, -16, 3, INT32_MAX, INT32_MIN };
	const struct jstack_sample *sample;

	START_OR_SKIP(0, 0);
	chain_frames(self->stage, 100);
	pose_on_stack(self);
	ASSERT_EQ(0, add_target(self->fd, COOKIE, self->pid));
	follow_rule(self, sound, 100);
	sample = next_walk(self);
	EXPECT_EQ(JSTACK_END_ROOT, sample->end);
	EXPECT_EQ(12, sample->nr_frames);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct jstack_rule rule = sound;

		rule.sp.offset = steps[i];
		rule.pc = (struct jstack_value){ 8, 0, SP, 1 };
		follow_rule(self, rule, 100);
		sample = next_walk(self);
		EXPECT_LT(JSTACK_END_STARTING, sample->end);
		EXPECT_GE(2, sample->nr_frames);
	}
}

/* On both architectures the saved sp is an even word, and the pc an odd one. */
static const struct jstack_sample *walk_signal_frame(liar_t *self, __u64 sp,
						     __u64 pc)
{
	for (int i = 0; i < 1024; i++)
		self->stage->stack[i] = i % 2 ? pc : sp;
	return next_walk(self);
}

TEST_F(liar, forged_signal_frames)
{
	__u64 code = ADDRESS(self->stage->code);
	__u64 stack = ADDRESS(self->stage->stack);
	const struct jstack_sample *sample;

	START_OR_SKIP(0, 64);
	pose_on_stack(self);
	ASSERT_EQ(0, add_target(self->fd, COOKIE, self->pid));
	follow_rule(self, (struct jstack_rule){ .kind = JSTACK_RULE_SIGNAL },
		    PAGE);

	sample = walk_signal_frame(self, stack, stack);
	EXPECT_EQ(JSTACK_END_UNKNOWN_CODE, sample->end);
	ASSERT_EQ(2, sample->nr_frames);
	EXPECT_EQ(stack, frames_of(sample)[1].addr);

	/* This one leads to a second, of zeros. */
	sample = walk_signal_frame(self, code, code);
	EXPECT_EQ(JSTACK_END_UNKNOWN_CODE, sample->end);
	ASSERT_EQ(3, sample->nr_frames);
	EXPECT_EQ(0, frames_of(sample)[2].addr);

	/* This one restores itself. */
	sample = walk_signal_frame(self, stack, code);
	EXPECT_EQ(JSTACK_END_TRUNCATED, sample->end);
	EXPECT_EQ(64, sample->nr_frames);
}

/* Each new map also makes the walk forget what it knew of the old one. */
static int upload_jvm(liar_t *self)
{
	__u64 code = ADDRESS(self->stage->code);
	struct jstack_range entry = { code, code + 64, code, self->table,
				      JSTACK_RANGE_GENERATED };

	return set_map(self->fd, ++self->generation, &entry, 1,
		       &self->jvm.layout);
}

static void start_jvm(liar_t *self)
{
	const struct jstack_rule rule = record_rule(JSTACK_RULE_METHOD_ENTRY);
	struct jstack_thread thread;

	write_fake_jvm(&self->jvm, self->stage);
	pose_on_stack(self);
	thread = (struct jstack_thread){
		.own_tid = self->pid,
		.java_thread = ADDRESS(self->jvm.data->thread),
		.stack_low = ADDRESS(self->stage->stack),
		.stack_high = ADDRESS(self->stage->stack + STACK_WORDS),
	};
	self->table = add_table(self->fd, &(struct jstack_row){}, 1, &rule, 1);
	MUST(!add_target(self->fd, COOKIE, self->pid));
	MUST(!set_threads(self->fd, &thread, 1));
	MUST(!upload_jvm(self));
}

TEST_F(liar, an_honest_jvm)
{
	const struct jstack_sample *sample;
	const struct jstack_frame *frame;

	START_OR_SKIP(0, 0);
	start_jvm(self);
	sample = next_walk(self);
	EXPECT_EQ(JSTACK_END_ROOT, sample->end);
	ASSERT_EQ(1 + COMPILED_FRAMES + 1, sample->nr_frames);

	frame = frames_of(sample) + 1;
	for (int i = 0; i < COMPILED_FRAMES; i++, frame++) {
		EXPECT_EQ(JSTACK_FRAME_COMPILED, frame->kind);
		EXPECT_EQ(COMPILE_ID, frame->id);
	}
	EXPECT_EQ(JSTACK_FRAME_INTERPRETED, frame->kind);
	EXPECT_EQ(JSTACK_METHOD_ID(SYMBOL_HASH, METHOD_IDNUM), frame->id);
	EXPECT_EQ(BCI, frame->bci);

	/* With the same map: what the walk remembers must not outlive it. */
	self->jvm.nmethod->blob.compile_id++;
	EXPECT_EQ(COMPILE_ID + 1, frames_of(next_walk(self))[1].id);
	self->jvm.nmethod->block.used = 0;
	EXPECT_EQ(JSTACK_END_UNKNOWN_CODE, next_walk(self)->end);
}

#define EXPECT_BROKEN_BY(damage)                                      \
	do {                                                          \
		write_fake_jvm(jvm, self->stage);                     \
		damage;                                               \
		ASSERT_EQ(0, upload_jvm(self));                       \
		EXPECT_LT(JSTACK_END_STARTING, next_walk(self)->end); \
	} while (0)

TEST_F(liar, a_corrupt_code_heap)
{
	struct fake_jvm *jvm = &self->jvm;
	const size_t map_size = sizeof(jvm->data->segment_map);

	START_OR_SKIP(0, 0);
	start_jvm(self);
	EXPECT_BROKEN_BY(memset(jvm->data->segment_map, 0, map_size));
	EXPECT_BROKEN_BY(memset(jvm->data->segment_map, 1, map_size));
	EXPECT_BROKEN_BY(memset(jvm->data->segment_map, 0xfe, map_size));
	EXPECT_BROKEN_BY(jvm->layout.heaps[0].segment_map = BAD_POINTER);
	EXPECT_BROKEN_BY(jvm->nmethod->blob.frame_size = 0);
	EXPECT_BROKEN_BY(jvm->nmethod->blob.frame_size = -2);
	EXPECT_BROKEN_BY(jvm->nmethod->blob.frame_size = 1 << 19);
	EXPECT_BROKEN_BY(jvm->nmethod->blob.frame_size = INT32_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		EXPECT_BROKEN_BY(jvm->nmethod->blob.name = wild[i]);
		EXPECT_BROKEN_BY(jvm->nmethod->blob.code_start = wild[i]);
		EXPECT_BROKEN_BY(jvm->nmethod->blob.code_end = wild[i]);
	}
}

TEST_F(liar, corrupt_java_frames)
{
	struct fake_jvm *jvm = &self->jvm;

	START_OR_SKIP(0, 0);
	start_jvm(self);
	/* An interpreted frame that is its own caller. */
	EXPECT_BROKEN_BY(jvm->stack->interpreted.record =
				 jvm->stack->compiled[COMPILED_FRAMES - 1]);
	/* An entry frame whose outer Java frames are the inner ones. */
	EXPECT_BROKEN_BY(jvm->stack->wrapper[0] = ADDRESS(jvm->stack));
	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		EXPECT_BROKEN_BY(jvm->stack->compiled[0].pc = wild[i]);
		EXPECT_BROKEN_BY(jvm->stack->interpreted.method = wild[i]);
		EXPECT_BROKEN_BY(jvm->stack->interpreted.record.fp = wild[i]);
		EXPECT_BROKEN_BY(jvm->stack->entry.wrapper = wild[i]);
		EXPECT_BROKEN_BY(jvm->data->method.next = wild[i]);
	}
}

static __u64 pick(__u64 count)
{
	return random() % count;
}

/* Mostly words that look right somewhere, so that a walk goes on with them. */
static __u64 nonsense_word(const struct fake_jvm *jvm)
{
	const __u64 *stack = jvm->stage->stack;

	switch (pick(6)) {
	case 0:
		return wild[pick(ARRAY_SIZE(wild))];
	case 1:
		return pick(64) - 8;
	case 2:
		return ADDRESS(jvm->stage->code) + pick(2ULL * NMETHOD_BLOCK);
	case 3:
		return ADDRESS(&stack[pick(64)]);
	case 4:
		return stack[pick(sizeof(struct fake_stack) / 8)];
	default:
		return (__u64)random() << 33 ^ random();
	}
}

static void scribble(const struct fake_jvm *jvm, void *object, size_t size)
{
	((__u64 *)object)[pick(size / 8)] = nonsense_word(jvm);
}

static void garble_layout(struct jstack_hotspot *layout)
{
	size_t first = offsetof(struct jstack_hotspot, block_length);
	size_t count =
		(offsetof(struct jstack_hotspot, thread_anchor) - first) /
		sizeof(struct jstack_field);
	struct jstack_field *fields = (void *)((char *)layout + first);
	__u8 width = 1 << pick(4);

	fields[pick(count)] =
		(struct jstack_field){ width * pick(16), width, pick(4) };
	if (!pick(8))
		layout->slot_monitor_top = -6 - pick(11); /* else EINVAL */
	if (!pick(8))
		layout->slot_call_wrapper = (__s8)random();
	if (!pick(8))
		layout->heaps[0].segment_shift = 4 + pick(13);
}

static void garble(struct fake_jvm *jvm)
{
	for (int rounds = 1 << pick(6); rounds--;) {
		switch (pick(4)) {
		case 0:
			scribble(jvm, jvm->stack, sizeof(*jvm->stack));
			break;
		case 1:
			scribble(jvm, jvm->nmethod, sizeof(*jvm->nmethod) / 2);
			break;
		case 2:
			scribble(jvm, jvm->data,
				 offsetof(struct fake_data, segment_map));
			break;
		default:
			garble_layout(&jvm->layout);
		}
	}
}

TEST_F(liar, seeded_nonsense)
{
	const __u32 depth = 64;
	__u32 ends = 0;

	START_OR_SKIP(0, depth);
	start_jvm(self);
	srandom(1);
	for (int round = 0; round < 300; round++) {
		struct jstack_rule rule = { .kind = pick(8) };
		const struct jstack_sample *sample;

		if (rule.kind == JSTACK_RULE_FRAME || pick(2) ||
		    rule.kind == JSTACK_RULE_METHOD_ENTRY)
			rule = record_rule(pick(4) ? JSTACK_RULE_METHOD_ENTRY :
						     JSTACK_RULE_FRAME);
		self->table = add_table(self->fd, &(struct jstack_row){}, 1,
					&rule, 1);
		write_fake_jvm(&self->jvm, self->stage);
		garble(&self->jvm);
		ASSERT_EQ(0, upload_jvm(self));

		sample = next_walk(self);
		ASSERT_EQ(self->generation, sample->generation);
		ASSERT_GE(depth, sample->nr_frames);
		ends |= 1U << sample->end;
	}
	/* The nonsense must have been plausible enough to reach many steps. */
	EXPECT_LE(5, __builtin_popcount(ends));
}

TEST_HARNESS_MAIN
