/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a JFR chunk's stack traces and classes into one profile's symbols. */
#ifndef KJSTACK_FORMATS_JFR_FRAMES_H
#define KJSTACK_FORMATS_JFR_FRAMES_H

#include "formats/jfr_chunk.h"
#include "profile/profile.h"

struct jfr_frames;

/* Unless the chunk @is_ours, names lose what differs from run to run. */
struct jfr_frames *jfr_frames_new(struct profile *profile, bool is_ours);
void jfr_frames_free(struct jfr_frames *frames);

/*
 * The ids (uint32_t) of @class, if there is one, and then of @trace's frames,
 * until the next call. NULL if a constant is missing and @must_be_whole.
 */
const GArray *jfr_frames_of(struct jfr_frames *frames, struct jfr_value class,
			    struct jfr_value trace, bool must_be_whole);

#endif
