// SPDX-License-Identifier: GPL-2.0
#include "hotspot/pause_watch.h"

#include <string.h>

#include "hotspot/heap.h"
#include "hotspot/internal.h"
#include "hotspot/perf_data.h"
#include "profile/profile.h"

#define MIN_GAP_US 50000
#define MAX_GAP_US G_USEC_PER_SEC
#define MAX_CAUSE 64

#define TRACING(name) "_ZN16SafepointTracing" name "E"

enum value {
	/* Counters: two grow as a safepoint begins, then as it is reached, and ends. */
	COUNT,
	RUNNING_NS,
	SYNC_NS,
	STOPPED_NS,
	/* Of the latest. As it begins, the next two become 0. */
	BEGIN_NS,
	REACHED_NS,
	END_NS,
	SINCE_PREVIOUS_NS,
	OPERATION,
	STEPS, /* two for each safepoint */
	VALUES
};

static const char *const sources[VALUES] = {
	[COUNT] = "sun.rt.safepoints",
	[SYNC_NS] = "sun.rt.safepointSyncTime",
	[RUNNING_NS] = "sun.rt.applicationTime",
	[STOPPED_NS] = "sun.rt.safepointTime",
	[BEGIN_NS] = TRACING("29_last_safepoint_begin_time_ns"),
	[REACHED_NS] = TRACING("28_last_safepoint_sync_time_ns"),
	[END_NS] = TRACING("27_last_safepoint_end_time_ns"),
	[SINCE_PREVIOUS_NS] = TRACING("17_last_app_time_ns"),
	[OPERATION] = TRACING("13_current_type"),
	[STEPS] = "_ZN20SafepointSynchronize18_safepoint_counterE",
};

struct sum {
	int64_t count;
	int64_t total_ns;
	int64_t sync_ns;
};

struct reading {
	int64_t time_ns;
	struct sum ended;
	bool is_under_way;
	/* Of the latest, ended or not. */
	struct sum latest; /* a count of 0: nothing is known of it */
	int64_t begin_ns;
	int64_t since_previous_ns;
	char cause[MAX_CAUSE];
};

struct pause_watch {
	struct jvm *jvm;
	uint64_t addrs[VALUES];
	uint64_t operation_names;
	bool adds_sync; /* STOPPED_NS leaves it out */
	struct reading last;
	char causes[2][MAX_CAUSE]; /* of the pauses last given out */
	int64_t found_us;	   /* when a pause was last found */
	int64_t interval_us;	   /* between pauses, on average */
	int64_t due_us;
};

static uint64_t find_symbol(struct jvm *jvm, const char *name)
{
	uint64_t addr;

	return image_find_symbol(jvm->libjvm, name, &addr) ? jvm->bias + addr :
							     0;
}

/* The JVM's times are hostile, and 2^61 ns of them cannot overflow a sum. */
static bool read_values(const struct pause_watch *watch, int64_t values[VALUES])
{
	struct memory *memory = watch->jvm->memory;

	memory_forget(memory);
	for (int i = 0; i < VALUES; i++)
		values[i] = watch->addrs[i] ?
				    (int64_t)(memory_number(
						      memory, watch->addrs[i],
						      i == OPERATION ? 4 : 8) %
					      (1ULL << 61)) :
				    0;
	return !memory_failed(memory);
}

static void describe_latest(const struct pause_watch *watch,
			    const int64_t values[VALUES], struct reading *now)
{
	struct jvm *jvm = watch->jvm;
	int64_t begin_ns = values[BEGIN_NS];

	now->begin_ns = begin_ns;
	now->since_previous_ns = values[SINCE_PREVIOUS_NS];
	now->is_under_way = values[END_NS] < begin_ns;
	now->latest = (struct sum){ !!begin_ns,
				    MAX(values[END_NS] - begin_ns, 0),
				    MAX(values[REACHED_NS] - begin_ns, 0) };
	/* Unlike the counter of stopped time, this leaves no phase out. */
	now->ended.total_ns =
		MAX(begin_ns, values[END_NS]) - values[RUNNING_NS];
	if (watch->operation_names)
		memory_text(jvm->memory,
			    jvm_word(jvm, watch->operation_names +
						  8 * values[OPERATION]),
			    now->cause, MAX_CAUSE);
}

static bool take_reading(const struct pause_watch *watch, struct reading *now)
{
	int64_t values[VALUES], again[VALUES];

	if (!read_values(watch, values) || !read_values(watch, again) ||
	    memcmp(values, again, sizeof(values)) != 0)
		return false;
	*now = (struct reading){
		.time_ns = g_get_monotonic_time() * 1000,
		.ended = { watch->addrs[COUNT] ? values[COUNT] :
						 (values[STEPS] + 1) / 2,
			   values[STOPPED_NS] +
				   (watch->adds_sync ? values[SYNC_NS] : 0),
			   values[SYNC_NS] },
	};
	if (watch->addrs[BEGIN_NS])
		describe_latest(watch, values, now);
	else /* The long ones are collections. */
		now->is_under_way = heap_collections(watch->jvm).is_under_way;
	if (now->is_under_way) {
		now->ended.count--;
		now->ended.sync_ns -=
			watch->addrs[COUNT] ? now->latest.sync_ns : 0;
	}
	return true;
}

struct pause_watch *pause_watch_new(struct jvm *jvm)
{
	struct pause_watch watch = { .jvm = jvm,
				     .found_us = g_get_monotonic_time() };
	bool has_symbols = true;
	int64_t unused;

	/* The counters changed in 13, which no longer has this flag. */
	watch.adds_sync = !jvm_flag(jvm, "PrintSafepointStatistics", &unused);

	for (int i = 0; i < BEGIN_NS; i++)
		watch.addrs[i] = perf_data_find(jvm, sources[i]);
	for (int i = BEGIN_NS; i < VALUES && has_symbols; i++) {
		watch.addrs[i] = find_symbol(jvm, sources[i]);
		has_symbols = watch.addrs[i];
	}
	if (has_symbols)
		watch.operation_names =
			find_symbol(jvm, "_ZN12VM_Operation6_namesE");
	else
		memset(&watch.addrs[BEGIN_NS], 0,
		       (VALUES - BEGIN_NS) * sizeof(*watch.addrs));
	if (!has_symbols && !watch.addrs[COUNT])
		return NULL;
	take_reading(&watch, &watch.last);
	return g_memdup2(&watch, sizeof(watch));
}

void pause_watch_free(struct pause_watch *watch)
{
	g_free(watch);
}

/* One whose start is not known, or not on our clock, is put between the polls. */
static void add_pause(const struct pause_watch *watch,
		      const struct reading *now, struct sum sum, int64_t end_ns,
		      const char *cause, GArray *pauses)
{
	int64_t polled_ns = watch->last.time_ns;
	struct pause pause = {
		.length_ns = sum.total_ns,
		.to_safepoint_ns = CLAMP(sum.sync_ns, 0, sum.total_ns),
		.cause = cause && *cause ? cause : NULL,
		.pid = process_pid(watch->jvm->process),
		.count = MIN(sum.count, UINT32_MAX),
	};

	if (end_ns < polled_ns - 1000LL * MIN_GAP_US ||
	    end_ns > now->time_ns + 1000)
		end_ns = MIN((polled_ns + now->time_ns + sum.total_ns) / 2,
			     now->time_ns);
	pause.start_ns = end_ns - sum.total_ns;
	g_array_append_val(pauses, pause);
}

/* Returns false if the counters are not yet in step with each other. */
static bool add_pauses(struct pause_watch *watch, const struct reading *now,
		       GArray *pauses)
{
	const struct reading *last = &watch->last;
	struct sum latest = now->is_under_way ? (struct sum){ 0 } : now->latest;
	struct sum earlier = { now->ended.count - last->ended.count -
			       latest.count };

	if (watch->addrs[COUNT]) {
		earlier.total_ns = now->ended.total_ns - last->ended.total_ns -
				   latest.total_ns;
		earlier.sync_ns = now->ended.sync_ns - last->ended.sync_ns -
				  latest.sync_ns;
		if (earlier.total_ns < 0 ||
		    (earlier.count && !earlier.total_ns))
			return false;
	}
	/* A lone earlier one may be the one that the last poll saw under way. */
	g_strlcpy(watch->causes[0],
		  last->is_under_way && earlier.count == 1 ? last->cause : "",
		  MAX_CAUSE);
	g_strlcpy(watch->causes[1], now->cause, MAX_CAUSE);
	if (earlier.count)
		add_pause(watch, now, earlier,
			  now->begin_ns - now->since_previous_ns,
			  watch->causes[0], pauses);
	if (latest.count)
		add_pause(watch, now, latest, now->begin_ns + latest.total_ns,
			  watch->causes[1], pauses);
	return true;
}

/* Twice for each pause, or for the lull since the last if that is longer. */
static void schedule(struct pause_watch *watch, int64_t found, bool is_soon)
{
	int64_t now_us = g_get_monotonic_time(),
		lull_us = now_us - watch->found_us;

	if (found) {
		watch->interval_us =
			(MIN(watch->interval_us, 4LL * MAX_GAP_US) +
			 lull_us / found) /
			2;
		watch->found_us = now_us;
		lull_us = 0;
	}
	watch->due_us =
		now_us +
		CLAMP(is_soon ? 0 : MAX(watch->interval_us, lull_us) / 2,
		      MIN_GAP_US, MAX_GAP_US);
}

void pause_watch_poll(struct pause_watch *watch, GArray *pauses)
{
	struct reading now;
	int64_t found;

	if (!take_reading(watch, &now)) {
		schedule(watch, 0, false);
		return;
	}
	found = watch->last.time_ns ?
			now.ended.count - watch->last.ended.count :
			0;
	if (found < 0 || (found && !add_pauses(watch, &now, pauses))) {
		schedule(watch, 0, false);
		return;
	}
	if (!found && watch->last.time_ns)
		now.ended = watch->last.ended;
	watch->last = now;
	schedule(watch, found, now.is_under_way);
}

int64_t pause_watch_due_us(const struct pause_watch *watch)
{
	return watch->due_us;
}
