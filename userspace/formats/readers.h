/* SPDX-License-Identifier: GPL-2.0 */
/* One reader for each format. Each fills an empty profile. */
#ifndef KJSTACK_FORMATS_READERS_H
#define KJSTACK_FORMATS_READERS_H

#include "formats/input.h"

bool collapsed_read(struct profile *profile, struct source *source,
		    GError **error);

/* Each event's samples go into that event's profile, chained to @profile. */
bool jfr_read(struct profile *profile, struct source *source, GError **error);
bool jfr_span(struct source *source, int64_t *start_us, int64_t *end_us);

bool pprof_recognises(const uint8_t *head, size_t size);
bool pprof_read(struct profile *profile, struct source *source, GError **error);
bool pprof_span(struct source *source, int64_t *start_us, int64_t *end_us);

#endif
