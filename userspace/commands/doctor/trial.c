// SPDX-License-Identifier: GPL-2.0
/* A short profile of the process, taken as "kjstack record" takes it. */
#include "commands/doctor/checkup.h"

#include "formats/quality_text.h"
#include "record/recorder.h"

#define CPU_SECONDS "2"
#define WALL_SECONDS "0.5"
/* With fewer CPU samples than this, a share says little. */
#define ENOUGH_SAMPLES 20

static enum verdict verdict_on(const struct quality *quality, bool has_warnings)
{
	double lost = quality_samples_with(quality, FLAW_BROKEN) +
		      quality_samples_with(quality, FLAW_STARTING);

	if (2 * lost >= quality->samples)
		return VERDICT_FAIL;
	return has_warnings ? VERDICT_NOTE : VERDICT_OK;
}

void check_quality(struct checkup *checkup, const char *subject,
		   const struct quality *quality)
{
	g_auto(GStrv) warnings = quality_warnings(quality);
	g_autofree char *line = quality_line(quality);

	checkup_say(checkup, verdict_on(quality, *warnings), subject, "%s",
		    line);
	for (char **warning = warnings; *warning; warning++)
		checkup_say(checkup, VERDICT_NOTE, subject, "%s", *warning);
}

static bool take_profile(struct checkup *checkup, pid_t pid, char *event,
			 char *seconds, struct quality *quality)
{
	g_autofree char *target = g_strdup_printf("%d", pid);
	char *argv[] = { "kjstack", "-e", event, "-d", seconds, target, NULL };
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(GError) error = NULL;
	struct record_options options;

	if (record_options_parse(&options, G_N_ELEMENTS(argv) - 1, argv,
				 &error))
		profile = recorder_take(&options, &error);
	record_options_clear(&options);
	if (profile)
		*quality = quality_of(profile);
	else
		checkup_say(checkup, VERDICT_FAIL, "profile", "%s",
			    error->message);
	return profile;
}

void check_profile(struct checkup *checkup, pid_t pid)
{
	struct quality quality;

	if (!take_profile(checkup, pid, "cpu", CPU_SECONDS, &quality))
		return;
	if (quality.samples + quality.skipped + quality.dropped >=
	    ENOUGH_SAMPLES) {
		check_quality(checkup, "profile", &quality);
		return;
	}
	checkup_say(checkup, VERDICT_NOTE, "profile",
		    "only %.0f CPU samples in " CPU_SECONDS
		    " s; try again under load. Its waiting threads follow",
		    quality.samples);
	if (take_profile(checkup, pid, "wall", WALL_SECONDS, &quality))
		check_quality(checkup, "wall clock", &quality);
}
