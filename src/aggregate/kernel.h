/*
 * kernel.h
 *		The kernels, and the two loops from which each makes its add() and its run().
 *
 * A kernel says only how to add one row to a state.  The loops are inlined with that step.
 */
#ifndef TOPN_KERNEL_H
#define TOPN_KERNEL_H

#include "executor/executor.h"
#include "utils/datum.h"

#include "aggregate/aggregate.h"

extern const Kernel count_kernel;
extern const Kernel weight_kernel;
extern const Kernel integer_sum_kernel;
extern const Kernel numeric_sum_kernel;
extern const Kernel extreme_kernel;
extern const Kernel best_kernel;
extern const Kernel generic_kernel;

/* Checks that the owner of an aggregate may call its functions. */
extern void check_aggregate_functions(Oid aggregate);

typedef void (*KernelStep)(Aggregate *agg, void *state, const Column *args, int row);
typedef NullableDatum (*KernelResult)(Aggregate *agg, void *state, Arena *arena);

static inline MemoryContext
state_memory(const Aggregate *agg)
{
	return agg->memory->ecxt_per_tuple_memory;
}

static pg_attribute_always_inline void
add_rows(Aggregate *agg, char *const *records, const Arguments *args, KernelStep step)
{
	const Column *columns = args->batch.columns;
	const bool *skipped = args->skipped;
	const int count = args->batch.count;
	const Size offset = agg->offset;

	for (int i = 0; i < count; i++)
		if (!skipped[i])
			step(agg, records[i] + offset, columns, i);
}

static pg_attribute_always_inline void
run_rows(Aggregate *agg, void *state, Size state_size, const Arguments *args, FrameMarks marks,
		 Column out, Arena *arena, KernelStep step, KernelResult result)
{
	const Column *columns = args->batch.columns;
	const int count = args->batch.count;

	for (int i = 0; i < count; i++)
	{
		if (marks.starts_group[i])
		{
			memset(state, 0, state_size);
			if (unlikely(!state_memory(agg)->isReset))
			{
				ReScanExprContext(agg->memory);
				aggregate_forget(agg);
			}
		}
		if (!args->skipped[i])
			step(agg, state, columns, i);
		if (marks.ends_frame[i])
			column_set(out, i, result(agg, state, arena));
	}
}

/* Writes and reads a value in the form of datumSerialize(). */
extern void save_value(StringInfo out, ColumnType type, NullableDatum value);

static inline NullableDatum
restore_value(char **saved)
{
	NullableDatum value;

	value.value = datumRestore(saved, &value.isnull);
	return value;
}

static inline void
restore_bytes(char **saved, void *to, Size size)
{
	memcpy(to, *saved, size);
	*saved += size;
}

#endif /* TOPN_KERNEL_H */
