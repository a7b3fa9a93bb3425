// SPDX-License-Identifier: GPL-2.0
#include "objdump.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

static GHashTable *insns; /* from a word to its struct a64_insn */

static uint32_t word_at(const struct blob *blob, uint64_t offset)
{
	uint32_t word;

	memcpy(&word, blob->code + offset, sizeof(word));
	return word;
}

const struct a64_insn *objdump_insn(const struct blob *blob, uint32_t offset)
{
	if (offset % 4 || blob->start + offset + 4 > blob->end)
		return NULL;
	return g_hash_table_lookup(insns,
				   GUINT_TO_POINTER(word_at(blob, offset)));
}

static struct operand parse_register(const char *text)
{
	static const char widths[] = "bhsdq";
	struct operand op = { OPERAND_REGISTER, NO_REGISTER, 8 };
	const char *width = strchr(widths, *text);

	if (g_str_has_prefix(text, "sp")) {
		op.reg = A64_SP;
	} else if (*text == 'x' || *text == 'w') {
		op.bytes = *text == 'x' ? 8 : 4;
		if (g_ascii_isdigit(text[1]))
			op.reg = atoi(text + 1);
		else
			op.kind = OPERAND_NUMBER; /* the zero register */
	} else if (*text && width && g_ascii_isdigit(text[1])) {
		op.bytes = 1 << (width - widths);
	} else {
		op.kind = OPERAND_OTHER;
	}
	return op;
}

/* "[sp]", "[sp, #-16]!", "[x1, x2, lsl #3]" or "[sp, #1, mul vl]" */
static struct operand parse_memory(const char *text)
{
	struct operand op = parse_register(text + 1);
	char *end = strpbrk(text, ",]");

	op.kind = OPERAND_MEMORY;
	if (g_str_has_prefix(end, ", #"))
		op.value = strtoull(end + 3, &end, 0);
	if (*end == ']')
		op.writes_back = end[1] == '!';
	else
		op.value = UNKNOWN;
	return op;
}

static struct operand parse_operand(const char *text, uint64_t pc)
{
	if (*text == '[')
		return parse_memory(text);
	if (*text == '#')
		return (struct operand){ OPERAND_NUMBER, NO_REGISTER,
					 .value = strtoull(text + 1, NULL, 0) };
	if (g_str_has_prefix(text, "0x"))
		return (struct operand){ OPERAND_LABEL, NO_REGISTER,
					 .value =
						 strtoull(text, NULL, 0) - pc };
	if (g_str_has_prefix(text, "lsl #"))
		return (struct operand){ OPERAND_SHIFT, NO_REGISTER,
					 .value = strtoull(text + 5, NULL, 0) };
	return parse_register(text);
}

static const char *next_operand(const char *text)
{
	if (*text == '[' || *text == '{')
		text = strpbrk(text, "]}");
	text = strchr(text, ',');
	return text ? text + 2 : "";
}

/* "   1c:\tstp\tx29, x30, [sp, #16]" */
static void parse_line(char *line, const GArray *words)
{
	char *text;
	uint64_t pc = strtoull(line, &text, 16);
	struct a64_insn *insn;
	const char *operands;

	if (!g_str_has_prefix(text, ":\t") || pc / 4 >= words->len)
		return;
	insn = g_hash_table_lookup(insns, GUINT_TO_POINTER(g_array_index(
						  words, uint32_t, pc / 4)));
	text = g_strchomp(g_strdelimit(text + 2, "\t", ' '));
	insn->text = g_strdup(text);
	operands = strchr(insn->text, ' ') ? strchr(insn->text, ' ') + 1 : "";
	*strchrnul(text, ' ') = '\0';
	insn->mnemonic = g_intern_string(text);
	for (unsigned int i = 0; i < MAX_OPERANDS; i++) {
		insn->operands[i] = parse_operand(operands, pc);
		operands = next_operand(operands);
	}
	/* ADRP counts from the start of its page. */
	if (!strcmp(text, "adrp"))
		insn->operands[1].value += pc % 4096;
}

static void disassemble(const GArray *words)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL, *listing = NULL;
	int fd = g_file_open_tmp(NULL, &path, &error), status;
	char *command[] = {
		"aarch64-linux-gnu-objdump", "-Dz", "-bbinary", "-maarch64",
		"--no-show-raw-insn",	     path,  NULL
	};
	char *rest;

	if (fd < 0 || close(fd) ||
	    !g_file_set_contents(path, words->data, words->len * 4L, &error) ||
	    !g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
			  &listing, NULL, &status, &error) ||
	    unlink(path) || !g_spawn_check_wait_status(status, &error))
		errx(2, "%s: %s", command[0],
		     error ? error->message : g_strerror(errno));
	for (rest = listing; rest;)
		parse_line(strsep(&rest, "\n"), words);
}

void objdump_prepare(const struct cache *cache)
{
	g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));

	insns = insns ?: g_hash_table_new(NULL, NULL);
	for (unsigned int i = 0; i < cache->blobs->len; i++) {
		const struct blob *blob =
			&g_array_index(cache->blobs, struct blob, i);

		for (uint64_t at = 0; blob->start + at + 4 <= blob->end;
		     at += 4) {
			uint32_t word = word_at(blob, at);

			if (objdump_insn(blob, at))
				continue;
			g_hash_table_insert(insns, GUINT_TO_POINTER(word),
					    g_new0(struct a64_insn, 1));
			g_array_append_val(words, word);
		}
	}
	if (words->len)
		disassemble(words);
}
