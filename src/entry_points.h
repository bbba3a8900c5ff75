/*
 * entry_points.h
 *		The entry points that the planner recognizes, by their addresses.
 */
#ifndef TOPN_ENTRY_POINTS_H
#define TOPN_ENTRY_POINTS_H

#include "fmgr.h"

/* Window functions.  One symbol serves all types of time. */
extern PGDLLEXPORT Datum topn_is_first(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_is_last(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_is_top(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_session_id(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_session_row_number(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_session_start(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_session_end(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_streak_id(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_forward_fill(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_backward_fill(PG_FUNCTION_ARGS);

/* Transition functions of the aggregates, with and without n. */
extern PGDLLEXPORT Datum topn_max_by_step(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum topn_min_by_step(PG_FUNCTION_ARGS);

#endif /* TOPN_ENTRY_POINTS_H */
