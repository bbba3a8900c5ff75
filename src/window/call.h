/*
 * call.h
 *		What the routine of a window function has to work with.
 *
 * The engine shows each call the rows in spans, in order and without gaps.  A span may begin and
 * end anywhere in a group.  Rows are numbered from 0 across all groups.
 */
#ifndef TOPN_CALL_H
#define TOPN_CALL_H

#include "aggregate/aggregate.h"
#include "window/catalog.h"
#include "window/spool.h"

#define MAX_WINDOW_ARGS 5

/* The row that has no value to give. */
#define NO_ROW (-1)

struct WindowSpan
{
	Batch rows;
	int64 first;		  /* the number of the first row */
	const int64 *changes; /* as in Batch */
	const int64 *numbers; /* as row_number() */
};

/* What the calls of a node share. */
typedef struct WindowRows
{
	int ngroup;
	int ncolumns;  /* of the input; the changes and the numbers follow */
	Spool *spool;  /* NULL if no call looks beyond its span */
	int span_rows; /* the most that a call may evaluate at once */
	Arena results; /* by-reference results, until the next span */
} WindowRows;

/* Remembers where the run of rows that it was last asked about ends. */
typedef struct RunFinder
{
	SpoolCursor cursor;
	int64 end;
} RunFinder;

struct WindowCall
{
	const WindowFunction *function;
	const CallSpec *spec;
	const CallInput *input;
	WindowRows *rows;
	ColumnType result_type;
	BatchExpr *args[MAX_WINDOW_ARGS];
	Aggregate *aggregate;
	Column *slice_columns; /* for the aggregate to see part of a span */
	void *state;
	int64 looks_back; /* how many rows before its span it may read, within the group */

	Ranks ranks;
	RunFinder group_finder;
	RunFinder frame_finder;

	/* The arguments of some rows that need not be in the span */
	SpoolCursor cursor;
	WindowSpan loaded;
	Column loaded_args[MAX_WINDOW_ARGS];

	/* One value that outlives its span, and the row that it came from or applies up to */
	int64 kept_row;
	NullableDatum kept;
	Arena kept_memory;
};

/* The leading keys on which a change ends a call's frame.  Not for FRAME_END_ROW. */
static inline int
frame_keys(const WindowCall *call)
{
	return call->spec->frame_end == FRAME_END_PEERS ? call->spec->npeer : call->rows->ngroup;
}

/* Evaluates an argument for the rows of a span. */
static inline Column
span_argument(WindowCall *call, const WindowSpan *span, int arg)
{
	return batch_expr_evaluate(call->args[arg], &span->rows, no_rows_marked);
}

/* Makes a span of rows in the spool, from some row on.  Returns false if the input ends before. */
extern bool read_span(WindowRows *rows, SpoolCursor *cursor, int64 row, int max_rows,
					  WindowSpan *span);

/* The change of a row in the spool.  The end of the input looks like the start of a group. */
extern int64 change_at(WindowRows *rows, SpoolCursor *cursor, int64 row);

/*
 * For each row of a span, gives the first later row that differs from it on the first nkeys keys.
 */
extern void find_run_ends(WindowCall *call, RunFinder *finder, const WindowSpan *span, int nkeys,
						  int64 *ends);

/* Does the group of a span's last row include some later row?  It reads no further than that. */
extern bool group_extends_to(WindowCall *call, const WindowSpan *span, int64 row);

/*
 * Makes call->loaded a span that has some row, with its first nargs arguments.  Returns false if
 * the input ends before the row.
 */
extern bool load_arguments_at(WindowCall *call, const WindowSpan *current, int64 row, int nargs);

static inline bool
has_arguments_of(const WindowCall *call, int64 row)
{
	return (uint64) (row - call->loaded.first) < (uint64) call->loaded.rows.count;
}

/* Sets call->kept to a copy of a value, which must not point into the old one. */
extern void keep_value(WindowCall *call, int64 row, NullableDatum value);

/* A copy of a value that lasts as long as the results of the span. */
static inline NullableDatum
make_result(WindowCall *call, NullableDatum value)
{
	return arena_keep(&call->rows->results, call->result_type, value);
}

typedef void WindowBegin(WindowCall *call);
typedef void WindowFill(WindowCall *call, const WindowSpan *span, Column out);

/* numbers.c */
extern WindowFill fill_row_number, fill_rank, fill_is_first, fill_is_top, fill_is_last;
extern WindowFill fill_percent_rank, fill_cume_dist, fill_ntile;

/* values.c */
extern WindowBegin begin_lag, begin_lead, begin_nth_value;
extern WindowFill fill_offset, fill_first_value, fill_last_value, fill_nth_value;
extern WindowFill fill_forward, fill_backward;

/* running.c */
extern WindowFill fill_aggregate;

/* sessions.c */
extern WindowBegin begin_session, begin_session_end, begin_streak;
extern WindowFill fill_session_id, fill_session_row_number, fill_session_start, fill_session_end;
extern WindowFill fill_streak_id;

#endif /* TOPN_CALL_H */
