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

/* The rows of each group that a sort must keep. */
typedef struct GroupQuota
{
	int rows;		/* the first so many, or with 0 all */
	bool both_ends; /* the last too, and all that tie with either on the first order key */
} GroupQuota;

/* The bytes of working space for count rows. */
extern Size radix_space_size(Size count);

/*
 * Sorts the rows of a store, and leaves their items at the start of space.  It may drop
 * the rows outside the quota.  Unless groups_in_order, groups come in any order.  Returns the
 * number kept.
 */
extern Size radix_sort(const KeyList *keys, ColumnStore *store, GroupQuota quota,
					   bool groups_in_order, void *space);

#endif /* TOPN_RADIX_H */
