// SPDX-License-Identifier: GPL-2.0
/* Can this process be profiled, and how well? */
#include "commands/doctor/checkup.h"

#include "hotspot/jvm_scanner.h"
#include "hotspot/inlining.h"

static void check_inlining(struct checkup *checkup, struct jvm *jvm)
{
	if (jvm_inlining_is_exact(jvm)) {
		checkup_say(checkup, VERDICT_OK, "inlining", "exact%s",
			    jvm_inlining_was_made_exact(jvm) ?
				    " in code compiled since --exact-inlining" :
				    "");
		return;
	}
	checkup_say(
		checkup, VERDICT_NOTE, "inlining",
		"approximate: time may go to a neighbouring inlined method");
	checkup_mend(
		checkup,
		"kjstack --exact-inlining ...  # for code compiled from then on");
	checkup_mend(
		checkup,
		"java -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints ...");
}

static void check_jvm(struct checkup *checkup, struct jvm *jvm)
{
	g_autoptr(GError) error = NULL;
	bool changed;

	if (!jvm_refresh(jvm, &changed, &error)) {
		checkup_say(checkup, VERDICT_FAIL, "JVM", "%s", error->message);
	} else if (jvm_stage(jvm) != JVM_RUNNING) {
		checkup_say(checkup, VERDICT_NOTE, "JVM",
			    "HotSpot is loaded, but has not started yet");
	} else {
		const char *release = jvm_release(jvm);

		checkup_say(checkup, VERDICT_OK, "JVM", "HotSpot %s",
			    release ? release : "of an unknown release");
		check_inlining(checkup, jvm);
	}
}

static void check_libjvm(struct checkup *checkup, struct process *process,
			 const struct mapping *mapping)
{
	struct image *image = image_for_mapping(process, mapping);
	uint64_t bias;

	if (!image) {
		checkup_say(
			checkup, VERDICT_FAIL, "JVM",
			"cannot read %s as a 64-bit library through /proc/%d/map_files",
			mapping->path, process_pid(process));
		checkup_mend(checkup, "sudo kjstack ...");
	} else if (!jvm_is_hotspot(image) ||
		   !image_bias(image, mapping, &bias)) {
		checkup_say(checkup, VERDICT_FAIL, "JVM",
			    "%s is not HotSpot; use an OpenJDK build",
			    mapping->path);
	} else {
		struct jvm *jvm = jvm_new(process, image, bias);

		check_jvm(checkup, jvm);
		jvm_free(jvm);
	}
	image_unref(image);
}

void check_process(struct checkup *checkup, pid_t pid)
{
	g_autoptr(GError) error = NULL;
	struct process *process = process_open(pid, &error);
	g_autoptr(GArray) mappings = process ? process_mappings(process) : NULL;
	const struct mapping *libjvm = mappings ? libjvm_mapping(mappings) :
						  NULL;

	if (mappings)
		checkup_say(checkup, VERDICT_OK, "process", "%d (%s)", pid,
			    process_name(process));
	else
		checkup_say(checkup, VERDICT_FAIL, "process", "%s",
			    error ? error->message : "it has just exited");
	if (libjvm)
		check_libjvm(checkup, process, libjvm);
	else if (mappings)
		checkup_say(
			checkup, VERDICT_NOTE, "JVM",
			"none in this process, so its profile will be native");
	process_close(process);
}
