/*
 * key.c
 *		Chooses how a key becomes words, and makes the words of by-reference types.
 *
 * The words 0 and PG_UINT64_MAX belong to NULL.  Only 64-bit integers and
 * images, which have no value to spare, share them.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/pg_locale.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "values/key.h"
#include "values/numeric_word.h"

StaticAssertDecl(sizeof(Datum) == sizeof(uint64), "topn needs a 64-bit platform");

#define WHOLE_VALUE (-1)

/* The content of a by-reference value. */
typedef struct Bytes
{
	const char *data;
	Size length;
	void *detoasted; /* to be freed, unless NULL */
} Bytes;

/* We know an ordering by its B-tree comparison function, whatever its operators are called. */
static Oid
comparison_function(Oid sortop)
{
	Oid family;
	Oid type;
	Oid function;
	OrderingStrategy strategy;

	if (!get_ordering_op_properties(sortop, &family, &type, &strategy))
		elog(ERROR, "operator %u is not a valid ordering operator", sortop);
	function = get_opfamily_proc(family, type, type, BTORDER_PROC);
	if (!OidIsValid(function))
		elog(ERROR, "missing support function %d(%u,%u) in opfamily %u", BTORDER_PROC, type, type,
			 family);
	return function;
}

static void
use_integer(Key *key, int size, bool is_signed)
{
	int bits = size * BITS_PER_BYTE;

	key->kind = KEY_INTEGER;
	key->inexact_mask = 0;
	key->value_mask = PG_UINT64_MAX >> (64 - bits);
	key->flip = is_signed ? UINT64CONST(1) << (bits - 1) : 0;
	if (bits < 64)
		key->flip |= KEY_SIGN; /* keeps clear of the words of NULL */
	else
		key->null_is_exact = false;
}

static void
use_bytes(Key *key, KeyKind kind, int16 typlen)
{
	key->kind = kind;
	key->typlen = typlen;
}

static void
use_float(Key *key, KeyKind kind)
{
	key->kind = kind;
	key->inexact_mask = 0;
}

static void
use_opaque(Key *key)
{
	*key = (Key){.kind = KEY_OPAQUE, .inexact_mask = KEY_INEXACT, .null_is_exact = true};
}

static bool
is_text_comparison(Oid function)
{
	return function == F_BTTEXTCMP || function == F_BPCHARCMP;
}

/* Sets up the words of an ascending key. */
static void
choose_kind(Key *key, Oid function, Oid collation)
{
	use_opaque(key);
	key->blank_padded = function == F_BPCHARCMP;
	switch (function)
	{
		case F_BTBOOLCMP:
		case F_BTCHARCMP:
			use_integer(key, 1, false);
			break;
		case F_BTINT2CMP:
			use_integer(key, 2, true);
			break;
		case F_BTINT4CMP:
		case F_DATE_CMP:
			use_integer(key, 4, true);
			break;
		case F_BTOIDCMP:
			use_integer(key, 4, false);
			break;
		case F_BTINT8CMP:
		case F_CASH_CMP:
		case F_TIME_CMP:
		case F_TIMESTAMP_CMP:
		case F_TIMESTAMPTZ_CMP:
			use_integer(key, 8, true);
			break;
		case F_BTFLOAT4CMP:
			use_float(key, KEY_FLOAT4);
			break;
		case F_BTFLOAT8CMP:
			use_float(key, KEY_FLOAT8);
			break;
		case F_NUMERIC_CMP:
			key->kind = KEY_NUMERIC;
			key->typlen = -1;
			break;
		case F_INTERVAL_CMP:
			key->kind = KEY_INTERVAL;
			break;
		case F_UUID_CMP:
			use_bytes(key, KEY_BYTES, UUID_LEN);
			break;
		case F_BYTEACMP:
			use_bytes(key, KEY_BYTES, -1);
			break;
		default:
			if (is_text_comparison(function) && OidIsValid(collation) && collation_is_c(collation))
				use_bytes(key, KEY_BYTES, -1);
			break;
	}
}

static void
prepare_sort_support(SortSupport support, Oid sortop, Oid collation, bool abbreviate)
{
	support->ssup_cxt = CurrentMemoryContext;
	support->ssup_collation = collation;
	support->abbreviate = abbreviate;
	PrepareSortSupportFromOrderingOp(sortop, support);
}

static MemoryContext
create_scratch(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "topn key", ALLOCSET_DEFAULT_SIZES);
}

KeyKind
key_order_kind(Oid sortop, Oid collation)
{
	Key key;

	choose_kind(&key, comparison_function(sortop), collation);
	return key.kind;
}

void
key_init_order(Key *key, Oid sortop, Oid collation, bool nulls_first)
{
	choose_kind(key, comparison_function(sortop), collation);
	prepare_sort_support(&key->order, sortop, collation, false);
	if (key->order.ssup_reverse)
		key->flip = ~key->flip;
	key->null_word = nulls_first ? 0 : PG_UINT64_MAX;
	key->abbreviable = key->kind == KEY_OPAQUE ? sortop : InvalidOid;
}

void
key_try_abbreviation(Key *key)
{
	if (!OidIsValid(key->abbreviable))
		return;
	key->abbreviation = palloc0(sizeof(SortSupportData));
	prepare_sort_support(key->abbreviation, key->abbreviable, key->order.ssup_collation, true);
	key->abbreviable = InvalidOid;
	if (key->abbreviation->abbrev_converter != NULL &&
		key->abbreviation->comparator == ssup_datum_unsigned_cmp)
	{
		key->kind = KEY_ABBREVIATED;
		key->scratch = create_scratch();
	}
}

void
key_init_equality(Key *key, Oid sortop, Oid eqop, Oid collation)
{
	Oid function = comparison_function(sortop);
	Oid hash;

	key_init_order(key, sortop, collation, true);
	key->abbreviable = InvalidOid;
	if (key->inexact_mask == 0 || key->kind == KEY_INTERVAL)
		return;
	if (key->kind == KEY_BYTES)
		key->kind = KEY_HASHED_BYTES;
	else if (is_text_comparison(function) && get_collation_isdeterministic(collation))
		use_bytes(key, KEY_HASHED_BYTES, -1);
	else if (function == F_ENUM_CMP)
		use_integer(key, sizeof(Oid), false);
	else if (OidIsValid(eqop) && get_op_hash_functions(eqop, &hash, NULL))
	{
		/* numeric keeps its exact words, and hashes the longer values */
		if (key->kind != KEY_NUMERIC)
			key->kind = KEY_HASHED;
		key->hash = palloc(sizeof(FmgrInfo));
		fmgr_info(hash, key->hash);
		key->scratch = create_scratch();
	}
}

void
key_init_image(Key *key, int16 typlen, bool typbyval)
{
	use_opaque(key);
	if (typbyval)
		use_integer(key, typlen, true);
	else
		use_bytes(key, KEY_HASHED_BYTES, typlen);
}

void
key_init_image_order(Key *key, int16 typlen, bool typbyval)
{
	key_init_image(key, typlen, typbyval);
	if (!typbyval)
		key->kind = KEY_BYTES;
}

/* Of a toasted value, this may give no more than the bytes that are wanted. */
static pg_attribute_always_inline Bytes
open_bytes(const Key *key, Datum value, int32 wanted)
{
	Bytes bytes = {DatumGetPointer(value), key->typlen, NULL};

	if (key->typlen == -1)
	{
		struct varlena *varlena = (struct varlena *) DatumGetPointer(value);

		if (unlikely(VARATT_IS_EXTERNAL(varlena) || VARATT_IS_COMPRESSED(varlena)))
			varlena = bytes.detoasted = wanted == WHOLE_VALUE
											? pg_detoast_datum_packed(varlena)
											: pg_detoast_datum_slice(varlena, 0, wanted);
		bytes.data = VARDATA_ANY(varlena);
		bytes.length = VARSIZE_ANY_EXHDR(varlena);
		while (key->blank_padded && bytes.length > 0 && bytes.data[bytes.length - 1] == ' ')
			bytes.length--;
	}
	else if (unlikely(key->typlen == -2))
		bytes.length = strlen(bytes.data);
	return bytes;
}

static inline void
close_bytes(Bytes bytes)
{
	if (unlikely(bytes.detoasted != NULL))
		pfree(bytes.detoasted);
}

static inline uint64
inexact_word(uint64 bits)
{
	return (bits & ~UINT64CONST(2)) | KEY_INEXACT;
}

/* The last byte grows with the length, so a string sorts before its extensions. */
static inline uint64
prefix_word(const char *data, Size length)
{
	uint64 word = 2 * (length + 1);

	if (length > KEY_PREFIX_BYTES)
		return (pg_ntoh64(key_load_word(data)) & ~UINT64CONST(0xFF)) | 0x80 | KEY_INEXACT;
	for (Size i = 0; i < length; i++)
		word |= (uint64) (uint8) data[i] << (BITS_PER_BYTE * (KEY_PREFIX_BYTES - i));
	return word;
}

static inline uint64
absorb_word(uint64 hash, const char *data)
{
	return key_mix(hash + key_load_word(data));
}

/* Inline and eight bytes a step: hash_bytes_extended() would cost as much as the rest of a row. */
static inline uint64
hashed_word(const char *data, Size length)
{
	uint64 hash = length * UINT64CONST(0x9E3779B97F4A7C15);

	if (length <= KEY_PREFIX_BYTES)
		return prefix_word(data, length);
	for (Size i = 0; i + sizeof(uint64) < length; i += sizeof(uint64))
		hash = absorb_word(hash, data + i);
	return inexact_word(absorb_word(hash, data + length - sizeof(uint64)));
}

/* Intervals compare by their length, with months of 30 days.  That is exact up to 73,000 years. */
static inline uint64
interval_word(Datum value)
{
	const Interval *interval = DatumGetIntervalP(value);
	const int64 limit = INT64CONST(1) << 61;
	int128 length =
		(int128) ((int64) interval->month * DAYS_PER_MONTH + interval->day) * USECS_PER_DAY +
		interval->time;

	if (unlikely(length <= -limit || length >= limit))
		return length < 0 ? KEY_SIGN - 2 * limit - KEY_INEXACT : KEY_SIGN + 2 * limit + KEY_INEXACT;
	return KEY_SIGN + 2 * (uint64) length;
}

static uint64
word_from_type(Key *key, Datum value)
{
	MemoryContext caller = MemoryContextSwitchTo(key->scratch);
	uint64 bits;

	if (key->hash != NULL)
		bits =
			(uint64) DatumGetUInt32(FunctionCall1Coll(key->hash, key->order.ssup_collation, value))
			<< 32;
	else
		bits = key->abbreviation->abbrev_converter(value, key->abbreviation);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(key->scratch);
	return inexact_word(bits);
}

/* Callers pass a constant kind, so that each gets a loop without the tests. */
static pg_attribute_always_inline uint64
word_from_bytes(Key *key, KeyKind kind, Datum value)
{
	Bytes bytes = open_bytes(
		key, value, kind == KEY_BYTES && !key->blank_padded ? sizeof(uint64) : WHOLE_VALUE);
	uint64 word;

	if (kind == KEY_HASHED_BYTES)
		word = hashed_word(bytes.data, bytes.length);
	else if (kind == KEY_BYTES)
		word = prefix_word(bytes.data, bytes.length);
	else
	{
		word = numeric_word(bytes.data, bytes.length);
		if (key->hash != NULL && (word & KEY_INEXACT))
			word = word_from_type(key, value);
	}
	close_bytes(bytes);
	return word ^ key->flip;
}

uint64
key_word_by_reference(Key *key, Datum value)
{
	switch (key->kind)
	{
		case KEY_NUMERIC:
		case KEY_BYTES:
		case KEY_HASHED_BYTES:
			return word_from_bytes(key, key->kind, value);
		case KEY_INTERVAL:
			return interval_word(value) ^ key->flip;
		case KEY_ABBREVIATED:
		case KEY_HASHED:
			return word_from_type(key, value) ^ key->flip;
		default:
			return (KEY_SIGN | KEY_INEXACT) ^ key->flip;
	}
}

/* For KEY_BYTES values that share their first depth bytes: the word of the rest. */
uint64
key_word_at_depth(Key *key, Datum value, int depth)
{
	Bytes bytes = open_bytes(key, value, WHOLE_VALUE);
	uint64 word = prefix_word(bytes.data + depth, bytes.length - depth);

	close_bytes(bytes);
	return word ^ key->flip;
}

void
key_words(Key *key, const Datum *values, const bool *isnull, int count, uint64 *words)
{
	const bool has_nulls = any_marked(isnull, count);
	const uint64 null_word = key->null_word;
	const uint64 mask = key->value_mask;
	const uint64 flip = key->flip;

#define FILL_WORDS(word)                                                                           \
	do                                                                                             \
	{                                                                                              \
		if (has_nulls)                                                                             \
			for (int i = 0; i < count; i++)                                                        \
				words[i] = isnull[i] ? null_word : (word);                                         \
		else                                                                                       \
			for (int i = 0; i < count; i++)                                                        \
				words[i] = (word);                                                                 \
	} while (0)

	switch (key->kind)
	{
		case KEY_INTEGER:
			FILL_WORDS(key_integer_word(values[i], mask, flip));
			break;
		case KEY_FLOAT8:
			FILL_WORDS(key_float_bits(DatumGetFloat8(values[i])) ^ flip);
			break;
		case KEY_NUMERIC:
			FILL_WORDS(word_from_bytes(key, KEY_NUMERIC, values[i]));
			break;
		case KEY_INTERVAL:
			FILL_WORDS(interval_word(values[i]) ^ flip);
			break;
		case KEY_HASHED_BYTES:
			FILL_WORDS(word_from_bytes(key, KEY_HASHED_BYTES, values[i]));
			break;
		default:
			FILL_WORDS(key_word(key, values[i], false));
			break;
	}
#undef FILL_WORDS
}

int
key_compare_bytes(const Key *key, Datum a, Datum b)
{
	Bytes left = open_bytes(key, a, WHOLE_VALUE);
	Bytes right = open_bytes(key, b, WHOLE_VALUE);
	int result = memcmp(left.data, right.data, Min(left.length, right.length));

	close_bytes(left);
	close_bytes(right);
	return result != 0 ? result : key_compare_words(left.length, right.length);
}

#define ST_SORT key_sort_words
#define ST_ELEMENT_TYPE uint64
#define ST_COMPARE(a, b) key_compare_words(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE
#define ST_DEFINE
#include "lib/sort_template.h"
