/*
 * slot_source.c
 *		Copies the rows of any plan node from its slots.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "scan/reader.h"
#include "scan/source.h"

typedef struct SlotSource
{
	Source source;
	PlanState *input;
	RowShape shape; /* of the used columns */
	ColumnStore rows;
	int nplain; /* the used columns that the node has */
	bool is_done;
} SlotSource;

static Datum
pack_whole_row(Arena *arena, TupleTableSlot *slot)
{
	bool is_copy;
	MinimalTuple tuple = ExecFetchSlotMinimalTuple(slot, &is_copy);
	char *packed = arena_allocate(arena, PACKED_ROW_HEADER + tuple->t_len);

	memset(packed, 0, PACKED_ROW_HEADER);
	SET_VARSIZE(packed, PACKED_ROW_HEADER + tuple->t_len);
	memcpy(packed + PACKED_ROW_HEADER, tuple, tuple->t_len);
	if (is_copy)
		heap_free_minimal_tuple(tuple);
	return PointerGetDatum(packed);
}

static inline void
add_row(SlotSource *self, TupleTableSlot *slot)
{
	Source *source = &self->source;
	ColumnStore *rows = &self->rows;
	int u = 0;

	store_reserve(rows, 1);
	if (self->nplain > 0)
		slot_getsomeattrs(slot, source->used[self->nplain - 1] + 1);
	for (; u < self->nplain; u++)
		store_put(
			rows, u,
			(NullableDatum){slot->tts_values[source->used[u]], slot->tts_isnull[source->used[u]]});
	for (; u < source->nused; u++)
		column_set(rows->columns[u], rows->count,
				   NOT_NULL(source->used[u] == source_packed_column(source)
								? pack_whole_row(&rows->arena, slot)
								: current_position(source->settings->positions, self->input)));
	rows->count++;
}

static bool
slot_source_next(Source *source)
{
	SlotSource *self = (SlotSource *) source;
	ColumnStore *rows = &self->rows;

	store_clear(rows);
	while (!self->is_done && (int) rows->count < source->settings->max_rows &&
		   !store_fills_batch(rows))
	{
		TupleTableSlot *slot = ExecProcNode(self->input);

		self->is_done = TupIsNull(slot);
		if (!self->is_done)
			add_row(self, slot);
	}
	for (int u = 0; u < source->nused; u++)
		source->batch.columns[source->used[u]] = rows->columns[u];
	source->batch.count = (int) rows->count;
	return rows->count > 0;
}

static void
slot_source_restart(Source *source)
{
	((SlotSource *) source)->is_done = false;
}

Source *
slot_source_create(PlanState *node, const int *stages, SourceSettings *settings)
{
	TupleDesc desc = ExecGetResultType(node);
	SlotSource *self = source_create(sizeof(SlotSource), desc->natts, stages, settings);
	Source *source = &self->source;

	source->next = slot_source_next;
	source->restart = slot_source_restart;
	self->input = node;
	self->shape = (RowShape){source->nused, palloc(source->nused * sizeof(ColumnType))};
	for (int u = 0; u < source->nused; u++)
	{
		int column = source->used[u];

		self->nplain += column < desc->natts;
		self->shape.types[u] =
			input_column_type(desc, column < desc->natts					   ? column
									: column == source_position_column(source) ? POSITION_COLUMN
																			   : PACKED_COLUMN);
	}
	store_init(&self->rows, &self->shape);
	return source;
}
