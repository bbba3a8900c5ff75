/*
 * hashed.c
 *		The hashed mode of GroupAgg.
 *
 * A pass reads rows into a table of groups.  If the table holds them all, and no other process has
 * a share of the input, its groups are the result.  Otherwise the pass fills buckets, and each
 * bucket is the input of a later pass.  A bucket gets rows of two kinds:
 *
 * - Saved rows have a group's keys and, in an extra column, its states.  The table is emptied into
 *   such rows when it is full, and at the end of the pass.
 * - Raw rows are input rows.  Once it is clear that the table combines too few rows to be worth its
 *   cache misses, all further rows go straight to the buckets.
 *
 * The planner's estimate of the groups thus decides nothing but the size at which the table starts.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "aggregate/hashed.h"
#include "groups/group_table.h"

/* The table is first judged at this many groups, and again whenever they have doubled. */
#define TRIAL_GROUPS 16384

/* A table that is expected to grow beyond this is slower than buckets. */
#define MAX_WORTHWHILE_BYTES (64.0 * 1024 * 1024)

#define USUAL_PLACES_PER_GROUP 3

/* A full table is refilled only if its groups had this many rows on average. */
#define WORTHWHILE_ROWS_PER_GROUP 3

/* A bucket that overflows is divided into this many, but not without end. */
#define SUB_BUCKETS 16
#define MAX_DEPTH 8

/* A bucket that awaits its pass. */
typedef struct PendingBucket
{
	ChunkPlace chain;
	int depth;
} PendingBucket;

struct HashedAggregator
{
	HashedSpec spec;
	AggregateSet *aggs;
	const RowShape *shape; /* of the buckets: the input's columns, and the states */
	int states_column;
	BatchFeed input;
	Usage *usage;
	MemoryContext context;

	/* Each group has a record with its states, followed by its row of kept columns. */
	GroupTable table;
	Arena records;
	int64 table_rows; /* taken since the table was last empty */
	uint32 next_trial;

	/* The pass */
	int depth;
	bool bypasses;
	Buckets *buckets; /* NULL until it needs them */
	int nbuckets;
	Batch work; /* points to the rows in hand */
	Batch slice;
	Column no_states;
	Column *unpacked;
	Arena chunk;
	ColumnStore saved;
	StringInfoData states;

	/* The passes to come */
	bool has_read_input;
	SharedExchange *shared;
	dsa_area *area;
	Exchange *exchange;
	ChunkStore *overflow; /* the buckets of buckets */
	List *pending;

	uint32 next_group;
	Batch output;
	Arena results;
};

HashedAggregator *
hashed_aggregator_create(const HashedSpec *spec, AggregateSet *aggs, const RowShape *shape,
						 BatchFeed input, Usage *usage)
{
	HashedAggregator *self = palloc0(sizeof(HashedAggregator));

	self->spec = *spec;
	self->aggs = aggs;
	self->shape = shape_extend(shape, (ColumnType){-1, false});
	self->states_column = shape->count;
	self->input = input;
	self->usage = usage;
	self->context = CurrentMemoryContext;
	group_table_init(&self->table, key_list_create(&spec->keys, shape, GROUP_WORDS_EQUAL),
					 row_layout_create(&(RowShape){spec->nkept, shape->types}), SHORT_ENTRY_SIZE);
	arena_init(&self->records);
	self->work.columns = palloc(self->shape->count * sizeof(Column));
	self->slice.columns = palloc(self->shape->count * sizeof(Column));
	self->no_states = column_create(CurrentMemoryContext);
	column_fill(self->no_states, 0, BATCH_ROWS, NULL_VALUE);
	arena_init(&self->chunk);
	store_init(&self->saved, self->shape);
	initStringInfo(&self->states);
	self->output.columns = columns_create(spec->nkept + aggs->count, CurrentMemoryContext);
	arena_init(&self->results);
	return self;
}

static void
clear_table(HashedAggregator *self)
{
	group_table_clear(&self->table);
	arena_reset(&self->records);
	aggregate_set_reset(self->aggs);
	self->table_rows = self->next_group = 0;
	self->next_trial = TRIAL_GROUPS;
	group_table_plan(&self->table, Min(self->spec.expected_groups, TRIAL_GROUPS),
					 self->spec.memory);
}

static Size
table_bytes(const HashedAggregator *self)
{
	return group_table_bytes(&self->table) + arena_used(&self->records) +
		   MemoryContextMemAllocated(self->aggs->memory->ecxt_per_tuple_memory, true);
}

static inline char *
record_of(const HashedAggregator *self, const GroupEntry *entry)
{
	return (char *) entry->best.row - self->aggs->record_size;
}

static void
add_group(HashedAggregator *self, GroupEntry *entry, uint64 word, const Column *columns, int index)
{
	const Size states_size = self->aggs->record_size;
	char *record = arena_allocate(
		&self->records, states_size + Max(row_measure(self->table.layout, columns, index), 1));

	group_table_occupy(&self->table, entry, word);
	memset(record, 0, states_size);
	entry->best.row = (Row *) (record + states_size);
	row_store(self->table.layout, columns, index, entry->best.row);
}

/* Finds or makes the record of each row's group. */
static void
find_records(HashedAggregator *self, const Batch *batch, char **records)
{
	GroupTable *table = &self->table;
	const int count = table->keys->ngroup > 0 ? batch->count : 1;
	uint64 words[BATCH_ROWS];
	bool words_suffice;

	group_table_reserve(table, count);
	key_list_group_words(table->keys, batch, words);
	words_suffice = group_table_words_suffice(table, words, count);
	group_table_prefetch(table, words, count);
	if (table->count > CACHED_GROUPS && !words_suffice)
		for (int i = 0; i < count; i++)
			__builtin_prefetch(group_table_first(table, words[i])->best.row);
	for (int i = 0; i < count; i++)
	{
		GroupEntry *entry = group_table_find(table, words[i], words_suffice, batch->columns, i);

		if (entry->best.row == NULL)
			add_group(self, entry, words[i], batch->columns, i);
		records[i] = record_of(self, entry);
	}
	for (int i = count; i < batch->count; i++)
		records[i] = records[0];
	if (table->count > CACHED_GROUPS)
		load_into_cache(records, count, self->aggs->record_size);
}

static void
add_to_table(HashedAggregator *self, const Batch *batch)
{
	const AggregateSet *aggs = self->aggs;
	const Column states = batch->columns[self->states_column];
	const bool *skipped = no_rows_marked;
	bool is_saved[BATCH_ROWS];
	char *records[BATCH_ROWS];

	find_records(self, batch, records);
	self->table_rows += batch->count;
	if (memchr(states.isnull, false, batch->count) != NULL)
	{
		skipped = is_saved;
		for (int i = 0; i < batch->count; i++)
		{
			char *saved;

			is_saved[i] = !states.isnull[i];
			if (!is_saved[i])
				continue;
			saved = VARDATA(DatumGetPointer(states.values[i]));
			for (int a = 0; a < aggs->count; a++)
				aggregate_merge(aggs->aggs[a], records[i], &saved);
		}
	}
	for (int a = 0; a < aggs->count && memchr(skipped, false, batch->count) != NULL; a++)
		aggregate_add(aggs->aggs[a], records, aggregate_arguments(aggs->aggs[a], batch, skipped));
}

static void
join_exchange(HashedAggregator *self)
{
	self->exchange = exchange_join(self->shared, self->area, self->spec.nbuckets,
								   half_of(half_of(self->spec.memory)), self->usage);
}

static void
open_buckets(HashedAggregator *self)
{
	if (self->depth == 0 && self->exchange == NULL)
		join_exchange(self);
	if (self->depth > 0 && self->overflow == NULL)
		self->overflow = chunk_store_create(0, NULL, NULL, self->usage);
	self->nbuckets = self->depth == 0 ? self->exchange->nbuckets : SUB_BUCKETS;
	self->buckets = buckets_create(self->shape, self->table.keys, self->nbuckets, self->depth,
								   half_of(self->spec.memory),
								   self->depth == 0 ? self->exchange->store : self->overflow);
}

static void
save_group(HashedAggregator *self, const GroupEntry *entry)
{
	ColumnStore *saved = &self->saved;
	StringInfo states = &self->states;

	states->len = VARHDRSZ;
	for (int a = 0; a < self->aggs->count; a++)
		aggregate_save(self->aggs->aggs[a], record_of(self, entry), states);
	SET_VARSIZE(states->data, states->len);

	store_reserve(saved, 1);
	row_load(self->table.layout, entry->best.row, saved->columns, (int) saved->count);
	for (int c = self->spec.nkept; c < self->states_column; c++)
		column_set(saved->columns[c], saved->count, NULL_VALUE);
	store_put(saved, self->states_column, NOT_NULL(PointerGetDatum(states->data)));
	saved->count++;
}

static void
move_table_to_buckets(HashedAggregator *self)
{
	usage_note_memory(self->usage, table_bytes(self));
	if (self->buckets == NULL)
		open_buckets(self);
	for (uint32 n = 0; n < self->table.count; n++)
	{
		save_group(self, group_table_nth(&self->table, n));
		if (store_fills_batch(&self->saved) || n + 1 == self->table.count)
		{
			CHECK_FOR_INTERRUPTS();
			buckets_add(self->buckets, &(Batch){(int) self->saved.count, self->saved.columns});
			store_clear(&self->saved);
		}
	}
	clear_table(self);
}

/*
 * If n random rows from g groups bring r repeats, then g is about n * n / 2r - n / 3.
 */
static double
extrapolate_groups(const HashedAggregator *self)
{
	double rows = (double) self->table_rows;

	return Max(rows * rows / (2 * (rows - self->table.count) + 1) - rows / 3, self->table.count);
}

/* Would a table of some number of groups be too large to be quick? */
static bool
table_looks_hopeless(const HashedAggregator *self, double groups)
{
	double bytes_per_group =
		(double) (table_bytes(self) - group_table_bytes(&self->table)) / self->table.count +
		USUAL_PLACES_PER_GROUP * SHORT_ENTRY_SIZE;

	return self->table_rows < (int64) WORTHWHILE_ROWS_PER_GROUP * self->table.count &&
		   groups * bytes_per_group >
			   Min(MAX_WORTHWHILE_BYTES, (double) half_of(self->spec.memory));
}

static void
judge_table(HashedAggregator *self)
{
	const uint32 groups = self->table.count;

	if (self->depth == 0 && groups >= self->next_trial)
	{
		double expected = extrapolate_groups(self);

		self->next_trial = 2 * groups;
		self->bypasses = table_looks_hopeless(self, expected);
		if (!self->bypasses && self->table_rows < (int64) WORTHWHILE_ROWS_PER_GROUP * groups)
			group_table_plan(&self->table, expected, self->spec.memory);
	}
	if (self->bypasses)
		move_table_to_buckets(self);
	else if (groups > 1 && self->depth < MAX_DEPTH &&
			 table_bytes(self) > half_of(self->spec.memory) &&
			 (groups > BATCH_ROWS || table_bytes(self) > BATCH_ROWS * BATCH_BYTES))
	{
		self->bypasses = self->table_rows < (int64) WORTHWHILE_ROWS_PER_GROUP * groups;
		move_table_to_buckets(self);
		group_table_release(&self->table);
	}
}

/* Takes the rows in hand. */
static void
consume(HashedAggregator *self)
{
	const Batch *batch = &self->work;

	CHECK_FOR_INTERRUPTS();
	for (int first = 0; first < batch->count; first += self->slice.count)
	{
		int rows = self->bypasses ? BATCH_ROWS : aggregate_set_safe_rows(self->aggs);

		batch_slice(&self->slice, batch, self->shape->count, first,
					Min(batch->count - first, rows));
		if (self->bypasses)
			buckets_add(self->buckets, &self->slice);
		else
		{
			add_to_table(self, &self->slice);
			judge_table(self);
		}
	}
}

static void
read_input(HashedAggregator *self)
{
	const Batch *batch;

	self->work.columns[self->states_column] = self->no_states;
	while ((batch = feed_next(self->input)) != NULL)
	{
		memcpy(self->work.columns, batch->columns, self->states_column * sizeof(Column));
		self->work.count = batch->count;
		consume(self);
	}

	/* Without GROUP BY, there is a group even if there are no rows. */
	if (self->table.keys->ngroup == 0 && self->table.count == 0)
	{
		Assert(self->spec.nkept == 0);
		group_table_reserve(&self->table, 1);
		add_group(self, group_table_find(&self->table, 0, true, NULL, 0), 0, NULL, 0);
	}
}

static void
read_chain(HashedAggregator *self, ChunkStore *store, ChunkPlace chain)
{
	ChunkReader reader = {store, chain, .arena = &self->chunk, .reuses_arena = true};
	const Fragment *fragment;

	if (self->unpacked == NULL)
		self->unpacked = columns_create(self->shape->count, self->context);
	memcpy(self->work.columns, self->unpacked, self->shape->count * sizeof(Column));
	while ((fragment = chunk_reader_next(&reader)) != NULL)
	{
		unpack_rows(self->shape, fragment, self->unpacked, 0);
		self->work.count = (int) fragment->count;
		consume(self);
	}
}

static void
run_first_pass(HashedAggregator *self)
{
	self->has_read_input = true;
	if (self->shared != NULL)
		join_exchange(self);
	if (self->shared != NULL && !self->exchange->input_is_open)
		return;
	read_input(self);
	if (self->exchange == NULL)
		return;
	move_table_to_buckets(self);
	group_table_release(&self->table);
	arena_release(&self->records);
	buckets_finish(self->buckets, exchange_own_chains(self->exchange));
	exchange_publish(self->exchange);
}

/* Returns false if no bucket is left. */
static bool
run_bucket_pass(HashedAggregator *self)
{
	ChunkPlace chains[SUB_BUCKETS];
	int bucket;

	if (self->pending != NIL)
	{
		PendingBucket next = *(PendingBucket *) llast(self->pending);

		pfree(llast(self->pending));
		self->pending = list_delete_last(self->pending);
		self->depth = next.depth;
		read_chain(self, self->overflow, next.chain);
	}
	else if (self->exchange != NULL && (bucket = exchange_claim(self->exchange)) >= 0)
	{
		if (self->overflow != NULL)
			chunk_store_truncate(self->overflow, 0, 0);
		self->depth = 1;
		for (int process = 0; process < self->exchange->nprocesses; process++)
			read_chain(self, self->exchange->store,
					   exchange_chain(self->exchange, process, bucket));
	}
	else
		return false;
	if (self->buckets == NULL)
		return true;

	move_table_to_buckets(self);
	buckets_finish(self->buckets, chains);
	for (int b = 0; b < SUB_BUCKETS; b++)
	{
		PendingBucket *pending = palloc(sizeof(PendingBucket));

		*pending = (PendingBucket){chains[b], self->depth + 1};
		self->pending = lappend(self->pending, pending);
	}
	return true;
}

/*
 * Leaves finished groups in the table, or none if they went to buckets.  Returns false at the end.
 */
static bool
run_pass(HashedAggregator *self)
{
	MemoryContext caller = MemoryContextSwitchTo(self->context);
	bool ran = true;

	clear_table(self);
	self->depth = 0;
	self->bypasses = false;
	self->buckets = NULL;
	if (self->has_read_input)
		ran = run_bucket_pass(self);
	else
		run_first_pass(self);
	usage_note_memory(self->usage,
					  table_bytes(self) +
						  (self->exchange != NULL ? chunk_store_memory(self->exchange->store) : 0));
	MemoryContextSwitchTo(caller);
	return ran;
}

void
hashed_aggregator_start(HashedAggregator *self, SharedExchange *shared, dsa_area *area)
{
	Assert(self->exchange == NULL && self->table.count == 0);
	self->shared = shared;
	self->area = area;
	self->has_read_input = false;
}

const Batch *
hashed_aggregator_next(HashedAggregator *self)
{
	Batch *output = &self->output;
	char *records[BATCH_ROWS];

	CHECK_FOR_INTERRUPTS();
	while (self->next_group == self->table.count)
		if (!run_pass(self))
			return NULL;

	output->count = (int) Min(self->table.count - self->next_group, BATCH_ROWS);
	for (int i = 0; i < output->count; i++)
	{
		const GroupEntry *entry = group_table_nth(&self->table, self->next_group++);

		row_load(self->table.layout, entry->best.row, output->columns, i);
		records[i] = record_of(self, entry);
	}
	arena_reset(&self->results);
	for (int a = 0; a < self->aggs->count; a++)
		aggregate_results(self->aggs->aggs[a], records, output->count,
						  output->columns[self->spec.nkept + a], &self->results);
	self->usage->groups += output->count;
	return output;
}

void
hashed_aggregator_stop(HashedAggregator *self)
{
	clear_table(self);
	list_free_deep(self->pending);
	self->pending = NIL;
	if (self->overflow != NULL)
		chunk_store_close(self->overflow);
	if (self->exchange != NULL)
		exchange_leave(self->exchange);
	self->overflow = NULL;
	self->exchange = NULL;
	self->has_read_input = true;
}
