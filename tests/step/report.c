// SPDX-License-Identifier: GPL-2.0
#include "report.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdio.h>

#include "util/arch.h"

#define SHOWN_FRAMES 8
#define SHOWN_BYTES 64

/*
 * A step is in each window that matches its situation: the labels of the pc and
 * of the frames down to the first Java one, each followed by ';'. "!" marks an
 * interrupted frame other than the top one, and a final "?" a stack that only a
 * hint made whole.
 */
static struct window {
	const char *name;
	const char *pattern;
	unsigned int steps;
} windows[] = {
	{ "interpreter", "^stub Interpreter [^;]*;interpreted;", 0 },
	{ "interpreter-entry", "^stub Interpreter (native )?method entry", 0 },
	{ "interpreter-exit", "^stub Interpreter .?return[^;]*;stub", 0 },
	{ "compiled", "^compiled body", 0 },
	{ "prologue", "^compiled prologue", 0 },
	{ "epilogue", "^compiled return", 0 },
	{ "sp-moved", "^compiled push", 0 },
	{ "adapters", "^stub I2C/C2I", 0 },
	{ "method-handles", "^(stub MethodHandles|compiled linker)", 0 },
	{ "dispatch", "^stub vtable chunks", 0 },
	{ "resolve", "^stub [^;]*(resolve_|ic_miss|wrong_method)", 0 },
	{ "intrinsics",
	  "^stub StubRoutines[^;]*(copy|Compress|crypt|ghash|CRC|ToLen)", 0 },
	{ "hint", "\\?$", 0 },
	{ "exceptions", "^stub [^;]*([Ee]xception|rethrow)", 0 },
	{ "safepoint", "^stub SafepointBlob", 0 },
	{ "entry-barrier", "stub [^;]*entry_barrier", 0 },
	{ "jni",
	  "^native.*(compiled wrapper|native libjava[^;]*;interpreted);$", 0 },
	{ "upcall", "^stub [^;]*call_stub", 0 },
	{ "foreign", "^stub upcall_stub", 0 },
	{ "leaf", "^native.*native [^;]*;compiled (body|push);$", 0 },
	{ "vdso", "^native .vdso", 0 },
	{ "signal", "!", 0 },
	{ "osr", "^stub Interpreter (goto|if)[^;]*;stub", 0 },
	{ "deopt", "stub DeoptimizationBlob", 0 },
	{ "uncommon-trap", "stub UncommonTrapBlob", 0 },
	{ "thaw", "^stub StubRoutines.* [Cc]ont", 0 },
	{ "gc-barrier",
	  "g1_p|g1_wb|write_ref_field|ZBarrierSetRuntime|ShenandoahRuntime",
	  0 },
};

static unsigned int steps, faults[NR_FAULTS];
static GHashTable *situations;	 /* to a mask of windows */
static GHashTable *fault_places; /* to a count */

static char *situation_of(const struct stack *stack)
{
	GString *text = g_string_new(stack->here->label);

	g_string_append_c(text, ';');
	for (unsigned int i = 0; i < stack->nr_frames; i++) {
		if (i && stack->frames[i].flags & JSTACK_FRAME_INTERRUPTED)
			g_string_append_c(text, '!');
		g_string_append(text, stack->places[i]->label);
		g_string_append_c(text, ';');
		if (stack->places[i]->method)
			break;
	}
	if (stack->needs_hint && stack->end == JSTACK_END_ROOT)
		g_string_append_c(text, '?');
	return g_string_free(text, false);
}

void report_step(const struct stack *stack)
{
	g_autofree char *situation = situation_of(stack);
	void *found;
	size_t mask = 0;

	situations = situations ?: g_hash_table_new(g_str_hash, g_str_equal);
	if (g_hash_table_lookup_extended(situations, situation, NULL, &found)) {
		mask = GPOINTER_TO_SIZE(found);
	} else {
		static GRegex *compiled[G_N_ELEMENTS(windows)];

		for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
			compiled[i] = compiled[i] ?:
					      g_regex_new(windows[i].pattern, 0,
							  0, NULL);
			mask |= (size_t)g_regex_match(compiled[i], situation, 0,
						      NULL)
				<< i;
		}
		g_hash_table_insert(situations, g_steal_pointer(&situation),
				    GSIZE_TO_POINTER(mask));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
		windows[i].steps += mask >> i & 1;
	steps++;
}

static void print_stack(const char *title, const struct stack *stack)
{
	printf("#   %s, at %s+%#" PRIx64 ":\n", title, stack->here->label,
	       stack->pc - stack->here->start);
	for (unsigned int i = 0; i < MIN(stack->nr_frames, SHOWN_FRAMES); i++) {
		const struct place *place = stack->places[i];

		if (stack->frames[i].kind == JSTACK_FRAME_GAP)
			printf("#     gap\n");
		else
			printf("#     %s+%#" PRIx64 " %s\n", place->label,
			       place->start ? (uint64_t)stack->frames[i].addr -
						      place->start :
					      0,
			       place->method ?: "");
	}
}

static void print_code(struct process *process, uint64_t pc)
{
	ZydisDisassembledInstruction insn;
	uint32_t code[SHOWN_BYTES / 4];

	if (!process_read(process, pc, code, sizeof(code)))
		return;
	printf("#   code:");
	if (HOST_ARCH == JSTACK_ARCH_AARCH64)
		for (size_t i = 0; i < G_N_ELEMENTS(code); i++)
			printf(" %08x", code[i]);
	else
		for (size_t at = 0; ZYAN_SUCCESS(ZydisDisassembleIntel(
			     ZYDIS_MACHINE_MODE_LONG_64, at,
			     (uint8_t *)code + at, sizeof(code) - at, &insn));
		     at += insn.info.length)
			printf(" %s;", insn.text);
	printf("\n");
}

/* Where the walk went wrong: for a broken stack, the last frame that it found. */
static const struct place *culprit(enum fault fault, const struct stack *stack,
				   uint64_t *pc)
{
	unsigned int i = 0;

	*pc = stack->pc;
	if (fault == FAULT_FALSE || !stack->nr_frames)
		return stack->here;
	while (i + 1 < stack->nr_frames &&
	       stack->frames[i + 1].kind != JSTACK_FRAME_GAP)
		i++;
	if (stack->frames[i].kind == JSTACK_FRAME_INTERPRETED)
		return stack->here;
	*pc = stack->frames[i].addr;
	return stack->places[i];
}

void report_fault(struct process *process, enum fault fault, const char *why,
		  const struct stack *now, const struct stack *before)
{
	uint64_t pc;
	const struct place *place = culprit(fault, now, &pc);
	char *key = g_strdup_printf("%s: %s %s", why, place->label,
				    place->method ?: "");
	size_t count;

	fault_places = fault_places ?:
			       g_hash_table_new_full(g_str_hash, g_str_equal,
						     g_free, NULL);
	count = GPOINTER_TO_SIZE(g_hash_table_lookup(fault_places, key));
	faults[fault]++;
	if (!count) {
		printf("# %s\n", key);
		print_stack("now", now);
		print_code(process, pc);
		if (before && fault == FAULT_FALSE)
			print_stack("before", before);
	}
	g_hash_table_replace(fault_places, key, GSIZE_TO_POINTER(count + 1));
}

unsigned int report_count(enum fault fault)
{
	return faults[fault];
}

static void print_fault_place(void *key, void *count, void *unused)
{
	printf("# %7zu times %s\n", GPOINTER_TO_SIZE(count), (char *)key);
}

static bool was_entered(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
		if (!strcmp(windows[i].name, name) && windows[i].steps)
			return true;
	printf("# no step was in the window \"%s\"\n", name);
	return false;
}

bool report_finish(char **required)
{
	bool covered = true;

	if (fault_places)
		g_hash_table_foreach(fault_places, print_fault_place, NULL);
	printf("# windows:");
	for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
		if (windows[i].steps)
			printf(" %s=%u", windows[i].name, windows[i].steps);
	printf("\n# %u steps: %u false, %u broken, %u with a gap in native frames\n",
	       steps, faults[FAULT_FALSE], faults[FAULT_BROKEN],
	       faults[FAULT_GAP]);
	for (; *required; required++)
		covered &= was_entered(*required);
	return covered;
}
