// SPDX-License-Identifier: GPL-2.0
#include "target/off_cpu.h"

#include <string.h>

#include "proc/tasks.h"
#include "util/arch.h"

#define ATTEMPTS 3
/* Each walk with new rules may reach another stub that has none yet. */
#define MAX_REWALKS 4

static bool ask_module(struct target *target, pid_t tid,
		       struct off_cpu_position *position)
{
	struct jstack_registers saved;

	if (!session_registers(target->session, target->cookie, tid, &saved))
		return false;
	memcpy(position->regs.regs, saved.regs, sizeof(saved.regs));
	position->regs.pc = saved.pc;
	position->regs.known = HOST_ALL_REGS;
	position->switches = saved.switches;
	return true;
}

static bool ask_proc(struct process *process, pid_t tid, struct walk_regs *regs)
{
	uint64_t sp, pc;

	if (!task_position(process, tid, &sp, &pc))
		return false;
	*regs = (struct walk_regs){ .pc = pc,
				    .regs[HOST_SP] = sp,
				    .known = 1U << HOST_SP };
	return true;
}

bool off_cpu_find(struct process *process, struct target *target, pid_t tid,
		  struct off_cpu_position *position)
{
	return target ? ask_module(target, tid, position) :
			ask_proc(process, tid, &position->regs);
}

static bool locate(struct process *process, struct target *target, pid_t tid,
		   struct off_cpu_position *position)
{
	struct task_status status;

	if (target)
		return ask_module(target, tid, position);
	/* /proc does not tell both at once, so the switches must be from before. */
	if (!task_status(process, tid, &status))
		return false;
	position->switches = status.switches;
	return ask_proc(process, tid, &position->regs);
}

static bool has_stayed(struct process *process, struct target *target,
		       pid_t tid, const struct off_cpu_position *before)
{
	struct task_status status;
	struct off_cpu_position after;
	uint64_t sp, pc;

	if (target)
		return ask_module(target, tid, &after) &&
		       after.switches == before->switches;
	/* Once it has a position it is off the CPU, and its last switch counted. */
	return task_position(process, tid, &sp, &pc) &&
	       task_status(process, tid, &status) &&
	       status.switches == before->switches;
}

/* Some stubs' rules are derived only once a frame has been seen in them. */
static bool learn_from(struct description *description,
		       const struct local_stack *stack)
{
	uint32_t generation = description->generation;

	for (uint32_t i = 0; i < stack->nr_frames; i++)
		if (stack->frames[i].kind == JSTACK_FRAME_STUB)
			description_visit(description, stack->frames[i].addr);
	return description->generation != generation;
}

struct local_stack off_cpu_walk_from(struct local_walk *walk,
				     struct description *description,
				     const struct walk_regs *regs,
				     const struct jstack_thread *java)
{
	struct local_stack stack = local_walk_on_kept_pages(walk, regs, java);

	for (int i = 0; i < MAX_REWALKS && learn_from(description, &stack); i++)
		stack = local_walk_on_kept_pages(walk, regs, java);
	return stack;
}

enum off_cpu_result off_cpu_walk(struct local_walk *walk,
				 struct description *description,
				 struct target *target,
				 struct off_cpu_thread *thread)
{
	struct process *process = description->process;

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		const uint64_t *earlier = attempt ? NULL :
						    thread->earlier_switches;
		struct off_cpu_position position;

		if (!locate(process, target, thread->tid, &position))
			return THREAD_RUNNING;
		if (!earlier || *earlier != position.switches)
			local_walk_forget(walk);
		thread->stack = off_cpu_walk_from(walk, description,
						  &position.regs, thread->java);
		thread->stamp = (struct off_cpu_stamp){ position.switches,
							description->generation,
							thread->stack.end };
		if (has_stayed(process, target, thread->tid, &position))
			return THREAD_OFF_CPU;
	}
	return THREAD_MOVED;
}
