// SPDX-License-Identifier: GPL-2.0
#include "target/namer.h"

#include <stdio.h>

#include "hotspot/java.h"
#include "profile/ends.h"

#define UNKNOWN "[unknown]"

struct namer {
	struct description *description;
	struct session *session;
	struct java_names *java;
	struct jstack_kernel_symbol kernel;
	char gap[32];
};

struct namer *namer_new(struct description *description,
			struct session *session)
{
	struct namer *namer = g_new0(struct namer, 1);

	namer->description = description;
	namer->session = session;
	return namer;
}

void namer_free(struct namer *namer)
{
	g_clear_pointer(&namer->java, java_names_free);
	g_free(namer);
}

static void append(GArray *symbols, enum symbol_kind kind, const char *name,
		   const char *file)
{
	const struct symbol symbol = {
		.name = name, .file = file, .bci = SYMBOL_NO_BCI, .kind = kind
	};

	g_array_append_val(symbols, symbol);
}

static bool name_kernel(struct namer *namer, uint64_t pc, GArray *symbols)
{
	bool named;

	namer->kernel = (struct jstack_kernel_symbol){ .addr = pc };
	named = namer->session &&
		session_name_kernel_pc(namer->session, &namer->kernel);
	append(symbols, SYMBOL_KERNEL, named ? namer->kernel.name : UNKNOWN,
	       NULL);
	return true;
}

static bool name_native(struct namer *namer, uint64_t pc, uint32_t generation,
			GArray *symbols)
{
	const struct code_range *range =
		description_find(namer->description, pc);
	const char *function;

	/* There is no telling which of the two libraries was running. */
	if (range && range->replaces_file && range->generation > generation)
		range = NULL;
	if (!range || !range->image) {
		append(symbols, SYMBOL_MARKER, UNKNOWN, NULL);
		return range;
	}
	function = image_function_at(range->image, pc - range->bias);
	append(symbols, SYMBOL_NATIVE, function ?: image_name(range->image),
	       image_name(range->image));
	return true;
}

static bool name_gap(struct namer *namer, uint32_t gap, GArray *symbols)
{
	snprintf(namer->gap, sizeof(namer->gap), "[gap:%s]", gap_name(gap));
	append(symbols, SYMBOL_MARKER, namer->gap, NULL);
	return true;
}

static bool name_java(struct namer *namer, const struct jstack_frame *frame,
		      GArray *symbols)
{
	if (!namer->java && description_layout(namer->description))
		namer->java = java_names_new(namer->description->jvm);
	if (!namer->java || !java_name_frame(namer->java, frame, symbols)) {
		append(symbols, SYMBOL_MARKER, UNKNOWN, NULL);
		return false;
	}
	if (java_named_after_yield(namer->java, frame))
		name_gap(namer, JSTACK_GAP_FROZEN, symbols);
	return true;
}

bool namer_name_as_of(struct namer *namer, const struct jstack_frame *frame,
		      uint32_t generation, GArray *symbols)
{
	uint64_t pc = frame_instruction(frame);

	switch (frame->kind) {
	case JSTACK_FRAME_KERNEL:
		return name_kernel(namer, pc, symbols);
	case JSTACK_FRAME_NATIVE:
		return name_native(namer, pc, generation, symbols);
	case JSTACK_FRAME_STUB:
	case JSTACK_FRAME_COMPILED:
	case JSTACK_FRAME_INTERPRETED:
	case JSTACK_FRAME_CLASS:
		return name_java(namer, frame, symbols);
	case JSTACK_FRAME_GAP:
		return name_gap(namer, frame->id, symbols);
	default:
		append(symbols, SYMBOL_MARKER, UNKNOWN, NULL);
		return true;
	}
}
