// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder's main loop. It sleeps until the module has news, so a JVM that
 * runs the same code over and over costs one wake-up a second.
 */
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "record/locks.h"
#include "record/priority.h"
#include "record/recorder.h"
#include "record/summary.h"

/* A new method is named within this, since its JVM may soon be gone. */
#define DRAIN_GAP_US 10000
#define UPKEEP_US G_USEC_PER_SEC
/* For the samples of the threads that were on a CPU at the last tick. */
#define LAST_SAMPLES_US 100000
#define MAX_CAPTION_BYTES 1024

/* Falls due every @period_us; or never, if that is 0. */
struct timer {
	int64_t period_us;
	int64_t due_us;
};

struct loop {
	struct recorder *recorder;
	struct ticker *ticker; /* or NULL */
	int64_t start_us;
	int64_t drained_us;
	struct timer end;
	struct timer rotation;
	struct timer wall;
	int64_t wall_lead_us; /* random, so that ticks keep no step with the target */
	struct timer upkeep;
	bool awaits_holders;
	bool shows_progress;
	bool done;
};

static struct timer timer_from(int64_t now, int64_t period_us)
{
	return (struct timer){ period_us,
			       period_us ? now + period_us : G_MAXINT64 };
}

/* How many times it has fallen due since it was last asked. */
static int64_t timer_take(struct timer *timer, int64_t now)
{
	int64_t times = now < timer->due_us ?
				0 :
				(now - timer->due_us) / timer->period_us + 1;

	timer->due_us += times * timer->period_us;
	return times;
}

static int64_t next_deadline(const struct loop *loop)
{
	int64_t look = process_set_due_us(&loop->recorder->processes);
	int64_t due = MIN(MIN(loop->end.due_us, loop->rotation.due_us),
			  MIN(loop->wall.due_us - loop->wall_lead_us,
			      loop->upkeep.due_us));

	if (loop->awaits_holders)
		return MIN(due,
			   g_get_monotonic_time() + HOLDER_PERIOD_NS / 1000);
	return MIN(due, MAX(look, loop->drained_us + DRAIN_GAP_US));
}

static void reap(struct loop *loop)
{
	struct launch *launch = &loop->recorder->launch;
	bool had_exited = launch->exited;

	if (!launch_reap(launch))
		loop->done = true;
	else if (launch->exited && !had_exited)
		notice("the command has ended; following what it left running (Ctrl-C stops)");
}

/* The next profile gets a whole period. */
static void rotate_now(struct loop *loop)
{
	if (loop->rotation.period_us)
		loop->rotation.due_us = g_get_monotonic_time();
	else
		notice("SIGUSR1 rotates the file of a --loop; this recording goes on");
}

static void take_signals(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	struct signalfd_siginfo info;

	while (read(recorder->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGPIPE)
			continue;
		if (info.ssi_signo == SIGUSR1) {
			rotate_now(loop);
		} else if (info.ssi_signo != SIGCHLD) {
			recorder->stop_signal = (int)info.ssi_signo;
			loop->done = true;
		} else if (recorder->launch.pid) {
			reap(loop);
		}
	}
}

/* Returns whether a process has exited. */
static bool wait_for_news(struct loop *loop)
{
	const struct recorder *recorder = loop->recorder;
	struct pollfd fds[] = {
		{ .fd = recorder->signal_fd, .events = POLLIN },
		{ .fd = recorder->processes.exit_fd, .events = POLLIN },
		{ .fd = recorder->session->fd, .events = POLLIN },
	};
	int64_t now = g_get_monotonic_time(), deadline = next_deadline(loop);
	int64_t rest = MIN(loop->drained_us + DRAIN_GAP_US, deadline) - now;

	/* Let samples gather, rather than wake for each. */
	if (rest > 0) {
		g_usleep(rest);
		now += rest;
	}
	rest = MAX(deadline - now, 0);
	ppoll(fds, G_N_ELEMENTS(fds),
	      &(struct timespec){ rest / G_USEC_PER_SEC,
				  rest % G_USEC_PER_SEC * 1000 },
	      NULL);
	if (fds[0].revents)
		take_signals(loop);
	return fds[1].revents;
}

static void update_processes(struct loop *loop, int64_t now)
{
	struct recorder *recorder = loop->recorder;
	struct process_set *processes = &recorder->processes;

	/* Their last samples are named from what is remembered of them. */
	if (process_set_mark_ended(processes))
		drain_all(&recorder->drain);
	process_set_prune(processes);
	if (recorder->launch.pid && loop->ticker)
		process_set_adopt_children(processes);
	if (recorder->scanner)
		process_set_offer_all(processes,
				      jvm_scanner_poll(recorder->scanner));
	else if (!recorder->launch.pid && !processes->all->len)
		loop->done = true;
	if (loop->shows_progress)
		summary_progress(&recorder->aggregator, now - loop->start_us);
}

static void tick_wall_clock(struct loop *loop, int64_t now)
{
	int64_t ticks = timer_take(&loop->wall, MIN(now + loop->wall_lead_us,
						    loop->end.due_us));

	if (!ticks)
		return;
	ticker_tick(loop->ticker, ticks);
	loop->wall_lead_us =
		(int64_t)(g_random_double() * (double)loop->wall.period_us);
}

/* Brings the open profile's info up to date. */
static void describe_profile(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct aggregator *aggregator = &recorder->aggregator;
	size_t length = strnlen(recorder->caption, MAX_CAPTION_BYTES);

	for (struct profile *each = aggregator->profile; each;
	     each = profile_next(each)) {
		struct profile_info *info = profile_info(each);

		if (!info->command)
			info->command = g_utf8_make_valid(recorder->caption,
							  (gssize)length);
		info->pid = recorder->launch.pid;
		info->duration_us = g_get_real_time() - info->start_us;
		info->inlining_is_approximate =
			aggregator->inlining_is_approximate;
		info->shown.processes = options->all_jvms ||
					options->pids->len > 1 ||
					aggregator->several_pids;
	}
}

/* Closes the open profile, for writing, and begins the next. */
static struct profile *close_profile(struct recorder *recorder)
{
	struct jstack_stats stats = session_stats(recorder->session);
	struct old_code_share old_code = recorder->aggregator.old_code;
	struct profile *profile;

	describe_profile(recorder);
	profile = aggregator_rotate(&recorder->aggregator, &stats);
	writer_wait(&recorder->writer);
	summary_old_code(old_code);
	return profile;
}

static void rotate(struct loop *loop, void (*write)(struct writer *writer,
						    struct profile *profile))
{
	struct recorder *recorder = loop->recorder;

	/* What is taken while the profile closes belongs to the next. */
	recorder->aggregator.next_start_us = drain_all(&recorder->drain);
	if (loop->ticker)
		ticker_settle(loop->ticker, false);
	process_set_read_pauses(&recorder->processes);
	write(&recorder->writer, close_profile(recorder));
	priority_report_starvation();
}

static void flush(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;

	describe_profile(recorder);
	if (writer_flush(&recorder->writer, recorder->aggregator.profile))
		rotate(loop, writer_end_chunk);
}

static void stop_sampling(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	int64_t deadline = g_get_monotonic_time() + LAST_SAMPLES_US;

	while (loop->ticker && ticker_awaits_samples(loop->ticker) &&
	       g_get_monotonic_time() < deadline)
		if (!drain_once(&recorder->drain))
			g_usleep(DRAIN_GAP_US);
	session_stop(recorder->session);
	process_set_read_pauses(&recorder->processes);
	while (drain_once(&recorder->drain))
		;
	if (loop->ticker)
		ticker_settle(loop->ticker, true);
}

static void run_timers(struct loop *loop, int64_t now, bool saw_exit)
{
	bool upkeep = timer_take(&loop->upkeep, now);

	if (upkeep || saw_exit)
		update_processes(loop, now);
	if (timer_take(&loop->end, now))
		loop->done = true;
	if (!loop->done && timer_take(&loop->rotation, now))
		rotate(loop, writer_end_file);
	else if (!loop->done && upkeep)
		flush(loop);
}

struct profile *recorder_loop(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	int64_t now = g_get_monotonic_time();
	struct loop loop = {
		.recorder = recorder,
		.ticker = recorder->processes.ticker,
		.start_us = now,
		.end = timer_from(now, options->duration_us),
		.rotation = timer_from(now, options->loop_us),
		.wall = timer_from(now, (int64_t)options->tick_ns / 1000),
		.upkeep = timer_from(now, UPKEEP_US),
		.shows_progress = isatty(STDERR_FILENO),
	};
	bool backlog = false;

	priority_report_starvation();
	if (recorder->writer.output)
		notice("recording has begun");
	update_processes(&loop, now);
	while (!loop.done) {
		bool saw_exit;

		if (backlog)
			loop.drained_us = 0;
		saw_exit = wait_for_news(&loop);
		loop.drained_us = g_get_monotonic_time();
		/* First, or it would be late just when there are samples to name. */
		tick_wall_clock(&loop, loop.drained_us);
		backlog = drain_once(&recorder->drain);
		loop.awaits_holders = loop.ticker &&
				      ticker_awaits_holders(loop.ticker);
		run_timers(&loop, loop.drained_us, saw_exit);
	}
	if (loop.shows_progress)
		summary_erase_progress();
	stop_sampling(&loop);
	priority_report_starvation();
	return close_profile(recorder);
}
