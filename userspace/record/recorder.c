// SPDX-License-Identifier: GPL-2.0
#include "record/recorder.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "record/allocations.h"
#include "record/locks.h"
#include "record/priority.h"
#include "record/summary.h"
#include "record/warm_up.h"

/* Each CPU's ring is its share of the first, within the other two. */
#define ALL_RINGS_BYTES (32U << 20)
#define MIN_RING_BYTES (512U << 10)
#define MAX_RING_BYTES (4U << 20)
#define HEAP_STEP_BYTES (8 << 20)
#define SAMPLES_PER_TICK 4

static int catch_signals(void)
{
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGUSR1);
	sigaddset(&caught, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	/* A log that has closed is no reason to lose the profile. */
	sigaddset(&caught, SIGPIPE);
	/* Under nohup it stays ignored. */
	if (signal(SIGHUP, SIG_DFL) == SIG_IGN)
		signal(SIGHUP, SIG_IGN);
	else
		sigaddset(&caught, SIGHUP);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Each process takes a few descriptors, and the soft limit is often 1024. */
static void allow_many_files(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/*
 * A running thread's tick takes its next sample, which should come soon. That may
 * take more samples than -e cpu wants: then a whole number make one of those.
 */
static uint64_t sample_period(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	uint64_t least = recorder->session->info.min_period_ns;
	uint64_t period = options->periods[EVENT_PERF];
	uint64_t wanted = MAX(options->tick_ns / SAMPLES_PER_TICK,
			      MIN(options->tick_ns, least));

	if (options->events[EVENT_HOLDER])
		wanted = MIN(wanted, MAX(HOLDER_PERIOD_NS, least));
	/* A command's new processes are found by their samples. */
	if (!period && !wanted && options->command)
		return event_named("cpu", NULL)->default_period;
	if (!period || !wanted)
		return period ?: wanted;
	return period / MAX(MIN((period - 1) / wanted + 1, period / least), 1);
}

static bool start_sampling(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;
	const struct event *event = options->events[EVENT_PERF] ?:
					    event_named("cpu", NULL);
	struct jstack_config config = {
		.flags = JSTACK_START_LAZY_WAKEUP |
			 (options->user_only ? 0 : JSTACK_START_KERNEL_FRAMES) |
			 (options->command ? JSTACK_START_DESCENDANTS : 0) |
			 (options->events[EVENT_ALLOC] ? JSTACK_START_PROBES :
							 0),
		.event_type = event->type,
		.event_config = event->config,
		.period = sample_period(recorder),
		.max_depth = options->depth,
		.cpus = options->cpus ? (uintptr_t)options->cpus->data : 0,
		.cpus_bytes = options->cpus ? options->cpus->len : 0,
		.ring_bytes = MAX_RING_BYTES,
	};
	long nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);

	while (config.ring_bytes > MIN_RING_BYTES &&
	       config.ring_bytes * nr_cpus > ALL_RINGS_BYTES)
		config.ring_bytes /= 2;
	if (!session_start(recorder->session, &config, error))
		return false;
	drain_init(&recorder->drain, &recorder->processes, config.period);
	warm_up(recorder->session, options->pids);
	aggregator_start(&recorder->aggregator);
	return true;
}

static bool begin_with_all_jvms(struct recorder *recorder, GError **error)
{
	const char *cgroup = recorder->options->cgroup;

	recorder->caption =
		g_strconcat("all JVMs", cgroup ? " in " : NULL, cgroup, NULL);
	recorder->scanner = jvm_scanner_new(cgroup, error);
	if (!recorder->scanner)
		return false;
	process_set_offer_all(&recorder->processes,
			      jvm_scanner_poll(recorder->scanner));
	return start_sampling(recorder, error);
}

static bool begin_with_command(struct recorder *recorder, GError **error)
{
	char **command = recorder->options->command;

	recorder->caption = g_strjoinv(" ", command);
	launch_prepare(recorder->session, command);
	if (!start_sampling(recorder, error) ||
	    !launch_start(&recorder->launch, command, error))
		return false;
	allow_many_files(); /* only now, so that the command keeps its limit */
	process_set_offer(&recorder->processes, recorder->launch.pid);
	return true;
}

/* One who names the processes wants allocations of each, or an error at once. */
static bool probe_all(struct recorder *recorder, GError **error)
{
	const GPtrArray *all = recorder->processes.all;

	for (unsigned int i = 0; i < all->len; i++) {
		struct sampled_process *sampled = all->pdata[i];

		if (!sampled->learner.description->jvm)
			return fail(
				error,
				"-e alloc needs a JVM, and process %d is none",
				process_pid(sampled->process));
		if (!allocations_probe(sampled, error))
			return false;
	}
	return true;
}

/* The caption has no command lines: profiles get passed around, and those hold secrets. */
static bool begin_with_pids(struct recorder *recorder, GError **error)
{
	const GArray *pids = recorder->options->pids;
	g_autoptr(GString) caption = g_string_new(NULL);

	for (unsigned int i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		const struct sampled_process *sampled = process_set_add(
			&recorder->processes, pid, false, error);

		if (!sampled)
			return false;
		g_string_append_printf(
			caption, "%s%s (pid %d)", i ? ", " : "",
			sampled->main ?: process_name(sampled->process), pid);
	}
	recorder->caption = g_strdup(caption->str);
	return start_sampling(recorder, error) &&
	       (!recorder->options->events[EVENT_ALLOC] ||
		probe_all(recorder, error));
}

/* A terminal's Ctrl-C has reached the command by itself; SIGTERM is passed on. */
static int command_status(struct recorder *recorder)
{
	struct launch *launch = &recorder->launch;

	launch_reap(launch);
	if (launch->exited)
		return launch->status;
	if (recorder->stop_signal == SIGTERM)
		kill(launch->pid, SIGTERM);
	else
		notice("the command runs on, as process %d", launch->pid);
	return EXIT_SUCCESS;
}

static int finish(struct recorder *recorder, struct profile *profile,
		  GError **error)
{
	struct writer *writer = &recorder->writer;
	bool written = writer_finish(writer, profile, error);
	int status = recorder->launch.pid ? command_status(recorder) :
					    EXIT_SUCCESS;
	struct jstack_stats stats = session_stats(recorder->session);

	if (!written)
		return EXIT_FAILURE;
	if (recorder->options->stats)
		summary_stats(&stats);
	summary_inlining(&recorder->aggregator);
	summary_print(profile, output_path(writer->output),
		      recorder->options->loop_us ? &writer->total : NULL);
	/* Among all the host's JVMs, a strange one is to be expected. */
	if (!status && !recorder->scanner && recorder->processes.has_refused)
		return EXIT_FAILURE;
	return status;
}

/*
 * Returns the last profile. It frees nothing: the process soon ends, and the
 * kernel does that for less.
 */
static struct profile *run_session(struct recorder *recorder,
				   const struct format *format, GError **error)
{
	const struct record_options *options = recorder->options;
	bool begun;

	aggregator_open(&recorder->aggregator, options, format);
	priority_raise(options->tick_ns);
	process_set_init(&recorder->processes, recorder->session,
			 &recorder->aggregator);
	if (options->tick_ns)
		recorder->processes.ticker = ticker_new(
			recorder->session, (int64_t)options->tick_ns / 1000);
	recorder->signal_fd = catch_signals();
	if (options->command) {
		begun = begin_with_command(recorder, error);
	} else {
		allow_many_files();
		begun = options->all_jvms ?
				begin_with_all_jvms(recorder, error) :
				begin_with_pids(recorder, error);
	}
	return begun ? recorder_loop(recorder) : NULL;
}

/*
 * Most of the heap is libraries' tables, read once and kept. Grown in large
 * steps, it gets huge pages, which are far quicker to fault in and to free.
 */
static void shape_heap(void)
{
	mallopt(M_TOP_PAD, HEAP_STEP_BYTES);
	mallopt(M_MMAP_THRESHOLD, HEAP_STEP_BYTES);
}

static bool holds_events(const struct format *format,
			 const struct record_options *options, GError **error)
{
	return options->nr_events == 1 || format->has_events ||
	       fail(error,
		    "-o %s holds one event; record to a .jfr file, and pick one from it with 'kjstack report -e'",
		    format->names[0]);
}

int recorder_run(const struct record_options *options, GError **error)
{
	struct recorder recorder = { .options = options };
	g_autoptr(output_t) output = NULL;
	struct profile *profile;

	shape_heap();
	output = output_open(&options->output, error);
	if (!output || !holds_events(output_format(output), options, error))
		return EXIT_FAILURE;
	recorder.session = session_open(error);
	if (!recorder.session)
		return EXIT_FAILURE;
	recorder.writer.output = output;
	profile = run_session(&recorder, output_format(output), error);
	return profile ? finish(&recorder, profile, error) : EXIT_FAILURE;
}

struct profile *recorder_take(const struct record_options *options,
			      GError **error)
{
	struct recorder recorder = { .options = options,
				     .session = session_open(error) };
	struct profile *profile;

	if (!recorder.session)
		return NULL;
	profile = run_session(&recorder, formats, error);
	session_close(recorder.session);
	return profile;
}
