/*
 * sorter.h
 *		Sorts any number of rows within a memory limit.
 *
 * Add rows, call sorter_finish(), and read them through one or more cursors.
 * After sorter_reset() the sorter takes new rows, in the memory it already has.
 */
#ifndef TOPN_SORTER_H
#define TOPN_SORTER_H

#include "sort/merge.h"
#include "values/usage.h"

typedef struct Sorter Sorter;

typedef struct SortCursor
{
	const SortItem *next;
	const SortItem *end;
	Merge *merge; /* NULL if the rows are in memory */
} SortCursor;

/* Leaves room for ncursors cursors at a time. */
extern Sorter *sorter_create(const RowLayout *layout, const RowKeys *keys, Size memory,
							 int ncursors);

/* Lets the sorter drop any row but the first of its group, and add their number to *dropped. */
extern void sorter_keep_first_only(Sorter *sorter, int64 *dropped);

/* Gives memory for rows, which must be added before the next call. */
extern void *sorter_reserve(Sorter *sorter, Size size);

/* Adds adjacent rows.  Unless reserved, they must stay in place until the reset. */
extern void sorter_add_rows(Sorter *sorter, const char *rows, Size size);

extern void sorter_add_batch(Sorter *sorter, const Batch *batch);
/* Has it so few rows that a sort would be mostly overhead? */
extern bool sorter_is_nearly_empty(const Sorter *sorter);

extern void sorter_finish(Sorter *sorter);
extern SortCursor sorter_open(Sorter *sorter);
extern void sorter_close_cursors(Sorter *sorter);
extern void sorter_reset(Sorter *sorter);

/* The most that it has used at any time. */
extern Usage sorter_usage(const Sorter *sorter);

/* Resets the sorter and closes its file. */
extern void sorter_release(Sorter *sorter);

/* The row is valid until the next call.  It is NULL at the end. */
static inline SortItem
sort_cursor_next(SortCursor *cursor)
{
	if (likely(cursor->next != cursor->end))
	{
		if (cursor->end - cursor->next > 8)
			__builtin_prefetch(cursor->next[8].row);
		return *cursor->next++;
	}
	if (cursor->merge != NULL)
		return merge_next(cursor->merge);
	return (SortItem){.change = CHANGE_FIRST_ROW, .row = NULL};
}

#endif /* TOPN_SORTER_H */
