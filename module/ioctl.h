/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of /dev/jstack. */
#ifndef JSTACK_IOCTL_H
#define JSTACK_IOCTL_H

#include "session.h"

long js_ioctl(struct js_session *session, unsigned int cmd, void __user *user);

#endif
