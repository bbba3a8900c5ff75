/*
 * window_calls.h
 *		What is known of a single call of a window function.
 */
#ifndef TOPN_WINDOW_CALLS_H
#define TOPN_WINDOW_CALLS_H

#include "query/window_query.h"
#include "window/catalog.h"

/*
 * Reduces an expression to the work that is done above the input: its columns become Vars, and
 * window functions become plain calls.
 */
extern Node *work_above_input(Node *node, const PathTarget *input_target);

/* Gives one of the first four values of Reach. */
extern Reach call_reach(const WindowFunc *call, const Window *window);

extern bool call_sees_ties(const WindowFunc *call, const Window *window);
extern bool call_can_fail(const WindowFunc *call, const Window *window,
						  const PathTarget *input_target);

/* Might the outputs raise an error, given the results of the window functions? */
extern bool outputs_can_fail(Node *outputs, const PathTarget *input_target);

/* Is it count(*) over the whole partition? */
extern bool call_counts_group(const WindowFunc *call, const Window *window);

/* Says how GroupSort is to compute a call, or returns NULL if it cannot. */
extern CallSpec *describe_window_call(WindowFunc *call, const Window *window,
									  const PathTarget *input_target);

#endif /* TOPN_WINDOW_CALLS_H */
