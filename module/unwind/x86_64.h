/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64's registers as DWARF numbers them, which is not as instructions do. */
#ifndef JSTACK_UNWIND_X86_64_H
#define JSTACK_UNWIND_X86_64_H

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
};

#endif
