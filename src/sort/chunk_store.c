/*
 * chunk_store.c
 *		Writes and reads chunks.
 *
 * BufFile and logical tapes copy all data through a buffer of one block.  We move whole chunks
 * with one system call, through the same virtual files, so temp_file_limit, temp_tablespaces and
 * the clean-up after errors still apply.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "access/parallel.h"
#include "commands/tablespace.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/wait_event.h"

#include "sort/chunk_store.h"

#define CHUNK_HEADER offsetof(Chunk, data)

/* Shared memory is taken in pieces of up to this size. */
#define MAX_SLAB_SIZE ((Size) 512 * 1024)

#define MAX_PREFETCHED_BYTES 4096

/* Blocks from the start of a file, for counting the blocks between two offsets. */
#define BLOCKS(offset) (((offset) + BLCKSZ - 1) / BLCKSZ)

struct ChunkStore
{
	SharedChunkStore *shared;
	dsa_area *area;
	Usage *usage;

	Size memory_limit;
	Size memory_used;
	Arena arena;		   /* the memory of a private store */
	dsa_pointer slab_free; /* the room left in the latest slab of a shared one */
	Size slab_room;

	int first_own_file;
	uint64 ends[FILES_PER_PROCESS];
	int nfiles;
	File files[FLEXIBLE_ARRAY_MEMBER]; /* opened on first use */
};

void
shared_chunk_store_initialize(SharedChunkStore *shared, dsm_segment *segment, int nprocesses)
{
	SharedFileSetInit(&shared->files, segment);
	shared->segment = dsm_segment_handle(segment);
	dsa_pointer_atomic_init(&shared->slabs, InvalidDsaPointer);
	shared->nprocesses = nprocesses;
}

void
shared_chunk_store_attach(SharedChunkStore *shared)
{
	SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
}

void
shared_chunk_store_clear(SharedChunkStore *shared, dsa_area *area)
{
	dsa_pointer slab = dsa_pointer_atomic_read(&shared->slabs);

	while (DsaPointerIsValid(slab))
	{
		dsa_pointer next = *(dsa_pointer *) dsa_get_address(area, slab);

		dsa_free(area, slab);
		slab = next;
	}
	dsa_pointer_atomic_write(&shared->slabs, InvalidDsaPointer);
	SharedFileSetDeleteAll(&shared->files);
}

ChunkStore *
chunk_store_create(Size memory, SharedChunkStore *shared, dsa_area *area, Usage *usage)
{
	int nfiles = FILES_PER_PROCESS * (shared != NULL ? shared->nprocesses : 1);
	ChunkStore *store = palloc0(offsetof(ChunkStore, files) + nfiles * sizeof(File));

	Assert((shared == NULL) == (area == NULL));
	store->shared = shared;
	store->area = area;
	store->usage = usage;
	store->memory_limit = memory;
	arena_init(&store->arena);
	store->first_own_file = shared != NULL ? FILES_PER_PROCESS * (ParallelWorkerNumber + 1) : 0;
	store->nfiles = nfiles;
	return store;
}

void
chunk_store_close(ChunkStore *store)
{
	for (int i = 0; i < store->nfiles; i++)
		if (store->files[i] > 0)
			FileClose(store->files[i]);
	arena_release(&store->arena);
	pfree(store);
}

static File
open_file(ChunkStore *store, int number)
{
	char name[NAMEDATALEN];
	File *file = &store->files[number];

	if (*file > 0)
		return *file;
	if (store->shared == NULL)
	{
		PrepareTempTablespaces();
		return *file = OpenTemporaryFile(false);
	}
	snprintf(name, sizeof(name), "topn.%d", number);
	*file = number - number % FILES_PER_PROCESS == store->first_own_file
				? FileSetCreate(&store->shared->files.fs, name)
				: FileSetOpen(&store->shared->files.fs, name, O_RDONLY);
	if (*file <= 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not open temporary file \"%s\": %m", name)));
	return *file;
}

static instr_time
start_timing(void)
{
	instr_time start;

	INSTR_TIME_SET_ZERO(start);
	if (track_io_timing)
		INSTR_TIME_SET_CURRENT(start);
	return start;
}

static void
stop_timing(instr_time start, instr_time *total)
{
	instr_time end = start_timing();

	INSTR_TIME_ACCUM_DIFF(*total, end, start);
}

static ChunkPlace
write_chunk(ChunkStore *store, int side, const Chunk *chunk, Size size)
{
	ChunkPlace place = {store->ends[side], size, store->first_own_file + side};
	File file = open_file(store, place.file);
	instr_time start = start_timing();

	if (FileWrite(file, (char *) chunk, (int) size, (off_t) place.offset,
				  WAIT_EVENT_BUFFILE_WRITE) != (int) size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not write to file \"%s\": %m", FilePathName(file))));
	stop_timing(start, &pgBufferUsage.temp_blk_write_time);
	store->ends[side] += size;
	pgBufferUsage.temp_blks_written += BLOCKS(store->ends[side]) - BLOCKS(place.offset);
	store->usage->disk = Max(store->usage->disk, store->ends[0] + store->ends[1]);
	return place;
}

/*
 * Shared memory usually comes from a file system, which in a container is often tiny.  Running out
 * is an error that a stock sort would not raise, so we take none once a quarter is in use.
 */
static bool
shared_memory_is_scarce(void)
{
	struct statvfs space;

	return statvfs("/dev/shm", &space) == 0 && space.f_bavail * 4 < space.f_blocks * 3;
}

/* Returns false if the store should take no more shared memory. */
static bool
add_slab(ChunkStore *store, Size needed)
{
	Size size = Max(Min(Max(store->memory_used, MAX_CHUNK_SIZE), MAX_SLAB_SIZE),
					needed + sizeof(dsa_pointer));
	dsa_pointer slab = shared_memory_is_scarce()
						   ? InvalidDsaPointer
						   : dsa_allocate_extended(store->area, size, DSA_ALLOC_NO_OOM);
	dsa_pointer first;

	if (!DsaPointerIsValid(slab))
		return false;
	do
		*(dsa_pointer *) dsa_get_address(store->area, slab) = first =
			dsa_pointer_atomic_read(&store->shared->slabs);
	while (!dsa_pointer_atomic_compare_exchange(&store->shared->slabs, &first, slab));
	map_pages_at_once(dsa_get_address(store->area, slab), size);
	store->slab_free = slab + sizeof(dsa_pointer);
	store->slab_room = size - sizeof(dsa_pointer);
	return true;
}

static bool
has_memory_for(ChunkStore *store, Size size)
{
	if (store->memory_used + size > store->memory_limit)
		return false;
	if (store->shared != NULL && size > store->slab_room && !add_slab(store, size))
		store->memory_limit = 0;
	return store->memory_limit > 0;
}

ChunkPlace
chunk_store_put(ChunkStore *store, int side, const Chunk *chunk, Size size)
{
	ChunkPlace place = {0, size, IN_MEMORY};

	Assert(size == MAXALIGN(size) && side < FILES_PER_PROCESS);
	CHECK_FOR_INTERRUPTS();
	if (!has_memory_for(store, size))
		return write_chunk(store, side, chunk, size);
	store->memory_used += size;
	if (store->shared == NULL)
		place.offset = (uintptr_t) memcpy(arena_allocate(&store->arena, size), chunk, size);
	else
	{
		place.offset = store->slab_free;
		memcpy(dsa_get_address(store->area, place.offset), chunk, size);
		store->slab_free += size;
		store->slab_room -= size;
	}
	return place;
}

static void *
memory_address(const ChunkStore *store, ChunkPlace place)
{
	return store->shared != NULL ? dsa_get_address(store->area, place.offset)
								 : (void *) (uintptr_t) place.offset;
}

const Chunk *
chunk_store_get(ChunkStore *store, ChunkPlace place, Arena *arena)
{
	File file;
	Chunk *chunk;
	instr_time start;
	int64 got;

	CHECK_FOR_INTERRUPTS();
	if (place.file == IN_MEMORY)
		return memory_address(store, place);
	file = open_file(store, place.file);
	chunk = arena_allocate(arena, place.size);
	start = start_timing();
	got = FileRead(file, (char *) chunk, (int) place.size, (off_t) place.offset,
				   WAIT_EVENT_BUFFILE_READ);
	if (got < 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read file \"%s\": %m", FilePathName(file))));
	if (got != place.size)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("unexpected end of temporary file \"%s\"", FilePathName(file))));
	stop_timing(start, &pgBufferUsage.temp_blk_read_time);
	pgBufferUsage.temp_blks_read += BLOCKS(place.offset + got) - BLOCKS(place.offset);
	return chunk;
}

uint64
chunk_store_end(const ChunkStore *store, int side)
{
	return store->ends[side];
}

void
chunk_store_truncate(ChunkStore *store, int side, uint64 end)
{
	File file = store->files[store->first_own_file + side];

	Assert(end <= store->ends[side]);
	if (end < store->ends[side] && FileTruncate(file, (off_t) end, WAIT_EVENT_BUFFILE_TRUNCATE) < 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not truncate file \"%s\": %m", FilePathName(file))));
	store->ends[side] = end;
}

Size
chunk_store_memory(const ChunkStore *store)
{
	return store->memory_used;
}

static void
extend_chain(ChunkWriter *writer, Chunk *chunk, Size size)
{
	chunk->link = writer->last;
	writer->last = chunk_store_put(writer->store, writer->side, chunk, size);
	if (writer->directory != NULL)
		appendBinaryStringInfo(writer->directory, (char *) &writer->last, sizeof(ChunkPlace));
}

static void
put_open_chunk(ChunkWriter *writer)
{
	if (writer->used > 0)
		extend_chain(writer, writer->open, CHUNK_HEADER + writer->used);
	writer->used = 0;
}

/* Only a file needs large chunks.  In memory, each fragment is a chunk. */
void
chunk_writer_add(ChunkWriter *writer, const RowShape *shape, const Column *columns,
				 const RowPick *pick, int count, StringInfo scratch)
{
	Size size;
	bool stands_alone;

	scratch->len = CHUNK_HEADER;
	pack_rows(shape, columns, pick, count, scratch);
	size = scratch->len;
	stands_alone = size > writer->chunk_size / 2 || has_memory_for(writer->store, size);
	if (stands_alone || writer->used + size > writer->chunk_size)
		put_open_chunk(writer);
	if (stands_alone)
		extend_chain(writer, (Chunk *) scratch->data, size);
	else
	{
		if (writer->open == NULL)
			writer->open = palloc(writer->chunk_size);
		memcpy(writer->open->data + writer->used, scratch->data + CHUNK_HEADER,
			   size - CHUNK_HEADER);
		writer->used += size - CHUNK_HEADER;
	}
}

ChunkPlace
chunk_writer_finish(ChunkWriter *writer)
{
	put_open_chunk(writer);
	if (writer->open != NULL)
		pfree(writer->open);
	writer->open = NULL;
	return writer->last;
}

/* The chunks of a chain lie far apart, and are too small for the processor to see them coming. */
static pg_attribute_always_inline void
prefetch_chunk(const ChunkStore *store, ChunkPlace place)
{
	const char *start;

	if (place.size == 0 || place.file != IN_MEMORY)
		return;
	start = memory_address(store, place);
	for (Size offset = 0; offset < Min(place.size, MAX_PREFETCHED_BYTES); offset += LINE_BYTES)
		__builtin_prefetch(start + offset);
}

const Fragment *
chunk_reader_next(ChunkReader *reader)
{
	const Fragment *fragment;

	if (reader->position == reader->end)
	{
		const Chunk *chunk;

		if (reader->directory != NULL)
			reader->next =
				reader->directory < reader->directory_end ? *reader->directory++ : (ChunkPlace){0};
		if (reader->next.size == 0)
			return NULL;
		if (reader->reuses_arena)
			arena_reset(reader->arena);
		chunk = chunk_store_get(reader->store, reader->next, reader->arena);
		reader->position = chunk->data;
		reader->end = (const char *) chunk + reader->next.size;
		reader->next = chunk->link;
		prefetch_chunk(reader->store, reader->next);
	}
	fragment = (const Fragment *) reader->position;
	reader->position += fragment->size;
	return fragment;
}
