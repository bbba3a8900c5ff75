/*
 * bound.c
 *		One rule turns a condition into a bound.
 *
 * A comparison of a ranking with a value that is the same for all rows stops
 * changing at some rank: past 3, "rn <= 3" is always false and "rn > 3" always
 * true.  The same goes for is_first() and is_top().  We put those final values
 * in place of such tests, and let the planner simplify the condition.  If what
 * remains is false, the rank is a bound.  That covers AND, OR, NOT, CASE, flags
 * and whatever else constant folding understands.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_oper.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "groups/pruner.h"
#include "nodes/spec.h"
#include "query/bound.h"
#include "query/effects.h"
#include "window/catalog.h"

/* What we plan for if the bound is not known yet.  The plan above is never told this. */
#define GUESSED_BOUND 10

/* A part of a condition that has a constant value past some rank. */
typedef struct RankTest
{
	Node *node;
	bool final_value;
	Ranking ranking;
	Node *limit; /* that rank is limit + sum(added) - sum(subtracted); an array's greatest counts */
	List *added;
	List *subtracted;
} RankTest;

typedef struct TestSearch
{
	Node *sure; /* a test that the stock plan is sure to evaluate */
	List *tests;
} TestSearch;

static Node *
make_integer(int64 value)
{
	return (Node *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum((int32) value),
							  false, true);
}

Bound
constant_bound(Ranking ranking, int64 value)
{
	if (value == UNBOUNDED)
		return (Bound){0};
	return (Bound){ranking, (Expr *) make_integer(value), (double) value};
}

Bound
tighter_bound(Bound a, Bound b)
{
	if (a.expr == NULL || b.expr == NULL)
		return a.expr != NULL ? a : b;
	if (a.estimate != b.estimate)
		return a.estimate < b.estimate ? a : b;
	return a.ranking <= b.ranking ? a : b;
}

static bool
varies_by_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, WindowFunc) || IsA(node, Aggref) ||
		IsA(node, GroupingFunc) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan))
		return true;

	/* A CaseTestExpr stands for a value from outside, unless its owner is inside too. */
	if (IsA(node, CaseTestExpr))
		return true;
	if (IsA(node, ArrayCoerceExpr))
		return varies_by_row((Node *) ((ArrayCoerceExpr *) node)->arg, context);
	return expression_tree_walker(node, varies_by_row, context);
}

static bool
is_invariant(Node *node)
{
	return !varies_by_row(node, NULL) && !contain_volatile_functions(node);
}

static bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static bool
is_number_type(Oid type)
{
	return is_integer_type(type) || type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID;
}

/* Reads an expression as a ranking, cast and shifted, and moves the shifts to the limit's side. */
static bool
read_position(Node *node, RankTest *test, bool may_shift)
{
	List *args;
	Oid function;

	if (IsA(node, RelabelType))
		return read_position((Node *) ((RelabelType *) node)->arg, test, may_shift);
	if (IsA(node, WindowFunc))
	{
		const WindowFunction *listed = find_window_function((WindowFunc *) node);

		if (listed == NULL || listed->role != ROLE_RANKING)
			return false;
		test->ranking = listed->ranking;
		return true;
	}
	if (!IsA(node, FuncExpr) && !IsA(node, OpExpr))
		return false;
	function = IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid : ((OpExpr *) node)->opfuncid;
	args = IsA(node, FuncExpr) ? ((FuncExpr *) node)->args : ((OpExpr *) node)->args;

	switch (function)
	{
		case F_FLOAT8_INT8:
		case F_FLOAT8_INT4:
			/* A shifted number could be too large for a float to hold exactly. */
			return read_position(linitial(args), test, false);
		case F_INT2_INT8:
		case F_INT4_INT8:
		case F_INT8_INT4:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			return read_position(linitial(args), test, may_shift);
		case F_INT8MI:
		case F_INT84MI:
		case F_INT82MI:
		case F_INT4MI:
			test->added = lappend(test->added, lsecond(args));
			return may_shift && is_invariant(lsecond(args)) &&
				   read_position(linitial(args), test, true);
		case F_INT8PL:
		case F_INT84PL:
		case F_INT82PL:
		case F_INT48PL:
		case F_INT28PL:
		case F_INT4PL:
			if (is_invariant(linitial(args)))
				args = list_make2(lsecond(args), linitial(args));
			test->subtracted = lappend(test->subtracted, lsecond(args));
			return may_shift && is_invariant(lsecond(args)) &&
				   read_position(linitial(args), test, true);
		default:
			return false;
	}
}

/* Reads "position op limit". */
static bool
read_comparison(Oid opno, Node *position, Node *limit, Oid limit_type, RankTest *test)
{
	Oid family;
	int strategy;

	*test = (RankTest){.limit = limit};
	if (!OidIsValid(opno) || !is_number_type(limit_type) || !read_position(position, test, true) ||
		!is_invariant(limit))
		return false;

	family = lookup_type_cache(exprType(position), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(opno, family);
	if (is_integer_type(limit_type) &&
		(strategy == BTLessStrategyNumber || strategy == BTGreaterEqualStrategyNumber))
		test->subtracted = lappend(test->subtracted, make_integer(1));
	test->final_value = strategy == InvalidStrategy || strategy >= BTGreaterEqualStrategyNumber;

	/* "<>" is not in the family, but its negator is. */
	return strategy != InvalidStrategy ||
		   get_op_opfamily_strategy(get_negator(opno), family) == BTEqualStrategyNumber;
}

static bool
read_operator(OpExpr *expr, RankTest *test)
{
	Node *left = linitial(expr->args);
	Node *right = llast(expr->args);

	return list_length(expr->args) == 2 &&
		   (read_comparison(expr->opno, left, right, getBaseType(exprType(right)), test) ||
			read_comparison(get_commutator(expr->opno), right, left, getBaseType(exprType(left)),
							test));
}

static bool
read_list(ScalarArrayOpExpr *expr, RankTest *test)
{
	Node *array = lsecond(expr->args);
	Oid element_type = get_base_element_type(exprType(array));

	/* Over an empty array, ANY is false and ALL is true whatever the operator. */
	return OidIsValid(element_type) &&
		   read_comparison(expr->opno, linitial(expr->args), array, getBaseType(element_type),
						   test) &&
		   test->final_value != expr->useOr;
}

static bool
read_flag(WindowFunc *call, RankTest *test)
{
	const WindowFunction *function = find_window_function(call);
	RankRole role = function != NULL ? function->role : ROLE_NONE;
	const Const *ranking;

	*test = (RankTest){.ranking = RANKING_ROW_NUMBER, .limit = make_integer(1)};
	if (role != ROLE_IS_TOP)
		return role == ROLE_IS_FIRST || role == ROLE_IS_LAST;
	test->limit = list_nth(call->args, IS_TOP_ARG_N);
	ranking = list_nth(call->args, IS_TOP_ARG_RANKING);
	return is_invariant(test->limit) && IsA(ranking, Const) && !ranking->constisnull &&
		   ranking_lookup(ranking->constvalue, &test->ranking);
}

static bool
find_tests(Node *node, TestSearch *search)
{
	RankTest test;

	if (node == NULL || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan))
		return false;
	if (IsA(node, WindowFunc) ? read_flag((WindowFunc *) node, &test)
		: IsA(node, OpExpr)
			? read_operator((OpExpr *) node, &test)
			: IsA(node, ScalarArrayOpExpr) && read_list((ScalarArrayOpExpr *) node, &test))
	{
		/* We evaluate a limit at the first row.  That must not raise an error of its own. */
		test.node = node;
		if (IsA(node, WindowFunc) || node == search->sure ||
			!can_fail((Node *) list_make3(test.limit, test.added, test.subtracted)))
			search->tests =
				lappend(search->tests, memcpy(palloc(sizeof(test)), &test, sizeof(test)));
		return false;
	}
	return expression_tree_walker(node, find_tests, search);
}

static const RankTest *
test_at(const Node *node, List *tests)
{
	ListCell *cell;

	foreach(cell, tests)
		if (((RankTest *) lfirst(cell))->node == node)
			return lfirst(cell);
	return NULL;
}

static bool
contains_test(Node *node, List *tests)
{
	return node != NULL &&
		   (test_at(node, tests) != NULL || expression_tree_walker(node, contains_test, tests));
}

static bool
can_fold(const Node *node)
{
	return IsA(node, BoolExpr) || IsA(node, BooleanTest) || IsA(node, CaseExpr) ||
		   IsA(node, CoalesceExpr) || IsA(node, DistinctExpr) || IsA(node, FuncExpr) ||
		   IsA(node, NullIfExpr) || IsA(node, NullTest) || IsA(node, OpExpr) ||
		   IsA(node, RelabelType) || IsA(node, ScalarArrayOpExpr);
}

/* Also hides all else behind parameters, whose values are simply unknown. */
static Node *
put_final_values(Node *node, List *tests)
{
	const RankTest *test = test_at(node, tests);
	Param *unknown;

	if (test != NULL)
		return makeBoolConst(test->final_value, false);
	if (node == NULL || IsA(node, Const) || IsA(node, List) || IsA(node, CaseWhen) ||
		(can_fold(node) && contains_test(node, tests)))
		return expression_tree_mutator(node, put_final_values, tests);
	unknown = makeNode(Param);
	unknown->paramkind = PARAM_EXTERN;
	unknown->paramtype = exprType(node);
	unknown->paramtypmod = exprTypmod(node);
	unknown->paramcollid = exprCollation(node);
	return (Node *) unknown;
}

static Node *
cast_number(Node *number, Oid type, Oid array_type)
{
	Oid from = exprType(number);

	return coerce_to_target_type(NULL, number, from, type_is_array_domain(from) ? array_type : type,
								 -1, COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

/* As numerics, numbers of all types can be added without overflow.  A real would lose digits. */
static Node *
as_numeric(Node *number)
{
	Oid type = exprType(number);

	if (getBaseType(type_is_array_domain(type) ? get_base_element_type(type) : type) == FLOAT4OID)
		number = cast_number(number, FLOAT8OID, FLOAT8ARRAYOID);
	return cast_number(number, NUMERICOID, NUMERICARRAYOID);
}

static Node *
apply_to_each(Node *sum, const char *operator, List * operands)
{
	List *name = list_make2(makeString("pg_catalog"), makeString(pstrdup(operator)));
	ListCell *cell;

	foreach(cell, operands)
		sum =
			(Node *) make_op(make_parsestate(NULL), name, sum, as_numeric(lfirst(cell)), NULL, -1);
	return sum;
}

static int64
constant_value(const Node *constant)
{
	return bound_value((NullableDatum){((const Const *) constant)->constvalue,
									   ((const Const *) constant)->constisnull},
					   exprType(constant));
}

/* The rank past which a test is final.  Returns NULL for an array that would have to be shifted. */
static Node *
final_rank(const RankTest *test)
{
	Node *limit = eval_const_expressions(NULL, as_numeric(test->limit));

	if (exprType(limit) == NUMERICARRAYOID && IsA(limit, Const))
		limit = constant_value(limit) != UNBOUNDED ? as_numeric(make_integer(constant_value(limit)))
												   : NULL;
	else if (exprType(limit) == NUMERICARRAYOID && (test->added != NIL || test->subtracted != NIL))
		limit = NULL;
	return limit != NULL
			   ? apply_to_each(apply_to_each(limit, "+", test->added), "-", test->subtracted)
			   : NULL;
}

/* The greatest final rank of some tests. */
static Bound
make_bound(Ranking ranking, List *tests)
{
	const RankTest *first = linitial(tests);
	ArrayExpr *ranks;
	Node *bound;
	ListCell *cell;

	/* The commonest case, without the catalogs. */
	if (list_length(tests) == 1 && first->added == NIL && first->subtracted == NIL &&
		IsA(first->limit, Const) && exprType(first->limit) == INT4OID)
		return constant_bound(ranking, Max(constant_value(first->limit), 1));

	ranks = makeNode(ArrayExpr);
	ranks->array_typeid = NUMERICARRAYOID;
	ranks->element_typeid = NUMERICOID;
	ranks->location = -1;
	foreach(cell, tests)
	{
		Node *rank = final_rank(lfirst(cell));

		if (rank == NULL || (list_length(tests) > 1 && exprType(rank) != NUMERICOID))
			return (Bound){0};
		ranks->elements = lappend(ranks->elements, rank);
	}
	bound = eval_const_expressions(NULL, list_length(tests) > 1 ? (Node *) ranks
																: linitial(ranks->elements));
	if (IsA(bound, Const))
		return constant_bound(ranking, constant_value(bound));
	return (Bound){ranking, (Expr *) bound, GUESSED_BOUND};
}

/* The bound past which all the tests have their final values, if the condition is then false. */
static Bound
try_tests(Node *condition, List *tests)
{
	Node *rest = put_final_values(condition, tests);
	Ranking ranking = RANKING_ROW_NUMBER;
	ListCell *cell;

	/* Folding runs functions, on values that may never occur. */
	if (can_fail(rest))
		return (Bound){0};
	rest = eval_const_expressions(NULL, rest);
	if (!IsA(rest, Const) ||
		(!((Const *) rest)->constisnull && DatumGetBool(((Const *) rest)->constvalue)))
		return (Bound){0};

	foreach(cell, tests)
		ranking = Max(ranking, ((RankTest *) lfirst(cell))->ranking);
	return make_bound(ranking, tests);
}

Bound
bound_of_limits(List *limits)
{
	List *tests = NIL;
	ListCell *cell;

	if (!is_invariant((Node *) limits))
		return (Bound){0};
	foreach(cell, limits)
	{
		RankTest *test = palloc0(sizeof(RankTest));

		test->limit = lfirst(cell);
		tests = lappend(tests, test);
	}
	return tests != NIL ? make_bound(RANKING_ROW_NUMBER, tests)
						: constant_bound(RANKING_ROW_NUMBER, 1);
}

Bound
bound_of_condition(Node *condition, bool evaluated_first)
{
	TestSearch search = {evaluated_first ? condition : NULL, NIL};
	Bound best = {0};
	ListCell *cell;

	find_tests(condition, &search);
	foreach(cell, search.tests)
		best = tighter_bound(best, try_tests(condition, list_make1(lfirst(cell))));
	if (best.expr == NULL && list_length(search.tests) > 1)
		best = try_tests(condition, search.tests);
	return best;
}
