/*
 * job.h
 *		The description of a job: all that the planner tells the executor.
 */
#ifndef TOPN_JOB_H
#define TOPN_JOB_H

#include "catalog/pg_opfamily.h"
#include "nodes/execnodes.h"
#include "nodes/extensible.h"

#include "window/ranking.h"

/* The window functions that a node can compute.  The rankings come first, in their order. */
typedef enum CallKind
{
	CALL_ROW_NUMBER,
	CALL_RANK,
	CALL_DENSE_RANK,
	CALL_IS_FIRST,
	CALL_IS_TOP,
	CALL_SESSION_ID,
	CALL_SESSION_ROW_NUMBER,
	CALL_SESSION_START,
	CALL_SESSION_END,
	CALL_STREAK_ID,
	CALL_LAG,
	CALL_OTHER
} CallKind;

/*
 * A bound is a list of terms, and its value is the greatest of theirs.  A term
 * is a list of these three, and stands for limit + sum(added) - sum(subtracted).
 * The limit may be an array, and then its greatest element counts.
 */
#define term_limit(term) ((Expr *) linitial(term))
#define term_added(term) ((List *) lsecond(term))
#define term_subtracted(term) ((List *) lthird(term))

#define UNBOUNDED PG_INT64_MAX

typedef struct Job
{
	/*
	 * Lists of SortGroupClause, whose tleSortGroupRef is the number, from 1, of
	 * an input column.  For GroupSkip they follow the columns of the index.
	 */
	List *group_keys;
	List *order_keys;

	/* Only the rows whose ranking is within the bound are needed; all if it is NIL. */
	Ranking ranking;
	List *bound;

	/* GroupLimit: hold only the keys and the place of a row, if the input allows that. */
	bool refetches;

	/* GroupSort: may the groups come in any order? */
	bool hashed;

	/* Window functions to compute, as WindowFunc or, in a plan, FuncExpr. */
	List *calls;
	List *call_kinds;

	/* GroupSkip: the index has the NULLs of the first order key at the wrong end. */
	bool nulls_misplaced;

	/* Estimates for all processes together.  They only size things. */
	double rows;
	double groups;
} Job;

static inline List *
job_keys(const Job *job)
{
	return list_concat_copy(job->group_keys, job->order_keys);
}

/* A plan that runs the job over input, and projects tlist for the rows that pass qual. */
extern CustomScan *job_to_plan(const Job *job, const CustomScanMethods *methods, Plan *input,
							   List *tlist, List *qual);
extern Job job_from_plan(CustomScan *plan);

extern bool bound_is_constant(List *bound);

/* At least 1.  A bound of constants needs no econtext. */
extern int64 job_evaluate_bound(List *bound, ExprContext *econtext);

/* Is only one row of each group needed, whatever the parameters? */
extern bool job_needs_first_only(const Job *job);

/* Does each value of one type equal at most one value of an index column?  Not so for times. */
static inline bool
index_equality_is_exact(Oid family, Oid column_type, Oid value_type)
{
	return value_type == column_type || family == INTEGER_BTREE_FAM_OID;
}

extern const CustomScanMethods group_limit_methods;
extern const CustomScanMethods group_skip_methods;
extern const CustomScanMethods group_sort_methods;

#endif /* TOPN_JOB_H */
