// SPDX-License-Identifier: GPL-2.0
#include "record/options.h"

#include <string.h>

#include "formats/series.h"
#include "hotspot/jvm_list.h"
#include "uapi/jstack.h"
#include "profile/sum.h"
#include "util/parse.h"

#define DEFAULT_DURATION_US (60LL * G_USEC_PER_SEC)
/* To asprof a bare -i is nanoseconds. Who types a smaller one means another unit. */
#define MIN_BARE_NS 10000

/* The flags that take a value, as they were typed. */
struct typed {
	char *duration;
	char *interval;
	char *event;
	char *depth;
	char *loop;
	char *cpus;
	char *states;
	char **targets;
};

static const char summary[] =
	"Profiles running processes, or a command, from inside the kernel.\n"
	"A target is a pid, or the main class of a running JVM.";

static const char other_commands[] =
	"Other commands, each with its own --help:\n"
	"  list                 Show the JVMs on this host\n"
	"  threads PID          Dump every thread's stack, even in a hung JVM\n"
	"  types PID            Show the argument types of the hottest methods\n"
	"  report FILE...       Merge stored profiles, and draw them\n"
	"  diff BEFORE AFTER    Draw what grew and what shrank\n"
	"  split FILE PREFIX    Cut a stored profile to fit a server's limits\n"
	"  decode [FILE|-]      Print a raw stream from " JSTACK_DEVICE "\n"
	"  doctor [PID]         Find out why profiling does not work\n";

#define TEXT(name, letter, to, what, help)                             \
	{                                                              \
		name, letter, 0, G_OPTION_ARG_FILENAME, to, help, what \
	}
#define FLAG(name, flags, to, help)                               \
	{                                                         \
		name, 0, flags, G_OPTION_ARG_NONE, to, help, NULL \
	}

static bool read_flags(struct record_options *options, struct typed *typed,
		       int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("(TARGET... | -- COMMAND...)");
	const GOptionEntry entries[] = {
		TEXT("duration", 'd', &typed->duration, "SECONDS",
		     "How long (60; a command: until it ends)"),
		TEXT("interval", 'i', &typed->interval, "INTERVAL",
		     "Between samples (10ms); or one for each event"),
		TEXT("event", 'e', &typed->event, "EVENTS",
		     "cpu, wall, alloc, lock, lock-holder, cycles...; or a list"),
		TEXT("jstackdepth", 'j', &typed->depth, "DEPTH",
		     "Frames to keep (2048; at most 8192)"),
		TEXT("loop", 0, &typed->loop, "TIME",
		     "Write a new file this often, until stopped"),
		TEXT("cpus", 0, &typed->cpus, "LIST",
		     "Interrupt only these CPUs"),
		TEXT("state", 0, &typed->states, "STATES",
		     "With -e wall, only threads in these"),
		FLAG("virtual", 0, &options->virtual,
		     "With -e wall, unmounted virtual threads too"),
		TEXT("cgroup", 0, &options->cgroup, "PATH",
		     "Follow every JVM in this cgroup"),
		FLAG("all-jvms", 0, &options->all_jvms,
		     "Follow every JVM, new ones too"),
		FLAG("all-user", 0, &options->user_only,
		     "Leave kernel frames out"),
		FLAG("exact-inlining", 0, &options->exact_inlining,
		     "Turn DebugNonSafepoints on in each JVM"),
		FLAG("stats", 0, &options->stats,
		     "Print the handler's cost, and why walks broke"),
		FLAG("no-stub-rules", G_OPTION_FLAG_REVERSE,
		     &options->stub_rules,
		     "Leave stubs to the module's heuristics"),
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
		  &typed->targets, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};
	g_autofree char **copy = g_memdup2(argv, (argc + 1) * sizeof(*argv));

	g_set_prgname("kjstack [record]");
	g_option_context_set_summary(context, summary);
	g_option_context_set_description(context, other_commands);
	g_option_context_add_main_entries(context, entries, NULL);
	output_add_options(context, &options->output);
	return g_option_context_parse(context, &argc, &copy, error);
}

static bool parse_span(const char *flag, const char *text, int64_t *us,
		       GError **error)
{
	uint64_t ns;

	if (!text)
		return true;
	if (!parse_time(flag, text, NS_PER_SECOND, &ns, error))
		return false;
	*us = (int64_t)((ns + 999) / 1000);
	return true;
}

static bool parse_times(struct record_options *options,
			const struct typed *typed, GError **error)
{
	const char *file = options->output.file;

	if (!options->command && !typed->loop)
		options->duration_us = DEFAULT_DURATION_US;
	if (!parse_span("-d", typed->duration, &options->duration_us, error) ||
	    !parse_span("--loop", typed->loop, &options->loop_us, error))
		return false;
	if (typed->loop && options->loop_us < G_USEC_PER_SEC)
		return fail(error, "--loop takes 1s or more, not '%s'",
			    typed->loop);
	if (typed->loop && !(file && series_varies(file)))
		return fail(
			error,
			"--loop needs a file name with %%t or %%n in it, as in -f profile-%%t.pb.gz");
	return true;
}

static bool add_event(struct record_options *options, const char *name,
		      GError **error)
{
	const struct event *event = event_named(name, error);

	if (!event)
		return false;
	if (options->events[event->kind])
		return fail(error,
			    "-e %s does not go with %s; record them apart",
			    name, options->events[event->kind]->name);
	options->events[event->kind] = event;
	options->periods[event->kind] = event->default_period;
	options->order[options->nr_events++] = event->kind;
	return true;
}

static bool parse_period(struct record_options *options, enum event_kind kind,
			 const char *text, GError **error)
{
	bool is_bare_ns = g_ascii_string_to_unsigned(text, 10, MIN_BARE_NS,
						     G_MAXUINT64, NULL, NULL);

	if (event_is_timer(options->events[kind]))
		return parse_time("-i", text, is_bare_ns,
				  &options->periods[kind], error);
	return parse_count("-i", text, &options->periods[kind], error);
}

/* A lone interval is the first event's, and that of any other in the same unit. */
static bool parse_intervals(struct record_options *options, const char *text,
			    GError **error)
{
	g_auto(GStrv) values = g_strsplit(text, ",", 0);
	bool is_lone = !strchr(text, ',');
	bool is_time = event_is_timer(options->events[options->order[0]]);

	if (!is_lone && g_strv_length(values) != options->nr_events)
		return fail(
			error,
			"-i takes one interval, or one for each event of -e, not '%s'",
			text);
	for (unsigned int i = 0; i < options->nr_events; i++) {
		enum event_kind kind = options->order[i];

		if (is_lone && i &&
		    !(is_time && event_is_timer(options->events[kind])))
			continue;
		if (!parse_period(options, kind, is_lone ? text : values[i],
				  error))
			return false;
	}
	return true;
}

static bool choose_tick(struct record_options *options, GError **error)
{
	const struct event *perf = options->events[EVENT_PERF];

	for (unsigned int i = 0; i < options->nr_events; i++) {
		enum event_kind kind = options->order[i];
		const char *name = options->events[kind]->name;

		if (!event_is_ticked(options->events[kind]))
			continue;
		if (perf && !event_is_timer(perf))
			return fail(
				error,
				"-e %s needs the CPU's timer, so it does not go with %s; record them apart",
				name, perf->name);
		if (options->tick_ns &&
		    options->tick_ns != options->periods[kind])
			return fail(
				error,
				"-i must be the same for %s as for the other events of the wall clock",
				name);
		options->tick_ns = options->periods[kind];
	}
	return true;
}

static bool parse_events(struct record_options *options,
			 const struct typed *typed, GError **error)
{
	const char *text = typed->event ?: "cpu";
	g_auto(GStrv) names = g_strsplit(*text ? text : ",", ",", 0);

	for (char **name = names; *name; name++)
		if (!add_event(options, g_strstrip(*name), error))
			return false;
	return (!typed->interval ||
		parse_intervals(options, typed->interval, error)) &&
	       choose_tick(options, error);
}

static bool parse_states(struct record_options *options, const char *text,
			 GError **error)
{
	if (!options->events[EVENT_WALL])
		return fail(
			error,
			"--state needs -e wall: other events see only running threads");
	options->states = selection_parse_states(text, error);
	return options->states;
}

static bool parse_filters(struct record_options *options,
			  const struct typed *typed, GError **error)
{
	guint64 depth = JSTACK_DEFAULT_DEPTH;

	if (typed->depth &&
	    !g_ascii_string_to_unsigned(typed->depth, 10, 1, JSTACK_MAX_DEPTH,
					&depth, NULL))
		return fail(error, "-j takes a depth from 1 to %d, not '%s'",
			    JSTACK_MAX_DEPTH, typed->depth);
	options->depth = depth;
	if (options->virtual && !options->events[EVENT_WALL])
		return fail(
			error,
			"--virtual adds waiting threads, so it needs -e wall; other events have virtual threads anyway");
	if (typed->cpus) {
		if (options->tick_ns)
			return fail(
				error,
				"--cpus does not go with -e wall, which counts every thread");
		options->cpus = parse_cpu_list("--cpus", typed->cpus, error);
		if (!options->cpus)
			return false;
	}
	return !typed->states || parse_states(options, typed->states, error);
}

static bool parse_targets(struct record_options *options, char **targets,
			  GError **error)
{
	options->all_jvms |= !!options->cgroup;
	if (!targets + !options->command + !options->all_jvms != 2)
		return fail(
			error,
			"say what to profile: pids, or --all-jvms, or -- COMMAND (see --help)");
	/* Whatever the reader starts would be taken for the command's own. */
	if (options->command && options->output.on_rotate)
		return fail(
			error,
			"--on-rotate does not go with -- COMMAND; start it apart and give its pid");

	for (; targets && *targets; targets++) {
		pid_t pid;

		if (!jvm_find(*targets, &pid, error))
			return false;
		g_array_append_val(options->pids, pid);
		options->output.pid = options->output.pid ?: pid;
	}
	return true;
}

bool record_options_parse(struct record_options *options, int argc, char **argv,
			  GError **error)
{
	struct typed typed = { 0 };
	int flags = 1;
	bool good;

	*options = (struct record_options){
		.stub_rules = TRUE,
		.pids = g_array_new(FALSE, FALSE, sizeof(pid_t)),
	};
	while (flags < argc && !g_str_equal(argv[flags], "--"))
		flags++;
	if (flags + 1 < argc)
		options->command = &argv[flags + 1];

	good = read_flags(options, &typed, flags, argv, error) &&
	       parse_times(options, &typed, error) &&
	       parse_events(options, &typed, error) &&
	       parse_filters(options, &typed, error) &&
	       parse_targets(options, typed.targets, error);

	g_free(typed.duration);
	g_free(typed.interval);
	g_free(typed.event);
	g_free(typed.depth);
	g_free(typed.loop);
	g_free(typed.cpus);
	g_free(typed.states);
	g_strfreev(typed.targets);
	return good;
}

void record_options_clear(struct record_options *options)
{
	output_options_clear(&options->output);
	g_clear_pointer(&options->cpus, g_byte_array_unref);
	g_array_unref(options->pids);
	g_strfreev(options->states);
	g_free(options->cgroup);
}
