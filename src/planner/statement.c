/*
 * statement.c
 *		Plans a statement more than once, where one plan cannot tell what is best.
 *
 * A statement with an older spelling of first-per-group is planned as written
 * and as rewritten by query/spelling.c, and the cheaper plan is kept:
 *
 *		Seq Scan on events e						Subquery Scan
 *		  Filter: ts = (SubPlan)			 or		  Filter: rank <= 1
 *		  SubPlan: max(ts) of e's user				  -> GroupSort -> GroupLimit -> Seq Scan
 *
 * A cursor is planned without our nodes too, if they might have cost it the
 * ability to go backward.
 *
 * Each planning is a complete call of the next hook, on a tree of its own, so
 * other extensions see ordinary statements.  The written form goes first: its
 * errors are the statement's, and its plan shows whether the tables are here.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"

#include "compat.h"
#include "planner/overcharge.h"
#include "planner/statement.h"
#include "query/spelling.h"
#include "query/written_keys.h"
#include "settings.h"

/* A cheaper plan has run in little more time than a second planning would take. */
#define MIN_COST_TO_REWRITE 200

/* Two forms err differently in their estimates, so a narrow lead says nothing. */
#define CLEARLY_CHEAPER 0.85

/* No program leans on the order of rows that take minutes to come. */
#define MIN_COST_TO_REORDER 1e7

/* How the names of our custom scans start. */
#define OUR_NODES "Group"

/* The arguments of the planner, apart from the query. */
typedef struct Request
{
	const char *text;
	int cursor_options;
	ParamListInfo params;
} Request;

/* One form of a statement. */
typedef struct Candidate
{
	PlannedStmt *plan;
	Cost cost; /* of the rows that are expected to be fetched */
} Candidate;

static planner_hook_type previous_planner_hook;

/* The planner scribbles on the query. */
static PlannedStmt *
plan_once(Query *query, const Request *request)
{
	planner_hook_type next = previous_planner_hook ? previous_planner_hook : standard_planner;

	return next(query, request->text, request->cursor_options, request->params);
}

/* DECLARE and PL/pgSQL's cursors ask for a fast start, and nothing else in the server does. */
static bool
is_cursor(const Request *request)
{
	return (request->cursor_options & CURSOR_OPT_FAST_PLAN) != 0;
}

static List *
plan_children(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return lappend(list_copy(((const CustomScan *) plan)->custom_plans), outerPlan(plan));
		default:
			return list_make2(outerPlan(plan), innerPlan(plan));
	}
}

static bool
plans_have_custom_scan(List *plans, const char *prefix)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, plans)
	{
		const Plan *plan = lfirst(cell);

		if (plan == NULL)
			continue;
		if (IsA(plan, CustomScan) &&
			strncmp(((const CustomScan *) plan)->methods->CustomName, prefix, strlen(prefix)) == 0)
			return true;
		if (plans_have_custom_scan(plan_children(plan), prefix))
			return true;
	}
	return false;
}

/* Does the plan have a custom scan whose name starts with prefix? */
static bool
has_custom_scan(const PlannedStmt *statement, const char *prefix)
{
	return plans_have_custom_scan(list_make1(statement->planTree), prefix) ||
		   plans_have_custom_scan(statement->subplans, prefix);
}

/* Another form might fetch other rows from there, or be refused, and the costs would not say. */
static bool
uses_other_servers(const PlannedStmt *statement)
{
	ListCell *cell;

	foreach(cell, statement->rtable)
		if (lfirst_node(RangeTblEntry, cell)->relkind == RELKIND_FOREIGN_TABLE)
			return true;
	return has_custom_scan(statement, "Citus");
}

static Candidate
plan_candidate(Query *query, const Request *request)
{
	const double fraction = is_cursor(request) ? cursor_tuple_fraction : 1;
	Overcharge *outer_overcharge = current_overcharge;
	Overcharge overcharge = {0};
	PlannedStmt *statement;
	const Plan *plan;

	current_overcharge = &overcharge;
	PG_TRY();
	{
		statement = plan_once(query, request);
	}
	PG_FINALLY();
	{
		current_overcharge = outer_overcharge;
	}
	PG_END_TRY();
	plan = statement->planTree;
	return (Candidate){
		statement,
		without_overcharge(plan->startup_cost + fraction * (plan->total_cost - plan->startup_cost),
						   overcharge)};
}

static bool
is_cheaper(Candidate a, Candidate b)
{
	int more_disabled = disabled_nodes_of(a.plan->planTree);

	more_disabled -= disabled_nodes_of(b.plan->planTree);
	return more_disabled != 0 ? more_disabled < 0 : a.cost < CLEARLY_CHEAPER * b.cost;
}

/* Returns why the rewritten form need not even be planned, or NULL. */
static const char *
reason_to_keep(const PlannedStmt *written, const Rewriting *rewriting)
{
	Cost cost = written->planTree->total_cost;

	if (uses_other_servers(written))
		return "it reads a foreign or distributed table";
	if (rewriting->reorders && cost < MIN_COST_TO_REORDER)
		return "the order of its rows can be seen, and would change";
	if (topn_settings.mode != MODE_FORCE && cost < MIN_COST_TO_REWRITE)
		return "it is cheap already";
	return NULL;
}

static PlannedStmt *
plan_best_spelling(Query *query, const Request *request)
{
	Rewriting rewriting = {.for_cursor = is_cursor(request)};
	Query *other_form = rewrite_spellings(query, &rewriting);
	Candidate written;
	const char *reason;

	if (other_form == NULL)
		return plan_once(query, request);
	written = plan_candidate(query, request);
	reason = reason_to_keep(written.plan, &rewriting);
	if (reason == NULL)
	{
		Candidate rewritten = plan_candidate(other_form, request);

		if (rewriting.needs_node && !has_custom_scan(rewritten.plan, OUR_NODES))
			reason = "without a node, the rewritten form would settle ties in another way";
		else if (topn_settings.mode != MODE_FORCE && !is_cheaper(rewritten, written))
			reason = psprintf("it costs %.0f, and the rewritten form %.0f", written.cost,
							  rewritten.cost);
		else
		{
			report_decision("the rewritten statement is used: it costs %.0f, and the written one "
							"%.0f",
							rewritten.cost, written.cost);
			return rewritten.plan;
		}
	}
	report_decision("the statement stays as written: %s", reason);
	return written.plan;
}

static bool
could_get_node(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		Query *query = (Query *) node;

		return query->hasWindowFuncs || query->hasAggs || query->distinctClause != NIL ||
			   query->groupClause != NIL || query_tree_walker(query, could_get_node, context, 0);
	}
	return expression_tree_walker(node, could_get_node, context);
}

static bool
stock_plan_goes_backward(Query *query, const Request *request)
{
	int mode = topn_settings.mode;
	PlannedStmt *stock;

	topn_settings.mode = MODE_OFF;
	PG_TRY();
	{
		stock = plan_once(query, request);
	}
	PG_FINALLY();
	{
		topn_settings.mode = mode;
	}
	PG_END_TRY();
	return ExecSupportsBackwardScan(stock->planTree);
}

/*
 * A cursor with neither SCROLL nor NO SCROLL can go backward if its plan happens
 * to be able to, and programs that work on the stock plan must go on working.
 */
static PlannedStmt *
plan_undecided_cursor(Query *query, const Request *request)
{
	PlannedStmt *plan = plan_best_spelling(copyObject(query), request);
	Request scrolling = *request;

	if (!has_custom_scan(plan, OUR_NODES) && !could_hold_spelling(query))
		return plan;
	if (plan->rowMarks != NIL || ExecSupportsBackwardScan(plan->planTree) ||
		!stock_plan_goes_backward(copyObject(query), request))
		return plan;
	scrolling.cursor_options |= CURSOR_OPT_SCROLL;
	return plan_best_spelling(query, &scrolling);
}

static PlannedStmt *
plan_statement(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	Request request = {text, cursor_options, params};

	if (topn_settings.mode == MODE_OFF)
		return plan_once(query, &request);
	note_all_written_keys(query);
	if (is_cursor(&request) && !(cursor_options & (CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL)) &&
		(could_get_node((Node *) query, NULL) || could_hold_spelling(query)))
		return plan_undecided_cursor(query, &request);
	return plan_best_spelling(query, &request);
}

void
install_statement_hook(void)
{
	previous_planner_hook = planner_hook;
	planner_hook = plan_statement;
}
