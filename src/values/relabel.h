/*
 * relabel.h
 *		Looks through the casts and COLLATE clauses that leave a value as it is.
 */
#ifndef TOPN_RELABEL_H
#define TOPN_RELABEL_H

#include "nodes/primnodes.h"

static inline Expr *
strip_relabeling(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

#endif /* TOPN_RELABEL_H */
