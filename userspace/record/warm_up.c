// SPDX-License-Identifier: GPL-2.0
#include "record/warm_up.h"

#include "device/pager.h"
#include "proc/process.h"

#define MAX_STATUS_BYTES 8192
#define POLL_US 2000
#define QUIET_US 200000
#define LONGEST_US (2LL * G_USEC_PER_SEC)

static bool has_swapped_pages(pid_t pid)
{
	g_autoptr(process_t) process = process_open(pid, NULL);
	g_autoptr(GString) status =
		process ? process_file(process, "status", MAX_STATUS_BYTES) :
			  NULL;

	return status &&
	       g_regex_match_simple("^VmSwap:\\s*[1-9]", status->str,
				    G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* Returns whether a stack broke for want of a page. */
static bool discard_samples(struct session *session)
{
	const struct jstack_record *record;
	bool lacked_page = false;

	session_fill(session);
	while ((record = session_next(session))) {
		const struct jstack_sample *sample = (const void *)record;

		if (record->type != JSTACK_RECORD_SAMPLE)
			continue;
		pager_take_sample(session, sample);
		lacked_page |= sample->end == JSTACK_END_MEMORY;
	}
	return lacked_page;
}

void warm_up(struct session *session, const GArray *pids)
{
	int64_t now = g_get_monotonic_time(), deadline = now + LONGEST_US;
	int64_t quiet_until = now + QUIET_US;
	bool swapped = false;

	for (unsigned int i = 0; i < pids->len; i++)
		swapped |= has_swapped_pages(g_array_index(pids, pid_t, i));
	while (swapped && now < MIN(quiet_until, deadline)) {
		g_usleep(POLL_US);
		now = g_get_monotonic_time();
		if (discard_samples(session))
			quiet_until = now + QUIET_US;
	}
}
