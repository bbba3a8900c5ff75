/*
 * windows.c
 *		Offers paths for a query's window functions, and for DISTINCT ON.
 *
 * A path starts from a plain or a pruned input.  Each step of the query then gets a GroupSort,
 * which builds on whatever order or grouping it is given, and a stock WindowAgg for each window
 * that the node cannot compute.  Over a partial input all this runs in the workers:
 *
 *		Gather
 *		  WindowAgg						a sliding frame
 *		    GroupSort					by g, in another order; sorts each group alone
 *		      GroupSort					by g, hashed; gives each worker whole groups
 *		        Parallel Seq Scan
 *
 * Tied rows must be numbered alike whichever path wins, so ours replace the stock paths.  Among
 * them is always one that reads its input just as the stock plan would.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "planner/arrangement.h"
#include "planner/costs.h"
#include "planner/early_stop.h"
#include "planner/estimates.h"
#include "planner/inputs.h"
#include "planner/planner.h"
#include "planner/tables.h"
#include "query/effects.h"
#include "query/keys.h"
#include "query/window_calls.h"

typedef struct WindowPlanning
{
	WindowQuery query;
	List *tie_keys;	 /* by step; NIL where tied rows cannot be told apart */
	bool in_order;	 /* must the groups come in the order of the stock plan? */
	bool in_workers; /* may workers compute the rows? */
	double rows;	 /* what the plan above is told, for all groups */
	double stock_rows;
} WindowPlanning;

static const WindowStep *
last_leader(const WindowQuery *query)
{
	const WindowStep *leader = NULL;
	ListCell *cell;

	foreach(cell, query->steps)
		leader = ((WindowStep *) lfirst(cell))->leads ? lfirst(cell) : leader;
	return leader;
}

/* Do a step's results, or the query above, depend on the order of its tied rows? */
static bool
must_settle_ties(const UpperStage *stage, const WindowQuery *query, const WindowStep *step)
{
	return step->sees_ties || (step->leads && (stage->consumer.sees_ties || query->sees_order));
}

/* For an input that is in the order of a step's keys: does it follow the tie rule too? */
static bool
ties_are_settled(const UpperStage *stage, const WindowStep *step, const Path *input)
{
	const WindowPlanning *planning = stage->query;
	const NodePath *node = as_node_path(input);

	if (node != NULL && node->spec.skip.is_exact && !planning->query.bound_is_reversed)
		return true;
	if (stage->positions.tables != NIL)
		return gives_ties_in_table_order(input, key_pathkeys(step->keys));
	return stage->positions.expr != NULL &&
		   !list_member(input->pathtarget->exprs, stage->positions.expr);
}

/* The tie keys of a step over some input.  A sort that can be seen must at least be repeatable. */
static List *
choose_tie_keys(const UpperStage *stage, int index, const Path *input, const Presorting *presorting)
{
	const WindowPlanning *planning = stage->query;
	const WindowStep *step = list_nth(planning->query.steps, index);
	bool sorts = presorting->count < list_length(step->keys);

	if (!sorts && ties_are_settled(stage, step, input))
		return NIL;
	if (must_settle_ties(stage, &planning->query, step) ||
		(sorts && (planning->in_order || stage->consumer.sees_ties)))
		return list_nth(planning->tie_keys, index);
	return NIL;
}

/* With a weight, count(*) adds up what the rows of a pruned input stand for. */
static List *
step_calls(const WindowStep *step, const Expr *weight, const Path *input)
{
	bool is_weighed = weight != NULL && list_member(input->pathtarget->exprs, weight);
	List *calls = NIL;
	ListCell *window;
	ListCell *cell;

	foreach(window, step->windows)
		foreach(cell, ((Window *) lfirst(window))->calls)
		{
			CallSpec *call = lfirst(cell);

			if (is_weighed && call->kernel == KERNEL_COUNT)
			{
				call = memcpy(palloc(sizeof(CallSpec)), call, sizeof(CallSpec));
				call->kernel = KERNEL_WEIGHT;
				call->args = list_make1((Expr *) weight);
			}
			calls = lappend(calls, call);
		}
	return calls;
}

static List *
call_exprs(const List *calls)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach(cell, calls)
		exprs = lappend(exprs, ((CallSpec *) lfirst(cell))->expr);
	return exprs;
}

/*
 * The results that never fall.  Those of sessions are NULL where the time is, which must be last.
 */
static List *
rising_results(const WindowStep *step, const List *calls)
{
	const PlanKey *first =
		step->ngroup < list_length(step->keys) ? list_nth(step->keys, step->ngroup) : NULL;
	List *rising = NIL;
	ListCell *cell;

	foreach(cell, calls)
	{
		const CallSpec *call = lfirst(cell);
		const WindowFunction *function = window_function_at(call->function);

		if (function->never_falls && (function->ties != TIES_SEEN_UNLESS_PLAIN ||
									  (first != NULL && !first->spec.nulls_first &&
									   equal(linitial(call->args), first->expr))))
			rising = lappend(rising, call->expr);
	}
	return rising;
}

/*
 * All the rows of a shared sort come from one process, and if that is the leader they cost nothing.
 */
static Path *
gather_sorted(const UpperStage *stage, Path *sorted)
{
	double rows = clamp_row_est(sorted->rows * parallel_divisor(sorted));
	Path *path =
		sorted->pathkeys == NIL
			? gather_rows(stage, sorted)
			: (Path *) create_gather_merge_path(stage->root, stage->rel, sorted, sorted->pathtarget,
												sorted->pathkeys, NULL, &rows);

	if (parallel_leader_participation)
	{
		path->startup_cost = sorted->startup_cost + parallel_setup_cost;
		path->total_cost = sorted->total_cost + parallel_setup_cost + cpu_tuple_cost * rows;
	}
	return path;
}

/* With is_final, the node computes the stage's outputs. */
static Path *
add_group_sort(const UpperStage *stage, int index, List *keys, Path *input, bool is_final)
{
	const WindowPlanning *planning = stage->query;
	const WindowQuery *query = &planning->query;
	const WindowStep *step = list_nth(query->steps, index);
	Presorting presorting = find_presorting(stage, input, keys, step->ngroup, planning->in_order);
	NodeSpec spec = {NODE_GROUP_SORT, stage->consumer.demand};
	bool carries = index + 1 < list_length(query->steps);
	NodePath *path;

	choose_method(&spec, &presorting, step->ngroup,
				  choose_tie_keys(stage, index, input, &presorting), planning->in_order);
	if (path_is_partial(input) && spec.method == ARRANGE_NOTHING && spec.ngroup == 0)
		input = gather_rows(stage, input);
	spec.calls = step_calls(step, query->weight, input);
	if (query->weight == NULL && !query->bound_is_reversed)
	{
		spec.bound = query->bound.expr;
		spec.ranking = query->bound.ranking;
	}
	if (index == 0 && presorting.count <= step->ngroup)
		spec.rows_at_ends = query->rows_at_ends;
	if (carries || list_length(spec.keys) > spec.npeer)
	{
		spec.position = stage->positions.expr;
		spec.tables = stage->positions.tables;
	}
	if (spec.method == ARRANGE_NOTHING && spec.calls == NIL && !is_final && spec.position == NULL &&
		!(query->bound_is_exact && spec.bound != NULL))
		return input;

	/* The input may be pruned.  If that rests on a guess, be ready for all the rows. */
	spec.rows = stage->groups_guessed ? stage->rows
									  : Min(stage->rows, 2 * input->rows * parallel_divisor(input));
	path = create_node_path(
		stage->root, stage->rel, &spec, list_make1(input),
		is_final ? query->target
				 : target_with(input->pathtarget,
							   lappend(call_exprs(spec.calls), carries ? spec.position : NULL)));
	path->qual = is_final ? query->run_condition : NIL;
	path->custom.path.parallel_safe &= path_is_partial(input) || step->windows == NIL;
	describe_output(path, &presorting);
	if (list_length(path->arrangement.groups) == step->ngroup)
		path->arrangement.rising = rising_results(step, spec.calls);
	cost_group_sort(path, stage);
	if (path_is_partial(input) && spec.method == ARRANGE_SORTED)
		return gather_sorted(stage, &path->custom.path);
	return &path->custom.path;
}

/* The topmost WindowAgg drops the rows for which a run condition below has failed. */
static Path *
add_window_agg(const UpperStage *stage, const Window *window, Path *input, bool is_final)
{
	const WindowQuery *query = &((WindowPlanning *) stage->query)->query;
	Path *path = (Path *) make_windowagg_path(
		stage->root, stage->rel, input,
		is_final ? query->target : target_with(input->pathtarget, window->functions),
		window->functions, &window->stock,
		is_final ? list_difference(query->run_condition, window_run_condition(&window->stock))
				 : NIL,
		is_final);

	path->parallel_safe = path_is_partial(path);
	return path;
}

static List *
windows_left_over(const WindowStep *step, bool all)
{
	List *windows = NIL;
	ListCell *cell;

	foreach(cell, step->windows)
		if (all || ((Window *) lfirst(cell))->calls == NIL)
			windows = lappend(windows, lfirst(cell));
	return windows;
}

/* reversed_keys, if not NIL, stand in for those of the only step. */
static void
offer_with_group_sorts(UpperStage *stage, Path *path, List *reversed_keys)
{
	const WindowPlanning *planning = stage->query;
	const List *steps = planning->query.steps;
	ListCell *cell;

	foreach(cell, steps)
	{
		const WindowStep *step = lfirst(cell);
		const bool is_last = step == llast(steps);
		List *left_over = windows_left_over(step, false);
		ListCell *window;

		path = add_group_sort(stage, foreach_current_index(cell),
							  reversed_keys != NIL ? reversed_keys : step->keys, path,
							  is_last && left_over == NIL);
		foreach(window, left_over)
			path = add_window_agg(stage, lfirst(window),
								  step->ngroup > 0 ? path : gather_rows(stage, path),
								  is_last && lfirst(window) == llast(left_over));
	}
	path->rows = clamp_row_est((stage->lookup_conditions != NIL ? stage->kept : planning->rows) /
							   parallel_divisor(path));
	stage_offer(stage, path);
}

/* Without GroupSort, the stock nodes number the pruned rows.  There is only one step. */
static void
offer_with_stock_sort(UpperStage *stage, Path *path)
{
	const WindowPlanning *planning = stage->query;
	const WindowStep *step = linitial(planning->query.steps);
	List *pathkeys = key_pathkeys(step->keys);
	ListCell *cell;

	if ((planning->query.bound_is_exact && planning->query.bound_conditions != NIL) ||
		planning->query.weight != NULL || (step->windows == NIL && step->ngroup == 0))
		return;

	/* A Sort would lose the order that a sorted subquery gives its tied rows. */
	if (stage->input_rel->cheapest_total_path->pathkeys != NIL &&
		input_has_own_order(stage->root, stage->input_rel, step->keys))
		return;
	path = gather_rows(stage, path);
	if (!pathkeys_contained_in(pathkeys, path->pathkeys))
		path = (Path *) create_sort_path(stage->root, stage->rel, path, pathkeys, -1);
	if (step->windows == NIL)
		path = (Path *) create_upper_unique_path(stage->root, stage->rel, path, step->ngroup,
												 stage->groups);
	foreach(cell, step->windows)
		path = add_window_agg(stage, lfirst(cell), path, lfirst(cell) == llast(step->windows));
	path->rows = stage->lookup_conditions != NIL ? stage->kept : planning->stock_rows;
	stage_offer(stage, path);
}

static List *
reverse_keys(PlannerInfo *root, const List *keys)
{
	List *reversed = NIL;
	ListCell *cell;

	foreach(cell, keys)
		reversed = lappend(reversed, reverse_key(root, lfirst(cell)));
	return reversed;
}

/*
 * For a page that is read from the other end: the step's keys, with the groups in that direction.
 */
static List *
keys_for_reversed_groups(const UpperStage *stage)
{
	const WindowQuery *query = &((WindowPlanning *) stage->query)->query;
	const WindowStep *step = linitial(query->steps);
	List *keys;

	if (!stage->consumer.reverses || list_length(query->steps) > 1 || step->ngroup != 1 ||
		stage->root->parse->sortClause != NIL || query->sees_order)
		return NIL;
	keys = list_concat(reverse_keys(stage->root, key_range(step->keys, 0, 1)),
					   list_copy_tail(step->keys, 1));
	return linitial(keys) != NULL ? keys : NIL;
}

static void
offer_window_paths(UpperStage *stage)
{
	WindowPlanning planning = *(WindowPlanning *) stage->query;
	const WindowStep *first = linitial(planning.query.steps);
	List *reversed_keys = keys_for_reversed_groups(stage);
	List *pruned = pruned_inputs(stage);
	List *unpruned = NIL;
	void *original = stage->query;
	ListCell *cell;

	planning.in_order &= stage->lookup_conditions == NIL;
	stage->query = &planning;

	if (group_sort_is_allowed() && !skipping_is_safer(stage, pruned))
		unpruned = plain_inputs(stage, first->keys, first->ngroup);
	if (!group_sort_is_allowed())
		foreach(cell, pruned)
			offer_with_stock_sort(stage, lfirst(cell));
	else
		foreach(cell, list_concat(unpruned, pruned))
		{
			Path *input = lfirst(cell);

			if (!path_is_partial(input) || planning.in_workers)
				offer_with_group_sorts(stage, input, reversed_keys);

			/* The few rows that pruning leaves may not be worth an exchange. */
			if (path_is_partial(input) &&
				(list_member_ptr(pruned, input) || !planning.in_workers) &&
				(input = with_positions(stage->root, gather_rows(stage, input),
										stage->positions)) != NULL)
				offer_with_group_sorts(stage, input, reversed_keys);
		}
	stage->query = original;
}

/*
 * Applies the tie rule to each step.  Returns whether any has ties that can show and must be
 * settled.
 */
static bool
apply_tie_rule(UpperStage *stage, WindowPlanning *planning)
{
	const List *columns = stage->target->exprs;
	Positions positions = {0};
	bool is_decided = false;
	bool matters = false;
	ListCell *cell;

	foreach(cell, planning->query.steps)
	{
		const WindowStep *step = lfirst(cell);
		bool must_settle = must_settle_ties(stage, &planning->query, step);
		List *keys = NIL;

		if ((must_settle || planning->in_order || stage->consumer.sees_ties) &&
			group_sort_is_allowed() &&
			ties_can_show(stage->root, stage->input_rel, columns, step->keys))
		{
			if (!is_decided)
				positions = input_has_own_order(stage->root, stage->input_rel, step->keys)
								? arrival_positions()
								: find_table_positions(stage);
			is_decided = true;
			keys = positions.expr != NULL
					   ? list_make1(make_position_key(positions))
					   : value_tie_keys(stage->root, stage->input_rel, columns, step->keys);
			matters |= must_settle;
		}
		planning->tie_keys = lappend(planning->tie_keys, keys);
	}
	stage->positions = positions;
	return matters;
}

/* is_last() wants the first row of the opposite order. */
static void
describe_bound(UpperStage *stage, WindowPlanning *planning)
{
	WindowQuery *query = &planning->query;
	const WindowStep *step = linitial(query->steps);
	GroupEnd *end = make_group_end(list_copy_tail(step->keys, step->ngroup),
								   linitial(planning->tie_keys), NULL);

	if (query->bound.expr == NULL)
		return;
	stage->pruning = (Pruning){key_range(step->keys, 0, step->ngroup), list_make1(end),
							   query->bound, query->weight};
	if (!query->bound_is_reversed)
		return;
	end->order_keys = reverse_keys(stage->root, end->order_keys);
	end->tie_keys = reverse_keys(stage->root, end->tie_keys);
	if (list_member_ptr(end->tie_keys, NULL))
	{
		end->tie_keys = NIL;
		stage->pruning.bound.ranking = RANKING_RANK;
	}
	if (list_member_ptr(end->order_keys, NULL))
		stage->pruning = (Pruning){0};
}

/* The keys that all steps group by, and by which a join may therefore pick groups. */
static List *
common_group_keys(const WindowQuery *query)
{
	const WindowStep *first = linitial(query->steps);
	List *keys = key_range(first->keys, 0, first->ngroup);
	ListCell *step;
	ListCell *cell;

	for_each_from(step, query->steps, 1)
		foreach(cell, keys)
			if (!keys_include(key_range(((WindowStep *) lfirst(step))->keys, 0,
										((WindowStep *) lfirst(step))->ngroup),
							  ((PlanKey *) lfirst(cell))->expr))
				keys = foreach_delete_current(keys, cell);
	return keys;
}

/*
 * The outer query would apply its own guesses for the conditions behind the bound, to rows that we
 * have bounded already.  It keeps such guesses, so we can give it ours.
 */
static void
estimate_rows(UpperStage *stage, WindowPlanning *planning)
{
	const List *conditions = planning->query.bound_conditions;
	ListCell *cell;

	planning->rows = planning->stock_rows = ((Path *) linitial(stage->rel->pathlist))->rows;
	if (stage->pruning.ends == NIL || !group_sort_is_allowed() || keeps_stock_price(stage))
		return;
	if (conditions != NIL)
		planning->rows *= clauselist_selectivity(stage->root->parent_root, (List *) conditions, 0,
												 JOIN_INNER, NULL);
	planning->rows = rows_to_report(stage, planning->rows);
	foreach(cell, conditions)
		lfirst_node(RestrictInfo, cell)->norm_selec = lfirst_node(RestrictInfo, cell)->outer_selec =
			1;
}

static int
compare_group_counts(const ListCell *a, const ListCell *b)
{
	const WindowStep *left = lfirst(a);
	const WindowStep *right = lfirst(b);

	return (left->ngroup > 0 ? left->ngroup : INT_MAX) -
		   (right->ngroup > 0 ? right->ngroup : INT_MAX);
}

/* To settle ties we read a row ahead, which a volatile input under a LIMIT would notice. */
static bool
reading_ahead_can_show(const UpperStage *stage)
{
	return stage->consumer.demand == DEMAND_SOME &&
		   (contain_volatile_functions((Node *) stage->target->exprs) ||
			contain_volatile_functions((Node *) stage->root->parse->jointree)) &&
		   stage->stock_streams;
}

static void
plan_steps(UpperStage *stage, WindowPlanning *planning)
{
	WindowQuery *query = &planning->query;
	const Consumer *consumer = &stage->consumer;
	bool ties_matter;

	/* Without partitions, WindowAgg reads no more once its run condition has failed. */
	if (query->run_condition != NIL && ((WindowStep *) llast(query->steps))->ngroup == 0)
		stage->consumer.demand = DEMAND_SOME;
	stage_study_stock_plan(stage);
	guard_early_stop(stage, query->can_fail);
	planning->in_order |= consumer->sees_order || query->sees_order || stage->is_lazy;

	/* Coarser groups first, since finer ones can be made of them without another exchange. */
	if (!planning->in_order && !consumer->sees_ties)
		list_sort(query->steps, compare_group_counts);
	ties_matter = apply_tie_rule(stage, planning);
	if (input_is_tiny(stage->input_rel->cheapest_total_path) && !ties_matter)
	{
		report_decision("no node: the input is expected to have fewer than %d rows",
						MIN_INPUT_ROWS);
		return;
	}
	if (reading_ahead_can_show(stage))
	{
		report_decision("no node: a volatile expression must not see rows past a LIMIT");
		return;
	}

	stage->group_keys = common_group_keys(query);
	describe_bound(stage, planning);
	estimate_stage(stage);
	planning->in_workers = query->parallel_safe &&
						   can_run_in_workers(stage->root, (Node *) query->bound.expr) &&
						   !stage->is_lazy;
	estimate_rows(stage, planning);
	stage->offer_paths = offer_window_paths;
	stage->query = planning;
	offer_window_paths(stage);

	stage_finish(stage, group_sort_is_allowed());
}

static bool
begin_stage(UpperStage *stage, PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	if (!stage_init(stage, root, input_rel, rel))
		return false;
	if (nodes_are_forced() || !tables_are_small(stage))
		return true;
	report_decision("no node: the tables have fewer than %d rows", MIN_INPUT_ROWS);
	return false;
}

/* The keys by which the stock plan leaves its groups in order. */
static List *
leading_keys(const WindowQuery *query)
{
	const WindowStep *step = last_leader(query);

	return key_range(step->keys, 0, Max(step->ngroup, 1));
}

void
plan_windows(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	WindowPlanning *planning = palloc0(sizeof(WindowPlanning));
	UpperStage stage;

	if (!begin_stage(&stage, root, input_rel, rel) ||
		!read_window_query(&planning->query, root, rel, stage.target))
		return;
	stage.consumer = find_consumer(root, UPPERREL_WINDOW, leading_keys(&planning->query));
	plan_steps(&stage, planning);
}

/*
 * DISTINCT ON needs an ORDER BY to pick its rows.  If nothing can see the order that results, and
 * it is not being stored, we relieve the planner of it.
 */
void
plan_distinct_on(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	WindowPlanning *planning = palloc0(sizeof(WindowPlanning));
	UpperStage stage;
	bool drops_order;

	if (!begin_stage(&stage, root, input_rel, rel) ||
		!read_distinct_on(&planning->query, root, stage.target))
		return;
	stage.consumer = find_consumer(root, UPPERREL_DISTINCT, leading_keys(&planning->query));
	drops_order = !stage.consumer.sees_order && !stage.consumer.sees_ties &&
				  !stage.consumer.stores && stage.consumer.wanted == 0 && group_sort_is_allowed() &&
				  !root->parse->hasTargetSRFs &&
				  root->upper_targets[UPPERREL_DISTINCT] == root->upper_targets[UPPERREL_FINAL];
	planning->in_order = root->parse->sortClause != NIL && !drops_order;
	plan_steps(&stage, planning);
	if (drops_order && stage.offers != NIL)
		root->parse->sortClause = NIL;
}
