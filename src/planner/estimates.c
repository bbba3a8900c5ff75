/*
 * estimates.c
 *		Estimates from the server's statistics, and how far to trust them.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "planner/estimates.h"
#include "query/keys.h"

/* Statistics can be out of date, and below this many rows a nested loop looks too good. */
#define MIN_REPORTED_ROWS 100
#define MIN_UNCERTAIN_SHARE 0.1

/* Statistics say little once this part of the rows is newer than they are. */
#define STALE_SHARE 0.5

#define STRONG_CORRELATION 0.8

static double
count_distinct(const UpperStage *stage, const List *keys, EstimationInfo *info)
{
	return estimate_num_groups(stage->root, key_exprs(keys), stage->rows, NULL, info);
}

/* For an expression without statistics, the planner counts the values of the columns in it. */
static bool
lacks_statistics(PlannerInfo *root, const List *keys)
{
	ListCell *cell;

	foreach(cell, key_exprs(keys))
	{
		VariableStatData variable;
		bool lacks;

		if (IsA(lfirst(cell), Var))
			continue;
		examine_variable(root, lfirst(cell), 0, &variable);
		lacks = !HeapTupleIsValid(variable.statsTuple);
		ReleaseVariableStats(variable);
		if (lacks)
			return true;
	}
	return false;
}

/* Returns false if there are no statistics of that kind.  Otherwise the caller frees the slot. */
static bool
find_statistics(PlannerInfo *root, Expr *expr, int kind, int flags, AttStatsSlot *slot)
{
	VariableStatData variable;
	bool is_found;

	examine_variable(root, (Node *) expr, 0, &variable);
	is_found = HeapTupleIsValid(variable.statsTuple) &&
			   get_attstatsslot(slot, variable.statsTuple, kind, InvalidOid, flags);
	ReleaseVariableStats(variable);
	return is_found;
}

/* Adds up the first count numbers of some kind of statistics. */
static double
sum_of_statistics(PlannerInfo *root, Expr *expr, int kind, double count)
{
	AttStatsSlot slot;
	double sum = 0;

	if (!find_statistics(root, expr, kind, ATTSTATSSLOT_NUMBERS, &slot))
		return 0;
	for (int i = 0; i < slot.nnumbers && i < count; i++)
		sum += slot.numbers[i];
	free_attstatsslot(&slot);
	return sum;
}

double
share_of_commonest(PlannerInfo *root, Expr *expr, double count)
{
	return sum_of_statistics(root, expr, STATISTIC_KIND_MCV, count);
}

bool
later_rows_win(PlannerInfo *root, const PlanKey *key)
{
	double correlation = sum_of_statistics(root, key->expr, STATISTIC_KIND_CORRELATION, 1);
	bool descends = false;

	get_equality_op_for_ordering_op(key->spec.sortop, &descends);
	return (descends ? correlation : -correlation) > STRONG_CORRELATION;
}

double
width_of_ids(PlannerInfo *root, const PlanKey *key)
{
	AttStatsSlot histogram;
	double width = DBL_MAX;
	int16 typlen;

	if (key_order_kind(key->spec.sortop, key->spec.collation) != KEY_INTEGER ||
		!find_statistics(root, key->expr, STATISTIC_KIND_HISTOGRAM, ATTSTATSSLOT_VALUES,
						 &histogram))
		return width;
	typlen = get_typlen(histogram.valuetype);
	if (get_typbyval(histogram.valuetype) && histogram.nvalues > 1)
		width = fabs((double) signed_value(histogram.values[histogram.nvalues - 1], typlen) -
					 (double) signed_value(histogram.values[0], typlen));
	free_attstatsslot(&histogram);
	return width;
}

double
estimate_kept_per_group(const UpperStage *stage, const GroupEnd *end, bool keeps_ties)
{
	const Bound *bound = &stage->pruning.bound;
	double peers;

	if (bound->ranking == RANKING_ROW_NUMBER && !keeps_ties)
		return bound->estimate;

	/* The planner's estimate for all the keys together assumes that they are closely related. */
	peers = Max(1, stage->rows / stage->groups / count_distinct(stage, end->order_keys, NULL));
	return bound->ranking == RANKING_DENSE_RANK ? bound->estimate * peers
												: bound->estimate + peers - 1;
}

void
estimate_stage(UpperStage *stage)
{
	const Pruning *pruning = &stage->pruning;
	const List *keys = pruning->ends != NIL ? pruning->group_keys : stage->group_keys;
	EstimationInfo info;
	ListCell *cell;

	stage->groups = count_distinct(stage, keys, &info);
	stage->groups_guessed =
		(info.flags & SELFLAG_USED_DEFAULT) != 0 || lacks_statistics(stage->root, keys);
	stage->kept = pruning->ends != NIL ? 0 : stage->rows;
	foreach(cell, pruning->ends)
		stage->kept += stage->groups * estimate_kept_per_group(stage, lfirst(cell), false);
	stage->kept = Min(stage->kept, stage->rows);
}

/* The share of a query's rows that have come since their tables were last analyzed. */
static double
share_of_new_rows(const PlannerInfo *root)
{
	double all = 1;
	double fresh = 0;

	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];
		const RangeTblEntry *rte = root->simple_rte_array[relid];
		HeapTuple tuple;

		if (rel == NULL || rte->rtekind != RTE_RELATION || rte->inh)
			continue;
		tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(rte->relid));
		if (!HeapTupleIsValid(tuple))
			elog(ERROR, "cache lookup failed for relation %u", rte->relid);
		fresh += Max(rel->tuples - ((Form_pg_class) GETSTRUCT(tuple))->reltuples, 0);
		all += rel->tuples;
		ReleaseSysCache(tuple);
	}
	return fresh / all;
}

/* Statistics cannot tell whether the rows of one group tie more often than others. */
double
fewest_rows_to_report(const UpperStage *stage)
{
	return stage->groups_guessed || stage->pruning.bound.ranking != RANKING_ROW_NUMBER ||
				   share_of_new_rows(stage->root) > STALE_SHARE
			   ? stage->rows * MIN_UNCERTAIN_SHARE
			   : 1;
}

double
rows_to_report(const UpperStage *stage, double stock_rows)
{
	const Bound *bound = &stage->pruning.bound;
	double rows = stage->kept;

	if (stage->groups_guessed || !IsA(bound->expr, Const))
		return Max(stock_rows, stage->groups_guessed ? Min(rows, stage->rows / 2) : rows);
	if (bound->ranking != RANKING_ROW_NUMBER)
		return Max(rows, Min(stock_rows, fewest_rows_to_report(stage)));
	if (stage->group_keys == NIL)
		return rows;

	/* Each new row may have opened a group. */
	rows = Max(rows, Min(stock_rows, MIN_REPORTED_ROWS));
	return Min(rows + Min(stage->rows * share_of_new_rows(stage->root), stock_rows), stage->rows);
}
