// SPDX-License-Identifier: GPL-2.0
/*
 * Two kinds of knowledge, neither from unwind rules. The workload's methods say
 * in their names how deep they are. And one instruction can do little to a
 * stack: frames come only at a method's entry, and go one at a time.
 */
#include "oracle.h"

struct java_frames {
	unsigned int count; /* outermost first */
	const char *methods[MAX_DEPTH];
	const struct jstack_frame *frames[MAX_DEPTH];
};

/* "Step.callee_3" runs three levels below Step.drive_0. Others give -1. */
static int level_of(const char *method)
{
	const char *tail = strrchr(method, '_');

	return g_str_has_prefix(method, "Step") && tail &&
			       g_ascii_isdigit(tail[1]) ?
		       (int)g_ascii_strtoll(tail + 1, NULL, 10) :
		       -1;
}

static const char *check_levels(const struct stack *stack)
{
	bool frozen = false;
	int expected = 0;

	for (unsigned int i = stack->nr_frames; i--;) {
		const GPtrArray *logical = stack->places[i]->logical;

		for (unsigned int j = logical ? logical->len : 0; j--;) {
			int level = level_of(logical->pdata[j]);

			if (level < 0)
				continue;
			if (frozen ? level < expected : level != expected)
				return "not the workload's call graph";
			expected = level + 1;
			frozen = false;
		}
		frozen |= stack->frames[i].kind == JSTACK_FRAME_GAP &&
			  stack->frames[i].id == JSTACK_GAP_FROZEN;
		if (logical && !logical->len)
			return "a Java frame has no name";
	}
	return expected ? NULL : "the workload's frames are missing";
}

static void find_java_frames(const struct stack *stack,
			     struct java_frames *java)
{
	java->count = 0;
	for (unsigned int i = stack->nr_frames; i--;) {
		if (!stack->places[i]->method)
			continue;
		java->frames[java->count] = &stack->frames[i];
		java->methods[java->count++] = stack->places[i]->method;
	}
}

/*
 * Of the @count outermost frames, all but the last are waiting for a callee. As
 * the stack grows and shrinks, the walk comes to each of them by different paths.
 */
static bool callers_stand_still(const struct java_frames *old,
				const struct java_frames *new,
				unsigned int count)
{
	for (unsigned int i = 0; i + 1 < count; i++)
		if (old->frames[i]->addr != new->frames[i]->addr ||
		    old->frames[i]->id != new->frames[i]->id ||
		    old->frames[i]->bci != new->frames[i]->bci)
			return false;
	return true;
}

static bool has_place(const struct stack *stack, const char *part)
{
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		if (strstr(stack->places[i]->label, part))
			return true;
	return false;
}

/* One frame becomes one for each method inlined in it, in the same order. */
static bool is_unpacked(const struct stack *before,
			const struct java_frames *now, unsigned int first)
{
	const GPtrArray *logical = NULL;

	if (!has_place(before, "DeoptimizationBlob") &&
	    !has_place(before, "UncommonTrapBlob"))
		return false;
	for (unsigned int i = 0; !logical; i++)
		logical = before->places[i]->logical;
	if (now->count != first + logical->len)
		return false;
	for (unsigned int i = 0; i < logical->len; i++)
		if (now->methods[now->count - 1 - i] != logical->pdata[i])
			return false;
	return true;
}

/*
 * While a collector's barrier has the method register, in an entry whose frame is
 * half built, the entry's stub frame stands for the method.
 */
static bool is_named_again(const struct stack *now, const struct stack *before)
{
	return before->frames[0].kind == JSTACK_FRAME_STUB &&
	       now->frames[0].kind == JSTACK_FRAME_INTERPRETED &&
	       now->here->start == before->here->start &&
	       strstr(now->here->label, "method entry");
}

static bool is_entered(const struct stack *now, const struct stack *before)
{
	/* An OSR entry is no method's first instruction, but a branch leads there. */
	bool replaces = before->here->insn == INSN_INDIRECT &&
			!before->places[0]->method &&
			strstr(before->here->label, "Interpreter") &&
			!strstr(before->here->label, "return") &&
			!strstr(before->here->label, "method entry") &&
			now->frames[0].kind == JSTACK_FRAME_COMPILED;

	return now->places[0]->method &&
	       (now->here->starts_method || replaces ||
		is_named_again(now, before));
}

/* Is the innermost Java frame that of one of these native methods? */
static bool is_under(const struct stack *stack, const char *first,
		     const char *second)
{
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		if (stack->places[i]->method)
			return g_str_has_suffix(stack->places[i]->method,
						first) ||
			       g_str_has_suffix(stack->places[i]->method,
						second);
	return false;
}

static bool is_freezing(const struct stack *stack)
{
	return is_under(stack, "/Continuation.doYield", "/Object.wait0");
}

static bool is_thawing(const struct stack *stack)
{
	for (unsigned int i = 0;
	     i < stack->nr_frames && !stack->places[i]->method; i++)
		if (g_pattern_match_simple("stub StubRoutines* ?ont*",
					   stack->places[i]->label))
			return true;
	return false;
}

/* Freezing and thawing move many frames at once. */
static bool is_switching(const struct stack *stack)
{
	return is_freezing(stack) || is_thawing(stack) ||
	       is_under(stack, "/Continuation.enterSpecial",
			"/Continuation.doYield");
}

static bool lacks_frozen_frames(const struct stack *stack)
{
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		if (stack->frames[i].kind == JSTACK_FRAME_GAP &&
		    stack->frames[i].id == JSTACK_GAP_FROZEN)
			return !is_freezing(stack) && !is_thawing(stack);
	return false;
}

const char *oracle_check_change(const struct stack *now,
				const struct stack *before)
{
	struct java_frames old, new;
	unsigned int same = 0;

	if (is_switching(now) || is_switching(before))
		return NULL;
	find_java_frames(before, &old);
	find_java_frames(now, &new);
	while (same < MIN(old.count, new.count) &&
	       old.methods[same] == new.methods[same])
		same++;

	if (!callers_stand_still(&old, &new, same))
		return "a caller moved while its callee ran";
	/* One entry may hand its method on to another. */
	if (now->here->starts_method &&
	    strstr(now->here->label, "method entry") &&
	    !strstr(before->here->label, "method entry") &&
	    new.count != old.count + 1)
		return "a method was entered, but no frame came";
	if (old.count - same > 1)
		return "several frames went at once";
	if (new.count == same || is_unpacked(before, &new, old.count - 1))
		return NULL;
	if (new.count - same > 1 || !is_entered(now, before))
		return "a frame came without a call";
	if (old.count > same && before->here->insn == INSN_CALL)
		return "a call took its caller's frame";
	return NULL;
}

static bool starts_at_root(const struct stack *stack)
{
	return stack->nr_frames &&
	       !g_strcmp0(stack->places[stack->nr_frames - 1]->method,
			  "java/lang/Thread.run");
}

const char *oracle_check_workload(const struct stack *stack)
{
	if (!starts_at_root(stack))
		return "the root is not Thread.run";
	if (lacks_frozen_frames(stack))
		return "frozen frames are missing, with no freeze or thaw under way";
	return check_levels(stack);
}
