/*
 * merge.h
 *		Writes sorted runs to a file, and merges them.
 */
#ifndef TOPN_MERGE_H
#define TOPN_MERGE_H

#include "sort/radix.h"
#include "sort/spill.h"

typedef struct RunWriter
{
	SpillFile *file;
	const RowLayout *layout;
	Size chunk_size;
	ChunkPlace first;
	Chunk *chunk;
	Size capacity;
	Size largest_chunk;
} RunWriter;

/* Nothing else may write to the file until run_finish(). */
extern RunWriter run_begin(SpillFile *file, const RowLayout *layout, Size chunk_size);
extern void run_append(RunWriter *writer, const Row *row);
extern ChunkPlace run_finish(RunWriter *writer);

typedef struct Merge Merge;

/* Needs a chunk of memory for each run.  Everything is freed with the current context. */
extern Merge *merge_begin(File file, const ChunkPlace *runs, int nruns, const RowLayout *layout,
						  const RowKeys *keys);

/* The row is valid until the next call.  It is NULL at the end. */
extern SortItem merge_next(Merge *merge);

#endif /* TOPN_MERGE_H */
