/*
 * append_source.c
 *		Reads the children of an Append through sources of their own.
 *
 * Which child comes next depends on partition pruning and on the other processes of a parallel
 * query, and we leave that choice to the Append.  For the length of one call to it, each child's
 * ExecProcNode is replaced: by a routine that offers a dummy row, or for a child that we have read
 * by one that has no row.  The Append returns the dummy, and as_whichplan says whose it is.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "scan/source.h"

typedef struct AppendSource
{
	Source source;
	AppendState *append;
	Source **children;
	ExecProcNodeMtd *routines; /* the children's own */
	bool *is_read;
	Source *current;
} AppendSource;

static TupleTableSlot *
offer_dummy_row(PlanState *node)
{
	static TupleTableSlot dummy = {.type = T_TupleTableSlot};

	return &dummy;
}

static TupleTableSlot *
offer_no_row(PlanState *node)
{
	return NULL;
}

/* Returns NULL if no child is left.  After an error, the plan is never run again. */
static Source *
choose_child(AppendSource *self)
{
	AppendState *append = self->append;
	TupleTableSlot *slot;

	for (int i = 0; i < append->as_nplans; i++)
	{
		self->routines[i] = append->appendplans[i]->ExecProcNode;
		append->appendplans[i]->ExecProcNode = self->is_read[i] ? offer_no_row : offer_dummy_row;
	}
	slot = append->ps.ExecProcNodeReal(&append->ps);
	for (int i = 0; i < append->as_nplans; i++)
		append->appendplans[i]->ExecProcNode = self->routines[i];
	if (TupIsNull(slot))
		return NULL;
	self->is_read[append->as_whichplan] = true;
	return self->children[append->as_whichplan];
}

static void
show_child(AppendSource *self)
{
	Source *source = &self->source;

	for (int u = 0; u < source->nused; u++)
		source->batch.columns[source->used[u]] = self->current->batch.columns[source->used[u]];
}

static bool
append_source_next(Source *source)
{
	AppendSource *self = (AppendSource *) source;

	while (self->current == NULL || !source_next(self->current))
		if ((self->current = choose_child(self)) == NULL)
			return false;
	show_child(self);
	source->batch.count = self->current->batch.count;
	return true;
}

static void
append_source_narrow(Source *source, const Selection *selection)
{
	source_narrow(((AppendSource *) source)->current, selection);
	show_child((AppendSource *) source);
}

static void
append_source_restart(Source *source)
{
	AppendSource *self = (AppendSource *) source;

	self->current = NULL;
	for (int i = 0; i < self->append->as_nplans; i++)
	{
		self->is_read[i] = false;
		self->children[i]->restart(self->children[i]);
	}
}

Source *
append_source_create(AppendState *node, const int *stages, SourceSettings *settings)
{
	const int count = node->as_nplans;
	Source **children = palloc(count * sizeof(Source *));
	bool gains = false;
	AppendSource *self;

	/* With asynchronous children, an Append does not say whose row it has returned. */
	if (node->as_nasyncplans > 0)
		return NULL;
	for (int i = 0; i < count; i++)
		gains |=
			(children[i] = batch_source_create(node->appendplans[i], stages, settings)) != NULL;
	if (!gains)
		return NULL;
	for (int i = 0; i < count; i++)
		if (children[i] == NULL)
			children[i] = slot_source_create(node->appendplans[i], stages, settings);

	self =
		source_create(sizeof(AppendSource), ExecGetResultType(&node->ps)->natts, stages, settings);
	self->source.next = append_source_next;
	self->source.narrow = append_source_narrow;
	self->source.restart = append_source_restart;
	self->source.node = &node->ps;
	self->append = node;
	self->children = children;
	self->routines = palloc(count * sizeof(ExecProcNodeMtd));
	self->is_read = palloc0(count * sizeof(bool));
	return &self->source;
}
