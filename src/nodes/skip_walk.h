/*
 * skip_walk.h
 *		Visits the groups of a B-tree, one after the other.
 */
#ifndef TOPN_SKIP_WALK_H
#define TOPN_SKIP_WALK_H

#include "scan/index_cursor.h"

/* What a GroupSkip has done, so that it knows when to give up. */
typedef struct SkipWork
{
	int64 descents;
	int64 entries;
	int64 fetches;
} SkipWork;

typedef struct GroupWalk
{
	/* If the scan's conditions fix all group columns, each pass is a group, and this is NULL. */
	IndexCursor *cursor;

	/* With a cursor: the current group, and its first entry until the cursor moves */
	IndexEntry group;
	const IndexEntry *first;

	/* private */
	SteeredScan *scan;
	int ngroup;
	ScanDirection direction;
	SkipWork *work;
	IndexRange range;
	IndexEntry sought; /* what the range's scan keys point to */
	bool in_group;
	const IndexEntry *ahead; /* the first entry of the next group, if the cursor is on it */
	bool is_stepping;
	int groups_until_stepping;
	int step_pause;
} GroupWalk;

/* The first ngroup columns make a group.  The cursor's entries have ncolumns columns. */
extern void group_walk_init(GroupWalk *walk, SteeredScan *scan, int ngroup, int ncolumns,
							ScanDirection direction, SkipWork *work);
extern void group_walk_start(GroupWalk *walk);

/*
 * Returns false if there is no other group.  One that it finds may have no visible row.  The cursor
 * may get this limit, as in index_cursor_seek().
 */
extern bool group_walk_next_group(GroupWalk *walk, int limit);

/* Moves the cursor to the next entry of the current group.  Returns NULL if there is none. */
extern const IndexEntry *group_walk_next_entry(GroupWalk *walk);

#endif /* TOPN_SKIP_WALK_H */
