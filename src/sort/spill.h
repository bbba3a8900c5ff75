/*
 * spill.h
 *		Chunks of rows, and the temporary files that hold them.
 *
 * BufFile and logical tapes copy all data through a buffer of one block.  We
 * move whole chunks with one system call, through the same virtual files, so
 * temp_file_limit, temp_tablespaces and the clean-up after errors still apply.
 */
#ifndef TOPN_SPILL_H
#define TOPN_SPILL_H

#include "storage/fd.h"

/* Where a chunk lies in a file.  A size of 0 stands for no chunk. */
typedef struct ChunkPlace
{
	uint64 offset;
	uint64 size; /* no less than the chunk's */
} ChunkPlace;

typedef struct Chunk
{
	ChunkPlace link; /* the chunk to read after this one */
	uint64 used;	 /* bytes of rows */
	char rows[FLEXIBLE_ARRAY_MEMBER];
} Chunk;

#define CHUNK_HEADER offsetof(Chunk, rows)

/* The limits of a chunk's usual size.  A larger row gets a chunk of its own. */
#define MIN_CHUNK_SIZE ((Size) 8 * 1024)
#define MAX_CHUNK_SIZE ((Size) 64 * 1024)

/* All zero is a private file that is created when first written. */
typedef struct SpillFile
{
	File file;
	uint64 end;
} SpillFile;

extern ChunkPlace spill_write(SpillFile *file, const Chunk *chunk);
extern void spill_read(File file, ChunkPlace place, Chunk *chunk);
extern void spill_close(SpillFile *file);

#endif /* TOPN_SPILL_H */
