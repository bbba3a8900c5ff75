/*
 * support.c
 *		The planner support function of all our functions.
 */
#include "postgres.h"

#include "fmgr.h"

PG_FUNCTION_INFO_V1(topn_support);

/*
 * Declines every request.  Its use is that the planner must load this library to ask, which
 * installs our hooks in time for the first query of a connection.
 */
Datum
topn_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
