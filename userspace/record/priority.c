// SPDX-License-Identifier: GPL-2.0
#include "record/priority.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/error.h"
#include "util/parse.h"

/* After so much CPU time, the governor checks that it took SHARE times as long. */
#define BURST_NS 20000000
#define SHARE 2
#define BEST_NICE (-20)
/* The lowest two: any real-time thread that matters comes first. */
#define READER_RT_PRIORITY 1
#define GOVERNOR_RT_PRIORITY 2
#define STARVED_NS (2 * NS_PER_SECOND)

struct level {
	int policy;
	int nice;
};

static struct {
	GMutex lock; /* held to change the level, or to keep it from changing */
	pid_t tid;   /* 0 unless it has been raised */
	clockid_t cpu_clock;
	struct level usual;
	struct level raised;
} reader;

static bool set_policy(pid_t tid, int policy, int rt_priority)
{
	return !sched_setscheduler(tid, policy,
				   &(struct sched_param){ rt_priority });
}

/* With SCHED_RESET_ON_FORK, a child's nice is 0 rather than a raised one. */
static void set_level(struct level level)
{
	setpriority(PRIO_PROCESS, reader.tid, level.nice);
	set_policy(reader.tid, level.policy | SCHED_RESET_ON_FORK,
		   level.policy == SCHED_FIFO ? READER_RT_PRIORITY : 0);
}

static void change_level(struct level level)
{
	g_mutex_lock(&reader.lock);
	set_level(level);
	g_mutex_unlock(&reader.lock);
}

/* It sleeps on the reader's CPU clock, so an idle reader costs no wake-ups. */
static void *govern(void *unused)
{
	const struct timespec burst = { .tv_nsec = BURST_NS };

	for (;;) {
		int64_t start_us = g_get_monotonic_time();
		int64_t used_us = clock_us(reader.cpu_clock), rest_us;

		if (clock_nanosleep(reader.cpu_clock, 0, &burst, NULL))
			break;
		rest_us = start_us +
			  SHARE * (clock_us(reader.cpu_clock) - used_us) -
			  g_get_monotonic_time();
		if (rest_us > 0) {
			change_level(reader.usual);
			g_usleep(rest_us);
			change_level(reader.raised);
		}
	}
	change_level(reader.usual);
	return NULL;
}

/* It inherits the caller's priority. Signals are for the main thread. */
static bool start_governor(void)
{
	sigset_t all, before;
	pthread_t governor;
	int cause;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	cause = pthread_create(&governor, NULL, govern, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !cause;
}

static void restore_in_child(void)
{
	set_policy(0, reader.usual.policy, 0);
	setpriority(PRIO_PROCESS, 0, reader.usual.nice);
}

/* Freeing the session and the heap takes a moment, and the governor is gone by then. */
static void raise_for_exit(void)
{
	g_mutex_lock(&reader.lock);
	set_level(reader.raised);
}

static rlim_t soft_limit(int resource)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

/* Without CAP_SYS_NICE, RLIMIT_NICE may allow a part of the way. */
static int take_best_nice(void)
{
	int allowed = 20 - (int)MIN(soft_limit(RLIMIT_NICE), 40);

	if (setpriority(PRIO_PROCESS, 0, BEST_NICE) &&
	    allowed < reader.usual.nice)
		setpriority(PRIO_PROCESS, 0, allowed);
	return getpriority(PRIO_PROCESS, 0);
}

/* RLIMIT_RTTIME would kill a reader that works for long without sleeping. */
static bool take_real_time(void)
{
	return soft_limit(RLIMIT_RTTIME) == RLIM_INFINITY &&
	       set_policy(0, SCHED_FIFO, GOVERNOR_RT_PRIORITY);
}

static bool is_ordinary(struct level level)
{
	return level.nice >= 0 &&
	       (level.policy == SCHED_OTHER || level.policy == SCHED_BATCH ||
		level.policy == SCHED_IDLE);
}

void priority_raise(bool real_time)
{
	if (reader.tid)
		return;
	reader.usual =
		(struct level){ sched_getscheduler(0) & ~SCHED_RESET_ON_FORK,
				getpriority(PRIO_PROCESS, 0) };
	if (!is_ordinary(reader.usual))
		return;
	reader.raised = (struct level){ SCHED_OTHER, take_best_nice() };
	if (real_time && take_real_time())
		reader.raised.policy = SCHED_FIFO;
	else if (reader.raised.nice < reader.usual.nice)
		set_policy(0, SCHED_OTHER, 0);
	else
		return;

	reader.tid = gettid();
	pthread_getcpuclockid(pthread_self(), &reader.cpu_clock);
	if (!start_governor())
		reader.raised = reader.usual;
	change_level(reader.raised);
	pthread_atfork(NULL, NULL, restore_in_child);
	atexit(raise_for_exit);
}

void priority_suspend(void)
{
	g_mutex_lock(&reader.lock);
	if (reader.tid)
		set_level(reader.usual);
}

void priority_resume(void)
{
	if (reader.tid)
		set_level(reader.raised);
	g_mutex_unlock(&reader.lock);
}

/* The file begins with the nanoseconds spent on a CPU, and waiting for one. */
void priority_report_starvation(void)
{
	static bool has_told;
	g_autofree char *text = NULL;
	uint64_t ran_ns, waited_ns;
	char *rest;

	if (has_told ||
	    !g_file_get_contents("/proc/self/schedstat", &text, NULL, NULL))
		return;
	ran_ns = g_ascii_strtoull(text, &rest, 10);
	waited_ns = g_ascii_strtoull(rest, NULL, 10);
	has_told = waited_ns > STARVED_NS && waited_ns > 4 * ran_ns;
	if (has_told)
		notice("kjstack has waited %.0f s for a CPU, to run for %.1f s; %s",
		       (double)waited_ns / NS_PER_SECOND,
		       (double)ran_ns / NS_PER_SECOND,
		       reader.tid ?
			       "give its cgroup more CPU" :
			       "with CAP_SYS_NICE it raises its own priority");
}
