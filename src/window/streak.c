/*
 * streak.c
 *		Numbers the runs of equal values.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/typcache.h"

#include "window/streak.h"

void
streak_init(StreakState *streak, Oid type, Oid collation)
{
	*streak = (StreakState){.context = CurrentMemoryContext, .collation = collation};
	value_type_init(&streak->value_type, type);
	streak_reset(streak);
}

/*
 * Finds the "=" of the value's type.  This waits for the first value that is not null, because most
 * sessions leave split_on out and should not pay for it.
 */
static void
look_up_equality(StreakState *streak)
{
	TypeCacheEntry *entry =
		lookup_type_cache(getBaseType(streak->value_type.type), TYPECACHE_EQ_OPR_FINFO);

	if (!OidIsValid(entry->eq_opr_finfo.fn_oid))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_FUNCTION),
						errmsg("could not identify an equality operator for type %s",
							   format_type_be(streak->value_type.type)),
						errhint("Cast the value to a type that has one, such as text.")));

	fmgr_info_copy(&streak->equals, &entry->eq_opr_finfo, streak->context);
}

/*
 * Does a value continue the streak?  The same bits always do.  Different bits still may, as 0 and
 * -0 show, so then the type's operator decides.
 */
static bool
equals_kept_value(StreakState *streak, Datum value)
{
	Datum kept = streak->value.value;

	Assert(OidIsValid(streak->equals.fn_oid));

	if (streak->value_type.typbyval && value == kept)
		return true;
	return DatumGetBool(FunctionCall2Coll(&streak->equals, streak->collation, kept, value));
}

/*
 * Only the first value of a streak is copied, and the later ones are compared with that copy.  A
 * NULL sets just the flag: the old copy stays, and is freed when the next value replaces it.
 */
bool
streak_breaks(StreakState *streak, NullableDatum value)
{
	bool was_null = streak->value.isnull;

	streak->value.isnull = value.isnull;
	if (value.isnull)
		return !was_null;

	if (unlikely(!OidIsValid(streak->equals.fn_oid)))
		look_up_equality(streak);
	if (!was_null && equals_kept_value(streak, value.value))
		return false;

	value_replace_detoasted(&streak->value_type, &streak->value.value, value.value,
							streak->context);
	return true;
}
