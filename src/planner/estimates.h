/*
 * estimates.h
 *		How many groups and rows a stage has.
 */
#ifndef TOPN_ESTIMATES_H
#define TOPN_ESTIMATES_H

#include "planner/stage.h"

/* To be called once the stage has its group keys and its pruning. */
extern void estimate_stage(UpperStage *stage);

/* The rows that are within the bound at one end of a group, on average. */
extern double estimate_kept_per_group(const UpperStage *stage, const GroupEnd *end,
									  bool keeps_ties);

/*
 * What the plan above is told of a stage with a bound, given what it would have been told without
 * us.  Too few rows invite a nested loop, and too many cost little.  So this is our own estimate
 * only where that is sound.
 */
extern double rows_to_report(const UpperStage *stage, double stock_rows);

/* A floor for that where ties, unknown groups or new rows may add more, lest a nested loop win. */
extern double fewest_rows_to_report(const UpperStage *stage);

/* The share of the rows that have the count commonest values.  0 if none stands out. */
extern double share_of_commonest(PlannerInfo *root, Expr *expr, double count);

/* Does a scan meet the values of an order key worst first, as with the time of a log? */
extern bool later_rows_win(PlannerInfo *root, const PlanKey *key);

/* From the least to the greatest value of an integer key.  Huge if unknown, or for other keys. */
extern double width_of_ids(PlannerInfo *root, const PlanKey *key);

#endif /* TOPN_ESTIMATES_H */
