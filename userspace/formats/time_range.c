// SPDX-License-Identifier: GPL-2.0
#include "formats/time_range.h"

#include <string.h>

#include "util/parse.h"

/* Samples' times are in nanoseconds, which last until 2262. */
#define LAST_US (INT64_MAX / 1000)

static bool parse_date_time(const char *text, int64_t *us)
{
	/* ISO 8601 lets the seconds or the whole time be left out, but GLib does not. */
	g_autoptr(GRegex) minutes = g_regex_new(
		"[T ]\\d\\d:\\d\\d\\K(?=[Z+-]|$)", G_REGEX_RAW, 0, NULL);
	g_autofree char *whole = strpbrk(text, "T ") ?
					 g_regex_replace_literal(minutes, text,
								 -1, 0, ":00",
								 0, NULL) :
					 g_strconcat(text, "T00:00:00", NULL);
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, local);

	if (time)
		*us = g_date_time_to_unix(time) * G_USEC_PER_SEC +
		      g_date_time_get_microsecond(time);
	return time;
}

/* @clock on the local date of @day_us. */
static bool parse_clock(const char *clock, int64_t day_us, int64_t *us)
{
	g_autoptr(GDateTime) day =
		g_date_time_new_from_unix_local(day_us / G_USEC_PER_SEC);
	g_autofree char *date = g_date_time_format(day, "%F");
	g_autofree char *text =
		g_strconcat(date, clock[1] == ':' ? "T0" : "T", clock, NULL);

	return parse_date_time(text, us);
}

/*
 * The day on which @clock is in, or nearest to, what is @recorded. Of several it
 * is the first after @after_us, if that is given, and else the last.
 */
static bool parse_time_of_day(const char *clock, struct span recorded,
			      int64_t after_us, int64_t *us)
{
	int64_t least = INT64_MAX, time;
	bool is_ambiguous = false;

	/* In half days, since not every day has 24 hours. */
	for (int64_t day = recorded.start_us - G_TIME_SPAN_DAY;
	     day <= recorded.end_us + G_TIME_SPAN_DAY;
	     day += G_TIME_SPAN_DAY / 2) {
		int64_t distance;

		if (!parse_clock(clock, day, &time))
			return false;
		distance = MAX(MAX(recorded.start_us - time,
				   time - recorded.end_us),
			       0);
		is_ambiguous |= !distance && !least && time != *us;
		if (distance < least ||
		    (distance == least && (!after_us || *us <= after_us)))
			*us = time;
		least = MIN(least, distance);
	}
	if (is_ambiguous && !after_us)
		notice("the files hold %s on several days; this is the last, unless you give a date",
		       clock);
	return true;
}

static bool parse_offset(const char *text, int64_t origin_us, int64_t *us)
{
	uint64_t ns = 0;

	if (!g_regex_match_simple("^0+(\\.0*)?([num]?s|[mhd])?$", text,
				  G_REGEX_RAW, 0) &&
	    !parse_time("", text, NS_PER_SECOND, &ns, NULL))
		return false;
	*us = origin_us + (int64_t)((ns + 500) / 1000);
	return true;
}

static bool parse_moment(const char *text, struct span recorded,
			 int64_t after_us, int64_t *us, GError **error)
{
	bool ok;

	if (!text)
		return true;
	if (*text == '@')
		ok = !text[1 + strspn(text + 1, "0123456789.")] &&
		     parse_offset(text + 1, 0, us);
	else if (text[strspn(text, "0123456789")] == ':')
		ok = parse_time_of_day(text, recorded, after_us, us);
	else
		ok = parse_offset(text, recorded.start_us, us) ||
		     parse_date_time(text, us);
	*us = CLAMP(*us, 1, LAST_US);
	return ok ||
	       fail(error,
		    "'%s' is not a time; give an offset (90s, 5m), a time of day (03:10:07), "
		    "a date and time (2025-01-31T03:10:07) or Unix seconds (@1738293007)",
		    text);
}

bool time_range_check(const struct time_range *range, GError **error)
{
	struct span instant = { G_TIME_SPAN_DAY, G_TIME_SPAN_DAY };
	int64_t us = 0;

	return parse_moment(range->from, instant, 0, &us, error) &&
	       parse_moment(range->to, instant, 0, &us, error);
}

bool time_range_resolve(struct time_range *range, struct span recorded,
			GError **error)
{
	struct span *span = &range->span;
	g_autofree char *text = NULL;

	recorded.start_us = CLAMP(recorded.start_us, 1, LAST_US);
	recorded.end_us = CLAMP(recorded.end_us, recorded.start_us, LAST_US);
	if (!parse_moment(range->from, recorded, 0, &span->start_us, error) ||
	    !parse_moment(range->to, recorded, span->start_us, &span->end_us,
			  error))
		return false;
	range->is_resolved = true;
	if (!span->end_us || span->start_us < span->end_us)
		return true;
	text = span_text(*span);
	return fail(error, "the range from %s does not end after it starts",
		    text);
}

bool span_overlaps(struct span a, struct span b)
{
	return a.start_us < (b.end_us ?: INT64_MAX) &&
	       b.start_us < (a.end_us ?: INT64_MAX);
}

static char *moment_text(int64_t us, const char *open)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local(us / G_USEC_PER_SEC);
	g_autofree char *text = us && time ? g_date_time_format(time, "%F %T") :
					     NULL;
	int ms = (int)(us % G_USEC_PER_SEC / 1000);

	return text && ms ? g_strdup_printf("%s.%03d", text, ms) :
			    g_strdup(text ?: open);
}

char *span_text(struct span span)
{
	g_autofree char *start = moment_text(span.start_us, "the start");
	g_autofree char *end = moment_text(span.end_us, "the end");

	return g_strconcat(start, " to ", end, NULL);
}
