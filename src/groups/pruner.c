/*
 * pruner.c
 *		A table of groups that holds the best rows of each so far.
 *
 * A batch passes two stages.  The first needs only the words of the group keys and of the first
 * order key, and drops the rows that are plainly worse than all that their group holds.  For the
 * few that remain, the reader loads the other columns, and the second stage offers them.
 *
 * Whoever reads our rows still numbers and filters them, so any superset of the best rows is a
 * right answer.  That freedom covers the hard cases:
 *
 * - Groups are told apart by the bytes of their keys.  That may split a group whose values are
 *   equal without being identical, but the best N of each part include the best N of the whole.
 * - When memory is full, we emit what we hold and start a new round.
 * - After a round that dropped little, we pass rows on untouched for a while, longer each time.
 *   A wrong estimate thus costs one short round.
 * - With many groups, a sieve does the first stage more roughly.  It outlasts the rounds, and goes
 *   on dropping rows while the table stands aside.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "groups/group_table.h"
#include "groups/pruner.h"
#include "groups/sieve.h"

/* A round is worth its cost if it drops at least one row in this many. */
#define WORTHWHILE_DROP_RATIO 4

/*
 * A round that holds this many rows, and twice what the planner expected, must by then have dropped
 * at least one row in PROMISING_DROP_RATIO.
 */
#define TRIAL_ROWS 65536
#define PROMISING_DROP_RATIO 16

/* A larger table would be slower than sorting. */
#define MAX_GROUPS 2000000

/* After a poor round, this many times its rows pass untouched. */
#define FIRST_BYPASS_FACTOR 16
#define MAX_BYPASS_FACTOR 1024

#define NO_TRIAL PG_UINT32_MAX

typedef enum Phase
{
	PHASE_STARTING, /* before the first row, and so without a bound */
	PHASE_READING,
	PHASE_DRAINING
} Phase;

struct Pruner
{
	PrunerSpec spec;
	Reader *reader;
	int ncolumns;
	Usage *usage;
	GroupTable table;
	BestRule rule;
	MemoryContext scratch; /* for what comparisons leak */
	Phase phase;

	Sieve *sieve;			 /* or NULL */
	uint32 next_sieve_trial; /* the number of groups at which to try for one */

	int64 round_rows;  /* rows that the table has seen since it was last empty */
	int64 bypass_rows; /* rows still to pass untouched */
	int64 bypass_factor;

	Batch drained;
	uint32 next_group;
	uint32 next_row; /* of that group */
	Batch passed;
};

Bitmapset *
pruner_late_columns(const KeyListSpec *keys, Ranking ranking, int ncolumns)
{
	Bitmapset *late = bms_add_range(NULL, 0, ncolumns - 1);
	int nkeys = ranking == RANKING_ROW_NUMBER ? keys->count : keys->npeer;

	for (int k = 0; k < Min(keys->ngroup + 1, nkeys); k++)
		late = bms_del_member(late, keys->keys[k].column);
	return late;
}

Pruner *
pruner_create(const PrunerSpec *spec, Reader *reader, Usage *usage)
{
	Pruner *pruner = palloc0(sizeof(Pruner));
	const RowShape *shape = reader_shape(reader);
	const RowLayout *layout = row_layout_create(shape);
	const KeyList *keys = key_list_create(&spec->keys, shape, GROUP_WORDS_IMAGE);

	pruner->spec = *spec;
	pruner->reader = reader;
	pruner->ncolumns = shape->count;
	pruner->usage = usage;
	group_table_init(&pruner->table, keys, layout, sizeof(GroupEntry));
	group_table_plan(&pruner->table, spec->expected_groups, spec->memory);
	best_rule_init(&pruner->rule, layout, keys, spec->ranking, create_groups_context(spec->memory));
	pruner->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "topn pruning", ALLOCSET_SMALL_SIZES);
	pruner->drained.columns = columns_create(shape->count + spec->weighs, CurrentMemoryContext);
	pruner->passed.columns = palloc((shape->count + 1) * sizeof(Column));
	if (spec->weighs)
	{
		pruner->passed.columns[shape->count] = column_create(CurrentMemoryContext);
		column_fill(pruner->passed.columns[shape->count], 0, BATCH_ROWS, NOT_NULL(1));
	}
	return pruner;
}

static void
begin_round(Pruner *pruner, int64 bound)
{
	group_table_clear(&pruner->table);
	MemoryContextReset(pruner->rule.context);
	best_rule_reset(&pruner->rule, bound);
	pruner->round_rows = 0;
	pruner->phase = PHASE_READING;
}

void
pruner_start(Pruner *pruner)
{
	reader_start(pruner->reader);
	pruner->phase = PHASE_STARTING;
	pruner->bypass_factor = FIRST_BYPASS_FACTOR;
	if (pruner->sieve != NULL)
		pfree(pruner->sieve);
	pruner->sieve = NULL;
	pruner->next_sieve_trial = pruner->spec.weighs ? NO_TRIAL : SIEVE_MIN_GROUPS;
}

/* The first stage.  Reduces the words to those of the candidates. */
static void
find_candidates(Pruner *pruner, const Batch *batch, uint64 *group_words, uint64 *order_words,
				bool words_suffice, Selection *candidates)
{
	/* With a copy, the compiler knows that the loops do not change it. */
	const GroupTable copy = pruner->table;
	const GroupTable *table = &copy;
	const int count = batch->count;
	uint8 undecided[BATCH_ROWS];
	int nundecided = 0;
	int found = 0;

	/* Most groups are in their first place.  With no branch here, the cache misses overlap. */
	group_table_prefetch(table, group_words, count);
	for (int i = 0; i < count; i++)
	{
		const GroupEntry *entry = group_table_first(table, group_words[i]);

		undecided[nundecided] = i;
		nundecided += !words_suffice | (entry->word != group_words[i]) |
					  best_rows_may_take(&entry->best, order_words[i]);
	}
	if (table->count > CACHED_GROUPS)
		for (int u = 0; u < nundecided; u++)
			best_rows_prefetch(&group_table_first(table, group_words[undecided[u]])->best);
	for (int u = 0; u < nundecided; u++)
	{
		int i = undecided[u];
		const GroupEntry *entry =
			group_table_find(table, group_words[i], words_suffice, batch->columns, i);

		group_words[found] = group_words[i];
		order_words[found] = order_words[i];
		candidates->rows[found] = i;
		found += best_rows_may_take(&entry->best, order_words[i]);
	}
	candidates->count = found;
}

/* The first stage if each row must be counted.  Those that are candidates are counted later. */
static void
count_losers(Pruner *pruner, const Batch *batch, uint64 *group_words, uint64 *order_words,
			 bool words_suffice, Selection *candidates)
{
	GroupTable *table = &pruner->table;
	int found = 0;

	group_table_prefetch(table, group_words, batch->count);
	for (int i = 0; i < batch->count; i++)
	{
		GroupEntry *entry =
			group_table_find(table, group_words[i], words_suffice, batch->columns, i);

		if (!best_rows_may_take(&entry->best, order_words[i]))
		{
			((BoundedHeap *) entry->best.others)->seen++;
			continue;
		}
		group_words[found] = group_words[i];
		order_words[found] = order_words[i];
		candidates->rows[found++] = i;
	}
	candidates->count = found;
}

/* The first stage by the sieve.  Returns false if there is none, or if it leaves too many rows. */
static bool
sift(Pruner *pruner, const Batch *batch, uint64 *group_words, uint64 *order_words,
	 Selection *candidates)
{
	if (pruner->sieve == NULL)
		return false;
	sieve_select(pruner->sieve, group_words, order_words, batch->count, candidates);
	if (candidates->count > batch->count / 2)
		return false;
	for (int i = 0; i < candidates->count; i++)
	{
		group_words[i] = group_words[candidates->rows[i]];
		order_words[i] = order_words[candidates->rows[i]];
		__builtin_prefetch(group_table_first(&pruner->table, group_words[i]), 1);
	}
	pruner->usage->dropped += batch->count - candidates->count;
	return true;
}

static void
try_for_sieve(Pruner *pruner)
{
	pruner->sieve = sieve_create(&pruner->table, &pruner->rule, pruner->spec.memory);
	pruner->next_sieve_trial = pruner->sieve != NULL ? NO_TRIAL : 2 * pruner->table.count;
}

static void
absorb(Pruner *pruner, const Batch *batch)
{
	GroupTable *table = &pruner->table;
	uint64 group_words[BATCH_ROWS];
	uint64 order_words[BATCH_ROWS];
	Selection candidates;
	bool words_suffice;
	bool is_sifted;

	group_table_reserve(table, batch->count);
	key_list_group_words(table->keys, batch, group_words);
	best_rule_words(&pruner->rule, batch, order_words);
	words_suffice = group_table_words_suffice(table, group_words, batch->count);
	if (table->count >= pruner->next_sieve_trial)
		try_for_sieve(pruner);
	is_sifted = sift(pruner, batch, group_words, order_words, &candidates);
	if (!is_sifted)
		(pruner->spec.weighs ? count_losers : find_candidates)(
			pruner, batch, group_words, order_words, words_suffice, &candidates);
	pruner->round_rows += is_sifted ? candidates.count : batch->count;
	if (candidates.count == 0)
		return;

	reader_keep(pruner->reader, &candidates);
	for (int i = 0; i < candidates.count && is_sifted; i++)
		best_rows_prefetch(&group_table_first(table, group_words[i])->best);
	for (int i = 0; i < candidates.count; i++)
	{
		GroupEntry *entry =
			group_table_find(table, group_words[i], words_suffice, batch->columns, i);

		CHECK_FOR_INTERRUPTS();
		if (entry->best.row == NULL)
			group_table_occupy(table, entry, group_words[i]);
		best_rows_offer(&pruner->rule, &entry->best, batch->columns, i, order_words[i]);
		if (pruner->spec.weighs)
			((BoundedHeap *) entry->best.others)->seen++;
	}
}

static Size
memory_used(const Pruner *pruner)
{
	return group_table_bytes(&pruner->table) + sieve_bytes(pruner->sieve) +
		   MemoryContextMemAllocated(pruner->rule.context, false);
}

static bool
round_is_over(const Pruner *pruner)
{
	int64 held = pruner->rule.rows;

	if (pruner->table.count > MAX_GROUPS || memory_used(pruner) > pruner->spec.memory)
		return true;
	return held > TRIAL_ROWS &&
		   (double) held > 2 * pruner->spec.expected_groups * (double) pruner->rule.ranking.bound &&
		   pruner->round_rows - held < pruner->round_rows / PROMISING_DROP_RATIO;
}

static void
end_round(Pruner *pruner)
{
	int64 dropped = pruner->round_rows - pruner->rule.rows;

	pruner->usage->groups += pruner->table.count;
	pruner->usage->dropped += dropped;
	usage_note_memory(pruner->usage, memory_used(pruner));
	if (dropped < pruner->round_rows / WORTHWHILE_DROP_RATIO)
	{
		pruner->bypass_rows = pruner->round_rows * pruner->bypass_factor;
		pruner->bypass_factor = Min(pruner->bypass_factor * 2, MAX_BYPASS_FACTOR);
	}
	pruner->next_group = pruner->next_row = 0;
	pruner->phase = PHASE_DRAINING;
}

/* A group's heap is fetched first, and half as far ahead the rows that it points to. */
static pg_attribute_always_inline void
prefetch_later_groups(const Pruner *pruner)
{
	const GroupTable *table = &pruner->table;
	const BoundedHeap *heap;

	if (pruner->next_group + GROUPS_AHEAD >= table->count)
		return;
	best_rows_prefetch(
		&group_table_at(table, table->arrivals[pruner->next_group + GROUPS_AHEAD])->best);
	heap =
		group_table_at(table, table->arrivals[pruner->next_group + GROUPS_AHEAD / 2])->best.others;
	for (uint32 i = 0; i < Min(heap->count, GROUPS_AHEAD); i++)
		__builtin_prefetch(heap->items[i].row);
}

/* A group's first row also stands for those that were dropped. */
static const Batch *
drain(Pruner *pruner)
{
	Batch *batch = &pruner->drained;
	int count = 0;

	while (count < BATCH_ROWS && pruner_is_draining(pruner))
	{
		const BestRows *best = &group_table_nth(&pruner->table, pruner->next_group)->best;
		uint32 held = best_rows_count(&pruner->rule, best);

		if (pruner->next_row == 0 && pruner->rule.ranking.bound > 1)
			prefetch_later_groups(pruner);
		row_load(pruner->rule.layout, best_rows_nth(&pruner->rule, best, pruner->next_row),
				 batch->columns, count);
		if (pruner->spec.weighs)
			batch->columns[pruner->ncolumns].values[count] = Int64GetDatum(
				1 + (pruner->next_row == 0 ? ((BoundedHeap *) best->others)->seen - held : 0));
		count++;
		if (++pruner->next_row == held)
		{
			pruner->next_row = 0;
			pruner->next_group++;
		}
	}
	batch->count = count;
	return batch;
}

bool
pruner_is_draining(const Pruner *pruner)
{
	return pruner->phase == PHASE_DRAINING && pruner->next_group < pruner->table.count;
}

/* Returns false if the sieve leaves no row of the batch. */
static bool
pass_on(Pruner *pruner, const Batch *batch)
{
	uint64 group_words[BATCH_ROWS];
	uint64 order_words[BATCH_ROWS];
	Selection candidates;

	if (pruner->sieve != NULL)
	{
		key_list_group_words(pruner->table.keys, batch, group_words);
		best_rule_words(&pruner->rule, batch, order_words);
		sieve_select(pruner->sieve, group_words, order_words, batch->count, &candidates);
		pruner->usage->dropped += batch->count - candidates.count;
		if (candidates.count == 0)
			return false;
	}
	reader_keep(pruner->reader, pruner->sieve != NULL ? &candidates : NULL);
	pruner->bypass_rows -= batch->count;
	memcpy(pruner->passed.columns, batch->columns, pruner->ncolumns * sizeof(Column));
	pruner->passed.count = batch->count;
	return true;
}

/* A count needs the header of a heap, which a bound of 1 does without. */
static void
learn_bound(Pruner *pruner)
{
	int64 bound = pruner->spec.bound(pruner->spec.bound_arg);

	begin_round(pruner, pruner->spec.weighs ? Max(bound, 2) : bound);
	pruner->bypass_rows = bound == UNBOUNDED ? PG_INT64_MAX : 0;
}

const Batch *
pruner_next(Pruner *pruner)
{
	while (!pruner_is_draining(pruner))
	{
		const Batch *batch = reader_next(pruner->reader, BATCH_ROWS);
		MemoryContext caller;
		bool passes = false;

		if (pruner->phase == PHASE_DRAINING)
			begin_round(pruner, pruner->rule.ranking.bound);
		if (batch == NULL)
		{
			if (pruner->phase == PHASE_STARTING || pruner->round_rows == 0)
				return NULL;
			end_round(pruner);
			continue;
		}
		if (pruner->phase == PHASE_STARTING)
			learn_bound(pruner);

		caller = MemoryContextSwitchTo(pruner->scratch);
		if (pruner->bypass_rows > 0)
			passes = pass_on(pruner, batch);
		else
			absorb(pruner, batch);
		MemoryContextSwitchTo(caller);
		if (!pruner->scratch->isReset)
			MemoryContextReset(pruner->scratch);
		if (passes)
			return &pruner->passed;
		if (pruner->round_rows > 0 && round_is_over(pruner))
			end_round(pruner);
	}
	CHECK_FOR_INTERRUPTS();
	return drain(pruner);
}
