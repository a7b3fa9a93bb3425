// SPDX-License-Identifier: GPL-2.0
/*
 * A complete reader: "reader SECONDS" samples every process at 99 Hz, by frame
 * pointer, and prints a line a sample. It needs only libc and uapi/jstack.h.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "uapi/jstack.h"

static int session;

static void print_sample(const struct jstack_sample *sample)
{
	const struct jstack_frame *frames =
		(const void *)((const char *)sample + sample->frames_offset);

	printf("%u/%u", sample->pid, sample->tid);
	for (__u32 i = 0; i < sample->nr_frames; i++)
		printf(" %llx", frames[i].addr);
	puts(sample->end == JSTACK_END_ROOT ? "" : " ...");
}

/* Types that it does not know are skipped, so newer modules work with it. */
static void print_record(const struct jstack_record *record)
{
	const struct jstack_lost *lost = (const void *)record;

	if (record->type == JSTACK_RECORD_SAMPLE)
		print_sample((const void *)record);
	else if (record->type == JSTACK_RECORD_LOST)
		warnx("lost %llu samples", lost->dropped + lost->skipped);
}

/* Prints the whole records at @bytes. Returns how many bytes they took. */
static size_t print_records(const char *bytes, size_t size)
{
	size_t done = 0;

	while (size - done >= sizeof(struct jstack_record)) {
		const struct jstack_record *record = (const void *)&bytes[done];

		if (record->size > size - done)
			break;
		print_record(record);
		done += record->size;
	}
	return done;
}

static void print_stream(void)
{
	static _Alignas(8) char buffer[JSTACK_MAX_RECORD_SIZE];
	size_t held = 0, done;
	ssize_t got;

	while ((got = read(session, buffer + held, sizeof(buffer) - held))) {
		if (got < 0)
			err(1, "cannot read " JSTACK_DEVICE);
		held += got;
		done = print_records(buffer, held);
		/* A read may end in the middle of a record. */
		held -= done;
		memmove(buffer, buffer + done, held);
	}
}

/* After this, read() gives what is left and then end of file. */
static void stop(int number)
{
	int saved = errno;

	ioctl(session, JSTACK_STOP);
	errno = saved;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = stop,
				    .sa_flags = SA_RESTART };
	struct jstack_config config = {
		.abi_version = JSTACK_ABI_VERSION,
		.flags = JSTACK_START_ALL_PROCESSES,
		.event_type = PERF_TYPE_SOFTWARE,
		.event_config = PERF_COUNT_SW_CPU_CLOCK,
		.period = 1000000000 / 99,
	};
	char *end;
	long seconds = strtol(argc == 2 ? argv[1] : "", &end, 10);

	if (*end || seconds < 1 || seconds > 86400)
		errx(2, "usage: reader SECONDS (1 to 86400)");

	session = open(JSTACK_DEVICE, O_RDONLY);
	if (session < 0)
		err(1, "cannot open " JSTACK_DEVICE
		       " (load the module, and run as root)");
	if (ioctl(session, JSTACK_START, &config))
		err(1, "cannot start sampling");

	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	alarm(seconds);
	print_stream();
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write");
	return 0;
}
