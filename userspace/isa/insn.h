/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction of either architecture, reduced to what unwinding needs. */
#ifndef KJSTACK_ISA_INSN_H
#define KJSTACK_ISA_INSN_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/jstack.h"

/* Registers have their DWARF numbers. */
enum {
	X86_RDI = 5,
	X86_RBP = 6,
	X86_RSP = 7,
	ARM_FP = 29,
	ARM_LR = 30,
	ARM_SP = 31,
};

/* These two are no machine's. */
#define REG_TEMP JSTACK_NR_REGS /* carries a word from memory to memory */
#define REG_NONE (REG_TEMP + 1) /* reads as unknown */

enum op_kind {
	OP_MOVE,  /* reg = base + offset */
	OP_ALIGN, /* reg = base & offset, which is minus a power of two */
	OP_SET,	  /* reg = offset */
	OP_ADD,	  /* reg += base */
	OP_LOAD,  /* reg = the word at base + offset */
	OP_STORE, /* the size bytes at base + offset = reg */
};

struct op {
	uint8_t kind;
	uint8_t reg;
	uint8_t base;
	uint8_t size;
	int32_t offset;
};

enum insn_kind {
	INSN_INVALID, /* data, or nothing that HotSpot emits */
	INSN_PLAIN,
	INSN_NOP,
	INSN_CALL,     /* by @distance, which is 0 if it is indirect */
	INSN_BRANCH,   /* to the next instruction, or by @distance */
	INSN_JUMP,     /* by @distance */
	INSN_INDIRECT, /* to the address in @via */
	INSN_RETURN,   /* likewise */
	INSN_TRAP,
};

#define INSN_MAX_OPS 3
#define INSN_MAX_LENGTH 15

/* The @ops happen in order, and then @clobbers get unknown values. */
struct insn {
	uint8_t kind;
	uint8_t length;
	uint8_t via;
	uint8_t nr_ops;
	uint32_t clobbers;
	int32_t distance; /* from this instruction's start */
	struct op ops[INSN_MAX_OPS];
};

/* An architecture, and how HotSpot uses its registers (JDK 8 to 27). */
struct isa {
	/* @size is not 0. The length it gives is from 1 to @size. */
	void (*decode)(const uint8_t *code, size_t size, struct insn *insn);
	/* Does a compiled method return at @at? Much quicker than decoding all. */
	bool (*is_exit)(const uint8_t *code, size_t size, size_t at);
	uint8_t exit_byte;	 /* the first of any such instruction */
	uint32_t callee_saved;	 /* by the C ABI; with sp */
	uint16_t machine;	 /* as in ELF */
	uint8_t entry_alignment; /* of code that follows a table */
	uint8_t sp_alignment;	 /* that holds at every call */
	uint8_t nr_registers;
	uint8_t sp;
	uint8_t fp;
	uint8_t link;	      /* REG_NONE: a call pushes its return address */
	uint8_t arguments[4]; /* the first of a C function */
	uint8_t thread;
	uint8_t method;
	uint8_t exception_pc;
};

extern const struct isa isa_x86_64;
extern const struct isa isa_aarch64;

#ifdef __aarch64__
#define host_isa (&isa_aarch64)
#else
#define host_isa (&isa_x86_64)
#endif

static inline const struct isa *isa_of(uint16_t elf_machine)
{
	return elf_machine == EM_AARCH64 ? &isa_aarch64 : &isa_x86_64;
}

static inline void insn_add(struct insn *insn, enum op_kind kind, uint8_t reg,
			    uint8_t base, int32_t offset)
{
	insn->ops[insn->nr_ops++] = (struct op){ kind, reg, base, 8, offset };
}

static inline void insn_add_store(struct insn *insn, uint8_t reg, uint8_t base,
				  int32_t offset, uint8_t size)
{
	insn->ops[insn->nr_ops++] = (struct op){ OP_STORE,
						 size == 8 ? reg : REG_NONE,
						 base, size, offset };
}

static inline void insn_clobber(struct insn *insn, uint8_t reg)
{
	if (reg < JSTACK_NR_REGS)
		insn->clobbers |= 1U << reg;
}

#endif
