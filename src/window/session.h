/*
 * session.h
 *		The session rule: which rows of a partition belong together.
 *
 * The first row opens a session.  So does a row that is past the session's reach, which is the
 * greatest ts + gap of its rows so far; one past the session's start + max_duration; one whose
 * split_on differs from that of the row before; and one whose restart is true.
 *
 * For example, with integers as times:
 *
 *		ts	gap	reach	id
 *		0	10	10		1
 *		2	3	10		1	a short gap does not shorten the reach
 *		10	5	15		1	a row exactly at the reach continues the session
 *		16	5	21		2	16 is past 15
 *
 * Call session_advance() for each row.  It handles the usual row inline, and leaves the others to
 * session_apply_rule().  The two keep the same state, so they can take turns within a session.
 */
#ifndef TOPN_SESSION_H
#define TOPN_SESSION_H

#include "utils/timestamp.h"

#include "values/instant.h"
#include "values/value_type.h"
#include "window/streak.h"

/* The arguments of the session functions, in order. */
typedef enum SessionArg
{
	SESSION_ARG_TS,
	SESSION_ARG_GAP,
	SESSION_ARG_MAX_DURATION,
	SESSION_ARG_SPLIT_ON,
	SESSION_ARG_RESTART
} SessionArg;

#define NUM_SESSION_ARGS (SESSION_ARG_RESTART + 1)

/* The session of the latest row.  It owns its times, and frees each when it replaces it. */
typedef struct SessionState
{
	int64 id;			/* from 1; zero before the first row */
	int64 row_number;	/* from 1 */
	Datum start;		/* the time of its first row */
	Datum last;			/* the time of the latest row */
	Datum previous_end; /* the time of the last row of the session before, if id > 1 */

	/* private */
	int64 last_ticks; /* "last" as an Instant, to check the order of rows cheaply */
	Instant reach;	  /* the latest time that continues the session; never before "last" */
	TimeKind kind;
	MemoryContext context; /* holds the copies of times that are passed by reference */
	ValueType time_type;
	StreakState split; /* the split_on of the latest row */
} SessionState;

/* What the session stores will live in the current memory context. */
extern void session_init(SessionState *session, Oid time_type, Oid split_type, Oid collation);

/* The whole rule, for a row whose ts is not null.  Raises the errors for bad arguments. */
extern void session_apply_rule(SessionState *session, const NullableDatum *args);

/*
 * Starts a new partition.  With the reach at its least, a plain first row is past it, and opens a
 * session without a test of its own.
 */
static inline void
session_reset(SessionState *session)
{
	session->id = 0;
	session->last_ticks = PG_INT64_MIN;
	session->reach.ticks = PG_INT64_MIN;
	streak_reset(&session->split);
}

/*
 * Do a row's arguments, apart from ts, bring the rule down to one addition of integers?  If so,
 * gives the gap.  That takes integers or timestamps, a gap without days or months, and no use of
 * max_duration, split_on or restart.  A bad argument is never plain.
 */
static inline bool
session_options_are_plain(const SessionState *session, const NullableDatum *args, int64 *gap)
{
	Datum span = args[SESSION_ARG_GAP].value;

	if (args[SESSION_ARG_GAP].isnull || !args[SESSION_ARG_MAX_DURATION].isnull ||
		!args[SESSION_ARG_SPLIT_ON].isnull || !session->split.value.isnull ||
		(!args[SESSION_ARG_RESTART].isnull && DatumGetBool(args[SESSION_ARG_RESTART].value)))
		return false;

	if (session->kind == TIME_TIMESTAMPTZ || session->kind == TIME_TIMESTAMP)
	{
		const Interval *interval = DatumGetIntervalP(span);

		if (interval->month != 0 || interval->day != 0)
			return false;
		*gap = interval->time;
	}
	else if (session->kind == TIME_INT8)
		*gap = DatumGetInt64(span);
	else if (session->kind == TIME_INT4)
		*gap = DatumGetInt32(span);
	else
		return false;
	return *gap >= 0;
}

/*
 * Counts a row whose time is passed by value.  If the row opens a session, the id goes up, the row
 * number starts again, "start" becomes ts, and "previous_end" becomes the time of the row before.
 *
 * No branch predictor can tell which rows open a session, so this uses a mask instead of an "if":
 * x ^= (x ^ y) & mask sets x to y if the mask is all ones, and leaves it alone if it is zero.
 */
static inline void
session_count_row(SessionState *session, Datum ts, bool opens)
{
	int64 if_opens = -(int64) opens;

	Assert(session->time_type.typbyval);
	Assert(opens || session->id > 0);

	session->id += opens;
	session->row_number = (session->row_number & ~if_opens) + 1;
	session->start ^= (session->start ^ ts) & (Datum) if_opens;
	session->previous_end ^= (session->previous_end ^ session->last) & (Datum) if_opens;
	session->last = ts;
}

/*
 * Steps to the next row, whose options are plain.  Returns false, and changes nothing, if its time
 * is out of order or infinite, or the sum would be out of range.
 */
static inline bool
session_advance_plainly(SessionState *session, Datum ts, int64 gap)
{
	const int64 time = session->kind == TIME_INT4 ? DatumGetInt32(ts) : DatumGetInt64(ts);

	if (unlikely(time < session->last_ticks || time == PG_INT64_MIN || time >= PG_INT64_MAX - gap))
		return false;
	session_count_row(session, ts, time > session->reach.ticks);
	session->last_ticks = time;
	session->reach.ticks = Max(session->reach.ticks, time + gap);
	return true;
}

/*
 * Steps to the next row, given its NUM_SESSION_ARGS arguments.  Returns false, and changes nothing,
 * if its ts is null.  Call it in a short-lived memory context.
 */
static inline bool
session_advance(SessionState *session, const NullableDatum *args)
{
	int64 gap;

	if (args[SESSION_ARG_TS].isnull)
		return false;

	if (!session_options_are_plain(session, args, &gap) ||
		!session_advance_plainly(session, args[SESSION_ARG_TS].value, gap))
		session_apply_rule(session, args);

	Assert(session->id >= 1 && session->row_number >= 1);
	Assert(session->reach.ticks >= session->last_ticks);
	return true;
}

#endif /* TOPN_SESSION_H */
