/* SPDX-License-Identifier: GPL-2.0 */
/* The words for a profile's quality, wherever it is shown. */
#ifndef KJSTACK_FORMATS_QUALITY_TEXT_H
#define KJSTACK_FORMATS_QUALITY_TEXT_H

#include "profile/quality.h"

/* "N samples, X% whole, N dropped", and then whatever else there is. */
char *quality_line(const struct quality *quality);
/* Why it cannot be trusted, with remedies: a vector, empty if it can be. */
char **quality_warnings(const struct quality *quality);

/* Prints the warnings, then the line, on standard error. @path may be NULL. */
void quality_print(const struct quality *quality, const char *path);

#endif
