// SPDX-License-Identifier: GPL-2.0
#include "record/process_set.h"

#include <poll.h>
#include <sys/epoll.h>

#include "record/allocations.h"
#include "util/clock.h"

#define MAX_REFUSED 4096
/* Asking each thread for its children takes one part in so many. */
#define ADOPTION_SHARE 20

static struct sampled_process *at(const struct process_set *set, unsigned int i)
{
	return set->all->pdata[i];
}

void process_set_init(struct process_set *set, struct session *session,
		      struct aggregator *aggregator)
{
	*set = (struct process_set){
		.session = session,
		.aggregator = aggregator,
		.all = g_ptr_array_new(),
		.by_cookie = g_hash_table_new(NULL, NULL),
		.refused = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)process_close),
		.exit_fd = epoll_create1(EPOLL_CLOEXEC),
	};
}

struct sampled_process *process_set_add(struct process_set *set, pid_t pid,
					bool is_young, GError **error)
{
	struct sampled_process *sampled = sampled_process_open(
		set->session, set->aggregator, pid, is_young, error);

	if (!sampled)
		return NULL;
	epoll_ctl(set->exit_fd, EPOLL_CTL_ADD, process_pidfd(sampled->process),
		  &(struct epoll_event){ .events = EPOLLIN });
	g_hash_table_insert(set->by_cookie,
			    GSIZE_TO_POINTER(sampled->learner.target->cookie),
			    sampled);
	g_ptr_array_add(set->all, sampled);
	if (set->ticker)
		ticker_add(set->ticker, sampled);
	return sampled;
}

static void remove_at(struct process_set *set, unsigned int i)
{
	struct sampled_process *sampled =
		g_ptr_array_remove_index_fast(set->all, i);

	epoll_ctl(set->exit_fd, EPOLL_CTL_DEL, process_pidfd(sampled->process),
		  NULL);
	g_hash_table_remove(set->by_cookie,
			    GSIZE_TO_POINTER(sampled->learner.target->cookie));
	if (set->ticker)
		ticker_remove(set->ticker, sampled);
	sampled_process_close(sampled);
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
	else
		process_close(process);
}

/* Has the program that @pid runs now been added, or refused? */
static bool is_known(const struct process_set *set, pid_t pid)
{
	struct process *refused =
		g_hash_table_lookup(set->refused, GINT_TO_POINTER(pid));

	for (unsigned int i = 0; i < set->all->len; i++)
		if (process_pid(at(set, i)->process) == pid &&
		    process_is_current(at(set, i)->process))
			return true;
	return refused && process_is_current(refused);
}

void process_set_offer(struct process_set *set, pid_t pid)
{
	g_autoptr(process_t) process =
		is_known(set, pid) ? NULL : process_open(pid, NULL);
	g_autoptr(GError) error = NULL;

	/* One that has gone meanwhile is nobody's fault. */
	if (process && !process_set_add(set, pid, true, &error) &&
	    process_is_current(process))
		refuse(set, g_steal_pointer(&process), error);
}

void process_set_offer_all(struct process_set *set, GArray *pids)
{
	for (unsigned int i = 0; i < pids->len; i++)
		process_set_offer(set, g_array_index(pids, pid_t, i));
	g_array_unref(pids);
}

void process_set_adopt_children(struct process_set *set)
{
	int64_t now = g_get_monotonic_time(), asking_us = 0;

	if (now < set->next_adoption_us)
		return;
	for (unsigned int i = 0; i < set->all->len; i++) {
		int64_t start_us = thread_cpu_us();
		GArray *children = tasks_children(at(set, i)->process);

		asking_us += thread_cpu_us() - start_us;
		process_set_offer_all(set, children);
	}
	set->next_adoption_us = now + ADOPTION_SHARE * asking_us;
}

/* A JVM without its probes still gives the other events. */
static void probe(struct process_set *set, struct sampled_process *sampled)
{
	g_autoptr(GError) error = NULL;

	if (!allocations_probe(sampled, &error) &&
	    process_is_current(sampled->process))
		refuse(set, NULL, error);
}

void process_set_catch_up(struct process_set *set)
{
	for (unsigned int i = 0; i < set->all->len; i++) {
		struct sampled_process *sampled = at(set, i);

		sampled_process_catch_up(sampled);
		probe(set, sampled);
		if (!sampled->learner.error || sampled->is_refused)
			continue;
		refuse(set, process_open(process_pid(sampled->process), NULL),
		       sampled->learner.error);
		sampled->is_refused = true;
	}
}

void process_set_read_pauses(struct process_set *set)
{
	for (unsigned int i = 0; i < set->all->len; i++)
		sampled_process_read_pauses(at(set, i));
}

int64_t process_set_due_us(const struct process_set *set)
{
	int64_t now = g_get_monotonic_time(), due = G_MAXINT64;

	for (unsigned int i = 0; i < set->all->len; i++)
		due = MIN(due, sampled_process_due_us(at(set, i), now));
	return due;
}

bool process_set_mark_ended(struct process_set *set)
{
	bool any = false;

	for (unsigned int i = 0; i < set->all->len; i++) {
		struct sampled_process *sampled = at(set, i);

		sampled->has_ended = sampled->learner.error ||
				     !process_is_current(sampled->process);
		any |= sampled->has_ended;
	}
	return any;
}

/* Returns false if it is on its way into another program, or out. */
static bool follow_end(struct process_set *set,
		       const struct sampled_process *sampled)
{
	struct pollfd exited = { process_pidfd(sampled->process), POLLIN };
	pid_t pid = process_pid(sampled->process);

	if (sampled->learner.error)
		return true;
	if (poll(&exited, 1, 0) <= 0) {
		process_set_offer(set, pid);
		return is_known(set, pid);
	}
	if (set->aggregator->options->loop_us && sampled->read_main)
		notice("JVM %d (%s%s%s) has exited or crashed; its samples are kept",
		       pid, sampled->main ?: "no main class",
		       sampled->container ? " in " : "",
		       sampled->container ?: "");
	return true;
}

static gboolean is_over(void *pid, void *process, void *unused)
{
	return !process_is_current(process);
}

void process_set_prune(struct process_set *set)
{
	g_hash_table_foreach_remove(set->refused, is_over, NULL);
	for (unsigned int i = 0; i < set->all->len;)
		if (at(set, i)->has_ended && follow_end(set, at(set, i)))
			remove_at(set, i);
		else
			i++;
}
