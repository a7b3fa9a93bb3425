/* SPDX-License-Identifier: GPL-2.0 */
/* One reader for each format. Each fills an empty profile. */
#ifndef KJSTACK_FORMATS_READERS_H
#define KJSTACK_FORMATS_READERS_H

#include "formats/input.h"
#include "formats/pprof.pb-c.h"

bool collapsed_read(struct profile *profile, const char *data, size_t size,
		    struct input_style *style, GError **error);

/* NULL if @data is not pprof. */
Pprof__Profile *pprof_unpack(const uint8_t *data, size_t size);
bool pprof_read(struct profile *profile, const Pprof__Profile *file,
		GError **error);

#endif
