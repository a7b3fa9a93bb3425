// SPDX-License-Identifier: GPL-2.0
/* Steps through a method's bytecodes, as HotSpot has rewritten them. */
#include "hotspot/bytecodes.h"

enum opcode {
	ISTORE = 54,
	ISTORE_0 = 59,
	ASTORE_3 = 78,
	IINC = 132,
	TABLESWITCH = 170,
	LOOKUPSWITCH = 171,
	WIDE = 196,
	FAST_LINEARSWITCH = 228,
	FAST_BINARYSWITCH = 229,
};

/* clang-format off */
/*
 * From 203 these are HotSpot's own, the same from JDK 8 on. One that stands for
 * a pair leaves the second in place. 202, a breakpoint, hides what was there.
 */
static const char lengths[] =
	"1111111111111111" "2323322222111111" "1111111111111111" "1111112222211111"
	"1111111111111111" "1111111111111111" "1111111111111111" "1111111111111111"
	"1111311111111111" "1111111113333333" "3333333332001111" "1133333335532311"
	"3311043355033333" "3333333333331111" "2223002313331200" "0000000000000000";
/* clang-format on */

/* Big-endian; 0 past the end. */
static uint32_t operand(const uint8_t *code, size_t size, size_t at,
			size_t width)
{
	uint32_t value = 0;

	for (size_t i = at; i < at + width && i < size; i++)
		value = value << 8 | code[i];
	return value;
}

/* 0 if it is not known. */
static size_t length_at(const uint8_t *code, size_t size, size_t at)
{
	size_t table = (at + 4) &
		       ~3UL; /* a switch's, which starts with the default */
	uint32_t first = operand(code, size, table + 4, 4);

	switch (code[at]) {
	case WIDE:
		return operand(code, size, at + 1, 1) == IINC ? 6 : 4;
	case TABLESWITCH:
		return table - at + 16 +
		       4UL * (operand(code, size, table + 8, 4) - first);
	case LOOKUPSWITCH:
	case FAST_LINEARSWITCH:
	case FAST_BINARYSWITCH:
		return table - at + 8 + 8UL * first;
	default:
		return lengths[code[at]] - '0';
	}
}

static bool decode_store(const uint8_t *code, size_t size, size_t at,
			 unsigned int *slot, enum slot_kind *kind)
{
	bool wide = code[at] == WIDE;
	unsigned int opcode = operand(code, size, at + wide, 1);

	if (opcode < ISTORE || opcode > ASTORE_3)
		return false;
	if (opcode < ISTORE_0) {
		*kind = opcode - ISTORE;
		*slot = operand(code, size, at + wide + 1, 1 + wide);
	} else {
		*kind = (opcode - ISTORE_0) / 4;
		*slot = (opcode - ISTORE_0) % 4;
	}
	return true;
}

bool bytecodes_keep_kind(const uint8_t *code, size_t size, unsigned int slot,
			 enum slot_kind kind)
{
	size_t at = 0;

	while (at < size) {
		size_t length = length_at(code, size, at);
		enum slot_kind stored;
		unsigned int to;

		if (!length)
			return false;
		if (decode_store(code, size, at, &to, &stored) &&
		    (to != slot || stored != kind) &&
		    to < slot + slot_width(kind) &&
		    slot < to + slot_width(stored))
			return false;
		at += length;
	}
	return at == size;
}
