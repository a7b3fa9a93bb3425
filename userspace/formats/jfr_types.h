/* SPDX-License-Identifier: GPL-2.0 */
/* The types that kjstack writes to JFR files, and how JFR encodes values. */
#ifndef KJSTACK_FORMATS_JFR_TYPES_H
#define KJSTACK_FORMATS_JFR_TYPES_H

#include <glib.h>
#include <stdint.h>

/* A type's id is its place here. JFR fixes only the first two. */
enum jfr_type_id {
	JFR_METADATA,
	JFR_CHECKPOINT,

	/* Constants, which events refer to by key. */
	JFR_FRAME_TYPE,
	JFR_SYMBOL,
	JFR_PACKAGE,
	JFR_CLASS_LOADER,
	JFR_CLASS,
	JFR_METHOD,
	JFR_STACK_TRACE,
	JFR_THREAD_GROUP,
	JFR_THREAD,
	JFR_THREAD_STATE,
	JFR_OPERATION_TYPE,
	JFR_POOLS,

	JFR_STACK_FRAME = JFR_POOLS,
	JFR_BOOLEAN,
	JFR_INT,
	JFR_LONG,
	JFR_STRING,

	/* Annotations. */
	JFR_LABEL,
	JFR_CATEGORY,
	JFR_CONTENT_TYPE,
	JFR_TIMESTAMP,
	JFR_TIMESPAN,
	JFR_DATA_AMOUNT,
	JFR_ADDRESS,

	/* Events. */
	JFR_EXECUTION_SAMPLE,
	JFR_WALL_CLOCK_SAMPLE,
	JFR_ALLOCATION_SAMPLE,
	JFR_MONITOR_ENTER,
	JFR_THREAD_PARK,
	JFR_LOCK_HOLDER,
	JFR_SAFEPOINT_BEGIN,
	JFR_SAFEPOINT_SYNC,
	JFR_SAFEPOINT_END,
	JFR_VM_OPERATION,
	JFR_GC_PAUSE,
	JFR_PAUSE,
	JFR_RECORDING,
	JFR_TYPES
};

/* What the JDK's tools show as N/A. */
#define JFR_NO_INT 0x80000000U
#define JFR_NO_LONG 0x8000000000000000ULL

/* The first number of a string. */
#define JFR_STRING_IS_NULL 0
#define JFR_STRING_IS_UTF8 3

#define JFR_NUMBER_BYTES 9 /* at most */

/* Seven bits to a byte, lowest first; but the ninth has eight. Returns the end. */
static inline uint8_t *jfr_encode(uint8_t *to, uint64_t number)
{
	for (int i = 1; number >= 0x80 && i < JFR_NUMBER_BYTES; i++) {
		*to++ = number | 0x80;
		number >>= 7;
	}
	*to++ = number;
	return to;
}

#define JFR_NUMBERS(...)                   \
	(const uint64_t[]){ __VA_ARGS__ }, \
		sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t)
#define JFR_MAX_NUMBERS 14 /* at a time; the size of so many fits in a byte */

uint8_t *jfr_encode_all(uint8_t *to, const uint64_t *numbers, size_t count);

/* Integers, booleans and keys are all numbers. The key 0 is null. */
void jfr_put_numbers(GByteArray *to, const uint64_t *numbers, size_t count);
#define JFR_PUT(to, ...) jfr_put_numbers(to, JFR_NUMBERS(__VA_ARGS__))
void jfr_put_string(GByteArray *to, const char *text);
/* The same, escaped: the JDK's tools print strings to terminals as they are. */
void jfr_put_text(GByteArray *to, const char *raw);
/* Moves @event, which begins with its type, to @to, after its size. */
void jfr_put_event(GByteArray *to, GByteArray *event);
/* The same for an event that has only numbers. */
void jfr_put_plain_event(GByteArray *to, const uint64_t *numbers, size_t count);
/* The event that describes all these types. */
void jfr_put_metadata(GByteArray *to);

#endif
