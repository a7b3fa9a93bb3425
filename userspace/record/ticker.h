/* SPDX-License-Identifier: GPL-2.0 */
/* Gives wall-clock ticks to every process of a recording, within a share of a CPU. */
#ifndef KJSTACK_RECORD_TICKER_H
#define KJSTACK_RECORD_TICKER_H

#include "record/wall.h"

struct ticker;

/* Borrows @session. */
struct ticker *ticker_new(struct session *session, int64_t period_us);
void ticker_add(struct ticker *ticker, struct sampled_process *sampled);
void ticker_remove(struct ticker *ticker, struct sampled_process *sampled);

/* @ticks is more than 1 if the reader has fallen behind. */
void ticker_tick(struct ticker *ticker, uint64_t ticks);
void ticker_take_sample(struct ticker *ticker, struct sampled_process *sampled,
			struct known_thread *known, struct raw_stack raw,
			uint64_t time_ns);
/* Was a thread on a CPU at a tick, and has given no sample since? */
bool ticker_awaits_samples(const struct ticker *ticker);
/* After each reading of samples: is one of a lock's holder still awaited? */
bool ticker_awaits_holders(struct ticker *ticker);
/* Counts every tick so far, as seen or missed, before a profile is closed. */
void ticker_settle(struct ticker *ticker, bool is_last);

#endif
