/*
 * partitioner.h
 *		Deals rows into partitions by a hash of their group keys.
 *
 * A partition holds whole groups, and is meant to be small enough to sort in
 * the processor's cache.
 */
#ifndef TOPN_PARTITIONER_H
#define TOPN_PARTITIONER_H

#include "sort/sorter.h"

#define MAX_PARTITIONS 1024

typedef struct Partitioner Partitioner;

/* How many partitions suit an input of about this size?  A power of two. */
extern int partition_count(double rows, int width, Size memory);

/*
 * Rows past the memory limit go to the file.  With all_to_file, all rows do,
 * for other processes to read.
 */
extern Partitioner *partitioner_create(const RowLayout *layout, const RowKeys *keys, int count,
									   Size memory, SpillFile *file, bool all_to_file);

extern void partitioner_add(Partitioner *partitioner, const Batch *batch);

/* Writes out what is still in memory, and gives the last chunk of each partition. */
extern void partitioner_flush(Partitioner *partitioner, ChunkPlace *last);

/* Adds a partition's rows to a sorter.  The partition stays as it is. */
extern void partitioner_load(const Partitioner *partitioner, int index, Sorter *sorter);

/* The same for a partition that was flushed to a file. */
extern void partition_load_file(File file, ChunkPlace last, Sorter *sorter);

/* The most memory that it has used. */
extern Size partitioner_memory(const Partitioner *partitioner);

#endif /* TOPN_PARTITIONER_H */
