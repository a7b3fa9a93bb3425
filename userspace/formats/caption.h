/* SPDX-License-Identifier: GPL-2.0 */
/* What heads a table or a flame graph, and how amounts are spelt. */
#ifndef KJSTACK_FORMATS_CAPTION_H
#define KJSTACK_FORMATS_CAPTION_H

#include "formats/view.h"

#define CAPTION_EXACT_FLAGS \
	"-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"

struct amount {
	char text[48];
};

/* "1234" or "12.5": no exponent, and no decimals but those needed. */
struct amount amount_of_samples(double samples);
/* "1.23 s", "40 ms". */
struct amount amount_of_time(double ns);
/* "512 B", "1.50 MiB". */
struct amount amount_of_bytes(double bytes);
/* A count from one of the rows, as bytes or a time if it is one. */
struct amount caption_amount(const struct view *view, double samples);

/* These return printable text, to be freed. */
char *caption_title(const struct view *view);
/* A name, its value, the next name and so on, for one side. */
char **caption_facts(const struct view *view, unsigned int side);

#endif
