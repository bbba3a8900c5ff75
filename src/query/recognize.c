/*
 * recognize.c
 *		Built-in functions have fixed OIDs.  Ours have fixed addresses.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/fmgroids.h"

#include "functions/functions.h"
#include "query/recognize.h"

static const struct
{
	PGFunction address;
	CallKind kind;
} our_functions[] = {
	{topn_is_first, CALL_IS_FIRST},			  {topn_is_top, CALL_IS_TOP},
	{topn_session_id, CALL_SESSION_ID},		  {topn_session_row_number, CALL_SESSION_ROW_NUMBER},
	{topn_session_start, CALL_SESSION_START}, {topn_session_end, CALL_SESSION_END},
	{topn_streak_id, CALL_STREAK_ID},
};

PGFunction
implementation_of(Oid function)
{
	FmgrInfo info;

	if (function < FirstNormalObjectId)
		return NULL;
	fmgr_info(function, &info);
	return info.fn_addr;
}

int
lag_offset(const WindowFunc *call)
{
	const Const *offset;

	if (call->winfnoid == F_LAG_ANYELEMENT)
		return 1;
	if (call->winfnoid != F_LAG_ANYELEMENT_INT4 &&
		call->winfnoid != F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE)
		return -1;
	offset = lsecond(call->args);
	return IsA(offset, Const) && !offset->constisnull ? DatumGetInt32(offset->constvalue) : -1;
}

CallKind
call_kind(const WindowFunc *call)
{
	PGFunction address;

	if (call->winfnoid == F_ROW_NUMBER)
		return CALL_ROW_NUMBER;
	if (call->winfnoid == F_RANK_)
		return CALL_RANK;
	if (call->winfnoid == F_DENSE_RANK_)
		return CALL_DENSE_RANK;
	if (lag_offset(call) == 1)
		return CALL_LAG;

	address = call->winagg ? NULL : implementation_of(call->winfnoid);
	for (Size i = 0; i < lengthof(our_functions); i++)
		if (address == our_functions[i].address)
			return our_functions[i].kind;
	return CALL_OTHER;
}
