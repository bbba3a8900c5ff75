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
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "query/bound.h"
#include "query/effects.h"
#include "query/recognize.h"

/* Our guess for a parameter. */
#define DEFAULT_BOUND 5

/* A part of a condition that has a constant value past some rank. */
typedef struct Test
{
	Node *node;
	bool final_value;
	Ranking ranking;
	Node *limit; /* with the next two, a term */
	List *added;
	List *subtracted;
} Test;

typedef struct Search
{
	Node *sure; /* a test that the stock plan is sure to evaluate */
	List *tests;
} Search;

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
	return (Bound){ranking, list_make1(list_make3(make_integer(value), NIL, NIL)), (double) value};
}

Bound
tighter_bound(Bound a, Bound b)
{
	if (a.terms == NIL || b.terms == NIL)
		return a.terms != NIL ? a : b;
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
read_position(Node *node, Test *test, bool may_shift)
{
	List *args;
	Oid function;

	if (IsA(node, RelabelType))
		return read_position((Node *) ((RelabelType *) node)->arg, test, may_shift);
	if (IsA(node, WindowFunc))
	{
		CallKind kind = call_kind((WindowFunc *) node);

		test->ranking = (Ranking) kind;
		return kind <= CALL_DENSE_RANK;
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
read_comparison(Oid opno, Node *position, Node *limit, Oid limit_type, Test *test)
{
	Oid family;
	int strategy;

	*test = (Test){.limit = limit};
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
read_operator(OpExpr *expr, Test *test)
{
	Node *left = linitial(expr->args);
	Node *right = llast(expr->args);

	return list_length(expr->args) == 2 &&
		   (read_comparison(expr->opno, left, right, getBaseType(exprType(right)), test) ||
			read_comparison(get_commutator(expr->opno), right, left, getBaseType(exprType(left)),
							test));
}

static bool
read_list(ScalarArrayOpExpr *expr, Test *test)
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
read_flag(WindowFunc *call, Test *test)
{
	CallKind kind = call_kind(call);
	const Const *ranking;

	*test = (Test){.ranking = RANKING_ROW_NUMBER, .limit = make_integer(1)};
	if (kind != CALL_IS_TOP)
		return kind == CALL_IS_FIRST;
	test->limit = list_nth(call->args, IS_TOP_ARG_N);
	ranking = list_nth(call->args, IS_TOP_ARG_RANKING);
	return is_invariant(test->limit) && IsA(ranking, Const) && !ranking->constisnull &&
		   ranking_lookup(ranking->constvalue, &test->ranking);
}

static List *
test_term(const Test *test)
{
	return list_make3(test->limit, test->added, test->subtracted);
}

static bool
find_tests(Node *node, Search *search)
{
	Test test;

	if (node == NULL || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan))
		return false;
	if (IsA(node, WindowFunc) ? read_flag((WindowFunc *) node, &test)
		: IsA(node, OpExpr)
			? read_operator((OpExpr *) node, &test)
			: IsA(node, ScalarArrayOpExpr) && read_list((ScalarArrayOpExpr *) node, &test))
	{
		/* We evaluate a limit at the first row.  That must not raise an error of its own. */
		test.node = node;
		if (IsA(node, WindowFunc) || node == search->sure || !can_fail((Node *) test_term(&test)))
			search->tests =
				lappend(search->tests, memcpy(palloc(sizeof(test)), &test, sizeof(test)));
		return false;
	}
	return expression_tree_walker(node, find_tests, search);
}

static const Test *
test_at(const Node *node, List *tests)
{
	ListCell *cell;

	foreach(cell, tests)
		if (((Test *) lfirst(cell))->node == node)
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
	const Test *test = test_at(node, tests);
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

static Bound
make_bound(Ranking ranking, List *terms)
{
	if (bound_is_constant(terms))
		return constant_bound(ranking, job_evaluate_bound(terms, NULL));
	return (Bound){ranking, terms, DEFAULT_BOUND};
}

/* The bound past which all the tests have their final values, if the condition is then false. */
static Bound
try_tests(Node *condition, List *tests)
{
	Node *rest = put_final_values(condition, tests);
	Ranking ranking = RANKING_ROW_NUMBER;
	List *terms = NIL;
	ListCell *cell;

	/* Folding runs functions, on values that may never occur. */
	if (can_fail(rest))
		return (Bound){0};
	rest = eval_const_expressions(NULL, rest);
	if (!IsA(rest, Const) ||
		(!((Const *) rest)->constisnull && DatumGetBool(((Const *) rest)->constvalue)))
		return (Bound){0};

	foreach(cell, tests)
	{
		ranking = Max(ranking, ((Test *) lfirst(cell))->ranking);
		terms = lappend(terms, test_term(lfirst(cell)));
	}
	return make_bound(ranking, terms);
}

Bound
bound_of_limits(List *limits)
{
	List *terms = NIL;
	ListCell *cell;

	if (!is_invariant((Node *) limits))
		return (Bound){0};
	foreach(cell, limits)
		terms = lappend(terms, list_make3(lfirst(cell), NIL, NIL));
	return terms != NIL ? make_bound(RANKING_ROW_NUMBER, terms)
						: constant_bound(RANKING_ROW_NUMBER, 1);
}

Bound
bound_of_condition(Node *condition, bool evaluated_first)
{
	Search search = {evaluated_first ? condition : NULL, NIL};
	Bound best = {0};
	ListCell *cell;

	find_tests(condition, &search);
	foreach(cell, search.tests)
		best = tighter_bound(best, try_tests(condition, list_make1(lfirst(cell))));
	if (best.terms == NIL && list_length(search.tests) > 1)
		best = try_tests(condition, search.tests);
	return best;
}
