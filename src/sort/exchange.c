/*
 * exchange.c
 *		The shared files and the barrier of a parallel GroupSort.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/parallel.h"
#include "port/atomics.h"
#include "storage/barrier.h"
#include "storage/sharedfileset.h"
#include "utils/wait_event.h"

#include "sort/exchange.h"

#define PHASE_PARTITIONING 0

struct SharedExchange
{
	dsm_handle segment;
	SharedFileSet files;
	Barrier barrier;
	pg_atomic_uint32 next_partition;
	int nprocesses;
	int npartitions;
	ChunkPlace last[FLEXIBLE_ARRAY_MEMBER]; /* by process, then by partition */
};

struct Exchange
{
	SharedExchange *shared;
	SpillFile files[FLEXIBLE_ARRAY_MEMBER]; /* by process; opened on first use */
};

/* The leader is 0. */
static int
this_process(void)
{
	return ParallelWorkerNumber + 1;
}

static ChunkPlace *
last_chunks(SharedExchange *shared, int process)
{
	return &shared->last[(Size) process * shared->npartitions];
}

Size
exchange_size(int nworkers, int npartitions)
{
	return offsetof(SharedExchange, last) + sizeof(ChunkPlace) * (nworkers + 1) * npartitions;
}

static void
start_over(SharedExchange *shared)
{
	BarrierInit(&shared->barrier, 0);
	pg_atomic_init_u32(&shared->next_partition, 0);
	memset(shared->last, 0, sizeof(ChunkPlace) * shared->nprocesses * shared->npartitions);
}

void
exchange_initialize(SharedExchange *shared, dsm_segment *segment, int nworkers, int npartitions)
{
	SharedFileSetInit(&shared->files, segment);
	shared->segment = dsm_segment_handle(segment);
	shared->nprocesses = nworkers + 1;
	shared->npartitions = npartitions;
	start_over(shared);
}

void
exchange_attach_worker(SharedExchange *shared)
{
	SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
}

void
exchange_reinitialize(SharedExchange *shared)
{
	SharedFileSetDeleteAll(&shared->files);
	start_over(shared);
}

int
exchange_partition_count(const SharedExchange *shared)
{
	return shared->npartitions;
}

Exchange *
exchange_join(SharedExchange *shared, bool *input_is_open)
{
	Exchange *exchange =
		palloc0(offsetof(Exchange, files) + sizeof(SpillFile) * shared->nprocesses);

	exchange->shared = shared;
	*input_is_open = BarrierAttach(&shared->barrier) == PHASE_PARTITIONING;
	if (!*input_is_open)
		BarrierDetach(&shared->barrier);
	return exchange;
}

static SpillFile *
open_file(Exchange *exchange, int process)
{
	SpillFile *file = &exchange->files[process];

	if (file->file == 0)
	{
		FileSet *set = &exchange->shared->files.fs;
		char name[NAMEDATALEN];

		snprintf(name, sizeof(name), "topn.%d", process);
		file->file =
			process == this_process() ? FileSetCreate(set, name) : FileSetOpen(set, name, O_RDONLY);
		if (file->file <= 0)
		{
			file->file = 0;
			ereport(ERROR, (errcode_for_file_access(),
							errmsg("could not open temporary file \"%s\": %m", name)));
		}
	}
	return file;
}

SpillFile *
exchange_file(Exchange *exchange)
{
	return open_file(exchange, this_process());
}

void
exchange_publish(Exchange *exchange, Partitioner *partitioner)
{
	if (partitioner != NULL)
		partitioner_flush(partitioner, last_chunks(exchange->shared, this_process()));
	BarrierArriveAndWait(&exchange->shared->barrier, PG_WAIT_EXTENSION);
	BarrierDetach(&exchange->shared->barrier);
}

bool
exchange_load_next(Exchange *exchange, Sorter *sorter)
{
	SharedExchange *shared = exchange->shared;
	uint32 partition = pg_atomic_fetch_add_u32(&shared->next_partition, 1);

	if (partition >= (uint32) shared->npartitions)
		return false;
	for (int process = 0; process < shared->nprocesses; process++)
	{
		ChunkPlace last = last_chunks(shared, process)[partition];

		if (last.size > 0)
			partition_load_file(open_file(exchange, process)->file, last, sorter);
	}
	return true;
}

void
exchange_leave(Exchange *exchange)
{
	for (int process = 0; process < exchange->shared->nprocesses; process++)
		spill_close(&exchange->files[process]);
}
