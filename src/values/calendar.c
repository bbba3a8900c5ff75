/*
 * calendar.c
 *		Adds intervals to times as PostgreSQL does, but with no end to the calendar.
 *
 * The built-in operators do not suit sessions, for two reasons.  They raise an error when a sum is
 * out of range.  And they are slow, because they take the time apart into fields to add one day.
 *
 * We take the same steps as they do: first the months, then the days, both on the local clock, and
 * then the rest.  But we count in whole seconds since 2000, where no date plus any interval can
 * overflow, and we consult the zone's rules only near a change of its clocks.
 *
 * A "moment" is such a count in UTC.  A "local" time is the same count on the clocks of the zone.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/datetime.h"

#include "values/calendar.h"

/* The Gregorian calendar repeats after 400 years. */
#define DAYS_PER_CYCLE 146097
#define MONTHS_PER_CYCLE 4800

#define POSTGRES_EPOCH_YEAR 2000
#define UNIX_TIME_OF_EPOCH ((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

/* A stretch of time in which a zone does not change its clocks. */
typedef struct SteadyPeriod
{
	const pg_tz *zone; /* zones are never changed or freed */
	int64 from;
	int64 until;
	int64 offset; /* seconds east of Greenwich */
} SteadyPeriod;

/* Division that rounds down.  That of C rounds towards zero, which is wrong before 2000. */
static inline int64
floor_div(int64 value, int64 divisor)
{
	Assert(divisor > 0);
	return value / divisor - (value % divisor < 0);
}

static inline int64
floor_mod(int64 value, int64 divisor)
{
	return value - floor_div(value, divisor) * divisor;
}

/*
 * The period from the given moment, or an earlier one, to the zone's next change of clocks.  The
 * latest answer is cached, since the next row's time is usually close by, and it is valid only
 * until the next call.  If the zone's rules give no answer, the period is empty and the offset
 * zero.
 */
static const SteadyPeriod *
steady_period(int64 moment, const pg_tz *zone)
{
	static SteadyPeriod period;

	if (period.zone != zone || moment < period.from || moment >= period.until)
	{
		pg_time_t unix_time = moment + UNIX_TIME_OF_EPOCH;
		pg_time_t change;
		long offset = 0;
		long next_offset;
		int is_dst;
		int next_is_dst;
		int found = pg_next_dst_boundary(&unix_time, &offset, &is_dst, &change, &next_offset,
										 &next_is_dst, zone);

		period.zone = zone;
		period.from = moment;
		period.offset = offset;
		if (found > 0)
			period.until = change - UNIX_TIME_OF_EPOCH;
		else
			period.until = found == 0 ? PG_INT64_MAX : moment;
	}
	return &period;
}

static int64
to_local(int64 moment, const pg_tz *zone)
{
	return zone ? moment + steady_period(moment, zone)->offset : moment;
}

/*
 * The moment at which the zone's clocks show a local time.  More than a day away from any change of
 * the clocks, that is a subtraction.  Nearer to one, the server decides, so that a time which is
 * skipped or repeated means what it does in SQL.
 */
static int64
from_local(int64 local, pg_tz *zone)
{
	int64 day = floor_div(local, SECS_PER_DAY);
	const SteadyPeriod *period;
	struct pg_tm tm = {0};
	fsec_t fraction;

	if (zone == NULL)
		return local;

	/* No zone is a whole day away from Greenwich; PostgreSQL assumes the same. */
	period = steady_period(local - SECS_PER_DAY, zone);
	if (local + SECS_PER_DAY < period->until || !IS_VALID_DATE(day))
		return local - period->offset;

	/* The clocks may skip this time, or show it twice. */
	j2date((int) (day + POSTGRES_EPOCH_JDATE), &tm.tm_year, &tm.tm_mon, &tm.tm_mday);
	dt2time(floor_mod(local, SECS_PER_DAY) * USECS_PER_SEC, &tm.tm_hour, &tm.tm_min, &tm.tm_sec,
			&fraction);
	return local + DetermineTimeZoneOffset(&tm, zone);
}

/*
 * The same day and time some months on, or that month's last day if it is shorter.  j2date() and
 * date2j() overflow far from the present, so they see only dates in the 400 years from 2000, and
 * whole cycles of 400 years are counted apart.
 */
static int64
add_months(int64 local, int32 months)
{
	int64 day = floor_div(local, SECS_PER_DAY);
	int in_cycle = (int) floor_mod(day, DAYS_PER_CYCLE) + POSTGRES_EPOCH_JDATE;
	int64 month_count;
	int64 days;
	int year;
	int month;
	int mday;

	j2date(in_cycle, &year, &month, &mday);
	month_count = (int64) (year - POSTGRES_EPOCH_YEAR) * MONTHS_PER_YEAR + (month - 1) + months;

	year = POSTGRES_EPOCH_YEAR + (int) floor_mod(month_count, MONTHS_PER_CYCLE) / MONTHS_PER_YEAR;
	month = (int) floor_mod(month_count, MONTHS_PER_YEAR) + 1;
	mday = Min(mday, day_tab[isleap(year)][month - 1]);

	days = floor_div(month_count, MONTHS_PER_CYCLE) * DAYS_PER_CYCLE;
	days += date2j(year, month, mday) - in_cycle;
	return local + days * SECS_PER_DAY;
}

/* Adds all of the interval but its fraction of a second. */
static int64
add_interval(int64 moment, const Interval *span, pg_tz *zone)
{
	if (span->month != 0)
		moment = from_local(add_months(to_local(moment, zone), span->month), zone);
	if (span->day != 0)
		moment = from_local(to_local(moment, zone) + (int64) span->day * SECS_PER_DAY, zone);
	return moment + floor_div(span->time, USECS_PER_SEC);
}

int64
calendar_add_to_timestamp(Timestamp time, const Interval *span, pg_tz *zone)
{
	int64 seconds = add_interval(floor_div(time, USECS_PER_SEC), span, zone);
	int64 fraction = floor_mod(time, USECS_PER_SEC) + floor_mod(span->time, USECS_PER_SEC);

	Assert(!TIMESTAMP_NOT_FINITE(time));

	seconds += fraction / USECS_PER_SEC;
	if (seconds >= END_TIMESTAMP / USECS_PER_SEC)
		return END_TIMESTAMP;
	if (seconds < MIN_TIMESTAMP / USECS_PER_SEC)
		return MIN_TIMESTAMP - 1;
	return seconds * USECS_PER_SEC + fraction % USECS_PER_SEC;
}

int64
calendar_add_to_date(int32 date, const Interval *span)
{
	Assert(!DATE_NOT_FINITE(date));
	return floor_div(add_interval((int64) date * SECS_PER_DAY, span, NULL), SECS_PER_DAY);
}
