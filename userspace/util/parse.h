/* SPDX-License-Identifier: GPL-2.0 */
/* The values that flags take. Each error names the @flag and what it wants. */
#ifndef KJSTACK_UTIL_PARSE_H
#define KJSTACK_UTIL_PARSE_H

#include <stdint.h>

#include "util/error.h"

#define NS_PER_SECOND 1000000000ULL

/* "10ms", "1.5s", "2h". A bare number is in @bare_ns, unless that is 0. */
bool parse_time(const char *flag, const char *text, uint64_t bare_ns,
		uint64_t *ns, GError **error);
/* "100000", "100k", "2m". */
bool parse_count(const char *flag, const char *text, uint64_t *count,
		 GError **error);
/* "0-3,8", as a bit mask. */
GByteArray *parse_cpu_list(const char *flag, const char *text, GError **error);

#endif
