/*
 * engine.c
 *		Cuts the rows into spans, and has each call fill its column.
 *
 * Functions such as row_number() and session_id() need only the rows of the span and a little
 * state, and for them the input's batches are used as they are.  If a function looks at other rows,
 * as lead() and count(*) over a partition do, all rows pass through a spool.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "window/call.h"
#include "window/engine.h"

#define EXTRA_COLUMNS 2

struct WindowEngine
{
	WindowRows rows;
	int ncalls;
	WindowCall *calls;
	bool may_raise;
	MemoryContext scratch;

	BatchFeed input;
	Batch numbered; /* the latest input, with the changes and the numbers as columns */
	int64 number;
	int next_numbered;

	int64 next_row;
	int64 looks_back; /* the most of any call */
	SpoolCursor cursor;
	WindowSpan span;
	Column *span_columns;
	Batch output;
};

static const Batch *
next_numbered(void *source)
{
	WindowEngine *engine = source;
	const Batch *batch = feed_next(engine->input);
	const int ncolumns = engine->rows.ncolumns;
	const int ngroup = engine->rows.ngroup;
	Datum *changes = engine->numbered.columns[ncolumns].values;
	Datum *numbers = engine->numbered.columns[ncolumns + 1].values;
	int64 number = engine->number;

	if (batch == NULL)
		return NULL;
	for (int i = 0; i < batch->count; i++)
	{
		number = batch->changes[i] < ngroup ? 1 : number + 1;
		changes[i] = Int64GetDatum(batch->changes[i]);
		numbers[i] = Int64GetDatum(number);
	}
	memcpy(engine->numbered.columns, batch->columns, ncolumns * sizeof(Column));
	engine->numbered.count = batch->count;
	engine->number = number;
	return &engine->numbered;
}

static void
begin_call(WindowEngine *engine, WindowCall *call, const CallSpec *spec, const CallInput *input)
{
	ListCell *cell;

	call->function = window_function_at(spec->function);
	call->spec = spec;
	call->input = input;
	call->rows = &engine->rows;
	get_typlenbyval(exprType((Node *) spec->expr), &call->result_type.typlen,
					&call->result_type.typbyval);
	arena_init(&call->kept_memory);
	if (spec->kernel != KERNEL_NONE)
	{
		call->aggregate = aggregate_create(spec, input, CreateExprContext(input->estate));
		call->state = palloc0(call->aggregate->kernel->state_size);
		call->slice_columns = palloc(engine->rows.ncolumns * sizeof(Column));
	}
	else
	{
		Assert(list_length(spec->args) <= MAX_WINDOW_ARGS);
		check_execute_privilege(castNode(FuncExpr, spec->expr)->funcid, GetUserId(),
								OBJECT_FUNCTION);
		foreach(cell, spec->args)
			call->args[foreach_current_index(cell)] =
				batch_expr_create(lfirst(cell), input->desc, input->column_of, input->estate);
	}
	if (call->function->begin != NULL)
		call->function->begin(call);
	engine->looks_back = Max(engine->looks_back, call->looks_back);
	engine->may_raise |= spec->may_raise;
}

static bool
needs_spool(const WindowCall *call)
{
	return call->function->reads_others ||
		   (call->function->reach == REACH_FRAME && call->spec->frame_end != FRAME_END_ROW);
}

WindowEngine *
window_engine_create(const List *calls, const CallInput *input, const RowShape *shape, int ngroup,
					 BatchFeed feed, Size memory, Usage *usage)
{
	WindowEngine *engine = palloc0(sizeof(WindowEngine));
	const ColumnType integer = {sizeof(int64), true};
	bool spools = false;

	engine->rows.ngroup = ngroup;
	engine->rows.ncolumns = shape->count;
	arena_init(&engine->rows.results);
	engine->ncalls = list_length(calls);
	engine->calls = palloc0(engine->ncalls * sizeof(WindowCall));
	engine->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "topn window", ALLOCSET_SMALL_SIZES);
	engine->input = feed;
	engine->numbered.columns = palloc((shape->count + EXTRA_COLUMNS) * sizeof(Column));
	for (int c = shape->count; c < shape->count + EXTRA_COLUMNS; c++)
		engine->numbered.columns[c] = column_create(CurrentMemoryContext);
	engine->span_columns = palloc((shape->count + EXTRA_COLUMNS) * sizeof(Column));
	engine->output.columns = palloc((shape->count + engine->ncalls) * sizeof(Column));

	for (int c = 0; c < engine->ncalls; c++)
	{
		begin_call(engine, &engine->calls[c], list_nth(calls, c), input);
		engine->output.columns[shape->count + c] = column_create(CurrentMemoryContext);
		spools |= needs_spool(&engine->calls[c]);
	}
	if (spools)
		engine->rows.spool = spool_create(shape_extend(shape_extend(shape, integer), integer),
										  (BatchFeed){next_numbered, engine}, memory, usage);
	return engine;
}

bool
window_engine_may_raise(const WindowEngine *engine)
{
	return engine->may_raise;
}

void
window_engine_start(WindowEngine *engine, bool row_by_row)
{
	engine->rows.span_rows = row_by_row ? 1 : BATCH_ROWS;
	engine->numbered.count = engine->next_numbered = 0;
	engine->next_row = 0;
	for (int c = 0; c < engine->ncalls; c++)
	{
		WindowCall *call = &engine->calls[c];

		call->group_finder.end = call->frame_finder.end = call->kept_row = NO_ROW;
		call->loaded.rows.count = 0;
	}
}

void
window_engine_stop(WindowEngine *engine)
{
	if (engine->rows.spool != NULL)
		spool_reset(engine->rows.spool);
}

static int
choose_span_rows(const WindowEngine *engine)
{
	int rows = engine->rows.span_rows;

	for (int c = 0; c < engine->ncalls && rows > 1; c++)
	{
		const WindowCall *call = &engine->calls[c];

		if (call->aggregate != NULL)
			rows = Min(rows, aggregate_safe_rows(call->aggregate));
		for (int a = 0; a < MAX_WINDOW_ARGS && call->args[a] != NULL; a++)
			rows = Min(rows, batch_expr_safe_rows(call->args[a]));
	}
	return rows;
}

static bool
next_span(WindowEngine *engine)
{
	WindowRows *rows = &engine->rows;
	WindowSpan *span = &engine->span;
	int max_rows = choose_span_rows(engine);

	if (rows->spool != NULL)
	{
		if (!read_span(rows, &engine->cursor, engine->next_row, max_rows, span))
			return false;
		spool_trim(rows->spool, span->first - Min(engine->looks_back, span->numbers[0] - 1));
		return true;
	}
	if (engine->next_numbered == engine->numbered.count)
	{
		engine->numbered.count = engine->next_numbered = 0;
		if (next_numbered(engine) == NULL)
			return false;
	}
	span->rows.columns = engine->span_columns;
	batch_slice(&span->rows, &engine->numbered, rows->ncolumns + EXTRA_COLUMNS,
				engine->next_numbered,
				Min(engine->numbered.count - engine->next_numbered, max_rows));
	span->first = engine->next_row;
	span->changes = (int64 *) span->rows.columns[rows->ncolumns].values;
	span->numbers = (int64 *) span->rows.columns[rows->ncolumns + 1].values;
	engine->next_numbered += span->rows.count;
	return true;
}

const Batch *
window_engine_next(WindowEngine *engine)
{
	const int ncolumns = engine->rows.ncolumns;
	const WindowSpan *span = &engine->span;
	MemoryContext caller;

	if (!next_span(engine))
		return NULL;
	if (engine->rows.results.taken > 0)
		arena_reset(&engine->rows.results);
	caller = MemoryContextSwitchTo(engine->scratch);
	for (int c = 0; c < engine->ncalls; c++)
		engine->calls[c].function->fill(&engine->calls[c], span,
										engine->output.columns[ncolumns + c]);
	MemoryContextSwitchTo(caller);
	if (!engine->scratch->isReset)
		MemoryContextReset(engine->scratch);

	memcpy(engine->output.columns, span->rows.columns, ncolumns * sizeof(Column));
	engine->output.count = span->rows.count;
	engine->next_row += span->rows.count;
	return &engine->output;
}
