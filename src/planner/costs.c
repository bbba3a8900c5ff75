/*
 * costs.c
 *		What the nodes cost, and how many rows they emit.
 *
 * The costs are measured times, scaled so that they compare fairly with the
 * server's costs for a sequential scan and a Sort.  On that scale
 * cpu_operator_cost is about five nanoseconds.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "values/key.h"
#include "planner/costs.h"

/* In units of cpu_operator_cost */
#define COST_START 400	/* setting up a node */
#define COST_PROBE 0.5	/* GroupLimit: a row, and again for each group key */
#define COST_ADMIT 6	/* storing a row */
#define COST_MISS 4		/* a cache miss in the table of groups */
#define COST_REFETCH 30 /* fetching a row again */
#define COST_SORT_ROW 4 /* GroupSort: a row, apart from its keys */
#define COST_SORT_KEY 1.5
#define COST_SORT_WHOLE 3 /* a row of a sort that is not partitioned */
#define COST_COMPARE 2.1  /* a comparison that words cannot make */
#define COST_DESCENT 800  /* GroupSkip: finding and reading a leaf page */

/* Reading pages saves this part of a sequential scan's cpu_tuple_cost. */
#define PAGE_SCAN_SAVING 0.6

/* GroupLimit fetches rows again if few are kept, and that saves work or this many bytes of each. */
#define REFETCH_WIDTH 96
#define REFETCH_SHARE 0.25

/* Between these sizes, a table goes from staying in the processor's caches to missing them. */
#define CACHED_BYTES (1024.0 * 1024)
#define UNCACHED_BYTES (8 * CACHED_BYTES)
#define HELD_ROW_OVERHEAD 48
#define HELD_GROUP_OVERHEAD 100
#define SORTED_ROW_OVERHEAD 32

double
parallel_divisor(const Path *path)
{
	double leader = parallel_leader_participation ? 1 - 0.3 * path->parallel_workers : 0;

	return Max(path->parallel_workers + Max(leader, 0), 1);
}

static bool
reads_pages(const Path *path)
{
	if (IsA(path, ProjectionPath) && ((const ProjectionPath *) path)->dummypp)
		return reads_pages(((const ProjectionPath *) path)->subpath);
	if (IsA(path, AppendPath) && ((const AppendPath *) path)->subpaths != NIL)
		return reads_pages(linitial(((const AppendPath *) path)->subpaths));
	return path->pathtype == T_SeqScan;
}

/* The cost of starting a node and of reading all its input. */
static Cost
reading_cost(const Path *input)
{
	Cost saving = reads_pages(input) ? PAGE_SCAN_SAVING * cpu_tuple_cost * input->rows : 0;

	return input->total_cost - saving + COST_START * cpu_operator_cost;
}

static int
key_width(List *keys, const PathTarget *target)
{
	int width = 0;
	ListCell *cell;

	foreach(cell, keys)
	{
		Node *expr = (Node *) key_expr(lfirst(cell), target);

		width += get_typavgwidth(exprType(expr), exprTypmod(expr));
	}
	return width;
}

/* Is an expression or a whole-row value, other than a key, computed for every row? */
static bool
computes_outputs(const Job *job, const PathTarget *target)
{
	List *others = list_copy(target->exprs);
	ListCell *cell;

	foreach(cell, job_keys(job))
		others = list_delete(others, key_expr(lfirst(cell), target));
	foreach(cell, others)
		if (IsA(lfirst(cell), Var) ? ((Var *) lfirst(cell))->varattno == InvalidAttrNumber
								   : !IsA(lfirst(cell), Const))
			return true;
	return false;
}

static bool
has_one_word(List *keys, const PathTarget *target)
{
	return list_length(keys) <= 1 && key_width(keys, target) <= (int) sizeof(uint64);
}

void
cost_group_limit(Path *path, const Task *task, Job *job, const Path *input)
{
	double rows = clamp_row_est(input->rows);
	int width = task->target->width;
	int narrow_width = key_width(job_keys(job), task->target) + (int) sizeof(uint64);

	/* A worker sees the groups that have any row in its share. */
	double groups = job->groups * (1 - pow(1 - Min(rows / job->rows, 1), job->rows / job->groups));
	double held = Min(rows, clamp_row_est(groups * task->kept / job->groups));

	/* In random order, the k-th row of a group gets among its best N with probability N / k. */
	double admitted = held * (1 + log(rows / held));
	double bytes;
	double fitting;
	double misses;

	job->refetches =
		reads_pages(input) &&
		(width >= narrow_width + REFETCH_WIDTH || computes_outputs(job, task->target)) &&
		held <= rows * REFETCH_SHARE;
	bytes = held * ((job->refetches ? narrow_width : width) + HELD_ROW_OVERHEAD) +
			groups * HELD_GROUP_OVERHEAD;
	fitting = (double) get_hash_memory_limit() / bytes;

	/* Beyond its entry, a group has a heap and a row, which tells it apart if a word cannot. */
	misses = (rows * (has_one_word(job->group_keys, task->target) ? 1 : 3) + admitted * 2) *
			 Min(Max(bytes - CACHED_BYTES, 0) / (UNCACHED_BYTES - CACHED_BYTES), 1);

	path->rows = fitting >= 1 ? held : clamp_row_est(Max(held, rows * (1 - fitting / 2)));
	path->startup_cost =
		reading_cost(input) +
		cpu_operator_cost * (rows * COST_PROBE * (1 + list_length(job->group_keys)) +
							 admitted * COST_ADMIT + misses * COST_MISS);
	path->total_cost =
		path->startup_cost +
		path->rows * (cpu_tuple_cost + (job->refetches ? COST_REFETCH * cpu_operator_cost : 0));
}

bool
needs_comparisons(List *keys, const PathTarget *target, bool hashed)
{
	const SortGroupClause *key = keys != NIL ? linitial(keys) : NULL;

	return key != NULL && !(hashed && key->hashable) &&
		   key_order_kind(key->sortop, exprCollation((Node *) key_expr(key, target))) == KEY_OPAQUE;
}

static Cost
sorting_cost(const Job *job, const Path *input)
{
	const PathTarget *target = input->pathtarget;
	double rows = clamp_row_est(input->rows);
	double memory = (double) get_hash_memory_limit();
	double runs = rows * (target->width + SORTED_ROW_OVERHEAD) / memory;
	int nkeys = list_length(job->group_keys) + list_length(job->order_keys);
	double operations = COST_SORT_ROW + COST_SORT_KEY * Min(nkeys, 3);
	bool spills =
		job->hashed ? path_is_partial(input) || rows * target->width > memory / 2 : runs > 1;

	/* The first row of a group is found without sorting the others. */
	if (job->order_keys != NIL && job_needs_first_only(job))
		operations -= COST_SORT_KEY;
	if (needs_comparisons(job->group_keys, target, job->hashed))
		operations += COST_COMPARE * log2(rows);
	else if (needs_comparisons(job->order_keys, target, false))
		operations += COST_COMPARE * log2(Max(rows * parallel_divisor(input) / job->groups, 1));

	/* A partition that does not fit is sorted like a whole input. */
	if (!job->hashed)
		operations += COST_SORT_WHOLE + log2(Max(runs, 1));
	else if (runs / job->groups > 0.5)
		operations += 2 * COST_SORT_WHOLE + log2(Max(runs, 1));

	return rows * (operations * cpu_operator_cost +
				   (spills ? 2 * seq_page_cost * target->width / BLCKSZ : 0));
}

static Cost
calls_cost(const Job *job, const PathTarget *target)
{
	return job->calls != NIL ? cpu_operator_cost * list_length(job->calls) + target->cost.per_tuple
							 : 0;
}

void
cost_group_sort(Path *path, const Task *task, const Job *job, const Path *input)
{
	double kept = task->kept / (job->hashed ? parallel_divisor(input) : 1);

	path->rows = job->bound != NIL ? clamp_row_est(Min(input->rows, kept)) : input->rows;
	path->startup_cost = reading_cost(input) + sorting_cost(job, input);
	path->total_cost =
		path->startup_cost + (cpu_tuple_cost + calls_cost(job, path->pathtarget)) * path->rows;
}

void
cost_group_skip(Path *path, PlannerInfo *root, const IndexPath *input, const SkipEstimate *estimate)
{
	const IndexOptInfo *index = input->indexinfo;
	const RelOptInfo *rel = index->rel;
	Cost whole_scan = input->path.total_cost - input->path.startup_cost;
	double fetched =
		estimate->read * (input->path.pathtype == T_IndexOnlyScan ? 1 - rel->allvisfrac : 1);

	/* Where the whole table fits shared memory, a page costs the same in any order. */
	Cost page_cost =
		rel->pages + index->pages < (BlockNumber) NBuffers ? seq_page_cost : random_page_cost;

	/* Scattered rows share fewer pages than their part of the whole scan's cost assumes. */
	Cost scattered = seq_page_cost * Min(estimate->groups, index->pages * input->indexselectivity) +
					 page_cost * index_pages_fetched(fetched, rel->pages, index->pages, root) +
					 (cpu_index_tuple_cost + cpu_tuple_cost) * estimate->read;

	path->rows = clamp_row_est(estimate->rows);

	/*
	 * The plain scan of this index must not seem to start sooner.  The planner takes
	 * all its rows to be within the bound, and so would prefer it under a LIMIT.
	 */
	path->startup_cost = input->path.startup_cost;
	path->total_cost =
		path->startup_cost + (COST_START + COST_DESCENT * estimate->descents) * cpu_operator_cost +
		Min(Max(scattered, whole_scan * estimate->read / estimate->entries), whole_scan);
}

void
cost_numbering(Path *path, const Job *job)
{
	path->total_cost += calls_cost(job, path->pathtarget) * path->rows;
}
