/*
 * streak.c
 *		Numbers the runs of equal values.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/typcache.h"

#include "window/streak.h"

void
streak_init(Streak *streak, Oid type, Oid collation)
{
	*streak = (Streak){.context = CurrentMemoryContext, .collation = collation};
	keeper_init(&streak->keeper, type);
	streak_reset(streak);
}

static void
look_up_equality(Streak *streak)
{
	TypeCacheEntry *entry =
		lookup_type_cache(getBaseType(streak->keeper.type), TYPECACHE_EQ_OPR_FINFO);

	if (!OidIsValid(entry->eq_opr_finfo.fn_oid))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_FUNCTION),
						errmsg("could not identify an equality operator for type %s",
							   format_type_be(streak->keeper.type)),
						errhint("Cast the value to a type that has one, such as text.")));

	fmgr_info_copy(&streak->equals, &entry->eq_opr_finfo, streak->context);
}

static bool
equals_kept_value(Streak *streak, Datum value)
{
	Datum kept = streak->value.value;

	if (streak->keeper.typbyval && value == kept)
		return true;
	return DatumGetBool(FunctionCall2Coll(&streak->equals, streak->collation, kept, value));
}

bool
streak_breaks(Streak *streak, NullableDatum value)
{
	bool was_null = streak->value.isnull;

	streak->value.isnull = value.isnull;
	if (value.isnull)
		return !was_null;

	if (unlikely(!OidIsValid(streak->equals.fn_oid)))
		look_up_equality(streak);
	if (!was_null && equals_kept_value(streak, value.value))
		return false;

	keeper_replace_detoasted(&streak->keeper, &streak->value.value, value.value, streak->context);
	return true;
}
