/*
 * exchange.h
 *		Hands out buckets, among the processes of a parallel query or to a single one.
 *
 * Each process fills buckets from its share of the input.  When all have finished, each claims
 * whole buckets, and reads what every process has put in them.  No process waits after it has
 * emitted a row, so none can deadlock on a full tuple queue, and any number of the planned workers
 * may turn up.
 */
#ifndef TOPN_EXCHANGE_H
#define TOPN_EXCHANGE_H

#include "sort/buckets.h"

/* The part in shared memory. */
typedef struct SharedExchange SharedExchange;

extern Size exchange_size(int nworkers, int nbuckets);
extern void exchange_initialize(SharedExchange *shared, dsm_segment *segment, int nworkers,
								int nbuckets);
extern void exchange_attach_worker(SharedExchange *shared);

/* Prepares for a rescan.  No process may be taking part. */
extern void exchange_reinitialize(SharedExchange *shared, dsa_area *area);

/* One process's part. */
typedef struct Exchange
{
	ChunkStore *store;
	int nbuckets;
	int nprocesses;
	bool input_is_open; /* false if the others had read it all before this process came */

	/* private */
	SharedExchange *shared; /* NULL if there are no others */
	ChunkPlace *chains;		/* by process, then by bucket */
	int next_bucket;
} Exchange;

/*
 * Takes part, alone if shared is NULL, and only then with nbuckets buckets.  If the input is open,
 * the caller must put its share in the store, set exchange_own_chains(), and call
 * exchange_publish().  The store keeps up to memory bytes out of files.
 */
extern Exchange *exchange_join(SharedExchange *shared, dsa_area *area, int nbuckets, Size memory,
							   Usage *usage);

/* The last chunk of each of this process's buckets. */
extern ChunkPlace *exchange_own_chains(Exchange *exchange);

/*
 * Waits for the others.  If there is just one bucket, its rows would all have to pass a Gather, so
 * the leader takes it if it is here.
 */
extern void exchange_publish(Exchange *exchange);

/* Returns a bucket that no other process will get, or -1 if none is left. */
extern int exchange_claim(Exchange *exchange);

/* The last chunk that a process has put in a bucket. */
static inline ChunkPlace
exchange_chain(const Exchange *exchange, int process, int bucket)
{
	return exchange->chains[(Size) process * exchange->nbuckets + bucket];
}

/* Frees the exchange.  What was published lasts as long as the shared memory. */
extern void exchange_leave(Exchange *exchange);

#endif /* TOPN_EXCHANGE_H */
