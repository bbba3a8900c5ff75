/*
 * numeric_word.h
 *		The key word of a numeric.
 *
 * SortSupport's abbreviation copies each value and cannot tell when it is
 * exact, so we read the stored form, which pg_upgrade keeps stable: a 16-bit
 * header, in the long form a 16-bit weight, then digits in base 10000 with no
 * zeros at either end.  Four digits fit, which makes amounts and ids exact.
 */
#ifndef TOPN_NUMERIC_WORD_H
#define TOPN_NUMERIC_WORD_H

#include "values/key.h"

#define HEADER_FORM 0xC000
#define HEADER_LONG_NEGATIVE 0x4000
#define HEADER_SHORT 0x8000
#define HEADER_SHORT_NEGATIVE 0x2000
#define HEADER_SHORT_SCALE 0x1F80
#define HEADER_SHORT_SCALE_SHIFT 7
#define HEADER_SHORT_WEIGHT 0x003F
#define HEADER_SHORT_WEIGHT_SIGN 0x0040
#define HEADER_SPECIAL 0xC000
#define HEADER_INFINITY 0xD000
#define HEADER_MINUS_INFINITY 0xF000

#define WORD_DIGITS 4
#define DIGIT_BITS 14
#define WORD_MAX_WEIGHT 15

static inline uint16
numeric_field(const char *data, Size position)
{
	uint16 field;

	memcpy(&field, data + position * sizeof(field), sizeof(field));
	return field;
}

/*
 * The count digits that follow a field, as a number in some base.  Their count is from 1 to
 * WORD_DIGITS and varies unpredictably, so we load four fields that exist, and mask the repeats.
 */
static pg_attribute_always_inline uint64
numeric_digits(const char *field, Size count, uint64 base)
{
	static const uint16 masks[WORD_DIGITS + 1][WORD_DIGITS] = {
		[2] = {0, 0, PG_UINT16_MAX},
		[3] = {0, PG_UINT16_MAX, PG_UINT16_MAX},
		[4] = {PG_UINT16_MAX, PG_UINT16_MAX, PG_UINT16_MAX}};

	Assert(count >= 1 && count <= WORD_DIGITS);
	return (numeric_field(field, 1) & masks[count][0]) * base * base * base +
		   (numeric_field(field, count / 2) & masks[count][1]) * base * base +
		   (numeric_field(field, count - 1) & masks[count][2]) * base + numeric_field(field, count);
}

/* data follows the varlena header, and need not be aligned. */
static inline uint64
numeric_word(const char *data, Size length)
{
	Size nfields = length / sizeof(uint16);
	uint16 header = numeric_field(data, 0);
	Size first_digit = 1;
	uint64 magnitude = 0;
	bool negative;
	int weight;

	if (likely((header & HEADER_FORM) == HEADER_SHORT))
	{
		negative = header & HEADER_SHORT_NEGATIVE;
		weight = (header & HEADER_SHORT_WEIGHT) - (header & HEADER_SHORT_WEIGHT_SIGN);
	}
	else if ((header & HEADER_FORM) != HEADER_SPECIAL)
	{
		negative = header & HEADER_LONG_NEGATIVE;
		weight = (int16) numeric_field(data, first_digit++);
	}
	else if (header == HEADER_MINUS_INFINITY)
		return 2;
	else
		return header == HEADER_INFINITY ? PG_UINT64_MAX - 3 : PG_UINT64_MAX - 1;

	if (nfields == first_digit)
		return KEY_SIGN; /* zero */
	if (unlikely(weight < -WORD_MAX_WEIGHT))
		magnitude = KEY_INEXACT;
	else if (unlikely(weight > WORD_MAX_WEIGHT))
		magnitude = (KEY_SIGN >> 1) | KEY_INEXACT;
	else
	{
		const Size count = Min(nfields - first_digit, WORD_DIGITS);

		magnitude =
			(uint64) (weight + WORD_MAX_WEIGHT) << WORD_DIGITS * DIGIT_BITS |
			numeric_digits(data + (first_digit - 1) * sizeof(uint16), count, 1 << DIGIT_BITS)
				<< (WORD_DIGITS - count) * DIGIT_BITS;
		magnitude = magnitude << 1 | (nfields > first_digit + WORD_DIGITS);
	}
	return negative ? KEY_SIGN - magnitude : KEY_SIGN + magnitude;
}

#endif /* TOPN_NUMERIC_WORD_H */
