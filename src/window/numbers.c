/*
 * numbers.c
 *		The window functions that depend only on a row's place in its group.
 */
#include "postgres.h"

#include "window/call.h"

static inline void
advance_ranks(WindowCall *call, const WindowSpan *span, int i)
{
	if (span->numbers[i] == 1)
		call->ranks = (Ranks){0};
	ranks_advance(&call->ranks, span->changes[i] >= call->spec->npeer);
}

static void
find_group_sizes(WindowCall *call, const WindowSpan *span, int64 *sizes)
{
	find_run_ends(call, &call->group_finder, span, call->rows->ngroup, sizes);
	for (int i = 0; i < span->rows.count; i++)
		sizes[i] += span->numbers[i] - 1 - (span->first + i);
}

void
fill_row_number(WindowCall *call, const WindowSpan *span, Column out)
{
	memcpy(out.values, span->numbers, span->rows.count * sizeof(int64));
}

void
fill_rank(WindowCall *call, const WindowSpan *span, Column out)
{
	for (int i = 0; i < span->rows.count; i++)
	{
		advance_ranks(call, span, i);
		out.values[i] = Int64GetDatum(call->ranks.of[call->function->ranking]);
	}
}

void
fill_is_first(WindowCall *call, const WindowSpan *span, Column out)
{
	for (int i = 0; i < span->rows.count; i++)
		out.values[i] = BoolGetDatum(span->numbers[i] == 1);
}

void
fill_is_last(WindowCall *call, const WindowSpan *span, Column out)
{
	const int last = span->rows.count - 1;

	for (int i = 0; i < last; i++)
		out.values[i] = BoolGetDatum(span->numbers[i + 1] == 1);
	out.values[last] = BoolGetDatum(change_at(call->rows, &call->cursor, span->first + last + 1) <
									call->rows->ngroup);
}

void
fill_is_top(WindowCall *call, const WindowSpan *span, Column out)
{
	Column n = span_argument(call, span, IS_TOP_ARG_N);
	Column ranking = span_argument(call, span, IS_TOP_ARG_RANKING);

	for (int i = 0; i < span->rows.count; i++)
	{
		NullableDatum args[NUM_IS_TOP_ARGS] = {column_get(n, i), column_get(ranking, i)};

		advance_ranks(call, span, i);
		column_set(out, i, ranks_is_top(&call->ranks, args));
	}
}

void
fill_percent_rank(WindowCall *call, const WindowSpan *span, Column out)
{
	int64 sizes[BATCH_ROWS];

	find_group_sizes(call, span, sizes);
	for (int i = 0; i < span->rows.count; i++)
	{
		advance_ranks(call, span, i);
		out.values[i] = Float8GetDatum((float8) (call->ranks.of[RANKING_RANK] - 1) /
									   (float8) Max(sizes[i] - 1, 1));
	}
}

void
fill_cume_dist(WindowCall *call, const WindowSpan *span, Column out)
{
	int64 sizes[BATCH_ROWS];
	int64 peer_ends[BATCH_ROWS];

	find_group_sizes(call, span, sizes);
	find_run_ends(call, &call->frame_finder, span, call->spec->npeer, peer_ends);
	for (int i = 0; i < span->rows.count; i++)
		out.values[i] = Float8GetDatum(
			(float8) (span->numbers[i] - 1 + peer_ends[i] - (span->first + i)) / (float8) sizes[i]);
}

/*
 * The first row of a group whose argument is not NULL fixes the number of tiles, and counts as the
 * first row of the first tile.  If the rows do not divide evenly, the first tiles get one more.
 */
void
fill_ntile(WindowCall *call, const WindowSpan *span, Column out)
{
	Column arg = span_argument(call, span, 0);
	int64 sizes[BATCH_ROWS];

	find_group_sizes(call, span, sizes);
	for (int i = 0; i < span->rows.count; i++)
	{
		int64 index;
		int64 small;
		int64 nlarge;

		if (span->numbers[i] == 1 || call->kept.isnull)
			keep_value(call, span->first + i, column_get(arg, i));
		out.isnull[i] = call->kept.isnull;
		if (out.isnull[i])
			continue;
		if (DatumGetInt32(call->kept.value) <= 0)
			ereport(ERROR, (errcode(ERRCODE_INVALID_ARGUMENT_FOR_NTILE),
							errmsg("argument of ntile must be greater than zero")));

		index = span->first + i - call->kept_row;
		small = sizes[i] / DatumGetInt32(call->kept.value);
		nlarge = sizes[i] % DatumGetInt32(call->kept.value);
		out.values[i] = Int32GetDatum(
			1 + (index < nlarge * (small + 1) ? index / (small + 1) : (index - nlarge) / small));
	}
}
