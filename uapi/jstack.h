/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The contract between jstack.ko and its readers.
 *
 * An open /dev/jstack is a session. A reader adds targets, describes them,
 * starts the session and read()s a stream of records. A read() before any
 * other set-up starts a default session: every user process, at 99 Hz.
 *
 * How this file grows without breaking anyone:
 *  - An ioctl is known by its number alone. Its structure may get longer: the
 *    module takes missing fields as zero and refuses unknown non-zero ones.
 *  - Reserved fields and unknown flags must be zero on the way in.
 *  - Every record and section carries its size. Skip the types you do not
 *    know, and the bytes past the fields you know.
 *  - The layout is the same for 32-bit and 64-bit callers.
 *
 * Errors, besides EFAULT and ENOMEM:
 *  EPERM            a capability or mem_fd is missing, or the kernel is locked down
 *  EUSERS           open(): too many sessions
 *  EPROTONOSUPPORT  the module does not speak this abi_version
 *  E2BIG            a field that the module does not know is not zero
 *  EINVAL           a malformed argument; STOP before START
 *  ERANGE           a period, depth, size or count is outside its limits
 *  ENOSPC           too many targets, tables or probes
 *  EDQUOT           the session would hold more than max_memory
 *  EOPNOTSUPP       this event or probe cannot be had here; a 32-bit thread
 *  ENODEV           none of these CPUs is online
 *  EBUSY            START twice; the thread is running
 *  EEXIST           this cookie or this process is a target already; a probe twice
 *  EREMOTE          a probe in a file that is on no known local filesystem
 *  ENOENT           no such cookie, table or kernel symbol
 *  ESRCH            no such process, or no such thread in the target
 */
#ifndef _UAPI_JSTACK_H
#define _UAPI_JSTACK_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define JSTACK_DEVICE			"/dev/jstack"
#define JSTACK_ABI_VERSION		1

#define JSTACK_DEFAULT_DEPTH		2048
#define JSTACK_MAX_DEPTH		8192
/* Kernel frames do not count towards those. */
#define JSTACK_MAX_KERNEL_DEPTH		128

enum jstack_arch {
	JSTACK_ARCH_X86_64 = 1,
	JSTACK_ARCH_AARCH64 = 2,
};

/* ---- The stream ---- */

enum jstack_record_type {
	JSTACK_RECORD_STREAM = 1,
	JSTACK_RECORD_SAMPLE = 2,
	JSTACK_RECORD_LOST = 3,
};

/* A read() may end in the middle of a record; the next one goes on there. */
struct jstack_record {
	__u32 size;			/* with this header; a multiple of 8 */
	__u16 type;
	__u16 reserved;
};

#define JSTACK_MAX_RECORD_SIZE		(1 << 20)
#define JSTACK_STREAM_MAGIC		0x0a4b434154534a89ULL /* \x89JSTACK\n */

/* The first record of every stream. */
struct jstack_stream {
	struct jstack_record record;
	__u64 magic;
	__u32 abi_version;
	__u32 arch;
	__u32 event_type;		/* these four as in jstack_config */
	__u32 max_depth;
	__u64 event_config;
	__u64 period;
};

enum jstack_frame_kind {
	JSTACK_FRAME_KERNEL = 1,	/* addr: pc */
	JSTACK_FRAME_NATIVE = 2,	/* addr: pc */
	JSTACK_FRAME_STUB = 3,		/* addr: pc in other generated code */
	JSTACK_FRAME_COMPILED = 4,	/* addr: pc; id: _compile_id */
	JSTACK_FRAME_INTERPRETED = 5,	/* addr: Method; id: see below; bci */
	JSTACK_FRAME_GAP = 6,		/* id: enum jstack_gap */
	JSTACK_FRAME_CLASS = 7,		/* addr: Klass; id: see below */
};

/* Frames are missing here, but the ones on both sides are true. */
enum jstack_gap {
	JSTACK_GAP_NATIVE = 1,		/* native code with no unwind rules */
	JSTACK_GAP_FROZEN = 2,		/* a virtual thread's, in the heap */
	JSTACK_GAP_KERNEL = 3,		/* the outer part of a kernel stack */
};

/*
 * A Method's address is reused once its class is unloaded, so an interpreted
 * frame also carries the random hash of its class's name Symbol and its
 * _method_idnum. A reader that finds others must not name the frame. The hash
 * is 0 if its page was not resident. A class frame has the hash alone.
 */
#define JSTACK_METHOD_ID(symbol_hash, idnum) \
	((__u32)(__u16)(symbol_hash) << 16 | (__u16)(idnum))

#define JSTACK_NO_BCI			0xffff

/* addr is the next instruction to run, not a return address. */
#define JSTACK_FRAME_INTERRUPTED	(1 << 0)
/* Found by frame pointer or link register alone, with no check. */
#define JSTACK_FRAME_UNCHECKED		(1 << 1)

struct jstack_frame {
	__u64 addr;
	__u32 id;
	__u16 bci;
	__u8 kind;
	__u8 flags;
};

/* How a walk ended. All past JSTACK_END_TRUNCATED mean a broken stack. */
enum jstack_end {
	JSTACK_END_ROOT = 0,		/* reached the thread's first frame */
	JSTACK_END_TRUNCATED = 1,	/* hit the depth limit */
	JSTACK_END_STARTING = 2,	/* the code is not described yet */
	JSTACK_END_REGISTERS = 3,	/* no usable user registers */
	JSTACK_END_MEMORY = 4,		/* a page could not be read */
	JSTACK_END_STACK = 5,		/* left the stack, or made no progress */
	JSTACK_END_UNKNOWN_CODE = 6,	/* a pc outside all known code */
	JSTACK_END_NATIVE = 7,		/* native code with no usable rule */
	JSTACK_END_STUB = 8,		/* a stub's caller was not proved */
	JSTACK_END_COMPILED = 9,	/* nor a compiled frame's */
	JSTACK_END_INTERPRETED = 10,	/* an interpreted frame is not sound */
	JSTACK_END_ENTRY = 11,		/* nor is an entry frame */
	JSTACK_END_DEOPT = 12,		/* nor a deoptimization's record */
	JSTACK_END_CONTINUATION = 13,	/* a carrier thread was not found */
	JSTACK_END_BUDGET = 14,		/* too many reads for one sample */
	JSTACK_END_MAX = 32,		/* room for more */
};

/*
 * @nr_frames frames, innermost first, start @frames_offset bytes into the
 * record. Sections fill whatever follows them.
 */
struct jstack_sample {
	struct jstack_record record;
	__u64 time_ns;			/* CLOCK_MONOTONIC */
	__u64 cookie;			/* the target's, or 0 for no target */
	__u32 generation;		/* of the map that was followed */
	__u32 cpu;
	__u32 pid;			/* in the session's pid namespace */
	__u32 tid;
	__u32 own_tid;			/* in the thread's own namespace */
	__u32 nr_frames;
	__u16 frames_offset;
	__u16 end;			/* enum jstack_end */
	__u32 reserved;
	char comm[16];
};

enum jstack_section_type {
	JSTACK_SECTION_ABSENT_PAGES = 1,
	JSTACK_SECTION_WEIGHT = 2,
};

struct jstack_section {
	__u32 size;			/* with this header; a multiple of 8 */
	__u32 type;
};

#define JSTACK_MAX_ABSENT_PAGES		4

/*
 * Pages that the walk asked for and that were not mapped in: swapped out,
 * dropped, never touched or being remapped. Only a reader can bring them back.
 */
struct jstack_absent_pages {
	struct jstack_section section;
	__u64 pages[];			/* their addresses */
};

/* A probe's sample has this section, and a class as its first frame. */
struct jstack_weight {
	struct jstack_section section;
	__u64 bytes;			/* allocated; an unbiased estimate */
};

/* These are samples of probes, not of the session's event. */
#define JSTACK_LOST_PROBES		(1 << 0)

/* Samples that one CPU did not deliver since its last such record. */
struct jstack_lost {
	struct jstack_record record;
	__u64 dropped;			/* the ring was full */
	__u64 skipped;			/* by the breaker, or as nested */
	__u32 cpu;
	union {
		__u32 flags;
		__u32 reserved;		/* its name in the first release */
	};
};

/* ---- Sessions ---- */

/* This session may ask for kernel frames. */
#define JSTACK_INFO_KERNEL_FRAMES	(1 << 0)
/* The module's "enabled" parameter is off: no samples are taken. */
#define JSTACK_INFO_DISABLED		(1 << 1)

struct jstack_info {
	__u32 abi_version;		/* the newest that the module speaks */
	__u32 oldest_abi_version;
	__u32 arch;
	__u32 flags;
	__u64 min_period_ns;
	__u64 max_memory;		/* bytes of kernel memory a session */
	__u32 max_depth;
	__u32 max_sessions;
	__u32 max_targets;		/* a session */
	__u32 max_tables;		/* a session */
	__u32 max_rows;			/* a table */
	__u32 max_rules;		/* a table */
	__u32 max_ranges;		/* a map */
	__u32 max_threads;		/* a target */
	__u32 max_ring_bytes;
	__u32 duty_cycle_percent;
};

#define JSTACK_START_KERNEL_FRAMES	(1 << 0)
/* Also sample processes that are no target, by frame pointer. */
#define JSTACK_START_ALL_PROCESSES	(1 << 1)
/*
 * A descendant of the caller that is no target (it is new, or has just
 * exec'd) gives samples with cookie 0 that end in JSTACK_END_STARTING.
 */
#define JSTACK_START_DESCENDANTS	(1 << 2)
/*
 * poll() and a blocking read() wake only when a ring is a quarter full or a
 * sample holds something that the reader should look at soon: a method or a
 * thread not seen before, or code that is not described. A non-blocking
 * read() always returns what there is.
 */
#define JSTACK_START_LAZY_WAKEUP	(1 << 3)
/* Samples may have a JSTACK_SECTION_ABSENT_PAGES. */
#define JSTACK_START_ABSENT_PAGES	(1 << 4)
/* Allows JSTACK_ADD_PROBE. The period may then be 0, for no perf event. */
#define JSTACK_START_PROBES		(1 << 5)

struct jstack_config {
	__u32 abi_version;
	__u32 flags;
	__u32 event_type;		/* as in perf_event_attr */
	__u32 max_depth;		/* 0: JSTACK_DEFAULT_DEPTH */
	__u64 event_config;		/* as in perf_event_attr */
	__u64 period;			/* events, or ns of cpu-clock */
	__u64 cpus;			/* pointer to a bit mask; 0: all */
	__u32 cpus_bytes;
	__u32 ring_bytes;		/* a CPU; a power of two; 0: default */
};

#define JSTACK_TIME_BUCKETS		32

struct jstack_stats {
	__u64 samples;			/* put in a ring */
	__u64 dropped;
	__u64 skipped;
	__u64 handler_ns;		/* spent on samples, dropped or not */
	__u64 memory;			/* bytes of kernel memory now held */
	__u64 ends[JSTACK_END_MAX];
	__u64 times[JSTACK_TIME_BUCKETS]; /* [i]: took 2^i to 2^(i+1)-1 ns */
	__u64 disabled_ns;		/* running, but with "enabled" off */
	__u32 unsampled_cpus;		/* online, but without this event */
	__u32 failed_probes;		/* could not be set again, and are off */
	__u64 backoff_ns;		/* see JSTACK_PROBE_BACKOFF_MS */
};

/* ---- Unwind rules ---- */

/* Registers have their DWARF numbers. */
#define JSTACK_NR_REGS			32
/* A base that stands for the caller's sp. Not valid for sp itself. */
#define JSTACK_BASE_CFA			32
/* The value cannot be recovered. Valid for fp only. */
#define JSTACK_BASE_LOST		33

/* base + offset; or, with @deref, the word stored there plus @addend. */
struct jstack_value {
	__s32 offset;
	__s16 addend;
	__u8 base;
	__u8 deref;
};

enum jstack_rule_kind {
	JSTACK_RULE_NONE = 0,		/* nothing is known */
	JSTACK_RULE_FRAME = 1,		/* sp, pc and fp are the caller's */
	JSTACK_RULE_ROOT = 2,		/* there is no caller */
	JSTACK_RULE_SIGNAL = 3,		/* a signal handler returns here */
	JSTACK_RULE_INTERPRETED = 4,	/* fp is a whole interpreted frame */
	/* As FRAME; the method register holds the Method being entered. */
	JSTACK_RULE_METHOD_ENTRY = 5,
	/* A stub begins at this row's start; its shape is not known. */
	JSTACK_RULE_STUB = 6,
	/* As STUB, and it is listed as one that leaves sp alone. */
	JSTACK_RULE_LEAF_STUB = 7,
};

/* Only FRAME and METHOD_ENTRY have values; the other kinds' are zero. */
struct jstack_rule {
	__u32 kind;
	__u32 reserved;
	struct jstack_value sp;
	struct jstack_value pc;
	struct jstack_value fp;
};

/* A rule holds from @start to the next row's. Starts strictly increase. */
struct jstack_row {
	__u32 start;			/* from jstack_range.base */
	__u32 rule;			/* an index */
};

/* Immutable, and shared by any number of a session's maps. */
struct jstack_table {
	__u64 rows;			/* pointer to struct jstack_row[] */
	__u64 rules;			/* pointer to struct jstack_rule[] */
	__u32 nr_rows;
	__u32 nr_rules;
};

/* ---- Targets ---- */

/*
 * A target is one process between two execs. Until it has a map, its samples
 * end in JSTACK_END_STARTING.
 */
struct jstack_target {
	__u64 cookie;			/* the reader's name for it; not 0 */
	__u32 pid;			/* in the caller's pid namespace */
	__u32 flags;
};

/* Code that the JVM generated, rather than a file's. */
#define JSTACK_RANGE_GENERATED		(1 << 0)
/* The deoptimization or uncommon-trap blob: it replaces frames. */
#define JSTACK_RANGE_DEOPT		(1 << 1)

/* Executable memory. A map's ranges are sorted and do not overlap. */
struct jstack_range {
	__u64 start;
	__u64 end;
	__u64 base;			/* the address of row start 0 */
	__u32 table;			/* from JSTACK_ADD_TABLE, or 0 */
	__u32 flags;
};

#define JSTACK_FIELD_SIGNED		(1 << 0)
/* The field holds a distance from the start of its object. */
#define JSTACK_FIELD_RELATIVE		(1 << 1)

/* A field of a C++ object: 1, 2, 4 or 8 bytes, aligned; 0 if there is none. */
struct jstack_field {
	__u16 offset;
	__u8 width;
	__u8 flags;
};

#define JSTACK_MAX_CODE_HEAPS		8
/* Block and blob fields lie within this many bytes of the HeapBlock. */
#define JSTACK_MAX_BLOB_HEADER		512

struct jstack_code_heap {
	__u64 start;			/* reserved, not just committed */
	__u64 end;
	__u64 segment_map;
	__u32 segment_shift;
	__u32 reserved;
};

/*
 * The way to a virtual thread's frozen frames, which lie in StackChunk objects
 * in the Java heap. Until @yield_end is given, they are a JSTACK_GAP_FROZEN.
 */
struct jstack_chunks {
	__u64 yield_start;		/* the code of Continuation.doYield */
	__u64 yield_end;
	__u64 collector;		/* the CollectedHeap */
	__u64 oop_base;			/* of references that are 4 bytes wide */
	/* The addresses of ZGC's variables, or 0. */
	__u64 oop_bad_mask;		/* colours of a stale reference */
	__u64 oop_colour_bits;		/* how many lie below its address */

	struct jstack_field collector_count;	/* of collections begun */
	struct jstack_field collector_active;	/* the world is stopped */
	struct jstack_field entry_parent;	/* in a ContinuationEntry */
	struct jstack_field entry_continuation;
	struct jstack_field entry_argsize;	/* in words */
	/* If given, these two must lead to that Continuation too. */
	struct jstack_field thread_vthread;	/* an OopHandle */
	struct jstack_field vthread_continuation;
	struct jstack_field continuation_tail;
	struct jstack_field chunk_parent;
	struct jstack_field chunk_flags;
	struct jstack_field chunk_pc;
	struct jstack_field chunk_size;		/* these four in words */
	struct jstack_field chunk_sp;
	struct jstack_field chunk_bottom;
	struct jstack_field chunk_argsize;	/* for want of chunk_bottom */

	__u16 chunk_header_size;	/* the frames follow it */
	__u8 chunk_preempted;		/* a mask for chunk_flags */
	__u8 oop_shift;
};

/*
 * Where one HotSpot keeps what the walk needs. An address is 0 while the JVM
 * has not made it yet, or if it has no such thing.
 */
struct jstack_hotspot {
	struct jstack_code_heap heaps[JSTACK_MAX_CODE_HEAPS];
	__u32 nr_heaps;
	__u32 block_header_size;	/* sizeof(HeapBlock) */

	__u64 interpreter_start;
	__u64 interpreter_end;
	__u64 call_stub_return;
	__u64 continuation_barrier;	/* the thaw return barrier */
	__u64 continuation_return;	/* a return address in enterSpecial */

	struct jstack_field block_length;	/* in segments */
	struct jstack_field block_used;

	struct jstack_field blob_name;
	struct jstack_field blob_code_start;
	struct jstack_field blob_code_end;
	struct jstack_field blob_frame_size;	/* in words */
	struct jstack_field blob_frame_complete; /* from the code's start */

	struct jstack_field nmethod_compile_id;
	struct jstack_field nmethod_stubs;	/* start of the stub section */
	struct jstack_field nmethod_deopt_handler;
	struct jstack_field nmethod_deopt_mh_handler;
	struct jstack_field nmethod_orig_pc_offset;

	struct jstack_field method_const;
	struct jstack_field method_access_flags;
	struct jstack_field const_pool;
	struct jstack_field const_code_size;
	struct jstack_field const_idnum;
	struct jstack_field const_max_locals;
	struct jstack_field const_max_stack;
	struct jstack_field const_parameters;
	struct jstack_field pool_holder;
	struct jstack_field klass_name;
	struct jstack_field symbol_hash;	/* 16 bits that never change */

	struct jstack_field thread_stack_base;
	struct jstack_field thread_stack_size;
	struct jstack_field thread_vframe_array;
	struct jstack_field thread_continuation;

	struct jstack_field anchor_sp;		/* in a JavaFrameAnchor */
	struct jstack_field anchor_pc;
	struct jstack_field anchor_fp;

	struct jstack_field deopt_original_pc;	/* in a vframeArray */
	struct jstack_field deopt_caller_sp;	/* unextended */
	struct jstack_field deopt_caller_pc;
	struct jstack_field deopt_caller_fp;

	__u16 thread_anchor;		/* offset of the JavaFrameAnchor */
	__u16 wrapper_anchor;		/* the same, in a JavaCallWrapper */
	__u16 const_header_size;	/* the bytecodes follow it */

	/* Slots of an interpreted frame, in words from fp. */
	__s8 slot_locals;
	__s8 slot_bcp;
	__s8 slot_monitor_top;
	/* The JavaCallWrapper's slot in an entry frame. */
	__s8 slot_call_wrapper;
	/* Holds the caller's sp on entry to the interpreter. */
	__u8 sender_sp_register;
	__u8 reserved[5];

	struct jstack_chunks chunks;
};

/* Parts of the target are not described yet: unknown code is "starting". */
#define JSTACK_MAP_STARTING		(1 << 0)

/* Replaces a target's map whole. */
struct jstack_map {
	__u64 cookie;
	__u64 ranges;			/* pointer to struct jstack_range[] */
	__u64 hotspot;			/* pointer to jstack_hotspot, or 0 */
	__u32 nr_ranges;
	__u32 hotspot_size;		/* it grows as ioctl structures do */
	__u32 generation;		/* the reader's; samples repeat it */
	__u32 flags;
};

/* All but @own_tid is 0 for a thread that is known not to be Java's. */
struct jstack_thread {
	__u32 own_tid;
	__u32 reserved;
	__u64 java_thread;
	__u64 stack_low;
	__u64 stack_high;
};

/* Replaces a target's threads whole. They are sorted by @own_tid. */
struct jstack_threads {
	__u64 cookie;
	__u64 threads;			/* pointer to struct jstack_thread[] */
	__u32 nr_threads;
	__u32 reserved;
};

/* ---- Probes ---- */

#define JSTACK_NO_REGISTER		JSTACK_NR_REGS
/* If traps outrun the duty cycle, a session's probes are lifted for so long. */
#define JSTACK_PROBE_BACKOFF_MS		1000

/*
 * A breakpoint, in one target alone, where it reports an object that did not
 * fit in its thread's allocation buffer. It lasts until the target is removed
 * or the session stops. The code at @addr must be a file's, mapped privately.
 */
struct jstack_probe {
	__u64 cookie;
	__u64 addr;			/* of an instruction, in the target */
	__u64 period;			/* at most a sample in so many bytes */
	__s32 mem_fd;			/* its /proc/PID/mem: the right to trace */
	__u8 class_register;
	__u8 size_register;		/* the object's bytes */
	__u8 buffer_register;		/* a new buffer's, or JSTACK_NO_REGISTER */
	__u8 reserved;
};

/* ---- Questions ---- */

/* The user registers of a target's thread that is off the CPU, else EBUSY. */
struct jstack_registers {
	__u64 cookie;			/* in */
	__u32 tid;			/* in: in the caller's pid namespace */
	__u32 reserved;
	__u64 switches;			/* changes whenever the thread has run */
	__u64 pc;
	__u64 regs[JSTACK_NR_REGS];
};

struct jstack_resting_thread {
	__u32 tid;			/* these two as in jstack_registers */
	__u32 reserved;
	__u64 switches;
};

/* Many threads that were off the CPU: have they stayed so? */
struct jstack_resting {
	__u64 cookie;
	__u64 threads;			/* pointer to jstack_resting_thread[] */
	__u32 nr_threads;		/* at most max_threads */
	__u32 reserved;
};

/* Needs what kernel frames need. ENOENT if @addr is in no kernel function. */
struct jstack_kernel_symbol {
	__u64 addr;			/* in */
	char name[248];
};

#define JSTACK_IOCTL_TYPE	0xbd

#define JSTACK_GET_INFO		_IOR(JSTACK_IOCTL_TYPE, 0, struct jstack_info)
/* Once a session. Targets and tables may come before it or after. */
#define JSTACK_START		_IOW(JSTACK_IOCTL_TYPE, 1, struct jstack_config)
/* No more samples: read() gives what is left, then end of file. */
#define JSTACK_STOP		_IO(JSTACK_IOCTL_TYPE, 2)
#define JSTACK_GET_STATS	_IOR(JSTACK_IOCTL_TYPE, 3, struct jstack_stats)
/* Returns the table's id, which is positive. */
#define JSTACK_ADD_TABLE	_IOW(JSTACK_IOCTL_TYPE, 4, struct jstack_table)
/* Takes the id. The table lives on while a map uses it. */
#define JSTACK_REMOVE_TABLE	_IOW(JSTACK_IOCTL_TYPE, 5, __u32)
#define JSTACK_ADD_TARGET	_IOW(JSTACK_IOCTL_TYPE, 6, struct jstack_target)
/* Takes the cookie. */
#define JSTACK_REMOVE_TARGET	_IOW(JSTACK_IOCTL_TYPE, 7, __u64)
#define JSTACK_SET_MAP		_IOW(JSTACK_IOCTL_TYPE, 8, struct jstack_map)
#define JSTACK_SET_THREADS	_IOW(JSTACK_IOCTL_TYPE, 9, struct jstack_threads)
#define JSTACK_GET_REGISTERS	_IOWR(JSTACK_IOCTL_TYPE, 10, struct jstack_registers)
#define JSTACK_NAME_KERNEL_PC	_IOWR(JSTACK_IOCTL_TYPE, 11, struct jstack_kernel_symbol)
/* Returns how many of the threads come before the first that has run or gone. */
#define JSTACK_COUNT_RESTING	_IOW(JSTACK_IOCTL_TYPE, 12, struct jstack_resting)
/* Between START and STOP. */
#define JSTACK_ADD_PROBE	_IOW(JSTACK_IOCTL_TYPE, 13, struct jstack_probe)

#endif /* _UAPI_JSTACK_H */
