/* SPDX-License-Identifier: GPL-2.0 */
/* Notices the adapters and runtime stubs that a JVM makes as it goes. */
#ifndef KJSTACK_HOTSPOT_BLOB_WATCH_H
#define KJSTACK_HOTSPOT_BLOB_WATCH_H

#include "hotspot/code_cache.h"

struct blob_watch;

/* Borrows @jvm, which has a layout. */
struct blob_watch *blob_watch_new(struct jvm *jvm);
void blob_watch_free(struct blob_watch *watch);

/* Looks over the interpreter's heap, cheaply. Returns whether any blob waits. */
bool blob_watch_poll(struct blob_watch *watch);
/* Each blob comes once, and only after a second poll: by then it is written. */
bool blob_watch_next(struct blob_watch *watch, struct code_blob *blob);

#endif
