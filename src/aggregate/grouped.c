/*
 * grouped.c
 *		The streaming mode of GroupAgg.
 *
 * A group is complete once the first row of the next has been seen.  So each batch is cut before
 * the last row that starts a group.  The groups before the cut are finished and emitted together,
 * and the rest opens the next output.  With groups a to d, and batches of four rows:
 *
 *		a a b c | c c c c | c d d		emits (a, b), then (c), then (d)
 *
 * An aggregate with ORDER BY or DISTINCT has a sorter.  That takes the arguments of all the groups
 * of one output, with the group's number as its first key.
 */
#include "postgres.h"

#include "aggregate/grouped.h"
#include "sort/sorter.h"

/* The open group, and one for each row of a batch but the last. */
#define MAX_GROUPS BATCH_ROWS

struct GroupedAggregator
{
	AggregateSet *aggs;
	Sorter **sorters; /* by aggregate; NULL for one that needs none */
	Column *selected; /* room for the arguments that go to a sorter */
	int ncolumns;
	RowShape kept_shape;
	int ngroup;
	BatchFeed input;
	Usage *usage;
	bool one_at_a_time;

	const Batch *batch;
	int next_row;
	Batch slice;

	int ngroups;		/* of the output so far; the last of them is open */
	char *records;		/* their states */
	ColumnStore firsts; /* their first rows */
	Batch output;
	Arena results;
};

GroupedAggregator *
grouped_aggregator_create(AggregateSet *aggs, const RowShape *shape, int nkept, int ngroup,
						  BatchFeed input, Size memory, Usage *usage)
{
	GroupedAggregator *self = palloc0(sizeof(GroupedAggregator));
	int nsorters = 0;
	int widest = 0;

	self->aggs = aggs;
	self->ncolumns = shape->count;
	self->kept_shape = (RowShape){nkept, shape->types};
	self->ngroup = ngroup;
	self->input = input;
	self->usage = usage;
	self->slice.columns = palloc(shape->count * sizeof(Column));
	self->records = palloc(MAX_GROUPS * aggs->record_size);
	store_init(&self->firsts, &self->kept_shape);
	self->output.columns = palloc((nkept + aggs->count) * sizeof(Column));
	arena_init(&self->results);

	self->sorters = palloc0(aggs->count * sizeof(Sorter *));
	for (int a = 0; a < aggs->count; a++)
		nsorters += call_sorts_rows(aggs->aggs[a]->spec);
	for (int a = 0; a < aggs->count; a++)
	{
		const Aggregate *agg = aggs->aggs[a];
		const RowShape *sorted = shape_extend(&agg->arg_shape, (ColumnType){sizeof(int64), true});

		self->output.columns[nkept + a] = column_create(CurrentMemoryContext);
		if (!call_sorts_rows(agg->spec))
			continue;
		self->sorters[a] =
			sorter_create(sorted, aggregate_key_list(agg, sorted, sorted->count - 1),
						  (GroupQuota){0}, Max(memory / nsorters, 8 * MIN_CHUNK_SIZE), usage);
		widest = Max(widest, sorted->count);
	}
	self->selected = columns_create(widest, CurrentMemoryContext);
	return self;
}

void
grouped_aggregator_start(GroupedAggregator *self, bool one_at_a_time)
{
	self->one_at_a_time = one_at_a_time;
	self->batch = NULL;
}

void
grouped_aggregator_stop(GroupedAggregator *self)
{
	for (int a = 0; a < self->aggs->count; a++)
		if (self->sorters[a] != NULL)
			sorter_reset(self->sorters[a]);
	aggregate_set_reset(self->aggs);
}

static inline char *
record_of(const GroupedAggregator *self, Datum group)
{
	return self->records + group * self->aggs->record_size;
}

static void
add_to_sorter(GroupedAggregator *self, int a, const Arguments *args, Datum *groups)
{
	const int nargs = self->aggs->aggs[a]->arg_shape.count;
	Selection counted = {0};

	for (int i = 0; i < args->batch.count; i++)
	{
		counted.rows[counted.count] = i;
		counted.count += !args->skipped[i];
	}
	if (counted.count == 0)
		return;
	for (int c = 0; c < nargs; c++)
		column_select(self->selected[c], args->batch.columns[c], &counted);
	column_select(self->selected[nargs], (Column){groups, (bool *) no_rows_marked}, &counted);
	sorter_add(self->sorters[a], self->selected, 0, counted.count);
}

static void
add_from_sorter(GroupedAggregator *self, int a)
{
	Aggregate *agg = self->aggs->aggs[a];
	const Batch *batch;

	sorter_finish(self->sorters[a]);
	while ((batch = sorter_next(self->sorters[a])) != NULL)
	{
		char *records[BATCH_ROWS];
		bool repeats[BATCH_ROWS];

		for (int i = 0; i < batch->count; i++)
		{
			records[i] = record_of(self, batch->columns[agg->arg_shape.count].values[i]);
			repeats[i] = agg->spec->is_distinct && batch->changes[i] > agg->spec->nkeys;
		}
		aggregate_add(agg, records, &(Arguments){*batch, repeats});
	}
	usage_note_memory(self->usage, sorter_peak(self->sorters[a]));
	sorter_reset(self->sorters[a]);
}

/* Takes the rows of the batch up to some end. */
static void
add_rows(GroupedAggregator *self, int end)
{
	const int count = end - self->next_row;
	const int known = self->ngroups;
	const int16 *changes = self->batch->changes + self->next_row;
	Batch *slice = &self->slice;
	Datum groups[BATCH_ROWS] = {0};
	char *records[BATCH_ROWS];
	uint8 starts[BATCH_ROWS] = {0};
	int ngroups = known;

	batch_slice(slice, self->batch, self->ncolumns, self->next_row, count);
	self->next_row = end;
	for (int i = 0; i < count; i++)
	{
		starts[ngroups - known] = i;
		ngroups += changes[i] < self->ngroup;
		groups[i] = ngroups - 1;
		records[i] = record_of(self, ngroups - 1);
	}
	Assert(ngroups > 0 && ngroups <= MAX_GROUPS);
	self->ngroups = ngroups;
	memset(record_of(self, known), 0, (ngroups - known) * self->aggs->record_size);

	store_reserve(&self->firsts, ngroups - known);
	for (int g = 0; g < ngroups - known; g++, self->firsts.count++)
		for (int c = 0; c < self->kept_shape.count; c++)
			store_put(&self->firsts, c, column_get(slice->columns[c], starts[g]));

	for (int a = 0; a < self->aggs->count; a++)
	{
		const Arguments *args = aggregate_arguments(self->aggs->aggs[a], slice, no_rows_marked);

		if (self->sorters[a] != NULL)
			add_to_sorter(self, a, args, groups);
		else
			aggregate_add(self->aggs->aggs[a], records, args);
	}
}

static const Batch *
finish_groups(GroupedAggregator *self)
{
	const int nkept = self->kept_shape.count;
	char *records[MAX_GROUPS];

	for (int g = 0; g < self->ngroups; g++)
		records[g] = record_of(self, g);
	for (int a = 0; a < self->aggs->count; a++)
	{
		if (self->sorters[a] != NULL)
			add_from_sorter(self, a);
		aggregate_results(self->aggs->aggs[a], records, self->ngroups,
						  self->output.columns[nkept + a], &self->results);
	}
	memcpy(self->output.columns, self->firsts.columns, nkept * sizeof(Column));
	self->output.count = self->ngroups;
	self->usage->groups += self->ngroups;
	return &self->output;
}

/* The row before which the output can end, or -1 if there is none before some end. */
static int
find_cut(const GroupedAggregator *self, int end)
{
	const int first = self->next_row + (self->ngroups == 0);
	const int step = self->one_at_a_time ? 1 : -1;

	for (int i = self->one_at_a_time ? first : end - 1; i >= first && i < end; i += step)
		if (self->batch->changes[i] < self->ngroup)
			return i;
	return -1;
}

const Batch *
grouped_aggregator_next(GroupedAggregator *self)
{
	self->ngroups = 0;
	store_clear(&self->firsts);
	arena_reset(&self->results);
	aggregate_set_reset(self->aggs);
	for (;;)
	{
		int end;
		int cut;

		if (self->batch == NULL || self->next_row == self->batch->count)
		{
			self->batch = feed_next(self->input);
			self->next_row = 0;
			if (self->batch == NULL)
				return self->ngroups > 0 ? finish_groups(self) : NULL;
		}
		end = Min(self->batch->count, self->next_row + aggregate_set_safe_rows(self->aggs));
		cut = find_cut(self, end);
		if (cut != self->next_row)
			add_rows(self, cut >= 0 ? cut : end);
		if (cut >= 0)
			return finish_groups(self);
	}
}
