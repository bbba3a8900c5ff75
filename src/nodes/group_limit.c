/*
 * group_limit.c
 *		GroupLimit drops the rows that cannot be among the best N of their group.
 *
 * It reads its input once, and holds the best rows of each group in a table.  For the top 2 by x:
 *
 *		input		(a, 5) (b, 1) (a, 9) (a, 3) (a, 7)
 *		group a		  5      5     5 9    5 9    7 9
 *		output		(a, 7) (a, 9) (b, 1)
 *
 * The nodes above still number and filter the rows, so any superset of the best rows, in any order,
 * is a right answer.  Each parallel worker can thus prune its own share, and groups/pruner.c can
 * step aside when pruning does not pay.
 *
 * Copying wide rows is costly, above all when they arrive worst first and each displaces another.
 * Of such rows we hold only the keys and the position, and fetch the survivors again, in page order
 * so that each page is read once.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "groups/pruner.h"
#include "nodes/node.h"
#include "scan/position.h"

/* Among the columns that the pruner holds, if rows are fetched again. */
#define PRUNED_POSITION 0

typedef struct GroupLimit
{
	GroupNode node;
	List *pruned_columns;
	Pruner *pruner;

	/* If rows are fetched again */
	RowFetcher *fetcher;
	uint64 *positions;
	Size capacity;
	Size npositions;
	Size next_position;
	ColumnStore rows;
	Batch batch;
} GroupLimit;

static void
group_limit_begin(GroupNode *node)
{
	GroupLimit *self = (GroupLimit *) node;
	const NodeSpec *spec = &node->spec;
	KeyListSpec keys;

	self->pruned_columns = node_input_columns(node);
	node_hold(node, self->pruned_columns);
	if (spec->refetches)
	{
		Assert(spec->position_column == node->ninput && spec->tables != NIL &&
			   spec->weight == NULL);
		self->fetcher = row_fetcher_create(node->input, spec->tables);
	}
	if (self->fetcher != NULL)
	{
		self->pruned_columns = node_add_key_columns(node, list_make1_int(spec->position_column));
		self->positions = palloc(0);
		store_init(&self->rows, node_input_shape(node));
	}
	keys = node_keys(node, self->pruned_columns);
	node->reader = node_create_reader(
		node, node->input, self->pruned_columns,
		pruner_late_columns(&keys, spec->ranking, list_length(self->pruned_columns)));
}

static void
group_limit_start(GroupNode *node, bool is_first)
{
	GroupLimit *self = (GroupLimit *) node;

	if (is_first)
		self->pruner = node_create_pruner(node, self->pruned_columns);
	pruner_start(self->pruner);
	self->npositions = self->next_position = 0;
}

/* Takes the positions of a whole round.  Returns false if there is none. */
static bool
collect_positions(GroupLimit *self)
{
	const Batch *batch;

	row_fetcher_release(self->fetcher);
	self->npositions = self->next_position = 0;
	while ((self->npositions == 0 || pruner_is_draining(self->pruner)) &&
		   (batch = pruner_next(self->pruner)) != NULL)
	{
		if (self->npositions + batch->count > self->capacity)
		{
			self->capacity = 2 * self->capacity + BATCH_ROWS;
			self->positions = repalloc_huge(self->positions, self->capacity * sizeof(uint64));
		}
		memcpy(self->positions + self->npositions, batch->columns[PRUNED_POSITION].values,
			   batch->count * sizeof(uint64));
		self->npositions += batch->count;
	}
	key_sort_words(self->positions, self->npositions);
	return self->npositions > 0;
}

static const Batch *
group_limit_next(GroupNode *node)
{
	GroupLimit *self = (GroupLimit *) node;

	if (self->fetcher == NULL)
		return pruner_next(self->pruner);
	if (self->next_position == self->npositions && !collect_positions(self))
		return NULL;

	CHECK_FOR_INTERRUPTS();
	store_clear(&self->rows);
	while (self->next_position < self->npositions && !store_fills_batch(&self->rows))
	{
		uint64 position = self->positions[self->next_position++];

		node_store_row(node, &self->rows, row_fetcher_fetch(self->fetcher, position), position);
	}
	self->batch = (Batch){(int) self->rows.count, self->rows.columns};
	return &self->batch;
}

static void
group_limit_stop(GroupNode *node)
{
	if (((GroupLimit *) node)->fetcher != NULL)
		row_fetcher_release(((GroupLimit *) node)->fetcher);
}

const NodeRoutines group_limit_routines = {sizeof(GroupLimit), group_limit_begin, group_limit_start,
										   group_limit_next, group_limit_stop};
