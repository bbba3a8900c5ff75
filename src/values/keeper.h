/*
 * keeper.h
 *		Keeps values of one type beyond the row that they came from.
 */
#ifndef TOPN_KEEPER_H
#define TOPN_KEEPER_H

#include "fmgr.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

typedef struct Keeper
{
	Oid type;
	int16 typlen;
	bool typbyval;
	char typalign;
} Keeper;

static inline void
keeper_init(Keeper *keeper, Oid type)
{
	keeper->type = type;
	get_typlenbyvalalign(type, &keeper->typlen, &keeper->typbyval, &keeper->typalign);
}

/* Frees *kept, which is zero or an earlier copy, and makes it zero. */
static inline void
keeper_release(const Keeper *keeper, Datum *kept)
{
	if (!keeper->typbyval && *kept != 0)
		pfree(DatumGetPointer(*kept));
	*kept = 0;
}

/* Replaces *kept with a copy of the value, made in the given context. */
static inline void
keeper_replace(const Keeper *keeper, Datum *kept, Datum value, MemoryContext context)
{
	if (!keeper->typbyval)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);

		value = datumCopy(value, false, keeper->typlen);
		MemoryContextSwitchTo(caller);
		keeper_release(keeper, kept);
	}
	*kept = value;
}

/* The same, for a value that will be compared again and again. */
static inline void
keeper_replace_detoasted(const Keeper *keeper, Datum *kept, Datum value, MemoryContext context)
{
	if (keeper->typlen == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	keeper_replace(keeper, kept, value, context);
}

#endif /* TOPN_KEEPER_H */
