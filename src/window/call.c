/*
 * call.c
 *		How a window function looks at rows outside its span.
 */
#include "postgres.h"

#include "window/call.h"

bool
read_span(WindowRows *rows, SpoolCursor *cursor, int64 row, int max_rows, WindowSpan *span)
{
	const Batch *batch = spool_read(rows->spool, cursor, row, max_rows);

	if (batch == NULL)
		return false;
	*span = (WindowSpan){*batch, row, (int64 *) batch->columns[rows->ncolumns].values,
						 (int64 *) batch->columns[rows->ncolumns + 1].values};
	return true;
}

int64
change_at(WindowRows *rows, SpoolCursor *cursor, int64 row)
{
	WindowSpan span;

	return read_span(rows, cursor, row, 1, &span) ? span.changes[0] : CHANGE_FIRST_ROW;
}

/* The first row from some row on that has a change on the first nkeys keys, or else limit. */
static int64
find_change(WindowRows *rows, SpoolCursor *cursor, int64 row, int64 limit, int nkeys)
{
	WindowSpan span;

	for (; row < limit && read_span(rows, cursor, row, (int) Min(limit - row, BATCH_ROWS), &span);
		 row += span.rows.count)
		for (int i = 0; i < span.rows.count; i++)
			if (span.changes[i] < nkeys)
				return row + i;
	return row;
}

void
find_run_ends(WindowCall *call, RunFinder *finder, const WindowSpan *span, int nkeys, int64 *ends)
{
	const int64 span_end = span->first + span->rows.count;
	int64 end;

	if (finder->end < span_end)
		finder->end = find_change(call->rows, &finder->cursor, span_end, PG_INT64_MAX, nkeys);
	end = finder->end;
	for (int i = span->rows.count - 1; i >= 0; i--)
	{
		ends[i] = end;
		end = span->changes[i] < nkeys ? span->first + i : end;
	}
}

/* The finder's end is here the first row that is not known to be in the group. */
bool
group_extends_to(WindowCall *call, const WindowSpan *span, int64 row)
{
	RunFinder *finder = &call->group_finder;

	finder->end = Max(finder->end, span->first + span->rows.count);
	if (row >= finder->end)
		finder->end =
			find_change(call->rows, &finder->cursor, finder->end, row + 1, call->rows->ngroup);
	return row < finder->end;
}

bool
load_arguments_at(WindowCall *call, const WindowSpan *current, int64 row, int nargs)
{
	WindowRows *rows = call->rows;
	int max_rows = rows->span_rows;

	for (int a = 0; a < nargs; a++)
		max_rows = Min(max_rows, batch_expr_safe_rows(call->args[a]));
	if (rows->spool == NULL)
		call->loaded = *current;
	else if (!read_span(rows, &call->cursor, row, max_rows, &call->loaded))
		return false;
	Assert(has_arguments_of(call, row));
	for (int a = 0; a < nargs; a++)
		call->loaded_args[a] = span_argument(call, &call->loaded, a);
	return true;
}

void
keep_value(WindowCall *call, int64 row, NullableDatum value)
{
	if (!call->result_type.typbyval)
		arena_reset(&call->kept_memory);
	call->kept = arena_keep(&call->kept_memory, call->result_type, value);
	call->kept_row = row;
}
