// SPDX-License-Identifier: GPL-2.0
/*
 * Random bytes would never get past a chunk's metadata. So the input is a list
 * of edits to a valid file: each is an offset and a byte, and one may cut it short.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/input.h"
#include "formats/writers.h"
#include "tests/unit/support/random_recording.h"

/* The last makes it another program's, by the loss of the event that says otherwise. */
static GByteArray *originals[2];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char mark[] = "kjstack.Recording";

	for (size_t i = 0; i < G_N_ELEMENTS(originals); i++) {
		g_autoptr(profile_t) recording = random_recording(1, 4);

		originals[i] = recording_as_jfr(recording);
	}
	*(char *)memmem(originals[1]->data, originals[1]->len, mark,
			strlen(mark)) = 'x';
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const GByteArray *original = originals[size % 2];
	size_t length = size % 3 == 2 ? (data[size - 2] << 8 | data[size - 1]) %
							original->len +
						1 :
					original->len;
	g_autofree uint8_t *file = g_memdup2(original->data, length);
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(GError) error = NULL;
	FILE *stream = fopen("/dev/null", "w");

	for (size_t i = 0; i + 3 <= size; i += 3)
		file[(data[i] << 8 | data[i + 1]) % length] = data[i + 2];
	profile = input_parse(file, length, &error);
	g_assert(!profile != !error);
	if (profile)
		otlp_write(stream, profile, &(struct output_options){ 0 });
	fclose(stream);
	return 0;
}
