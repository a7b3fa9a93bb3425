// SPDX-License-Identifier: GPL-2.0
#include "record/subjects.h"

#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "hotspot/main_class.h"
#include "record/priority.h"
#include "record/ticker.h"

/* A program that has just been started is still loading its libraries. */
#define YOUTH_US (2LL * G_USEC_PER_SEC)
/* A JVM that takes longer to start is stuck, or only loaded and never started. */
#define MAX_START_US (30LL * G_USEC_PER_SEC)
#define MAX_REFUSED 4096
/* Enough reads to empty every ring, yet an end if they fill as fast. */
#define MAX_LAST_DRAINS 1024
/* Asking each thread for its children takes one part in so many. */
#define ADOPTION_SHARE 20

struct entry {
	struct subject *subject;
	int64_t added_us;
	bool young;
	bool refused;
};

struct subjects {
	struct session *session;
	struct ledger *ledger;
	GArray *entries;
	GHashTable *by_cookie;
	struct subject *last;
	GHashTable *refused; /* struct process that cannot be profiled, by pid */
	GHashTable
		*strangers; /* pids sampled in this drain that are no subject */
	struct ticker *ticker; /* or NULL */
	uint64_t sample_period; /* the module's; for wall clock, part of a tick */
	uint64_t stranger_time; /* sampled, and not yet counted */
	int64_t next_adoption_us;
	int exit_fd;
	bool has_refused;
};

static struct entry *entry_at(const struct subjects *subjects,
			      unsigned int index)
{
	return &g_array_index(subjects->entries, struct entry, index);
}

static void close_process(void *process)
{
	process_close(process);
}

struct subjects *subjects_new(struct session *session, struct ledger *ledger)
{
	const struct record_options *options = ledger->options;
	struct subjects *subjects = g_new0(struct subjects, 1);

	priority_raise(options->event->is_wall_clock);
	if (options->event->is_wall_clock)
		subjects->ticker =
			ticker_new(session, (int64_t)options->period / 1000);
	subjects->session = session;
	subjects->ledger = ledger;
	subjects->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	subjects->by_cookie = g_hash_table_new(NULL, NULL);
	subjects->refused =
		g_hash_table_new_full(NULL, NULL, NULL, close_process);
	subjects->strangers = g_hash_table_new(NULL, NULL);
	subjects->exit_fd = epoll_create1(EPOLL_CLOEXEC);
	return subjects;
}

static void remove_entry(struct subjects *subjects, unsigned int index)
{
	struct subject *subject = entry_at(subjects, index)->subject;

	epoll_ctl(subjects->exit_fd, EPOLL_CTL_DEL,
		  process_pidfd(subject->description->process), NULL);
	g_hash_table_remove(subjects->by_cookie,
			    GSIZE_TO_POINTER(subject->target->cookie));
	g_array_remove_index_fast(subjects->entries, index);
	subjects->last = NULL;
	if (subject->wall)
		ticker_remove(subjects->ticker, subject->wall);
	subject_close(subject);
}

static bool add_entry(struct subjects *subjects, pid_t pid, bool young,
		      GError **error)
{
	struct subject *subject =
		subject_open(subjects->session, subjects->ledger, pid, error);
	struct entry entry = { subject, g_get_monotonic_time(), young, false };
	struct epoll_event readable = { .events = EPOLLIN };

	if (!subject)
		return false;
	epoll_ctl(subjects->exit_fd, EPOLL_CTL_ADD,
		  process_pidfd(subject->description->process), &readable);
	g_hash_table_insert(subjects->by_cookie,
			    GSIZE_TO_POINTER(subject->target->cookie), subject);
	g_array_append_val(subjects->entries, entry);
	if (subject->wall)
		ticker_add(subjects->ticker, subject->wall);
	return true;
}

bool subjects_add(struct subjects *subjects, pid_t pid, GError **error)
{
	return add_entry(subjects, pid, false, error);
}

static gboolean is_over(void *pid, void *process, void *unused)
{
	(void)pid;
	(void)unused;
	return !process_is_current(process);
}

/* Tells why a process is given up, and keeps from trying it again. */
static void refuse(struct subjects *subjects, struct process *process,
		   const GError *error)
{
	notice("%s", error->message);
	subjects->has_refused = true;
	if (process && g_hash_table_size(subjects->refused) < MAX_REFUSED)
		g_hash_table_insert(subjects->refused,
				    GINT_TO_POINTER(process_pid(process)),
				    process);
	else if (process)
		process_close(process);
}

static bool is_settled(const struct subjects *subjects, pid_t pid)
{
	struct process *refused =
		g_hash_table_lookup(subjects->refused, GINT_TO_POINTER(pid));

	for (unsigned int i = 0; i < subjects->entries->len; i++) {
		const struct subject *subject = entry_at(subjects, i)->subject;

		if (subject_pid(subject) == pid &&
		    process_is_current(subject->description->process))
			return true;
	}
	return refused && process_is_current(refused);
}

void subjects_offer(struct subjects *subjects, pid_t pid)
{
	struct process *process =
		is_settled(subjects, pid) ? NULL : process_open(pid, NULL);
	g_autoptr(GError) error = NULL;

	if (!process)
		return;
	/* One that has gone meanwhile is nobody's fault. */
	if (add_entry(subjects, pid, true, &error) ||
	    !process_is_current(process))
		process_close(process);
	else
		refuse(subjects, process, error);
}

unsigned int subjects_count(const struct subjects *subjects)
{
	return subjects->entries->len;
}

/* Not their command lines: profiles get passed around, and those hold secrets. */
char *subjects_describe(const struct subjects *subjects)
{
	GString *line = g_string_new(NULL);

	for (unsigned int i = 0; i < subjects->entries->len; i++) {
		const struct description *description =
			entry_at(subjects, i)->subject->description;
		g_autofree char *main =
			description->jvm ? jvm_main_class(description->jvm) :
					   NULL;

		g_string_append_printf(
			line, "%s%s (pid %d)", i ? ", " : "",
			main ?: process_name(description->process),
			process_pid(description->process));
	}
	return g_string_free(line, FALSE);
}

int subjects_exit_fd(const struct subjects *subjects)
{
	return subjects->exit_fd;
}

static bool is_young(const struct entry *entry, int64_t now)
{
	return entry->young && now < entry->added_us + YOUTH_US;
}

static int64_t entry_due_us(const struct entry *entry, int64_t now)
{
	const struct subject *subject = entry->subject;

	if (is_young(entry, now) ||
	    (description_is_starting(subject->description) &&
	     now < entry->added_us + MAX_START_US))
		return now;
	return subject->has_code_to_follow ? subject->next_follow_us :
					     G_MAXINT64;
}

int64_t subjects_due_us(const struct subjects *subjects)
{
	int64_t now = g_get_monotonic_time(), due = G_MAXINT64;

	for (unsigned int i = 0; i < subjects->entries->len; i++) {
		int64_t entry_due = entry_due_us(entry_at(subjects, i), now);

		due = MIN(due, entry_due);
	}
	return due;
}

/* Wall clock samples several times a tick, but each count stands for a whole one. */
static bool completes_period(struct subjects *subjects)
{
	uint64_t period = subjects->ledger->options->period;

	if (!subjects->ticker)
		return true;
	subjects->stranger_time += subjects->sample_period;
	if (subjects->stranger_time < period)
		return false;
	subjects->stranger_time -= period;
	return true;
}

static void take_sample(struct subjects *subjects,
			const struct jstack_sample *sample)
{
	if (!subjects->last || subjects->last->target->cookie != sample->cookie)
		subjects->last = g_hash_table_lookup(
			subjects->by_cookie, GSIZE_TO_POINTER(sample->cookie));
	if (subjects->last) {
		if (subjects->last->wall)
			wall_see_sample(subjects->last->wall, sample);
		subject_take_sample(subjects->last, sample);
		return;
	}
	if (!g_hash_table_contains(subjects->refused,
				   GUINT_TO_POINTER(sample->pid)) &&
	    completes_period(subjects))
		ledger_count_stranger(subjects->ledger, sample);
	if (!sample->cookie)
		g_hash_table_add(subjects->strangers,
				 GUINT_TO_POINTER(sample->pid));
}

static void take_records(struct subjects *subjects)
{
	const struct jstack_record *record;

	while ((record = session_next(subjects->session))) {
		if (record->type == JSTACK_RECORD_SAMPLE)
			take_sample(subjects,
				    (const struct jstack_sample *)record);
		else if (record->type == JSTACK_RECORD_LOST)
			ledger_count_lost(subjects->ledger,
					  (const struct jstack_lost *)record);
		else if (record->type == JSTACK_RECORD_STREAM)
			subjects->sample_period =
				((const struct jstack_stream *)record)->period;
	}
}

static gboolean offer_stranger(void *pid, void *unused, void *subjects)
{
	(void)unused;
	subjects_offer(subjects, GPOINTER_TO_INT(pid));
	return TRUE;
}

bool subjects_drain(struct subjects *subjects)
{
	bool more = session_fill(subjects->session);
	int64_t now = g_get_monotonic_time();

	take_records(subjects);
	for (unsigned int i = 0; i < subjects->entries->len; i++) {
		struct entry *entry = entry_at(subjects, i);

		if (is_young(entry, now))
			subject_look_for_libraries(entry->subject);
		subject_catch_up(entry->subject);
		if (entry->subject->error && !entry->refused) {
			refuse(subjects,
			       process_open(subject_pid(entry->subject), NULL),
			       entry->subject->error);
			entry->refused = true;
		}
	}
	g_hash_table_foreach_remove(subjects->strangers, offer_stranger,
				    subjects);
	return more;
}

static bool has_exited(const struct process *process)
{
	struct pollfd exit = { .fd = process_pidfd(process), .events = POLLIN };

	return poll(&exit, 1, 0) > 0;
}

/* Returns whether the subject at @index is gone. */
static bool prune_entry(struct subjects *subjects, unsigned int index)
{
	struct subject *subject = entry_at(subjects, index)->subject;
	struct process *process = subject->description->process;
	pid_t pid = subject_pid(subject);
	bool execed;

	if (!subject->error && process_is_current(process))
		return false;
	/* Its last samples are named from what is remembered of it. */
	for (int i = 0; i < MAX_LAST_DRAINS && subjects_drain(subjects); i++)
		;
	execed = !subject->error && !has_exited(process);
	if (execed) {
		subjects_offer(subjects, pid);
		/* It may be on its way into another program, or out; look again later. */
		if (!is_settled(subjects, pid))
			return false;
	} else if (!subject->error && subjects->ledger->options->loop_us) {
		roster_log_end(subject->roster);
	}
	remove_entry(subjects, index);
	return true;
}

void subjects_prune(struct subjects *subjects)
{
	g_hash_table_foreach_remove(subjects->refused, is_over, NULL);
	for (unsigned int i = 0; i < subjects->entries->len;)
		i += !prune_entry(subjects, i);
}

void subjects_adopt_children(struct subjects *subjects)
{
	int64_t now = g_get_monotonic_time(), asking_us = 0;

	if (now < subjects->next_adoption_us)
		return;
	for (unsigned int i = 0; i < subjects->entries->len; i++) {
		int64_t start_us = wall_cpu_us();
		g_autoptr(GArray) children = tasks_children(
			entry_at(subjects, i)->subject->description->process);

		asking_us += wall_cpu_us() - start_us;
		for (unsigned int k = 0; k < children->len; k++)
			subjects_offer(subjects,
				       g_array_index(children, pid_t, k));
	}
	subjects->next_adoption_us = now + ADOPTION_SHARE * asking_us;
}

struct ticker *subjects_ticker(const struct subjects *subjects)
{
	return subjects->ticker;
}

bool subjects_have_refused(const struct subjects *subjects)
{
	return subjects->has_refused;
}
