// SPDX-License-Identifier: GPL-2.0
#include "commands/doctor/checkup.h"

#include "util/text.h"

G_GNUC_PRINTF(4, 0)
static void add_line(struct checkup *checkup, const char *mark,
		     const char *subject, const char *format, va_list args)
{
	g_autofree char *raw = g_strdup_vprintf(format, args);
	g_autofree char *text = text_for_terminal(raw);

	g_string_append_printf(checkup->report, "%-5s %-11s %s\n", mark,
			       subject, text);
}

void checkup_say(struct checkup *checkup, enum verdict verdict,
		 const char *subject, const char *format, ...)
{
	static const char *const marks[] = {
		[VERDICT_OK] = "ok",
		[VERDICT_NOTE] = "note",
		[VERDICT_FAIL] = "FAIL",
	};
	va_list args;

	va_start(args, format);
	add_line(checkup, marks[verdict], subject, format, args);
	va_end(args);
	checkup->failures += verdict == VERDICT_FAIL;
}

void checkup_mend(struct checkup *checkup, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_line(checkup, "", "       run:", format, args);
	va_end(args);
}
