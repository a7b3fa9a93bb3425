// SPDX-License-Identifier: GPL-2.0
/* Names a live JVM's frames. JAVA_HOME picks the JDK. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#undef fail

#include <malloc.h>

#include "hotspot/java.h"
#include "hotspot/stubs.h"
#include "hotspot/threads.h"
#include "support/live_jvm.h"

#define COMPILING                                                                       \
	"-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Names::report " \
	"-XX:CompileCommand=exclude,Names::frames "
#define MIDDLE "Names.\u4e2d\U00010400"
#define ROUNDS 24

static const char kind_letters[] = {
	[SYMBOL_STUB] = 's',	 [SYMBOL_INTERPRETED] = '0', [SYMBOL_C1] = '1',
	[SYMBOL_COMPILED] = 'j', [SYMBOL_INLINED] = 'i',
};

static GArray *new_symbols(void)
{
	return g_array_new(false, false, sizeof(struct symbol));
}

/* "name/kind " for each frame of Names, and its own line numbers in @lines. */
static char *describe(struct java_names *names, const GArray *frames,
		      GString *lines)
{
	g_autoptr(GArray) symbols = new_symbols();
	GString *text = g_string_new("");

	for (size_t i = 0; i < frames->len; i++) {
		g_array_set_size(symbols, 0);
		java_name_frame(names,
				&g_array_index(frames, struct jstack_frame, i),
				symbols);
		for (size_t j = 0; j < symbols->len; j++) {
			const struct symbol *symbol =
				&g_array_index(symbols, struct symbol, j);

			if (!g_str_has_prefix(symbol->name, "Names"))
				continue;
			g_string_append_printf(text, "%s/%c ", symbol->name,
					       kind_letters[symbol->kind]);
			if (g_str_equal(symbol->name, "Names.inner"))
				assert_string_equal(symbol->descriptor, "(J)V");
			if (!g_strcmp0(symbol->file, "Names.java"))
				g_string_append_printf(lines, " %u",
						       symbol->line);
		}
	}
	return g_string_free(text, false);
}

static void assert_callers(struct live_jvm *live, struct java_names *names,
			   const GArray *frames, const char *wanted)
{
	g_autoptr(GString) lines = g_string_new("");
	g_autofree char *text = describe(names, frames, lines);

	assert_non_null(strstr(text, "Names.inner"));
	assert_string_equal(strstr(text, "Names.inner"), wanted);
	/* report() has moved on since it took its own line. */
	assert_true(g_str_has_suffix(lines->str, strchr(live->line, ' ')));
}

static struct jstack_frame find_frame(struct java_names *names,
				      const GArray *frames, const char *prefix)
{
	for (size_t i = 0; i < frames->len; i++) {
		struct jstack_frame frame =
			g_array_index(frames, struct jstack_frame, i);
		g_autoptr(GArray) symbols = new_symbols();

		/* Twice: the first may only find that an old name is in doubt. */
		if ((java_name_frame(names, &frame, symbols) ||
		     java_name_frame(names, &frame, symbols)) &&
		    g_str_has_prefix(g_array_index(symbols, struct symbol,
						   symbols->len - 1)
					     .name,
				     prefix))
			return frame;
	}
	g_error("no frame of %s", prefix);
}

static size_t depth_at(struct java_names *names, struct jstack_frame frame,
		       uint64_t pc)
{
	g_autoptr(GArray) symbols = new_symbols();

	frame.addr = pc;
	frame.flags = JSTACK_FRAME_INTERRUPTED;
	assert_true(java_name_frame(names, &frame, symbols));
	assert_string_equal(
		g_array_index(symbols, struct symbol, symbols->len - 1).name,
		"Names.outer");
	return symbols->len;
}

static void check_every_pc(struct live_jvm *live, struct java_names *names,
			   struct jstack_frame frame)
{
	g_autoptr(GArray) symbols = new_symbols();
	struct code_blob blob;

	assert_true(code_cache_find(live->jvm, frame.addr, &blob));
	assert_int_equal(depth_at(names, frame, frame.addr - 1), 4);
	for (uint64_t pc = blob.code_start; pc < blob.code_end; pc++)
		depth_at(names, frame, pc);
	for (int32_t i = 0; i < blob.frame_complete; i++)
		assert_int_equal(depth_at(names, frame, blob.code_start + i),
				 1);
	/* The epilogue comes next, and then the inlined methods' slow paths. */
	assert_int_equal(depth_at(names, frame, frame.addr + 12), 1);
	assert_int_equal(depth_at(names, frame, blob.code_end - 1), 1);

	frame.id++;
	assert_false(java_name_frame(names, &frame, symbols));
	assert_int_equal(symbols->len, 0);
}

static void frames_match_the_jvms_own_trace(void **state)
{
	static const char interpreted[] =
		"Names.inner/0 " MIDDLE "/0 Names$$Lambda.run/0 "
		"Names.outer/0 Names.frames/0 Names.main/0 ";
	static const char compiled[] =
		"Names.inner/i " MIDDLE "/i Names$$Lambda.run/i "
		"Names.outer/j Names.frames/0 Names.main/0 ";
	g_autoptr(GArray) cold = NULL, hot = NULL;
	struct java_names *names;
	struct live_jvm live;

	assert_true(live_jvm_start(&live, COMPILING
				   "-XX:-TieredCompilation Names frames"));
	names = java_names_new(live.jvm);
	cold = live_jvm_frames(&live);
	assert_callers(&live, names, cold, interpreted);
	live_jvm_step(&live);
	hot = live_jvm_frames(&live);
	assert_callers(&live, names, hot, compiled);
	check_every_pc(&live, names, find_frame(names, hot, "Names.outer"));

	live_jvm_kill(&live);
	assert_callers(&live, names, cold, interpreted);
	assert_callers(&live, names, hot, compiled);
	java_names_free(names);
	live_jvm_finish(&live);
}

static void c1_frames_are_told_apart(void **state)
{
	g_autoptr(GString) lines = g_string_new("");
	g_autoptr(GArray) frames = NULL;
	g_autofree char *text = NULL;
	struct java_names *names;
	struct live_jvm live;

	assert_true(live_jvm_start(&live, COMPILING
				   "-XX:TieredStopAtLevel=1 Names frames"));
	live_jvm_step(&live);
	names = java_names_new(live.jvm);
	frames = live_jvm_frames(&live);
	text = describe(names, frames, lines);
	assert_non_null(strstr(text, "Names.inner/i " MIDDLE "/i "));
	assert_non_null(strstr(text, "Names.outer/1 "));
	java_names_free(names);
	live_jvm_finish(&live);
}

static const char *name_at(struct java_names *names,
			   const struct jstack_frame *frame)
{
	g_autoptr(GArray) symbols = new_symbols();

	if (!java_name_frame(names, frame, symbols))
		return NULL;
	return g_array_index(symbols, struct symbol, symbols->len - 1).name;
}

static const char *stub_name(struct java_names *names, uint64_t pc)
{
	return name_at(names, &(struct jstack_frame){
				      .addr = pc,
				      .kind = JSTACK_FRAME_STUB,
				      .flags = JSTACK_FRAME_INTERRUPTED });
}

static void stubs_have_their_names(void **state)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) blobs = NULL;
	struct java_names *names;
	struct live_jvm live;

	assert_true(live_jvm_start(
		&live, "-Xcomp -XX:TieredStopAtLevel=1 Names frames"));
	names = java_names_new(live.jvm);
	assert_string_equal(stub_name(names,
				      jvm_layout(live.jvm)->call_stub_return),
			    "call_stub");
	assert_string_equal(
		stub_name(names, jvm_layout(live.jvm)->interpreter_start + 99),
		"Interpreter");
	assert_null(stub_name(names, 4096));

	blobs = code_cache_runtime_blobs(live.jvm);
	for (size_t i = 0; i < blobs->len; i++) {
		const struct code_blob *blob =
			&g_array_index(blobs, struct code_blob, i);

		g_hash_table_add(seen,
				 (char *)g_intern_string(stub_name(
					 names, MIN(blob->code_start + 24,
						    blob->code_end - 1))));
		for (uint64_t pc = blob->code_start;
		     g_str_equal(blob->name, "vtable chunks") &&
		     pc < blob->code_end;
		     pc += 32)
			g_hash_table_add(seen, (char *)g_intern_string(
						       stub_name(names, pc)));
	}
	assert_true(g_hash_table_contains(seen, "vtable stub"));
	assert_true(g_hash_table_contains(seen, "itable stub"));
	assert_true(g_hash_table_contains(seen, "DeoptimizationBlob"));
	java_names_free(names);
	live_jvm_finish(&live);
}

/* One cache sees every round; a new one has only what is there now. */
static void unloading_never_gives_another_name(void **state)
{
	bool ids_differ = !strstr(*state, "-Xint Names reload");
	struct jstack_frame frames[ROUNDS];
	char wanted[ROUNDS][256];
	struct java_names *old;
	struct live_jvm live;
	int gone = 0;

	assert_true(live_jvm_start(&live, *state));
	old = java_names_new(live.jvm);
	for (int round = 0; round < ROUNDS; round++, live_jvm_step(&live)) {
		g_autoptr(GArray) stack = live_jvm_frames(&live);
		struct java_names *fresh = java_names_new(live.jvm);

		g_strlcpy(wanted[round], live.line, sizeof(wanted[round]));
		frames[round] = find_frame(old, stack, "Names$C");
		assert_int_equal(frames[round].kind,
				 strstr(*state, "-Xint") ?
					 JSTACK_FRAME_INTERPRETED :
					 JSTACK_FRAME_COMPILED);
		assert_string_equal(name_at(old, &frames[round]),
				    wanted[round]);
		for (int i = 0; i < round; i++) {
			const char *name;

			if (!ids_differ) {
				gone += frames[i].addr == frames[round].addr;
				continue;
			}
			name = name_at(old, &frames[i]);
			assert_string_equal(name ? name : wanted[i], wanted[i]);
			name = name_at(fresh, &frames[i]);
			assert_string_equal(name ? name : wanted[i], wanted[i]);
			gone += !name;
		}
		java_names_free(fresh);
	}
	assert_true(gone > 0);
	java_names_free(old);
	live_jvm_finish(&live);
}

static size_t heap_bytes(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

static void a_flood_of_classes_takes_bounded_memory(void **state)
{
	g_autoptr(GArray) stack =
		g_array_new(false, false, sizeof(struct jstack_frame));
	struct jstack_thread thread;
	size_t before = 0, most = 0;
	struct java_names *names;
	struct local_walk *walk;
	struct live_jvm live;

	assert_true(live_jvm_start(
		&live, "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 Names flood"));
	names = java_names_new(live.jvm);
	walk = local_walk_new(live.description, 64);
	thread = live_jvm_main_thread(&live);
	for (int round = 0; round < 512; round++, live_jvm_step(&live)) {
		struct local_stack raw = local_walk_from_anchor(walk, &thread);

		g_array_append_vals(g_array_set_size(stack, 0), raw.frames,
				    raw.nr_frames);
		find_frame(names, stack, "Names$C0000.m");
		before = before ?: heap_bytes();
		most = MAX(most, heap_bytes());
	}
	print_message("16 MiB of names took at most %zu KiB\n",
		      (most - before) >> 10);
	assert_in_range(most - before, 1 << 20, 8 << 20);
	local_walk_free(walk);
	java_names_free(names);
	live_jvm_finish(&live);
}

/* All that a recording keeps of a JVM, but for what it gives the module. */
static void meet_and_forget(struct live_jvm *live, const GArray *stack)
{
	struct description *description =
		description_new(process_open(live->pid, NULL), true);
	struct java_names *names;

	assert_true(description_refresh(description, NULL));
	description_scan_code(description);
	description_follow_code(description);
	g_array_unref(jvm_threads(description->jvm));
	names = java_names_new(description->jvm);
	find_frame(names, stack, "Names.stop");
	java_names_free(names);
	description_free(description);
}

static void a_jvm_that_has_gone_leaves_no_memory(void **state)
{
	g_autoptr(GArray) stack = NULL;
	struct live_jvm live;
	size_t before;

	assert_true(live_jvm_start(&live, "-Xint Names threads"));
	stack = live_jvm_frames(&live);
	for (int round = 0; round < 5; round++)
		meet_and_forget(&live, stack);
	before = heap_bytes();
	for (int round = 0; round < 10; round++)
		meet_and_forget(&live, stack);
	print_message("ten JVMs left %zd bytes\n", heap_bytes() - before);
	/* The allocators' own caches count as used. */
	assert_in_range(heap_bytes(), 1, before + (256 << 10));
	live_jvm_finish(&live);
}

#define UNLOADING(arguments)                                                        \
	{                                                                           \
		arguments, unloading_never_gives_another_name, NULL, NULL,          \
			"-XX:+UseSerialGC -XX:SoftRefLRUPolicyMSPerMB=0 " arguments \
	}
#define COMPILE_COPIES \
	"-Xcomp -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Names$C*::* "

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_match_the_jvms_own_trace),
		cmocka_unit_test(c1_frames_are_told_apart),
		cmocka_unit_test(stubs_have_their_names),
		cmocka_unit_test(a_flood_of_classes_takes_bounded_memory),
		cmocka_unit_test(a_jvm_that_has_gone_leaves_no_memory),
		UNLOADING("-Xint Names unload"),
		UNLOADING("-Xint Names reload"),
		UNLOADING(COMPILE_COPIES "Names reload"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
