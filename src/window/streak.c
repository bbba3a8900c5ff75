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

static bool
equals_kept_value(StreakState *streak, Datum value)
{
	Datum kept = streak->value.value;

	if (streak->value_type.typbyval && value == kept)
		return true;
	return DatumGetBool(FunctionCall2Coll(&streak->equals, streak->collation, kept, value));
}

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
