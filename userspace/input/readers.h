/* SPDX-License-Identifier: GPL-2.0 */
/* One reader for each format. Each fills an empty profile. */
#ifndef KJSTACK_INPUT_READERS_H
#define KJSTACK_INPUT_READERS_H

#include "input/input.h"

bool collapsed_read(struct profile *profile, const char *data, size_t size,
		    struct input_style *style, GError **error);

bool pprof_recognise(const uint8_t *data, size_t size);
bool pprof_read(struct profile *profile, const uint8_t *data, size_t size,
		GError **error);

#endif
