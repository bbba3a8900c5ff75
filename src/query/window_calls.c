/*
 * window_calls.c
 *		Applies the table of window functions to a call with its arguments and its frame.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "query/aggregate_calls.h"
#include "query/columns.h"
#include "query/window_calls.h"
#include "values/fallible.h"
#include "values/relabel.h"
#include "window/session.h"

#define ARG_OFFSET 1

Node *
work_above_input(Node *node, const PathTarget *input_target)
{
	if (node == NULL)
		return NULL;
	if (!IsA(node, Var) && !IsA(node, Const) && !IsA(node, List) &&
		list_member(input_target->exprs, node))
		return (Node *) makeVar(INDEX_VAR, 1, exprType(node), exprTypmod(node), exprCollation(node),
								0);
	if (IsA(node, WindowFunc))
	{
		WindowFunc *call = (WindowFunc *) node;

		node = (Node *) makeFuncExpr(call->winfnoid, call->wintype,
									 lappend(list_copy(call->args), call->aggfilter), InvalidOid,
									 InvalidOid, COERCE_EXPLICIT_CALL);
	}
	return expression_tree_mutator(node, work_above_input, (void *) input_target);
}

static int
frame_options(const Window *window)
{
	return window->stock.winclause->frameOptions;
}

static bool
has_order_keys(const Window *window)
{
	return list_length(window->keys) > window->ngroup;
}

/* In a RANGE frame, an interval such as '1 month -29 days' PRECEDING can lie ahead. */
static Reach
frame_reach(const Window *window)
{
	const int frame = frame_options(window);

	if (!(frame & FRAMEOPTION_END_CURRENT_ROW) &&
		!((frame & FRAMEOPTION_END_OFFSET_PRECEDING) && !(frame & FRAMEOPTION_RANGE)))
		return REACH_ALL;
	return (frame & FRAMEOPTION_ROWS) ? REACH_BEFORE
		   : has_order_keys(window)	  ? REACH_PEERS
									  : REACH_ALL;
}

Reach
call_reach(const WindowFunc *call, const Window *window)
{
	const WindowFunction *function = find_window_function(call);
	const Const *offset = list_length(call->args) > ARG_OFFSET ? lsecond(call->args) : NULL;

	if (function == NULL)
		return REACH_ALL;
	if (function->reach == REACH_FRAME)
		return frame_reach(window);
	if (function->reach != REACH_OFFSET_BACK)
		return function->reach;
	return offset == NULL || (IsA(offset, Const) && !offset->constisnull &&
							  DatumGetInt32(offset->constvalue) >= 0)
			   ? REACH_BEFORE
			   : REACH_ALL;
}

/* Is an aggregate's result the same to the last digit, whatever the order of its rows? */
static bool
is_exact_aggregate(const WindowFunc *call)
{
	const CallSpec *spec = describe_aggregate(window_call_as_aggregate(call), false, 0);

	return spec != NULL && spec->kernel != KERNEL_GENERIC &&
		   (spec->kernel != KERNEL_EXTREME || equal_means_identical(linitial(call->args)));
}

/* Of rows with the same time, a later one can open a session only through these arguments. */
static bool
session_args_are_plain(const List *args)
{
	const Const *restart = list_nth(args, SESSION_ARG_RESTART);

	return !contain_var_clause((Node *) list_copy_tail(args, SESSION_ARG_GAP)) &&
		   !contain_agg_clause((Node *) args) && !contain_volatile_functions((Node *) args) &&
		   IsA(restart, Const) && !DatumGetBool(restart->constvalue);
}

bool
call_sees_ties(const WindowFunc *call, const Window *window)
{
	const WindowFunction *function = find_window_function(call);
	const int frame = frame_options(window);
	const int whole = FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_UNBOUNDED_FOLLOWING;

	if (call->winagg)
		return ((frame & FRAMEOPTION_ROWS) && (frame & whole) != whole) ||
			   !is_exact_aggregate(call);
	if (function == NULL || function->ties != TIES_SEEN_UNLESS_PLAIN)
		return function == NULL || function->ties == TIES_SEEN;
	return !has_order_keys(window) ||
		   !equal(linitial(call->args),
				  ((PlanKey *) list_nth(window->keys, window->ngroup))->expr) ||
		   !equal_means_identical(linitial(call->args)) || !session_args_are_plain(call->args);
}

static bool
is_at_least(const Node *arg, int64 least)
{
	const Const *constant = (const Const *) arg;

	return IsA(arg, Const) && (constant->constisnull ||
							   signed_value(constant->constvalue, constant->constlen) >= least);
}

static bool
is_valid_span(TimeKind kind, const Const *span, bool may_be_null)
{
	return IsA(span, Const) &&
		   (span->constisnull ? may_be_null : !span_is_negative(kind, span->constvalue));
}

/* Has an argument an equality that cannot fail? */
static bool
compares_safely(const WindowFunc *call, int arg)
{
	Oid type = getBaseType(exprType(list_nth(call->args, arg)));
	Oid eqop = lookup_type_cache(type == VARCHAROID ? TEXTOID : type, TYPECACHE_EQ_OPR)->eq_opr;

	return OidIsValid(eqop) && get_func_leakproof(get_opcode(eqop)) &&
		   (!type_is_collatable(type) || OidIsValid(call->inputcollid));
}

/* The times must come in order, and be of a type that has no NaN. */
static bool
session_args_are_valid(const WindowFunc *call, const Window *window)
{
	Expr *ts = list_nth(call->args, SESSION_ARG_TS);
	Oid type = getBaseType(exprType((Node *) ts));
	const PlanKey *key = has_order_keys(window) ? list_nth(window->keys, window->ngroup) : NULL;

	return key != NULL && equal(ts, key->expr) && type != FLOAT8OID && type != NUMERICOID &&
		   key->spec.sortop == lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr &&
		   is_valid_span(time_kind(type), list_nth(call->args, SESSION_ARG_GAP), false) &&
		   is_valid_span(time_kind(type), list_nth(call->args, SESSION_ARG_MAX_DURATION), true) &&
		   compares_safely(call, SESSION_ARG_SPLIT_ON);
}

/* Are a call's arguments sure to pass the checks of its function? */
static bool
passes_checks(const WindowFunc *call, ArgumentChecks checks, const Window *window)
{
	const Const *last = call->args != NIL ? llast(call->args) : NULL;
	Ranking ranking;

	switch (checks)
	{
		case CHECKS_NOTHING:
			return true;
		case CHECKS_COUNT:
			return is_at_least(llast(call->args), 1);
		case CHECKS_IS_TOP:
			return is_at_least(list_nth(call->args, IS_TOP_ARG_N), 0) && IsA(last, Const) &&
				   !last->constisnull && ranking_lookup(last->constvalue, &ranking);
		case CHECKS_SESSION:
			return session_args_are_valid(call, window);
		case CHECKS_EQUALITY:
			return compares_safely(call, 0);
	}
	pg_unreachable();
}

bool
call_can_fail(const WindowFunc *call, const Window *window, const PathTarget *input_target)
{
	const WindowFunction *function = find_window_function(call);

	if (call->winagg)
	{
		const CallSpec *spec = describe_aggregate(window_call_as_aggregate(call), true, 0);

		if (spec == NULL || spec->kernel == KERNEL_GENERIC)
			return true;
	}
	return function == NULL || !passes_checks(call, function->checks, window) ||
		   can_fail(
			   work_above_input((Node *) list_make2(call->args, call->aggfilter), input_target));
}

static bool
collect_calls(Node *node, PathTarget *target)
{
	if (node == NULL || (!IsA(node, WindowFunc) && !IsA(node, Aggref)))
		return expression_tree_walker(node, collect_calls, target);
	target->exprs = lappend(target->exprs, node);
	return false;
}

bool
outputs_can_fail(Node *outputs, const PathTarget *input_target)
{
	PathTarget known = {.exprs = list_copy(input_target->exprs)};

	collect_calls(outputs, &known);
	return can_fail(work_above_input(outputs, &known));
}

bool
call_counts_group(const WindowFunc *call, const Window *window)
{
	const int frame = frame_options(window);

	return call->winfnoid == F_COUNT_ && call->aggfilter == NULL && window->calls != NIL &&
		   ((frame & FRAMEOPTION_END_UNBOUNDED_FOLLOWING) ||
			(!has_order_keys(window) && !(frame & FRAMEOPTION_ROWS)));
}

/* Returns false for a frame that slides, or has a hole. */
static bool
read_frame(CallSpec *spec, const Window *window)
{
	const int frame = frame_options(window);

	spec->frame_end = (frame & FRAMEOPTION_END_UNBOUNDED_FOLLOWING) ? FRAME_END_GROUP
					  : (frame & FRAMEOPTION_ROWS)					? FRAME_END_ROW
																	: FRAME_END_PEERS;
	return (frame & FRAMEOPTION_START_UNBOUNDED_PRECEDING) && !(frame & FRAMEOPTION_EXCLUSION);
}

/* A result for each row must be small, and taking it must leave the state as it is. */
static CallSpec *
describe_running_aggregate(const WindowFunc *call)
{
	Aggref *aggregate = window_call_as_aggregate(call);
	CallSpec *spec = describe_aggregate(aggregate, true, 0);

	if (spec == NULL || spec->is_array ||
		(spec->kernel == KERNEL_GENERIC &&
		 (aggregate_sees_order(aggregate) || call->winfnoid >= FirstGenbkiObjectId ||
		  (get_typlen(call->wintype) < 0 && call->wintype != NUMERICOID))))
		return NULL;
	return spec;
}

CallSpec *
describe_window_call(WindowFunc *call, const Window *window, const PathTarget *input_target)
{
	const WindowFunction *function = find_window_function(call);
	List *args = (List *) work_above_input((Node *) call->args, input_target);
	Node *work =
		(Node *) list_make2(args, work_above_input((Node *) call->aggfilter, input_target));
	CallSpec *spec;

	if (function == NULL || contain_volatile_functions(work) || contain_subplans(work))
		return NULL;
	if (function->skips_rows && can_fail(work))
		return NULL;

	/* An offset that varies jumps about, and each jump would evaluate the value for many rows. */
	if (function->skips_rows && list_length(args) > ARG_OFFSET && !IsA(lsecond(args), Const) &&
		!IsA(strip_relabeling(linitial(args)), Var))
		return NULL;

	spec = call->winagg ? describe_running_aggregate(call) : palloc0(sizeof(CallSpec));
	if (spec == NULL || (function->reach == REACH_FRAME && !read_frame(spec, window)))
		return NULL;
	spec->expr = (Expr *) call;
	spec->may_raise = call_can_fail(call, window, input_target);
	spec->args = call->winagg ? spec->args : call->args;
	spec->function = window_function_index(function);
	spec->npeer = list_length(window->keys);
	return spec;
}
