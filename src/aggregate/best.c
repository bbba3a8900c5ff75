/*
 * best.c
 *		The kernel of max_by(), min_by() and the first elements of an ordered array_agg().
 *
 * It keeps each group's best rows of arguments just as GroupLimit keeps whole rows.  Their
 * positions settle ties, so calls with the same key choose the same rows in any process.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/array.h"

#include "aggregate/kernel.h"
#include "groups/best_rows.h"
#include "values/value_type.h"

#define VALUE_COLUMN 0

typedef struct Best
{
	BestRule rule;
	ValueType value_type;
	Batch merged; /* one row */
	uint64 words[BATCH_ROWS];
} Best;

/* An n of zero keeps one row, which tells an empty array from NULL. */
static void
best_forget(Aggregate *agg)
{
	best_rule_reset(&((Best *) agg->private)->rule, Max(agg->spec->n, 1));
}

static void
best_prepare(Aggregate *agg)
{
	const CallSpec *spec = agg->spec;
	Best *self = agg->private = palloc0(sizeof(Best));

	best_rule_init(&self->rule, row_layout_create(&agg->arg_shape),
				   aggregate_key_list(agg, &agg->arg_shape, -1), RANKING_ROW_NUMBER,
				   state_memory(agg));
	best_forget(agg);
	value_type_init(&self->value_type, exprType(list_nth(spec->args, VALUE_COLUMN)));
	self->merged = (Batch){1, columns_create(agg->arg_shape.count, CurrentMemoryContext)};
}

/* Skipped rows may have anything for a value, so their words are not computed. */
static void
load_words(Best *self, const Arguments *args)
{
	KeyColumn *key = &self->rule.keys->keys[0];
	const Column column = args->batch.columns[key->column];
	bool isnull[BATCH_ROWS];

	for (int i = 0; i < args->batch.count; i++)
		isnull[i] = column.isnull[i] | args->skipped[i];
	key_words(&key->key, column.values, isnull, args->batch.count, self->words);
}

static inline void
best_step(Aggregate *agg, void *state, const Column *args, int row)
{
	Best *self = agg->private;

	if (best_rows_may_take(state, self->words[row]))
		best_rows_offer(&self->rule, state, args, row, self->words[row]);
}

static Datum
make_array(const Aggregate *agg, BestRows *best)
{
	const Best *self = agg->private;
	const ValueType *type = &self->value_type;
	uint32 held = best_rows_count(&self->rule, best);
	int count = (int) Min(held, agg->spec->n);
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));
	int lower_bound = 1;

	best_rows_sort(&self->rule, best);
	for (int i = 0; i < count; i++)
		column_set((Column){values, nulls}, i,
				   row_get(self->rule.layout, best_rows_nth(&self->rule, best, held - 1 - i),
						   VALUE_COLUMN));
	return PointerGetDatum(construct_md_array(values, nulls, 1, &count, &lower_bound, type->type,
											  type->typlen, type->typbyval, type->typalign));
}

static NullableDatum
best_result(Aggregate *agg, void *state, Arena *arena)
{
	BestRows *best = state;

	if (best->row == NULL)
		return NULL_VALUE;
	return arena_keep(arena, agg->result_type,
					  agg->spec->is_array
						  ? NOT_NULL(make_array(agg, best))
						  : row_get(((Best *) agg->private)->rule.layout, best->row, VALUE_COLUMN));
}

/* The rows that have a chance are found first, so that their cache misses overlap. */
static void
best_add(Aggregate *agg, char *const *records, const Arguments *args)
{
	Best *self = agg->private;
	uint8 candidates[BATCH_ROWS];
	int ncandidates = 0;

	load_words(self, args);
	for (int i = 0; i < args->batch.count; i++)
	{
		candidates[ncandidates] = i;
		ncandidates += !args->skipped[i] &
					   best_rows_may_take((BestRows *) (records[i] + agg->offset), self->words[i]);
	}
	for (int c = 0; c < ncandidates; c++)
		best_rows_prefetch((BestRows *) (records[candidates[c]] + agg->offset));
	for (int c = 0; c < ncandidates; c++)
		best_step(agg, records[candidates[c]] + agg->offset, args->batch.columns, candidates[c]);
}

static void
best_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
		 Arena *arena)
{
	load_words(agg->private, args);
	run_rows(agg, state, sizeof(BestRows), args, marks, out, arena, best_step, best_result);
}

static void
best_save(Aggregate *agg, void *state, StringInfo out)
{
	const BestRule *rule = &((Best *) agg->private)->rule;
	uint32 count = best_rows_count(rule, state);

	appendBinaryStringInfoNT(out, (char *) &count, sizeof(count));
	for (uint32 n = 0; n < count; n++)
	{
		const Row *row = best_rows_nth(rule, state, n);

		appendBinaryStringInfoNT(out, (const char *) row, (int) row_size(rule->layout, row));
	}
}

static void
best_merge(Aggregate *agg, void *state, char **saved)
{
	Best *self = agg->private;
	const RowLayout *layout = self->rule.layout;
	uint32 count;

	restore_bytes(saved, &count, sizeof(count));
	while (count-- > 0)
	{
		const Row *row = (Row *) *saved;
		Size size = row_size(layout, row);

		/* By-reference values need their alignment. */
		*saved += size;
		if (layout->variable)
			row = memcpy(palloc(size), row, size);
		row_load(layout, row, self->merged.columns, 0);
		best_rule_words(&self->rule, &self->merged, self->words);
		best_step(agg, state, self->merged.columns, 0);
	}
}

const Kernel best_kernel = {.state_size = sizeof(BestRows),
							.prepare = best_prepare,
							.forget = best_forget,
							.add = best_add,
							.run = best_run,
							.result = best_result,
							.save = best_save,
							.merge = best_merge};
