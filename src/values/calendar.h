/*
 * calendar.h
 *		Adds intervals to times as PostgreSQL does, but with no end to the calendar.
 */
#ifndef TOPN_CALENDAR_H
#define TOPN_CALENDAR_H

#include "datatype/timestamp.h"
#include "pgtime.h"

/*
 * A finite timestamp plus a finite interval, by the clocks of the zone, or of none if that is NULL.
 * A sum outside the range of timestamps is the nearest value beyond it that is not infinite.
 */
extern int64 calendar_add_to_timestamp(Timestamp time, const Interval *span, pg_tz *zone);

/* The day in which the sum of a finite date and a finite interval falls. */
extern int64 calendar_add_to_date(int32 date, const Interval *span);

#endif /* TOPN_CALENDAR_H */
