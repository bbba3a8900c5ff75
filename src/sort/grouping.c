/*
 * grouping.c
 *		Groups the rows of one bucket through a hash table.
 *
 *		row			0	1	2	3	4
 *		word		b	a	b	c	a
 *		leader		0	1	0	3	1
 *		arranged	0	2	1	4	3
 *
 * In a dedupe, about every other row opens a group or is its best so far.  So none of these loops
 * branches on that.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "sort/grouping.h"

#define NO_LEADER PG_UINT32_MAX

void
grouping_find_leaders(Grouping *grouping, void *scratch)
{
	const Size count = grouping->count;
	const uint64 *words = grouping->words;
	const int bits = pg_leftmost_one_pos64(count * sizeof(RadixItem) / sizeof(uint32));
	const uint32 mask = ((uint32) 1 << bits) - 1;
	uint32 *leaders = grouping->leaders;
	uint32 *places = scratch;
	Size ngroups = 0;

	memset(places, 0xFF, sizeof(uint32) << bits);
	for (uint32 row = 0; row < count; row++)
	{
		/* The bucket was chosen by key_mix() of the word, so that alone would not spread them. */
		uint32 place = key_mix(key_mix(words[row])) >> (64 - bits);
		uint32 leader;

		/* An empty place makes the row its own leader. */
		while (unlikely(words[leader = Min(places[place], row)] != words[row]))
			place = (place + 1) & mask;
		places[place] = leaders[row] = leader;
		ngroups += leader == row;
	}
	grouping->ngroups = ngroups;
}

void
grouping_keep_least(Grouping *grouping, uint64 *scratch)
{
	const Size count = grouping->count;
	const uint64 *ranks = scratch;
	uint64 *least = memcpy(scratch + count, ranks, count * sizeof(uint64));
	uint32 *leaders = grouping->leaders;
	Size nkept = 0;

	for (Size row = 0; row < count; row++)
		least[leaders[row]] = Min(least[leaders[row]], ranks[row]);
	for (Size row = 0; row < count; row++)
	{
		bool is_kept = ranks[row] == least[leaders[row]];

		leaders[row] |= (uint32) is_kept - 1;
		nkept += is_kept;
	}
	grouping->nkept = nkept;
}

Size
grouping_arrange(Grouping *grouping, RadixItem *items)
{
	const Size count = grouping->count;
	const uint64 *words = grouping->words;
	const uint32 *leaders = grouping->leaders;
	uint32 *tallies = grouping->tallies;
	uint32 next = 0;

	/* With one row left of each group, any order will do. */
	if (grouping->nkept == grouping->ngroups)
	{
		for (uint32 row = 0; row < count; row++)
		{
			items[next] = (RadixItem){words[row], row};
			next += leaders[row] != NO_LEADER;
		}
		return next;
	}

	memset(tallies, 0, count * sizeof(uint32));
	for (uint32 row = 0; row < count; row++)
		if (leaders[row] != NO_LEADER)
			tallies[leaders[row]]++;
	for (uint32 row = 0; row < count; row++)
	{
		next += tallies[row];
		tallies[row] = next - tallies[row];
	}
	for (uint32 row = 0; row < count; row++)
		if (leaders[row] != NO_LEADER)
			items[tallies[leaders[row]]++] = (RadixItem){words[row], row};
	return next;
}
