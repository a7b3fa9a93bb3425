/* SPDX-License-Identifier: GPL-2.0 */
/* All that the analysis takes on trust: how HotSpot enters its code (JDK 17 to 25). */
#ifndef JSTACK_SHAPES_ENTRIES_H
#define JSTACK_SHAPES_ENTRIES_H

#include "machine.h"

/* The state at @mark. False if the analysis does not start there. */
bool entry_state(const struct cache *cache, const struct blob *blob,
		 const struct mark *mark, struct machine *state);
/* Is it a single stub, which is entered where it begins? */
bool is_entered_at_start(const struct blob *blob);
/* Does it swap its caller's frame for others, once it has called the VM? */
bool replaces_frames(const struct blob *blob);
bool never_returns(const struct blob *blob);
/* May it overwrite its return address with another pc of the same caller? */
bool redirects_return(const struct blob *blob);
bool is_adapter(const struct blob *blob);
/* Where an adapter's i2c half ends, as far as is known yet. */
uint32_t c2i_offset(const struct blob *blob);
/* Is the caller an interpreted or an entry frame, whose sp does not matter? */
bool has_interpreted_caller(const struct blob *blob, uint32_t offset);

/* The named stub that holds @offset, or else the blob's name. */
const char *name_at(const struct blob *blob, uint32_t offset);
/* @patterns are globs, with '|' between them. */
bool is_named(const char *name, const char *patterns);

#endif
