/*
 * session_end.c
 *		The search for the end of a session, for WindowAgg and GroupSort alike.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "window/session_end.h"

void
session_lookahead_init(SessionLookahead *ahead)
{
	ahead->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "session_end row", ALLOCSET_SMALL_SIZES);
}

/*
 * Finds the end of the session that the current row opens, by applying the rule to the rows ahead
 * until one opens another session or the partition ends.
 *
 * The search before this one stopped just after the current row, so the SessionState is already in
 * the session that we want.  Only in a partition's first search has it seen no row, and its id is
 * zero.  Each search goes on where the last stopped, so no row is read twice.
 */
void
session_lookahead_search(SessionLookahead *ahead, ReadSessionArgs read, void *reader)
{
	SessionState *session = &ahead->session;
	int64 id = Max(session->id, 1);
	MemoryContext caller = MemoryContextSwitchTo(ahead->row_context);
	NullableDatum args[NUM_SESSION_ARGS];

	while (session->id <= id && read(reader, ahead->next_row, args))
	{
		CHECK_FOR_INTERRUPTS();
		session_advance(session, args);
		ahead->next_row++;
		if (!ahead->row_context->isReset)
			MemoryContextReset(ahead->row_context);
	}
	MemoryContextSwitchTo(caller);

	if (session->id > id)
	{
		Assert(session->id == id + 1 && session->row_number == 1);
		ahead->end_row = ahead->next_row - 1;
		ahead->end = (NullableDatum){.value = session->previous_end};
	}
	else
	{
		/* A volatile ts may have been null on every row that the SessionState saw. */
		ahead->end_row = PG_INT64_MAX;
		ahead->end = (NullableDatum){.value = session->last, .isnull = session->id == 0};
	}
}
