/*
 * spec.h
 *		All that the planner tells the executor about a node.
 *
 * A node's scan tuple has its input's columns, then a position and a weight if the node adds them,
 * and then the results of its calls.  The plan's qual and target list refer to that tuple.
 */
#ifndef TOPN_SPEC_H
#define TOPN_SPEC_H

#include "access/sdir.h"
#include "nodes/extensible.h"
#include "nodes/pathnodes.h"

#include "aggregate/call_spec.h"
#include "sort/arranger.h"
#include "window/ranking.h"

typedef enum NodeKind
{
	NODE_GROUP_LIMIT,
	NODE_GROUP_SKIP,
	NODE_GROUP_SORT,
	NODE_GROUP_AGG
} NodeKind;

#define NUM_NODE_KINDS (NODE_GROUP_AGG + 1)

/* How many of a node's rows will be read? */
typedef enum Demand
{
	DEMAND_ALL,
	DEMAND_ALL_UNLESS_CURSOR, /* all, if the statement is run to its end */
	DEMAND_SOME,
	DEMAND_OF_PLAN /* only in a plan: one of those, as the nodes above turn out */
} Demand;

/* A key with its expression.  The spec gets its column when the plan is made. */
typedef struct PlanKey
{
	KeySpec spec;
	Expr *expr;
	PathKey *pathkey; /* the planner's name for its order; NULL if it has only one value */
} PlanKey;

#define MAX_SKIP_ENDS 4

/* The rows that GroupSkip reads from one end of each group. */
typedef struct SkipEnd
{
	ScanDirection direction; /* that gives them best first */
	int norder;				 /* the index columns that order them */
	bool nulls_first;		 /* of the first of those, whatever the index has */
	bool keeps_ties;		 /* are rows wanted that tie on those columns with the last? */
	bool by_position;		 /* and of those, just the ones that lie first in the table? */
	Expr *filter;			 /* only the rows that pass it count; or NULL */
} SkipEnd;

typedef struct SkipSpec
{
	int ngroup;				 /* the index columns that make a group */
	ScanDirection direction; /* in which the groups are visited */
	int nends;
	SkipEnd ends[MAX_SKIP_ENDS];

	/* The way out.  The node's keys and its second input serve only this. */
	int key_columns[INDEX_MAX_KEYS]; /* the index column of each group key */
	bool keeps_order;				 /* must the groups still come in the order of the index? */
	bool is_exact; /* and only the first row of each, unless the way out gives more, in order? */
	bool prunes;   /* do the order keys and the bound say which rows are needed? */
	Cost expected_cost;
	Cost scan_cost;
	Cost descent_cost;
	Cost fetch_cost;
	Cost entry_cost;
} SkipSpec;

typedef struct NodeSpec
{
	NodeKind kind;
	Demand demand;

	/* PlanKeys, in the three parts of key_list.h */
	List *keys;
	int ngroup;
	int npeer;

	/*
	 * Only the rows whose ranking is within the bound are needed, or all if it is NULL.  It is an
	 * integer constant, a numeric, or an array of numerics whose greatest counts.  If it turns out
	 * to be or to hold a NULL, all rows are needed.
	 */
	Expr *bound;
	Ranking ranking;

	/*
	 * If not 0, GroupSort may drop all but this many rows at each end of a group, and their ties.
	 */
	int rows_at_ends;

	/*
	 * Stands for the column of positions, or is NULL.  If the input lacks that column, the node
	 * adds it: from the scans of these tables, or with no tables by counting its input's rows.
	 */
	Expr *position;
	List *tables;

	List *calls; /* CallSpecs */

	/* GroupLimit */
	Expr *weight;	/* stands for a column that says how many rows each stands for; or NULL */
	bool refetches; /* should it hold only keys and positions, and fetch the rest again? */

	/* GroupSort, and GroupAgg unless it uses a table */
	ArrangeMethod method;
	int npresorted;
	bool groups_in_order;
	bool uses_table;

	SkipSpec skip;

	/* Estimates for all processes together.  They only size things. */
	double rows;
	double groups;

	/* Columns of the scan tuple, from 0, or -1.  They are set when the plan is made. */
	int position_column;
	int first_call_column;
} NodeSpec;

extern const CustomScanMethods node_methods[NUM_NODE_KINDS];

static inline bool
is_node_plan(const Plan *plan)
{
	for (int kind = 0; kind < NUM_NODE_KINDS && IsA(plan, CustomScan); kind++)
		if (((const CustomScan *) plan)->methods == &node_methods[kind])
			return true;
	return false;
}

/* A plan that projects tlist for the rows that pass qual. */
extern CustomScan *spec_to_plan(const NodeSpec *spec, List *inputs, List *tlist, List *qual);
extern NodeSpec spec_from_plan(const CustomScan *plan);

/* The same call without its window.  It equals no aggregate of the query itself. */
extern Aggref *window_call_as_aggregate(const WindowFunc *call);

/* The value of a bound that has been evaluated: at least 1, or UNBOUNDED. */
extern int64 bound_value(NullableDatum value, Oid type);

/* How many rows of each group are needed, whatever the parameters?  0 stands for all. */
static inline int
spec_rows_per_group(const NodeSpec *spec)
{
	return spec->ranking == RANKING_ROW_NUMBER && spec->bound != NULL && IsA(spec->bound, Const)
			   ? DatumGetInt32(((Const *) spec->bound)->constvalue)
			   : 0;
}

#endif /* TOPN_SPEC_H */
