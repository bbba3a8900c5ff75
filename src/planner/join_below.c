/*
 * join_below.c
 *		Plans a join again, with one of its tables pruned.
 *
 * query/join_pruning.c proves which rows of the table can matter.  The table then gets only paths
 * that prune it, and the server searches for the best join of that with the others.  For the top 3
 * events of each country, either of these may come out:
 *
 *		Hash Join								Nested Loop
 *		  GroupLimit by user_id					  Scan on users
 *		    Seq Scan on events					  GroupSkip
 *		  Hash of users							    Index Scan on events, user_id = users.user_id
 *
 * The stock join is kept beside it, and the table is left as it was.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "planner/costs.h"
#include "planner/estimates.h"
#include "planner/join_below.h"
#include "planner/limit.h"
#include "planner/skip.h"
#include "query/join_pruning.h"

/* A second search is not worth its time for a table with fewer rows. */
#define MIN_TABLE_ROWS 1000

/* Nor for one of whose rows more than this part would be left. */
#define MAX_KEPT_SHARE 0.5

/* A join that keeps fewer of a scan's rows than this drops them as fast as we could. */
#define MIN_JOINED_SHARE 0.02

/* One that keeps fewer than this leaves little to gain, so what pruning drops must be certain. */
#define SELECTIVE_JOINED_SHARE 0.25

/* What the server's cost of a joined row lacks on the scale of costs.c, in cpu_operator_cost. */
#define COST_JOINED_ROW 12
#define MAX_CREDIT_SHARE 0.4

/* Was the join planned by one search of the server's own, over nothing but base relations? */
static bool
can_search_again(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->initial_rels)
		if (((RelOptInfo *) lfirst(cell))->reloptkind != RELOPT_BASEREL)
			return false;
	return join_search_hook == NULL && list_length(root->initial_rels) > 1 &&
		   (!enable_geqo || list_length(root->initial_rels) < geqo_threshold);
}

/* Like the genetic optimizer, we hide the join relations of the first search from the second. */
static RelOptInfo *
search_again(PlannerInfo *root, RelOptInfo *table, const List *paths, double rows)
{
	const RelOptInfo original = *table;
	List *join_rel_list = root->join_rel_list;
	struct HTAB *join_rel_hash = root->join_rel_hash;
	RelOptInfo *join;
	ListCell *cell;

	table->pathlist = table->partial_pathlist = NIL;
	table->cheapest_unique_path = NULL;
	table->consider_partitionwise_join = false;
	table->rows = rows;
	foreach(cell, paths)
	{
		Path *path = lfirst(cell);

		path->pathtarget = table->reltarget;
		if (path_is_partial(path))
			add_partial_path(table, path);
		else
			add_path(table, path);
	}
	set_cheapest(table);

	root->join_rel_list = NIL;
	root->join_rel_hash = NULL;
	join = standard_join_search(root, list_length(root->initial_rels), root->initial_rels);
	root->join_rel_list = join_rel_list;
	root->join_rel_hash = join_rel_hash;
	*table = original;
	return join;
}

/* With many groups, dealing the rows into buckets is quicker than GroupLimit's table. */
static Path *
prune_by_sorting(const UpperStage *below, const NodePath *limit)
{
	NodeSpec spec = {NODE_GROUP_SORT, .method = ARRANGE_HASHED};
	NodePath *path;

	describe_pruning(&spec, below, below->group_keys);
	path = create_node_path(below->root, below->rel, &spec, limit->custom.custom_paths,
							limit->custom.path.pathtarget);
	cost_group_sort(path, below);
	return &path->custom.path;
}

static List *
prune_by_scanning(const UpperStage *below)
{
	List *paths = group_limit_paths(below, cheapest_inputs(below));
	bool may_sort = group_sort_is_allowed() && below->group_keys != NIL && !below->groups_guessed;
	ListCell *cell;

	foreach(cell, below->group_keys)
		may_sort &= ((PlanKey *) lfirst(cell))->spec.hashable;
	foreach(cell, may_sort ? list_copy(paths) : NIL)
		paths = lappend(paths, prune_by_sorting(below, lfirst(cell)));
	return paths;
}

static bool
scanning_may_pay(const UpperStage *below, double joined_rows)
{
	const Bound *bound = &below->pruning.bound;

	if (joined_rows >= SELECTIVE_JOINED_SHARE * below->rows)
		return below->kept <= MAX_KEPT_SHARE * below->rows || below->groups_guessed;
	return joined_rows >= MIN_JOINED_SHARE * below->rows && !below->groups_guessed &&
		   IsA(bound->expr, Const) && below->kept <= SELECTIVE_JOINED_SHARE * below->rows;
}

/* What it costs to read the whole table, with workers or without. */
static Cost
cost_of_scanning(const RelOptInfo *table)
{
	const Cost alone = table->cheapest_total_path->total_cost;

	return table->partial_pathlist != NIL
			   ? Min(alone,
					 parallel_setup_cost + ((Path *) linitial(table->partial_pathlist))->total_cost)
			   : alone;
}

/*
 * The table's pruned paths, with at least one that needs no other table.  NIL if none is worth it.
 */
static List *
prune_table(UpperStage *below, const UpperStage *stage)
{
	List *paths = group_skip_paths(below, true);
	bool stands_alone = false;
	const Cost scan_cost = cost_of_scanning(below->input_rel);
	const bool stock_reads_part = stage->input_rel->cheapest_total_path->total_cost < scan_cost;
	const bool may_take_way_out = below->input_rel->baserestrictinfo != NIL ||
								  below->groups_guessed || pruning_has_filter(&below->pruning);
	ListCell *cell;

	/* GroupSkip's way out prunes only one plain end, and otherwise gives the join all the rows. */
	double fewest_rows =
		pruning_has_one_plain_end(&below->pruning) ? fewest_rows_to_report(below) : below->rows;

	if (nodes_are_forced() || (!stock_reads_part && scanning_may_pay(below, stage->rows)))
		paths = list_concat(paths, prune_by_scanning(below));
	foreach(cell, paths)
	{
		Path *path = lfirst(cell);

		if (path->param_info != NULL)
			continue;
		stands_alone = true;
		path->rows = Max(path->rows, fewest_rows / parallel_divisor(path));

		/* The way out reads the whole table, which is a loss only if the stock join does not. */
		if (stock_reads_part && may_take_way_out)
			path->total_cost = Max(path->total_cost, scan_cost);
	}
	return stands_alone ? paths : NIL;
}

/* Gives a path of the new join the stage's columns, and credit for the rows that it spares. */
static Path *
project(const UpperStage *stage, RelOptInfo *join, Path *path)
{
	double spared = Max(stage->rows / parallel_divisor(path) - path->rows, 0);
	Cost credit =
		Min(spared * COST_JOINED_ROW * cpu_operator_cost, path->total_cost * MAX_CREDIT_SHARE);

	path = (Path *) create_projection_path(stage->root, join, path, stage->target);
	path->total_cost -= credit;
	path->startup_cost = Min(path->startup_cost, path->total_cost);
	return path;
}

List *
joins_of_pruned_table(const UpperStage *stage)
{
	UpperStage below = {stage->root, .consumer = {.demand = DEMAND_SOME},
						.stock_has_workers = stage->stock_has_workers,
						.may_use_workers = stage->may_use_workers};
	RelOptInfo *table;
	RelOptInfo *join;
	List *paths;

	/* Rows that are counted as they arrive must arrive as in the stock plan. */
	if (!IS_JOIN_REL(stage->input_rel) || stage->positions.expr != NULL ||
		!can_search_again(stage->root))
		return NIL;
	table = find_prunable_table(stage->root, &stage->pruning, stage->target, &below.pruning);
	if (table == NULL || IS_DUMMY_REL(table) ||
		(table->rows < MIN_TABLE_ROWS && table->cheapest_total_path->total_cost < MIN_INPUT_COST &&
		 !nodes_are_forced()))
		return NIL;

	below.input_rel = below.rel = table;
	below.target = table->reltarget;
	below.group_keys = below.pruning.group_keys;
	below.rows = table->rows;
	estimate_stage(&below);
	paths = prune_table(&below, stage);
	if (paths == NIL)
		return NIL;

	join = search_again(stage->root, table, paths, below.groups_guessed ? below.rows : below.kept);
	paths = list_make1(project(stage, join, join->cheapest_total_path));
	if (stage->may_use_workers && join->partial_pathlist != NIL)
	{
		Path *partial = project(stage, join, linitial(join->partial_pathlist));

		if (partial->parallel_safe)
			paths = lappend(paths, partial);
	}
	return paths;
}
