/*
 * running.c
 *		Aggregates as window functions, over frames that start with the partition.
 *
 * Rows that share the end of their frame share a result, which is known only at that end.  So the
 * kernel gives a result for each row that ends a frame, and we copy it to the rows before:
 *
 *		ts		 1   2   2   2   3		sum(x) OVER (ORDER BY ts)
 *		x		 5   1   1   1   2
 *		kernel	 5   .   .   8  10
 *		result	 5   8   8   8  10
 *
 * If the last frame of a span ends beyond it, the kernel runs ahead to there.  Its result is kept,
 * and the next span starts adding where that left off.
 */
#include "postgres.h"

#include "window/call.h"

/* Adds the rows of a span from some index on.  Marks and results are at the rows' own indexes. */
static void
add_rows(WindowCall *call, const WindowSpan *span, int first, int end, const bool *ends_frame,
		 Column out)
{
	const int ncolumns = call->rows->ncolumns;
	bool starts_group[BATCH_ROWS];
	Batch slice = {.columns = call->slice_columns};

	for (int i = first; i < end; i++)
		starts_group[i] = span->numbers[i] == 1;
	batch_slice(&slice, &span->rows, ncolumns, first, end - first);
	aggregate_run(call->aggregate, call->state,
				  aggregate_arguments(call->aggregate, &slice, no_rows_marked),
				  (FrameMarks){starts_group + first, ends_frame + first},
				  (Column){out.values + first, out.isnull + first}, &call->rows->results);
}

static void
mark_frame_ends(WindowCall *call, const WindowSpan *span, bool *ends_frame)
{
	const int last = span->rows.count - 1;
	const int nkeys = frame_keys(call);

	for (int i = 0; i < last; i++)
		ends_frame[i] = span->changes[i + 1] < nkeys;
	ends_frame[last] =
		change_at(call->rows, &call->frame_finder.cursor, span->first + last + 1) < nkeys;
}

/* Adds the rows from some row to the end of its frame, and keeps the result. */
static void
run_ahead(WindowCall *call, int64 row)
{
	Datum values[BATCH_ROWS];
	bool isnull[BATCH_ROWS];
	bool ends_frame[BATCH_ROWS] = {false};
	const int nkeys = frame_keys(call);
	WindowSpan span;

	while (read_span(call->rows, &call->cursor, row, aggregate_safe_rows(call->aggregate), &span))
	{
		int last = 0;

		/* No row may be asked for but the one after the frame, since the input might fail there. */
		while (last + 1 < span.rows.count && span.changes[last + 1] >= nkeys)
			last++;
		row += last + 1;
		ends_frame[last] = change_at(call->rows, &call->frame_finder.cursor, row) < nkeys;
		add_rows(call, &span, 0, last + 1, ends_frame, (Column){values, isnull});
		if (ends_frame[last])
		{
			keep_value(call, row, column_get((Column){values, isnull}, last));
			return;
		}
	}
	Assert(false); /* the last row of all ends a frame */
}

/* call->kept is the result for all rows before kept_row, which have been added. */
void
fill_aggregate(WindowCall *call, const WindowSpan *span, Column out)
{
	const int count = span->rows.count;
	const int known = (int) Min(Max(call->kept_row - span->first, 0), count);
	bool ends_frame[BATCH_ROWS];

	if (call->spec->frame_end == FRAME_END_ROW)
	{
		memset(ends_frame, true, count);
		add_rows(call, span, 0, count, ends_frame, out);
		return;
	}
	if (known > 0)
		column_fill(out, 0, known, make_result(call, call->kept));
	if (known == count)
		return;

	mark_frame_ends(call, span, ends_frame);
	add_rows(call, span, known, count, ends_frame, out);
	if (!ends_frame[count - 1])
	{
		run_ahead(call, span->first + count);
		column_set(out, count - 1, make_result(call, call->kept));
	}
	for (int i = count - 2; i >= known; i--)
		column_set(out, i, column_get(out, i + !ends_frame[i]));
}
