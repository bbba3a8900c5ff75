/*
 * aggregate.c
 *		Evaluates an aggregate's arguments, and calls its kernel.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "aggregate/kernel.h"

static const Kernel *
choose_kernel(const CallSpec *spec)
{
	switch (spec->kernel)
	{
		case KERNEL_COUNT:
			return &count_kernel;
		case KERNEL_WEIGHT:
			return &weight_kernel;
		case KERNEL_SUM:
		case KERNEL_AVG:
			return getBaseType(exprType(linitial(spec->args))) == NUMERICOID ? &numeric_sum_kernel
																			 : &integer_sum_kernel;
		case KERNEL_EXTREME:
			return &extreme_kernel;
		case KERNEL_BEST:
			return &best_kernel;
		case KERNEL_GENERIC:
			return &generic_kernel;
		case KERNEL_NONE:
			break;
	}
	elog(ERROR, "unrecognized aggregate kernel: %d", (int) spec->kernel);
}

HeapTuple
lookup_aggregate(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
	return tuple;
}

Aggregate *
aggregate_create(const CallSpec *spec, const CallInput *input, ExprContext *memory)
{
	Aggregate *agg = palloc0(sizeof(Aggregate));
	RowShape *shape = &agg->arg_shape;
	ListCell *cell;

	agg->spec = spec;
	agg->aggref = castNode(Aggref, spec->expr);
	agg->kernel = choose_kernel(spec);
	agg->memory = memory;
	agg->context = CurrentMemoryContext;
	get_typlenbyval(agg->aggref->aggtype, &agg->result_type.typlen, &agg->result_type.typbyval);
	check_execute_privilege(agg->aggref->aggfnoid, GetUserId(), OBJECT_AGGREGATE);
	check_aggregate_functions(agg->aggref->aggfnoid);

	shape->types = palloc((list_length(spec->args) + 1) * sizeof(ColumnType));
	foreach(cell, spec->args)
	{
		ColumnType *type = &shape->types[shape->count++];

		get_typlenbyval(exprType(lfirst(cell)), &type->typlen, &type->typbyval);
		agg->args = lappend(agg->args, batch_expr_create(lfirst(cell), input->desc,
														 input->column_of, input->estate));
	}
	agg->position_column = spec->nkeys > 0 ? input->position_column : -1;
	if (agg->position_column >= 0)
		shape->types[shape->count++] = (ColumnType){sizeof(int64), true};
	if (spec->filter != NULL)
		agg->filter = batch_expr_create(spec->filter, input->desc, input->column_of, input->estate);
	agg->arguments.batch.columns = palloc(shape->count * sizeof(Column));
	agg->skipped = palloc(BATCH_ROWS * sizeof(bool));
	return agg;
}

const Arguments *
aggregate_arguments(Aggregate *agg, const Batch *batch, const bool *skipped)
{
	const CallSpec *spec = agg->spec;
	Column *columns = agg->arguments.batch.columns;
	const bool *missing = no_rows_marked;
	ListCell *cell;

	if (agg->filter != NULL)
	{
		batch_expr_reject(agg->filter, batch, skipped, agg->skipped);
		skipped = agg->skipped;
	}
	foreach(cell, agg->args)
		columns[foreach_current_index(cell)] = batch_expr_evaluate(lfirst(cell), batch, skipped);
	if (agg->position_column >= 0)
		columns[agg->arg_shape.count - 1] = batch->columns[agg->position_column];

	if (spec->needs_key)
		missing = columns[spec->keys[0].column].isnull;
	else if (agg->kernel->skips_nulls && agg->args != NIL)
		missing = columns[0].isnull;
	if (missing != no_rows_marked && any_marked(missing, batch->count))
	{
		for (int i = 0; i < batch->count; i++)
			agg->skipped[i] = skipped[i] | missing[i];
		skipped = agg->skipped;
	}
	agg->arguments.batch.count = batch->count;
	agg->arguments.skipped = skipped;
	return &agg->arguments;
}

KeyList *
aggregate_key_list(const Aggregate *agg, const RowShape *shape, int group_column)
{
	KeySpec keys[MAX_CALL_KEYS + 2];
	KeyListSpec spec = {.keys = keys};

	if (group_column >= 0)
		keys[spec.ngroup++] = (KeySpec){.column = group_column};
	memcpy(&keys[spec.ngroup], agg->spec->keys, agg->spec->nkeys * sizeof(KeySpec));
	spec.count = spec.npeer = spec.ngroup + agg->spec->nkeys;
	if (agg->position_column >= 0)
		keys[spec.count++] = (KeySpec){.column = agg->arg_shape.count - 1};
	return key_list_create(&spec, shape, GROUP_WORDS_ORDERED);
}

int
aggregate_safe_rows(const Aggregate *agg)
{
	int rows = BATCH_ROWS;
	ListCell *cell;

	foreach(cell, agg->args)
		rows = Min(rows, batch_expr_safe_rows(lfirst(cell)));
	return rows;
}

static pg_noinline void
prepare(Aggregate *agg)
{
	MemoryContext caller = MemoryContextSwitchTo(agg->context);

	agg->scratch = AllocSetContextCreate(agg->context, "topn aggregate", ALLOCSET_DEFAULT_SIZES);
	if (agg->kernel->prepare != NULL)
		agg->kernel->prepare(agg);
	agg->is_prepared = true;
	MemoryContextSwitchTo(caller);
}

static inline MemoryContext
enter_kernel(Aggregate *agg)
{
	if (unlikely(!agg->is_prepared))
		prepare(agg);
	return MemoryContextSwitchTo(agg->scratch);
}

static inline void
leave_kernel(Aggregate *agg, MemoryContext caller)
{
	MemoryContextSwitchTo(caller);
	if (!agg->scratch->isReset)
		MemoryContextReset(agg->scratch);
}

void
aggregate_add(Aggregate *agg, char *const *records, const Arguments *args)
{
	MemoryContext caller = enter_kernel(agg);

	agg->kernel->add(agg, records, args);
	leave_kernel(agg, caller);
}

void
aggregate_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
			  Arena *arena)
{
	MemoryContext caller = enter_kernel(agg);

	agg->kernel->run(agg, state, args, marks, out, arena);
	leave_kernel(agg, caller);
}

void
aggregate_results(Aggregate *agg, char *const *records, int count, Column out, Arena *arena)
{
	MemoryContext caller = enter_kernel(agg);

	for (int i = 0; i < count; i++)
		column_set(out, i, agg->kernel->result(agg, records[i] + agg->offset, arena));
	leave_kernel(agg, caller);
}

void
aggregate_save(Aggregate *agg, char *record, StringInfo out)
{
	MemoryContext caller = enter_kernel(agg);

	agg->kernel->save(agg, record + agg->offset, out);
	leave_kernel(agg, caller);
}

void
aggregate_merge(Aggregate *agg, char *record, char **saved)
{
	MemoryContext caller = enter_kernel(agg);

	agg->kernel->merge(agg, record + agg->offset, saved);
	leave_kernel(agg, caller);
}

void
aggregate_forget(Aggregate *agg)
{
	if (agg->is_prepared && agg->kernel->forget != NULL)
		agg->kernel->forget(agg);
}

void
save_value(StringInfo out, ColumnType type, NullableDatum value)
{
	Size size = datumEstimateSpace(value.value, value.isnull, type.typbyval, type.typlen);
	char *end;

	enlargeStringInfo(out, (int) size);
	end = out->data + out->len;
	datumSerialize(value.value, value.isnull, type.typbyval, type.typlen, &end);
	out->len += (int) size;
}

AggregateSet *
aggregate_set_create(const List *calls, const CallInput *input)
{
	AggregateSet *set = palloc0(sizeof(AggregateSet));
	ListCell *cell;

	set->aggs = palloc(list_length(calls) * sizeof(Aggregate *));
	set->memory = CreateWorkExprContext(input->estate);
	foreach(cell, calls)
	{
		Aggregate *agg = set->aggs[set->count++] =
			aggregate_create(lfirst(cell), input, set->memory);

		agg->offset = set->record_size;
		set->record_size += MAXALIGN(agg->kernel->state_size);
	}
	return set;
}

void
aggregate_set_reset(AggregateSet *set)
{
	ReScanExprContext(set->memory);
	for (int a = 0; a < set->count; a++)
		aggregate_forget(set->aggs[a]);
}

int
aggregate_set_safe_rows(const AggregateSet *set)
{
	int rows = BATCH_ROWS;

	for (int a = 0; a < set->count; a++)
		rows = Min(rows, aggregate_safe_rows(set->aggs[a]));
	return rows;
}
