/*
 * exchange.c
 *		The barrier and the list of buckets of a parallel node.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "storage/barrier.h"
#include "utils/wait_event.h"

#include "sort/exchange.h"

#define PHASE_FILLING 0

struct SharedExchange
{
	SharedChunkStore store;
	Barrier barrier;
	pg_atomic_uint32 next_bucket;
	int nbuckets;
	ChunkPlace chains[FLEXIBLE_ARRAY_MEMBER];
};

static Size
chains_size(int nprocesses, int nbuckets)
{
	return sizeof(ChunkPlace) * nprocesses * nbuckets;
}

Size
exchange_size(int nworkers, int nbuckets)
{
	return offsetof(SharedExchange, chains) + chains_size(nworkers + 1, nbuckets);
}

static void
start_over(SharedExchange *shared)
{
	BarrierInit(&shared->barrier, 0);
	pg_atomic_init_u32(&shared->next_bucket, 0);
	memset(shared->chains, 0, chains_size(shared->store.nprocesses, shared->nbuckets));
}

void
exchange_initialize(SharedExchange *shared, dsm_segment *segment, int nworkers, int nbuckets)
{
	shared_chunk_store_initialize(&shared->store, segment, nworkers + 1);
	shared->nbuckets = nbuckets;
	start_over(shared);
}

void
exchange_attach_worker(SharedExchange *shared)
{
	shared_chunk_store_attach(&shared->store);
}

void
exchange_reinitialize(SharedExchange *shared, dsa_area *area)
{
	shared_chunk_store_clear(&shared->store, area);
	start_over(shared);
}

Exchange *
exchange_join(SharedExchange *shared, dsa_area *area, int nbuckets, Size memory, Usage *usage)
{
	Exchange *exchange = palloc(sizeof(Exchange));

	if (shared == NULL)
	{
		*exchange = (Exchange){chunk_store_create(memory, NULL, NULL, usage), nbuckets, 1, true,
							   .chains = palloc0(chains_size(1, nbuckets))};
		return exchange;
	}
	*exchange = (Exchange){chunk_store_create(memory, &shared->store, area, usage),
						   shared->nbuckets,
						   shared->store.nprocesses,
						   .shared = shared,
						   .chains = shared->chains,
						   .next_bucket = -1};
	exchange->input_is_open = BarrierAttach(&shared->barrier) == PHASE_FILLING;
	if (!exchange->input_is_open)
		BarrierDetach(&shared->barrier);
	return exchange;
}

ChunkPlace *
exchange_own_chains(Exchange *exchange)
{
	int process = exchange->shared != NULL ? ParallelWorkerNumber + 1 : 0;

	return &exchange->chains[(Size) process * exchange->nbuckets];
}

void
exchange_publish(Exchange *exchange)
{
	SharedExchange *shared = exchange->shared;

	Assert(exchange->input_is_open);
	if (shared == NULL)
		return;
	if (exchange->nbuckets == 1 && !IsParallelWorker())
		exchange->next_bucket = (int) pg_atomic_fetch_add_u32(&shared->next_bucket, 1);
	BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
	BarrierDetach(&shared->barrier);
}

/* With other processes, next_bucket is one that has been claimed in advance, or -1. */
int
exchange_claim(Exchange *exchange)
{
	int bucket = exchange->next_bucket;

	if (exchange->shared == NULL)
		exchange->next_bucket += bucket < exchange->nbuckets;
	else if (bucket >= 0)
		exchange->next_bucket = -1;
	else
		bucket = (int) pg_atomic_fetch_add_u32(&exchange->shared->next_bucket, 1);
	return bucket < exchange->nbuckets ? bucket : -1;
}

void
exchange_leave(Exchange *exchange)
{
	chunk_store_close(exchange->store);
	if (exchange->shared == NULL)
		pfree(exchange->chains);
	pfree(exchange);
}
