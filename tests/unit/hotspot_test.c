// SPDX-License-Identifier: GPL-2.0
/* Reads a live JVM's layout, code cache and threads. JAVA_HOME picks the JDK. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#undef fail

#include <fcntl.h>
#include <unistd.h>

#include "hotspot/internal.h"
#include "hotspot/stubs.h"
#include "hotspot/threads.h"
#include "support/live_jvm.h"

static void assert_sorted_within(const GArray *pieces, uint64_t start,
				 uint64_t end)
{
	for (size_t i = 0; i < pieces->len; i++) {
		const struct code_piece *piece =
			&g_array_index(pieces, struct code_piece, i);

		assert_in_range(piece->start, start, piece->end);
		assert_in_range(piece->end, piece->start, end);
		start = piece->end;
	}
}

static void code_cache_is_described(void **state)
{
	g_autoptr(GArray) codelets = NULL, stubs = NULL, blobs = NULL;
	const struct jstack_hotspot *layout;
	struct code_blob found;
	struct live_jvm live;

	assert_true(live_jvm_start(&live, "-Xint Names threads"));
	layout = jvm_layout(live.jvm);
	assert_int_equal(jvm_stage(live.jvm), JVM_RUNNING);

	codelets = code_cache_codelets(live.jvm);
	assert_true(codelets->len > 200);
	assert_sorted_within(codelets, layout->interpreter_start,
			     layout->interpreter_end);
	assert_int_equal(g_array_index(codelets, struct code_piece,
				       codelets->len - 1)
				 .end,
			 layout->interpreter_end);

	stubs = code_cache_stubs(live.jvm);
	assert_sorted_within(stubs, layout->heaps[0].start, UINT64_MAX);
	assert_string_equal(stub_at(live.jvm, layout->call_stub_return)->name,
			    "call_stub");
	assert_non_null(stub_named(live.jvm, "generic_arraycopy"));

	blobs = code_cache_runtime_blobs(live.jvm);
	assert_true(blobs->len > 20);
	for (size_t i = 0; i < blobs->len; i++) {
		const struct code_blob *blob =
			&g_array_index(blobs, struct code_blob, i);

		assert_true(
			code_cache_find(live.jvm, blob->code_end - 1, &found));
		assert_int_equal(found.addr, blob->addr);
		assert_false(code_cache_find(live.jvm, blob->addr, &found));
	}
	assert_true(
		code_cache_find(live.jvm, layout->interpreter_end - 1, &found));
	assert_string_equal(found.name, "Interpreter");
	assert_false(
		code_cache_find(live.jvm, layout->heaps[0].end - 1, &found));
	live_jvm_finish(&live);
}

static void flags_are_read(void **state)
{
	struct live_jvm live;
	int64_t value;

	assert_true(
		live_jvm_start(&live, "-XX:MaxInlineLevel=7 Names threads"));
	assert_true(jvm_flag(live.jvm, "MaxInlineLevel", &value));
	assert_int_equal(value, 7);
	assert_true(jvm_flag(live.jvm, "MaxHeapSize", &value));
	assert_int_equal(value, 64 << 20);
	assert_false(jvm_flag(live.jvm, "NoSuchFlag", &value));
	assert_false(jvm_inlining_is_exact(live.jvm));
	assert_true(g_ascii_isdigit(jvm_release(live.jvm)[0]));
	live_jvm_finish(&live);

	assert_true(live_jvm_start(
		&live,
		"-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints Names threads"));
	assert_true(jvm_inlining_is_exact(live.jvm));
	live_jvm_finish(&live);
}

/* Polls as fast as it can from the moment of exec, and must never be refused. */
static void a_starting_jvm_ends_with_the_same_layout(void **state)
{
	struct description *early = NULL, *late;
	enum jvm_stage stage = JVM_LOADING;
	struct live_jvm live;

	live_jvm_spawn(&live, "-Xshare:off Names threads");
	while (stage != JVM_RUNNING) {
		if (early && !process_is_current(early->process))
			g_clear_pointer(&early, description_free);
		if (!early)
			early = description_new(process_open(live.pid, NULL),
						true);
		assert_true(description_refresh(early, NULL));
		if (!early->jvm)
			continue;
		assert_true(jvm_stage(early->jvm) >= stage);
		stage = jvm_stage(early->jvm);
		g_array_unref(code_cache_stubs(early->jvm));
		g_array_unref(jvm_threads(early->jvm));
	}
	assert_true(live_jvm_wait(&live));
	late = description_new(process_open(live.pid, NULL), true);
	assert_true(description_refresh(late, NULL) &&
		    description_refresh(early, NULL));
	assert_memory_equal(jvm_layout(early->jvm), jvm_layout(late->jvm),
			    sizeof(struct jstack_hotspot));
	{
		g_autoptr(GArray) followed = code_cache_stubs(early->jvm);
		g_autoptr(GArray) at_once = code_cache_stubs(late->jvm);

		assert_true(followed->len > 20);
		assert_in_range(followed->len, 0, at_once->len);
		assert_non_null(stub_named(early->jvm, "generic_arraycopy"));
	}
	description_free(early);
	description_free(late);
	live_jvm_finish(&live);
}

/* Changes a letter of each copy of @name in our own child's libjvm. */
static void misspell(struct live_jvm *live, const char *name)
{
	g_autoptr(GArray) mappings = process_mappings(live->jvm->process);
	int mem = openat(process_dirfd(live->jvm->process), "mem", O_WRONLY);

	for (size_t i = 0; i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);
		size_t size = mapping->end - mapping->start;
		g_autofree char *copy = NULL;

		if (mapping->path &&
		    g_str_has_suffix(mapping->path, "/libjvm.so"))
			copy = memory_copy(live->jvm->memory, mapping->start,
					   size);
		for (char *at = copy;
		     at && (at = memmem(at, copy + size - at, name,
					strlen(name) + 1));
		     at++)
			assert_int_equal(
				pwrite(mem, "X", 1,
				       (off_t)mapping->start + (at - copy)),
				1);
	}
	close(mem);
}

static void an_unknown_layout_is_refused_by_name(void **state)
{
	g_autoptr(GError) error = NULL;
	struct live_jvm live;
	struct jvm *jvm;
	bool changed;

	assert_true(live_jvm_start(&live, "-Xint Names threads"));
	misspell(&live, "_orig_pc_offset");
	jvm = jvm_new(live.jvm->process, live.jvm->libjvm, live.jvm->bias);
	assert_false(jvm_refresh(jvm, &changed, &error));
	assert_non_null(strstr(error->message, "nmethod::_orig_pc_offset"));
	assert_null(jvm_layout(jvm));
	jvm_free(jvm);
	live_jvm_finish(&live);
}

static void continuations_appear_when_first_used(void **state)
{
	const struct jstack_hotspot *layout;
	struct code_blob blob;
	struct live_jvm live;

	assert_true(live_jvm_start(&live, "Names virtual"));
	layout = jvm_layout(live.jvm);
	if (!vm_has(live.jvm->structs, "JavaThread::_vthread")) {
		assert_int_equal(layout->continuation_barrier, 0);
		assert_int_equal(layout->continuation_return, 0);
		live_jvm_finish(&live);
		return;
	}
	live_jvm_step(&live);
	assert_true(description_refresh_jvm(live.description, NULL));
	assert_int_equal(stub_at(live.jvm, layout->continuation_barrier)->start,
			 layout->continuation_barrier);
	assert_in_range(layout->thread_continuation.offset,
			layout->thread_anchor, 4096);
	assert_true(
		code_cache_find(live.jvm, layout->continuation_return, &blob));
	assert_string_equal(blob.name, "native nmethod");
	assert_true(layout->continuation_return >
		    blob.code_start + blob.frame_complete);
	live_jvm_finish(&live);
}

static void assert_thread(struct jvm *jvm, const char *wanted,
			  const char *state)
{
	g_autoptr(GArray) threads = jvm_threads(jvm);
	uint64_t mark = 0;
	int found = 0;

	for (size_t i = 0; i < threads->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(threads, struct jstack_thread, i);
		g_autofree char *name =
			jvm_thread_name(jvm, thread->java_thread);
		uint64_t slot = 0;

		assert_true(i == 0 || thread[-1].own_tid < thread->own_tid);
		for (int again = 0; again < 2; again++)
			assert_int_equal(
				jvm_thread_is_named(jvm, thread->java_thread,
						    &slot, wanted, &mark),
				!g_strcmp0(name, wanted));
		if (g_strcmp0(name, wanted))
			continue;
		assert_string_equal(jvm_thread_state(jvm, thread->java_thread),
				    state);
		found++;
	}
	assert_int_equal(found, 1);
}

static void threads_keep_their_names(void **state)
{
	g_autofree char *arguments = g_strconcat(
		"-XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions -Xint ",
		*state, " Names threads", NULL);
	struct live_jvm live;

	if (!live_jvm_start(&live, arguments)) {
		assert_true(live_jvm_lacks_option(*state));
		skip();
	}
	for (int collections = 0; collections < 4; collections++) {
		assert_thread(live.jvm, "main", "RUNNABLE");
		assert_thread(live.jvm, "a name well over fifteen bytes long",
			      "WAITING");
		assert_thread(live.jvm, "caf\u00e9", "WAITING");
		assert_thread(live.jvm, "\u7ebf\u7a0b;<\n\U0001f600",
			      "WAITING");
		live_jvm_step(&live);
	}
	assert_null(jvm_thread_name(live.jvm,
				    jvm_layout(live.jvm)->interpreter_start));
	live_jvm_finish(&live);
}

#define NAMES_UNDER(options)                                              \
	{                                                                 \
		"thread names: " options, threads_keep_their_names, NULL, \
			NULL, options                                     \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_cache_is_described),
		cmocka_unit_test(flags_are_read),
		cmocka_unit_test(a_starting_jvm_ends_with_the_same_layout),
		cmocka_unit_test(an_unknown_layout_is_refused_by_name),
		cmocka_unit_test(continuations_appear_when_first_used),
		NAMES_UNDER("-XX:+UseSerialGC -XX:-UseCompressedOops"),
		NAMES_UNDER(
			"-XX:+UseParallelGC -XX:-UseCompressedClassPointers"),
		NAMES_UNDER("-XX:+UseG1GC -XX:HeapBaseMinAddress=64g"),
		NAMES_UNDER("-XX:+UseG1GC -XX:+UseCompactObjectHeaders"),
		NAMES_UNDER(
			"-XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=aggressive"),
		NAMES_UNDER("-XX:+UseZGC"),
		NAMES_UNDER("-XX:+UseZGC -XX:+ZGenerational -Xlog:disable"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
