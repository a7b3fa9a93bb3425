// SPDX-License-Identifier: GPL-2.0
/* Prints one thread's frames and locks as the JDK's dumps do. */
#include "inspect/stack_report.h"

#include <inttypes.h>

#include "hotspot/heap.h"
#include "hotspot/java_method.h"
#include "hotspot/threads.h"
#include "inspect/lines.h"
#include "inspect/locals_report.h"
#include "profile/ends.h"

/* The first whose bits a thread's status has. */
static const struct state_words states[] = {
	{ THREAD_RUNNABLE, "runnable", "RUNNABLE" },
	{ THREAD_BLOCKED, "waiting for monitor entry",
	  "BLOCKED (on object monitor)" },
	{ THREAD_SLEEPING, "waiting on condition", "TIMED_WAITING (sleeping)" },
	{ THREAD_IN_OBJECT_WAIT | THREAD_TIMED_WAITING, "in Object.wait()",
	  "TIMED_WAITING (on object monitor)" },
	{ THREAD_IN_OBJECT_WAIT, "in Object.wait()",
	  "WAITING (on object monitor)" },
	{ THREAD_PARKED | THREAD_TIMED_WAITING, "waiting on condition",
	  "TIMED_WAITING (parking)" },
	{ THREAD_PARKED, "waiting on condition", "WAITING (parking)" },
	{ 0, "waiting on condition", "UNKNOWN" },
};

static const char *const wait_words[] = {
	[WAIT_ENTER] = "waiting to lock",
	[WAIT_REENTER] = "waiting to re-lock in wait()",
	[WAIT_NOTIFY] = "waiting on",
	[WAIT_PARK] = "parking to wait for ", /* the JDK has this space too */
};

struct progress {
	GString *report;
	const struct stack_reporter *reporter;
	const struct resting_thread *thread;
	bool has_shown_wait; /* it goes under the first Java frame */
};

const struct state_words *state_words(uint32_t status)
{
	const struct state_words *state = states;

	while ((status & state->bits) != state->bits)
		state++;
	return state;
}

static char *virtual_title(const struct stack_reporter *reporter,
			   uint64_t carrier, uint64_t id)
{
	struct virtual_thread *thread =
		virtual_threads_find(reporter->virtual, id);
	struct jvm *jvm = reporter->jvm;
	uint64_t object =
		thread ? virtual_thread_object(reporter->virtual, thread) :
			 jvm_thread_mounted(jvm, carrier);
	g_autofree char *name = jvm_thread_id(jvm, object) == id ?
					jvm_thread_object_name(jvm, object) :
					NULL;

	return name ? g_strdup_printf("\"%s\" #%" PRIu64 " virtual", name, id) :
		      g_strdup_printf("thread #%" PRIu64
				      ", which is unmounted or has ended",
				      id);
}

char *thread_title(const struct stack_reporter *reporter, uint64_t java_thread,
		   uint64_t id)
{
	g_autofree char *name = NULL;

	if (id)
		return virtual_title(reporter, java_thread, id);
	name = jvm_thread_name(reporter->jvm, java_thread);
	return name ? g_strdup_printf("\"%s\"", name) :
		      g_strdup_printf("thread 0x%016" PRIx64, java_thread);
}

static void report_object(GString *report, struct jvm *jvm, const char *words,
			  uint64_t object)
{
	g_autofree char *class = heap_class_name(jvm, object);

	if (class)
		add_line(report, "\t- %s <0x%016" PRIx64 "> (a %s)", words,
			 object, class);
	else
		add_line(report, "\t- %s <no object reference available>",
			 words);
}

/* Follows a line that gives @object to @owner: a JavaThread, or a thread's id. */
static void mark_other_owner(const struct progress *progress, uint64_t object,
			     uint64_t owner)
{
	struct owners *owners = progress->reporter->owners;

	if (owners && object && owner && !owners_draft(owners, object, owner))
		add_line(progress->report, CHANGED_HANDS);
}

static void report_owner(const struct progress *progress,
			 const struct wait *wait)
{
	const struct stack_reporter *reporter = progress->reporter;
	uint64_t key = wait->owner_id ?: wait->owner;
	bool is_shared = progress->thread->is_from_snapshot;
	const char *known = is_shared ? known_owner(reporter->known, key) :
					NULL;
	g_autofree char *title =
		known ? NULL :
			thread_title(reporter, wait->owner, wait->owner_id);

	add_line(progress->report, "\t- owned by %s", known ?: title);
	if (is_shared && !known)
		known_owner_add(reporter->known, key, g_steal_pointer(&title));
}

static void report_wait(struct progress *progress)
{
	const struct wait *wait = &progress->thread->wait;
	struct jvm *jvm = progress->reporter->jvm;
	GString *report = progress->report;
	g_autofree char *class = NULL;

	progress->has_shown_wait = true;
	if (wait->kind == WAIT_CLASS) {
		class = heap_mirrored_name(jvm, wait->object);
		add_line(report,
			 "\t- waiting on the Class initialization monitor%s%s",
			 class ? " for " : "", class ?: "");
	} else if (wait->kind != WAIT_NONE) {
		report_object(report, jvm, wait_words[wait->kind],
			      wait->object);
	}
	if (wait->owner || wait->owner_id) {
		report_owner(progress, wait);
	} else if (wait->has_nameless_owner) {
		add_line(
			report,
			"\t- owned by no thread that is listed, such as an unmounted one");
	}
	/* To initialize a class is not to lock its mirror. */
	if (wait->kind != WAIT_CLASS)
		mark_other_owner(progress, wait->object,
				 wait->owner_id ?: wait->owner);
}

static void report_locks(struct progress *progress,
			 const struct java_frame *frame,
			 const struct java_scope *scope)
{
	const struct resting_thread *thread = progress->thread;
	const struct wait *wait = &thread->wait;
	g_autoptr(GArray) held =
		frame_monitors(progress->reporter->jvm, frame, scope);
	bool is_first = !progress->has_shown_wait;

	if (is_first)
		report_wait(progress);
	for (size_t i = 0; i < held->len; i++) {
		uint64_t object = g_array_index(held, uint64_t, i);
		bool is_awaited = wait->monitor && object == wait->object;

		/* A frame lists a monitor before it has entered it, and during wait(). */
		if ((wait->kind == WAIT_ENTER || wait->kind == WAIT_REENTER) &&
		    (is_awaited || (is_first && !wait->object)))
			continue;
		report_object(progress->report, progress->reporter->jvm,
			      "locked", object);
		if (!is_awaited)
			mark_other_owner(progress, object,
					 thread->id ?: thread->java_thread);
	}
}

static void report_method(GString *report, const struct symbol *symbol,
			  bool is_native)
{
	g_autofree char *name = g_strdelimit(g_strdup(symbol->name), "/", '.');

	if (is_native || !symbol->file)
		add_line(report, "\tat %s(%s)", name,
			 is_native ? "Native Method" : "Unknown Source");
	else if (!symbol->line)
		add_line(report, "\tat %s(%s)", name, symbol->file);
	else
		add_line(report, "\tat %s(%s:%" PRIu32 ")", name, symbol->file,
			 symbol->line);
}

static void report_java(struct progress *progress,
			const struct java_frame *frame)
{
	const struct stack_reporter *reporter = progress->reporter;
	g_autoptr(GArray) symbols =
		g_array_new(false, false, sizeof(struct symbol));

	if (!java_name_frame(reporter->names, frame->frame, symbols))
		add_line(progress->report, "\t[unknown]");
	for (size_t i = 0; i < symbols->len; i++) {
		const struct symbol *symbol =
			&g_array_index(symbols, struct symbol, i);
		struct java_scope scope = java_named_scope(reporter->names, i);

		report_method(progress->report, symbol,
			      scope.method->is_native);
		if (!frame->at)
			continue;
		report_locks(progress, frame, &scope);
		if (reporter->style.locals && !scope.nmethod && frame->at->fp)
			locals_report(progress->report, reporter->jvm, frame,
				      symbol, scope.method->is_native);
	}
}

/* A frame's lines; empty if it may hold a lock, and NULL if they are not known. */
static const char *plain_lines(const struct progress *progress,
			       const struct jstack_frame *frame)
{
	const struct stack_reporter *reporter = progress->reporter;
	const char *lines = known_frame(reporter->known, frame);
	g_autoptr(GArray) symbols = NULL;
	g_autoptr(GString) text = NULL;
	bool may_lock = false;

	if (lines)
		return lines;
	symbols = g_array_new(false, false, sizeof(struct symbol));
	if (!java_name_frame(reporter->names, frame, symbols))
		return NULL;
	text = g_string_new("");
	for (size_t i = 0; i < symbols->len; i++) {
		struct java_scope scope = java_named_scope(reporter->names, i);

		report_method(text, &g_array_index(symbols, struct symbol, i),
			      scope.method->is_native);
		may_lock |= frame_may_lock(reporter->jvm, &scope);
	}
	known_frame_add(reporter->known, frame, may_lock ? "" : text->str);
	return known_frame(reporter->known, frame);
}

/* Most threads share most frames. Returns false if this one needs report_java(). */
static bool report_plain(struct progress *progress,
			 const struct jstack_frame *frame)
{
	const char *lines, *rest;

	if (!progress->thread || !progress->thread->is_from_snapshot ||
	    progress->reporter->style.locals)
		return false;
	lines = plain_lines(progress, frame);
	if (!lines || !*lines)
		return false;
	if (!progress->has_shown_wait) {
		rest = strchr(lines, '\n') + 1;
		g_string_append_len(progress->report, lines, rest - lines);
		report_wait(progress);
		lines = rest;
	}
	add_lines(progress->report, lines);
	return true;
}

static void report_other(struct progress *progress,
			 const struct jstack_frame *frame)
{
	g_autoptr(GArray) symbols =
		g_array_new(false, false, sizeof(struct symbol));
	const struct symbol *symbol;

	namer_name(progress->reporter->namer, frame, symbols);
	symbol = &g_array_index(symbols, struct symbol, 0);
	if (symbol->kind == SYMBOL_MARKER)
		add_line(progress->report, "\t%s", symbol->name);
	else if (symbol->kind == SYMBOL_NATIVE)
		add_line(progress->report, "\tnative %s (%s)", symbol->name,
			 symbol->file);
	else
		add_line(progress->report, "\t%s %s",
			 symbol->kind == SYMBOL_KERNEL ? "kernel" : "stub",
			 symbol->name);
}

static bool is_java(const struct jstack_frame *frame)
{
	return frame->kind == JSTACK_FRAME_COMPILED ||
	       frame->kind == JSTACK_FRAME_INTERPRETED;
}

void stack_report(GString *report, const struct stack_reporter *reporter,
		  const struct local_stack *stack,
		  const struct resting_thread *thread)
{
	struct progress progress = { report, reporter, thread };
	enum jstack_end end = stack->end;

	for (size_t i = 0; i < stack->nr_frames && !report_is_full(report);
	     i++) {
		const struct jstack_frame *frame = &stack->frames[i];
		struct java_frame java = { frame };

		if (thread)
			java = (struct java_frame){ frame, &stack->cursors[i],
						    i, thread->java_thread,
						    thread->continuation };
		if (is_java(frame)) {
			if (!report_plain(&progress, frame))
				report_java(&progress, &java);
		} else if (reporter->style.mixed ||
			   (frame->kind == JSTACK_FRAME_GAP &&
			    frame->id == JSTACK_GAP_FROZEN)) {
			report_other(&progress, frame);
		}
	}
	if (end == JSTACK_END_TRUNCATED)
		add_line(report, "\t[truncated]");
	else if (end != JSTACK_END_ROOT)
		add_line(report, "\t[broken:%s]", end_name(end));
}
