/*
 * ties.h
 *		The one rule by which tied rows are ordered.
 *
 * The rule depends on what the input is, and never on the bound, the indexes or a cost.  It is
 * expressed as extra keys after the order keys, so no node has to know it.
 *
 * - Rows of one table stay in the order in which they lie in it.
 * - Rows that come in an order of their own stay in that: those of a sorted subquery, of a
 *   function, or of a window whose partitions hold the tied rows together.
 * - Other rows, such as those of a join, are ordered by their values.
 */
#ifndef TOPN_TIES_H
#define TOPN_TIES_H

#include "nodes/spec.h"

/* Where the positions of an input's rows come from, as in NodeSpec. */
typedef struct Positions
{
	Expr *expr;
	List *tables;
} Positions;

/* Positions in some tables, which a relation of the query stands for. */
extern Positions table_positions(const RelOptInfo *rel, List *tables);

/* Positions that count the rows. */
extern Positions arrival_positions(void);

extern PlanKey *make_position_key(Positions positions);

/* Do the rows that tie on some keys come in an order that the query may rely on? */
extern bool input_has_own_order(PlannerInfo *root, const RelOptInfo *input_rel, const List *keys);

/* Can two rows of an input with these columns be equal on some keys, and yet be told apart? */
extern bool ties_can_show(PlannerInfo *root, const RelOptInfo *input_rel, const List *columns,
						  const List *keys);

/* Keys that order the rows that tie on some keys by their other columns. */
extern List *value_tie_keys(PlannerInfo *root, const RelOptInfo *input_rel, const List *columns,
							const List *keys);

#endif /* TOPN_TIES_H */
