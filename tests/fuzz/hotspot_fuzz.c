// SPDX-License-Identifier: GPL-2.0
/*
 * A JVM's memory as a hostile tenant could show it. Random bytes would not get
 * past vmStructs, so the memory is a real JVM's, and the input picks which reads
 * of it to spoil, and how. JAVA_HOME picks the JDK.
 */
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hotspot/code_cache.h"
#include "hotspot/heap_search.h"
#include "hotspot/inlining.h"
#include "hotspot/internal.h"
#include "hotspot/pause_watch.h"
#include "hotspot/safepoint.h"
#include "hotspot/threads.h"
#include "hotspot/type_profile.h"
#include "inspect/deadlocks.h"
#include "inspect/stack_report.h"
#include "profile/profile.h"
#include "tests/unit/support/live_jvm.h"

enum harm {
	SET_BYTE,
	SET_INT,
	SET_WORD,
	ADD,
	POINT_AT_SELF,
	FAIL,
	NR_HARMS
};

struct spoiler {
	uint8_t reads_before; /* since the previous spoiler */
	uint8_t harm;
	uint8_t offset[2];
	uint8_t value[8];
};

static const struct spoiler *next, *last;
static unsigned int reads;
static struct live_jvm live;
static GArray *frames;
static struct local_stack stack; /* of the main thread */
static struct jstack_thread main_thread;

static bool spoil(uint8_t *bytes, size_t size, uint64_t addr)
{
	size_t at = (next->offset[0] | next->offset[1] << 8) % size;
	enum harm harm = next->harm % NR_HARMS;
	size_t width = harm == SET_BYTE ? 1 : harm == SET_INT ? 4 : 8;
	uint64_t value = 0;

	at -= at % width;
	width = MIN(width, size - at);
	memcpy(&value, harm == ADD ? bytes + at : next->value, width);
	if (harm == POINT_AT_SELF)
		value = addr + at;
	if (harm == ADD || harm == POINT_AT_SELF)
		value += 8 * (int64_t)(int8_t)next->value[0];
	memcpy(bytes + at, &value, width);
	return harm != FAIL;
}

/* process_read() ends here. */
ssize_t pread(int fd, void *to, size_t size, off_t offset)
{
	ssize_t done = syscall(SYS_pread64, fd, to, size, offset);

	for (; done > 0 && next < last && reads++ >= next->reads_before;
	     next++) {
		reads = 0;
		if (!spoil(to, done, offset))
			done = -1;
	}
	return done;
}

static void check_text(const char *text)
{
	g_assert(!text || g_utf8_validate(text, -1, NULL));
}

static void name_frames(struct jvm *jvm)
{
	g_autoptr(GArray) symbols =
		g_array_new(false, false, sizeof(struct symbol));
	struct java_names *names = java_names_new(jvm);

	for (size_t i = 0; i < frames->len; i++) {
		bool named = java_name_frame(
			names, &g_array_index(frames, struct jstack_frame, i),
			symbols);

		g_assert(named == (symbols->len > 0));
		for (size_t j = 0; j < symbols->len; j++) {
			const struct symbol *symbol =
				&g_array_index(symbols, struct symbol, j);

			g_assert(symbol->name);
			check_text(symbol->name);
			check_text(symbol->file);
			check_text(symbol->descriptor);
		}
		g_array_set_size(symbols, 0);
	}
	java_names_free(names);
}

static void read_threads(struct jvm *jvm)
{
	g_autoptr(GArray) threads = jvm_threads(jvm);

	for (size_t i = 0; i < threads->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(threads, struct jstack_thread, i);
		g_autofree char *name =
			jvm_thread_name(jvm, thread->java_thread);

		g_assert(i == 0 || thread[-1].own_tid < thread->own_tid);
		g_assert(thread->stack_low < thread->stack_high);
		check_text(name);
		jvm_thread_state(jvm, thread->java_thread);
	}
}

static void check_pieces(GArray *pieces)
{
	for (size_t i = 0; i < pieces->len; i++) {
		const struct code_piece *piece =
			&g_array_index(pieces, struct code_piece, i);

		g_assert(piece->start <= piece->end);
		check_text(piece->name);
	}
	g_array_unref(pieces);
}

static void read_code_cache(struct jvm *jvm)
{
	check_pieces(code_cache_stubs(jvm));
	check_pieces(code_cache_codelets(jvm));
	g_array_unref(code_cache_runtime_blobs(jvm));
}

static void inspect(struct jvm *jvm)
{
	struct stack_reporter reporter = {
		jvm, java_names_new(jvm), NULL, { .locals = true }
	};
	struct java_methods *methods = java_methods_new(jvm);
	g_autoptr(GString) report = g_string_new("");

	stack_report(report, &reporter, &stack,
		     &(struct resting_thread){ main_thread.java_thread });
	for (size_t i = 0; i < stack.nr_frames; i++) {
		const struct java_method *method =
			java_method_now(methods, stack.frames[i].addr);
		const char *why_not;
		g_autoptr(GArray) profile =
			method ? type_profile_read(jvm, method, &why_not) :
				 NULL;

		for (size_t j = 0; profile && j < profile->len; j++)
			check_text(g_array_index(profile,
						 struct parameter_profile, j)
					   .seen);
	}
	check_text(report->str);
	java_methods_free(methods);
	java_names_free(reporter.names);
}

static void read_waits(struct jvm *jvm)
{
	g_autoptr(GArray) threads = jvm_threads(jvm);
	g_autoptr(GArray) laggards =
		g_array_new(false, false, sizeof(uint64_t));
	struct virtual_threads *virtual = virtual_threads_list(
		jvm, threads, ALL_VIRTUAL_THREADS, NULL, 0);
	struct waits *waits = waits_new(jvm, threads, virtual);
	struct heap_search *search = heap_search_new(jvm, 256);

	g_ptr_array_unref(deadlocks_find(&(struct wait_graph){
		waits, threads, virtual, &(int64_t){ 0 } }));
	safepoint_read(jvm, laggards);
	heap_search_add_stack(search, &main_thread);
	heap_search_add_classes(search);
	while (heap_search_next(search))
		;
	heap_search_free(search);
	waits_free(waits);
	virtual_threads_free(virtual);
}

static void read_for_recorder(struct jvm *jvm)
{
	g_autoptr(GArray) pauses =
		g_array_new(false, false, sizeof(struct pause));
	struct pause_watch *watch = pause_watch_new(jvm);

	for (int i = 0; watch && i < 3; i++)
		pause_watch_poll(watch, pauses);
	for (size_t i = 0; i < pauses->len; i++) {
		const struct pause *pause =
			&g_array_index(pauses, struct pause, i);

		g_assert(pause->count &&
			 pause->to_safepoint_ns <= pause->length_ns);
		check_text(pause->cause);
	}
	pause_watch_free(watch);
	for (size_t i = 0; i < frames->len; i++)
		jvm_frame_is_approximate(
			jvm, &g_array_index(frames, struct jstack_frame, i));
}

static void attach(struct jvm *known)
{
	struct jvm *jvm = jvm_new(known->process, known->libjvm, known->bias);
	bool changed;

	if (jvm_refresh(jvm, &changed, NULL)) {
		check_text(jvm_release(jvm));
		jvm_inlining_is_exact(jvm);
		if (jvm_layout(jvm))
			read_for_recorder(jvm);
		read_threads(jvm);
		name_frames(jvm);
		read_code_cache(jvm);
	}
	jvm_free(jvm);
}

static void add_frames(void)
{
	static struct local_walk *walk; /* it owns the stack */

	walk = local_walk_new(live.description, 64);
	main_thread = live_jvm_main_thread(&live);
	stack = local_walk_from_anchor(walk, &main_thread);
	for (size_t i = 0; i < stack.nr_frames; i++) {
		struct jstack_frame frame = stack.frames[i];

		g_array_append_val(frames, frame);
		frame.flags = JSTACK_FRAME_INTERRUPTED;
		if (frame.kind == JSTACK_FRAME_COMPILED)
			g_array_append_val(frames, frame);
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	if (!live_jvm_start(
		    &live,
		    "-XX:+UnlockExperimentalVMOptions "
		    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UseZGC -Xbatch "
		    "-XX:+UsePerfData -XX:+PerfDisableSharedMem "
		    "-XX:TypeProfileLevel=222 Names frames"))
		g_error("the JVM did not start");
	live_jvm_step(&live);
	frames = g_array_new(false, false, sizeof(struct jstack_frame));
	add_frames();
	g_assert(frames->len > 5);
	read_threads(live.jvm);
	kill(live.pid, SIGSTOP);
	return 0;
}

/* Slow ones get fewer turns. */
static void take_turn(uint8_t turn)
{
	if (turn == 1)
		attach(live.jvm);
	else if (turn == 2)
		read_code_cache(live.jvm);
	else if (turn < 24)
		read_threads(live.jvm);
	else if (turn < 48)
		read_waits(live.jvm);
	else if (turn < 150)
		inspect(live.jvm);
	else
		name_frames(live.jvm);
}

/* The input seeds many spoilers, so that even the shortest does harm. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) input = g_bytes_new_static(data, size);
	g_autoptr(GRand) rand = g_rand_new_with_seed(g_bytes_hash(input));
	uint8_t turn = g_rand_int(rand);
	struct spoiler spoilers[32];

	for (size_t i = 0; i < sizeof(spoilers); i++)
		((uint8_t *)spoilers)[i] = g_rand_int(rand);
	for (size_t i = 0; i < G_N_ELEMENTS(spoilers); i++)
		spoilers[i].reads_before >>= turn == 1 ? 2 : 2 + turn % 7;
	next = spoilers;
	last = next + G_N_ELEMENTS(spoilers);
	reads = 0;
	take_turn(turn);
	next = last = NULL;
	return 0;
}
