/*
 * radix.h
 *		Sorts rows in memory, one key at a time.
 */
#ifndef TOPN_RADIX_H
#define TOPN_RADIX_H

#include "values/key_list.h"

/* Stands for a row while it is sorted. */
typedef struct RadixItem
{
	uint64 word;  /* of the key in hand */
	uint32 row;	  /* its index in the columns */
	int32 change; /* after the sort, as in Batch */
} RadixItem;

/* What sorting takes for each row: its item, and a spare one. */
#define RADIX_BYTES_PER_ROW (2 * sizeof(RadixItem))

/* The sort counts in 32 bits. */
#define RADIX_MAX_ROWS ((Size) PG_INT32_MAX)

/* The bytes of working space for count rows. */
extern Size radix_space_size(Size count);

/*
 * Sorts the rows of a store, and leaves their items at the start of space.  Unless per_group is
 * 0, it keeps just that many rows of each group.  Returns the number kept.
 */
extern Size radix_sort(const KeyList *keys, ColumnStore *store, int per_group, void *space);

#endif /* TOPN_RADIX_H */
