/*
 * sum.c
 *		The kernels of sum() and avg() over integers and numerics.
 *
 * A sum is a 128-bit integer that counts units of the smallest digit seen so far.  Digits are those
 * of the stored form, in base 10000.  After 12.5 and 0.00007 it is 1250007000 with two fractional
 * digits.  The display scale is the greatest among the inputs, as in the server.
 *
 * What does not fit that is added to a real numeric by the server's own arithmetic: NaN, the
 * infinities, values with very many digits, and the sum itself if it is about to overflow.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "aggregate/kernel.h"
#include "values/numeric_word.h"
#include "values/value_type.h"

#define DIGIT_BASE 10000
#define DECIMALS_PER_DIGIT 4

/* A value has at most this many digits, and so stays below 2^120. */
#define MAX_DIGITS 9

/* And a sum that is below 2^126 can take one more such value. */
#define SUM_BITS 126

/* Nor can an int128 have more digits than this. */
#define MAX_SUM_DIGITS 10

typedef struct SumState
{
	int128 sum;
	int64 count;
	int32 fraction_digits;
	int32 scale;
	Datum rest; /* a numeric, or zero */
} SumState;

static const ValueType numeric_type = {NUMERICOID, -1, false};

#define MAX_NUMERIC_SIZE (VARHDRSZ + (1 + MAX_SUM_DIGITS) * sizeof(uint16))

/* Gives the 128-bit part of a sum as a numeric, written to room of that size. */
static inline Datum
write_numeric(const SumState *state, void *room)
{
	uint128 wide = state->sum < 0 ? -(uint128) state->sum : (uint128) state->sum;
	uint16 *fields = (uint16 *) VARDATA(room);
	uint16 digits[MAX_SUM_DIGITS]; /* least first */
	int count = 0;
	int first = 0;
	int weight;

	for (; unlikely(wide > PG_UINT64_MAX); wide /= DIGIT_BASE)
		digits[count++] = wide % DIGIT_BASE;
	for (uint64 narrow = wide; narrow > 0; narrow /= DIGIT_BASE)
		digits[count++] = narrow % DIGIT_BASE;
	while (first < count && digits[first] == 0)
		first++;

	weight = count > 0 ? count - 1 - state->fraction_digits : 0;
	fields[0] = HEADER_SHORT | (state->sum < 0 ? HEADER_SHORT_NEGATIVE : 0) |
				state->scale << HEADER_SHORT_SCALE_SHIFT |
				(weight & (HEADER_SHORT_WEIGHT | HEADER_SHORT_WEIGHT_SIGN));
	for (int d = count - 1; d >= first; d--)
		fields[count - d] = digits[d];
	SET_VARSIZE(room, VARHDRSZ + (1 + count - first) * sizeof(uint16));
	return PointerGetDatum(room);
}

static pg_noinline void
add_to_rest(Aggregate *agg, SumState *state, Datum value)
{
	if (state->rest != 0)
		value = DirectFunctionCall2(numeric_add, state->rest, value);
	value_replace_detoasted(&numeric_type, &state->rest, value, state_memory(agg));
}

static pg_noinline void
move_sum_to_rest(Aggregate *agg, SumState *state)
{
	add_to_rest(agg, state, write_numeric(state, palloc(MAX_NUMERIC_SIZE)));
	state->sum = 0;
}

static inline bool
exceeds_bits(int128 value, int bits)
{
	return (uint64) ((int64) (value >> bits) + 1) > 1;
}

static pg_noinline void
widen_fraction(Aggregate *agg, SumState *state, int fraction_digits)
{
	for (; state->fraction_digits < fraction_digits; state->fraction_digits++)
	{
		if (exceeds_bits(state->sum, SUM_BITS - DIGIT_BITS))
			move_sum_to_rest(agg, state);
		state->sum *= DIGIT_BASE;
	}
}

static pg_noinline void
add_numeric(Aggregate *agg, SumState *state, Datum value)
{
	const struct varlena *stored = (struct varlena *) DatumGetPointer(value);
	const char *data;
	uint16 header;
	int ndigits;
	int weight;
	int128 units = 0;

	if (unlikely(VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)))
		stored = PG_DETOAST_DATUM_PACKED(value);
	data = VARDATA_ANY(stored);
	header = numeric_field(data, 0);
	ndigits = (int) (VARSIZE_ANY_EXHDR(stored) / sizeof(uint16)) - 1;
	weight = (header & HEADER_SHORT_WEIGHT) - (header & HEADER_SHORT_WEIGHT_SIGN);
	if (unlikely((header & HEADER_FORM) != HEADER_SHORT || ndigits - 1 - weight >= MAX_DIGITS ||
				 weight + Max(state->fraction_digits, ndigits - 1 - weight) >= MAX_DIGITS))
	{
		add_to_rest(agg, state, PointerGetDatum(stored));
		return;
	}

	if (unlikely(ndigits - 1 - weight > state->fraction_digits))
		widen_fraction(agg, state, ndigits - 1 - weight);
	for (int d = 0; d <= weight + state->fraction_digits; d++)
		units = units * DIGIT_BASE + (d < ndigits ? numeric_field(data, 1 + d) : 0);

	state->sum += (header & HEADER_SHORT_NEGATIVE) ? -units : units;
	state->scale = Max(state->scale, (header & HEADER_SHORT_SCALE) >> HEADER_SHORT_SCALE_SHIFT);
	if (unlikely(exceeds_bits(state->sum, SUM_BITS)))
		move_sum_to_rest(agg, state);
}

/*
 * The usual value has few digits, and the scale of those before it.  Its units are found without a
 * look at the state, so that one row need not wait for another.  Returns false for any other value.
 */
static pg_attribute_always_inline bool
add_usual_numeric(SumState *state, const char *data, Size length)
{
	static const int64 powers[WORD_DIGITS] = {1, DIGIT_BASE, (int64) DIGIT_BASE * DIGIT_BASE,
											  (int64) DIGIT_BASE * DIGIT_BASE * DIGIT_BASE};
	const uint32 ndigits = length / sizeof(uint16) - 1;
	const uint16 header = numeric_field(data, 0);
	const int scale = (header & HEADER_SHORT_SCALE) >> HEADER_SHORT_SCALE_SHIFT;
	const int fraction_digits = (scale + DECIMALS_PER_DIGIT - 1) / DECIMALS_PER_DIGIT;
	const uint32 last =
		(header & HEADER_SHORT_WEIGHT) - (header & HEADER_SHORT_WEIGHT_SIGN) + fraction_digits;
	const int64 sign = -(int64) ((header & HEADER_SHORT_NEGATIVE) != 0);
	int64 units;

	if (unlikely((header & HEADER_FORM) != HEADER_SHORT || last >= WORD_DIGITS ||
				 ndigits - 1 > last || fraction_digits >= WORD_DIGITS ||
				 (state->fraction_digits ^ fraction_digits) * state->count != 0))
		return false;
	units = (int64) numeric_digits(data, ndigits, DIGIT_BASE) * powers[last - (ndigits - 1)];
	state->sum += (units ^ sign) - sign;
	state->fraction_digits = fraction_digits;
	state->scale = Max(state->scale, scale);
	return true;
}

static pg_attribute_always_inline void
numeric_step(Aggregate *agg, void *state, const Column *args, int row)
{
	const char *stored = DatumGetPointer(args[0].values[row]);
	bool is_added;

	if (likely(VARATT_IS_SHORT(stored) && !VARATT_IS_EXTERNAL(stored)))
		is_added =
			add_usual_numeric(state, VARDATA_SHORT(stored), VARSIZE_SHORT(stored) - VARHDRSZ_SHORT);
	else
		is_added = !VARATT_IS_EXTENDED(stored) &&
				   add_usual_numeric(state, VARDATA(stored), VARSIZE(stored) - VARHDRSZ);
	if (!is_added)
		add_numeric(agg, state, args[0].values[row]);
	((SumState *) state)->count++;
}

static inline void
integer_step(Aggregate *agg, void *state, const Column *args, int row)
{
	((SumState *) state)->count++;
	((SumState *) state)->sum += signed_value(args[0].values[row], agg->arg_shape.types[0].typlen);
}

static Datum
whole_sum(const SumState *state)
{
	Datum sum = write_numeric(state, palloc(MAX_NUMERIC_SIZE));

	return state->rest != 0 ? DirectFunctionCall2(numeric_add, state->rest, sum) : sum;
}

static inline NullableDatum
sum_result(Aggregate *agg, void *opaque, Arena *arena)
{
	const SumState *state = opaque;
	Datum result;

	if (state->count == 0)
		return NULL_VALUE;
	if (agg->result_type.typbyval)
		return NOT_NULL(Int64GetDatum((int64) state->sum));
	if (likely(agg->spec->kernel == KERNEL_SUM && state->rest == 0))
		return NOT_NULL(write_numeric(state, arena_allocate(arena, MAX_NUMERIC_SIZE)));

	result = whole_sum(state);
	if (agg->spec->kernel == KERNEL_AVG)
		result = DirectFunctionCall2(numeric_div, result,
									 NumericGetDatum(int64_to_numeric(state->count)));
	return NOT_NULL(arena_copy(arena, -1, result));
}

static void
integer_add(Aggregate *agg, char *const *records, const Arguments *args)
{
	add_rows(agg, records, args, integer_step);
}

static void
numeric_add_rows(Aggregate *agg, char *const *records, const Arguments *args)
{
	add_rows(agg, records, args, numeric_step);
}

static void
integer_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
			Arena *arena)
{
	run_rows(agg, state, sizeof(SumState), args, marks, out, arena, integer_step, sum_result);
}

static void
numeric_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
			Arena *arena)
{
	run_rows(agg, state, sizeof(SumState), args, marks, out, arena, numeric_step, sum_result);
}

static void
sum_save(Aggregate *agg, void *opaque, StringInfo out)
{
	const SumState *state = opaque;

	appendBinaryStringInfoNT(out, opaque, sizeof(SumState));
	if (state->rest != 0)
		save_value(out, (ColumnType){-1, false}, NOT_NULL(state->rest));
}

static void
sum_merge(Aggregate *agg, void *opaque, char **saved)
{
	SumState *state = opaque;
	SumState other;

	restore_bytes(saved, &other, sizeof(other));
	if (state->count == 0)
		state->fraction_digits = other.fraction_digits;
	state->count += other.count;
	if (other.rest != 0)
		add_to_rest(agg, state, restore_value(saved).value);
	if (other.fraction_digits == state->fraction_digits && !exceeds_bits(other.sum, SUM_BITS - 1))
	{
		state->sum += other.sum;
		state->scale = Max(state->scale, other.scale);
		if (exceeds_bits(state->sum, SUM_BITS))
			move_sum_to_rest(agg, state);
	}
	else
		add_numeric(agg, state, write_numeric(&other, palloc(MAX_NUMERIC_SIZE)));
}

const Kernel integer_sum_kernel = {.state_size = sizeof(SumState),
								   .skips_nulls = true,
								   .add = integer_add,
								   .run = integer_run,
								   .result = sum_result,
								   .save = sum_save,
								   .merge = sum_merge};

const Kernel numeric_sum_kernel = {.state_size = sizeof(SumState),
								   .skips_nulls = true,
								   .add = numeric_add_rows,
								   .run = numeric_run,
								   .result = sum_result,
								   .save = sum_save,
								   .merge = sum_merge};
