/* SPDX-License-Identifier: GPL-2.0 */
/* A recording with something of all that a stored file has to hold. */
#ifndef TESTS_RANDOM_RECORDING_H
#define TESTS_RANDOM_RECORDING_H

#include "profile/profile.h"

/* A chain of profiles, each with @n_samples that have times. */
struct profile *random_recording(uint32_t seed, unsigned int n_samples);
/* As one chunk of JFR. This takes its times away. */
GByteArray *recording_as_jfr(struct profile *first);

#endif
