// SPDX-License-Identifier: GPL-2.0
#include "device/pager.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

/* At most 500 pages a second, for all targets together. */
#define PAUSE_US 2000
#define MAX_QUEUED 64
#define PAGEMAP_PRESENT (1ULL << 63)

struct request {
	pid_t tid; /* not the pid: a main thread that has exited has no memory */
	uint64_t page;
};

static bool is_absent(const struct request *request)
{
	g_autofree char *path =
		g_strdup_printf("/proc/%d/pagemap", request->tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t entry, index = request->page / (uint64_t)getpagesize();
	ssize_t got;

	if (fd < 0)
		return false;
	got = pread(fd, &entry, sizeof(entry), (off_t)(index * sizeof(entry)));
	close(fd);
	return got == sizeof(entry) && !(entry & PAGEMAP_PRESENT);
}

/*
 * Unlike /proc/PID/mem, process_vm_readv() stops at PROT_NONE and at devices. But
 * before Linux 6.6 it takes NUMA hinting faults, so it must not touch a page that
 * has come back meanwhile: that could draw the page to our node.
 */
static void page_in(void *data, void *unused)
{
	g_autofree struct request *request = data;
	char byte;
	struct iovec to = { &byte, 1 };
	struct iovec from = { GSIZE_TO_POINTER(request->page), 1 };

	if (!is_absent(request))
		return;
	process_vm_readv(request->tid, &to, 1, &from, 1, 0);
	g_usleep(PAUSE_US);
}

static void ask_for(struct session *session, pid_t tid, uint64_t page)
{
	struct request request = { tid, page };

	if (!session->pager)
		session->pager =
			g_thread_pool_new(page_in, NULL, 1, TRUE, NULL);
	if (g_thread_pool_unprocessed(session->pager) < MAX_QUEUED)
		g_thread_pool_push(session->pager,
				   g_memdup2(&request, sizeof(request)), NULL);
}

void pager_take_sample(struct session *session,
		       const struct jstack_sample *sample)
{
	const struct jstack_section *section =
		sample_section(sample, JSTACK_SECTION_ABSENT_PAGES);
	const struct jstack_absent_pages *absent = (const void *)section;
	size_t count = section ? (section->size - sizeof(*absent)) /
					 sizeof(*absent->pages) :
				 0;

	for (size_t i = 0; i < count; i++)
		ask_for(session, (pid_t)sample->tid, absent->pages[i]);
}
