// SPDX-License-Identifier: GPL-2.0
/* kjstack types: the JIT's parameter profiles of the hottest methods. */
#include <inttypes.h>
#include <stdio.h>

#include "commands/commands.h"
#include "hotspot/type_profile.h"
#include "inspect/hot_methods.h"
#include "inspect/inspection.h"
#include "inspect/lines.h"
#include "util/parse.h"

#define DEFAULT_SECONDS 5
#define SHOWN_METHODS 20

static void report_parameters(GString *report, struct jvm *jvm,
			      const struct java_method *method)
{
	const char *why_not;
	g_autoptr(GArray) parameters = type_profile_read(jvm, method, &why_not);

	if (!parameters)
		add_line(report, "\tno parameter profile: %s", why_not);
	for (size_t i = 0; parameters && i < parameters->len; i++) {
		const struct parameter_profile *one =
			&g_array_index(parameters, struct parameter_profile, i);

		add_line(report, "\tslot %" PRIu64 " (%s): %s%s%s; null %s",
			 one->slot, one->declared ?: "?",
			 one->has_seen_several ? "several classes" :
			 one->has_seen_one     ? "one class" :
						 "none",
			 one->seen ? ", " : "", one->seen ?: "",
			 one->has_seen_null ? "seen" : "not seen");
	}
}

static void print_methods(struct jvm *jvm, const GArray *ranking,
			  uint64_t samples)
{
	struct java_methods *methods = java_methods_new(jvm);
	g_autoptr(GString) report = g_string_new("");

	for (size_t i = 0; i < MIN(ranking->len, SHOWN_METHODS); i++) {
		const struct hot_method *hot =
			&g_array_index(ranking, struct hot_method, i);
		double share = 100.0 * (double)hot->samples / (double)samples;
		const struct java_method *method =
			java_method_sampled(methods, hot->addr, hot->id);

		if (!method) {
			add_line(report, "%5.1f%%  [unloaded]", share);
			continue;
		}
		add_line(report, "%5.1f%%  %s%s", share, method->name,
			 method->descriptor);
		report_parameters(report, jvm, method);
	}
	fputs(report->str, stdout);
	java_methods_free(methods);
}

static bool explain(const struct inspection *inspection, uint64_t duration_ns,
		    GError **error)
{
	const struct description *description = inspection->description;
	g_autoptr(GArray) ranking = NULL;
	uint64_t samples;

	if (!type_profiles_are_readable(description->jvm, error))
		return false;
	if (!inspection->target)
		return fail(error, "%s", inspection->module_error->message);
	ranking = hot_methods_sample(inspection->target,
				     (int64_t)(duration_ns / 1000), &samples,
				     error);
	if (!ranking)
		return false;
	if (!process_is_current(description->process))
		return fail(
			error,
			"process %d ended, and its profiles with it; use a shorter -d",
			process_pid(description->process));
	print_methods(description->jvm, ranking, samples);
	notice("%" PRIu64 " samples in Java methods%s", samples,
	       samples ? "" : "; try a longer -d, or while the JVM is busy");
	return true;
}

int command_types(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(
		"PID - show the classes that the hottest methods are called with");
	g_autofree char *duration = NULL;
	const GOptionEntry options[] = {
		{ "duration", 'd', 0, G_OPTION_ARG_STRING, &duration,
		  "How long to look for hot methods (default: " G_STRINGIFY(
			  DEFAULT_SECONDS) ")",
		  "SECONDS" },
		G_OPTION_ENTRY_NULL,
	};
	uint64_t duration_ns = DEFAULT_SECONDS * NS_PER_SECOND;
	struct inspection inspection;
	bool explained;

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, error) ||
	    (duration &&
	     !parse_time("-d", duration, NS_PER_SECOND, &duration_ns, error)) ||
	    !inspection_open(&inspection, argc, argv, error))
		return EXIT_FAILURE;
	explained = explain(&inspection, duration_ns, error);
	inspection_close(&inspection);
	return explained && flush_stdout(error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
