// SPDX-License-Identifier: GPL-2.0
/*
 * replay_samples CPUS JVMS SECONDS FILE... -- OPTION...
 *
 * Runs "kjstack record OPTION..." with a pipe for its module, and feeds it 100
 * samples a second for each CPU. The FILEs are from capture_samples, and their
 * JVMs must still be there. Each is attached as often as it takes to make JVMS
 * targets, of which the reader keeps separate descriptions, caches and threads.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/commands.h"
#include "device/session.h"

#define HZ 100
#define PIPE_BYTES (1 << 20)
#define PID_LIMIT (1 << 22)

/* One target's way round a file of samples. */
struct source {
	const char *start;
	const char *end;
	const char *next;
	GHashTable *compile_ids; /* that it has given */
};

static int stream[2];

/* The linker sends the reader's calls here. */
int __real_open(const char *path, int flags, mode_t mode);

int __wrap_open(const char *path, int flags, mode_t mode)
{
	return strcmp(path, JSTACK_DEVICE) ? __real_open(path, flags, mode) :
					     stream[0];
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	if (request == JSTACK_GET_INFO)
		*(struct jstack_info *)argument = (struct jstack_info){
			.abi_version = JSTACK_ABI_VERSION,
			.min_period_ns = 1,
		};
	if (request == JSTACK_START)
		raise(SIGSTOP); /* tells that it has attached */
	return 0;
}

static const struct jstack_sample *next_sample(struct source *source)
{
	const struct jstack_sample *sample = (const void *)source->next;

	source->next += sample->record.size;
	if (source->next >= source->end)
		source->next = source->start;
	return sample;
}

/* The targets of one file start at different places in it. */
static struct source open_source(const char *path, double place)
{
	g_autoptr(GError) error = NULL;
	GMappedFile *file = g_mapped_file_new(path, FALSE, &error);
	struct source source = { .compile_ids = g_hash_table_new(NULL, NULL) };
	size_t size = file ? g_mapped_file_get_length(file) : 0;

	if (!size)
		errx(1, "%s: %s", path, error ? error->message : "no samples");
	source.start = source.next = g_mapped_file_get_contents(file);
	source.end = source.start + size;
	for (double skip = place * (double)size; skip > 0;)
		skip -= next_sample(&source)->record.size;
	return source;
}

static int run_reader(char **options, const struct source *sources, int jvms)
{
	GPtrArray *words = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	int status;

	for (; *options; options++)
		g_ptr_array_add(words, *options);
	for (int i = 0; i < jvms; i++) {
		const struct jstack_sample *first =
			(const void *)sources[i].start;

		g_ptr_array_add(words, g_strdup_printf("%u", first->pid));
	}
	g_ptr_array_add(words, NULL);
	close(stream[1]);
	fcntl(stream[0], F_SETFL, O_NONBLOCK);
	status = command_record((int)words->len - 1, (char **)words->pdata,
				&error);
	if (error)
		warnx("%s", error->message);
	return status;
}

static void add_sample(GByteArray *batch, struct source *source,
		       uint32_t target, uint32_t cpu, int64_t time_us)
{
	const struct jstack_sample *sample = next_sample(source);
	const struct jstack_frame *frames = sample_frames(sample);
	struct jstack_sample head = *sample;

	head.time_ns = time_us * 1000;
	head.cookie = target + 1;
	head.cpu = cpu;
	head.tid += target * PID_LIMIT;
	g_byte_array_append(batch, (const uint8_t *)&head, sizeof(head));
	g_byte_array_append(batch, (const uint8_t *)frames,
			    sample->record.size - sizeof(head));
	for (uint32_t i = 0; i < sample->nr_frames; i++)
		if (frames[i].kind == JSTACK_FRAME_COMPILED)
			g_hash_table_add(source->compile_ids,
					 GUINT_TO_POINTER(frames[i].id));
}

/* Returns the longest time for which the reader held a sample up. */
static int64_t feed(struct source *sources, int jvms, int cpus, int ticks)
{
	g_autoptr(GByteArray) batch = g_byte_array_new();
	int64_t due_us = g_get_monotonic_time(), lag_us = 0;
	uint32_t target = 0;

	for (; ticks; ticks--, due_us += G_USEC_PER_SEC / HZ) {
		int64_t early_us = due_us - g_get_monotonic_time();

		g_usleep(MAX(early_us, 0));
		g_byte_array_set_size(batch, 0);
		for (int cpu = 0; cpu < cpus; cpu++) {
			add_sample(batch, &sources[target], target, cpu,
				   due_us);
			target = (target + 1) % jvms;
		}
		if (write(stream[1], batch->data, batch->len) != batch->len)
			err(1, "cannot feed the reader");
		lag_us = MAX(lag_us, g_get_monotonic_time() - due_us);
	}
	return lag_us;
}

static double cpu_seconds(const struct rusage *usage)
{
	return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
	       (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) /
		       G_USEC_PER_SEC;
}

static void measure(pid_t reader, struct source *sources, int jvms, int cpus,
		    int seconds)
{
	struct rusage attached, ended;
	unsigned int methods = 0;
	int64_t lag_us;
	int status;

	if (wait4(reader, &status, WUNTRACED, &attached) < 0 ||
	    !WIFSTOPPED(status))
		errx(1, "the reader did not start");
	kill(reader, SIGCONT);
	lag_us = feed(sources, jvms, cpus, seconds * HZ);
	kill(reader, SIGINT);
	if (wait4(reader, &status, 0, &ended) < 0 || status)
		errx(1, "the reader failed");
	for (int i = 0; i < jvms; i++)
		methods += g_hash_table_size(sources[i].compile_ids);
	printf("| %d | %d | %u | %d | %.1f%% | %ld MB | %.2f s | %.2f s |\n",
	       cpus, jvms, methods, cpus * seconds * HZ,
	       100 * (cpu_seconds(&ended) - cpu_seconds(&attached)) / seconds,
	       ended.ru_maxrss * 1024 / 1000000,
	       (double)lag_us / G_USEC_PER_SEC, cpu_seconds(&attached));
}

static int positive(const char *text)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, 1000, &number, NULL))
		errx(2, "'%s' is not a number from 1 to 1000", text);
	return (int)number;
}

int main(int argc, char **argv)
{
	int dashes = 4, cpus, jvms, seconds;
	g_autofree struct source *sources = NULL;
	pid_t reader;

	while (dashes < argc && strcmp(argv[dashes], "--") != 0)
		dashes++;
	if (dashes == 4 || dashes >= argc)
		errx(2,
		     "usage: replay_samples CPUS JVMS SECONDS FILE... -- OPTION...");
	cpus = positive(argv[1]);
	jvms = positive(argv[2]);
	seconds = positive(argv[3]);
	sources = g_new(struct source, jvms);
	for (int i = 0; i < jvms; i++)
		sources[i] = open_source(argv[4 + i % (dashes - 4)],
					 (double)i / jvms);
	if (pipe(stream) || fcntl(stream[0], F_SETPIPE_SZ, PIPE_BYTES) < 0)
		err(1, "cannot make a pipe");
	reader = fork();
	if (reader < 0)
		err(1, "cannot fork");
	if (!reader)
		return run_reader(argv + dashes, sources, jvms);
	close(stream[0]);
	measure(reader, sources, jvms, cpus, seconds);
	return 0;
}
