// SPDX-License-Identifier: GPL-2.0
#include "formats/caption.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

/* printf() takes twenty times as long, and a file may have a million counts. */
static void spell_whole(char *text, uint32_t number)
{
	char *at = text + 1;

	for (uint32_t rest = number / 10; rest; rest /= 10)
		at++;
	for (*at = '\0'; at > text; number /= 10)
		*--at = (char)('0' + number % 10);
}

struct amount amount_of_samples(double samples)
{
	struct amount amount;
	char *end;

	if (samples >= 1 && samples <= UINT32_MAX &&
	    samples == (uint32_t)samples) {
		spell_whole(amount.text, (uint32_t)samples);
		return amount;
	}
	end = g_ascii_formatd(amount.text, sizeof(amount.text), "%.6f",
			      samples);
	end += strlen(end);
	while (end[-1] == '0')
		end--;
	end[end[-1] == '.' ? -1 : 0] = '\0';
	return amount;
}

struct amount amount_of_time(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct amount amount;
	size_t unit = 0;
	int decimals;

	for (; fabs(ns) >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
		ns /= 1000;
	decimals = fabs(ns) < 10 ? 2 : fabs(ns) < 100;
	if (ns == rint(ns) && unit + 1 < G_N_ELEMENTS(units))
		decimals = 0;
	g_snprintf(amount.text, sizeof(amount.text), "%.*f %s", decimals, ns,
		   units[unit]);
	return amount;
}

struct amount amount_of_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	struct amount amount;
	size_t unit = 0;

	for (; fabs(bytes) >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
		bytes /= 1024;
	g_snprintf(amount.text, sizeof(amount.text), "%.*f %s",
		   unit ? (fabs(bytes) < 10) + (fabs(bytes) < 100) : 0, bytes,
		   units[unit]);
	return amount;
}

struct amount caption_amount(const struct view *view, double samples)
{
	if (view->in_bytes)
		return amount_of_bytes(samples);
	if (view->sample_ns && samples)
		return amount_of_time(samples * (double)view->sample_ns);
	return amount_of_samples(rint(samples * 100) / 100);
}

char *caption_title(const struct view *view)
{
	const char *event = view->sides[view->n_sides - 1].info->event;
	g_autofree char *title = NULL;

	if (view->options->title)
		return text_for_terminal(view->options->title);
	if (view->n_sides > 1)
		return g_strdup(view->options->normalize ?
					"Difference, normalised" :
					"Difference");
	if (!event)
		return g_strdup("Profile");
	if (!strcmp(event, "cpu"))
		return g_strdup("CPU profile");
	if (!strcmp(event, "wall"))
		return g_strdup("Wall-clock profile");
	if (!strcmp(event, "alloc"))
		return g_strdup("Allocation profile");
	if (!strcmp(event, "lock"))
		return g_strdup("Lock contention profile");
	title = g_strconcat("Profile of ", event, NULL);
	return text_for_terminal(title);
}

static void G_GNUC_PRINTF(3, 4)
	add(GPtrArray *facts, const char *name, const char *format, ...)
{
	g_autofree char *value = NULL;
	va_list args;

	va_start(args, format);
	value = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(facts, g_strdup(name));
	g_ptr_array_add(facts, text_for_terminal(value));
}

static void add_setting(GPtrArray *facts, const struct profile_info *info)
{
	g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(
		info->start_us / G_USEC_PER_SEC);

	if (info->command)
		add(facts, "Command", "%s", info->command);
	if (info->host)
		add(facts, "Host", "%s", info->host);
	if (info->start_us && start) {
		g_autofree char *text = g_date_time_format(start, "%F %T %Z");

		add(facts, "Started", "%s", text);
	}
	if (info->duration_us)
		add(facts, "Duration", "%s",
		    amount_of_time((double)info->duration_us * 1e3).text);
}

static void add_samples(GPtrArray *facts, const struct view_side *side)
{
	const struct profile_info *info = side->info;

	add(facts, "Samples", "%s", amount_of_samples(side->samples).text);
	if (info->period && info->period_is_time)
		add(facts, "Interval", "%s",
		    amount_of_time((double)info->period).text);
	else if (info->period && info->weight_unit == WEIGHT_BYTES)
		add(facts, "Interval", "%s",
		    amount_of_bytes((double)info->period).text);
	else if (info->period)
		add(facts, "Interval", "%" G_GUINT64_FORMAT " %s", info->period,
		    info->event ?: "");
	if (side->filtered_out)
		add(facts, "Filtered out", "%s",
		    amount_of_samples(side->filtered_out).text);
}

static void add_pauses(GPtrArray *facts, const struct profile *profile)
{
	g_autoptr(GString) more = g_string_new(NULL);
	const struct pause *longest = NULL;
	double count = 0, summed = 0, ns = 0;

	for (size_t i = 0; i < profile_n_pauses(profile); i++) {
		const struct pause *pause = profile_pause_at(profile, i);

		count += MAX(pause->count, 1);
		ns += (double)pause->length_ns;
		if (pause->count > 1)
			summed += pause->count;
		else if (!longest || pause->length_ns > longest->length_ns)
			longest = pause;
	}
	if (longest)
		g_string_printf(
			more, "; longest %s",
			amount_of_time((double)longest->length_ns).text);
	if (longest && longest->cause)
		g_string_append_printf(more, " (%s)", longest->cause);
	if (summed)
		g_string_append_printf(more, "; %.0f were only summed", summed);
	if (count)
		add(facts, "Pauses", "%.0f, %s in all%s", count,
		    amount_of_time(ns).text, more->str);
}

char **caption_facts(const struct view *view, unsigned int side)
{
	GPtrArray *facts = g_ptr_array_new();

	add_setting(facts, view->sides[side].info);
	add_samples(facts, &view->sides[side]);
	add_pauses(facts, view->sides[side].profile);
	g_ptr_array_add(facts, NULL);
	return (char **)g_ptr_array_free(facts, FALSE);
}
