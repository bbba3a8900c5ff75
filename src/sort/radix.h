/*
 * radix.h
 *		Sorts rows in memory, one key at a time.
 */
#ifndef TOPN_RADIX_H
#define TOPN_RADIX_H

#include "values/row_keys.h"

typedef struct SortItem
{
	union
	{
		uint64 word;  /* during the sort */
		int64 change; /* after it: the first key on which the row differs from the one before */
	};
	const Row *row;
} SortItem;

/* The change of the first row.  A row that ties on all keys has their number. */
#define CHANGE_FIRST_ROW (-1)

/* The bytes of scratch space that sorting count items takes. */
extern Size radix_scratch_size(Size count);

/* With first_only, keeps just the first row of each group.  Returns the number kept. */
extern Size radix_sort(const RowKeys *keys, SortItem *items, Size count, bool first_only,
					   void *scratch);

#endif /* TOPN_RADIX_H */
