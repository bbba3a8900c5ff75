/*
 * ranking.h
 *		The three ways to number the rows of a group.
 *
 * For the values 90, 70, 70, 20, row_number gives 1, 2, 3, 4, rank gives 1, 2, 2, 4, and dense_rank
 * gives 1, 2, 2, 3.
 */
#ifndef TOPN_RANKING_H
#define TOPN_RANKING_H

/* For one N, each ranking admits all the rows that those before it admit. */
typedef enum Ranking
{
	RANKING_ROW_NUMBER,
	RANKING_RANK,
	RANKING_DENSE_RANK
} Ranking;

#define NUM_RANKINGS (RANKING_DENSE_RANK + 1)

/* The numbers of the current row.  All zero before the first row of a group. */
typedef struct Ranks
{
	int64 of[NUM_RANKINGS];
} Ranks;

/* Steps to the next row.  The first row of a group is never tied. */
static inline void
ranks_advance(Ranks *ranks, bool tied)
{
	Assert(!tied || ranks->of[RANKING_ROW_NUMBER] > 0);

	ranks->of[RANKING_ROW_NUMBER]++;
	ranks->of[RANKING_RANK] = tied ? ranks->of[RANKING_RANK] : ranks->of[RANKING_ROW_NUMBER];
	ranks->of[RANKING_DENSE_RANK] += !tied;

	Assert(ranks->of[RANKING_DENSE_RANK] <= ranks->of[RANKING_RANK]);
	Assert(ranks->of[RANKING_RANK] <= ranks->of[RANKING_ROW_NUMBER]);
}

extern const char *ranking_name(Ranking ranking);

/* Finds a ranking by its name, a text value, in any letter case. */
extern bool ranking_lookup(Datum name, Ranking *ranking);

/* The arguments of is_top(), in order. */
typedef enum IsTopArg
{
	IS_TOP_ARG_N,
	IS_TOP_ARG_RANKING
} IsTopArg;

#define NUM_IS_TOP_ARGS (IS_TOP_ARG_RANKING + 1)

/* The result of is_top() for the current row.  Raises the errors for bad arguments. */
extern NullableDatum ranks_is_top(const Ranks *ranks, const NullableDatum *args);

#endif /* TOPN_RANKING_H */
