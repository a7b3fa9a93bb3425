/* SPDX-License-Identifier: GPL-2.0 */
/* One reader for each format. Each fills an empty profile. */
#ifndef KJSTACK_FORMATS_READERS_H
#define KJSTACK_FORMATS_READERS_H

#include "formats/input.h"

bool collapsed_recognises(const char *data, size_t size);
bool collapsed_read(struct profile *profile, const char *data, size_t size,
		    GError **error);

bool pprof_recognises(const char *data, size_t size);
bool pprof_read(struct profile *profile, const char *data, size_t size,
		GError **error);

#endif
