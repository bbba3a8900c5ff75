/*
 * instant.h
 *		One scale for every type of time, on which sums do not overflow.
 *
 * A "time" is a SQL value of one of the types below.  A "span" is what can be added to it: an
 * interval, or a number of the same type.
 */
#ifndef TOPN_INSTANT_H
#define TOPN_INSTANT_H

#include "utils/fmgrprotos.h"

typedef enum TimeKind
{
	TIME_TIMESTAMPTZ,
	TIME_TIMESTAMP,
	TIME_DATE,
	TIME_INT4,
	TIME_INT8,
	TIME_FLOAT8,
	TIME_NUMERIC
} TimeKind;

/*
 * A time, or a time plus a span, as an integer that sorts as the times do.  The ticks of an integer
 * or a timestamp are its value, and those of a date count days.  Those of a float or a numeric are
 * good only for comparing, not for adding.  Numerics with many digits can share their ticks, so
 * they also carry the number itself.
 */
typedef struct Instant
{
	int64 ticks;
	Datum number; /* such a numeric, or else zero */
} Instant;

extern TimeKind time_kind(Oid type);

extern bool span_is_negative(TimeKind kind, Datum span);

/*
 * These two take no NaN, and no negative span.  The result may point into the argument or the
 * current memory context.
 */
extern Instant instant_of(TimeKind kind, Datum time);
extern Instant instant_of_sum(TimeKind kind, Datum time, Datum span);

extern bool number_is_nan(TimeKind kind, Datum value);

/* Is this time or span NaN? */
static inline bool
time_is_nan(TimeKind kind, Datum value)
{
	return (kind == TIME_FLOAT8 || kind == TIME_NUMERIC) && number_is_nan(kind, value);
}

/* Is a later than b? */
static inline bool
instant_is_past(Instant a, Instant b)
{
	if (a.number && b.number)
		return DatumGetBool(DirectFunctionCall2(numeric_gt, a.number, b.number));
	return a.ticks > b.ticks;
}

#endif /* TOPN_INSTANT_H */
