/*
 * value_type.h
 *		How values of one type are stored, and how to keep one beyond the row that it came from.
 */
#ifndef TOPN_VALUE_TYPE_H
#define TOPN_VALUE_TYPE_H

#include "fmgr.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

typedef struct ValueType
{
	Oid type;
	int16 typlen;
	bool typbyval;
	char typalign;
} ValueType;

static inline void
value_type_init(ValueType *value_type, Oid type)
{
	value_type->type = type;
	get_typlenbyvalalign(type, &value_type->typlen, &value_type->typbyval, &value_type->typalign);
}

/* Frees *kept, which is zero or an earlier copy, and makes it zero. */
static inline void
value_release(const ValueType *value_type, Datum *kept)
{
	if (!value_type->typbyval && *kept != 0)
		pfree(DatumGetPointer(*kept));
	*kept = 0;
}

/*
 * Replaces *kept, which is zero or an earlier copy, with a copy of the value.  The copy is made in
 * the given context, before the old one is freed, so the value may point into the old one.  A value
 * that is toasted stays so.
 */
static inline void
value_replace(const ValueType *value_type, Datum *kept, Datum value, MemoryContext context)
{
	if (!value_type->typbyval)
	{
		MemoryContext caller;

		Assert(context != NULL && DatumGetPointer(value) != NULL);
		caller = MemoryContextSwitchTo(context);
		value = datumCopy(value, false, value_type->typlen);
		MemoryContextSwitchTo(caller);
		value_release(value_type, kept);
	}
	*kept = value;
}

/*
 * The same, but detoasts the value, because it will be compared again and again.  That may leave
 * garbage in the current memory context.
 */
static inline void
value_replace_detoasted(const ValueType *value_type, Datum *kept, Datum value,
						MemoryContext context)
{
	if (value_type->typlen == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	value_replace(value_type, kept, value, context);
}

#endif /* TOPN_VALUE_TYPE_H */
