/*
 * tables.c
 *		Looks at the paths of tables, and gets the positions of their rows to our nodes.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/table.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "planner/node_path.h"
#include "planner/tables.h"
#include "scan/position.h"

static bool
is_table_scan(const Path *path)
{
	switch (path->pathtype)
	{
		case T_BitmapHeapScan:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_SampleScan:
		case T_SeqScan:
		case T_TidRangeScan:
		case T_TidScan:
			return true;
		default:
			return false;
	}
}

static const Path *
bottom_of(const Path *path)
{
	while (path_input(path) != NULL)
		path = path_input(path);
	return path;
}

List *
live_children(PlannerInfo *root, const RelOptInfo *rel)
{
	List *children = NIL;
	ListCell *cell;

	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst(cell);
		RelOptInfo *child = root->simple_rel_array[link->child_relid];

		if (link->parent_relid == rel->relid && child != NULL && !IS_DUMMY_REL(child))
			children = lappend(children, link);
	}
	return children;
}

/* Also lists the OIDs of the tables, unless one is not a heap. */
static bool
check_scans(PlannerInfo *root, const RelOptInfo *rel, List **tables)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	Relation table;
	bool is_heap;
	ListCell *cell;

	check_stack_depth();
	if (rte->rtekind != RTE_RELATION)
		return false;
	foreach(cell, rel->pathlist)
	{
		const Path *path = bottom_of(lfirst(cell));

		if (rte->inh ? !IsA(path, AppendPath) && !IsA(path, MergeAppendPath) : !is_table_scan(path))
			return false;
	}
	if (rte->inh)
	{
		foreach(cell, live_children(root, rel))
			if (!check_scans(root,
							 root->simple_rel_array[lfirst_node(AppendRelInfo, cell)->child_relid],
							 tables))
				return false;
		return true;
	}
	table = table_open(rte->relid, NoLock);
	is_heap = table->rd_tableam == GetHeapamTableAmRoutine();
	table_close(table, NoLock);
	*tables = lappend_oid(*tables, rte->relid);
	return is_heap;
}

bool
has_only_stock_scans(PlannerInfo *root, const RelOptInfo *rel)
{
	List *tables = NIL;

	return IS_SIMPLE_REL(rel) && check_scans(root, rel, &tables);
}

/*
 * pg_hint_plan applies a hint only while it builds a table's paths.  All that is left of
 * NoIndexScan is that its index scans are disabled, or have lost to another path and are gone.
 */
bool
index_scans_are_allowed(const RelOptInfo *rel)
{
	bool has_enabled_scan = false;
	ListCell *cell;

	if (!enable_indexscan)
		return nodes_are_forced();
	foreach(cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		const Path *path = bottom_of(lfirst(cell));

		if (IsA(path, IndexPath) && path_is_disabled(path))
			return false;
		has_enabled_scan |= IsA(path, IndexPath);
	}
	return has_enabled_scan || GetConfigOption("pg_hint_plan.enable_hint", true, false) == NULL;
}

Positions
find_table_positions(const UpperStage *stage)
{
	RelOptInfo *rel = stage->input_rel;
	List *tables = NIL;
	Positions positions;

	if (rel->reloptkind != RELOPT_BASEREL || !check_scans(stage->root, rel, &tables) ||
		list_length(tables) > MAX_POSITION_TABLES)
		return (Positions){0};
	positions = table_positions(rel, tables);
	return with_positions(stage->root, rel->cheapest_total_path, positions) != NULL
			   ? positions
			   : (Positions){0};
}

static List *
appended_paths(const Path *path)
{
	return IsA(path, AppendPath)		? ((const AppendPath *) path)->subpaths
		   : IsA(path, MergeAppendPath) ? ((const MergeAppendPath *) path)->subpaths
										: NIL;
}

bool
index_orders_ties(const IndexOptInfo *index)
{
	bool orders_ties = true;
	bool deduplicates;

	if (!index->hypothetical)
	{
		Relation relation = index_open(index->indexoid, NoLock);

		_bt_metaversion(relation, &orders_ties, &deduplicates);
		index_close(relation, NoLock);
	}
	return orders_ties;
}

bool
gives_ties_in_table_order(const Path *path, List *pathkeys)
{
	const IndexPath *scan =
		(const IndexPath *) (IsA(path, ProjectionPath) ? path_input(path) : path);

	return IsA(scan, IndexPath) && !path_is_partial(path) &&
		   scan->indexinfo->relam == BTREE_AM_OID && ScanDirectionIsForward(scan->indexscandir) &&
		   list_length(path->pathkeys) == scan->indexinfo->nkeycolumns &&
		   pathkeys_contained_in(path->pathkeys, pathkeys) && index_orders_ties(scan->indexinfo);
}

/* A child that is not in the order of its Append gets a Sort when the plan is made. */
bool
shows_positions(const Path *path)
{
	ListCell *cell;

	if (IsA(path, ProjectionPath))
		return shows_positions(path_input(path));
	if (!IsA(path, AppendPath) && !IsA(path, MergeAppendPath))
		return is_table_scan(path);
	foreach(cell, appended_paths(path))
		if (!pathkeys_contained_in(path->pathkeys, ((Path *) lfirst(cell))->pathkeys) ||
			!shows_positions(lfirst(cell)))
			return false;
	return true;
}

/* A GroupSort without keys passes the rows on as they come. */
Path *
carry_positions(PlannerInfo *root, Path *path, Positions positions, Demand demand)
{
	NodeSpec spec = {NODE_GROUP_SORT, demand, .position = positions.expr,
					 .tables = positions.tables};
	Path *carrier = &create_node_path(root, path->parent, &spec, list_make1(path),
									  target_with(path->pathtarget, list_make1(positions.expr)))
						 ->custom.path;

	Assert(shows_positions(path));
	carrier->parallel_safe = path->parallel_safe;
	carrier->rows = path->rows;
	carrier->startup_cost = path->startup_cost;
	carrier->total_cost = path->total_cost + cpu_operator_cost * path->rows;
	carrier->pathkeys = path->pathkeys;
	return carrier;
}

/* The same scans with no Sort above any, or NULL if that would not show their positions. */
static Path *
append_unsorted(PlannerInfo *root, const Path *path)
{
	Path *append;

	if (appended_paths(path) == NIL || path_is_partial(path) || path->param_info != NULL)
		return NULL;
	append = (Path *) create_append_path(root, path->parent, list_copy(appended_paths(path)), NIL,
										 NIL, NULL, 0, false, -1);
	append->pathtarget = path->pathtarget;
	return shows_positions(append) ? append : NULL;
}

/* The same Append, each of whose parts has the positions as a column, and can thus be sorted. */
static Path *
append_in_order(PlannerInfo *root, const Path *path, Positions positions)
{
	const Size size = IsA(path, AppendPath) ? sizeof(AppendPath) : sizeof(MergeAppendPath);
	Path *append = memcpy(palloc(size), path, size);
	List *parts = NIL;
	ListCell *cell;

	foreach(cell, appended_paths(path))
	{
		Path *part = lfirst(cell);
		Positions own = table_positions(part->parent, positions.tables);

		part = with_positions_in_order(root, part, own);
		if (part == NULL)
			return NULL;
		parts = lappend(parts, shows_positions(part) ? carry_positions(root, part, own, DEMAND_SOME)
													 : part);
	}
	if (IsA(append, AppendPath))
		((AppendPath *) append)->subpaths = parts;
	else
		((MergeAppendPath *) append)->subpaths = parts;
	append->pathtarget = target_with(path->pathtarget, list_make1(positions.expr));
	return append;
}

/* Positions must be taken below a Sort, and below a Gather, in the process that scans. */
static Path *
add_positions(PlannerInfo *root, Path *path, Positions positions, bool keeps_order)
{
	PathTarget *target;
	double rows = path->rows;
	Path *input;

	if (positions.tables == NIL || shows_positions(path) ||
		list_member(path->pathtarget->exprs, positions.expr))
		return path;
	if (!IsA(path, GatherPath) && !IsA(path, GatherMergePath) && !IsA(path, ProjectionPath) &&
		!IsA(path, SortPath) && !IsA(path, IncrementalSortPath))
		return keeps_order && appended_paths(path) != NIL ? append_in_order(root, path, positions)
														  : append_unsorted(root, path);
	input = add_positions(root, path_input(path), positions, keeps_order);
	if (input == NULL)
		return NULL;
	input = shows_positions(input)
				? carry_positions(root, input, positions, DEMAND_ALL_UNLESS_CURSOR)
				: input;
	target = target_with(path->pathtarget, list_make1(positions.expr));
	if (IsA(path, GatherPath))
		return (Path *) create_gather_path(root, path->parent, input, target, NULL, &rows);
	if (IsA(path, GatherMergePath))
		return (Path *) create_gather_merge_path(root, path->parent, input, target, path->pathkeys,
												 NULL, &rows);
	input = IsA(path, ProjectionPath)
				? (Path *) create_projection_path(root, path->parent, input, target)
				: (Path *) create_sort_path(root, path->parent, input, path->pathkeys, -1);

	/* The relation may have ceased to allow workers since the path was made. */
	input->parallel_safe = path->parallel_safe;
	return input;
}

Path *
with_positions(PlannerInfo *root, Path *path, Positions positions)
{
	return add_positions(root, path, positions, false);
}

Path *
with_positions_in_order(PlannerInfo *root, Path *path, Positions positions)
{
	return add_positions(root, path, positions, true);
}
