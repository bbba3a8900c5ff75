/*
 * extreme.c
 *		The kernel of min(), max(), bool_and() and bool_or().
 *
 * Words decide most comparisons.  Values with the same word go to the aggregate's own transition
 * function, which also knows whether 1.0 or 1.00 is to be kept.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "utils/syscache.h"

#include "aggregate/kernel.h"
#include "values/value_type.h"

typedef struct ExtremeState
{
	uint64 word;
	Datum value;
	bool has_value;
} ExtremeState;

typedef struct Extreme
{
	Key key;
	ValueType type;
	FmgrInfo choose;
	NullableDatum shown; /* a window's latest result in this batch, or NULL if it has changed */
	uint64 words[BATCH_ROWS];
} Extreme;

static void
extreme_prepare(Aggregate *agg)
{
	Extreme *self = agg->private = palloc0(sizeof(Extreme));
	HeapTuple tuple = lookup_aggregate(agg->aggref->aggfnoid);
	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);

	key_init_order(&self->key, form->aggsortop, agg->aggref->inputcollid, false);
	value_type_init(&self->type, agg->aggref->aggtype);
	fmgr_info(form->aggtransfn, &self->choose);
	ReleaseSysCache(tuple);
}

static inline void
offer_value(Aggregate *agg, ExtremeState *state, Datum value, uint64 word)
{
	Extreme *self = agg->private;

	if (likely(state->has_value))
	{
		if (word > state->word || (word == state->word && self->key.kind == KEY_INTEGER))
			return;
		if (word == state->word)
			value = FunctionCall2Coll(&self->choose, agg->aggref->inputcollid, state->value, value);
		if (value == state->value)
			return;
	}
	self->shown = NULL_VALUE;
	value_replace(&self->type, &state->value, value, state_memory(agg));
	state->word = word;
	state->has_value = true;
}

static inline void
extreme_step(Aggregate *agg, void *state, const Column *args, int row)
{
	offer_value(agg, state, args[0].values[row], ((Extreme *) agg->private)->words[row]);
}

static inline NullableDatum
extreme_result(Aggregate *agg, void *opaque, Arena *arena)
{
	const ExtremeState *state = opaque;

	return arena_keep(arena, agg->result_type, (NullableDatum){state->value, !state->has_value});
}

/* Rows with the same result share one copy, which may be large. */
static inline NullableDatum
running_result(Aggregate *agg, void *state, Arena *arena)
{
	Extreme *self = agg->private;

	if (self->shown.isnull || !((ExtremeState *) state)->has_value)
		self->shown = extreme_result(agg, state, arena);
	return self->shown;
}

static void
load_words(Extreme *self, const Arguments *args)
{
	key_words(&self->key, args->batch.columns[0].values, args->skipped, args->batch.count,
			  self->words);
}

/* In small groups, no branch predictor can tell whether a row wins. */
static inline void
integer_step(Aggregate *agg, void *opaque, const Column *args, int row)
{
	ExtremeState *state = opaque;
	const uint64 word = ((Extreme *) agg->private)->words[row];
	const uint64 wins = -(uint64) (!state->has_value | (word < state->word));

	state->word ^= (state->word ^ word) & wins;
	state->value ^= (state->value ^ args[0].values[row]) & wins;
	state->has_value = true;
}

static void
extreme_add(Aggregate *agg, char *const *records, const Arguments *args)
{
	load_words(agg->private, args);
	if (((Extreme *) agg->private)->key.kind == KEY_INTEGER)
		add_rows(agg, records, args, integer_step);
	else
		add_rows(agg, records, args, extreme_step);
}

static void
extreme_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
			Arena *arena)
{
	load_words(agg->private, args);
	((Extreme *) agg->private)->shown = NULL_VALUE;
	run_rows(agg, state, sizeof(ExtremeState), args, marks, out, arena, extreme_step,
			 running_result);
}

static void
extreme_save(Aggregate *agg, void *opaque, StringInfo out)
{
	const ExtremeState *state = opaque;

	save_value(out, agg->result_type, (NullableDatum){state->value, !state->has_value});
}

static void
extreme_merge(Aggregate *agg, void *state, char **saved)
{
	NullableDatum other = restore_value(saved);

	if (!other.isnull)
		offer_value(agg, state, other.value,
					key_word(&((Extreme *) agg->private)->key, other.value, false));
}

const Kernel extreme_kernel = {.state_size = sizeof(ExtremeState),
							   .skips_nulls = true,
							   .prepare = extreme_prepare,
							   .add = extreme_add,
							   .run = extreme_run,
							   .result = extreme_result,
							   .save = extreme_save,
							   .merge = extreme_merge};
