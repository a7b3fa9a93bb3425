/* SPDX-License-Identifier: GPL-2.0 */
/* Where a probe may go: a place in a local file, in a process that the caller may trace. */
#ifndef JSTACK_PROBE_SITE_H
#define JSTACK_PROBE_SITE_H

#include <linux/fs.h>

#include "uapi/jstack.h"

/* As much as the kernel copies of an instruction, on either architecture. */
#define JS_INSTRUCTION_BYTES 16

struct js_probe_site {
	struct file *file;
	loff_t offset;
	struct page *pages[2]; /* of the instruction's first and last byte */
};

/* @site starts as zeroes, and is to be put even after a failure. */
int js_probe_site_get(struct js_probe_site *site, struct mm_struct *mm,
		      const struct jstack_probe *request);
void js_probe_site_put(struct js_probe_site *site);

static inline bool js_probe_site_equals(const struct js_probe_site *a,
					const struct js_probe_site *b)
{
	return file_inode(a->file) == file_inode(b->file) &&
	       a->offset == b->offset;
}

#endif
