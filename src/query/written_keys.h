/*
 * written_keys.h
 *		Remembers which windows were written with PARTITION BY.
 */
#ifndef TOPN_WRITTEN_KEYS_H
#define TOPN_WRITTEN_KEYS_H

#include "nodes/parsenodes.h"

/* Marks the windows of a query that is about to be planned, or those of all its levels. */
extern void note_written_keys(Query *query);
extern void note_all_written_keys(Query *statement);

/* Is a window of a query "OVER ()", and not just left like that by the planner? */
extern bool was_written_without_keys(const Query *query, const WindowClause *window);

#endif /* TOPN_WRITTEN_KEYS_H */
