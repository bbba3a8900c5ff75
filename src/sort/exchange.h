/*
 * exchange.h
 *		Lets the processes of a parallel query swap partitions.
 *
 * Each process partitions its share of the input into a file of its own.  When
 * all have finished, each claims whole partitions and reads them from every
 * file.  No process waits after it has emitted a row, so none can deadlock on a
 * full tuple queue, and any number of the planned workers may turn up.
 */
#ifndef TOPN_EXCHANGE_H
#define TOPN_EXCHANGE_H

#include "storage/dsm.h"

#include "sort/partitioner.h"

/* The part in shared memory. */
typedef struct SharedExchange SharedExchange;

/* One process's part. */
typedef struct Exchange Exchange;

extern Size exchange_size(int nworkers, int npartitions);
extern void exchange_initialize(SharedExchange *shared, dsm_segment *segment, int nworkers,
								int npartitions);

extern void exchange_attach_worker(SharedExchange *shared);

/* Prepares for a rescan.  No process may be taking part. */
extern void exchange_reinitialize(SharedExchange *shared);

extern int exchange_partition_count(const SharedExchange *shared);

/*
 * Takes part.  If *input_is_open, the caller must partition its share of the
 * input into exchange_file(), and then call exchange_publish().  Otherwise the
 * others have read it all.
 */
extern Exchange *exchange_join(SharedExchange *shared, bool *input_is_open);
extern SpillFile *exchange_file(Exchange *exchange);

/* Waits for the others.  partitioner is NULL if this process had no rows. */
extern void exchange_publish(Exchange *exchange, Partitioner *partitioner);

/* Claims a partition and adds its rows to a sorter.  Returns false if none is left. */
extern bool exchange_load_next(Exchange *exchange, Sorter *sorter);

/* Closes the files.  They are deleted with the shared memory. */
extern void exchange_leave(Exchange *exchange);

#endif /* TOPN_EXCHANGE_H */
