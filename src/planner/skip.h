/*
 * skip.h
 *		Plans GroupSkip.
 */
#ifndef TOPN_SKIP_H
#define TOPN_SKIP_H

#include "planner/stage.h"

/*
 * Reads the stage's input through GroupSkip, if an index allows that.  With for_joins, there are
 * also paths that read only the groups that another table of the query supplies.
 */
extern List *group_skip_paths(UpperStage *stage, bool for_joins);

#endif /* TOPN_SKIP_H */
