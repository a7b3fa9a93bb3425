// SPDX-License-Identifier: GPL-2.0
#include "record/process_set.h"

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
	struct sampled_process *sampled;
	int64_t added_us;
	bool young;
	bool refused;
};

struct process_set {
	struct session *session;
	struct aggregator *aggregator;
	GArray *entries;
	GHashTable *by_cookie;
	struct sampled_process *last;
	GHashTable *refused; /* struct process that cannot be profiled, by pid */
	GHashTable *
		undescribed; /* pids sampled in this drain that are no sampled */
	struct ticker *ticker; /* or NULL */
	uint64_t sample_period; /* the module's; for wall clock, part of a tick */
	uint64_t undescribed_time; /* sampled, and not yet counted */
	int64_t next_adoption_us;
	int exit_fd;
	bool has_refused;
};

static struct entry *entry_at(const struct process_set *set, unsigned int index)
{
	return &g_array_index(set->entries, struct entry, index);
}

static void close_process(void *process)
{
	process_close(process);
}

struct process_set *process_set_new(struct session *session,
				    struct aggregator *aggregator)
{
	const struct record_options *options = aggregator->options;
	struct process_set *set = g_new0(struct process_set, 1);

	priority_raise(options->event->is_wall_clock);
	if (options->event->is_wall_clock)
		set->ticker =
			ticker_new(session, (int64_t)options->period / 1000);
	set->session = session;
	set->aggregator = aggregator;
	set->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	set->by_cookie = g_hash_table_new(NULL, NULL);
	set->refused = g_hash_table_new_full(NULL, NULL, NULL, close_process);
	set->undescribed = g_hash_table_new(NULL, NULL);
	set->exit_fd = epoll_create1(EPOLL_CLOEXEC);
	return set;
}

static void remove_entry(struct process_set *set, unsigned int index)
{
	struct sampled_process *sampled = entry_at(set, index)->sampled;

	epoll_ctl(set->exit_fd, EPOLL_CTL_DEL,
		  process_pidfd(sampled->description->process), NULL);
	g_hash_table_remove(set->by_cookie,
			    GSIZE_TO_POINTER(sampled->target->cookie));
	g_array_remove_index_fast(set->entries, index);
	set->last = NULL;
	if (sampled->wall)
		ticker_remove(set->ticker, sampled->wall);
	sampled_process_close(sampled);
}

static bool add_entry(struct process_set *set, pid_t pid, bool young,
		      GError **error)
{
	struct sampled_process *sampled =
		sampled_process_open(set->session, set->aggregator, pid, error);
	struct entry entry = { sampled, g_get_monotonic_time(), young, false };
	struct epoll_event readable = { .events = EPOLLIN };

	if (!sampled)
		return false;
	epoll_ctl(set->exit_fd, EPOLL_CTL_ADD,
		  process_pidfd(sampled->description->process), &readable);
	g_hash_table_insert(set->by_cookie,
			    GSIZE_TO_POINTER(sampled->target->cookie), sampled);
	g_array_append_val(set->entries, entry);
	if (sampled->wall)
		ticker_add(set->ticker, sampled->wall);
	return true;
}

bool process_set_add(struct process_set *set, pid_t pid, GError **error)
{
	return add_entry(set, pid, false, error);
}

static gboolean is_over(void *pid, void *process, void *unused)
{
	(void)pid;
	(void)unused;
	return !process_is_current(process);
}

/* Tells why a process is given up, and keeps from trying it again. */
static void refuse(struct process_set *set, struct process *process,
		   const GError *error)
{
	notice("%s", error->message);
	set->has_refused = true;
	if (process && g_hash_table_size(set->refused) < MAX_REFUSED)
		g_hash_table_insert(set->refused,
				    GINT_TO_POINTER(process_pid(process)),
				    process);
	else if (process)
		process_close(process);
}

static bool is_settled(const struct process_set *set, pid_t pid)
{
	struct process *refused =
		g_hash_table_lookup(set->refused, GINT_TO_POINTER(pid));

	for (unsigned int i = 0; i < set->entries->len; i++) {
		const struct sampled_process *sampled =
			entry_at(set, i)->sampled;

		if (sampled_process_pid(sampled) == pid &&
		    process_is_current(sampled->description->process))
			return true;
	}
	return refused && process_is_current(refused);
}

void process_set_offer(struct process_set *set, pid_t pid)
{
	struct process *process =
		is_settled(set, pid) ? NULL : process_open(pid, NULL);
	g_autoptr(GError) error = NULL;

	if (!process)
		return;
	/* One that has gone meanwhile is nobody's fault. */
	if (add_entry(set, pid, true, &error) || !process_is_current(process))
		process_close(process);
	else
		refuse(set, process, error);
}

unsigned int process_set_count(const struct process_set *set)
{
	return set->entries->len;
}

/* Not their command lines: profiles get passed around, and those hold secrets. */
char *process_set_describe(const struct process_set *set)
{
	GString *line = g_string_new(NULL);

	for (unsigned int i = 0; i < set->entries->len; i++) {
		const struct description *description =
			entry_at(set, i)->sampled->description;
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

int process_set_exit_fd(const struct process_set *set)
{
	return set->exit_fd;
}

static bool is_young(const struct entry *entry, int64_t now)
{
	return entry->young && now < entry->added_us + YOUTH_US;
}

static int64_t entry_due_us(const struct entry *entry, int64_t now)
{
	const struct sampled_process *sampled = entry->sampled;

	if (is_young(entry, now) ||
	    (description_is_starting(sampled->description) &&
	     now < entry->added_us + MAX_START_US))
		return now;
	return sampled->has_code_to_follow ? sampled->next_follow_us :
					     G_MAXINT64;
}

int64_t process_set_due_us(const struct process_set *set)
{
	int64_t now = g_get_monotonic_time(), due = G_MAXINT64;

	for (unsigned int i = 0; i < set->entries->len; i++) {
		int64_t entry_due = entry_due_us(entry_at(set, i), now);

		due = MIN(due, entry_due);
	}
	return due;
}

/* Wall clock samples several times a tick, but each count stands for a whole one. */
static bool completes_period(struct process_set *set)
{
	uint64_t period = set->aggregator->options->period;

	if (!set->ticker)
		return true;
	set->undescribed_time += set->sample_period;
	if (set->undescribed_time < period)
		return false;
	set->undescribed_time -= period;
	return true;
}

static void take_sample(struct process_set *set,
			const struct jstack_sample *sample)
{
	if (!set->last || set->last->target->cookie != sample->cookie)
		set->last = g_hash_table_lookup(
			set->by_cookie, GSIZE_TO_POINTER(sample->cookie));
	if (set->last) {
		if (set->last->wall)
			wall_see_sample(set->last->wall, sample);
		sampled_process_take_sample(set->last, sample);
		return;
	}
	if (!g_hash_table_contains(set->refused,
				   GUINT_TO_POINTER(sample->pid)) &&
	    completes_period(set))
		aggregator_count_undescribed(set->aggregator, sample);
	if (!sample->cookie)
		g_hash_table_add(set->undescribed,
				 GUINT_TO_POINTER(sample->pid));
}

static void take_records(struct process_set *set)
{
	const struct jstack_record *record;

	while ((record = session_next(set->session))) {
		if (record->type == JSTACK_RECORD_SAMPLE)
			take_sample(set, (const struct jstack_sample *)record);
		else if (record->type == JSTACK_RECORD_LOST)
			aggregator_count_lost(
				set->aggregator,
				(const struct jstack_lost *)record);
		else if (record->type == JSTACK_RECORD_STREAM)
			set->sample_period =
				((const struct jstack_stream *)record)->period;
	}
}

static gboolean offer_undescribed(void *pid, void *unused, void *set)
{
	(void)unused;
	process_set_offer(set, GPOINTER_TO_INT(pid));
	return TRUE;
}

bool process_set_drain(struct process_set *set)
{
	bool more = session_fill(set->session);
	int64_t now = g_get_monotonic_time();

	take_records(set);
	for (unsigned int i = 0; i < set->entries->len; i++) {
		struct entry *entry = entry_at(set, i);

		if (is_young(entry, now))
			sampled_process_look_for_libraries(entry->sampled);
		sampled_process_catch_up(entry->sampled);
		if (entry->sampled->error && !entry->refused) {
			refuse(set,
			       process_open(sampled_process_pid(entry->sampled),
					    NULL),
			       entry->sampled->error);
			entry->refused = true;
		}
	}
	g_hash_table_foreach_remove(set->undescribed, offer_undescribed, set);
	return more;
}

static bool has_exited(const struct process *process)
{
	struct pollfd exit = { .fd = process_pidfd(process), .events = POLLIN };

	return poll(&exit, 1, 0) > 0;
}

/* Returns whether the sampled at @index is gone. */
static bool prune_entry(struct process_set *set, unsigned int index)
{
	struct sampled_process *sampled = entry_at(set, index)->sampled;
	struct process *process = sampled->description->process;
	pid_t pid = sampled_process_pid(sampled);
	bool execed;

	if (!sampled->error && process_is_current(process))
		return false;
	/* Its last samples are named from what is remembered of it. */
	for (int i = 0; i < MAX_LAST_DRAINS && process_set_drain(set); i++)
		;
	execed = !sampled->error && !has_exited(process);
	if (execed) {
		process_set_offer(set, pid);
		/* It may be on its way into another program, or out; look again later. */
		if (!is_settled(set, pid))
			return false;
	} else if (!sampled->error && set->aggregator->options->loop_us) {
		thread_table_log_end(sampled->threads);
	}
	remove_entry(set, index);
	return true;
}

void process_set_prune(struct process_set *set)
{
	g_hash_table_foreach_remove(set->refused, is_over, NULL);
	for (unsigned int i = 0; i < set->entries->len;)
		i += !prune_entry(set, i);
}

void process_set_adopt_children(struct process_set *set)
{
	int64_t now = g_get_monotonic_time(), asking_us = 0;

	if (now < set->next_adoption_us)
		return;
	for (unsigned int i = 0; i < set->entries->len; i++) {
		int64_t start_us = wall_cpu_us();
		g_autoptr(GArray) children = tasks_children(
			entry_at(set, i)->sampled->description->process);

		asking_us += wall_cpu_us() - start_us;
		for (unsigned int k = 0; k < children->len; k++)
			process_set_offer(set,
					  g_array_index(children, pid_t, k));
	}
	set->next_adoption_us = now + ADOPTION_SHARE * asking_us;
}

struct ticker *process_set_ticker(const struct process_set *set)
{
	return set->ticker;
}

bool process_set_have_refused(const struct process_set *set)
{
	return set->has_refused;
}
