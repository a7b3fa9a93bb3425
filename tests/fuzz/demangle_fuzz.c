// SPDX-License-Identifier: GPL-2.0
/* An input is what follows "_Z" in a symbol's name. */
#include <glib.h>
#include <stdint.h>

#include "elf/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) raw = g_string_new("_Z");
	g_autofree char *name = NULL;

	g_string_append_len(raw, (const char *)data, (gssize)size);
	name = demangle(raw->str);
	g_assert_true(*name && g_utf8_validate(name, -1, NULL));
	return 0;
}
