/*
 * early_stop.h
 *		Keeps a node from raising an error for a row that the stock plan would never reach.
 */
#ifndef TOPN_EARLY_STOP_H
#define TOPN_EARLY_STOP_H

#include "planner/stage.h"

/*
 * Sets the stage's is_lazy and input_order, once its stock plan is known.  work_can_fail says
 * whether the stage's own work on a row might raise an error.
 */
extern void guard_early_stop(UpperStage *stage, bool work_can_fail);

/* Those of some inputs that the stage may read. */
extern List *permitted_inputs(const UpperStage *stage, List *inputs);

/* Should only the pruned inputs be tried, since they see fewer rows that might raise an error? */
extern bool skipping_is_safer(const UpperStage *stage, const List *pruned);

/* Must the plan above be told the stock plan's cost and rows, so that it stays as it is? */
static inline bool
keeps_stock_price(const UpperStage *stage)
{
	return stage->is_lazy && stage->consumer.plan_may_stop;
}

#endif /* TOPN_EARLY_STOP_H */
