/*
 * position.h
 *		Where a row lies in its table, which settles ties.
 *
 * A position is an int8 made of the number of the row's partition, its page, and its line in that
 * page.  An update that changes no indexed column puts the new version on another line of the same
 * page, but leaves the indexes pointing to the old line.  We use that old line, the root of the HOT
 * chain, so that a scan of the table and a scan of an index agree.
 */
#ifndef TOPN_POSITION_H
#define TOPN_POSITION_H

#include "access/htup_details.h"
#include "nodes/execnodes.h"

#define POSITION_LINE_BITS 11
#define POSITION_TABLE_SHIFT (POSITION_LINE_BITS + 32)
#define MAX_POSITION_TABLES (1 << 20)

StaticAssertDecl(MaxHeapTuplesPerPage < (1 << POSITION_LINE_BITS), "a line must fit its bits");

static inline uint64
make_position(int table, BlockNumber block, OffsetNumber line)
{
	return (uint64) table << POSITION_TABLE_SHIFT | (uint64) block << POSITION_LINE_BITS | line;
}

static inline int
position_table(uint64 position)
{
	return (int) (position >> POSITION_TABLE_SHIFT);
}

static inline uint64
tid_position(int table, const ItemPointerData *tid)
{
	return make_position(table, ItemPointerGetBlockNumberNoCheck(tid),
						 ItemPointerGetOffsetNumberNoCheck(tid));
}

typedef struct PositionFinder
{
	const List *tables; /* the OIDs of all the partitions, in order */
	int table;			/* the one asked for last */

	/* The roots of the HOT chains of one page */
	uint64 mapped_page;
	OffsetNumber *roots;
	MemoryContext context;
} PositionFinder;

extern PositionFinder *position_finder_create(const List *tables);

extern int table_number(PositionFinder *finder, Relation table);

/* The position of a visible tuple, which lies on some line of a pinned page. */
extern uint64 tuple_position(PositionFinder *finder, int table, Buffer buffer,
							 const HeapTupleHeaderData *tuple, OffsetNumber line);

/* The position of the row that a scan of heap tables has just returned. */
extern uint64 current_position(PositionFinder *finder, PlanState *node);

/* Fetches rows again by their positions. */
typedef struct RowFetcher RowFetcher;

/* Returns NULL unless the node is a sequential scan, or an Append of such. */
extern RowFetcher *row_fetcher_create(PlanState *node, const List *tables);

/* Gives a row as the node would have.  Its page stays pinned until the next, or the release. */
extern TupleTableSlot *row_fetcher_fetch(RowFetcher *fetcher, uint64 position);
extern void row_fetcher_release(RowFetcher *fetcher);

#endif /* TOPN_POSITION_H */
