/*
 * inputs.h
 *		The paths from which a stage can take its rows.
 *
 * All of them have at least the stage's columns, and show or carry its positions.
 */
#ifndef TOPN_INPUTS_H
#define TOPN_INPUTS_H

#include "planner/stage.h"

/*
 * The input as it is: the cheapest path, the cheapest partial one, and those that have some of the
 * order of the keys.  Of those, the first ngroup make a group.
 */
extern List *plain_inputs(const UpperStage *stage, List *keys, int ngroup);

/* The input with fewer rows, through GroupLimit or GroupSkip.  To be called before the above. */
extern List *pruned_inputs(UpperStage *stage);

#endif /* TOPN_INPUTS_H */
