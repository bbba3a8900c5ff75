/*
 * instant.c
 *		One scale for every type of time, on which sums do not overflow.
 *
 * A sum that is too large for its type lies after every finite time and before infinity.  An
 * infinite span reaches every time, even from minus infinity.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "values/calendar.h"
#include "values/instant.h"
#include "values/numeric_word.h"

#define TICKS_MINUS_INFINITY PG_INT64_MIN
#define TICKS_TOO_LARGE (PG_INT64_MAX - 1)
#define TICKS_INFINITY PG_INT64_MAX

TimeKind
time_kind(Oid type)
{
	switch (getBaseType(type))
	{
		case TIMESTAMPTZOID:
			return TIME_TIMESTAMPTZ;
		case TIMESTAMPOID:
			return TIME_TIMESTAMP;
		case DATEOID:
			return TIME_DATE;
		case INT4OID:
			return TIME_INT4;
		case INT8OID:
			return TIME_INT8;
		case FLOAT8OID:
			return TIME_FLOAT8;
		case NUMERICOID:
			return TIME_NUMERIC;
		default:
			elog(ERROR, "type %u is not a type of time", type);
	}
}

/* An unsigned integer that sorts as the numeric does.  That of zero is KEY_SIGN. */
static uint64
word_of_numeric(Datum value)
{
	const struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);

	return numeric_word(VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));
}

bool
number_is_nan(TimeKind kind, Datum value)
{
	Assert(kind == TIME_FLOAT8 || kind == TIME_NUMERIC);

	if (kind == TIME_FLOAT8)
		return isnan(DatumGetFloat8(value));
	return numeric_is_nan(DatumGetNumeric(value));
}

/* Is it < interval '0'?  With fields of mixed signs, only the server's comparison can tell. */
static bool
interval_is_negative(const Interval *span)
{
	static const Interval zero = {0};

	if (span->month >= 0 && span->day >= 0 && span->time >= 0)
		return false;
	return DatumGetBool(
		DirectFunctionCall2(interval_lt, PointerGetDatum(span), PointerGetDatum(&zero)));
}

/* The server is asked because intervals can be infinite only from version 17 on. */
static bool
interval_is_infinity(const Interval *span)
{
	return span->month == PG_INT32_MAX &&
		   !DatumGetBool(DirectFunctionCall1(interval_finite, PointerGetDatum(span)));
}

bool
span_is_negative(TimeKind kind, Datum span)
{
	switch (kind)
	{
		case TIME_TIMESTAMPTZ:
		case TIME_TIMESTAMP:
		case TIME_DATE:
			return interval_is_negative(DatumGetIntervalP(span));
		case TIME_INT4:
			return DatumGetInt32(span) < 0;
		case TIME_INT8:
			return DatumGetInt64(span) < 0;
		case TIME_FLOAT8:
			return DatumGetFloat8(span) < 0;
		case TIME_NUMERIC:
			return word_of_numeric(span) < KEY_SIGN;
	}
	pg_unreachable();
}

static inline Instant
at(int64 ticks)
{
	return (Instant){.ticks = ticks};
}

static Instant
of_date(DateADT date)
{
	if (DATE_NOT_FINITE(date))
		return at(DATE_IS_NOEND(date) ? TICKS_INFINITY : TICKS_MINUS_INFINITY);
	return at(date);
}

/* A float is a sign and a magnitude, and the bits of magnitudes sort as integers. */
static Instant
of_float(float8 value)
{
	float8 magnitude = fabs(value);
	int64 bits;

	memcpy(&bits, &magnitude, sizeof(bits));
	return at(value < 0 ? -bits : bits);
}

/* The ticks are the word made signed.  If it leaves digits out, the number goes along. */
static Instant
of_numeric(Numeric value)
{
	uint64 word = word_of_numeric(NumericGetDatum(value));

	if (numeric_is_inf(value))
		return at(word < KEY_SIGN ? TICKS_MINUS_INFINITY : TICKS_INFINITY);
	return (Instant){.ticks = (int64) (word ^ KEY_SIGN),
					 .number = (word & KEY_INEXACT) ? NumericGetDatum(value) : 0};
}

Instant
instant_of(TimeKind kind, Datum time)
{
	Assert(!time_is_nan(kind, time));

	switch (kind)
	{
		case TIME_TIMESTAMPTZ:
		case TIME_TIMESTAMP:
		case TIME_INT8:
			return at(DatumGetInt64(time));
		case TIME_DATE:
			return of_date(DatumGetDateADT(time));
		case TIME_INT4:
			return at(DatumGetInt32(time));
		case TIME_FLOAT8:
			return of_float(DatumGetFloat8(time));
		case TIME_NUMERIC:
			return of_numeric(DatumGetNumeric(time));
	}
	pg_unreachable();
}

/* Days and months go by the calendar of the zone, which is NULL for a plain timestamp. */
static Instant
timestamp_sum(Timestamp time, const Interval *span, pg_tz *zone)
{
	int64 sum;

	if (interval_is_infinity(span))
		return at(TICKS_INFINITY);
	if (TIMESTAMP_NOT_FINITE(time))
		return at(time);
	if (span->month != 0 || span->day != 0)
		return at(calendar_add_to_timestamp(time, span, zone));
	if (pg_add_s64_overflow(time, span->time, &sum))
		return at(TICKS_TOO_LARGE);
	return at(Min(sum, TICKS_TOO_LARGE));
}

/* Gives the day in which the sum falls: a date is past the sum just if it is past that day. */
static Instant
date_sum(DateADT date, const Interval *span)
{
	if (interval_is_infinity(span))
		return at(TICKS_INFINITY);
	if (DATE_NOT_FINITE(date))
		return of_date(date);
	return at(calendar_add_to_date(date, span));
}

/* No integer is infinite, so the largest will do for any sum beyond it. */
static Instant
integer_sum(int64 time, int64 span)
{
	int64 sum;

	return at(pg_add_s64_overflow(time, span, &sum) ? PG_INT64_MAX : sum);
}

/* A finite sum that overflows stops at the largest float, so that infinity is still past it. */
static Instant
float_sum(float8 time, float8 span)
{
	if (isinf(span))
		return at(TICKS_INFINITY);
	if (isinf(time))
		return of_float(time);
	return of_float(Min(time + span, DBL_MAX));
}

static Instant
numeric_time_sum(Numeric time, Numeric span)
{
	bool overflow;
	Numeric sum;

	if (numeric_is_inf(span))
		return at(TICKS_INFINITY);
	sum = numeric_add_opt_error(time, span, &overflow);
	return sum == NULL ? at(TICKS_TOO_LARGE) : of_numeric(sum);
}

Instant
instant_of_sum(TimeKind kind, Datum time, Datum span)
{
	Assert(!time_is_nan(kind, time) && !time_is_nan(kind, span));
	Assert(!span_is_negative(kind, span));

	switch (kind)
	{
		case TIME_TIMESTAMPTZ:
			return timestamp_sum(DatumGetTimestampTz(time), DatumGetIntervalP(span),
								 session_timezone);
		case TIME_TIMESTAMP:
			return timestamp_sum(DatumGetTimestamp(time), DatumGetIntervalP(span), NULL);
		case TIME_DATE:
			return date_sum(DatumGetDateADT(time), DatumGetIntervalP(span));
		case TIME_INT4:
			return integer_sum(DatumGetInt32(time), DatumGetInt32(span));
		case TIME_INT8:
			return integer_sum(DatumGetInt64(time), DatumGetInt64(span));
		case TIME_FLOAT8:
			return float_sum(DatumGetFloat8(time), DatumGetFloat8(span));
		case TIME_NUMERIC:
			return numeric_time_sum(DatumGetNumeric(time), DatumGetNumeric(span));
	}
	pg_unreachable();
}
