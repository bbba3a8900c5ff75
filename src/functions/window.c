/*
 * window.c
 *		The window functions, as WindowAgg calls them.
 *
 * The rules of rankings, sessions and streaks are in window/, where the plan nodes share them. This
 * file feeds them the arguments of each row.
 *
 * State that needs catalog look-ups, or owns copies of values, lives in fn_extra rather than in the
 * partition's memory, and is reset at the first row of each partition.  So a query with millions of
 * small partitions sets it up only once.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "windowapi.h"

#include "window/ranking.h"
#include "window/session_end.h"
#include "window/streak.h"
#include "entry_points.h"

PG_FUNCTION_INFO_V1(topn_is_first);
PG_FUNCTION_INFO_V1(topn_is_last);
PG_FUNCTION_INFO_V1(topn_is_top);
PG_FUNCTION_INFO_V1(topn_session_id);
PG_FUNCTION_INFO_V1(topn_session_row_number);
PG_FUNCTION_INFO_V1(topn_session_start);
PG_FUNCTION_INFO_V1(topn_session_end);
PG_FUNCTION_INFO_V1(topn_streak_id);
PG_FUNCTION_INFO_V1(topn_forward_fill);
PG_FUNCTION_INFO_V1(topn_backward_fill);

/* How to read one argument on a row ahead of the current one. */
typedef struct AheadArg
{
	bool constant; /* the same on all rows, so it can be read from the current one */
	bool typbyval;
	int16 typlen;
} AheadArg;

/* The state of session_end(). */
typedef struct Lookahead
{
	SessionLookahead search;
	WindowObject window;
	AheadArg args[NUM_SESSION_ARGS];
} Lookahead;

/* The state of forward_fill() and backward_fill(). */
typedef struct FillState
{
	ValueType value_type;
	NullableDatum value; /* a copy of the value that fills the gap */

	/* backward_fill() only */
	int64 source_row;		   /* the row that the value is from; rows up to it all get it */
	MemoryContext row_context; /* reset after each row that is read ahead */
} FillState;

/* Lets WindowAgg free the rows before the current one.  Returns true at a partition's first row. */
static bool
release_earlier_rows(WindowObject window)
{
	int64 position = WinGetCurrentPosition(window);

	WinSetMarkPosition(window, position);
	return position == 0;
}

static void
read_current_args(WindowObject window, NullableDatum *args, int count)
{
	for (int i = 0; i < count; i++)
		args[i].value = WinGetFuncArgCurrent(window, i, &args[i].isnull);
}

/*
 * How far a row of the partition lies ahead of the current one.  WindowAgg counts rows in 64 bits,
 * but takes such a distance in 32.
 */
static int
distance_ahead(WindowObject window, int64 row, const char *function, const char *hint)
{
	int64 distance = row - WinGetCurrentPosition(window);

	Assert(distance >= 0);
	if (distance > PG_INT32_MAX)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("%s cannot look more than %d rows ahead", function, PG_INT32_MAX),
						errhint("%s", hint)));
	return (int) distance;
}

static Datum
return_nullable(FunctionCallInfo fcinfo, NullableDatum result)
{
	fcinfo->isnull = result.isnull;
	return result.value;
}

Datum
topn_is_first(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(release_earlier_rows(PG_WINDOW_OBJECT()));
}

/*
 * Without an argument to read from the next row, the only way to learn whether there is one is to
 * count the partition.  WindowAgg then holds all its rows, on disk past work_mem.
 */
Datum
topn_is_last(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();

	PG_RETURN_BOOL(WinGetCurrentPosition(window) == WinGetPartitionRowCount(window) - 1);
}

/*
 * Must is_top() find out whether this row ties with the one before?  That is most of its cost, and
 * can be saved if the ranking is row_number on every row.
 */
static bool
ties_matter(FunctionCallInfo fcinfo, NullableDatum name)
{
	Ranking ranking;

	return !get_fn_expr_arg_stable(fcinfo->flinfo, IS_TOP_ARG_RANKING) || name.isnull ||
		   !ranking_lookup(name.value, &ranking) || ranking != RANKING_ROW_NUMBER;
}

Datum
topn_is_top(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	Ranks *ranks = WinGetPartitionLocalMemory(window, sizeof(Ranks));
	int64 position = WinGetCurrentPosition(window);
	NullableDatum args[NUM_IS_TOP_ARGS];

	read_current_args(window, args, NUM_IS_TOP_ARGS);
	ranks_advance(ranks, position > 0 && ties_matter(fcinfo, args[IS_TOP_ARG_RANKING]) &&
							 WinRowsArePeers(window, position - 1, position));
	release_earlier_rows(window);

	return return_nullable(fcinfo, ranks_is_top(ranks, args));
}

/* Sets up the SessionState of a call in the memory that lasts as long as the query. */
static void
init_session(SessionState *session, FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);

	session_init(session, get_fn_expr_argtype(flinfo, SESSION_ARG_TS),
				 get_fn_expr_argtype(flinfo, SESSION_ARG_SPLIT_ON), PG_GET_COLLATION());
	MemoryContextSwitchTo(caller);
}

/* Applies the session rule to the current row.  Returns its session, or NULL if its ts is null. */
static const SessionState *
current_session(FunctionCallInfo fcinfo)
{
	WindowObject window = PG_WINDOW_OBJECT();
	SessionState *session = fcinfo->flinfo->fn_extra;
	NullableDatum args[NUM_SESSION_ARGS];

	if (session == NULL)
	{
		session = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(SessionState));
		init_session(session, fcinfo);
		fcinfo->flinfo->fn_extra = session;
	}
	if (release_earlier_rows(window))
		session_reset(session);

	read_current_args(window, args, NUM_SESSION_ARGS);
	return session_advance(session, args) ? session : NULL;
}

Datum
topn_session_id(PG_FUNCTION_ARGS)
{
	const SessionState *session = current_session(fcinfo);

	if (session == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(session->id);
}

Datum
topn_session_row_number(PG_FUNCTION_ARGS)
{
	const SessionState *session = current_session(fcinfo);

	if (session == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(session->row_number);
}

Datum
topn_session_start(PG_FUNCTION_ARGS)
{
	const SessionState *session = current_session(fcinfo);

	if (session == NULL)
		PG_RETURN_NULL();
	PG_RETURN_DATUM(session->start);
}

static Lookahead *
make_lookahead(FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	Lookahead *ahead = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(Lookahead));
	MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);

	init_session(&ahead->search.session, fcinfo);
	session_lookahead_init(&ahead->search);
	MemoryContextSwitchTo(caller);
	ahead->window = PG_WINDOW_OBJECT();
	for (int i = 0; i < NUM_SESSION_ARGS; i++)
	{
		AheadArg *arg = &ahead->args[i];

		arg->constant = get_fn_expr_arg_stable(flinfo, i);
		get_typlenbyval(get_fn_expr_argtype(flinfo, i), &arg->typlen, &arg->typbyval);
	}
	return ahead;
}

/*
 * Reads the arguments of a row ahead.  Returns false at the end of the partition.
 *
 * WindowAgg fetches the row anew for each argument, and frees the copy that the argument before may
 * point into.  So we copy each value, and read constants from the current row, which costs no
 * fetch.
 */
static bool
read_args_ahead(void *reader, int64 row, NullableDatum *args)
{
	const Lookahead *ahead = reader;
	WindowObject window = ahead->window;
	int distance = distance_ahead(window, row, "session_end",
								  "Limit the length of a session with max_duration.");

	for (int i = 0; i < NUM_SESSION_ARGS; i++)
	{
		const AheadArg *arg = &ahead->args[i];
		bool past_end;

		if (arg->constant && i != SESSION_ARG_TS)
		{
			args[i].value = WinGetFuncArgCurrent(window, i, &args[i].isnull);
			continue;
		}
		args[i].value = WinGetFuncArgInPartition(window, i, distance, WINDOW_SEEK_CURRENT, true,
												 &args[i].isnull, &past_end);
		if (past_end)
			return false;
		if (!args[i].isnull)
			args[i].value = datumCopy(args[i].value, arg->typbyval, arg->typlen);
	}
	return true;
}

Datum
topn_session_end(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	int64 position = WinGetCurrentPosition(window);
	Lookahead *ahead = fcinfo->flinfo->fn_extra;
	bool ts_is_null;

	if (ahead == NULL)
		ahead = fcinfo->flinfo->fn_extra = make_lookahead(fcinfo);
	if (position == 0)
		session_lookahead_reset(&ahead->search, 0);

	/* Rows before the first session need not be held. */
	WinGetFuncArgCurrent(window, SESSION_ARG_TS, &ts_is_null);
	if (ts_is_null && position == ahead->search.next_row)
		release_earlier_rows(window);
	return return_nullable(fcinfo, session_lookahead_end(&ahead->search, position, ts_is_null,
														 read_args_ahead, ahead));
}

Datum
topn_streak_id(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	StreakState *streak = fcinfo->flinfo->fn_extra;
	NullableDatum value;

	if (streak == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		streak = palloc(sizeof(StreakState));
		streak_init(streak, get_fn_expr_argtype(fcinfo->flinfo, 0), PG_GET_COLLATION());
		fcinfo->flinfo->fn_extra = streak;
		MemoryContextSwitchTo(caller);
	}
	if (release_earlier_rows(window))
		streak_reset(streak);

	read_current_args(window, &value, 1);
	streak_advance(streak, value);
	PG_RETURN_INT64(streak->id);
}

static FillState *
fill_state(FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	FillState *fill = flinfo->fn_extra;

	if (fill == NULL)
	{
		fill = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(FillState));
		value_type_init(&fill->value_type, get_fn_expr_argtype(flinfo, 0));
		flinfo->fn_extra = fill;
	}
	return fill;
}

static void
keep_fill_value(FunctionCallInfo fcinfo, FillState *fill, Datum value)
{
	value_replace(&fill->value_type, &fill->value.value, value, fcinfo->flinfo->fn_mcxt);
	fill->value.isnull = false;
}

Datum
topn_forward_fill(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	FillState *fill = fill_state(fcinfo);
	NullableDatum value;

	if (release_earlier_rows(window))
		fill->value.isnull = true;

	read_current_args(window, &value, 1);
	if (!value.isnull)
		keep_fill_value(fcinfo, fill, value.value);
	return return_nullable(fcinfo, fill->value);
}

/*
 * Reads on from the current row, whose value is null, to the first row that has a value, and keeps
 * that value.  If the partition ends first, all its remaining rows get NULL.
 */
static void
find_next_value(FunctionCallInfo fcinfo, FillState *fill)
{
	WindowObject window = PG_WINDOW_OBJECT();
	bool past_end = false;
	MemoryContext caller;

	Assert(fill->source_row < WinGetCurrentPosition(window));

	if (fill->row_context == NULL)
		fill->row_context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "backward_fill row",
												  ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(fill->row_context);

	fill->value.isnull = true;
	fill->source_row = WinGetCurrentPosition(window);
	while (fill->value.isnull && !past_end)
	{
		int distance = distance_ahead(window, ++fill->source_row, "backward_fill",
									  "Use forward_fill over the reverse order.");
		bool isnull;
		Datum value = WinGetFuncArgInPartition(window, 0, distance, WINDOW_SEEK_CURRENT, false,
											   &isnull, &past_end);

		if (!isnull)
			keep_fill_value(fcinfo, fill, value);
		MemoryContextReset(fill->row_context);
	}
	MemoryContextSwitchTo(caller);
}

/*
 * The first row of a gap looks ahead, and the others reuse what it found.  So the argument is
 * computed once for each row, however long the gap.
 */
Datum
topn_backward_fill(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	int64 position = WinGetCurrentPosition(window);
	FillState *fill = fill_state(fcinfo);

	if (position == 0)
		fill->source_row = -1;

	if (position > fill->source_row)
	{
		NullableDatum value;

		release_earlier_rows(window);
		read_current_args(window, &value, 1);
		if (!value.isnull)
			return value.value;
		find_next_value(fcinfo, fill);
	}
	return return_nullable(fcinfo, fill->value);
}
