// SPDX-License-Identifier: GPL-2.0
/* Any bytes decode to plain text, or fail with a message. */
#include <stdint.h>
#include <stdlib.h>

#include "commands/decode.h"
#include "uapi/jstack.h"

static void decode(void *bytes, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	size_t length;
	FILE *in = fmemopen(bytes, size, "r");
	FILE *out = open_memstream(&text, &length);
	bool ok = decode_stream(in, out, &error);

	fclose(in);
	fclose(out);
	if (ok != !error || !g_utf8_validate_len(text, length, NULL))
		abort();
	for (size_t i = 0; i < length; i++)
		if (g_ascii_iscntrl(text[i]) && text[i] != '\n')
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct jstack_stream header = {
		.record = { sizeof(header), JSTACK_RECORD_STREAM, 0 },
		.magic = JSTACK_STREAM_MAGIC,
		.abi_version = JSTACK_ABI_VERSION,
	};
	g_autoptr(GByteArray) stream = g_byte_array_new();

	g_byte_array_append(stream, (const void *)&header, sizeof(header));
	g_byte_array_append(stream, data, size);
	decode(stream->data, stream->len);
	decode(stream->data + sizeof(header), size);
	return 0;
}
