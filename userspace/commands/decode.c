// SPDX-License-Identifier: GPL-2.0
#include "commands/decode.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "device/session.h"
#include "profile/ends.h"
#include "util/text.h"

#define USAGE "usage: kjstack decode [FILE|-]"

#define NAME_OF(names, index) name_of(names, G_N_ELEMENTS(names), index)

static const char *const arch_names[] = {
	[JSTACK_ARCH_X86_64] = "x86_64",
	[JSTACK_ARCH_AARCH64] = "aarch64",
};

static const char *const kind_names[] = {
	[JSTACK_FRAME_KERNEL] = "kernel",
	[JSTACK_FRAME_NATIVE] = "native",
	[JSTACK_FRAME_STUB] = "stub",
	[JSTACK_FRAME_COMPILED] = "compiled",
	[JSTACK_FRAME_INTERPRETED] = "interpreted",
	[JSTACK_FRAME_GAP] = "gap",
	[JSTACK_FRAME_CLASS] = "class",
};

static const char *name_of(const char *const *names, size_t count, __u32 index)
{
	return index < count && names[index] ? names[index] : "unknown";
}

static void print_frame(FILE *out, const struct jstack_frame *frame)
{
	fprintf(out, "  %-11s ", NAME_OF(kind_names, frame->kind));
	if (frame->kind == JSTACK_FRAME_GAP)
		fputs(gap_name(frame->id), out);
	else
		fprintf(out, "0x%llx", frame->addr);

	if (frame->kind == JSTACK_FRAME_COMPILED)
		fprintf(out, " compile_id=%u", frame->id);
	if (frame->kind == JSTACK_FRAME_INTERPRETED) {
		fprintf(out, " id=0x%08x", frame->id);
		if (frame->bci != JSTACK_NO_BCI)
			fprintf(out, " bci=%u", frame->bci);
	}
	if (frame->flags & JSTACK_FRAME_INTERRUPTED)
		fputs(" interrupted", out);
	if (frame->flags & JSTACK_FRAME_UNCHECKED)
		fputs(" unchecked", out);
	fputc('\n', out);
}

static bool frames_fit(const struct jstack_sample *sample)
{
	size_t size = sample->record.size, offset = sample->frames_offset;

	return offset >= sizeof(*sample) && offset <= size && offset % 8 == 0 &&
	       sample->nr_frames <=
		       (size - offset) / sizeof(struct jstack_frame);
}

static bool print_sample(FILE *out, const struct jstack_sample *sample,
			 GError **error)
{
	g_autofree char *raw = NULL, *comm = NULL;

	if (sample->record.size < sizeof(*sample) || !frames_fit(sample))
		return fail(error, "a sample does not fit its record");

	raw = g_strndup(sample->comm, sizeof(sample->comm));
	comm = text_for_terminal(raw);
	fprintf(out, "sample time=%llu.%09llu cpu=%u pid=%u tid=%u",
		sample->time_ns / 1000000000, sample->time_ns % 1000000000,
		sample->cpu, sample->pid, sample->tid);
	if (sample->own_tid != sample->tid)
		fprintf(out, " own_tid=%u", sample->own_tid);
	if (sample->cookie)
		fprintf(out, " cookie=%llu generation=%u", sample->cookie,
			sample->generation);
	/* The name comes last, so that nothing in it can pass for a field. */
	fprintf(out, " end=%s comm=%s\n", end_name(sample->end), comm);

	for (__u32 i = 0; i < sample->nr_frames; i++)
		print_frame(out, &sample_frames(sample)[i]);
	return true;
}

static bool print_header(FILE *out, const struct jstack_stream *header,
			 GError **error)
{
	if (header->record.size < sizeof(*header) ||
	    header->magic != JSTACK_STREAM_MAGIC)
		return fail(error, "the stream's header is damaged");
	if (header->abi_version > JSTACK_ABI_VERSION)
		return fail(
			error,
			"the stream has ABI version %u and this kjstack knows %u: use a newer kjstack",
			header->abi_version, JSTACK_ABI_VERSION);

	fprintf(out, "stream abi=%u arch=%s event=", header->abi_version,
		NAME_OF(arch_names, header->arch));
	if (header->event_type == PERF_TYPE_SOFTWARE &&
	    header->event_config == PERF_COUNT_SW_CPU_CLOCK)
		fputs("cpu-clock", out);
	else
		fprintf(out, "%u:0x%llx", header->event_type,
			header->event_config);
	fprintf(out, " period=%llu max_depth=%u\n", header->period,
		header->max_depth);
	return true;
}

static bool print_lost(FILE *out, const struct jstack_lost *lost,
		       GError **error)
{
	if (lost->record.size < sizeof(*lost))
		return fail(error, "a count of losses does not fit its record");

	fprintf(out, "lost cpu=%u dropped=%llu skipped=%llu\n", lost->cpu,
		lost->dropped, lost->skipped);
	return true;
}

static bool print_record(FILE *out, const struct jstack_record *record,
			 GError **error)
{
	switch (record->type) {
	case JSTACK_RECORD_STREAM:
		return print_header(out, (const void *)record, error);
	case JSTACK_RECORD_SAMPLE:
		return print_sample(out, (const void *)record, error);
	case JSTACK_RECORD_LOST:
		return print_lost(out, (const void *)record, error);
	default:
		fprintf(out, "unknown type=%u size=%u\n", record->type,
			record->size);
		return true;
	}
}

static bool has_valid_size(const struct jstack_record *record)
{
	return record->size >= sizeof(*record) && record->size % 8 == 0 &&
	       record->size <= JSTACK_MAX_RECORD_SIZE;
}

/* Returns the bytes read: the record's size, unless it is bad or cut short. */
static size_t read_record(FILE *in, struct jstack_record *record)
{
	size_t got = fread(record, 1, sizeof(*record), in);

	if (got == sizeof(*record) && has_valid_size(record))
		got += fread(record + 1, 1, record->size - got, in);
	return got;
}

static bool starts_stream(const struct jstack_record *record, size_t got)
{
	const struct jstack_stream *header = (const void *)record;

	return got >= sizeof(*header) && record->type == JSTACK_RECORD_STREAM &&
	       header->magic == JSTACK_STREAM_MAGIC;
}

/* Returns the record's size, 0 at the end of the input, or -1. */
static ssize_t decode_record(FILE *in, FILE *out, struct jstack_record *record,
			     bool first, GError **error)
{
	size_t got = read_record(in, record);

	if (ferror(in)) {
		fail(error, "cannot read: %s", g_strerror(errno));
	} else if (first && !starts_stream(record, got)) {
		fail(error, "%s: save one with 'cat " JSTACK_DEVICE " >FILE'",
		     got ? "this is not a jstack stream" :
			   "there is no stream");
	} else if (got >= sizeof(*record) && !has_valid_size(record)) {
		fail(error, "a record has the impossible size %u",
		     record->size);
	} else if (got < sizeof(*record) || got < record->size) {
		if (got)
			fprintf(out, "incomplete bytes=%zu\n", got);
		return 0;
	} else if (print_record(out, record, error)) {
		return (ssize_t)got;
	}
	return -1;
}

bool decode_stream(FILE *in, FILE *out, GError **error)
{
	g_autofree struct jstack_record *record =
		g_malloc(JSTACK_MAX_RECORD_SIZE);
	size_t offset = 0;
	ssize_t size;

	while ((size = decode_record(in, out, record, !offset, error)) > 0 &&
	       !ferror(out))
		offset += size;

	if (size < 0 && offset)
		g_prefix_error(error, "at byte %zu: ", offset);
	if (size < 0)
		return false;
	if (fflush(out) || ferror(out))
		return fail(error, "cannot write the text: %s",
			    g_strerror(errno));
	return true;
}

static bool decode_path(const char *path, GError **error)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *in = is_stdin ? stdin : fopen(path, "re");
	bool ok;

	if (!in)
		return fail(error, "cannot open %s: %s", path,
			    g_strerror(errno));

	if (isatty(fileno(in)))
		ok = fail(error, "this is a terminal: name a file, or "
				 "try 'kjstack decode " JSTACK_DEVICE "'");
	else
		ok = decode_stream(in, stdout, error);
	if (!ok)
		g_prefix_error(error,
			       "%s: ", is_stdin ? "standard input" : path);
	if (!is_stdin)
		fclose(in);
	return ok;
}

int command_decode(int argc, char **argv, GError **error)
{
	const char *path = argc > 1 ? argv[1] : "-";

	if (!strcmp(path, "-h") || !strcmp(path, "--help")) {
		puts(USAGE "\n\nPrints the raw stream of " JSTACK_DEVICE
			   ", live or saved, as text.");
		return 0;
	}
	if (argc > 2 || (path[0] == '-' && path[1])) {
		fail(error, USAGE);
		return 2;
	}
	return decode_path(path, error) ? 0 : 1;
}
