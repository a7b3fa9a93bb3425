// SPDX-License-Identifier: GPL-2.0
/* Reads the state of a safepoint from libjvm's local symbols: vmStructs lack it. */
#include "hotspot/safepoint.h"

#include <sys/stat.h>

#include "hotspot/internal.h"
#include "hotspot/threads.h"

#define ATTEMPTS 3

static uint64_t address_of(struct jvm *jvm, const char *symbol)
{
	uint64_t addr;

	return image_find_symbol(jvm->libjvm, symbol, &addr) ?
		       jvm->bias + addr :
		       0;
}

static uint32_t read_int(struct jvm *jvm, const char *symbol)
{
	return memory_number(jvm->memory, address_of(jvm, symbol), 4);
}

/* A time namespace has a monotonic clock of its own. A kernel may lack them. */
static bool shares_our_clock(struct jvm *jvm)
{
	struct stat ours, theirs;

	return stat("/proc/self/ns/time", &ours) ||
	       (!fstatat(process_dirfd(jvm->process), "ns/time", &theirs, 0) &&
		ours.st_ino == theirs.st_ino);
}

static void describe(struct jvm *jvm, struct safepoint *safepoint)
{
	uint64_t names = address_of(jvm, "_ZN12VM_Operation6_namesE");
	uint64_t type =
		address_of(jvm, "_ZN16SafepointTracing13_current_typeE");
	int64_t begun_ns = (int64_t)jvm_word(
		jvm,
		address_of(
			jvm,
			"_ZN16SafepointTracing29_last_safepoint_begin_time_nsE"));

	if (names && type)
		memory_text(jvm->memory,
			    jvm_word(jvm, names + 8 * memory_number(jvm->memory,
								    type, 4)),
			    safepoint->operation, sizeof(safepoint->operation));
	if (begun_ns > 0 && shares_our_clock(jvm))
		safepoint->age_ns =
			MAX(1000 * g_get_monotonic_time() - begun_ns, 0);
}

/* Its stage and its number, which together change at every step. */
static uint64_t read_progress(struct jvm *jvm)
{
	memory_forget(jvm->memory);
	return (uint64_t)read_int(
		       jvm, "_ZN20SafepointSynchronize18_safepoint_counterE")
		       << 32 |
	       read_int(jvm, "_ZN20SafepointSynchronize6_stateE");
}

static void find_laggards(struct jvm *jvm, GArray *laggards)
{
	g_autoptr(GArray) threads = jvm_threads(jvm);

	for (size_t i = 0; i < threads->len; i++) {
		uint64_t thread =
			g_array_index(threads, struct jstack_thread, i)
				.java_thread;

		if (jvm_thread_mode(jvm, thread) == MODE_ACTIVE)
			g_array_append_val(laggards, thread);
	}
}

struct safepoint safepoint_read(struct jvm *jvm, GArray *laggards)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		uint64_t progress = read_progress(jvm);
		struct safepoint safepoint = { (uint32_t)progress };

		if (safepoint.stage != SAFEPOINT_PENDING &&
		    safepoint.stage != SAFEPOINT_REACHED)
			break;
		describe(jvm, &safepoint);
		if (safepoint.stage == SAFEPOINT_PENDING)
			find_laggards(jvm, laggards);
		if (read_progress(jvm) == progress)
			return safepoint;
		g_array_set_size(laggards, 0);
	}
	return (struct safepoint){ SAFEPOINT_NONE };
}
