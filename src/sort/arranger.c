/*
 * arranger.c
 *		Feeds a sorter one portion of the input at a time.
 *
 * The methods differ in what a portion is: the whole input, a bucket, or some runs of an input
 * that is partly in order.
 *
 * For runs, the sorter's first key is an extra column in place of the presorted keys.  It numbers
 * the runs, and remembers on which key each one began.  With the keys (g, x), presorted on g:
 *
 *		input		(b, 2)  (b, 1)  (a, 7)  (a, 3)
 *		run			   1       1       2       2
 *		output		(b, 1)  (b, 2)  (a, 3)  (a, 7)
 *
 * The groups thus stay in the order in which they came, whatever that is.
 */
#include "postgres.h"

#include "sort/arranger.h"
#include "sort/sorter.h"

/* Enough rows for a sort to be worth its overhead, and few enough to stay in the cache. */
#define PORTION_ROWS 2048

/*
 * A value of the run column has the run's number above these bits, and its change plus 1 in them.
 */
#define RUN_NUMBER_SHIFT 16

struct Arranger
{
	ArrangerSpec spec;
	const RowShape *shape;
	KeyList *keys;
	BatchFeed input;
	Usage *usage;
	MemoryContext context;
	Sorter *sorter;
	Batch output; /* for the methods that stream */
	bool is_done; /* is the portion in the sorter the last? */

	/* Buckets, or a shared sort */
	SharedExchange *shared;
	dsa_area *area;
	Exchange *exchange;

	/* The methods that stream */
	ReadAhead policy;
	ChangeFinder finder;
	Batch pending; /* the latest input, with the run column after the others */
	int next_pending;
	int64 nruns;
	Datum current_run;
};

static Sorter *
create_run_sorter(Arranger *arranger)
{
	const KeyList *keys = arranger->keys;
	const int npresorted = arranger->spec.npresorted;
	const ColumnType run_type = {sizeof(int64), true};
	KeyList *rest = palloc(sizeof(KeyList));

	Assert(npresorted > 0 && npresorted <= keys->npeer);
	*rest = (KeyList){1 + Max(keys->ngroup - npresorted, 0), 1 + keys->npeer - npresorted,
					  1 + keys->count - npresorted};
	rest->keys = palloc(rest->count * sizeof(KeyColumn));
	rest->keys[0].column = arranger->shape->count;
	key_init_image(&rest->keys[0].key, run_type.typlen, run_type.typbyval);
	for (int k = 1; k < rest->count; k++)
		rest->keys[k] = keys->keys[npresorted + k - 1];

	arranger->pending.columns = palloc((arranger->shape->count + 1) * sizeof(Column));
	arranger->pending.columns[arranger->shape->count] = column_create(CurrentMemoryContext);
	arranger->pending.changes = palloc(BATCH_ROWS * sizeof(int16));
	return sorter_create(shape_extend(arranger->shape, run_type), rest, arranger->spec.quota,
						 arranger->spec.memory, arranger->usage);
}

Arranger *
arranger_create(const ArrangerSpec *spec, const RowShape *shape, BatchFeed input, Usage *usage)
{
	Arranger *arranger = palloc0(sizeof(Arranger));

	arranger->spec = *spec;
	arranger->shape = shape;
	arranger->keys = key_list_create(
		&spec->keys, shape, spec->groups_in_order ? GROUP_WORDS_ORDERED : GROUP_WORDS_EQUAL);
	arranger->input = input;
	arranger->usage = usage;
	arranger->context = CurrentMemoryContext;
	if (spec->method == ARRANGE_NOTHING || spec->method == ARRANGE_RUNS)
	{
		change_finder_init(&arranger->finder, arranger->keys,
						   spec->method == ARRANGE_RUNS ? spec->npresorted : spec->keys.npeer,
						   shape);
		arranger->output.changes = palloc(BATCH_ROWS * sizeof(int16));
	}
	if (spec->method == ARRANGE_RUNS)
		arranger->sorter = create_run_sorter(arranger);
	else if (spec->method != ARRANGE_NOTHING)
		arranger->sorter = sorter_create(shape, arranger->keys, spec->quota, spec->memory, usage);
	if (spec->method == ARRANGE_HASHED)
		sorter_allow_any_group_order(arranger->sorter);
	return arranger;
}

void
arranger_start(Arranger *arranger, ReadAhead policy, SharedExchange *shared, dsa_area *area)
{
	Assert(arranger->exchange == NULL);
	arranger->policy = policy;
	arranger->shared = shared;
	arranger->area = area;
	arranger->is_done = false;
	arranger->pending.count = arranger->next_pending = 0;
	if (arranger->output.changes != NULL)
		change_finder_reset(&arranger->finder);
}

static void
join_exchange(Arranger *arranger)
{
	MemoryContext caller = MemoryContextSwitchTo(arranger->context);

	arranger->exchange = exchange_join(arranger->shared, arranger->area, arranger->spec.nbuckets,
									   half_of(arranger->spec.memory), arranger->usage);
	MemoryContextSwitchTo(caller);
}

/*
 * Adds input to the sorter until that takes more than some bytes.  Returns false if it ends first.
 */
static bool
fill_sorter(Arranger *arranger, Size limit)
{
	const Batch *batch;

	while ((batch = feed_next(arranger->input)) != NULL)
	{
		sorter_add(arranger->sorter, batch->columns, 0, batch->count);
		if (sorter_bytes(arranger->sorter) > limit)
			return true;
	}
	return false;
}

static void
load_whole_input(Arranger *arranger)
{
	if (arranger->shared != NULL)
	{
		join_exchange(arranger);
		sorter_set_memory(arranger->sorter, half_of(arranger->spec.memory));
		sorter_share(arranger->sorter, arranger->exchange);
	}
	if (arranger->shared == NULL || arranger->exchange->input_is_open)
		fill_sorter(arranger, SIZE_MAX);
	arranger->is_done = true;
}

/* Deals the rows that the sorter has, and then the rest of the input. */
static void
fill_buckets(Arranger *arranger)
{
	Exchange *exchange = arranger->exchange;
	Buckets *buckets = buckets_create(arranger->shape, arranger->keys, exchange->nbuckets, 0,
									  arranger->spec.memory, exchange->store);
	const Batch *batch;

	while ((batch = sorter_next(arranger->sorter)) != NULL)
		buckets_add(buckets, batch);
	sorter_reset(arranger->sorter);
	while ((batch = feed_next(arranger->input)) != NULL)
		buckets_add(buckets, batch);
	buckets_finish(buckets, exchange_own_chains(exchange));
	exchange_publish(exchange);
}

/* Loads a bucket, or several small ones.  An input that fits the cache needs none. */
static void
load_buckets(Arranger *arranger)
{
	if (arranger->exchange == NULL)
	{
		arranger->is_done = arranger->shared == NULL &&
							!fill_sorter(arranger, bucket_staging_size(arranger->spec.memory));
		if (arranger->is_done)
			return;
		sorter_finish(arranger->sorter);
		join_exchange(arranger);
		if (arranger->exchange->input_is_open)
			fill_buckets(arranger);
		sorter_set_memory(arranger->sorter, half_of(arranger->spec.memory));
	}
	while (!sorter_has_spilled(arranger->sorter) && sorter_bytes(arranger->sorter) < MIN_CHUNK_SIZE)
	{
		Exchange *exchange = arranger->exchange;
		int bucket = exchange_claim(exchange);

		arranger->is_done = bucket < 0;
		if (arranger->is_done)
			break;
		for (int process = 0; process < exchange->nprocesses; process++)
			sorter_add_chain(arranger->sorter, exchange->store,
							 exchange_chain(exchange, process, bucket));
	}
}

/* Makes the next batch of the input the pending one.  Returns false at its end. */
static bool
read_pending(Arranger *arranger)
{
	const Batch *batch = feed_next(arranger->input);
	Batch *pending = &arranger->pending;
	Datum *runs = pending->columns[arranger->shape->count].values;

	if (batch == NULL)
		return false;
	memcpy(pending->columns, batch->columns, arranger->shape->count * sizeof(Column));
	pending->count = batch->count;
	arranger->next_pending = 0;
	find_changes(&arranger->finder, batch, pending->changes);
	for (int i = 0; i < batch->count; i++)
	{
		if (pending->changes[i] < arranger->spec.npresorted)
			arranger->current_run =
				++arranger->nruns << RUN_NUMBER_SHIFT | (pending->changes[i] + 1);
		runs[i] = arranger->current_run;
	}
	return true;
}

static int
start_of_last_run(const Arranger *arranger)
{
	int row = arranger->pending.count - 1;

	while (row > 0 && arranger->pending.changes[row] >= arranger->spec.npresorted)
		row--;
	return row;
}

/* Loads whole runs, until they have the rows that the policy asks for. */
static void
load_runs(Arranger *arranger)
{
	const Batch *pending = &arranger->pending;
	int64 missing = arranger->policy == READ_AHEAD_FREELY ? PORTION_ROWS : 1;

	while (arranger->next_pending < pending->count || read_pending(arranger))
	{
		int first = arranger->next_pending;
		int end = (int) Min(first + Max(missing, 0), pending->count);

		/*
		 * The input comes in growing steps, and the runs that it has completed cost no more
		 * reading.
		 */
		if (arranger->policy == READ_AHEAD_GRADUALLY)
			end = Max(end, start_of_last_run(arranger));

		while (end < pending->count && pending->changes[end] >= arranger->spec.npresorted)
			end++;
		if (end > first)
			sorter_add(arranger->sorter, pending->columns, first, end - first);
		missing -= end - first;
		arranger->next_pending = end;
		if (end < pending->count)
			return;
	}
	arranger->is_done = true;
}

/* Translates the changes of the run sorter's keys into those of the real keys. */
static const Batch *
restore_changes(Arranger *arranger, const Batch *sorted)
{
	const Datum *runs = sorted->columns[arranger->shape->count].values;
	const int npresorted = arranger->spec.npresorted;
	Batch *output = &arranger->output;

	for (int i = 0; i < sorted->count; i++)
		output->changes[i] = (int16) (sorted->changes[i] > 0 ? sorted->changes[i] - 1 + npresorted
															 : (uint16) runs[i] - 1);
	output->columns = sorted->columns;
	output->count = sorted->count;
	return output;
}

static const Batch *
pass_on(Arranger *arranger)
{
	const Batch *batch = arranger->is_done ? NULL : feed_next(arranger->input);

	arranger->is_done = batch == NULL;
	if (batch == NULL)
		return NULL;
	find_changes(&arranger->finder, batch, arranger->output.changes);
	arranger->output.columns = batch->columns;
	arranger->output.count = batch->count;
	return &arranger->output;
}

const Batch *
arranger_next(Arranger *arranger)
{
	const ArrangeMethod method = arranger->spec.method;
	const Batch *batch;

	if (method == ARRANGE_NOTHING)
		return pass_on(arranger);
	while ((batch = sorter_next(arranger->sorter)) == NULL && !arranger->is_done)
	{
		sorter_reset(arranger->sorter);
		if (method == ARRANGE_RUNS)
			load_runs(arranger);
		else if (method == ARRANGE_HASHED)
			load_buckets(arranger);
		else
			load_whole_input(arranger);
		sorter_finish(arranger->sorter);
		usage_note_memory(
			arranger->usage,
			sorter_peak(arranger->sorter) +
				(arranger->exchange != NULL ? chunk_store_memory(arranger->exchange->store) : 0));
	}
	return batch != NULL && method == ARRANGE_RUNS ? restore_changes(arranger, batch) : batch;
}

void
arranger_stop(Arranger *arranger)
{
	if (arranger->sorter != NULL)
		sorter_reset(arranger->sorter);
	if (arranger->exchange != NULL)
		exchange_leave(arranger->exchange);
	arranger->exchange = NULL;
	arranger->is_done = true;
}
