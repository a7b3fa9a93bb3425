/* SPDX-License-Identifier: GPL-2.0 */
/* Sorts a profile's stacks, in linear time. */
#ifndef KJSTACK_PROFILE_ORDER_H
#define KJSTACK_PROFILE_ORDER_H

#include "profile/profile.h"

/*
 * Their ids, to be freed: by symbol ids from the root on, callers first. Those
 * with the same frames keep their order.
 */
uint32_t *profile_sorted_stacks(const struct profile *profile);

#endif
