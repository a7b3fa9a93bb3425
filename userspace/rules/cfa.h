/* SPDX-License-Identifier: GPL-2.0 */
/* Runs DWARF call frame programs, following only sp, fp and the return address. */
#ifndef KJSTACK_RULES_CFA_H
#define KJSTACK_RULES_CFA_H

#include "rules/dwarf_bytes.h"
#include "rules/rule_set.h"

/* Where the caller's values are. A base may also be one that cfa.c defines. */
struct cfa_state {
	struct jstack_value cfa;
	struct jstack_value pc;
	struct jstack_value fp;
	struct jstack_value sp;
};

/* What one CIE says of all its functions. */
struct cfa_common {
	uint16_t machine;
	bool signal_frame;
	uint64_t code_alignment;
	uint64_t data_alignment;
	uint64_t return_register;
	struct cfa_state initial;
};

/* Fills @common->initial, given the rest. False if @program makes no sense. */
bool cfa_prepare(struct cfa_common *common, struct cursor program);

/* Fills an empty rule set with the rows of one function after another. */
struct cfa_writer;

/* For g_free(). */
struct cfa_writer *cfa_writer_new(struct rule_set *set);

/* Adds the rows from @start up to @end. Both exceed all earlier starts. */
void cfa_write_function(struct cfa_writer *writer,
			const struct cfa_common *common, struct cursor program,
			uint32_t start, uint32_t end);
/* Nothing is known from @start on. */
void cfa_write_gap(struct cfa_writer *writer, uint32_t start);

#endif
