/* SPDX-License-Identifier: GPL-2.0 */
/* An open /dev/jstack: its ioctls, with errors for people, and its records. */
#ifndef KJSTACK_DEVICE_SESSION_H
#define KJSTACK_DEVICE_SESSION_H

#include <stdint.h>
#include <sys/types.h>

#include "proc/process.h"
#include "uapi/jstack.h"
#include "util/error.h"

struct session {
	int fd;
	struct jstack_info info;
	struct tables *tables;
	GThreadPool *pager; /* NULL until a page is absent */
	uint64_t last_cookie;
	uint8_t *buffer;
	size_t taken; /* bytes of @buffer handed out */
	size_t filled;
};

/* Asks for @info without keeping a session. Gives 0 or an errno. */
int session_probe(struct jstack_info *info);

struct session *session_open(GError **error);
void session_close(struct session *session);

/* Fills in abi_version, and asks for kernel frames and absent pages if it may. */
bool session_start(struct session *session, struct jstack_config *config,
		   GError **error);
void session_stop(struct session *session);
struct jstack_stats session_stats(struct session *session);
/* Is the module's "enabled" parameter on just now? */
bool session_is_enabled(const struct session *session);
/* Fills in the name of @symbol's address. */
bool session_name_kernel_pc(struct session *session,
			    struct jstack_kernel_symbol *symbol);

/* Returns the target's cookie, or 0. */
uint64_t session_add_target(struct session *session, pid_t pid, GError **error);
void session_remove_target(struct session *session, uint64_t cookie);
bool session_set_map(struct session *session, const struct jstack_map *map);
/* @threads are struct jstack_thread, sorted. */
void session_set_threads(struct session *session, uint64_t cookie,
			 const GArray *threads);
/* Fills in the mem_fd of @probe, whose target is @process. */
bool session_add_probe(struct session *session, struct process *process,
		       struct jstack_probe *probe, GError **error);
/* Fails with EBUSY for a thread that is on a CPU. */
bool session_registers(struct session *session, uint64_t cookie, pid_t tid,
		       struct jstack_registers *registers);
/* How many of @threads come before the first that has run; -1 if the module is too old. */
int session_count_resting(struct session *session, uint64_t cookie,
			  const struct jstack_resting_thread *threads,
			  uint32_t count);

/* Reads once, without blocking. Returns whether there may be more at once. */
bool session_fill(struct session *session);
/* The next whole record that has been read, or NULL. It lasts until a fill. */
const struct jstack_record *session_next(struct session *session);

static inline const struct jstack_frame *
sample_frames(const struct jstack_sample *sample)
{
	return (const struct jstack_frame *)((const uint8_t *)sample +
					     sample->frames_offset);
}

static inline bool sample_has_sections(const struct jstack_sample *sample)
{
	return sample->record.size >
	       sample->frames_offset +
		       sample->nr_frames * sizeof(struct jstack_frame);
}

/* The first of that type, or NULL. Only for a sample that the module has made. */
const struct jstack_section *sample_section(const struct jstack_sample *sample,
					    enum jstack_section_type type);

#endif
