// SPDX-License-Identifier: GPL-2.0
#include "classes.h"

#include "entries.h"

#define INTERPRETED_ENTRY_BYTES 32

static bool is(const struct finding *f, enum outcome clean,
	       enum outcome littered)
{
	return f->verdict.clean == clean && f->verdict.littered == littered;
}

static bool is_in(const struct finding *f, const char *stubs)
{
	return is_named(name_at(f->flow->blob, f->point->offset), stubs);
}

static bool reads(const struct finding *f, uint32_t offset, const char *texts)
{
	g_autofree char *text = f->flow->isa->text(f->flow->blob, offset);

	return is_named(text, texts);
}

/* How far sp is below the foot of the nmethod's frame. */
static int64_t temporaries(const struct finding *f)
{
	return CALLER_SP - f->flow->blob->frame_bytes -
	       f->point->before.regs[f->flow->isa->sp];
}

static const char *explain_nmethod(const struct finding *f)
{
	const struct blob *blob = f->flow->blob;

	if (!blob->level && f->point->before.regs[f->flow->isa->sp] == UNKNOWN)
		return "switched stack";
	if (!blob->level && f->point->offset < INTERPRETED_ENTRY_BYTES &&
	    f->verdict.clean == BROKEN && reads(f, 0, "pop rax"))
		return "debugger's entry";
	if (is(f, RIGHT, WRONG_CALLER) && f->arrival == INTERRUPTED &&
	    (temporaries(f) > 0 || reads(f, f->point->offset, "sub rsp, *")))
		return "second thought";
	return NULL;
}

static const char *explain_stub(const struct finding *f)
{
	uint64_t pc = f->flow->blob->start + f->point->offset;
	enum outcome worst = MAX(f->verdict.clean, f->verdict.littered);
	uint64_t entry_frame = f->flow->cache->layout.call_stub_return;

	if (pc == entry_frame || (f->arrival != INTERRUPTED &&
				  pc + f->point->effect.length == entry_frame))
		return "entry frame";
	if (f->verdict.clean != WRONG_CALLER &&
	    reads(f, f->point->offset, "jmp *|br *|mov sp, *") &&
	    is_in(f, "*_patching*|*method_entry_barrier"))
		return "last jump";
	if (is(f, BROKEN, BROKEN) && is_in(f, "get_cpu_info_stub"))
		return "start-up";
	if (f->rules || worst > WRONG_CALLER)
		return NULL;
	return worst == WRONG_CALLER ? "no rules, a wrong guess" :
				       "no rules, no caller";
}

const char *explain(const struct finding *f)
{
	return is_nmethod(f->flow->blob) ? explain_nmethod(f) : explain_stub(f);
}
