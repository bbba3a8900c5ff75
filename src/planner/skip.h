/*
 * skip.h
 *		Plans GroupSkip.
 */
#ifndef TOPN_SKIP_H
#define TOPN_SKIP_H

#include "planner/task.h"

/*
 * Reads the task's input through GroupSkip.  Returns NULL if no index allows that.
 */
extern Path *create_skipping_path(Task *task);

#endif /* TOPN_SKIP_H */
