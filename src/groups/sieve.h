/*
 * sieve.h
 *		Drops most losing rows of many groups, in little memory.
 */
#ifndef TOPN_SIEVE_H
#define TOPN_SIEVE_H

#include "groups/group_table.h"

/* With fewer groups, their table stays in the cache by itself. */
#define SIEVE_MIN_GROUPS 16384

typedef struct Sieve Sieve;

/* Would ids that lie in a range of some width get a sieve? */
extern bool sieve_is_possible(double width, double groups, double bound, Size memory);

/*
 * Makes a sieve for groups and rows like those of a table.  Returns NULL if they allow none.  It
 * lies in the table's context, and pfree() frees it.
 */
extern Sieve *sieve_create(const GroupTable *table, const BestRule *rule, Size memory);

extern Size sieve_bytes(const Sieve *sieve);

/* Selects the rows that may be within the bound, and takes note of them. */
extern void sieve_select(Sieve *sieve, const uint64 *group_words, const uint64 *order_words,
						 int count, Selection *selection);

#endif /* TOPN_SIEVE_H */
