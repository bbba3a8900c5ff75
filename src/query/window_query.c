/*
 * window_query.c
 *		Reads a query's windows, and proves what may be done with them.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"

#include "query/both_ends.h"
#include "query/effects.h"
#include "query/keys.h"
#include "query/outer_query.h"
#include "query/window_calls.h"
#include "query/written_keys.h"
#include "settings.h"

/* The WindowAgg paths of one stock plan, bottom first. */
static List *
read_windows(PlannerInfo *root, RelOptInfo *rel, Path *path)
{
	WindowFuncLists *functions = find_window_functions((Node *) root->processed_tlist,
													   list_length(root->parse->windowClause));
	List *windows = NIL;

	while (path->parent == rel)
	{
		Window *window;

		if (IsA(path, SortPath) || IsA(path, IncrementalSortPath))
		{
			path = ((SortPath *) path)->subpath;
			continue;
		}
		if (!IsA(path, WindowAggPath))
			return NIL;
		window = palloc0(sizeof(Window));
		window->stock = *(WindowAggPath *) path;
		window->is_bare = was_written_without_keys(root->parse, window->stock.winclause);
		window->functions =
			list_concat_unique(NIL, functions->windowFuncs[window->stock.winclause->winref]);
		windows = lcons(window, windows);
		path = window->stock.subpath;
	}
	return windows;
}

/* Returns false if a key cannot be used. */
static bool
describe_window(Window *window, PlannerInfo *root, const PathTarget *input_target)
{
	const WindowClause *clause = window->stock.winclause;

	/* WindowAgg checks a frame's offsets even if its functions ignore the frame. */
	bool is_computable = clause->startOffset == NULL && clause->endOffset == NULL;
	ListCell *cell;

	window->keys = append_clause_keys(root, NIL, clause->partitionClause);
	window->ngroup = list_length(window->keys);
	window->keys = append_clause_keys(root, window->keys, clause->orderClause);
	if (list_member_ptr(window->keys, NULL))
		return false;
	foreach(cell, window->functions)
	{
		CallSpec *call = describe_window_call(lfirst(cell), window, input_target);

		is_computable &= call != NULL;
		window->calls = lappend(window->calls, call);
		window->sees_ties |= call_sees_ties(lfirst(cell), window);
	}
	window->calls = is_computable ? window->calls : NIL;
	return true;
}

static WindowStep *
make_step(const Window *window, bool leads)
{
	WindowStep *step = palloc0(sizeof(WindowStep));

	*step = (WindowStep){window->keys, window->ngroup, .leads = leads};
	return step;
}

/*
 * The stock plan puts the windows whose keys start those of another right after that one, and they
 * share its sort.  We do the same, unless such a window sees ties.  Its tied rows would then be
 * ordered by the other's further keys, or not if that one's output happens to be unused.  So it
 * gets a sort of its own, which comes first and leaves the final order as it is in the stock plan.
 */
static WindowStep *
find_step(WindowQuery *query, const Window *window, int *leader_index)
{
	WindowStep *leader = query->steps != NIL ? list_nth(query->steps, *leader_index) : NULL;
	ListCell *cell;

	if (leader == NULL || !keys_start_with(leader->keys, window->keys))
	{
		*leader_index = list_length(query->steps);
		query->steps = lappend(query->steps, make_step(window, !window->is_bare));
		return llast(query->steps);
	}
	if (window->sees_ties && !window->is_bare &&
		list_length(window->keys) < list_length(leader->keys))
	{
		query->steps = list_insert_nth(query->steps, *leader_index, make_step(window, true));
		return list_nth(query->steps, (*leader_index)++);
	}
	leader->sees_ties |= window->sees_ties && leader->leads;
	for_each_from(cell, query->steps, *leader_index)
		if (((WindowStep *) lfirst(cell))->ngroup == window->ngroup &&
			keys_start_with(((WindowStep *) lfirst(cell))->keys, window->keys))
			return lfirst(cell);
	query->steps = lappend(query->steps, make_step(window, false));
	return llast(query->steps);
}

/* The conditions that the outer query will apply to the rows just as we number them. */
static List *
outer_conditions(PlannerInfo *root, const RelOptInfo *outer)
{
	const Query *parse = root->parse;

	if (outer == NULL || parse->limitCount != NULL || parse->limitOffset != NULL ||
		parse->hasDistinctOn || parse->hasTargetSRFs)
		return NIL;
	return outer->baserestrictinfo;
}

static void
derive_bound(WindowQuery *query, PlannerInfo *root)
{
	RelOptInfo *outer = outer_relation(root);
	List *conditions = outer_conditions(root, outer);
	ListCell *cell;

	/* A volatile condition must see every row that it would in the stock plan. */
	if (is_volatile(root, (Node *) extract_actual_clauses(conditions, false)))
		return;
	foreach(cell, query->run_condition)
		query->bound = tighter_bound(
			query->bound, bound_of_condition(lfirst(cell), foreach_current_index(cell) == 0));
	foreach(cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);
		Bound bound =
			bound_of_condition(condition_inside(root, outer, (Node *) condition->clause),
							   query->run_condition == NIL && list_length(conditions) == 1);

		if (bound.expr != NULL)
			query->bound_conditions = lappend(query->bound_conditions, condition);
		query->bound = tighter_bound(query->bound, bound);
	}
}

/* What the functions of a step need, beyond the rows before each row. */
typedef struct StepNeeds
{
	Reach reach;	  /* of the functions that are neither of the next two kinds */
	int nlast;		  /* calls of is_last() */
	CallSpec *counts; /* a call of count(*) over the partition */
	int nothers;
} StepNeeds;

static StepNeeds
find_needs(const WindowStep *step)
{
	StepNeeds needs = {REACH_KEYS_BEFORE};
	ListCell *cell;
	ListCell *call;

	foreach(cell, step->windows)
	{
		const Window *window = lfirst(cell);
		bool has_all_keys = list_length(window->keys) == list_length(step->keys);

		foreach(call, window->functions)
		{
			const WindowFunction *function = find_window_function(lfirst(call));

			if (call_counts_group(lfirst(call), window))
				needs.counts = list_nth(window->calls, foreach_current_index(call));
			else if (has_all_keys && function != NULL && function->role == ROLE_IS_LAST)
				needs.nlast++;
			else
			{
				needs.nothers++;
				needs.reach =
					Max(needs.reach, has_all_keys ? call_reach(lfirst(call), window) : REACH_ALL);
			}
		}
	}
	return needs;
}

/* Returns why no rows may be dropped, or NULL after setting the bound. */
static const char *
find_bound(WindowQuery *query, PlannerInfo *root, bool volatile_output)
{
	const WindowStep *step = linitial(query->steps);
	StepNeeds needs = find_needs(step);

	if (list_length(query->steps) > 1 || !step->leads)
		return "the windows differ in their PARTITION BY or ORDER BY";
	if (needs.reach == REACH_ALL || (needs.nlast > 0 && needs.nothers > 0) ||
		(needs.counts != NULL && needs.reach != REACH_KEYS_BEFORE))
		return "a window function may need the rows that would be dropped";
	if (volatile_output)
		return "a volatile expression must see every row";

	derive_bound(query, root);
	if (query->bound.expr == NULL)
		return "no condition in the enclosing query limits a ranking to a value that is the same "
			   "for all rows";
	if (needs.reach == REACH_PEERS)
		query->bound.ranking = Max(query->bound.ranking, RANKING_RANK);
	if (query->bound.ranking != RANKING_ROW_NUMBER && list_length(step->keys) == step->ngroup)
		return "without ORDER BY all rows of a partition are tied";

	/*
	 * Past the bound, a pruned input would give them values that they never have in the stock plan.
	 */
	query->bound_is_exact = needs.reach != REACH_KEYS_BEFORE;
	query->bound_is_reversed = needs.nlast > 0;
	if (needs.counts != NULL)
		query->weight = (Expr *) window_call_as_aggregate((WindowFunc *) needs.counts->expr);
	return NULL;
}

/*
 * Once a run condition fails, WindowAgg computes nothing more for the partition, and without
 * partitions it reads no more.  GroupSort would only filter, unless it has the bound.  WindowAgg
 * also computes its outputs for the row that fails, which a volatile one could show.
 */
static void
respect_run_conditions(const WindowQuery *query, const List *windows, bool volatile_output)
{
	bool applies_bound = query->bound.expr != NULL && query->weight == NULL;
	ListCell *cell;

	if (query->run_condition == NIL || applies_bound)
		return;
	foreach(cell, windows)
	{
		Window *window = lfirst(cell);

		if (volatile_output || (query->weight == NULL && (query->can_fail || window->ngroup == 0)))
			window->calls = NIL;
	}
}

bool
read_window_query(WindowQuery *query, PlannerInfo *root, RelOptInfo *rel,
				  const PathTarget *input_target)
{
	List *windows = NIL;
	List *offsets = NIL;
	int leader_index = 0;
	bool volatile_output;
	const char *obstacle;
	ListCell *cell;

	*query = (WindowQuery){0};
	foreach(cell, rel->pathlist)
		if (windows == NIL)
			windows = read_windows(root, rel, lfirst(cell));
	if (windows == NIL || ((Window *) linitial(windows))->is_bare)
	{
		report_decision("no node: the window has neither PARTITION BY nor ORDER BY");
		return false;
	}
	foreach(cell, windows)
	{
		Window *window = lfirst(cell);
		WindowStep *step;
		ListCell *call;

		if (!describe_window(window, root, input_target))
			return false;
		step = find_step(query, window, &leader_index);
		step->windows = lappend(step->windows, window);
		step->sees_ties |= window->sees_ties && !window->is_bare;
		query->sees_order |= window->sees_ties && window->is_bare;
		query->target = window->stock.path.pathtarget;
		query->run_condition =
			list_concat(query->run_condition, window_run_condition(&window->stock));
		offsets = lappend(lappend(offsets, window->stock.winclause->startOffset),
						  window->stock.winclause->endOffset);
		foreach(call, window->functions)
			query->can_fail |= call_can_fail(lfirst(call), window, input_target);
	}

	volatile_output =
		is_volatile(root, work_above_input((Node *) root->processed_tlist, input_target));
	query->sees_order |= volatile_output;
	query->parallel_safe =
		!volatile_output &&
		can_run_in_workers(root,
						   work_above_input((Node *) list_make3(query->target->exprs,
																query->run_condition, offsets),
											input_target));
	obstacle = find_bound(query, root, volatile_output);
	if (obstacle != NULL)
	{
		report_decision("no GroupLimit or GroupSkip: %s", obstacle);
		query->bound = (Bound){0};
		query->bound_conditions = NIL;
	}
	respect_run_conditions(query, windows, volatile_output);
	query->can_fail |= outputs_can_fail((Node *) query->target->exprs, input_target);
	if (obstacle != NULL && !query->can_fail && !volatile_output && query->run_condition == NIL)
	{
		const RelOptInfo *outer = outer_relation(root);

		query->rows_at_ends =
			rows_at_both_ends(root, windows, outer, outer_conditions(root, outer));
	}
	return true;
}

/* The parser has made the DISTINCT ON list agree with the start of ORDER BY. */
bool
read_distinct_on(WindowQuery *query, PlannerInfo *root, PathTarget *target)
{
	WindowStep *step = palloc0(sizeof(WindowStep));

	step->keys = append_clause_keys(root, NIL, root->parse->distinctClause);
	step->ngroup = list_length(step->keys);
	step->keys = append_clause_keys(root, step->keys, root->parse->sortClause);
	step->sees_ties = step->leads = true;
	*query = (WindowQuery){list_make1(step), target, .parallel_safe = true,
						   .bound = constant_bound(RANKING_ROW_NUMBER, 1)};
	return !list_member_ptr(step->keys, NULL);
}
