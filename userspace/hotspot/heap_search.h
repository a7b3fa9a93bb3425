/* SPDX-License-Identifier: GPL-2.0 */
/* Visits the live objects of a heap, those nearest to the roots first. */
#ifndef KJSTACK_HOTSPOT_HEAP_SEARCH_H
#define KJSTACK_HOTSPOT_HEAP_SEARCH_H

#include "hotspot/jvm.h"

struct heap_search;

/* It finds at most @limit objects, and is of no use after a collection. */
struct heap_search *heap_search_new(struct jvm *jvm, unsigned int limit);
void heap_search_free(struct heap_search *search);

/* These add roots. */
void heap_search_add(struct heap_search *search, uint64_t object);
/* Each place to which it may have moved. */
void heap_search_add_local(struct heap_search *search, uint64_t reference);
void heap_search_add_stack(struct heap_search *search,
			   const struct jstack_thread *thread);
/* The static fields of every class. */
void heap_search_add_classes(struct heap_search *search);

/* The next object that is not an array, or 0. */
uint64_t heap_search_next(struct heap_search *search);
/* Has it had to leave any roots or objects out? */
bool heap_search_is_partial(const struct heap_search *search);

#endif
