/*
 * index_brake.c
 *		Keeps B-tree from reading the rest of a leaf page.
 *
 * When a scan comes to a page, B-tree tests and copies all its entries that match.  For the first
 * row of a large group that is most of the work.  But it stops at an entry that fails a condition
 * on the index's first column, since no later one could pass.  So we wrap such a condition in a
 * function that fails after some calls.  For "g > 5", which cannot end a forward scan, we add a
 * "g < ..." that is nothing but that function.
 *
 * The scan then seems to have ended.  The caller must find out whether it really has.
 */
#include "postgres.h"

#include "scan/index_brake.h"

static Datum
test_with_brake(PG_FUNCTION_ARGS)
{
	IndexBrake *brake = fcinfo->flinfo->fn_extra;

	if (brake->has_test && !DatumGetBool(FunctionCall2Coll(&brake->test, PG_GET_COLLATION(),
														   PG_GETARG_DATUM(0), PG_GETARG_DATUM(1))))
		PG_RETURN_BOOL(false);
	PG_RETURN_BOOL(--brake->tests_left >= 0);
}

/*
 * Is it "=" on each column but the last, with no column left out?  For any other keys, B-tree may
 * skip within the index by itself, and then relies on what the conditions mean.
 */
static bool
keys_make_one_range(const ScanKeyData *keys, int nkeys)
{
	AttrNumber nequal = 0;

	for (int i = 0; i < nkeys; i++)
	{
		if (keys[i].sk_attno > nequal + 1)
			return false;
		if (keys[i].sk_strategy == BTEqualStrategyNumber)
			nequal = keys[i].sk_attno;
	}
	return nkeys > 0;
}

static bool
ends_scan(const ScanKeyData *key, StrategyNumber ahead)
{
	return ahead == BTLessStrategyNumber ? key->sk_strategy <= BTEqualStrategyNumber
										 : key->sk_strategy >= BTEqualStrategyNumber;
}

int
index_brake_apply(IndexBrake *brake, ScanKey keys, int nkeys, StrategyNumber ahead, int entries)
{
	ScanKey braked = NULL;

	if (!keys_make_one_range(keys, nkeys))
		return 0;
	for (int i = 0; i < nkeys && keys[i].sk_attno == 1; i++)
	{
		if (keys[i].sk_flags & SK_ISNULL)
			return 0;
		braked = ends_scan(&keys[i], ahead) ? &keys[i] : braked;
	}

	/* B-tree also calls the function to compare the keys with one another, which must not fail. */
	brake->tests_left = entries + nkeys;
	brake->has_test = braked != NULL;
	if (braked == NULL)
	{
		braked = &keys[nkeys++];
		*braked = keys[0];
		braked->sk_strategy = ahead;
	}
	brake->test = braked->sk_func;
	braked->sk_func.fn_addr = test_with_brake;
	braked->sk_func.fn_extra = brake;
	return nkeys;
}
