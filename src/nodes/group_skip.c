/*
 * group_skip.c
 *		GroupSkip reads the best N of each group from a B-tree, and jumps to the next.
 *
 * The index starts with the group columns, and goes on with the order.  With an index on (g, x),
 * "SELECT g, min(x), max(x) ... GROUP BY g" reads the entries that are marked:
 *
 *		(a, 1) (a, 4) (a, 6) (a, 9) (b, 2) (b, 3) (b, 8)
 *		  *                    *      *             *
 *
 * skip_walk.c finds each group.  We then read each of its ends that is wanted, where possible by
 * going on with the walk's own cursor, and otherwise with a descent of a second one.  Like
 * GroupLimit we may emit a superset, so rows come group by group but in no order within a group.
 *
 * The planner cannot know how many groups there are, or how many rows a filter will reject.  So the
 * node counts its work.  When that has grown too large, it takes its way out: it reads its second
 * input, a plain scan, and keeps the groups that it has not finished.  Until a group is finished
 * its rows are held back, so that they can be forgotten.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "nodes/node.h"
#include "nodes/skip_walk.h"
#include "scan/position.h"
#include "values/fallible.h"

/* The node gives up only after this part of the cost of a scan, */
#define MIN_TRIAL_SHARE 0.08

/* and this many times what the planner expected for the groups so far. */
#define ESTIMATE_TOLERANCE 2

/* A batch ends after the group in which it reaches this size, or within one at twice the size. */
#define USUAL_ROWS (BATCH_ROWS / 2)

/* Past this many tied rows in the wrong order, a descent for the first of them is cheaper. */
#define MAX_REVERSED_TIES 8

/* For more entries of a group than this, a limit on the cursor saves little. */
#define MAX_ENTRY_LIMIT 64

typedef enum Phase
{
	PHASE_BETWEEN_GROUPS,
	PHASE_IN_GROUP,
	PHASE_SCANNING,
	PHASE_DONE
} Phase;

/* How far one end of the current group has been read. */
typedef struct EndProgress
{
	const SkipEnd *end;
	bool uses_walk;			 /* or the second cursor */
	const IndexEntry *taken; /* an entry that has been read but not looked at */
	ColumnTest other_half;	 /* the NULLs or the values that are still to read, or COLUMN_EQUAL */
	Size first_row;			 /* among the rows held */
	Ranks ranks;

	/* The latest rows that count, which tie with each other */
	IndexEntry tie;
	Size tie_first_row;
	int64 tie_rows;
	uint64 tie_last_position;
	bool is_in_table_order; /* are tied entries being read in the order of their positions? */
} EndProgress;

typedef struct GroupSkip
{
	GroupNode node;
	SteeredScan *scan;
	ExprState *filters[MAX_SKIP_ENDS];
	int table; /* its number in positions */
	MemoryContext scratch;
	Phase phase;

	GroupWalk walk;
	IndexCursor *cursor;
	int entry_limit; /* that should do for an end, or 0 */
	EndProgress progress;
	bool knows_group; /* is walk.group set?  Without a walk, the first entry sets it. */

	ColumnStore rows;
	Size group_first_row;
	bool group_is_emitted; /* have some of its rows left already? */
	int wanted_rows;
	Batch batch;

	/* The way out */
	SkipWork work;
	int64 groups;
	IndexEntry finished;
	bool has_finished;
	Pruner *pruner;
	Arranger *arranger;
	Batch unfinished;
} GroupSkip;

static void
group_skip_begin(GroupNode *node)
{
	GroupSkip *self = (GroupSkip *) node;
	const NodeSpec *spec = &node->spec;
	List *columns = node_input_columns(node);

	node_hold(node, columns);
	for (int e = 0; e < spec->skip.nends; e++)
		if (spec->skip.ends[e].filter != NULL)
		{
			self->filters[e] = ExecInitQual(list_make1(spec->skip.ends[e].filter), NULL);
			node->base.may_raise |= can_fail((Node *) spec->skip.ends[e].filter);
		}
	if (list_length(node->base.css.custom_ps) > 1)
	{
		KeyListSpec keys = node_keys(node, columns);

		node->reader = node_create_reader(
			node, lsecond(node->base.css.custom_ps), columns,
			spec->skip.prunes ? pruner_late_columns(&keys, spec->ranking, node->nheld) : NULL);
	}
}

static void
prepare(GroupSkip *self)
{
	GroupNode *node = &self->node;
	const SkipSpec *spec = &node->spec.skip;
	int ncolumns = spec->ngroup;

	for (int e = 0; e < spec->nends; e++)
		ncolumns = Max(ncolumns, spec->ngroup + spec->ends[e].norder);
	self->scan = steered_scan_create(node->input);
	group_walk_init(&self->walk, self->scan, spec->ngroup, ncolumns, spec->direction, &self->work);
	self->cursor = index_cursor_create(self->scan, ncolumns);
	if (node->spec.tables != NIL)
		self->table = table_number(position_finder_create(node->spec.tables),
								   ((ScanState *) node->input)->ss_currentRelation);
	self->scratch = AllocSetContextCreate(CurrentMemoryContext, "GroupSkip", ALLOCSET_SMALL_SIZES);
	store_init(&self->rows, node_input_shape(node));

	/* The entry after the last row shows whether that has ties. */
	if (node->spec.bound != NULL && IsA(node->spec.bound, Const) &&
		node_bound(node) < MAX_ENTRY_LIMIT)
		self->entry_limit = (int) node_bound(node) + 2;
}

static void
group_skip_start(GroupNode *node, bool is_first)
{
	GroupSkip *self = (GroupSkip *) node;

	if (is_first)
		prepare(self);
	group_walk_start(&self->walk);
	self->phase = PHASE_BETWEEN_GROUPS;
	self->work = (SkipWork){0};
	self->groups = self->wanted_rows = 0;
	self->has_finished = false;
}

static bool
goes_row_by_row(const GroupNode *node)
{
	return node->read_ahead == READ_AHEAD_NEVER && node->spec.demand == DEMAND_SOME;
}

/* An end that is cut off is read again, so until it is finished its rows must stay in the batch. */
static int
usable_limit(const GroupSkip *self)
{
	return self->rows.count + self->entry_limit < BATCH_ROWS && !goes_row_by_row(&self->node)
			   ? self->entry_limit
			   : 0;
}

static IndexCursor *
current_cursor(const GroupSkip *self)
{
	return self->progress.uses_walk ? self->walk.cursor : self->cursor;
}

static void
seek_in_group(GroupSkip *self, IndexRange range, ScanDirection direction, int limit)
{
	index_cursor_seek(self->cursor, range, INDEX_MAX_KEYS, direction, limit);
	self->work.descents++;
	self->progress.uses_walk = false;
	self->progress.taken = NULL;
}

/* Seeks the entries of the group whose first order column passes a test, or with EQUAL all. */
static void
seek_half(GroupSkip *self, ColumnTest test, int limit)
{
	const int ngroup = self->node.spec.skip.ngroup;

	seek_in_group(self, (IndexRange){&self->walk.group, ngroup - (test == COLUMN_EQUAL), test},
				  self->progress.end->direction, limit);
}

/*
 * If the index has the NULLs at the wrong end, they and the values are read apart.  The walk's own
 * cursor can serve if it is on the first entry that is wanted.
 */
static void
begin_end(GroupSkip *self, const SkipEnd *end, bool may_use_walk)
{
	const SkipSpec *spec = &self->node.spec.skip;
	EndProgress *progress = &self->progress;
	const IndexEntry *first = self->walk.first;
	bool has_halves =
		end->norder > 0 &&
		steered_scan_nulls_first(self->scan, spec->ngroup, end->direction) != end->nulls_first;

	progress->end = end;
	progress->first_row = self->rows.count;
	progress->ranks = (Ranks){0};
	progress->tie_rows = 0;
	progress->other_half = COLUMN_EQUAL;
	progress->is_in_table_order = end->by_position && ScanDirectionIsForward(end->direction) &&
								  spec->ngroup + end->norder == steered_scan_columns(self->scan);
	progress->uses_walk = may_use_walk && self->walk.cursor != NULL &&
						  end->direction == spec->direction &&
						  !(has_halves && (end->nulls_first || first->values[spec->ngroup].isnull));
	progress->taken = first;
	if (progress->uses_walk)
		return;
	if (has_halves)
		progress->other_half = end->nulls_first ? COLUMN_NOT_NULL : COLUMN_NULL;
	seek_half(self,
			  !has_halves		 ? COLUMN_EQUAL
			  : end->nulls_first ? COLUMN_NULL
								 : COLUMN_NOT_NULL,
			  usable_limit(self));
}

/* Forgets the rows of the end, and starts it again with a descent. */
static void
restart_end(GroupSkip *self)
{
	self->rows.count = self->progress.first_row;
	begin_end(self, self->progress.end, false);
}

/* Gives the next entry of the end that meets the index conditions, or NULL. */
static const IndexEntry *
next_entry(GroupSkip *self)
{
	EndProgress *progress = &self->progress;
	const IndexEntry *entry;

	while (progress->uses_walk)
	{
		entry = progress->taken != NULL ? progress->taken : group_walk_next_entry(&self->walk);
		progress->taken = NULL;
		if (entry == NULL || steered_scan_accepts(self->scan, entry, self->node.spec.skip.ngroup))
			return entry;

		/* The walk ignores the conditions on later columns.  A descent can use them. */
		if (!self->group_is_emitted)
			restart_end(self);
	}
	self->work.entries++;
	entry = index_cursor_next(self->cursor);
	if (entry == NULL && progress->other_half != COLUMN_EQUAL &&
		!index_cursor_is_cut_off(self->cursor))
	{
		seek_half(self, progress->other_half,
				  index_cursor_is_limited(self->cursor) ? usable_limit(self) : 0);
		progress->other_half = COLUMN_EQUAL;
		entry = index_cursor_next(self->cursor);
	}
	if (entry != NULL && !self->knows_group)
	{
		steered_scan_save(self->scan, &self->walk.group, entry, self->node.spec.skip.ngroup);
		self->knows_group = true;
	}
	return entry;
}

/* Fetches an entry's row and holds it.  Returns false if there is none that counts for the end. */
static bool
take_row(GroupSkip *self, uint64 position)
{
	GroupNode *node = &self->node;
	ExprState *filter = self->filters[self->progress.end - node->spec.skip.ends];
	bool visited_table;
	TupleTableSlot *slot = index_cursor_fetch(current_cursor(self), &visited_table);
	bool counts = slot != NULL;

	self->work.fetches += visited_table;
	if (counts && filter != NULL)
	{
		ExprContext *econtext = node->input->ps_ExprContext;

		econtext->ecxt_scantuple = slot;
		counts = ExecQual(filter, econtext);
	}

	/* Any row serves to show that the group exists. */
	if (counts ||
		(slot != NULL && self->rows.count == self->group_first_row && !self->group_is_emitted))
		node_store_row(node, &self->rows, slot, position);
	else
		node->stats.usage.dropped += slot != NULL;
	return counts;
}

/* Has the end as many rows as the bound asks for, so that only ties can join them? */
static bool
end_is_full(GroupSkip *self)
{
	const Ranks *ranks = &self->progress.ranks;

	return ranks->of[RANKING_ROW_NUMBER] > 0 &&
		   ranks->of[self->node.spec.ranking == RANKING_DENSE_RANK ? RANKING_DENSE_RANK
																   : RANKING_ROW_NUMBER] >=
			   node_bound(self);
}

/* Forgets the tied rows, and reads them again forward, which is the order of their positions. */
static void
reread_ties(GroupSkip *self)
{
	EndProgress *progress = &self->progress;
	const int ncolumns = steered_scan_columns(self->scan);

	self->rows.count = progress->tie_first_row;
	for (int r = 0; r < NUM_RANKINGS; r++)
		progress->ranks.of[r] -= progress->tie_rows;
	progress->is_in_table_order = true;
	progress->other_half = COLUMN_EQUAL;
	seek_in_group(self, (IndexRange){&progress->tie, ncolumns - 1, COLUMN_EQUAL},
				  ForwardScanDirection, 0);
}

static void
count_row(GroupSkip *self, const IndexEntry *entry, bool is_tied, uint64 position)
{
	EndProgress *progress = &self->progress;

	if (!is_tied && progress->end->keeps_ties)
	{
		steered_scan_save(self->scan, &progress->tie, entry,
						  self->node.spec.skip.ngroup + progress->end->norder);
		progress->tie_first_row = self->rows.count - 1;
		progress->tie_rows = 0;
		progress->tie_last_position = position;
	}

	/* If the ties compete for a single place, only the first of them so far matters. */
	if (progress->ranks.of[RANKING_ROW_NUMBER] - progress->tie_rows + 1 == node_bound(self))
		progress->tie_last_position = Min(progress->tie_last_position, position);
	else
		progress->tie_last_position = Max(progress->tie_last_position, position);
	progress->tie_rows++;

	/* Positions settle all ties. */
	ranks_advance(&progress->ranks, is_tied && !progress->end->by_position);
}

/* With a bound of one row, a tie is fetched only if it lies before the row that is held. */
static void
replace_tied_row(GroupSkip *self)
{
	ColumnStore *rows = &self->rows;

	if (rows->count - self->progress.first_row < 2)
		return;
	rows->count--;
	for (int c = 0; c < rows->shape->count; c++)
		column_set(rows->columns[c], rows->count - 1, column_get(rows->columns[c], rows->count));
}

/* Looks at one entry.  Returns false if the end has been read. */
static bool
read_entry(GroupSkip *self)
{
	const int ngroup = self->node.spec.skip.ngroup;
	EndProgress *progress = &self->progress;
	const SkipEnd *end = progress->end;
	const IndexEntry *entry = next_entry(self);
	uint64 position;
	bool is_tied;

	if (entry == NULL && index_cursor_is_cut_off(current_cursor(self)))
	{
		self->entry_limit = self->entry_limit < MAX_ENTRY_LIMIT ? 2 * self->entry_limit : 0;
		restart_end(self);
		return true;
	}
	if (entry == NULL)
		return false;
	if (progress->ranks.of[RANKING_ROW_NUMBER] == 0 &&
		index_cursor_is_limited(current_cursor(self)) && node_bound(self) > 1)
		index_cursor_prefetch(current_cursor(self), (int) node_bound(self));
	position = tid_position(self->table, &entry->tid);
	is_tied = end->keeps_ties && progress->tie_rows > 0 &&
			  steered_scan_equal(self->scan, entry, &progress->tie, ngroup, ngroup + end->norder);
	if (end_is_full(self))
	{
		if (!is_tied)
			return false;
		if (end->by_position && position > progress->tie_last_position)
			return true;
		if (end->by_position && progress->tie_rows > MAX_REVERSED_TIES && !self->group_is_emitted &&
			ngroup + end->norder == steered_scan_columns(self->scan))
		{
			reread_ties(self);
			return true;
		}
	}
	if (take_row(self, position))
	{
		if (self->node.spec.skip.is_exact && is_tied)
			replace_tied_row(self);
		count_row(self, entry, is_tied, position);
	}
	return !end_is_full(self) || (end->keeps_ties && !progress->is_in_table_order);
}

/* A consumer that may stop early is better served by the index, however slow the whole would be. */
static bool
should_give_up(const GroupSkip *self)
{
	const NodeSpec *spec = &self->node.spec;
	const SkipSpec *skip = &spec->skip;
	Cost spent = (double) self->work.descents * skip->descent_cost +
				 (double) self->work.fetches * skip->fetch_cost +
				 (double) self->work.entries * skip->entry_cost;

	return spent > skip->scan_cost * (spec->demand == DEMAND_SOME ? 1 : MIN_TRIAL_SHARE) +
					   Min(ESTIMATE_TOLERANCE * skip->expected_cost *
							   Min((double) self->groups / spec->groups, 1),
						   skip->scan_cost) &&
		   !self->group_is_emitted;
}

static bool
is_unfinished(GroupSkip *self, const Batch *batch, int row)
{
	const NodeSpec *spec = &self->node.spec;
	int order = 0;

	for (int k = 0; k < spec->ngroup && order == 0; k++)
	{
		int column = spec->skip.key_columns[k];

		order = steered_scan_compare(
			self->scan, column,
			column_get(batch->columns[((PlanKey *) list_nth(spec->keys, k))->spec.column], row),
			self->finished.values[column]);
	}
	return ScanDirectionIsForward(spec->skip.direction) ? order > 0 : order < 0;
}

static const Batch *
next_unfinished(void *source)
{
	GroupSkip *self = source;
	Selection wanted = {0};
	const Batch *batch = NULL;

	while (wanted.count == 0)
	{
		MemoryContext caller;

		batch = self->pruner != NULL ? pruner_next(self->pruner)
									 : reader_next(self->node.reader, BATCH_ROWS);
		if (batch == NULL || !self->has_finished)
			return batch;
		MemoryContextReset(self->scratch);
		caller = MemoryContextSwitchTo(self->scratch);
		for (int i = 0; i < batch->count; i++)
		{
			wanted.rows[wanted.count] = i;
			wanted.count += is_unfinished(self, batch, i);
		}
		MemoryContextSwitchTo(caller);
	}
	for (int c = 0; c < self->node.nheld; c++)
		column_select(self->unfinished.columns[c], batch->columns[c], &wanted);
	self->unfinished.count = wanted.count;
	return &self->unfinished;
}

static void
prepare_way_out(GroupSkip *self)
{
	GroupNode *node = &self->node;
	const NodeSpec *spec = &node->spec;
	List *columns = node_input_columns(node);
	ArrangerSpec sorting = {.method = ARRANGE_SORTED,
							.keys = node_keys(node, columns),
							.groups_in_order = true,
							.memory = half_of(get_hash_memory_limit())};

	self->unfinished.columns = columns_create(node->nheld, CurrentMemoryContext);
	if (spec->skip.prunes)
		self->pruner = node_create_pruner(node, columns);
	if (!spec->skip.is_exact)
		sorting.keys.count = sorting.keys.npeer = spec->ngroup;
	if (spec->skip.keeps_order && sorting.keys.count > 0)
		self->arranger = arranger_create(&sorting, reader_shape(node->reader),
										 (BatchFeed){next_unfinished, self}, &node->stats.usage);
}

static void
take_way_out(GroupSkip *self)
{
	GroupNode *node = &self->node;
	MemoryContext caller = MemoryContextSwitchTo(node_estate(node)->es_query_cxt);

	if (self->unfinished.columns == NULL)
		prepare_way_out(self);
	ExecReScan(lsecond(node->base.css.custom_ps));
	if (self->pruner != NULL)
		pruner_start(self->pruner);
	else
		reader_start(node->reader);
	if (self->arranger != NULL)
		arranger_start(self->arranger, READ_AHEAD_FREELY, NULL, NULL);
	self->rows.count = self->group_first_row;
	self->phase = PHASE_SCANNING;
	MemoryContextSwitchTo(caller);
}

static void
begin_group(GroupSkip *self)
{
	if (!group_walk_next_group(&self->walk, usable_limit(self)))
	{
		self->phase = PHASE_DONE;
		return;
	}
	self->phase = PHASE_IN_GROUP;
	self->knows_group = self->walk.cursor != NULL;
	self->group_first_row = self->rows.count;
	self->group_is_emitted = false;
	begin_end(self, &self->node.spec.skip.ends[0], true);
}

static void
finish_end(GroupSkip *self)
{
	const SkipSpec *spec = &self->node.spec.skip;

	if (self->progress.end + 1 < spec->ends + spec->nends)
	{
		begin_end(self, self->progress.end + 1, false);
		return;
	}
	if (self->knows_group && self->node.reader != NULL)
	{
		steered_scan_save(self->scan, &self->finished, &self->walk.group, spec->ngroup);
		self->has_finished = true;
	}
	self->groups++;
	self->node.stats.usage.groups += self->knows_group;
	self->phase = PHASE_BETWEEN_GROUPS;
}

/* Under a LIMIT, a filter that can fail must not see the rows after one that may be the last. */
static bool
batch_is_ready(const GroupSkip *self)
{
	const ColumnStore *rows = &self->rows;
	const GroupNode *node = &self->node;

	if (self->phase != PHASE_BETWEEN_GROUPS && self->phase != PHASE_IN_GROUP)
		return true;
	if (rows->count == 0)
		return false;
	if (self->phase == PHASE_BETWEEN_GROUPS)
		return (int) rows->count >= self->wanted_rows || arena_used(&rows->arena) >= BATCH_BYTES;
	if (node->spec.skip.is_exact || index_cursor_is_limited(current_cursor(self)))
		return false;
	return rows->count == BATCH_ROWS || arena_used(&rows->arena) >= 4 * BATCH_BYTES ||
		   (goes_row_by_row(node) && self->progress.tie_rows == 1 &&
			self->progress.ranks.of[RANKING_ROW_NUMBER] < node->bound);
}

static const Batch *
group_skip_next(GroupNode *node)
{
	GroupSkip *self = (GroupSkip *) node;
	MemoryContext caller = MemoryContextSwitchTo(self->scratch);

	self->group_is_emitted |= self->rows.count > self->group_first_row;
	self->group_first_row = self->progress.first_row = self->progress.tie_first_row = 0;
	store_clear(&self->rows);
	self->wanted_rows = next_step_size(node->read_ahead, self->wanted_rows, USUAL_ROWS);
	while (!batch_is_ready(self))
	{
		if (self->phase == PHASE_BETWEEN_GROUPS)
			begin_group(self);
		else if (node->reader != NULL && should_give_up(self))
			take_way_out(self);
		else if (!read_entry(self))
			finish_end(self);
		if (!self->scratch->isReset)
			MemoryContextReset(self->scratch);
	}
	MemoryContextSwitchTo(caller);

	self->batch = (Batch){(int) self->rows.count, self->rows.columns};
	if (self->batch.count > 0 || self->phase == PHASE_DONE)
		return self->batch.count > 0 ? &self->batch : NULL;
	return self->arranger != NULL ? arranger_next(self->arranger) : next_unfinished(self);
}

static void
group_skip_stop(GroupNode *node)
{
	if (((GroupSkip *) node)->arranger != NULL)
		arranger_stop(((GroupSkip *) node)->arranger);
}

static void
group_skip_end(GroupNode *node)
{
	steered_scan_stop(((GroupSkip *) node)->scan);
}

const NodeRoutines group_skip_routines = {sizeof(GroupSkip), group_skip_begin, group_skip_start,
										  group_skip_next,	 group_skip_stop,  group_skip_end};
