/*
 * session_end.h
 *		Looks ahead for the end of a session.
 *
 * Only the first row of the next session shows where one has ended, so a SessionState runs ahead of
 * the current row.  The first row of each session sends it on, and the others reuse the answer.
 */
#ifndef TOPN_SESSION_END_H
#define TOPN_SESSION_END_H

#include "window/session.h"

/* Gives the arguments of a row at or after the current one.  Returns false past the partition. */
typedef bool (*ReadSessionArgs)(void *reader, int64 row, NullableDatum *args);

typedef struct SessionLookahead
{
	SessionState session;
	int64 next_row;	   /* the first row that the SessionState has not seen */
	int64 end_row;	   /* the first row after the current row's session */
	NullableDatum end; /* the time at which that session ends */
	MemoryContext row_context;
} SessionLookahead;

/* The caller has done session_init().  Allocates in the current memory context. */
extern void session_lookahead_init(SessionLookahead *ahead);

extern void session_lookahead_search(SessionLookahead *ahead, ReadSessionArgs read, void *reader);

/* Starts a partition, given the number of its first row. */
static inline void
session_lookahead_reset(SessionLookahead *ahead, int64 first_row)
{
	session_reset(&ahead->session);
	ahead->next_row = ahead->end_row = first_row;
}

/* The result of session_end() for a row.  To be called for each row of the partition in turn. */
static inline NullableDatum
session_lookahead_end(SessionLookahead *ahead, int64 row, bool ts_is_null, ReadSessionArgs read,
					  void *reader)
{
	if (ts_is_null)
	{
		/* Before the first session nothing has looked ahead, so step past the row here. */
		ahead->next_row += row == ahead->next_row;
		return (NullableDatum){.isnull = true};
	}
	if (row >= ahead->end_row)
		session_lookahead_search(ahead, read, reader);
	return ahead->end;
}

#endif /* TOPN_SESSION_END_H */
