// SPDX-License-Identifier: GPL-2.0
#include "profile/flaws.h"

#include <string.h>

#include "profile/profile.h"
#include "uapi/jstack.h"

#define OTHER_BREAK "[broken:unknown]"
#define OTHER_GAP "[gap:unknown]"

#define REPORT \
	"report it, with the frame next to the marker and what 'kjstack doctor PID' prints"
#define OUR_FAULT "jstack misreads this JVM: upgrade it, or " REPORT
#define REBUILD \
	"rebuild the library next to the marker with -fasynchronous-unwind-tables"
#define OTHER_RELEASE "use the kjstack of the release that took the samples"

const struct flaw flaws[] = {
	{ PROFILE_OVERFLOW, FLAW_OVERFLOW,
	  "the profile had reached its memory limit",
	  "write shorter profiles, with --loop" },
	{ "[truncated]", FLAW_TRUNCATED, "the stack is deeper than -j",
	  "raise -j, up to " G_STRINGIFY(JSTACK_MAX_DEPTH) },
	{ "[broken:starting]", FLAW_STARTING,
	  "the program, or a library that it had just loaded, was not described yet",
	  "record for longer, or attach once it has started" },
	{ "[broken:registers]", FLAW_BROKEN,
	  "the interrupt came while the kernel was saving or switching the registers",
	  "use -e cpu rather than a PMU event, or else " REPORT },
	{ "[broken:memory]", FLAW_BROKEN,
	  "a page was swapped out, or was being moved between NUMA nodes",
	  "record for longer, as swapped pages are brought back at a bounded rate, "
	  "or relieve the memory pressure" },
	{ "[broken:stack]", FLAW_BROKEN,
	  "a frame lay outside its thread's stack",
	  "native coroutines cannot be followed; if there are none, " REPORT },
	{ "[broken:unknown_code]", FLAW_BROKEN,
	  "a return address was in no known code",
	  "code from a JIT other than HotSpot's cannot be followed; if there is none, " REPORT },
	{ "[broken:native]", FLAW_BROKEN, "native code had no unwind rules",
	  REBUILD },
	{ "[broken:stub]", FLAW_BROKEN,
	  "the caller of one of the JVM's stubs was not found",
	  "leave out --no-stub-rules, or else " REPORT },
	{ "[broken:compiled]", FLAW_BROKEN,
	  "the caller of a compiled method was not found", OUR_FAULT },
	{ "[broken:interpreted]", FLAW_BROKEN,
	  "an interpreted frame was not sound", OUR_FAULT },
	{ "[broken:entry]", FLAW_BROKEN,
	  "the frame of a call from the VM into Java was not sound",
	  OUR_FAULT },
	{ "[broken:deopt]", FLAW_BROKEN,
	  "the record of a deoptimization was not sound", OUR_FAULT },
	{ "[broken:continuation]", FLAW_BROKEN,
	  "a virtual thread's carrier was not found",
	  "record for longer, as new carriers take a moment to learn, or else " REPORT },
	{ "[broken:budget]", FLAW_BROKEN,
	  "the walk used up the reads or the time that one sample may take",
	  "lower -j, or raise /sys/module/jstack/parameters/duty_cycle_percent" },
	{ OTHER_BREAK, FLAW_BROKEN,
	  "the walk broke for a reason that this kjstack does not know",
	  OTHER_RELEASE },
	{ "[gap:frozen]", FLAW_GAP,
	  "a virtual thread's outer frames were being frozen, thawed or collected",
	  "read the profile from its leaves, with --reverse, since callers' totals are too small" },
	{ "[gap:native]", FLAW_GAP,
	  "native frames with no unwind rules were passed over", REBUILD },
	{ "[gap:kernel]", FLAW_GAP,
	  "the outer part of the kernel's stack is missing",
	  "leave kernel frames out, with --all-user" },
	{ OTHER_GAP, FLAW_GAP,
	  "frames are missing for a reason that this kjstack does not know",
	  OTHER_RELEASE },
};

G_STATIC_ASSERT(G_N_ELEMENTS(flaws) == FLAWS);

static unsigned int find(const char *marker)
{
	unsigned int flaw = 0;

	while (flaw < FLAWS && strcmp(flaws[flaw].marker, marker) != 0)
		flaw++;
	return flaw;
}

unsigned int flaw_of_marker(const char *marker)
{
	unsigned int flaw = find(marker);

	if (flaw == FLAWS && g_str_has_prefix(marker, "[broken:"))
		return find(OTHER_BREAK);
	if (flaw == FLAWS && g_str_has_prefix(marker, "[gap:"))
		return find(OTHER_GAP);
	return flaw;
}
