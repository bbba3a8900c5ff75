/*
 * costs.c
 *		What the nodes cost, and how many rows they emit.
 *
 * The costs are measured times, scaled so that they compare fairly with the server's costs for a
 * sequential scan and a Sort.  On that scale cpu_operator_cost is about three nanoseconds.
 *
 * The server prices its hash aggregation at a small part of its time.  GroupAgg's table competes
 * with that, and is priced in the same way.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "groups/sieve.h"
#include "planner/costs.h"
#include "planner/estimates.h"
#include "planner/index_scans.h"
#include "query/effects.h"
#include "query/keys.h"
#include "sort/radix.h"

/* In units of cpu_operator_cost */
#define COST_START 400 /* setting up a node */

#define COST_PROBE 0.5	/* GroupLimit: a row, and again for each group key */
#define COST_ADMIT 6	/* storing a row */
#define COST_MISS 3		/* a cache miss in the table of groups */
#define COST_REFETCH 40 /* fetching a row again */

#define COST_STREAM_ROW 1 /* GroupSort: a row whose group is together */
#define COST_DEAL_ROW 4	  /* putting a row in a bucket and taking it out */
#define COST_SORT_KEY 1.5 /* for each of up to MAX_COSTED_KEYS keys */
#define COST_SORT_WHOLE 8 /* a row of a sort that does not fit the cache */
#define COST_MERGE_ROW 6
#define COST_COMPARE 2.1 /* a comparison that words cannot make */
#define COST_CALL 1		 /* a window function */
#define MAX_COSTED_KEYS 3

#define COST_AGG_ROW 0.3  /* GroupAgg: a row, and again for each key and each call */
#define COST_AGG_MISS 0.7 /* a row of a table that does not fit the cache */
#define COST_WHOLE_ROW 30 /* forming a whole-row value */

#define COST_DESCENT 700 /* GroupSkip: finding and reading a leaf page */
#define COST_ENTRY 10	 /* looking at an index entry */
#define COST_FETCH 120	 /* a row of a page in shared memory */
#define COST_EMIT 20

/* In units of COST_MISS: to tell a group by its row, and to admit a row without and with a heap */
#define MISSES_TO_COMPARE 3
#define MISSES_TO_REPLACE 2
#define MISSES_TO_HEAP 7

/* Reading pages saves this part of a scan's cpu_tuple_cost, and batches that of each node's. */
#define PAGE_SCAN_SAVING 0.6
#define BATCH_SAVING 0.8

/* A scan that searches a list of unknown length is priced this many times over. */
#define UNKNOWN_LIST_FACTOR 2

/* GroupLimit fetches rows again if few are kept, and that saves work or this many bytes of each. */
#define REFETCH_WIDTH 96
#define REFETCH_SHARE 0.25

/* Between these sizes, a table goes from staying in the processor's caches to missing them. */
#define CACHED_BYTES (1024.0 * 1024)
#define UNCACHED_BYTES (8 * CACHED_BYTES)

/* What a held row, and a group in a table, take beyond their columns. */
#define HELD_ROW_OVERHEAD 32
#define HELD_GROUP_OVERHEAD 100

/* In units of parallel_setup_cost */
#define EXTRA_PARALLEL_SETUP 1.5

/* Packed rows take about this part of their width. */
#define PACKED_SHARE 0.7

/* If the groups are a guess, GroupLimit is planned for this many: it soon steps aside if wrong. */
#define HOPED_FOR_GROUPS 200

static const Path *
first_input(const NodePath *path)
{
	return linitial(path->custom.custom_paths);
}

static bool
reads_pages(const Path *path)
{
	if (IsA(path, ProjectionPath))
		return reads_pages(path_input(path));
	if (IsA(path, AppendPath) && ((const AppendPath *) path)->subpaths != NIL)
		return reads_pages(linitial(((const AppendPath *) path)->subpaths));
	return path->pathtype == T_SeqScan;
}

/*
 * A generic plan searches "= ANY ($1)" item by item, where a custom plan hashes the list.  The
 * server expects ten items.  With what we save, the plan cache would adopt the slower plan.
 */
static bool
searches_unknown_list(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, extract_actual_clauses(rel->baserestrictinfo, false))
		if (IsA(lfirst(cell), ScalarArrayOpExpr) && has_statement_parameter(lfirst(cell)))
			return true;
	return false;
}

/* The cost of starting a node and of reading all its input. */
static Cost
reading_cost(const Path *input)
{
	double saving = reads_pages(input)		? PAGE_SCAN_SAVING
					: stands_on_node(input) ? BATCH_SAVING
											: 0;

	if (reads_pages(input) && searches_unknown_list(input->parent))
		return UNKNOWN_LIST_FACTOR * input->total_cost;
	return Max(input->total_cost - saving * cpu_tuple_cost * input->rows, input->startup_cost) +
		   COST_START * cpu_operator_cost;
}

/* Workers take longer to start than the server thinks, which matters where it would start none. */
static Cost
starting_workers(const UpperStage *stage, const Path *input)
{
	return path_is_partial(input) && !stage->stock_has_workers && !stands_on_node(input)
			   ? EXTRA_PARALLEL_SETUP * parallel_setup_cost
			   : 0;
}

static int
key_width(const List *keys)
{
	int width = 0;
	ListCell *cell;

	foreach(cell, key_exprs(keys))
		width += get_typavgwidth(exprType(lfirst(cell)), exprTypmod(lfirst(cell)));
	return width;
}

static bool
is_whole_row(const Node *expr)
{
	return IsA(expr, Var) && ((const Var *) expr)->varattno == InvalidAttrNumber;
}

static bool
has_whole_row(const PathTarget *target)
{
	ListCell *cell;

	foreach(cell, target->exprs)
		if (is_whole_row(lfirst(cell)))
			return true;
	return false;
}

/* Is an expression or a whole-row value, other than a key, computed for every row? */
static bool
computes_outputs(const List *keys, const PathTarget *target)
{
	ListCell *cell;

	foreach(cell, target->exprs)
		if (!keys_include(keys, lfirst(cell)) && !IsA(lfirst(cell), Const) &&
			(!IsA(lfirst(cell), Var) || is_whole_row(lfirst(cell))))
			return true;
	return false;
}

/* From 0 for a table that stays in the cache, to 1 for one that does not. */
static double
miss_share(double bytes)
{
	return Min(Max(bytes - CACHED_BYTES, 0) / (UNCACHED_BYTES - CACHED_BYTES), 1);
}

static bool
expects_sieve(const NodeSpec *spec, const UpperStage *stage)
{
	return spec->groups >= SIEVE_MIN_GROUPS && spec->ngroup == 1 && spec->npeer > 1 &&
		   spec->weight == NULL &&
		   sieve_is_possible(width_of_ids(stage->root, linitial(spec->keys)), spec->groups,
							 stage->pruning.bound.estimate, get_hash_memory_limit());
}

void
cost_group_limit(NodePath *path, const UpperStage *stage, bool may_refetch)
{
	NodeSpec *spec = &path->spec;
	Path *result = &path->custom.path;
	const Path *input = first_input(path);
	const double rows = clamp_row_est(input->rows);
	const int width = input->pathtarget->width;
	const int narrow_width = key_width(spec->keys) + (int) sizeof(uint64);
	const double all_groups =
		stage->groups_guessed ? Min(stage->groups, HOPED_FOR_GROUPS) : stage->groups;
	const double all_rows = Max(rows * parallel_divisor(input), all_groups);

	/* A worker sees the groups that have any row in its share. */
	double groups = all_groups * (1 - pow(1 - Min(rows / all_rows, 1), all_rows / all_groups));
	double held = Min(rows, clamp_row_est(groups * stage->kept / stage->groups));

	/* In random order, the k-th row of a group gets among its best N with probability N / k. */
	bool admits_all = spec->npeer > spec->ngroup &&
					  later_rows_win(stage->root, list_nth(spec->keys, spec->ngroup));
	double admitted = admits_all ? rows : held * (1 + log(rows / held));
	bool word_suffices = spec->ngroup <= 1 &&
						 key_width(key_range(spec->keys, 0, spec->ngroup)) <= (int) sizeof(uint64);
	double bytes;
	double fitting;
	double misses;

	spec->groups = all_groups;
	spec->refetches =
		may_refetch && reads_pages(input) && held <= rows * REFETCH_SHARE &&
		(width >= narrow_width + REFETCH_WIDTH || computes_outputs(spec->keys, input->pathtarget));
	bytes = held * ((spec->refetches ? narrow_width : width) + HELD_ROW_OVERHEAD) +
			groups * HELD_GROUP_OVERHEAD;
	fitting = (double) get_hash_memory_limit() / bytes;

	/* Beyond its entry, a group has a heap and a row, which tells it apart if a word cannot. */
	misses = (rows * (word_suffices ? 0.5 : MISSES_TO_COMPARE) +
			  admitted * (stage->pruning.bound.estimate > 1 ? MISSES_TO_HEAP : MISSES_TO_REPLACE)) *
			 miss_share(bytes);

	result->rows = fitting >= 1 ? held : clamp_row_est(Max(held, rows * (1 - fitting / 2)));

	/* A table that is too large stands aside, and the rows that it would admit pass the sieve. */
	if (fitting < 1 && !admits_all && expects_sieve(spec, stage))
	{
		result->rows = clamp_row_est(admitted);
		admitted = held * fitting;
		misses = 0;
	}
	result->startup_cost = reading_cost(input) + starting_workers(stage, input) +
						   cpu_operator_cost * (rows * COST_PROBE * (1 + spec->ngroup) +
												admitted * COST_ADMIT + misses * COST_MISS);
	result->total_cost =
		result->startup_cost +
		result->rows * (cpu_tuple_cost + (spec->refetches ? COST_REFETCH * cpu_operator_cost : 0));
}

/* Can a key only be sorted by comparisons? */
static bool
needs_comparisons(const NodeSpec *spec, int k)
{
	const PlanKey *key = k < spec->npeer ? list_nth(spec->keys, k) : NULL;

	return key != NULL &&
		   !(k < spec->ngroup && spec->method == ARRANGE_HASHED && key->spec.hashable) &&
		   key_order_kind(key->spec.sortop, key->spec.collation) == KEY_OPAQUE;
}

/* The cost of arranging the input of one process, apart from reading it. */
static Cost
arranging_cost(const NodePath *path, const UpperStage *stage)
{
	const NodeSpec *spec = &path->spec;
	const Path *input = first_input(path);
	const double rows = clamp_row_est(input->rows);
	const double group_rows = Max(rows * parallel_divisor(input) / stage->groups, 1);
	const double row_bytes = input->pathtarget->width + (double) RADIX_BYTES_PER_ROW;
	const double memory = (double) get_hash_memory_limit();
	const double sorted_rows = spec->method == ARRANGE_SORTED ? rows : Min(group_rows, rows);
	int nkeys = Min(spec->npeer - spec->npresorted, MAX_COSTED_KEYS);
	double operations = COST_STREAM_ROW;
	double copies_on_disk = 0;

	if (spec->method == ARRANGE_NOTHING)
		return rows * operations * cpu_operator_cost;

	/* The first row of a group is found without sorting the others. */
	operations += COST_SORT_KEY * (1 + nkeys - (nkeys > 1 && spec_rows_per_group(spec) == 1));
	if (spec->npresorted < spec->ngroup && needs_comparisons(spec, spec->npresorted))
		operations += COST_COMPARE * log2(spec->method == ARRANGE_RUNS ? group_rows + 1 : rows);
	else if (spec->npresorted <= spec->ngroup && needs_comparisons(spec, spec->ngroup))
		operations += COST_COMPARE * log2(group_rows);

	if (spec->method == ARRANGE_HASHED)
	{
		operations += COST_DEAL_ROW;
		copies_on_disk += rows * input->pathtarget->width * PACKED_SHARE > memory / 2;
	}
	if (spec->npresorted < spec->npeer)
	{
		operations += COST_SORT_WHOLE * miss_share(sorted_rows * row_bytes);
		copies_on_disk += sorted_rows * row_bytes > memory;
	}
	if (spec->method == ARRANGE_SORTED && (path_is_partial(input) || copies_on_disk > 0))
		operations += COST_MERGE_ROW * parallel_divisor(input);
	return rows *
		   (operations * cpu_operator_cost +
			copies_on_disk * 2 * seq_page_cost * PACKED_SHARE * input->pathtarget->width / BLCKSZ);
}

/* Might an input that is in order read far before it has a few rows to give? */
static bool
rejects_rows(const Path *path)
{
	if (IsA(path, ProjectionPath))
		return rejects_rows(path_input(path));
	if (IsA(path, MergeAppendPath))
		return rejects_rows(linitial(((const MergeAppendPath *) path)->subpaths));
	if (IsA(path, IndexPath))
		return scan_filters((const IndexPath *) path) != NIL;
	return IS_JOIN_REL(path->parent) || path->parent->baserestrictinfo != NIL;
}

/* A node that streams has its first row after about one group. */
static void
set_costs(NodePath *path, const UpperStage *stage, Cost work, Cost output)
{
	Path *result = &path->custom.path;
	const Path *input = first_input(path);
	const NodeSpec *spec = &path->spec;
	Cost all_input = reading_cost(input) + starting_workers(stage, input) + work;

	result->startup_cost = all_input;
	if (!spec->uses_table && (spec->method == ARRANGE_NOTHING || spec->method == ARRANGE_RUNS))
	{
		double runs = spec->npresorted >= spec->npeer && spec->npeer > spec->ngroup ? input->rows
					  : spec->npresorted >= spec->ngroup
						  ? stage->groups
						  : estimate_num_groups(
								stage->root, key_exprs(key_range(spec->keys, 0, spec->npresorted)),
								stage->rows, NULL, NULL);
		double share = 1 / Max(runs, 1);

		/*
		 * If the stock plan makes no such bet, ours must be ready for the largest groups to come
		 * first, and for a filter that they all fail.
		 */
		if (stage->consumer.wanted > 0 && !stage->stock_streams && !stands_on_node(input) &&
			spec->ngroup > 0 && spec->npresorted > 0)
		{
			double worst =
				rejects_rows(input)
					? 1
					: share_of_commonest(stage->root, ((PlanKey *) linitial(spec->keys))->expr,
										 stage->consumer.wanted * stage->groups / stage->kept);

			share = Max(share, worst);
		}
		result->startup_cost =
			input->startup_cost + (all_input - input->startup_cost) * Min(share, 1);
	}
	result->total_cost = all_input + output;
}

static QualCost
cost_of_calls(PlannerInfo *root, const List *calls)
{
	List *exprs = NIL;
	QualCost cost;
	ListCell *cell;

	foreach(cell, calls)
		exprs = lappend(lappend(exprs, ((CallSpec *) lfirst(cell))->args),
						((CallSpec *) lfirst(cell))->filter);
	cost_qual_eval_node(&cost, (Node *) exprs, root);
	return cost;
}

void
cost_group_sort(NodePath *path, const UpperStage *stage)
{
	const NodeSpec *spec = &path->spec;
	Path *result = &path->custom.path;
	const Path *input = first_input(path);

	/* Of a sort that several processes share, one emits all the rows. */
	const double emitters = spec->method == ARRANGE_SORTED ? 1 : parallel_divisor(input);
	const double rows = input->rows * parallel_divisor(input);
	const double emitted = (spec->bound != NULL ? Min(rows, stage->kept) : rows) / emitters;
	Cost per_row = cpu_tuple_cost + COST_CALL * cpu_operator_cost * list_length(spec->calls) +
				   cost_of_calls(stage->root, spec->calls).per_tuple;

	result->rows = clamp_row_est(emitted * emitters / parallel_divisor(input));
	set_costs(path, stage, arranging_cost(path, stage), per_row * emitted);
}

void
cost_group_agg(NodePath *path, const UpperStage *stage, double groups)
{
	const NodeSpec *spec = &path->spec;
	Path *result = &path->custom.path;
	const Path *input = first_input(path);
	double operations = COST_AGG_ROW * (1 + spec->ngroup + list_length(spec->calls));
	Cost work = cost_of_calls(stage->root, spec->calls).per_tuple * input->rows;
	ListCell *cell;

	foreach(cell, spec->calls)
		operations += call_sorts_rows(lfirst(cell)) ? COST_AGG_ROW : 0;
	if (has_whole_row(input->pathtarget))
		operations += COST_WHOLE_ROW;
	if (spec->uses_table)
		operations +=
			COST_AGG_MISS * miss_share(groups * (input->pathtarget->width + HELD_GROUP_OVERHEAD));
	else if (spec->method == ARRANGE_HASHED || spec->method == ARRANGE_SORTED)
		work += arranging_cost(path, stage);

	result->rows = clamp_row_est(groups / parallel_divisor(input));
	set_costs(path, stage, work + input->rows * operations * cpu_operator_cost,
			  result->rows * (cpu_tuple_cost + result->pathtarget->cost.per_tuple));
}

static Cost
skipping_cost(const SkipSpec *prices, const SkipEstimate *estimate)
{
	return estimate->descents * prices->descent_cost + estimate->entries * prices->entry_cost +
		   estimate->fetches * prices->fetch_cost;
}

static double
table_visits(const IndexPath *scan)
{
	return scan->path.pathtype == T_IndexOnlyScan ? 1 - scan->path.parent->allvisfrac : 1;
}

static void
set_index_prices(SkipSpec *prices, const IndexOptInfo *index)
{
	/* What does not fit shared memory is read from the operating system, if not from the disk. */
	double uncached = Max(1 - NBuffers / ((double) index->rel->pages + index->pages + 1), 0);
	Cost page_cost = uncached * (seq_page_cost + random_page_cost) / 2;

	prices->descent_cost = COST_DESCENT * cpu_operator_cost + page_cost;
	prices->fetch_cost =
		COST_FETCH * cpu_operator_cost + page_cost + index->rel->baserestrictcost.per_tuple;
	prices->entry_cost = COST_ENTRY * cpu_operator_cost;
}

/* The server prices a single scan, as if none of its pages were in memory. */
void
cost_lookup_scan(IndexPath *scan, Selectivity correction)
{
	double entries = clamp_row_est(scan->indexselectivity * scan->path.parent->tuples * correction);
	SkipSpec prices;

	set_index_prices(&prices, scan->indexinfo);
	scan->path.total_cost =
		Min(scan->path.total_cost,
			scan->path.startup_cost +
				skipping_cost(&prices, &(SkipEstimate){.descents = 1,
													   .entries = entries,
													   .fetches = entries * table_visits(scan)}));
}

void
cost_group_skip(NodePath *path, const SkipEstimate *estimate)
{
	SkipSpec *spec = &path->spec.skip;
	Path *result = &path->custom.path;
	const IndexPath *scan = (const IndexPath *) first_input(path);
	SkipEstimate work = *estimate;

	set_index_prices(spec, scan->indexinfo);
	work.fetches *= table_visits(scan);
	spec->expected_cost = skipping_cost(spec, &work);
	if (list_length(path->custom.custom_paths) > 1)
		spec->scan_cost = reading_cost(lsecond(path->custom.custom_paths));

	/*
	 * The plain scan of this index must not seem to start sooner.  The planner takes all its rows
	 * to be within the bound, and so would prefer it under a LIMIT.
	 */
	result->rows = clamp_row_est(estimate->rows);
	result->startup_cost = scan->path.startup_cost;
	result->total_cost = result->startup_cost + spec->expected_cost +
						 (COST_START + COST_EMIT * result->rows) * cpu_operator_cost;
}

Cost
cost_of_not_skipping(const NodePath *skip)
{
	const IndexPath *scan = (const IndexPath *) first_input(skip);
	double entries = scan->indexselectivity * scan->path.parent->tuples;

	return skipping_cost(
		&skip->spec.skip,
		&(SkipEstimate){.entries = entries, .fetches = entries * table_visits(scan)});
}
