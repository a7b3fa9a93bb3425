/* SPDX-License-Identifier: GPL-2.0 */
/* aarch64: what its files share. */
#ifndef JSTACK_UNWIND_AARCH64_H
#define JSTACK_UNWIND_AARCH64_H

#include "arch.h"
#include "memory.h"

#define A64_FIRST_SAVED 19
#define A64_FP 29
#define A64_LR 30
#define A64_SP 31
#define A64_INSN_BYTES 4

#endif
