/*
 * pruner.h
 *		Drops the rows that cannot be among the best N of their group.
 */
#ifndef TOPN_PRUNER_H
#define TOPN_PRUNER_H

#include "scan/reader.h"
#include "values/key_list.h"
#include "values/usage.h"
#include "window/ranking.h"

#define UNBOUNDED PG_INT64_MAX

typedef struct PrunerSpec
{
	KeyListSpec keys;
	Ranking ranking;

	/* Gives N, or UNBOUNDED.  It is called only once there is a row. */
	int64 (*bound)(void *arg);
	void *bound_arg;

	/* Must each row get one more column, with the number of input rows that it stands for? */
	bool weighs;

	double expected_groups;
	Size memory;
} PrunerSpec;

typedef struct Pruner Pruner;

/* Those of ncolumns columns that a pruner's reader should load late. */
extern Bitmapset *pruner_late_columns(const KeyListSpec *keys, Ranking ranking, int ncolumns);

extern Pruner *pruner_create(const PrunerSpec *spec, Reader *reader, Usage *usage);

/* To be called before the first rows, and after each rescan. */
extern void pruner_start(Pruner *pruner);

/* Gives the rows that it keeps, in no order, and then NULL. */
extern const Batch *pruner_next(Pruner *pruner);

/* Will the next batch come without reading more input? */
extern bool pruner_is_draining(const Pruner *pruner);

#endif /* TOPN_PRUNER_H */
