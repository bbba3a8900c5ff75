/*
 * batch_call.c
 *		Loops over a function, without the function where that pays.
 *
 * Comparisons, the difference of two times and date_trunc() stand in nearly every query that finds
 * sessions or groups by time, and cost more than all our other work on a row.  They have loops of
 * their own.  Such a loop computes the plain cases only, and calls the real function for any other
 * row, so errors and special values stay the server's business.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "pgtime.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "values/batch_call.h"
#include "values/key.h"

/* With fewer rows than this, looking for a loop of its own costs a function more than it saves. */
#define MIN_ROWS_TO_SPECIALIZE 64

typedef void (*CallLoop)(BatchCall *call, const Column *args, int count, Column result,
						 Arena *arena);

struct BatchCall
{
	Expr *expr;
	List *args;
	FmgrInfo function;
	FunctionCallInfo fcinfo;
	ColumnType result_type;
	MemoryContext scratch; /* for what the function allocates; created on first use */
	CallLoop loop;
	int rows_until_specializing;

	/* Comparisons */
	bool outcomes[3]; /* the result if the left side is less, equal and greater */
	int lengths[2];	  /* of two integers */
	bool right_is_constant;
	Key key;

	int64 unit; /* of date_trunc(), in microseconds */
};

static inline NullableDatum
call_once(BatchCall *call, const Column *args, int row, Arena *arena)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	NullableDatum result;

	for (int a = 0; a < fcinfo->nargs; a++)
		fcinfo->args[a].value = args[a].values[row];
	fcinfo->isnull = false;
	result.value = FunctionCallInvoke(fcinfo);
	result.isnull = fcinfo->isnull;
	result = arena_keep(arena, call->result_type, result);

	/* The function may have detoasted something large. */
	if (!call->scratch->isReset)
	{
		MemoryContextReset(call->scratch);
		CHECK_FOR_INTERRUPTS();
	}
	return result;
}

static void
call_for_each_row(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	for (int i = 0; i < count; i++)
		if (!result.isnull[i])
			column_set(result, i, call_once(call, args, i, arena));
}

/* Window functions such as first_value() give a whole group the very same value. */
static void
call_for_each_run(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	NullableDatum value = NULL_VALUE;
	int computed = -1;

	for (int i = 0; i < count; i++)
	{
		if (result.isnull[i])
			continue;
		if (computed < 0 || args[0].values[i] != args[0].values[computed])
			value = call_once(call, args, computed = i, arena);
		column_set(result, i, value);
	}
}

static void
compare_integers(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	const int left_length = call->lengths[0];
	const int right_length = call->lengths[1];

	for (int i = 0; i < count; i++)
	{
		int64 left = signed_value(args[0].values[i], left_length);
		int64 right = signed_value(args[1].values[i], right_length);

		result.values[i] = BoolGetDatum(call->outcomes[1 + (left > right) - (left < right)]);
	}
}

static void
compare_words(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	const int right_step = !call->right_is_constant;
	uint64 left[BATCH_ROWS];
	uint64 right[BATCH_ROWS];

	key_words(&call->key, args[0].values, result.isnull, count, left);
	if (call->right_is_constant)
		key_words(&call->key, args[1].values, args[1].isnull, 1, right);
	else
		key_words(&call->key, args[1].values, result.isnull, count, right);
	for (int i = 0; i < count; i++)
	{
		int order = key_compare_words(left[i], right[i * right_step]);

		result.values[i] = BoolGetDatum(call->outcomes[1 + order]);
		if (order == 0 && !result.isnull[i] && !key_word_is_exact(&call->key, left[i]))
			column_set(result, i, call_once(call, args, i, arena));
	}
}

static void
subtract_timestamps(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	Interval *spans = arena_allocate(arena, count * sizeof(Interval));

	for (int i = 0; i < count; i++)
	{
		Timestamp left = DatumGetTimestamp(args[0].values[i]);
		Timestamp right = DatumGetTimestamp(args[1].values[i]);
		int64 length;
		bool special = pg_sub_s64_overflow(left, right, &length) | TIMESTAMP_NOT_FINITE(left) |
					   TIMESTAMP_NOT_FINITE(right);

		spans[i] = (Interval){length % USECS_PER_DAY, (int32) (length / USECS_PER_DAY), 0};
		result.values[i] = IntervalPGetDatum(&spans[i]);
		if (unlikely(special) && !result.isnull[i])
			column_set(result, i, call_once(call, args, i, arena));
	}
}

/* Callers pass a constant unit, which spares a division. */
static pg_attribute_always_inline void
truncate_to_unit(BatchCall *call, const Column *args, int count, Column result, Arena *arena,
				 int64 unit)
{
	const pg_time_t epoch = (pg_time_t) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
	const int64 plain_range = USECS_PER_DAY * 365 * 1000;
	long offset = 0;
	bool zone_varies = call->function.fn_oid == F_DATE_TRUNC_TEXT_TIMESTAMPTZ &&
					   !pg_get_timezone_offset(session_timezone, &offset);

	/* Midnight may have another offset from UTC than the time itself.  An hour keeps its own. */
	if (zone_varies && unit == USECS_PER_DAY)
	{
		call_for_each_row(call, args, count, result, arena);
		return;
	}
	for (int i = 0; i < count; i++)
	{
		int64 time = DatumGetTimestamp(args[1].values[i]);

		if (result.isnull[i])
			continue;
		if (unlikely(time <= -plain_range || time >= plain_range))
		{
			column_set(result, i, call_once(call, args, i, arena));
			continue;
		}
		if (zone_varies)
		{
			pg_time_t second =
				epoch + (time + plain_range) / USECS_PER_SEC - plain_range / USECS_PER_SEC;

			offset = pg_localtime(&second, session_timezone)->tm_gmtoff;
		}
		result.values[i] =
			TimestampGetDatum(time - (time + offset * USECS_PER_SEC + 2 * plain_range) % unit);
	}
}

static void
truncate_timestamps(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	if (call->unit == USECS_PER_MINUTE)
		truncate_to_unit(call, args, count, result, arena, USECS_PER_MINUTE);
	else if (call->unit == USECS_PER_HOUR)
		truncate_to_unit(call, args, count, result, arena, USECS_PER_HOUR);
	else
		truncate_to_unit(call, args, count, result, arena, USECS_PER_DAY);
}

static CallLoop
choose_truncation(BatchCall *call)
{
	const Const *unit = linitial(call->args);
	const char *name =
		IsA(unit, Const) && !unit->constisnull ? TextDatumGetCString(unit->constvalue) : "";

	call->unit = pg_strcasecmp(name, "minute") == 0 ? USECS_PER_MINUTE
				 : pg_strcasecmp(name, "hour") == 0 ? USECS_PER_HOUR
				 : pg_strcasecmp(name, "day") == 0	? USECS_PER_DAY
													: 0;
	return call->unit != 0 ? truncate_timestamps : call_for_each_row;
}

static CallLoop
choose_comparison(BatchCall *call, const OpExpr *expr)
{
	Oid left;
	Oid right;
	TypeCacheEntry *type;
	int strategy;
	bool negated;

	op_input_types(expr->opno, &left, &right);
	type = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_LT_OPR);
	strategy = get_op_opfamily_strategy(expr->opno, type->btree_opf);

	/* "<>" is not in the family, but its negator is. */
	negated =
		get_op_opfamily_strategy(get_negator(expr->opno), type->btree_opf) == BTEqualStrategyNumber;
	if (strategy == InvalidStrategy && !negated)
		return call_for_each_row;
	call->outcomes[0] = negated || strategy < BTEqualStrategyNumber;
	call->outcomes[1] =
		strategy >= BTLessEqualStrategyNumber && strategy <= BTGreaterEqualStrategyNumber;
	call->outcomes[2] = negated || strategy > BTEqualStrategyNumber;

	if (type->btree_opf == INTEGER_BTREE_FAM_OID)
	{
		call->lengths[0] = get_typlen(left);
		call->lengths[1] = get_typlen(right);
		return compare_integers;
	}
	if (left != right || !OidIsValid(type->lt_opr) || type->typtype != TYPTYPE_BASE ||
		(OidIsValid(type->typcollation) && !OidIsValid(expr->inputcollid)))
		return call_for_each_row;
	if (negated || strategy == BTEqualStrategyNumber)
		key_init_equality(&call->key, type->lt_opr, InvalidOid, expr->inputcollid);
	else
		key_init_order(&call->key, type->lt_opr, expr->inputcollid, false);
	call->right_is_constant = IsA(lsecond(call->args), Const);
	return call->key.kind != KEY_OPAQUE ? compare_words : call_for_each_row;
}

static CallLoop
choose_loop(BatchCall *call)
{
	switch (call->function.fn_oid)
	{
		case F_TIMESTAMP_MI:
		case F_TIMESTAMPTZ_MI:
			return subtract_timestamps;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
			return choose_truncation(call);
		default:
			if (list_length(call->args) == 1 &&
				func_volatile(call->function.fn_oid) == PROVOLATILE_IMMUTABLE)
				return call_for_each_run;
			return IsA(call->expr, OpExpr) && list_length(call->args) == 2 &&
						   exprType((Node *) call->expr) == BOOLOID
					   ? choose_comparison(call, (OpExpr *) call->expr)
					   : call_for_each_row;
	}
}

void
check_execute_privilege(Oid function, Oid role, ObjectType kind)
{
	AclResult permission = function_aclcheck(function, role, ACL_EXECUTE);

	if (permission != ACLCHECK_OK)
		aclcheck_error(permission, kind, get_func_name(function));
	InvokeFunctionExecuteHook(function);
}

BatchCall *
batch_call_create(Expr *expr, List **args)
{
	BatchCall *call;
	Oid function;

	if (!IsA(expr, FuncExpr) && !IsA(expr, OpExpr))
		return NULL;
	function = IsA(expr, FuncExpr) ? ((FuncExpr *) expr)->funcid : ((OpExpr *) expr)->opfuncid;
	*args = IsA(expr, FuncExpr) ? ((FuncExpr *) expr)->args : ((OpExpr *) expr)->args;
	if (function >= FirstGenbkiObjectId || list_length(*args) > MAX_CALL_ARGS ||
		!func_strict(function))
		return NULL;

	check_execute_privilege(function, GetUserId(), OBJECT_FUNCTION);
	call = palloc0(sizeof(BatchCall));
	call->expr = expr;
	call->args = *args;
	fmgr_info(function, &call->function);
	fmgr_info_set_expr((Node *) expr, &call->function);
	call->fcinfo = palloc0(SizeForFunctionCallInfo(list_length(*args)));
	InitFunctionCallInfoData(*call->fcinfo, &call->function, list_length(*args),
							 exprInputCollation((Node *) expr), NULL, NULL);
	get_typlenbyval(exprType((Node *) expr), &call->result_type.typlen,
					&call->result_type.typbyval);
	call->loop = call_for_each_row;
	call->rows_until_specializing = MIN_ROWS_TO_SPECIALIZE;
	return call;
}

void
batch_call_run(BatchCall *call, const Column *args, int count, Column result, Arena *arena)
{
	MemoryContext caller = MemoryContextSwitchTo(call->function.fn_mcxt);

	if (call->scratch == NULL)
		call->scratch =
			AllocSetContextCreate(CurrentMemoryContext, "topn call", ALLOCSET_DEFAULT_SIZES);
	if (call->rows_until_specializing > 0 && (call->rows_until_specializing -= count) <= 0)
		call->loop = choose_loop(call);
	MemoryContextSwitchTo(call->scratch);
	call->loop(call, args, count, result, arena);
	MemoryContextSwitchTo(caller);
}
