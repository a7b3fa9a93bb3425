/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the samples in code that a JVM compiled before --exact-inlining. */
#ifndef KJSTACK_RECORD_OLD_CODE_H
#define KJSTACK_RECORD_OLD_CODE_H

#include "hotspot/jvm.h"

struct old_code_share {
	uint64_t samples;
	uint64_t in_old_code;
};

struct old_code;

/* Borrows @jvm. */
struct old_code *old_code_new(struct jvm *jvm);
void old_code_free(struct old_code *old);
void old_code_count(struct old_code *old, const struct jstack_sample *sample,
		    struct old_code_share *share);

#endif
