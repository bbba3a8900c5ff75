/*
 * source.h
 *		Stands in for a plan node, and gives its rows in batches.
 *
 * The server passes rows one at a time, which costs more than most of what we do with them.  So
 * where we know a node, a source does its work instead.  Sources nest as the nodes do:
 *
 *		Subquery Scan			layer source: its filter and outputs
 *		  GroupSort				layer source over a node source
 *		Append					append source
 *		  Seq Scan				layer source over a page source
 *		  Index Scan			slot source, which serves for any node
 *
 * Columns are loaded in stages.  The user of a source looks at those of stage 0, and picks the rows
 * for which it wants those of stage 1, and so on.  Columns of rejected rows are never read.
 *
 * Only the files of this folder use sources.  The nodes use a Reader.
 */
#ifndef TOPN_SOURCE_H
#define TOPN_SOURCE_H

#include "scan/position.h"
#include "values/column_store.h"

#define NEVER_LOADED (-1)

/* After the columns of its node, a source has the row's position and, from slots, all of it. */
#define SOURCE_EXTRA_COLUMNS 2
#define source_position_column(source) ((source)->width - 2)
#define source_packed_column(source) ((source)->width - 1)

/* What all the sources of a reader share. */
typedef struct SourceSettings
{
	PositionFinder *positions;
	int max_rows; /* that a source at the bottom may give at once */
} SourceSettings;

typedef struct Source Source;

struct Source
{
	/* Gives the next rows, with the columns of stage 0.  After false, it must be restarted. */
	bool (*next)(Source *source);

	/* Keeps some of the rows, or all if selection is NULL.  The stage has been raised. */
	void (*narrow)(Source *source, const Selection *selection);

	/* Follows a rescan of the node. */
	void (*restart)(Source *source);

	PlanState *node; /* for which the source must do what ExecProcNode() would; or NULL */
	SourceSettings *settings;
	MemoryContext context;

	Batch batch;
	int stage;
	int width;
	const int *stages; /* by column */
	int nused;
	int *used;	 /* the columns that have a stage */
	Column *own; /* for each of those, room that is allocated on first use */
};

/* Returns NULL if only a slot source can stand in for the node. */
extern Source *batch_source_create(PlanState *node, const int *stages, SourceSettings *settings);
extern Source *slot_source_create(PlanState *node, const int *stages, SourceSettings *settings);

/* The others.  Those that may not apply return NULL. */
extern Source *append_source_create(AppendState *node, const int *stages, SourceSettings *settings);
extern Source *layer_source_create(PlanState *node, const int *stages, SourceSettings *settings);
extern Source *node_source_create(PlanState *node, const int *stages, SourceSettings *settings);

/* Its columns are the table's attributes, and then ctid and tableoid. */
extern bool page_source_supports(PlanState *node);
extern Source *page_source_create(ScanState *node, const int *stages, SourceSettings *settings);
#define PAGE_SYSTEM_COLUMNS 2

/* Allocates a source for ncolumns columns and the extra ones. */
extern void *source_create(Size size, int ncolumns, const int *stages, SourceSettings *settings);

/* Stages that load none of ncolumns columns or the extra ones. */
extern int *stages_create(int ncolumns);

/* Points the batch at the source's own room for its used column u. */
static inline Column
source_use_own(Source *source, int u)
{
	if (unlikely(source->own[u].values == NULL))
		source->own[u] = column_create(source->context);
	return source->batch.columns[source->used[u]] = source->own[u];
}

/* Reduces used column u to the selected rows, and leaves what it pointed to unharmed. */
static inline void
source_select(Source *source, int u, const Selection *selection)
{
	Column from = source->batch.columns[source->used[u]];

	column_select(source_use_own(source, u), from, selection);
}

/* Serves as narrow() for a source that has all its columns from the start. */
extern void source_narrow_loaded(Source *source, const Selection *selection);

extern bool source_next_instrumented(Source *source);

static inline bool
source_next(Source *source)
{
	source->stage = 0;
	if (source->node != NULL &&
		unlikely(source->node->chgParam != NULL || source->node->instrument != NULL))
		return source_next_instrumented(source);
	return source->next(source);
}

static inline void
source_narrow(Source *source, const Selection *selection)
{
	Assert(selection == NULL || selection->count > 0);
	source->stage++;
	if (selection != NULL && selection->count == source->batch.count)
		selection = NULL;
	source->narrow(source, selection);
	if (selection != NULL)
		source->batch.count = selection->count;
}

#endif /* TOPN_SOURCE_H */
