// SPDX-License-Identifier: GPL-2.0
#include "target/thread_name.h"

#include <string.h>

#include "util/parse.h"

/* A name is steady after so many equal readings, over so long. */
#define STEADY_REPEATS 8
#define STEADY_NS (2 * NS_PER_SECOND)
/* The same for a thread that was renamed twice within this. */
#define OFTEN_NS (60 * NS_PER_SECOND)
#define MIN_GAP_NS 20000000

void thread_name_clear(struct thread_name *name)
{
	g_free(name->shown);
	g_free(name->last);
	*name = (struct thread_name){ 0 };
}

static void show(struct thread_name *name, const char *text)
{
	g_free(name->shown);
	name->shown = g_strdup(text);
}

static void keep_shared(struct thread_name *name, const char *other,
			const char *comm)
{
	const char *end;
	size_t length = 0;

	while (other[length] && name->shown[length] == other[length])
		length++;
	g_utf8_validate_len(name->shown, length, &end);
	name->shown[end - name->shown] = 0;
	if (!*name->shown)
		show(name, comm);
}

static void note_change(struct thread_name *name, uint64_t now_ns)
{
	name->is_renamed_often =
		name->repeats < STEADY_REPEATS ||
		(name->was_renamed && now_ns < name->changed_ns + OFTEN_NS);
	name->was_renamed = true;
	name->changed_ns = now_ns;
	name->repeats = 0;
}

bool thread_name_add(struct thread_name *name, char *read, const char *comm,
		     uint64_t now_ns)
{
	g_autofree char *last = name->last;
	uint64_t steady_ns = name->is_renamed_often ? OFTEN_NS : STEADY_NS;

	name->last = read;
	if (!name->shown) {
		show(name, *read ? read : comm);
		name->changed_ns = now_ns;
	} else if (!last) {
		keep_shared(name, read, comm);
	} else if (!g_str_equal(last, read)) {
		size_t length = name->is_renamed_often ? strlen(name->shown) :
							 0;

		keep_shared(name, read, comm);
		note_change(name, now_ns);
		return name->is_renamed_often && strlen(name->shown) != length;
	} else if (++name->repeats >= STEADY_REPEATS && *read &&
		   now_ns >= name->changed_ns + steady_ns) {
		show(name, read);
	}
	return false;
}

void thread_name_restart(struct thread_name *name, const char *comm,
			 uint64_t now_ns)
{
	show(name, comm);
	g_clear_pointer(&name->last, g_free);
	/* A new thread has its parent's comm for a moment. */
	name->repeats = STEADY_REPEATS;
	note_change(name, now_ns);
}

/* At random, so that readings keep no step with the renaming. */
uint64_t thread_name_next_reading(const struct thread_name *name,
				  uint64_t now_ns)
{
	uint64_t age_ns = now_ns - name->changed_ns;

	if (name->was_renamed || age_ns > STEADY_NS)
		return 0;
	return (uint64_t)((double)MAX(age_ns / 4, MIN_GAP_NS) *
			  g_random_double_range(0.5, 1.5));
}
