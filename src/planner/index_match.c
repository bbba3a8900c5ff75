/*
 * index_match.c
 *		Maps a stage's keys onto the columns of an index.
 *
 * GroupSkip may emit a superset, which lets many indexes serve.  The columns before the order keys
 * may include more than the group keys, because the best N of each finer group include the best N
 * of the whole.  And the index may stop short of the last order keys, if we keep the rows that tie
 * on the others.  For PARTITION BY g ORDER BY x, y, all of these will do:
 *
 *		(g, x, y)	(g, x DESC)	  (tenant, g, x)   (g, kind, x, id)
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_operator.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "planner/index_match.h"
#include "planner/tables.h"
#include "query/keys.h"
#include "scan/index_cursor.h"
#include "values/relabel.h"

/* What the server assumes too, of a list that it cannot see. */
#define GUESSED_LIST_LENGTH 10

static Expr *
index_column(const IndexOptInfo *index, int column)
{
	return list_nth_node(TargetEntry, index->indextlist, column)->expr;
}

static bool
column_is(const IndexOptInfo *index, int column, const PlanKey *key)
{
	return column < index->nkeycolumns &&
		   equal(strip_relabeling(key->expr), strip_relabeling(index_column(index, column)));
}

/* Are rows that are equal in an index column equal on a key? */
static bool
column_groups(const IndexOptInfo *index, int column, const PlanKey *key)
{
	return column_is(index, column, key) &&
		   get_op_opfamily_strategy(key->spec.eqop, index->opfamily[column]) ==
			   BTEqualStrategyNumber &&
		   same_equality(key->spec.collation, index->indexcollations[column]);
}

/* The direction in which an index column has a key's values best first, if any. */
static ScanDirection
column_direction(const IndexOptInfo *index, int column, const PlanKey *key)
{
	int strategy;

	if (!column_is(index, column, key) || key->spec.collation != index->indexcollations[column])
		return NoMovementScanDirection;
	strategy = get_op_opfamily_strategy(key->spec.sortop, index->opfamily[column]);
	if (strategy == InvalidStrategy)
		return NoMovementScanDirection;
	return (strategy == BTGreaterStrategyNumber) == index->reverse_sort[column]
			   ? ForwardScanDirection
			   : BackwardScanDirection;
}

static bool
nulls_come_first(const IndexOptInfo *index, int column, ScanDirection direction)
{
	return index->nulls_first[column] != ScanDirectionIsBackward(direction);
}

static bool
column_orders_ends(const IndexOptInfo *index, int column, const List *ends)
{
	ListCell *cell;

	foreach(cell, ends)
	{
		const List *keys = ((GroupEnd *) lfirst(cell))->order_keys;

		if (keys != NIL &&
			column_direction(index, column, linitial(keys)) == NoMovementScanDirection)
			return false;
	}
	return true;
}

/* Counts the columns before the order keys.  Returns -1 unless they cover the group keys. */
static int
count_group_columns(const IndexOptInfo *index, const Pruning *pruning)
{
	List *missing = list_copy(pruning->group_keys);

	for (int column = 0; column <= index->nkeycolumns; column++)
	{
		ListCell *cell;

		if (missing == NIL && column_orders_ends(index, column, pruning->ends))
			return column;
		foreach(cell, missing)
			if (column_groups(index, column, lfirst(cell)))
				missing = foreach_delete_current(missing, cell);
	}
	return -1;
}

static SkipEnd
match_end(const IndexOptInfo *index, int ngroup, const GroupEnd *wanted, Ranking ranking)
{
	const List *keys = wanted->order_keys;
	const PlanKey *tie = list_length(wanted->tie_keys) == 1 ? linitial(wanted->tie_keys) : NULL;
	SkipEnd end = {NoMovementScanDirection, .filter = wanted->filter};

	if (keys != NIL)
	{
		end.direction = column_direction(index, ngroup, linitial(keys));
		end.nulls_first = ((PlanKey *) linitial(keys))->spec.nulls_first;
		end.norder = 1;
	}
	for (; end.norder < list_length(keys); end.norder++)
	{
		const PlanKey *key = list_nth(keys, end.norder);

		if (column_direction(index, ngroup + end.norder, key) != end.direction ||
			nulls_come_first(index, ngroup + end.norder, end.direction) != key->spec.nulls_first)
			break;
	}
	end.keeps_ties =
		ranking != RANKING_ROW_NUMBER || end.norder < list_length(keys) || wanted->tie_keys != NIL;
	end.by_position = ranking == RANKING_ROW_NUMBER && end.norder == list_length(keys) &&
					  tie != NULL && tie->spec.sortop == Int8LessOperator &&
					  index_orders_ties(index);
	if (end.by_position && keys == NIL)
		end.direction = ForwardScanDirection;
	return end;
}

static Oid
column_operator(const IndexOptInfo *index, int column, int16 strategy)
{
	Oid type = index->opcintype[column];

	return get_opfamily_member(index->opfamily[column], type, type, strategy);
}

/* A leakproof or built-in function may see the values of rows that a policy hides. */
static bool
may_see_hidden_rows(Oid function)
{
	return OidIsValid(function) && (function < FirstGenbkiObjectId || get_func_leakproof(function));
}

/* Has a column the operators with which GroupSkip seeks, and may they see all its entries? */
static bool
column_can_be_sought(const IndexOptInfo *index, int column, bool hides_rows)
{
	const int16 strategies[] = {BTLessStrategyNumber, BTEqualStrategyNumber,
								BTGreaterStrategyNumber};
	Oid type = index->opcintype[column];

	for (Size i = 0; i < lengthof(strategies); i++)
	{
		Oid opno = column_operator(index, column, strategies[i]);

		if (!OidIsValid(opno) || (hides_rows && !may_see_hidden_rows(get_opcode(opno))))
			return false;
	}
	return !hides_rows || (!IsPolymorphicType(type) && type != RECORDOID &&
						   may_see_hidden_rows(get_opfamily_proc(index->opfamily[column], type,
																 type, BTORDER_PROC)));
}

/* For a page, the groups must come in the order wanted.  Otherwise one descent a group is best. */
static ScanDirection
choose_direction(const IndexMatch *match, const UpperStage *stage)
{
	const Consumer *consumer = &stage->consumer;
	const List *keys = stage->pruning.group_keys;

	for (int c = 0; c < match->spec.ngroup && keys != NIL; c++)
	{
		ScanDirection direction = column_direction(match->index, c, linitial(keys));

		if (direction != NoMovementScanDirection &&
			(consumer->wanted > 0 || consumer->demand == DEMAND_SOME))
			return consumer->reverses ? -direction : direction;
	}
	for (int e = 0; e < match->spec.nends; e++)
		if (match->spec.ends[e].direction != NoMovementScanDirection)
			return match->spec.ends[e].direction;
	return ForwardScanDirection;
}

bool
match_index(IndexMatch *match, const UpperStage *stage, const IndexOptInfo *index)
{
	const Pruning *pruning = &stage->pruning;
	SkipSpec *spec = &match->spec;
	const bool hides_rows = stage->root->qual_security_level > 0;
	int ncolumns;
	ListCell *cell;

	*match = (IndexMatch){index, {.ngroup = count_group_columns(index, pruning)}, pruning->ends};
	ncolumns = spec->ngroup;
	if (spec->ngroup < 0)
		return false;
	foreach(cell, pruning->ends)
	{
		SkipEnd *end = &spec->ends[spec->nends++];

		*end = match_end(index, spec->ngroup, lfirst(cell), pruning->bound.ranking);
		ncolumns = Max(ncolumns, spec->ngroup + end->norder);

		/* All rows of a group tie and are wanted, so there is nothing to skip. */
		if (end->norder == 0 && end->keeps_ties && !end->by_position)
			return false;
	}
	for (int c = 0; c < ncolumns; c++)
		if (!column_can_be_sought(index, c, hides_rows))
			return false;

	spec->direction = choose_direction(match, stage);
	for (int e = 0; e < spec->nends; e++)
		if (spec->ends[e].direction == NoMovementScanDirection)
			spec->ends[e].direction = spec->direction;
	return ncolumns > 0;
}

static bool
is_exact_equality(const IndexOptInfo *index, int column, Oid opno)
{
	Oid left;
	Oid right;

	op_input_types(opno, &left, &right);
	return get_op_opfamily_strategy(opno, index->opfamily[column]) == BTEqualStrategyNumber &&
		   index_equality_is_exact(index->opfamily[column], index->opcintype[column], right);
}

static double
list_length_of(const ScalarArrayOpExpr *condition)
{
	Expr *list = strip_relabeling(lsecond(condition->args));
	ArrayType *array;

	if (IsA(list, ArrayCoerceExpr))
		list = ((ArrayCoerceExpr *) list)->arg;
	if (IsA(list, ArrayExpr))
		return list_length(((ArrayExpr *) list)->elements);
	if (!IsA(list, Const) || ((Const *) list)->constisnull)
		return GUESSED_LIST_LENGTH;
	array = DatumGetArrayTypeP(((Const *) list)->constvalue);
	return Max(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)), 1);
}

/*
 * Adds the key by which the way out orders a group column.  For that it must compute the column
 * from the table.  That is safe for a plain column and for a key of the query, but another
 * expression might fail, or not be as immutable as it claims.
 */
static bool
add_group_key(IndexMatch *match, const UpperStage *stage, int column, bool has_one_value)
{
	const IndexOptInfo *index = match->index;
	const bool descends =
		index->reverse_sort[column] != ScanDirectionIsBackward(match->spec.direction);
	Expr *expr = has_one_value ? NULL : index_column(index, column);
	bool is_query_key = false;
	PlanKey *key;
	ListCell *cell;

	foreach(cell, stage->pruning.group_keys)
		if (column_groups(index, column, lfirst(cell)))
		{
			expr = ((PlanKey *) lfirst(cell))->expr;
			is_query_key = true;
		}
	if (expr == NULL)
		return true;

	/* Each of the finer groups would keep N rows, and an unknown N may be all that it has. */
	if (!is_query_key && !IsA(stage->pruning.bound.expr, Const) && !nodes_are_forced())
		return false;
	key = make_key(
		expr,
		column_operator(index, column, descends ? BTGreaterStrategyNumber : BTLessStrategyNumber),
		index->indexcollations[column], nulls_come_first(index, column, match->spec.direction));
	match->spec.key_columns[list_length(match->keys)] = column;
	match->keys = lappend(match->keys, key);
	return key != NULL && (is_query_key || IsA(expr, Var));
}

/*
 * An array would upset the order of the scan, so we take only one that the node can step through:
 * on a group column, after equalities.
 */
bool
match_index_clauses(IndexMatch *match, const UpperStage *stage, const List *clauses)
{
	const IndexOptInfo *index = match->index;
	const int ngroup = match->spec.ngroup;
	bool is_fixed[INDEX_MAX_KEYS] = {false};
	int array_column = -1;
	ListCell *cell;

	match->passes = 1;
	foreach(cell, clauses)
	{
		IndexClause *clause = lfirst(cell);
		const Node *qual = (Node *) linitial_node(RestrictInfo, clause->indexquals)->clause;
		const int column = clause->indexcol;

		if (IsA(qual, ScalarArrayOpExpr) && array_column < 0 && column < ngroup &&
			!is_fixed[column] && memchr(is_fixed, false, column) == NULL &&
			is_exact_equality(index, column, ((const ScalarArrayOpExpr *) qual)->opno))
		{
			array_column = column;
			match->passes = list_length_of((const ScalarArrayOpExpr *) qual);
		}
		else if (!IsA(qual, OpExpr) && !IsA(qual, NullTest))
			continue;
		is_fixed[column] |=
			column == array_column ||
			(IsA(qual, OpExpr) && is_exact_equality(index, column, ((const OpExpr *) qual)->opno));
		match->clauses = lappend(match->clauses, clause);
		match->has_order_conditions |= column >= ngroup;
	}
	foreach(cell, match->clauses)
	{
		const IndexClause *clause = lfirst(cell);

		if (clause->indexcol < ngroup && !is_fixed[clause->indexcol])
			match->group_conditions = lappend(match->group_conditions, clause->rinfo);
		if (clause->indexcol < ngroup && memchr(is_fixed, false, clause->indexcol) != NULL)
			match->searched_conditions = lappend(match->searched_conditions, clause->rinfo);
	}
	for (int c = 0; c < ngroup; c++)
	{
		if (!add_group_key(match, stage, c, is_fixed[c] && c != array_column))
			return false;
		if (!is_fixed[c])
			match->free_columns = lappend(match->free_columns, index_column(index, c));
	}
	return true;
}
