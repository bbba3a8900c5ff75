/*
 * sessions.c
 *		The session functions and streak_id() in GroupSort.
 *
 * The rules themselves are in session.h and streak.h, where WindowAgg finds them too.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "window/call.h"
#include "window/session_end.h"

typedef enum SessionResult
{
	RESULT_ID,
	RESULT_ROW_NUMBER,
	RESULT_START
} SessionResult;

typedef struct SessionEnd
{
	SessionLookahead ahead;
	BatchExpr *ts; /* for the rows of the span, while the call's own is used for those ahead */
	int64 group_start;
	const WindowSpan *span;
	WindowCall *call;
} SessionEnd;

static Oid
argument_type(const WindowCall *call, int arg)
{
	return exprType(list_nth(call->spec->args, arg));
}

static void
init_session(const WindowCall *call, SessionState *session)
{
	session_init(session, argument_type(call, SESSION_ARG_TS),
				 argument_type(call, SESSION_ARG_SPLIT_ON),
				 exprInputCollation((Node *) call->spec->expr));
}

/* The rules may leave detoasted values behind. */
static inline void
free_garbage(void)
{
	if (unlikely(!CurrentMemoryContext->isReset))
		MemoryContextReset(CurrentMemoryContext);
}

void
begin_session(WindowCall *call)
{
	call->state = palloc(sizeof(SessionState));
	init_session(call, call->state);
}

static bool
only_times_vary(const WindowCall *call)
{
	for (int a = SESSION_ARG_GAP; a < NUM_SESSION_ARGS; a++)
		if (!IsA(list_nth(call->spec->args, a), Const))
			return false;
	return true;
}

/*
 * Fills the results up to the first row that is not plain, and returns their number.  The arguments
 * but ts are the same for all rows.  On a copy of the state, the loop stays in registers.
 */
static pg_attribute_always_inline int
fill_plain_rows(SessionState *shared, const WindowSpan *span, const Column *columns, Column out,
				SessionResult wanted)
{
	const Column ts = columns[SESSION_ARG_TS];
	const int64 *numbers = span->numbers;
	const int count = span->rows.count;
	SessionState session = *shared;
	NullableDatum args[NUM_SESSION_ARGS];
	int64 gap;
	int i;

	for (int a = 0; a < NUM_SESSION_ARGS; a++)
		args[a] = column_get(columns[a], 0);
	if (!session_options_are_plain(&session, args, &gap))
		return 0;
	for (i = 0; i < count && !ts.isnull[i]; i++)
	{
		if (numbers[i] == 1)
			session_reset(&session);
		if (!session_advance_plainly(&session, ts.values[i], gap))
			break;
		out.values[i] = wanted == RESULT_START
							? session.start
							: Int64GetDatum(wanted == RESULT_ID ? session.id : session.row_number);
	}
	memset(out.isnull, false, i);
	*shared = session;
	return i;
}

static pg_attribute_always_inline void
fill_session(WindowCall *call, const WindowSpan *span, Column out, SessionResult wanted)
{
	SessionState *session = call->state;
	Column columns[NUM_SESSION_ARGS];

	for (int a = 0; a < NUM_SESSION_ARGS; a++)
		columns[a] = span_argument(call, span, a);
	for (int i = only_times_vary(call) ? fill_plain_rows(session, span, columns, out, wanted) : 0;
		 i < span->rows.count; i++)
	{
		NullableDatum args[NUM_SESSION_ARGS];

		for (int a = 0; a < NUM_SESSION_ARGS; a++)
			args[a] = column_get(columns[a], i);
		if (span->numbers[i] == 1)
			session_reset(session);
		if (!session_advance(session, args))
			out.isnull[i] = true;
		else if (wanted == RESULT_START)
			column_set(out, i, make_result(call, NOT_NULL(session->start)));
		else
			column_set(
				out, i,
				NOT_NULL(Int64GetDatum(wanted == RESULT_ID ? session->id : session->row_number)));
		free_garbage();
	}
}

void
fill_session_id(WindowCall *call, const WindowSpan *span, Column out)
{
	fill_session(call, span, out, RESULT_ID);
}

void
fill_session_row_number(WindowCall *call, const WindowSpan *span, Column out)
{
	fill_session(call, span, out, RESULT_ROW_NUMBER);
}

void
fill_session_start(WindowCall *call, const WindowSpan *span, Column out)
{
	fill_session(call, span, out, RESULT_START);
}

void
begin_session_end(WindowCall *call)
{
	SessionEnd *state = call->state = palloc0(sizeof(SessionEnd));
	const CallInput *input = call->input;

	init_session(call, &state->ahead.session);
	session_lookahead_init(&state->ahead);
	state->ts = batch_expr_create(list_nth(call->spec->args, SESSION_ARG_TS), input->desc,
								  input->column_of, input->estate);
	state->call = call;
}

static bool
read_session_args(void *reader, int64 row, NullableDatum *args)
{
	SessionEnd *state = reader;
	WindowCall *call = state->call;

	if (!has_arguments_of(call, row) &&
		!load_arguments_at(call, state->span, row, NUM_SESSION_ARGS))
		return false;
	for (int a = 0; a < NUM_SESSION_ARGS; a++)
		args[a] = column_get(call->loaded_args[a], row - call->loaded.first);
	return row == state->group_start || call->loaded.numbers[row - call->loaded.first] > 1;
}

void
fill_session_end(WindowCall *call, const WindowSpan *span, Column out)
{
	SessionEnd *state = call->state;
	Column ts = batch_expr_evaluate(state->ts, &span->rows, no_rows_marked);

	state->span = span;
	for (int i = 0; i < span->rows.count; i++)
	{
		if (span->numbers[i] == 1)
		{
			state->group_start = span->first + i;
			session_lookahead_reset(&state->ahead, state->group_start);
		}
		column_set(
			out, i,
			make_result(call, session_lookahead_end(&state->ahead, span->first + i, ts.isnull[i],
													read_session_args, state)));
	}
}

void
begin_streak(WindowCall *call)
{
	call->state = palloc(sizeof(StreakState));
	streak_init(call->state, argument_type(call, 0), exprInputCollation((Node *) call->spec->expr));
}

void
fill_streak_id(WindowCall *call, const WindowSpan *span, Column out)
{
	StreakState *streak = call->state;
	Column values = span_argument(call, span, 0);

	for (int i = 0; i < span->rows.count; i++)
	{
		if (span->numbers[i] == 1)
			streak_reset(streak);
		streak_advance(streak, column_get(values, i));
		out.values[i] = Int64GetDatum(streak->id);
		free_garbage();
	}
}
