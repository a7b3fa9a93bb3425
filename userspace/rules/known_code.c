// SPDX-License-Identifier: GPL-2.0
#include "rules/known_code.h"

#include <string.h>

#include "rules/rows.h"

#define MAX_SPANS (1 << 17)
#define MAX_MATCHES 16
#define MAX_PLT_BYTES (4 << 20)
#define MAX_SEARCHED_BYTES (4 << 20)
#define MAX_ENTRY_BYTES 128

#define X86_PLT_ENTRY_BYTES 16
#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"

struct span {
	uint32_t start;
	uint32_t end;
	struct jstack_rule rule;
};

struct finder {
	const struct elf_file *file;
	const struct symbols *symbols;
	uint16_t machine;
	uint64_t base;
	GArray *spans;
};

struct code {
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
	struct code code;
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
	struct code first;
	struct code last;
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

static struct code code_of(GBytes *bytes)
{
	return (struct code){ g_bytes_get_data(bytes, NULL),
			      g_bytes_get_size(bytes) };
}

static bool has_at(struct code code, size_t at, struct code part)
{
	return at + part.size <= code.size &&
	       !memcmp(code.bytes + at, part.bytes, part.size);
}

/* Where @part next is, or @code.size. */
static size_t search(struct code code, size_t from, struct code part)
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
	uint64_t start = addr - finder->base;
	struct span span = { start, start + size, rule };

	if (size && start <= UINT32_MAX - size &&
	    finder->spans->len < MAX_SPANS)
		g_array_append_val(finder->spans, span);
}

static void add_frameless(struct finder *finder, uint64_t addr, size_t size,
			  int pushed)
{
	add_span(finder, addr, size, frameless_rule(finder->machine, pushed));
}

/* The header and the TLS trampoline push a pair; the entries only jump. */
static void find_arm_plt(struct finder *finder, uint64_t addr, struct code plt)
{
	size_t start = 0;
	int pushed = 0;

	for (size_t end = 4; end <= plt.size; end += 4) {
		uint32_t instruction;
		bool push, jump;

		memcpy(&instruction, plt.bytes + end - 4, 4);
		push = (instruction & 0xffff83e0) ==
		       0xa9bf03e0; /* stp, [sp, #-16]! */
		jump = (instruction & 0xfffffc1f) == 0xd61f0000; /* br */
		if (push || (jump && pushed)) {
			add_frameless(finder, addr + start, end - start,
				      pushed);
			start = end;
			pushed = push ? 16 : 0;
		}
	}
	add_frameless(finder, addr + start, plt.size - start, pushed);
}

/* GNU ld describes its x86-64 PLTs, but lld does not. */
static void find_x86_plt(struct finder *finder, uint64_t addr, struct code plt)
{
	static const struct {
		struct code first;
		size_t push_end;
		int pushed; /* before that push */
	} shapes[] = {
		{ CODE("\xff\x35"), 6, 8 },	    /* the header: push GOT+8 */
		{ CODE("\xff\x25"), 11, 0 },	    /* jmp *GOT; push $index */
		{ CODE(X86_ENDBR64 "\x68"), 9, 0 }, /* push $index */
	};

	/* Without the header, entries are of some other shape. */
	if (!has_at(plt, 0, shapes[0].first))
		return;
	for (size_t at = 0; at + X86_PLT_ENTRY_BYTES <= plt.size;
	     at += X86_PLT_ENTRY_BYTES) {
		for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
			size_t split = shapes[i].push_end;

			if (!has_at(plt, at, shapes[i].first))
				continue;
			add_frameless(finder, addr + at, split,
				      shapes[i].pushed);
			add_frameless(finder, addr + at + split,
				      X86_PLT_ENTRY_BYTES - split,
				      shapes[i].pushed + 8);
		}
	}
}

static const Elf64_Shdr *plt_section(const struct finder *finder,
				     const char *name)
{
	const Elf64_Shdr *section = elf_file_section_named(finder->file, name);

	return section && section->sh_size <= MAX_PLT_BYTES ? section : NULL;
}

static void find_plts(struct finder *finder)
{
	static const char *const jumps_only[] = { ".plt.got", ".plt.sec",
						  ".iplt" };
	const Elf64_Shdr *section = plt_section(finder, ".plt");
	g_autoptr(GBytes) plt = elf_file_copy_section(finder->file, section);

	if (section && finder->machine == EM_AARCH64)
		find_arm_plt(finder, section->sh_addr, code_of(plt));
	else if (section)
		find_x86_plt(finder, section->sh_addr, code_of(plt));

	for (size_t i = 0; i < G_N_ELEMENTS(jumps_only); i++) {
		section = plt_section(finder, jumps_only[i]);
		if (section)
			add_frameless(finder, section->sh_addr,
				      section->sh_size, 0);
	}
}

static void find_start_up(struct finder *finder)
{
	uint64_t entry = finder->file->header.e_entry;
	g_autoptr(GBytes) bytes =
		elf_file_copy_loaded(finder->file, entry, MAX_ENTRY_BYTES);
	struct code code = code_of(bytes), endbr = CODE(X86_ENDBR64);
	size_t first = has_at(code, 0, endbr) ? endbr.size : 0;

	for (size_t i = 0; i < G_N_ELEMENTS(start_ups); i++) {
		const struct start_up *known = &start_ups[i];
		size_t last = search(code, first, known->last);

		if (known->machine == finder->machine &&
		    has_at(code, first, known->first) && last < code.size)
			add_span(finder, entry,
				 last + known->last.size + known->operand_bytes,
				 (struct jstack_rule){
					 .kind = JSTACK_RULE_ROOT });
	}
}

static void find_idiom(struct finder *finder, uint64_t addr, struct code text,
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

/* The length of "call *X; mov RESULT, ARGUMENT" after its call, if it ends at @at. */
static size_t x86_result_move(const uint8_t *at)
{
	size_t size = at[-3] == 0x48 ? 3 : 2; /* REX.W */
	const uint8_t *move = at - size;
	bool plain = move[-2] == 0xff && (move[-1] & 0x38) == 0x10;
	bool displaced = move[-3] == 0xff && (move[-2] & 0xf8) == 0x50;

	return at[-2] == 0x89 && at[-1] == 0xc7 && (plain || displaced) ? size :
									  0;
}

/* Is there a direct call at @at, which is @addr, to @target? */
static bool calls(const struct finder *finder, const uint8_t *at, uint64_t addr,
		  uint64_t target)
{
	uint32_t word;

	if (finder->machine == EM_X86_64) {
		memcpy(&word, at + 1, 4);
		return *at == 0xe8 && word == (uint32_t)(target - addr - 5);
	}
	memcpy(&word, at, 4);
	return !(addr % 4) &&
	       word == (0x94000000 | ((target - addr) / 4 & 0x3ffffff));
}

/*
 * musl starts threads with pthread_exit(function()), and programs with
 * exit(main()). Such code never returns, so it gives no sign of its caller.
 */
static void find_musl_root(struct finder *finder, uint64_t addr,
			   struct code text, const char *exit)
{
	const struct jstack_rule root = { .kind = JSTACK_RULE_ROOT };
	const uint8_t *bytes = (const uint8_t *)text.bytes;
	uint64_t target;

	if (!symbols_find(finder->symbols, exit, &target))
		return;
	for (size_t at = 8; at + 8 <= text.size; at++) {
		size_t move;

		if (!calls(finder, bytes + at, addr + at, target))
			continue;
		move = x86_result_move(bytes + at);
		if (finder->machine == EM_X86_64 && move)
			add_span(finder, addr + at - move - 1, move + 6, root);
		else if (finder->machine == EM_AARCH64 &&
			 has_at(text, at - 2,
				(struct code)CODE("\x3f\xd6"))) /* blr */
			add_span(finder, addr + at - 4, 8, root);
	}
}

static void find_idioms(struct finder *finder)
{
	const Elf64_Phdr *segment =
		elf_file_segment(finder->file, PT_LOAD, PF_X);
	g_autoptr(GBytes) text = NULL;

	/* That leaves musl, the vDSO, loaders and static programs. */
	if (!segment || elf_file_needs_libraries(finder->file))
		return;
	text = elf_file_copy_loaded(finder->file, segment->p_vaddr,
				    MAX_SEARCHED_BYTES);
	for (size_t i = 0; i < G_N_ELEMENTS(idioms); i++)
		if (idioms[i].machine == finder->machine)
			find_idiom(finder, segment->p_vaddr, code_of(text),
				   &idioms[i]);
	if (symbols_are_musls(finder->symbols)) {
		find_musl_root(finder, segment->p_vaddr, code_of(text), "exit");
		find_musl_root(finder, segment->p_vaddr, code_of(text),
			       "pthread_exit");
	}
}

static gint compare_spans(gconstpointer a, gconstpointer b)
{
	const struct span *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

GBytes *known_code_find(const struct elf_file *file,
			const struct symbols *symbols, uint64_t base)
{
	struct finder finder = {
		.file = file,
		.symbols = symbols,
		.machine = file->header.e_machine,
		.base = base,
		.spans = g_array_new(FALSE, FALSE, sizeof(struct span)),
	};
	size_t size;

	find_start_up(&finder);
	find_idioms(&finder);
	find_plts(&finder);
	g_array_sort(finder.spans, compare_spans);
	size = finder.spans->len * sizeof(struct span);
	return g_bytes_new_take(g_array_free(finder.spans, FALSE), size);
}

/* Moves the old rows into @set in bulk, since spans are few and rows many. */
void known_code_apply(GBytes *known, struct rule_set *set)
{
	g_autoptr(GArray) old = set->rows;
	const struct jstack_row *rows = (void *)old->data;
	uint32_t done = 0;
	guint next = 0;

	set->rows = g_array_sized_new(FALSE, FALSE, sizeof(*rows), old->len);
	for (EACH_IN(struct span, span, known)) {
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
