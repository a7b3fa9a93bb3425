// SPDX-License-Identifier: GPL-2.0
#include "record/ticker.h"

#include "record/virtual_wall.h"
#include "util/clock.h"

/* Of one CPU. It leaves room for naming, within the half of priority.c. */
#define SHARE_PERCENT 40
/* Of one CPU too, and part of that: for virtual threads. */
#define VIRTUAL_PERCENT 25
/* CPU time that was not needed is kept, up to this, for a library's first use. */
#define MAX_CREDIT_US 250000
/* With less, a round would get no further than its checks. */
#define MIN_ROUND_US 4000
/* For the walks that are left when the recording ends. */
#define LAST_WALKS_US (3LL * G_USEC_PER_SEC)

typedef void tick_step(struct wall *wall, int64_t deadline_us);

/* In order, each until so much of the round's time has gone. */
static const struct {
	tick_step *step;
	int percent;
} steps[] = {
	{ wall_check_resting, 30 }, { wall_check_active, 50 },
	{ wall_walk_active, 80 },   { wall_sweep_idle, 100 },
	{ wall_walk_active, 100 },
};

struct ticker {
	struct session *session;
	GPtrArray *walls;
	GHashTable *by_process;
	GHashTable *virtual_walls; /* by process too */
	int64_t period_us;
	int64_t credit_us; /* CPU time */
	uint64_t ticks;	   /* that wait for there to be enough of it */
	uint64_t rounds;
};

struct ticker *ticker_new(struct session *session, int64_t period_us)
{
	struct ticker *ticker = g_new(struct ticker, 1);

	*ticker = (struct ticker){ .session = session,
				   .walls = g_ptr_array_new_with_free_func(
					   (GDestroyNotify)wall_free),
				   .by_process = g_hash_table_new(NULL, NULL),
				   .virtual_walls = g_hash_table_new_full(
					   NULL, NULL, NULL,
					   (GDestroyNotify)virtual_wall_free),
				   .period_us = period_us,
				   .credit_us = MAX_CREDIT_US };
	return ticker;
}

void ticker_add(struct ticker *ticker, struct sampled_process *sampled)
{
	struct wall *wall = wall_new(sampled);

	g_ptr_array_add(ticker->walls, wall);
	g_hash_table_insert(ticker->by_process, sampled, wall);
	g_hash_table_insert(ticker->virtual_walls, sampled,
			    virtual_wall_new(sampled));
	if (!ticker->rounds && session_is_enabled(ticker->session))
		wall_prepare(wall);
}

void ticker_remove(struct ticker *ticker, struct sampled_process *sampled)
{
	g_ptr_array_remove(ticker->walls,
			   g_hash_table_lookup(ticker->by_process, sampled));
	g_hash_table_remove(ticker->by_process, sampled);
	g_hash_table_remove(ticker->virtual_walls, sampled);
}

void ticker_take_sample(struct ticker *ticker, struct sampled_process *sampled,
			struct known_thread *known, struct raw_stack raw,
			uint64_t time_ns)
{
	wall_take_sample(g_hash_table_lookup(ticker->by_process, sampled),
			 known, raw, time_ns);
}

/* Processes take turns to be first. */
static void take_step(struct ticker *ticker, tick_step *step,
		      int64_t deadline_us)
{
	const GPtrArray *walls = ticker->walls;

	for (unsigned int i = 0; i < walls->len; i++)
		step(walls->pdata[(ticker->rounds + i) % walls->len],
		     deadline_us);
}

static void advance(struct ticker *ticker)
{
	for (unsigned int i = 0; ticker->ticks && i < ticker->walls->len; i++)
		wall_advance(ticker->walls->pdata[i], ticker->ticks);
	ticker->ticks = 0;
}

static void tick_virtual(struct ticker *ticker, uint64_t ticks)
{
	GHashTableIter iter;
	void *wall;

	g_hash_table_iter_init(&iter, ticker->virtual_walls);
	while (g_hash_table_iter_next(&iter, NULL, &wall))
		virtual_wall_tick(wall, ticks,
				  ticker->period_us * VIRTUAL_PERCENT / 100 /
					  ticker->walls->len);
}

static void run_round(struct ticker *ticker)
{
	/* It should be over before the next tick but one. */
	int64_t allowed_us = CLAMP(ticker->period_us * 3 / 4, MIN_ROUND_US,
				   ticker->credit_us);
	int64_t start_us = thread_cpu_us(), listed_us;
	uint64_t ticks = ticker->ticks;

	advance(ticker);
	listed_us = thread_cpu_us();
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		take_step(ticker, steps[i].step,
			  listed_us + allowed_us * steps[i].percent / 100);
	tick_virtual(ticker, ticks);
	ticker->rounds++;
	ticker->credit_us -= thread_cpu_us() - start_us;
}

void ticker_tick(struct ticker *ticker, uint64_t ticks)
{
	int64_t income_us = ticker->period_us * SHARE_PERCENT / 100;

	if (!session_is_enabled(ticker->session))
		return;
	ticker->ticks += ticks;
	ticker->credit_us = MIN(ticker->credit_us + (int64_t)ticks * income_us,
				MAX_CREDIT_US + income_us);
	if (ticker->credit_us >= MIN_ROUND_US)
		run_round(ticker);
}

bool ticker_awaits_samples(const struct ticker *ticker)
{
	for (unsigned int i = 0; i < ticker->walls->len; i++)
		if (wall_awaits_samples(ticker->walls->pdata[i]))
			return true;
	return false;
}

bool ticker_awaits_holders(struct ticker *ticker)
{
	bool any = false;

	for (unsigned int i = 0; i < ticker->walls->len; i++)
		any |= wall_awaits_holders(ticker->walls->pdata[i]);
	return any;
}

void ticker_settle(struct ticker *ticker, bool is_last)
{
	int64_t start_us = thread_cpu_us();

	advance(ticker);
	if (session_is_enabled(ticker->session))
		take_step(ticker, wall_catch_up,
			  start_us + (is_last ? LAST_WALKS_US : 0));
	for (unsigned int i = 0; i < ticker->walls->len; i++)
		wall_write_off(ticker->walls->pdata[i], is_last);
	/* Each says, as it goes, what it estimated or left out. */
	if (is_last)
		g_hash_table_remove_all(ticker->virtual_walls);
	ticker->credit_us -= thread_cpu_us() - start_us;
}
