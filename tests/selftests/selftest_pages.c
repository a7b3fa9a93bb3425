// SPDX-License-Identifier: GPL-2.0
/*
 * Pages that the MMU refuses. A walk reads those that NUMA balancing has hinted,
 * and nothing that the process may not. The puppet is a thread, so that the test
 * can change its mappings. Most cases need two nodes.
 */
#include <linux/mempolicy.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "puppet.h"

#define HUGE (2ULL << 20)
#define ARENA_BYTES (HUGE * 16)
#define FRAMES 64
#define SECRET 0x5ec7e70000ULL
#define NODE1 "/sys/devices/system/node/node1"
#define RW (PROT_READ | PROT_WRITE)

#ifdef __x86_64__
#define DEVICE_ADDRESS 0xa0000 /* the VGA window */
#else
#define DEVICE_ADDRESS 0x0b000000 /* a hole in QEMU's "virt" board */
#endif

/* The stack is a chain of frames, one to a page. The canary lies above it. */
FIXTURE(pages)
{
	int fd;
	struct stage *stage;
	__u8 *arena;
	__u8 *canary;
	bool no_event;
};

FIXTURE_VARIANT(pages)
{
	struct jstack_config (*config)(__u32 flags);
};

FIXTURE_VARIANT_ADD(pages, timer){ timer_config };
FIXTURE_VARIANT_ADD(pages, cycles){ cycles_config };

typedef FIXTURE_DATA(pages) pages_t;

static void map_at(void *addr, size_t size, int flags, int fd)
{
	MUST(mmap(addr, size, RW, MAP_FIXED | flags, fd, 0) == addr);
}

static void map_anonymous(void *addr, size_t size)
{
	map_at(addr, size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

FIXTURE_SETUP(pages)
{
	struct jstack_config config = variant->config(
		JSTACK_START_ALL_PROCESSES | JSTACK_START_ABSENT_PAGES);
	__u8 *room = mmap(NULL, ARENA_BYTES + HUGE, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int err;

	ASSERT_NE(MAP_FAILED, room);
	self->arena = room + (-ADDRESS(room) & (HUGE - 1));
	self->canary = self->arena + ARENA_BYTES - PAGE;
	map_anonymous(self->arena, ARENA_BYTES);
	madvise(self->arena, ARENA_BYTES, MADV_NOHUGEPAGE);
	self->stage = make_stage();
	self->fd = open_session();
	err = call(self->fd, JSTACK_START, &config);
	self->no_event = err == -EOPNOTSUPP && variant->config == cycles_config;
	ASSERT_TRUE(!err || self->no_event);
}

FIXTURE_TEARDOWN(pages)
{
	close(self->fd);
}

#define NEED_EVENT()                                      \
	do {                                              \
		if (self->no_event)                       \
			SKIP(return, "no cycle counter"); \
	} while (0)

#define NEED_TWO_NODES()                                 \
	do {                                             \
		NEED_EVENT();                            \
		if (access(NODE1, F_OK))                 \
			SKIP(return, "needs two nodes"); \
	} while (0)

/* Frames 0 to 31 share the first huge page's place, and the rest the second's. */
static __u64 *frame_at(const pages_t *self, __u32 i)
{
	return (__u64 *)(self->arena + (size_t)i * PAGE);
}

static void write_frame(const pages_t *self, __u32 i)
{
	__u64 *frame = frame_at(self, i);

	frame[1] = return_address(self->stage, i);
	frame[0] = i + 1 < FRAMES ? ADDRESS(frame_at(self, i + 1)) : 0;
}

static void *pose_on_arena(void *data)
{
	const pages_t *self = data;

	pose(self->stage, ADDRESS(self->arena), ADDRESS(self->arena));
}

static void start(pages_t *self)
{
	pthread_t thread;

	for (__u32 i = 0; i < FRAMES; i++)
		write_frame(self, i);
	MUST(!pthread_create(&thread, NULL, pose_on_arena, self));
	while (!__atomic_load_n(&self->stage->posed, __ATOMIC_ACQUIRE))
		usleep(1000);
}

static long faults_so_far(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_minflt;
}

/* Finds out by touching it, and so ends the hint. */
static bool was_hinted(const void *page)
{
	long before;

	faults_so_far(); /* this code and its stack may be hinted too */
	before = faults_so_far();
	asm volatile("" : : "r"(*(const volatile __u8 *)page));
	return faults_so_far() > before;
}

/* The scan goes upwards, so when it has come to the canary it has done the stack. */
static void await_hints(const pages_t *self)
{
	*self->canary = 1;
	/* It passes over new pages until they are on the LRU, where this puts them. */
	MUST(!syscall(SYS_move_pages, 0, 0, NULL, &(int){ 0 }, NULL, 0));
	do
		usleep(50000);
	while (!was_hinted(self->canary));
}

static bool is_posed(const pages_t *self, const struct jstack_sample *sample)
{
	return sample->pid == (__u32)getpid() && sample->nr_frames &&
	       frames_of(sample)->addr - ADDRESS(self->stage->code) < PAGE;
}

/* The puppet's next stack, which is true as far as it goes. */
static const struct jstack_sample *next_walk(const pages_t *self)
{
	const struct jstack_sample *sample;

	do
		sample = next_sample(self->fd);
	while (!is_posed(self, sample));
	MUST(sample->nr_frames <= 1 + FRAMES);
	for (__u32 i = 1; i < sample->nr_frames; i++)
		MUST(frames_of(sample)[i].addr ==
		     return_address(self->stage, i - 1));
	return sample;
}

static const struct jstack_sample *fresh_walk(const pages_t *self)
{
	const struct jstack_sample *sample;
	__u64 start = now_ns();

	do
		sample = next_walk(self);
	while (sample->time_ns < start);
	return sample;
}

/* The most frames that any of a few walks has read. */
static __u32 frames_read(const pages_t *self)
{
	__u32 most = 0;

	for (int i = 0; i < 10; i++) {
		__u32 count = fresh_walk(self)->nr_frames - 1;

		most = count > most ? count : most;
	}
	return most;
}

TEST_F(pages, hinted_pages_are_read_and_stay_hinted)
{
	NEED_TWO_NODES();
	start(self);
	await_hints(self);
	EXPECT_EQ(FRAMES, frames_read(self));
	for (__u32 i = 0; i < FRAMES; i++)
		EXPECT_TRUE(was_hinted(frame_at(self, i)));
}

/* Each change of a large range keeps mmap_lock for long. */
static void *hog_mmap_lock(void *unused)
{
	void *range =
		mmap(NULL, HUGE * 32, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(range != MAP_FAILED);
	madvise(range, HUGE * 32, MADV_NOHUGEPAGE);
	memset(range, 1, HUGE * 32);
	for (int prot = PROT_READ;; prot ^= PROT_WRITE)
		MUST(!mprotect(range, HUGE * 32, prot));
	return NULL;
}

static bool entries_show_hints(void)
{
	struct utsname system;

	MUST(!uname(&system));
	return strverscmp(system.release, "6.2") < 0;
}

TEST_F(pages, while_mmap_lock_is_busy)
{
	pthread_t hog;

	NEED_TWO_NODES();
	start(self);
	await_hints(self);
	ASSERT_EQ(0, mprotect(frame_at(self, 40), PAGE, PROT_NONE));
	MUST(!pthread_create(&hog, NULL, hog_mmap_lock, NULL));
	for (int i = 0; i < 300; i++) {
		__u32 count = fresh_walk(self)->nr_frames - 1;

		ASSERT_GE(40, count);
		if (entries_show_hints())
			ASSERT_EQ(40, count);
	}
}

static bool has_transparent_huge_page(void)
{
	char command[96];

	snprintf(command, sizeof(command),
		 "grep -q 'AnonHugePages: *[1-9]' /proc/%d/smaps", getpid());
	return !system(command);
}

TEST_F(pages, a_transparent_huge_page)
{
	__u8 *huge = self->arena + HUGE;

	NEED_EVENT();
	madvise(huge, HUGE, MADV_HUGEPAGE);
	*huge = 1;
	if (getpagesize() != 4096 || !has_transparent_huge_page())
		SKIP(return, "no transparent huge page of 2 MiB");
	start(self);
	if (!access(NODE1, F_OK)) {
		await_hints(self);
		EXPECT_EQ(FRAMES, frames_read(self));
		EXPECT_TRUE(was_hinted(huge));
	}
	ASSERT_EQ(0, mprotect(huge, HUGE, PROT_NONE));
	EXPECT_EQ(HUGE / PAGE, frames_read(self));
}

TEST_F(pages, a_hugetlb_page)
{
	const char *pool =
		"/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages";
	__u8 *huge = self->arena + HUGE;

	NEED_EVENT();
	if (access(pool, F_OK))
		SKIP(return, "no hugetlb pages of 2 MiB");
	write_file(pool, "2");
	map_at(huge, HUGE,
	       MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | 21 << MAP_HUGE_SHIFT,
	       -1);
	write_file(pool, "0");
	start(self);
	if (!access(NODE1, F_OK))
		await_hints(self);
	EXPECT_EQ(FRAMES, frames_read(self));
	ASSERT_EQ(0, mprotect(huge, HUGE, PROT_NONE));
	EXPECT_EQ(HUGE / PAGE, frames_read(self));
}

TEST_F(pages, true_prot_none_is_not_read)
{
	const struct jstack_sample *sample;

	NEED_EVENT();
	start(self);
	ASSERT_EQ(0, mprotect(frame_at(self, 5), PAGE, PROT_NONE));
	EXPECT_EQ(5, frames_read(self));
	sample = fresh_walk(self);
	EXPECT_EQ(JSTACK_END_MEMORY, sample->end);
	EXPECT_EQ(0, absent_page(sample));
}

TEST_F(pages, a_protection_key_is_honoured)
{
	int key = pkey_alloc(0, 0);

	NEED_TWO_NODES();
	if (key < 0)
		SKIP(return, "no protection keys");
	ASSERT_EQ(0, pkey_set(key, PKEY_DISABLE_ACCESS));
	start(self);
	ASSERT_EQ(0, pkey_mprotect(frame_at(self, 5), PAGE, RW, key));
	EXPECT_EQ(5, frames_read(self));
	await_hints(self);
	EXPECT_EQ(5, frames_read(self));
}

TEST_F(pages, what_no_core_dump_shows_is_left_to_the_mmu)
{
	NEED_TWO_NODES();
	start(self);
	ASSERT_EQ(0, madvise(frame_at(self, 5), PAGE, MADV_DONTDUMP));
	await_hints(self);
	EXPECT_EQ(5, frames_read(self));
}

TEST_F(pages, secret_memory)
{
	int secret = syscall(SYS_memfd_secret, 0);
	__u32 count;

	NEED_TWO_NODES();
	if (secret < 0)
		SKIP(return, "no memfd_secret");
	ASSERT_EQ(0, ftruncate(secret, PAGE));
	map_at(frame_at(self, 5), PAGE, MAP_SHARED, secret);
	start(self);
	await_hints(self);
	count = frames_read(self);
	EXPECT_EQ(was_hinted(frame_at(self, 5)) ? 5 : FRAMES, count);
	ASSERT_EQ(0, mprotect(frame_at(self, 5), PAGE, PROT_NONE));
	EXPECT_EQ(5, frames_read(self));
}

/* selftest_liars has one that the process may read. */
TEST_F(pages, an_inaccessible_device)
{
	int memory = open("/dev/mem", O_RDONLY | O_SYNC);

	NEED_EVENT();
	if (memory < 0)
		SKIP(return, "no /dev/mem");
	start(self);
	ASSERT_NE(MAP_FAILED,
		  mmap(frame_at(self, 5), PAGE, PROT_NONE,
		       MAP_SHARED | MAP_FIXED, memory, DEVICE_ADDRESS));
	EXPECT_EQ(5, frames_read(self));
	EXPECT_EQ(0, absent_page(fresh_walk(self)));
}

TEST_F(pages, only_a_page_that_could_be_there_is_reported)
{
	__u64 *frame = frame_at(self, 5);
	__u8 resident;

	NEED_EVENT();
	start(self);
	ASSERT_EQ(0, madvise(frame, PAGE, MADV_DONTNEED));
	EXPECT_EQ(ADDRESS(frame), absent_page(fresh_walk(self)));
	EXPECT_EQ(JSTACK_END_MEMORY, fresh_walk(self)->end);
	ASSERT_EQ(0, mincore(frame, 1, &resident));
	EXPECT_EQ(0, resident);

	ASSERT_EQ(0, munmap(frame, PAGE));
	EXPECT_EQ(0, absent_page(fresh_walk(self)));
}

/* Holds every stack since the last call to the chain. Returns how many were whole. */
static __u32 check_walks(const pages_t *self)
{
	const struct jstack_sample *sample;
	__u64 now = now_ns();
	__u32 whole = 0;

	do {
		sample = next_walk(self);
		whole += sample->end == JSTACK_END_ROOT;
	} while (sample->time_ns < now);
	return whole;
}

/* The page holds a false frame only while the process may not read it. */
TEST_F(pages, a_race_with_mprotect)
{
	int file = memfd_create("frame", 0);
	__u64 *alias = (__u64 *)self->canary, *frame = frame_at(self, 5);

	NEED_EVENT();
	ASSERT_EQ(0, ftruncate(file, PAGE));
	map_at(frame, PAGE, MAP_SHARED, file);
	map_at(alias, PAGE, MAP_SHARED, file);
	start(self);
	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < 50; i++) {
			ASSERT_EQ(0, mprotect(frame, PAGE, PROT_NONE));
			alias[1] = SECRET;
			sched_yield();
			alias[1] = return_address(self->stage, 5);
			ASSERT_EQ(0, mprotect(frame, PAGE, RW));
		}
		check_walks(self);
	}
	EXPECT_EQ(FRAMES, frames_read(self));
}

/* Pages that have just been freed are the first to be given out again. */
static void fill_free_pages(const pages_t *self)
{
	__u64 *pages = (__u64 *)(self->canary - PAGE);

	for (size_t i = 0; i < PAGE / sizeof(*pages); i += 512)
		pages[i] = pages[i + 1] = SECRET;
	MUST(!madvise(pages, PAGE, MADV_DONTNEED));
}

TEST_F(pages, a_race_with_munmap)
{
	NEED_TWO_NODES();
	start(self);
	await_hints(self);
	for (__u32 i = FRAMES - 1; i > 0; i--) {
		ASSERT_EQ(0, munmap(frame_at(self, i), PAGE));
		fill_free_pages(self);
		check_walks(self);
	}
	EXPECT_EQ(1, frames_read(self));
}

TEST_F(pages, a_race_with_migration)
{
	__u32 whole = 0;

	NEED_TWO_NODES();
	start(self);
	await_hints(self);
	for (__u32 i = 0; i < 4 * FRAMES; i++) {
		void *page = frame_at(self, i % FRAMES);
		int node = i / FRAMES % 2, status;

		ASSERT_LE(0, syscall(SYS_move_pages, 0, 1, &page, &node,
				     &status, MPOL_MF_MOVE));
		fill_free_pages(self);
		whole += check_walks(self);
	}
	EXPECT_LT(0, whole);
	EXPECT_EQ(FRAMES, frames_read(self));
}

/* A huge page spends most of such a loop being copied, with no mapping. */
TEST_F(pages, a_page_is_read_while_it_migrates)
{
	__u32 walks = 0, whole = 0;
	void *huge = self->arena;

	NEED_TWO_NODES();
	madvise(huge, HUGE, MADV_HUGEPAGE);
	*self->arena = 1;
	if (getpagesize() != 4096 || !has_transparent_huge_page())
		SKIP(return, "no transparent huge page of 2 MiB");
	start(self);
	for (int node = 0, status; walks < 500; node = !node) {
		__u64 begun = now_ns(), ended;
		const struct jstack_sample *sample;

		ASSERT_LE(0, syscall(SYS_move_pages, 0, 1, &huge, &node,
				     &status, MPOL_MF_MOVE));
		ended = now_ns();
		while ((sample = next_walk(self))->time_ns < ended) {
			walks += sample->time_ns > begun;
			whole += sample->time_ns > begun &&
				 sample->end == JSTACK_END_ROOT;
		}
	}
	TH_LOG("%u of %u walks are whole", whole, walks);
	EXPECT_LT(walks / 2, whole);
}

static long kb_given_by_node1(void)
{
	FILE *file = fopen(NODE1 "/numastat", "r");
	long pages;

	MUST(file && fscanf(file, "numa_hit %ld", &pages) == 1);
	fclose(file);
	return pages * (getpagesize() >> 10);
}

TEST(a_ring_is_on_its_cpus_node)
{
	struct jstack_config config = timer_config(0);
	__u64 last_cpu = 1ULL << (sysconf(_SC_NPROCESSORS_ONLN) - 1);
	long before;

	if (access(NODE1, F_OK) || !access(NODE1 "/../node2", F_OK))
		SKIP(return, "needs two nodes");
	pin(0, 0);
	config.cpus = ADDRESS(&last_cpu);
	config.cpus_bytes = sizeof(last_cpu);
	config.ring_bytes = 64 << 20;
	before = kb_given_by_node1();
	start_session(config);
	EXPECT_LT(60 << 10, kb_given_by_node1() - before);
}

TEST_HARNESS_MAIN
