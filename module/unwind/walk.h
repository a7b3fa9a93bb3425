/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwinder, as its hosts see it: the module, the reader and the tests.
 *
 * It is freestanding. It takes no locks, allocates nothing, does not recurse,
 * and touches the target only through its host, a bounded number of times.
 */
#ifndef JSTACK_UNWIND_WALK_H
#define JSTACK_UNWIND_WALK_H

#include "env.h"

/* The smallest page of either architecture. */
#define WALK_PAGE_SIZE 4096

/* Tables, ranges and layouts have passed validate.h. */
struct walk_table {
	const struct jstack_row *rows;
	const struct jstack_rule *rules;
	u32 nr_rows;
	u32 nr_rules;
};

struct walk_range {
	u64 start;
	u64 end;
	u64 base;
	const struct walk_table *table; /* or NULL */
	u32 flags;
};

struct walk_map {
	const struct walk_range *ranges;
	const struct jstack_hotspot *hotspot; /* or NULL */
	u32 nr_ranges;
	u32 flags;
	/*
	 * Not 0, and never the same for two maps that one walk may meet. It keys
	 * fingerprints, so it is random where targets share a walk.
	 */
	u64 serial;
};

struct walk_regs {
	u64 pc;
	u64 regs[JSTACK_NR_REGS]; /* by DWARF number */
	u32 known;		  /* bit n: regs[n] is valid */
};

struct walk_cursor {
	u64 pc;
	u64 sp;
	u64 fp; /* 0 if lost */
};

struct walk_request {
	struct walk_regs regs;
	/* NULL: follow frame pointers and the link register, unchecked. */
	const struct walk_map *map;
	const struct jstack_thread *thread; /* or NULL, if not known */
	struct jstack_frame *frames;
	u32 max_frames;
	/*
	 * Optional, and ignored in the kernel: gets the registers of each frame, if it
	 * is an entry frame, a whole interpreted one, or a compiled one that stands at
	 * a call; else zeros. Only a compiled frame's sp is more than a lower bound.
	 */
	struct walk_cursor *cursors;
	/* Clears tag and signature bits from a code address. */
	u64 code_mask;
	void *host; /* for walk_fetch() */
};

struct walk_result {
	u32 nr_frames;
	enum jstack_end end;
	/* It met a method for the first time, or code that is not described. */
	bool novel;
};

/* Caches and scratch space. One walk at a time may use it. */
struct walk;

/* A host allocates walk_size() zeroed bytes and calls walk_init() once. */
size_t walk_size(void);
void walk_init(struct walk *w, enum jstack_arch arch);

/* The request lives in the walk, off the stack. Fill it, then walk_stack(). */
struct walk_request *walk_request(struct walk *w);
struct walk_result walk_stack(struct walk *w);
/* After a walk: the id of a JSTACK_FRAME_CLASS. */
u32 walk_class_id(struct walk *w, u64 klass);

#ifndef __KERNEL__
/*
 * The frames in the StackChunk at @chunk, which nothing may be moving; the
 * request's registers are not used. The end is JSTACK_END_ROOT if they are all
 * there. With @same_code, the map and all code are as in the walk before.
 */
struct walk_result walk_chunk(struct walk *w, u64 chunk, bool same_code);
#endif

/*
 * Provided by the host: copies @words words from @addr in the target, which
 * may be any number at all. It is 8-byte aligned and the words lie in one page.
 */
bool walk_fetch(void *host, u64 *to, u64 addr, u32 words);

#ifdef __KERNEL__
/* Asked after each batch of reads, as they can be slow: of a device, say. */
bool walk_is_overdue(void *host);
#else
static inline bool walk_is_overdue(void *host)
{
	return false;
}
#endif

#endif
