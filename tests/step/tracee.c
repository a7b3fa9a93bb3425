// SPDX-License-Identifier: GPL-2.0
/* Breakpoints are the hardware's, since those stop one thread only. */
#include "tracee.h"

#include <elf.h>
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "isa/insn.h"
#include "util/arch.h"

static void request(const struct tracee *tracee, int what, uintptr_t addr,
		    uintptr_t data)
{
	if (ptrace(what, tracee->tid, addr, data) && errno != ESRCH)
		err(2, "ptrace request %#x on thread %d", what, tracee->tid);
}

static void transfer(const struct tracee *tracee, int what, int set, void *data,
		     size_t size)
{
	struct iovec vector = { data, size };

	request(tracee, what, set, (uintptr_t)&vector);
}

#ifdef __aarch64__

#define MAX_EXCLUSIVE_INSNS 16

static void read_registers(struct tracee *tracee)
{
	struct user_regs_struct user = { 0 };

	transfer(tracee, PTRACE_GETREGSET, NT_PRSTATUS, &user, sizeof(user));
	memcpy(tracee->regs.regs, user.regs, sizeof(user.regs));
	tracee->regs.regs[HOST_SP] = user.sp;
	tracee->regs.pc = user.pc;
}

static void set_breakpoints(struct tracee *tracee, const struct stops *stops,
			    bool on)
{
	const uint32_t control = 0xf << 5 | 2 << 1 | on; /* A64, EL0 */
	struct {
		uint64_t header;
		struct {
			uint64_t addr;
			uint64_t control;
		} points[MAX_STOPS];
	} state = { 0 };

	for (unsigned int i = 0; i < stops->count; i++) {
		state.points[i].addr = stops->pcs[i];
		state.points[i].control = control;
	}
	transfer(tracee, PTRACE_SETREGSET, NT_ARM_HW_BREAK, &state,
		 sizeof(state.header) + stops->count * sizeof(*state.points));
}

/*
 * A trap between ldxr and stxr makes the store fail, for ever. This finds the
 * ways out of such a sequence: past the store, and by earlier branches.
 */
static bool find_exclusive_exits(struct tracee *tracee, uint32_t first,
				 struct stops *exits)
{
	uint32_t code[MAX_EXCLUSIVE_INSNS];
	uint64_t pc = tracee->regs.pc;

	if (!tracee_is_exclusive(first) ||
	    !process_read(tracee->process, pc, code, sizeof(code)))
		return false;
	exits->count = 0;
	for (size_t i = 1; i < G_N_ELEMENTS(code); i++) {
		struct insn insn;

		isa_aarch64.decode((uint8_t *)&code[i], sizeof(code[i]), &insn);
		if (insn.kind == INSN_BRANCH && exits->count < MAX_STOPS - 1)
			exits->pcs[exits->count++] = pc + 4 * i + insn.distance;
		if ((code[i] & 0x3fc00000) == 0x08000000) {
			exits->pcs[exits->count++] = pc + 4 * (i + 1);
			return true;
		}
	}
	return false;
}

static void hide_step(struct tracee *tracee, uint64_t pc, uint32_t code)
{
}

#else

#define PUSHF 0x9c
#define TRAP_FLAG 0x100ULL

static void read_registers(struct tracee *tracee)
{
	struct user_regs_struct u = { 0 };

	transfer(tracee, PTRACE_GETREGSET, NT_PRSTATUS, &u, sizeof(u));
	/* Past a popf or a sigreturn, the kernel takes our flag for the thread's. */
	if (u.eflags & TRAP_FLAG)
		request(tracee, PTRACE_POKEUSER,
			offsetof(struct user, regs.eflags),
			u.eflags & ~TRAP_FLAG);
	tracee->regs = (struct walk_regs){
		.pc = u.rip,
		.regs = { u.rax, u.rdx, u.rcx, u.rbx, u.rsi, u.rdi, u.rbp,
			  u.rsp, u.r8, u.r9, u.r10, u.r11, u.r12, u.r13, u.r14,
			  u.r15 },
	};
}

static void set_breakpoints(struct tracee *tracee, const struct stops *stops,
			    bool on)
{
	const size_t first = offsetof(struct user, u_debugreg[0]);
	unsigned int enabled = 0;

	for (size_t i = 0; on && i < stops->count; i++) {
		request(tracee, PTRACE_POKEUSER, first + i * sizeof(long),
			stops->pcs[i]);
		enabled |= 1U << 2 * i;
	}
	request(tracee, PTRACE_POKEUSER, offsetof(struct user, u_debugreg[7]),
		enabled);
}

static bool find_exclusive_exits(struct tracee *tracee, uint32_t first,
				 struct stops *exits)
{
	return false;
}

/* A pushf at @pc has saved our trap flag, for a popf to set when we are gone. */
static void hide_step(struct tracee *tracee, uint64_t pc, uint32_t code)
{
	uint64_t flags, sp = tracee->regs.regs[HOST_SP];

	if (tracee->regs.pc == pc + 1 && (code & 0xff) == PUSHF &&
	    process_read(tracee->process, sp, &flags, sizeof(flags)))
		request(tracee, PTRACE_POKEDATA, sp, flags & ~TRAP_FLAG);
}

#endif

static bool await_stop(struct tracee *tracee)
{
	int status;

	if (waitpid(tracee->tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
		return false;
	tracee->signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
	read_registers(tracee);
	tracee->regs.known = HOST_ALL_REGS;
	return true;
}

/* The two take turns, and a turn costs far less if no other CPU is woken. */
static void share_cpu(pid_t tid)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	sched_setaffinity(tid, sizeof(cpus), &cpus);
}

bool tracee_attach(struct tracee *tracee, struct process *process, pid_t tid)
{
	*tracee = (struct tracee){ .process = process, .tid = tid };
	share_cpu(tid);
	request(tracee, PTRACE_SEIZE, 0, PTRACE_O_EXITKILL);
	request(tracee, PTRACE_INTERRUPT, 0, 0);
	while (await_stop(tracee)) {
		if (!tracee->signal)
			return true;
		/* Any stop uses up the request. */
		request(tracee, PTRACE_INTERRUPT, 0, 0);
		request(tracee, PTRACE_CONT, 0, tracee->signal);
	}
	return false;
}

void tracee_detach(struct tracee *tracee)
{
	request(tracee, PTRACE_DETACH, 0, tracee->signal);
}

bool tracee_step(struct tracee *tracee, uint32_t code)
{
	uint64_t pc = tracee->regs.pc;
	struct stops exits;

	if (!tracee->signal && find_exclusive_exits(tracee, code, &exits))
		return tracee_run_to(tracee, &exits);
	request(tracee, PTRACE_SINGLESTEP, 0, tracee->signal);
	if (!await_stop(tracee))
		return false;
	hide_step(tracee, pc, code);
	return true;
}

bool tracee_run_to(struct tracee *tracee, const struct stops *stops)
{
	set_breakpoints(tracee, stops, true);
	request(tracee, PTRACE_CONT, 0, tracee->signal);
	if (!await_stop(tracee))
		return false;
	set_breakpoints(tracee, stops, false);
	return true;
}
