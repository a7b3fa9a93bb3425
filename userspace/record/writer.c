// SPDX-License-Identifier: GPL-2.0
#include "record/writer.h"

#include "formats/quality_text.h"
#include "record/summary.h"

static void start(struct writer *writer, GThreadFunc job,
		  struct profile *profile)
{
	writer_wait(writer);
	writer->profile = profile;
	g_atomic_int_set(&writer->is_busy, true);
	writer->thread = g_thread_new("writer", job, writer);
}

static void *done(struct writer *writer)
{
	g_clear_pointer(&writer->profile, profile_free);
	g_atomic_int_set(&writer->is_busy, false);
	return NULL;
}

void writer_wait(struct writer *writer)
{
	if (writer->thread)
		g_thread_join(g_steal_pointer(&writer->thread));
}

static void *flush(void *data)
{
	struct writer *writer = data;
	g_autoptr(GError) error = NULL;

	if (!output_flush(writer->output, &error) && !writer->flush_has_failed)
		notice("%s; the samples are kept for another try",
		       error->message);
	writer->flush_has_failed = error;
	return done(writer);
}

bool writer_flush(struct writer *writer, struct profile *open)
{
	if (!writer->output || !output_format(writer->output)->extend ||
	    g_atomic_int_get(&writer->is_busy))
		return false;
	if (output_chunk_is_full(writer->output))
		return true;
	output_take(writer->output, open);
	start(writer, flush, NULL);
	return false;
}

static struct quality *earlier_quality(struct writer *writer,
				       struct profile *profile)
{
	writer->earlier = writer->earlier ?: profile_new();
	return &profile_info(profile_of_event(writer->earlier,
					      profile_info(profile)->event))
			->absent;
}

static void tell_loss(const GError *error)
{
	notice("%s; that profile is lost, and recording goes on",
	       error->message);
}

static void *end_chunk(void *data)
{
	struct writer *writer = data;
	g_autoptr(GError) error = NULL;

	if (!output_end_chunk(writer->output, writer->profile, &error)) {
		tell_loss(error);
		return done(writer);
	}
	for (struct profile *each = writer->profile; each;
	     each = profile_next(each)) {
		struct quality quality = quality_of(each);

		quality_add(earlier_quality(writer, each), &quality, 1);
	}
	return done(writer);
}

void writer_end_chunk(struct writer *writer, struct profile *profile)
{
	start(writer, end_chunk, profile);
}

bool writer_finish(struct writer *writer, struct profile *last, GError **error)
{
	bool written = output_write(writer->output, last, error);

	for (struct profile *each = last; each; each = profile_next(each))
		quality_add(&profile_info(each)->absent,
			    earlier_quality(writer, each), 1);
	g_clear_pointer(&writer->earlier, profile_free);
	if (written)
		summary_other_events(last);
	return written;
}

static void *end_file(void *data)
{
	struct writer *writer = data;
	g_autoptr(GError) error = NULL;
	bool written = writer_finish(writer, writer->profile, &error);
	struct quality quality = quality_of(writer->profile);

	quality_add(&writer->total, &quality, 1);
	if (written)
		quality_print(&quality, output_path(writer->output));
	else
		tell_loss(error);
	return done(writer);
}

void writer_end_file(struct writer *writer, struct profile *profile)
{
	start(writer, end_file, profile);
}
