// SPDX-License-Identifier: GPL-2.0
#include "record/recorder.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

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

static bool start_sampling(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;
	struct jstack_config config = {
		.flags = JSTACK_START_LAZY_WAKEUP |
			 (options->user_only ? 0 : JSTACK_START_KERNEL_FRAMES) |
			 (options->command ? JSTACK_START_DESCENDANTS : 0),
		.event_type = options->event->type,
		.event_config = options->event->config,
		.period = options->period,
		.max_depth = options->depth,
		.cpus = options->cpus ? (uintptr_t)options->cpus->data : 0,
		.cpus_bytes = options->cpus ? options->cpus->len : 0,
		.ring_bytes = MAX_RING_BYTES,
	};
	long nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);

	/* A running thread's tick takes its next sample, which should come soon. */
	if (options->event->is_wall_clock)
		config.period = MAX(config.period / SAMPLES_PER_TICK,
				    MIN(config.period,
					recorder->session->info.min_period_ns));
	while (config.ring_bytes > MIN_RING_BYTES &&
	       config.ring_bytes * nr_cpus > ALL_RINGS_BYTES)
		config.ring_bytes /= 2;
	if (!session_start(recorder->session, &config, error))
		return false;
	recorder->drain =
		(struct drain){ &recorder->processes, config.period,
				.new_pids = g_hash_table_new(NULL, NULL) };
	warm_up(recorder->session, options->pids);
	profile_info(recorder->aggregator.profile)->start_us =
		g_get_real_time();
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
	return start_sampling(recorder, error);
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
	bool written = output_write(writer->output, profile, error);
	int status = recorder->launch.pid ? command_status(recorder) :
					    EXIT_SUCCESS;
	struct jstack_stats stats = session_stats(recorder->session);

	if (!written)
		return EXIT_FAILURE;
	if (recorder->options->stats)
		summary_stats(&stats);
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
static struct profile *run_session(struct recorder *recorder, bool stored,
				   GError **error)
{
	const struct record_options *options = recorder->options;
	bool is_wall_clock = options->event->is_wall_clock, begun;

	aggregator_open(&recorder->aggregator, options, stored);
	priority_raise(is_wall_clock);
	process_set_init(&recorder->processes, recorder->session,
			 &recorder->aggregator);
	if (is_wall_clock)
		recorder->processes.ticker = ticker_new(
			recorder->session, (int64_t)options->period / 1000);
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

int recorder_run(const struct record_options *options, GError **error)
{
	struct recorder recorder = { .options = options };
	g_autoptr(output_t) output = NULL;
	struct profile *profile;

	shape_heap();
	output = output_open(&options->output, error);
	recorder.session = output ? session_open(error) : NULL;
	if (!recorder.session)
		return EXIT_FAILURE;
	recorder.writer.output = output;
	profile = run_session(&recorder, output_format(output)->store, error);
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
	profile = run_session(&recorder, false, error);
	session_close(recorder.session);
	return profile;
}
