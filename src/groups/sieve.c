/*
 * sieve.c
 *		A few bytes for each group, which tell roughly how good a row must be.
 *
 * A table of many groups misses the processor's cache, or does not fit in memory.  But if the
 * groups are ids that lie close together, an array with N bytes for each id is small.  A sample of
 * the order words divides them into 256 grades, and the bytes are the N best grades that the group
 * has had.  With N = 2, and grades that end at 9, 19, 29 and so on:
 *
 *		row's word		57		83		31		72		59
 *		its grade		5		8		3		7		5
 *		grades held		5		5 8		3 5		3 5		3 5
 *		row is			kept	kept	kept	dropped	kept
 *
 * A dropped row is worse than N rows that differ from each other, and so is past the bound of any
 * ranking.  A poor sample thus costs time, but never a row.
 */
#include "postgres.h"

#include "groups/sieve.h"

#define NUM_GRADES 256
#define WORST_GRADE (NUM_GRADES - 1)

/* Beyond these, a sieve is too slow to update, or misses the cache itself. */
#define MAX_BOUND 10
#define MAX_BYTES (4.0 * 1024 * 1024)

#define MAX_IDS_PER_GROUP 32
#define MAX_MEMORY_SHARE 0.25

/* The range of ids omits this part of a sample at each end, and is widened by twice as much. */
#define OUTLIER_DIVISOR 16

struct Sieve
{
	const KeyList *keys;
	uint64 first_id; /* as a word */
	uint64 nids;
	int bound;
	uint64 grade_ends[NUM_GRADES]; /* the greatest word of each */

	/* By id, worst first.  One more id stands for all other groups, and never gets a grade. */
	uint8 grades[FLEXIBLE_ARRAY_MEMBER];
};

bool
sieve_is_possible(double width, double groups, double bound, Size memory)
{
	return groups >= SIEVE_MIN_GROUPS && bound <= MAX_BOUND &&
		   width <= MAX_IDS_PER_GROUP * groups &&
		   width * bound <= Min(MAX_BYTES, MAX_MEMORY_SHARE * (double) memory);
}

Sieve *
sieve_create(const GroupTable *table, const BestRule *rule, Size memory)
{
	const int outliers = NUM_GRADES / OUTLIER_DIVISOR;
	const int64 bound = rule->ranking.bound;
	uint64 ids[NUM_GRADES];
	uint64 words[NUM_GRADES];
	uint64 width;
	uint64 margin;
	Sieve *sieve;

	for (uint32 i = 0; i < NUM_GRADES; i++)
	{
		const GroupEntry *entry = group_table_nth(table, i * (table->count / NUM_GRADES));

		ids[i] = entry->word;
		words[i] = bound == 1 ? entry->best.cutoff : bounded_heap_worst(entry->best.others)->word;
	}
	key_sort_words(ids, NUM_GRADES);
	key_sort_words(words, NUM_GRADES);
	width = ids[NUM_GRADES - 1 - outliers] - ids[outliers];
	margin = width / OUTLIER_DIVISOR * 2;
	if (words[0] == words[WORST_GRADE] || !sieve_is_possible((double) width + 2 * (double) margin,
															 table->count, (double) bound, memory))
		return NULL;

	width += 2 * margin;
	sieve = MemoryContextAlloc(table->context, offsetof(Sieve, grades) + (width + 1) * bound);
	*sieve = (Sieve){table->keys, ids[outliers] - margin, width, (int) bound};
	memcpy(sieve->grade_ends, words, sizeof(words));
	sieve->grade_ends[WORST_GRADE] = PG_UINT64_MAX;
	memset(sieve->grades, WORST_GRADE, (width + 1) * bound);
	return sieve;
}

Size
sieve_bytes(const Sieve *sieve)
{
	return sieve != NULL ? sieve->nids * sieve->bound : 0;
}

/* A binary search without branches. */
static inline uint8
grade_of(const Sieve *sieve, uint64 word)
{
	Size grade = 0;

#pragma GCC unroll 8
	for (Size step = NUM_GRADES / 2; step > 0; step /= 2)
		grade += step & -(Size) (sieve->grade_ends[grade + step - 1] < word);
	return grade;
}

/* Has a grade push out the worst of a group's, unless it is worse still or among them already. */
static inline void
hold_grade(uint8 *held, int bound, uint8 grade)
{
	bool is_held = false;

	for (int n = 1; n < bound; n++)
		is_held |= held[n] == grade;
	grade |= -(uint8) is_held;
	for (int n = 0; n + 1 < bound; n++)
		held[n] = Min(held[n], Max(held[n + 1], grade));
	held[bound - 1] = Min(held[bound - 1], grade);
}

void
sieve_select(Sieve *sieve, const uint64 *group_words, const uint64 *order_words, int count,
			 Selection *selection)
{
	const uint64 first_id = sieve->first_id;
	const uint64 nids = sieve->nids;
	const int bound = sieve->bound;
	uint8 grades[BATCH_ROWS];
	int selected = 0;

	for (int i = 0; i < count; i++)
		grades[i] = sieve->grades[Min(group_words[i] - first_id, nids) * bound];
	for (int i = 0; i < count; i++)
	{
		selection->rows[selected] = i;
		selected += order_words[i] <= sieve->grade_ends[grades[i]];
	}
	selection->count = selected;

	for (int s = 0; s < selected; s++)
		grades[s] = grade_of(sieve, order_words[selection->rows[s]]);
	for (int s = 0; s < selected; s++)
	{
		const uint64 word = group_words[selection->rows[s]];

		/* A word that several groups may share says nothing about any of them. */
		if (word - first_id < nids && group_word_is_exact(sieve->keys, word))
			hold_grade(&sieve->grades[(word - first_id) * bound], bound, grades[s]);
	}
}
