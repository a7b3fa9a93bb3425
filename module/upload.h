/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that a reader hands in: copied once, then checked in our copy. */
#ifndef JSTACK_UPLOAD_H
#define JSTACK_UPLOAD_H

#include <linux/kernel.h>
#include <linux/uaccess.h>

static inline int js_upload(void *to, u64 from, size_t size)
{
	return copy_from_user(to, u64_to_user_ptr(from), size) ? -EFAULT : 0;
}

/* Turns the result of a validate_*() into an error. Dynamic debug shows it. */
static inline int js_validation_error(const char *fault)
{
	if (!fault)
		return 0;
	pr_debug("jstack: refused: %s\n", fault);
	return -EINVAL;
}

#endif
