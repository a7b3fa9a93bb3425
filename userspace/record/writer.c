// SPDX-License-Identifier: GPL-2.0
#include "record/writer.h"

#include "formats/quality_text.h"

static void *write_profile(void *data)
{
	struct writer *writer = data;
	struct quality quality = quality_of(writer->profile);
	g_autoptr(GError) error = NULL;

	quality_add(&writer->total, &quality, 1);
	if (output_write(writer->output, writer->profile, &error))
		quality_print(&quality, output_path(writer->output));
	else
		notice("%s; that profile is lost, and recording goes on",
		       error->message);
	g_clear_pointer(&writer->profile, profile_free);
	return NULL;
}

void writer_start(struct writer *writer, struct profile *profile)
{
	writer_wait(writer);
	writer->profile = profile;
	writer->thread = g_thread_new("writer", write_profile, writer);
}

void writer_wait(struct writer *writer)
{
	if (writer->thread)
		g_thread_join(g_steal_pointer(&writer->thread));
}
