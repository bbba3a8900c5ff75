/*
 * batch_expr.h
 *		Evaluates an expression for all the rows of a batch.
 */
#ifndef TOPN_BATCH_EXPR_H
#define TOPN_BATCH_EXPR_H

#include "nodes/execnodes.h"

#include "values/arena.h"

typedef struct BatchExpr BatchExpr;

/* Not for system columns, whole rows or subqueries, which need their plan node. */
extern bool batch_expr_supports(Node *expr);

/* Does it compute values that could be of any size? */
extern bool batch_expr_grows(Node *expr);

/* Adds the columns, from 0, that an expression of a finished plan reads. */
extern Bitmapset *add_columns_read(Bitmapset *columns, Node *expr);

/*
 * Compiles an expression that is not volatile.  Its Vars refer to the attributes of desc.  If
 * column_of is not NULL, it gives the batch's column for each attribute, from 0.  This checks
 * privileges on functions, and so must be called when the executor starts.
 */
extern BatchExpr *batch_expr_create(Expr *expr, TupleDesc desc, const int *column_of,
									EState *estate);

/*
 * Gives a column that is valid until the next call, and no longer than the batch.  Rows that are
 * marked in skipped are not evaluated, and their results are meaningless.
 */
extern Column batch_expr_evaluate(BatchExpr *expr, const Batch *batch, const bool *skipped);

/* Marks the rows for which a condition is not true, and those that were marked already. */
extern void batch_expr_reject(BatchExpr *condition, const Batch *batch, const bool *skipped,
							  bool *rejected);

/* How many rows to evaluate next, so that the results take little memory.  At least 1. */
extern int batch_expr_safe_rows(const BatchExpr *expr);

#endif /* TOPN_BATCH_EXPR_H */
