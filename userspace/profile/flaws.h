/* SPDX-License-Identifier: GPL-2.0 */
/* The marker frames that keep a stack from being whole: causes and remedies. */
#ifndef KJSTACK_PROFILE_FLAWS_H
#define KJSTACK_PROFILE_FLAWS_H

enum flaw_kind {
	FLAW_GAP,
	FLAW_BROKEN,
	FLAW_STARTING,
	FLAW_TRUNCATED,
	FLAW_OVERFLOW,
	FLAW_KINDS
};

struct flaw {
	const char *marker;
	enum flaw_kind kind;
	const char *cause;
	const char *remedy;
};

#define FLAWS 20
/* A stack that has several counts under the first: a break before a gap. */
extern const struct flaw flaws[];

/* An index into flaws[], or FLAWS if a frame named @marker is no flaw. */
unsigned int flaw_of_marker(const char *marker);

#endif
