/* SPDX-License-Identifier: GPL-2.0 */
/* The words for how a walk ended, and for the gaps in it. */
#ifndef KJSTACK_PROFILE_ENDS_H
#define KJSTACK_PROFILE_ENDS_H

/* A newer module may have reasons that are only "unknown" here. */
const char *end_name(unsigned int end);
const char *gap_name(unsigned int gap);

#endif
