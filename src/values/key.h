/*
 * key.h
 *		Turns the values of a group or order key into 64-bit words.
 *
 * Equal values have equal words.  For a key made by key_init_order(), a
 * smaller word also means an earlier value, with direction and NULL placement
 * applied.  Equal words prove equal values only if key_word_is_exact() says so;
 * otherwise key_compare() decides.  A type about which we know nothing has one
 * inexact word for all its values, so callers need no special case for it.
 */
#ifndef TOPN_KEY_H
#define TOPN_KEY_H

#include <math.h>

#include "fmgr.h"
#include "utils/sortsupport.h"

#include "values/batch.h"

typedef enum KeyKind
{
	KEY_INTEGER,
	KEY_FLOAT8,
	KEY_FLOAT4,
	KEY_NUMERIC,
	KEY_INTERVAL,
	KEY_BYTES,		  /* ordered as by memcmp(); the word is a prefix */
	KEY_HASHED_BYTES, /* equal as by memcmp() */
	KEY_ABBREVIATED,  /* the word is SortSupport's abbreviation */
	KEY_HASHED,		  /* the word comes from the type's hash function */
	KEY_OPAQUE
} KeyKind;

typedef struct Key
{
	KeyKind kind;
	uint64 value_mask;	 /* KEY_INTEGER: the bits of the Datum that count */
	uint64 flip;		 /* XORed into a word, for the sign and the direction */
	uint64 inexact_mask; /* KEY_INEXACT, or 0 if the kind is always exact */
	uint64 null_word;
	bool null_is_exact; /* false if a value shares the word of NULL */
	int16 typlen;		/* as in pg_type if we know that values are bytes, else 0 */
	bool blank_padded;	/* bytes: trailing spaces do not count */
	Oid abbreviable;	/* the sort operator, if the key may yet get abbreviations */
	SortSupportData order;
	SortSupport abbreviation;
	FmgrInfo *hash;
	MemoryContext scratch; /* for what abbreviation and hash leak */
} Key;

#define KEY_INEXACT UINT64CONST(1)
#define KEY_SIGN (UINT64CONST(1) << 63)

/* A word of KEY_BYTES holds this many bytes, and then their number. */
#define KEY_PREFIX_BYTES 7

/* Orders values by sortop.  What a key needs is allocated in the current context. */
extern void key_init_order(Key *key, Oid sortop, Oid collation, bool nulls_first);

/* Gives an opaque key words, if it can.  They cost too much unless it is sorted on. */
extern void key_try_abbreviation(Key *key);

/* Brings equal values together, in an order of its own.  eqop is invalid if it cannot hash. */
extern void key_init_equality(Key *key, Oid sortop, Oid eqop, Oid collation);

/* Brings identical values together.  This needs no operator, but may separate equal values. */
extern void key_init_image(Key *key, int16 typlen, bool typbyval);

/*
 * Orders values by their bytes, which needs no operator and tells all but identical values apart.
 */
extern void key_init_image_order(Key *key, int16 typlen, bool typbyval);

/* The kind that key_init_order() would choose. */
extern KeyKind key_order_kind(Oid sortop, Oid collation);

extern uint64 key_word_by_reference(Key *key, Datum value);
extern uint64 key_word_at_depth(Key *key, Datum value, int depth);
extern void key_words(Key *key, const Datum *values, const bool *isnull, int count, uint64 *words);
extern void key_sort_words(uint64 *data, size_t n);
extern int key_compare_bytes(const Key *key, Datum a, Datum b);

static inline uint64
key_float_bits(double value)
{
	uint64 bits;

	/* In older C libraries, isnan() is a call. */
	if (unlikely(__builtin_isnan(value)))
		return PG_UINT64_MAX - 1;
	value += 0.0; /* turns -0 into 0 */
	memcpy(&bits, &value, sizeof(bits));
	return bits ^ ((uint64) ((int64) bits >> 63) | KEY_SIGN);
}

static inline uint64
key_integer_word(Datum value, uint64 mask, uint64 flip)
{
	return (value & mask) ^ flip;
}

static inline uint64
key_word(Key *key, Datum value, bool isnull)
{
	if (isnull)
		return key->null_word;
	if (key->kind == KEY_INTEGER)
		return key_integer_word(value, key->value_mask, key->flip);
	if (key->kind == KEY_FLOAT8)
		return key_float_bits(DatumGetFloat8(value)) ^ key->flip;
	if (key->kind == KEY_FLOAT4)
		return key_float_bits(DatumGetFloat4(value)) ^ key->flip;
	return key_word_by_reference(key, value);
}

static inline bool
key_word_is_exact(const Key *key, uint64 word)
{
	if (word == key->null_word)
		return key->null_is_exact;
	return ((word ^ key->flip) & key->inexact_mask) == 0;
}

/* Is a word made of a few bytes of its value, with no call of the type's own functions? */
static inline bool
key_words_are_cheap(const Key *key)
{
	return key->kind <= KEY_INTERVAL;
}

static inline int
key_compare_words(uint64 a, uint64 b)
{
	return (a > b) - (a < b);
}

/* Negative if a comes first.  For keys that only group, use it on equal words alone. */
static inline int
key_compare(Key *key, Datum a, bool a_isnull, Datum b, bool b_isnull)
{
	if (a_isnull || b_isnull)
		return key->null_word == 0 ? b_isnull - a_isnull : a_isnull - b_isnull;
	if (key->inexact_mask == 0)
		return key_compare_words(key_word(key, a, false), key_word(key, b, false));
	if (key->kind == KEY_BYTES || key->kind == KEY_HASHED_BYTES)
		return key->flip ? key_compare_bytes(key, b, a) : key_compare_bytes(key, a, b);
	return ApplySortComparator(a, false, b, false, &key->order);
}

static inline uint64
key_load_word(const char *data)
{
	uint64 word;

	memcpy(&word, data, sizeof(word));
	return word;
}

/* Are two values of at least a word's length made of the same bytes?  False if unsure. */
static inline bool
key_bytes_are_identical(int length, const char *left, const char *right)
{
	uint64 difference = 0;

	/* The first byte of a short varlena is its length.  That of a TOAST pointer reads as 0. */
	if (length == -1 && VARATT_IS_1B(left) && left[0] == right[0])
		length = VARSIZE_1B(left);
	if (length < (int) sizeof(uint64))
		return false;
	for (length -= sizeof(uint64); length > 0; length -= sizeof(uint64))
		difference |= key_load_word(left + length) ^ key_load_word(right + length);
	return (difference | (key_load_word(left) ^ key_load_word(right))) == 0;
}

/* The same as key_compare() == 0, but for equal values mostly without a call. */
static inline bool
key_equal(Key *key, NullableDatum a, NullableDatum b)
{
	if (a.isnull || b.isnull)
		return a.isnull == b.isnull;
	if (key->kind == KEY_INTEGER)
		return ((a.value ^ b.value) & key->value_mask) == 0;
	return key_bytes_are_identical(key->typlen, DatumGetPointer(a.value),
								   DatumGetPointer(b.value)) ||
		   key_compare(key, a.value, false, b.value, false) == 0;
}

/* Spreads the bits of a word, to choose a bucket or to combine the words of several keys. */
static inline uint64
key_mix(uint64 word)
{
	uint128 product = (uint128) word * UINT64CONST(0x9E3779B97F4A7C15);

	return (uint64) product ^ (uint64) (product >> 64);
}

#endif /* TOPN_KEY_H */
