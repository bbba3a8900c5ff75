/*
 * chunk_store.h
 *		Holds chunks of packed rows: in memory while that lasts, and then in temporary files.
 *
 * A store is private, or it is one process's view of a store that a parallel query shares.  Each
 * process then writes to its own memory and files, and may read those of the others.
 */
#ifndef TOPN_CHUNK_STORE_H
#define TOPN_CHUNK_STORE_H

#include "storage/sharedfileset.h"
#include "utils/dsa.h"

#include "sort/pack.h"
#include "values/usage.h"

/* The limits of a chunk's usual size.  A larger fragment gets a chunk of its own. */
#define MIN_CHUNK_SIZE ((Size) 4 * 1024)
#define MAX_CHUNK_SIZE ((Size) 64 * 1024)

/* A process writes to one of two files, so that it can shorten the other while it reads it. */
#define FILES_PER_PROCESS 2

/* Where a chunk lies.  A size of 0 stands for no chunk. */
typedef struct ChunkPlace
{
	uint64 offset; /* or an address */
	uint32 size;
	int32 file; /* or IN_MEMORY */
} ChunkPlace;

#define IN_MEMORY (-1)

typedef struct Chunk
{
	ChunkPlace link; /* the chunk before it in its chain */
	char data[FLEXIBLE_ARRAY_MEMBER];
} Chunk;

typedef struct SharedChunkStore
{
	dsm_handle segment;
	SharedFileSet files;
	dsa_pointer_atomic slabs; /* a list of all the memory that the processes have taken */
	int nprocesses;
} SharedChunkStore;

extern void shared_chunk_store_initialize(SharedChunkStore *shared, dsm_segment *segment,
										  int nprocesses);
extern void shared_chunk_store_attach(SharedChunkStore *shared);

/* Forgets all chunks.  No process may be using them. */
extern void shared_chunk_store_clear(SharedChunkStore *shared, dsa_area *area);

typedef struct ChunkStore ChunkStore;

/* shared and area are NULL for a private store. */
extern ChunkStore *chunk_store_create(Size memory, SharedChunkStore *shared, dsa_area *area,
									  Usage *usage);

/* Closes the files and frees the store.  A private store's chunks are gone. */
extern void chunk_store_close(ChunkStore *store);

/* side says which of the process's files takes the chunk, if memory does not. */
extern ChunkPlace chunk_store_put(ChunkStore *store, int side, const Chunk *chunk, Size size);

/* The end of one of the process's files, and forgetting what was put there since. */
extern uint64 chunk_store_end(const ChunkStore *store, int side);
extern void chunk_store_truncate(ChunkStore *store, int side, uint64 end);

/* The bytes of chunks that this process has put in memory. */
extern Size chunk_store_memory(const ChunkStore *store);

/* Gathers fragments into a chain of chunks. */
typedef struct ChunkWriter
{
	ChunkStore *store;
	int side;
	Size chunk_size;
	StringInfo directory; /* if not NULL, this gets the place of each chunk */
	ChunkPlace last;	  /* the end of the chain */
	Chunk *open;		  /* allocated on first use, in the current context */
	Size used;
} ChunkWriter;

/* Adds a fragment of some rows, as in pack_rows().  It is first built in scratch. */
extern void chunk_writer_add(ChunkWriter *writer, const RowShape *shape, const Column *columns,
							 const RowPick *pick, int count, StringInfo scratch);

/* Returns the last chunk of the chain. */
extern ChunkPlace chunk_writer_finish(ChunkWriter *writer);

/* Reads the fragments of a chain from its last chunk back, or those of a directory in order. */
typedef struct ChunkReader
{
	ChunkStore *store;
	ChunkPlace next;
	const ChunkPlace *directory; /* NULL for a chain */
	const ChunkPlace *directory_end;
	Arena *arena;	   /* takes chunks from files */
	bool reuses_arena; /* may the reader reset it for each chunk? */
	const char *position;
	const char *end;
} ChunkReader;

/* Returns NULL at the end. */
extern const Fragment *chunk_reader_next(ChunkReader *reader);

/* Gives a chunk, reading it into the arena unless it is in memory. */
extern const Chunk *chunk_store_get(ChunkStore *store, ChunkPlace place, Arena *arena);

#endif /* TOPN_CHUNK_STORE_H */
