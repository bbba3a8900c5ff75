/*
 * values.c
 *		The window functions that give a row the value of another.
 *
 * Each works out, for every row of the span, which row that is.  take_values() then fetches them.
 */
#include "postgres.h"

#include "values/relabel.h"
#include "window/call.h"

#define ARG_VALUE 0
#define ARG_OFFSET 1
#define ARG_DEFAULT 2

/* Gives the first argument of some rows.  The last of them is kept for the next span. */
static void
take_values(WindowCall *call, const WindowSpan *span, const int64 *sources, Column out)
{
	int64 previous = NO_ROW;
	NullableDatum value = NULL_VALUE;

	for (int i = 0; i < span->rows.count; i++)
	{
		const int64 source = sources[i];

		if (source == NO_ROW)
		{
			out.isnull[i] = true;
			continue;
		}
		if (source != previous)
		{
			if (has_arguments_of(call, source) ||
				(source != call->kept_row && load_arguments_at(call, span, source, 1)))
				value = column_get(call->loaded_args[ARG_VALUE], source - call->loaded.first);
			else
				value = call->kept;
			value = make_result(call, value);
			previous = source;
		}
		column_set(out, i, value);
	}
	if (previous != NO_ROW && previous != call->kept_row)
		keep_value(call, previous, value);

	/* Without a spool, the rows are gone with the span. */
	if (call->rows->spool == NULL)
		call->loaded.rows.count = 0;
}

static const Const *
constant_argument(const WindowCall *call, int arg)
{
	Expr *expr = strip_relabeling(list_nth(call->spec->args, arg));

	return IsA(expr, Const) ? (Const *) expr : NULL;
}

/* The state of lag() and lead() is the sign of their offset. */
static void
begin_offset(WindowCall *call, int sign)
{
	const Const *offset;

	call->state = palloc(sizeof(int));
	*(int *) call->state = sign;
	if (call->args[ARG_OFFSET] == NULL)
		call->looks_back = sign < 0;
	else if ((offset = constant_argument(call, ARG_OFFSET)) == NULL)
		call->looks_back = PG_INT64_MAX;
	else if (!offset->constisnull)
		call->looks_back = Max(-sign * (int64) DatumGetInt32(offset->constvalue), 0);
}

void
begin_lag(WindowCall *call)
{
	begin_offset(call, -1);
}

void
begin_lead(WindowCall *call)
{
	begin_offset(call, 1);
}

/*
 * Is there a row that lies some distance after the span's row i, in the same group?  If so, its
 * number in the group is greater by just that distance.
 */
static bool
group_reaches(WindowCall *call, const WindowSpan *span, int i, int64 distance)
{
	const int count = span->rows.count;
	const int index = (int) Min(i + distance, count - 1);

	return span->numbers[index] == span->numbers[i] + index - i &&
		   (i + distance < count || group_extends_to(call, span, span->first + i + distance));
}

void
fill_offset(WindowCall *call, const WindowSpan *span, Column out)
{
	const int sign = *(int *) call->state;
	const bool has_offset = call->args[ARG_OFFSET] != NULL;
	Column offsets = has_offset ? span_argument(call, span, ARG_OFFSET) : (Column){0};
	int64 sources[BATCH_ROWS] = {0};
	Column defaults;

	for (int i = 0; i < span->rows.count; i++)
	{
		int64 distance = has_offset ? sign * (int64) DatumGetInt32(offsets.values[i]) : sign;
		bool exists = !(has_offset && offsets.isnull[i]) &&
					  (distance <= 0 ? span->numbers[i] + distance > 0
									 : group_reaches(call, span, i, distance));

		sources[i] = exists ? span->first + i + distance : NO_ROW;
	}
	take_values(call, span, sources, out);
	if (!has_offset || call->args[ARG_DEFAULT] == NULL)
		return;
	defaults = span_argument(call, span, ARG_DEFAULT);
	for (int i = 0; i < span->rows.count; i++)
		if (sources[i] == NO_ROW && !offsets.isnull[i])
			column_set(out, i, column_get(defaults, i));
}

static void
find_frame_ends(WindowCall *call, const WindowSpan *span, int64 *ends)
{
	if (call->spec->frame_end != FRAME_END_ROW)
		find_run_ends(call, &call->frame_finder, span, frame_keys(call), ends);
	else
		for (int i = 0; i < span->rows.count; i++)
			ends[i] = span->first + i + 1;
}

void
fill_first_value(WindowCall *call, const WindowSpan *span, Column out)
{
	int64 sources[BATCH_ROWS];

	for (int i = 0; i < span->rows.count; i++)
		sources[i] = span->first + i - (span->numbers[i] - 1);
	take_values(call, span, sources, out);
}

void
fill_last_value(WindowCall *call, const WindowSpan *span, Column out)
{
	int64 sources[BATCH_ROWS];

	find_frame_ends(call, span, sources);
	for (int i = 0; i < span->rows.count; i++)
		sources[i]--;
	take_values(call, span, sources, out);
}

/* With a constant n, the one row is fetched no later than in its own span, and is then kept. */
void
begin_nth_value(WindowCall *call)
{
	call->looks_back = constant_argument(call, ARG_OFFSET) != NULL ? 0 : PG_INT64_MAX;
}

void
fill_nth_value(WindowCall *call, const WindowSpan *span, Column out)
{
	Column n = span_argument(call, span, ARG_OFFSET);
	int64 sources[BATCH_ROWS];

	find_frame_ends(call, span, sources);
	for (int i = 0; i < span->rows.count; i++)
	{
		int64 source = span->first + i - span->numbers[i] + DatumGetInt32(n.values[i]);

		if (!n.isnull[i] && DatumGetInt32(n.values[i]) <= 0)
			ereport(ERROR, (errcode(ERRCODE_INVALID_ARGUMENT_FOR_NTH_VALUE),
							errmsg("argument of nth_value must be greater than zero")));
		sources[i] = !n.isnull[i] && source < sources[i] ? source : NO_ROW;
	}
	take_values(call, span, sources, out);
}

void
fill_forward(WindowCall *call, const WindowSpan *span, Column out)
{
	Column arg = span_argument(call, span, ARG_VALUE);
	NullableDatum value = span->numbers[0] > 1 ? make_result(call, call->kept) : NULL_VALUE;

	for (int i = 0; i < span->rows.count; i++)
	{
		if (span->numbers[i] == 1 || !arg.isnull[i])
			value = column_get(arg, i);
		column_set(out, i, value);
	}
	keep_value(call, span->first, value);
}

/* Sets kept to the next value of the group from some row on, and kept_row to where it was found. */
static void
find_next_value(WindowCall *call, const WindowSpan *span, int64 row)
{
	for (; has_arguments_of(call, row) || load_arguments_at(call, span, row, 1); row++)
	{
		int64 index = row - call->loaded.first;

		if (call->loaded.numbers[index] == 1)
			break;
		if (!call->loaded_args[ARG_VALUE].isnull[index])
		{
			keep_value(call, row, column_get(call->loaded_args[ARG_VALUE], index));
			return;
		}
	}
	keep_value(call, row, NULL_VALUE);
}

void
fill_backward(WindowCall *call, const WindowSpan *span, Column out)
{
	const int count = span->rows.count;
	Column arg = span_argument(call, span, ARG_VALUE);
	NullableDatum value = NULL_VALUE;

	/* Looking ahead evaluates the same expression, which overwrites its results. */
	call->loaded.rows.count = 0;
	for (int i = 0; i < count; i++)
		column_set(out, i, make_result(call, column_get(arg, i)));
	if (out.isnull[count - 1])
	{
		if (call->kept_row < span->first + count)
			find_next_value(call, span, span->first + count);
		value = make_result(call, call->kept);
	}
	for (int i = count - 1; i >= 0; i--)
	{
		if (out.isnull[i])
			column_set(out, i, value);
		value = span->numbers[i] == 1 ? NULL_VALUE : column_get(out, i);
	}
}
