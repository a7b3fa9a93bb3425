// SPDX-License-Identifier: GPL-2.0
#include "rules/known_code.h"

#include <string.h>

#include "isa/insn.h"

#define MAX_SPANS (1 << 17)
#define MAX_MATCHES 16

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"

struct span {
	uint32_t start;
	uint32_t end;
	struct jstack_rule rule;
};

struct finder {
	const struct image *image;
	const struct isa *isa;
	GArray *spans;
};

struct bytes {
	const char *bytes;
	size_t size;
};

#define CODE(literal)                        \
	{                                    \
		literal, sizeof(literal) - 1 \
	}

/* Code that means the same wherever it is found. */
static const struct idiom {
	uint16_t machine;
	enum jstack_rule_kind kind;
	struct bytes code;
} idioms[] = {
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	{ EM_X86_64, JSTACK_RULE_SIGNAL,
	  CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05") },
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	{ EM_AARCH64, JSTACK_RULE_SIGNAL,
	  CODE("\x68\x11\x80\xd2\x01\0\0\xd4") },
	/* The child in musl's clone: xor %ebp, %ebp; pop %rdi; call *%r9; exit */
	{ EM_X86_64, JSTACK_RULE_ROOT,
	  CODE("\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c\x0f\x05") },
	/* The same: ldp x1, x0, [sp], #16; blr x1; exit */
	{ EM_AARCH64, JSTACK_RULE_ROOT,
	  CODE("\xe1\x03\xc1\xa8\x20\0\x3f\xd6\xa8\x0b\x80\xd2\x01\0\0\xd4") },
};

/* e_entry alone proves nothing: in many a library it is just the first code. */
static const struct start_up {
	uint16_t machine;
	struct bytes first;
	struct bytes last;
	size_t operand_bytes; /* that follow @last */
} start_ups[] = {
	/* glibc's loader: mov %rsp, %rdi; call ... jmp *%r12 */
	{ EM_X86_64, CODE("\x48\x89\xe7\xe8"), CODE("\x41\xff\xe4"), 0 },
	/* musl: xor %rbp, %rbp; mov %rsp, %rdi ... and $-16, %rsp; call */
	{ EM_X86_64, CODE("\x48\x31\xed\x48\x89\xe7"),
	  CODE("\x48\x83\xe4\xf0\xe8"), 4 },
	/* musl: mov x29, #0; mov x30, #0 ... and sp, x0, #-16; b */
	{ EM_AARCH64, CODE("\x1d\0\x80\xd2\x1e\0\x80\xd2"),
	  CODE("\x1f\xec\x7c\x92"), 4 },
};

static struct bytes code_of(const struct excerpt *part)
{
	return (struct bytes){ g_bytes_get_data(part->bytes, NULL),
			       g_bytes_get_size(part->bytes) };
}

static struct insn insn_at(const struct finder *finder, struct bytes code,
			   size_t at)
{
	struct insn insn;

	finder->isa->decode((const uint8_t *)code.bytes + at, code.size - at,
			    &insn);
	return insn;
}

static bool has_at(struct bytes code, size_t at, struct bytes part)
{
	return at + part.size <= code.size &&
	       !memcmp(code.bytes + at, part.bytes, part.size);
}

/* Where @part next is, or @code.size. */
static size_t search(struct bytes code, size_t from, struct bytes part)
{
	const char *found = from < code.size ?
				    memmem(code.bytes + from, code.size - from,
					   part.bytes, part.size) :
				    NULL;

	return found ? (size_t)(found - code.bytes) : code.size;
}

static void add_span(struct finder *finder, uint64_t addr, size_t size,
		     struct jstack_rule rule)
{
	uint64_t start = addr - finder->image->base;
	struct span span = { start, start + size, rule };

	if (size && start <= UINT32_MAX - size &&
	    finder->spans->len < MAX_SPANS)
		g_array_append_val(finder->spans, span);
}

static int bytes_pushed(const struct isa *isa, const struct insn *insn)
{
	for (unsigned int i = 0; i < insn->nr_ops; i++)
		if (insn->ops[i].kind == OP_MOVE &&
		    insn->ops[i].reg == isa->sp && insn->ops[i].base == isa->sp)
			return -insn->ops[i].offset;
	return 0;
}

/*
 * A PLT only pushes and jumps, and each jump ends a routine. x86-64's header is
 * entered with an index pushed. GNU ld has CFI for that architecture; lld none.
 */
static void find_plt(struct finder *finder, const struct excerpt *part)
{
	struct bytes plt = code_of(part);
	size_t start = 0, end = 0;
	int pushed = 0;

	while (end < plt.size) {
		struct insn insn = insn_at(finder, plt, end);
		int push = bytes_pushed(finder->isa, &insn);
		bool jumps = insn.kind == INSN_JUMP ||
			     insn.kind == INSN_INDIRECT;

		if (insn.kind == INSN_CALL)
			return; /* a retpoline */
		if (!end && push && finder->isa->machine == EM_X86_64)
			pushed = 8;
		end += insn.length;
		if (push || (jumps && pushed) || end == plt.size) {
			add_span(finder, part->addr + start, end - start,
				 frameless_rule(finder->isa->machine, pushed));
			start = end;
			pushed = push ? pushed + push : 0;
		}
	}
}

static void find_start_up(struct finder *finder)
{
	const struct excerpt *entry = &finder->image->parts[EXCERPT_ENTRY];
	struct bytes code = code_of(entry), endbr = CODE(X86_ENDBR64);
	size_t first = has_at(code, 0, endbr) ? endbr.size : 0;

	for (size_t i = 0; i < G_N_ELEMENTS(start_ups); i++) {
		const struct start_up *known = &start_ups[i];
		size_t last = search(code, first, known->last);

		if (known->machine == finder->isa->machine &&
		    has_at(code, first, known->first) && last < code.size)
			add_span(finder, entry->addr,
				 last + known->last.size + known->operand_bytes,
				 (struct jstack_rule){
					 .kind = JSTACK_RULE_ROOT });
	}
}

static void find_idiom(struct finder *finder, uint64_t addr, struct bytes text,
		       const struct idiom *idiom)
{
	/* A handler returns to a trampoline's start, which is looked up less 1. */
	size_t early = idiom->kind == JSTACK_RULE_SIGNAL, at = 0;

	for (int i = 0; i < MAX_MATCHES; i++, at += idiom->code.size) {
		at = search(text, at, idiom->code);
		if (at == text.size)
			break;
		add_span(finder, addr + at - early, idiom->code.size + early,
			 (struct jstack_rule){ .kind = idiom->kind });
	}
}

/* x86-64's "mov %rax, %rdi", or the two bytes of its 32-bit form. */
static bool passes_result(const struct insn *insn)
{
	if (insn->nr_ops)
		return insn->ops[0].kind == OP_MOVE &&
		       insn->ops[0].reg == X86_RDI;
	return insn->length == 2 && insn->clobbers == 1U << X86_RDI;
}

/*
 * musl starts threads with pthread_exit(function()), and programs with
 * exit(main()). Such code never returns, so it gives no sign of its caller.
 */
static void find_musl_roots(struct finder *finder, uint64_t addr,
			    struct bytes text)
{
	uint64_t exit = 0, pthread_exit = 0;
	size_t returned = 0; /* where the indirect call just before ended */

	symbols_find(finder->image->symbols, "exit", &exit);
	symbols_find(finder->image->symbols, "pthread_exit", &pthread_exit);
	for (size_t at = 0; at < text.size;) {
		struct insn insn = insn_at(finder, text, at);
		uint64_t target = addr + at + insn.distance;
		bool call = insn.kind == INSN_CALL;

		at += insn.length;
		if (call && returned &&
		    (target == exit || target == pthread_exit))
			add_span(finder, addr + returned - 1, at - returned + 1,
				 (struct jstack_rule){
					 .kind = JSTACK_RULE_ROOT });
		if (call || finder->isa->machine != EM_X86_64 ||
		    !passes_result(&insn))
			returned = call && !insn.distance ? at : 0;
	}
}

static gint compare_spans(gconstpointer a, gconstpointer b)
{
	const struct span *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

/* Moves the old rows into @set in bulk, since spans are few and rows many. */
static void overlay(const GArray *spans, struct rule_set *set)
{
	g_autoptr(GArray) old = set->rows;
	const struct jstack_row *rows = (void *)old->data;
	uint32_t done = 0;
	guint next = 0;

	set->rows = g_array_sized_new(FALSE, FALSE, sizeof(*rows), old->len);
	for (guint i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);
		struct jstack_rule resumed = { .kind = JSTACK_RULE_NONE };
		guint first = next;

		if (span->start < done)
			continue;
		while (next < old->len && rows[next].start < span->start)
			next++;
		if (next > first)
			g_array_append_vals(set->rows, &rows[first],
					    next - first);
		while (next < old->len && rows[next].start <= span->end)
			next++;
		if (next)
			resumed = g_array_index(set->rules, struct jstack_rule,
						rows[next - 1].rule);
		rule_set_add(set, span->start, &span->rule);
		rule_set_add(set, span->end, &resumed);
		done = span->end;
	}
	if (next < old->len)
		g_array_append_vals(set->rows, &rows[next], old->len - next);
}

void known_code_add_rules(const struct image *image, struct rule_set *set)
{
	g_autoptr(GArray) spans =
		g_array_new(FALSE, FALSE, sizeof(struct span));
	const struct excerpt *text = &image->parts[EXCERPT_CODE_SEGMENT];
	struct finder finder = { image, isa_of(text->machine), spans };

	find_start_up(&finder);
	for (size_t i = 0; i < G_N_ELEMENTS(idioms); i++)
		if (idioms[i].machine == text->machine)
			find_idiom(&finder, text->addr, code_of(text),
				   &idioms[i]);
	if (symbols_are_musls(image->symbols))
		find_musl_roots(&finder, text->addr, code_of(text));
	for (int i = EXCERPT_PLT; i <= EXCERPT_IPLT; i++)
		find_plt(&finder, &image->parts[i]);
	g_array_sort(spans, compare_spans);
	overlay(spans, set);
}
