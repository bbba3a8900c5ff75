/*
 * catalog.c
 *		One entry for each window function.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/fmgroids.h"

#include "entry_points.h"
#include "window/call.h"

#define RANKING_FUNCTION(oid, which, sight, routine)                                               \
	{                                                                                              \
		.builtin = (oid), .reach = REACH_KEYS_BEFORE, .ties = (sight), .role = ROLE_RANKING,       \
		.ranking = (which), .never_falls = true, .fill = (routine)                                 \
	}
#define SIZED_FUNCTION(oid, sight, routine)                                                        \
	{                                                                                              \
		.builtin = (oid), .reach = REACH_ALL, .ties = (sight), .reads_others = true,               \
		.fill = (routine)                                                                          \
	}
#define OFFSET_FUNCTION(oid, how_far, routine)                                                     \
	{                                                                                              \
		.builtin = (oid), .reach = (how_far), .ties = TIES_SEEN, .skips_rows = true,               \
		.reads_others = true, .begin = (routine), .fill = fill_offset                              \
	}
#define FRAME_FUNCTION(oid, routine)                                                               \
	{                                                                                              \
		.builtin = (oid), .reach = REACH_FRAME, .ties = TIES_SEEN, .skips_rows = true,             \
		.fill = (routine)                                                                          \
	}
#define SESSION_FUNCTION(entry, sight, rises, routine)                                             \
	{                                                                                              \
		.address = (entry), .reach = REACH_BEFORE, .ties = (sight), .never_falls = (rises),        \
		.checks = CHECKS_SESSION, .begin = begin_session, .fill = (routine)                        \
	}

/* The first entry stands for all aggregates. */
static const WindowFunction functions[] = {
	{.reach = REACH_FRAME, .fill = fill_aggregate},

	RANKING_FUNCTION(F_ROW_NUMBER, RANKING_ROW_NUMBER, TIES_SEEN, fill_row_number),
	RANKING_FUNCTION(F_RANK_, RANKING_RANK, TIES_UNSEEN, fill_rank),
	RANKING_FUNCTION(F_DENSE_RANK_, RANKING_DENSE_RANK, TIES_UNSEEN, fill_rank),
	{.address = topn_is_first,
	 .reach = REACH_KEYS_BEFORE,
	 .ties = TIES_SEEN,
	 .role = ROLE_IS_FIRST,
	 .fill = fill_is_first},
	{.address = topn_is_top,
	 .reach = REACH_KEYS_BEFORE,
	 .ties = TIES_SEEN,
	 .role = ROLE_IS_TOP,
	 .checks = CHECKS_IS_TOP,
	 .fill = fill_is_top},
	{.address = topn_is_last,
	 .reach = REACH_ALL,
	 .ties = TIES_SEEN,
	 .role = ROLE_IS_LAST,
	 .reads_others = true,
	 .fill = fill_is_last},

	SIZED_FUNCTION(F_PERCENT_RANK_, TIES_UNSEEN, fill_percent_rank),
	SIZED_FUNCTION(F_CUME_DIST_, TIES_UNSEEN, fill_cume_dist),
	{.builtin = F_NTILE,
	 .reach = REACH_ALL,
	 .ties = TIES_SEEN,
	 .skips_rows = true,
	 .checks = CHECKS_COUNT,
	 .reads_others = true,
	 .fill = fill_ntile},

	OFFSET_FUNCTION(F_LAG_ANYELEMENT, REACH_OFFSET_BACK, begin_lag),
	OFFSET_FUNCTION(F_LAG_ANYELEMENT_INT4, REACH_OFFSET_BACK, begin_lag),
	OFFSET_FUNCTION(F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE, REACH_OFFSET_BACK, begin_lag),
	OFFSET_FUNCTION(F_LEAD_ANYELEMENT, REACH_ALL, begin_lead),
	OFFSET_FUNCTION(F_LEAD_ANYELEMENT_INT4, REACH_ALL, begin_lead),
	OFFSET_FUNCTION(F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE, REACH_ALL, begin_lead),
	FRAME_FUNCTION(F_FIRST_VALUE, fill_first_value),
	FRAME_FUNCTION(F_LAST_VALUE, fill_last_value),
	{.builtin = F_NTH_VALUE,
	 .reach = REACH_FRAME,
	 .ties = TIES_SEEN,
	 .skips_rows = true,
	 .checks = CHECKS_COUNT,
	 .reads_others = true,
	 .begin = begin_nth_value,
	 .fill = fill_nth_value},
	{.address = topn_forward_fill, .reach = REACH_BEFORE, .ties = TIES_SEEN, .fill = fill_forward},
	{.address = topn_backward_fill,
	 .reach = REACH_ALL,
	 .ties = TIES_SEEN,
	 .skips_rows = true,
	 .reads_others = true,
	 .fill = fill_backward},

	SESSION_FUNCTION(topn_session_id, TIES_SEEN_UNLESS_PLAIN, true, fill_session_id),
	SESSION_FUNCTION(topn_session_row_number, TIES_SEEN, false, fill_session_row_number),
	SESSION_FUNCTION(topn_session_start, TIES_SEEN_UNLESS_PLAIN, true, fill_session_start),
	{.address = topn_session_end,
	 .reach = REACH_ALL,
	 .ties = TIES_SEEN_UNLESS_PLAIN,
	 .checks = CHECKS_SESSION,
	 .reads_others = true,
	 .begin = begin_session_end,
	 .fill = fill_session_end},
	{.address = topn_streak_id,
	 .reach = REACH_BEFORE,
	 .ties = TIES_SEEN,
	 .never_falls = true,
	 .checks = CHECKS_EQUALITY,
	 .begin = begin_streak,
	 .fill = fill_streak_id},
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

const WindowFunction *
find_window_function(const WindowFunc *call)
{
	PGFunction address;

	if (call->winagg)
		return &functions[0];
	address = implementation_of(call->winfnoid);
	for (Size i = 1; i < lengthof(functions); i++)
		if (address != NULL ? functions[i].address == address
							: functions[i].builtin == call->winfnoid)
			return &functions[i];
	return NULL;
}

int
window_function_index(const WindowFunction *function)
{
	return (int) (function - functions);
}

const WindowFunction *
window_function_at(int index)
{
	Assert(index >= 0 && index < (int) lengthof(functions));
	return &functions[index];
}
