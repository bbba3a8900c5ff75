/*
 * window_query.c
 *		Reads a query's windows, and proves what may be done with them.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "query/effects.h"
#include "query/outer_query.h"
#include "query/recognize.h"
#include "query/window_query.h"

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
		window = palloc(sizeof(Window));
		window->stock = *(WindowAggPath *) path;
		window->functions =
			list_concat_unique(NIL, functions->windowFuncs[window->stock.winclause->winref]);
		windows = lcons(window, windows);
		path = window->stock.subpath;
	}
	return windows;
}

/*
 * Reduces an expression to the work that is done above the input: its columns
 * become NULLs, and window functions become plain calls.
 */
static Node *
work_above_input(Node *node, const PathTarget *input_target)
{
	if (node == NULL)
		return NULL;
	if (!IsA(node, Var) && !IsA(node, List) && list_member(input_target->exprs, node))
		return (Node *) makeNullConst(exprType(node), exprTypmod(node), exprCollation(node));
	if (IsA(node, WindowFunc))
	{
		WindowFunc *call = (WindowFunc *) node;

		node = (Node *) makeFuncExpr(call->winfnoid, call->wintype,
									 lappend(list_copy(call->args), call->aggfilter), InvalidOid,
									 InvalidOid, COERCE_EXPLICIT_CALL);
	}
	return expression_tree_mutator(node, work_above_input, (void *) input_target);
}

static bool
is_computable(const WindowFunc *call, const PathTarget *input_target)
{
	CallKind kind = call_kind(call);
	Node *args = work_above_input((Node *) call->args, input_target);

	/* lag() evaluates its value for all rows but the last, and its default for the first alone. */
	return kind != CALL_OTHER && !contain_volatile_functions(args) && !contain_subplans(args) &&
		   !(kind == CALL_LAG && can_fail(args));
}

/* Which rows, apart from those before it, decide a function's result for a row? */
typedef enum Reach
{
	REACH_POSITION, /* none, and of those before only the keys */
	REACH_BACK,		/* none */
	REACH_PEERS,
	REACH_ANY
} Reach;

static Reach
function_reach(const WindowFunc *call, int frame)
{
	if (call_kind(call) <= CALL_IS_TOP)
		return REACH_POSITION;
	if (lag_offset(call) >= 0 || call_kind(call) == CALL_STREAK_ID)
		return REACH_BACK;
	if (!call->winagg && call->winfnoid != F_FIRST_VALUE && call->winfnoid != F_LAST_VALUE &&
		call->winfnoid != F_NTH_VALUE)
		return REACH_ANY;

	/* In a RANGE frame, an interval such as '1 month -29 days' PRECEDING can lie ahead. */
	if ((frame & FRAMEOPTION_END_CURRENT_ROW) ||
		((frame & FRAMEOPTION_END_OFFSET_PRECEDING) && !(frame & FRAMEOPTION_RANGE)))
		return (frame & FRAMEOPTION_ROWS) ? REACH_BACK : REACH_PEERS;
	return REACH_ANY;
}

static Reach
query_reach(const WindowQuery *query)
{
	Reach reach = REACH_POSITION;
	ListCell *cell;

	foreach(cell, query->windows)
	{
		const Window *window = lfirst(cell);
		ListCell *call;

		foreach(call, window->functions)
			reach = Max(reach, function_reach(lfirst(call), window->stock.winclause->frameOptions));
	}
	return reach;
}

/* The conditions that the outer query will apply to the rows just as we number them. */
static List *
outer_conditions(PlannerInfo *root, const RelOptInfo *outer)
{
	const Query *parse = root->parse;

	if (outer == NULL || parse->limitCount != NULL || parse->limitOffset != NULL ||
		parse->hasDistinctOn || parse->hasTargetSRFs)
		return NIL;
	return extract_actual_clauses(outer->baserestrictinfo, false);
}

static void
derive_bound(WindowQuery *query, PlannerInfo *root)
{
	RelOptInfo *outer = outer_relation(root);
	List *conditions = outer_conditions(root, outer);
	ListCell *cell;

	foreach(cell, query->run_condition)
		query->bound = tighter_bound(
			query->bound, bound_of_condition(lfirst(cell), foreach_current_index(cell) == 0));

	/* A volatile condition must see every row that it would in the stock plan. */
	if (is_volatile(root, (Node *) conditions))
	{
		query->bound = (Bound){0};
		return;
	}
	foreach(cell, conditions)
	{
		Bound bound =
			bound_of_condition(condition_inside(root, outer, lfirst(cell)),
							   query->run_condition == NIL && list_length(conditions) == 1);

		if (bound.terms != NIL)
			query->bound_selectivity *=
				clause_selectivity(root->parent_root, lfirst(cell), 0, JOIN_INNER, NULL);
		query->bound = tighter_bound(query->bound, bound);
	}
}

/* Returns why no rows may be dropped, or NULL after setting the bound. */
static const char *
find_bound(WindowQuery *query, PlannerInfo *root)
{
	const WindowClause *clause = ((Window *) linitial(query->windows))->stock.winclause;
	Reach reach = query_reach(query);

	if (!query->same_keys)
		return "the windows differ in their PARTITION BY or ORDER BY";
	if (reach == REACH_ANY)
		return "a window function may need the rows that would be dropped";
	if (query->volatile_output)
		return "a volatile expression must see every row";

	derive_bound(query, root);
	if (query->bound.terms == NIL)
		return "no condition in the enclosing query limits a ranking to a value that is the same "
			   "for all rows";
	if (reach == REACH_PEERS)
		query->bound.ranking = Max(query->bound.ranking, RANKING_RANK);
	if (query->bound.ranking != RANKING_ROW_NUMBER && clause->orderClause == NIL)
		return "without ORDER BY all rows of a partition are tied";

	/* Past the bound, a pruned input would give them values that they never have in the stock plan.
	 */
	query->bound_is_exact = reach != REACH_POSITION;
	return NULL;
}

static void
add_window(WindowQuery *query, const Window *window, PlannerInfo *root,
		   const PathTarget *input_target)
{
	const WindowClause *first = ((Window *) linitial(query->windows))->stock.winclause;
	const WindowClause *clause = window->stock.winclause;
	ListCell *cell;

	query->target = window->stock.path.pathtarget;
	query->functions = list_concat(query->functions, window->functions);
	query->run_condition = list_concat(query->run_condition, window_run_condition(&window->stock));
	query->same_keys &= equal(clause->partitionClause, first->partitionClause) &&
						equal(clause->orderClause, first->orderClause);
	query->parallel_safe &=
		clause->partitionClause != NIL &&
		can_run_in_workers(root, (Node *) list_make2(clause->startOffset, clause->endOffset));

	/* WindowAgg checks a frame's offsets even if its functions ignore the frame. */
	query->computable &= clause->startOffset == NULL && clause->endOffset == NULL;
	foreach(cell, window->functions)
		query->computable &= is_computable(lfirst(cell), input_target);
}

bool
read_window_query(WindowQuery *query, PlannerInfo *root, RelOptInfo *rel,
				  const PathTarget *input_target)
{
	const char *obstacle;
	ListCell *cell;

	*query = (WindowQuery){.same_keys = true, .computable = true, .bound_selectivity = 1};
	query->parallel_safe = root->glob->parallelModeOK;
	foreach(cell, rel->pathlist)
		if (query->windows == NIL)
			query->windows = read_windows(root, rel, lfirst(cell));
	if (query->windows == NIL)
		return false;
	foreach(cell, query->windows)
		add_window(query, lfirst(cell), root, input_target);

	query->volatile_output =
		is_volatile(root, work_above_input((Node *) root->processed_tlist, input_target));
	query->parallel_safe =
		query->parallel_safe && !query->volatile_output &&
		can_run_in_workers(
			root, work_above_input((Node *) list_make2(query->target->exprs, query->run_condition),
								   input_target));

	/* WindowAgg computes its output for the row that fails a run condition, and we would not. */
	query->computable &=
		query->same_keys && !(query->volatile_output && query->run_condition != NIL);

	obstacle = find_bound(query, root);
	if (obstacle != NULL)
	{
		report_decision("no GroupLimit or GroupSkip: %s", obstacle);
		query->bound = (Bound){0};
	}
	return true;
}
