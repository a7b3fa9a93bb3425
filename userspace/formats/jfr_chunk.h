/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses one chunk of a JFR file. A chunk describes its own types, so fields are
 * found by name, and nothing here knows an event or the program that wrote it.
 */
#ifndef KJSTACK_FORMATS_JFR_CHUNK_H
#define KJSTACK_FORMATS_JFR_CHUNK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define JFR_HEADER_BYTES 68

struct jfr_header {
	uint16_t major, minor;
	uint64_t size; /* of the chunk, with this header; 0: never filled in */
	uint64_t last_checkpoint;
	uint64_t metadata;
	int64_t start_ns;
	int64_t duration_ns;
	uint64_t start_ticks;
	uint64_t ticks_per_second;
};

bool jfr_has_magic(const uint8_t *data, size_t size);
/* @data holds JFR_HEADER_BYTES. */
struct jfr_header jfr_header_parse(const uint8_t *data);

struct jfr_chunk;
struct jfr_type;

/*
 * An event, a constant or a field. All that take one accept one that is absent,
 * as from a null reference or a field that this writer does not have.
 */
struct jfr_value {
	struct jfr_chunk *chunk;
	const struct jfr_type *type;
	const uint8_t *at; /* NULL: absent. It identifies a constant. */
	bool dangling;	   /* absent, though something refers to it */
	uint32_t index;	   /* of the next event of its type */
};

/* Borrows @data, which starts with a header and may be cut short. Never fails. */
struct jfr_chunk *jfr_chunk_new(const uint8_t *data, size_t size);
void jfr_chunk_free(struct jfr_chunk *chunk);
/* What is wrong at the first *@offset that is known to be damaged, or NULL. */
const char *jfr_chunk_damage(const struct jfr_chunk *chunk, size_t *offset);
/* Fails if the chunk has gone past a limit, after which values are absent. */
bool jfr_chunk_check(const struct jfr_chunk *chunk, GError **error);

/* NULL if the chunk declares no such type. */
const struct jfr_type *jfr_type_named(const struct jfr_chunk *chunk,
				      const char *name);
const struct jfr_type *jfr_type_of_id(const struct jfr_chunk *chunk,
				      uint64_t id);
bool jfr_has_events(const struct jfr_type *type);

/* Goes through the events of @type that could be found, up to any that is damaged. */
#define jfr_for_each_event(event, chunk, type)             \
	for (struct jfr_value event = { (chunk), (type) }; \
	     jfr_next_event(&(event));)
bool jfr_next_event(struct jfr_value *event);

/* The field of that @name. It follows references into the constant pools. */
struct jfr_value jfr_get(struct jfr_value value, const char *name);
/* Returns an array's length, and sets *@element for jfr_next_element(). */
size_t jfr_get_array(struct jfr_value value, const char *name,
		     struct jfr_value *element);
void jfr_next_element(struct jfr_value *element);

/* 0 if the field is absent or no integer. */
int64_t jfr_number(struct jfr_value value, const char *name);
/*
 * A string, or a type that only wraps one, such as a Symbol: valid UTF-8, to be
 * freed. NULL if it is absent or empty.
 */
char *jfr_text(struct jfr_value value, const char *name);
/* A field in ticks, as nanoseconds since the epoch, or as a length of time. */
int64_t jfr_time_ns(struct jfr_value value, const char *name);
int64_t jfr_duration_ns(struct jfr_value value, const char *name);

#endif
