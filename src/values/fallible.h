/*
 * fallible.h
 *		Whether evaluating an expression might raise an error.
 *
 * Working a batch at a time, a node evaluates expressions for rows that the stock plan might never
 * reach.  It may do so only where that cannot be noticed.
 */
#ifndef TOPN_FALLIBLE_H
#define TOPN_FALLIBLE_H

#include "nodes/nodes.h"

/* Says "it may" of whatever it does not know.  A volatile expression always may. */
extern bool can_fail(Node *node);

#endif /* TOPN_FALLIBLE_H */
