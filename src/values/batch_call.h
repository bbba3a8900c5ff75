/*
 * batch_call.h
 *		Calls a strict built-in function for all the rows of a batch.
 */
#ifndef TOPN_BATCH_CALL_H
#define TOPN_BATCH_CALL_H

#include "nodes/parsenodes.h"

#include "values/arena.h"

#define MAX_CALL_ARGS 3

typedef struct BatchCall BatchCall;

/* Returns NULL unless the expression is a call of such a function.  Sets *args otherwise. */
extern BatchCall *batch_call_create(Expr *expr, List **args);

/*
 * On entry, result.isnull marks the rows to leave out, which include those with a NULL argument.
 * By-reference results go in the arena.
 */
extern void batch_call_run(BatchCall *call, const Column *args, int count, Column result,
						   Arena *arena);

/* Raises an error unless a role may call a function, as the server's own nodes do. */
extern void check_execute_privilege(Oid function, Oid role, ObjectType kind);

#endif /* TOPN_BATCH_CALL_H */
