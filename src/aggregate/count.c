/*
 * count.c
 *		The kernels of count(), whose state is the count.
 */
#include "postgres.h"

#include "aggregate/kernel.h"

static inline void
count_step(Aggregate *agg, void *state, const Column *args, int row)
{
	++*(int64 *) state;
}

static inline void
weight_step(Aggregate *agg, void *state, const Column *args, int row)
{
	*(int64 *) state += DatumGetInt64(args[0].values[row]);
}

static inline NullableDatum
count_result(Aggregate *agg, void *state, Arena *arena)
{
	return NOT_NULL(Int64GetDatum(*(int64 *) state));
}

static void
count_add(Aggregate *agg, char *const *records, const Arguments *args)
{
	add_rows(agg, records, args, count_step);
}

static void
count_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
		  Arena *arena)
{
	run_rows(agg, state, sizeof(int64), args, marks, out, arena, count_step, count_result);
}

static void
weight_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
		   Arena *arena)
{
	run_rows(agg, state, sizeof(int64), args, marks, out, arena, weight_step, count_result);
}

static void
count_save(Aggregate *agg, void *state, StringInfo out)
{
	appendBinaryStringInfoNT(out, state, sizeof(int64));
}

static void
count_merge(Aggregate *agg, void *state, char **saved)
{
	int64 count;

	restore_bytes(saved, &count, sizeof(count));
	*(int64 *) state += count;
}

const Kernel count_kernel = {.state_size = sizeof(int64),
							 .skips_nulls = true,
							 .add = count_add,
							 .run = count_run,
							 .result = count_result,
							 .save = count_save,
							 .merge = count_merge};

/* Only windows use it. */
const Kernel weight_kernel = {.state_size = sizeof(int64), .run = weight_run};
