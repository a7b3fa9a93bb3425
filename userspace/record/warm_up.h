/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk stops at the first page that is swapped out, so it takes dozens of samples
 * to ask for them all. Those are taken before the recording begins.
 */
#ifndef KJSTACK_RECORD_WARM_UP_H
#define KJSTACK_RECORD_WARM_UP_H

#include "device/session.h"

/* Does nothing unless one of @pids has pages in swap. @session has started. */
void warm_up(struct session *session, const GArray *pids);

#endif
