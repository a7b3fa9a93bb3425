/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Brings back the pages that a walk found absent, which the module cannot do. A
 * thread of its own waits for the disk, so that samples are still read meanwhile.
 */
#ifndef KJSTACK_DEVICE_PAGER_H
#define KJSTACK_DEVICE_PAGER_H

#include "device/session.h"

/* Never blocks. What does not fit in its queue, a later sample asks for again. */
void pager_take_sample(struct session *session,
		       const struct jstack_sample *sample);

#endif
