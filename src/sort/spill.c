/*
 * spill.c
 *		Writes and reads chunks.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "utils/wait_event.h"

#include "sort/spill.h"

/* Blocks from the start of a file, for counting the blocks between two offsets. */
#define BLOCKS(offset) (((offset) + BLCKSZ - 1) / BLCKSZ)

ChunkPlace
spill_write(SpillFile *file, const Chunk *chunk)
{
	ChunkPlace place = {file->end, CHUNK_HEADER + chunk->used};

	CHECK_FOR_INTERRUPTS();
	if (file->file == 0)
	{
		PrepareTempTablespaces();
		file->file = OpenTemporaryFile(false);
	}
	if (FileWrite(file->file, (char *) chunk, (int) place.size, (off_t) place.offset,
				  WAIT_EVENT_BUFFILE_WRITE) != (int) place.size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not write to file \"%s\": %m", FilePathName(file->file))));
	file->end += place.size;
	pgBufferUsage.temp_blks_written += BLOCKS(file->end) - BLOCKS(place.offset);
	return place;
}

void
spill_read(File file, ChunkPlace place, Chunk *chunk)
{
	int64 got;

	CHECK_FOR_INTERRUPTS();
	got = FileRead(file, (char *) chunk, (int) place.size, (off_t) place.offset,
				   WAIT_EVENT_BUFFILE_READ);
	if (got < 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read file \"%s\": %m", FilePathName(file))));
	if ((Size) got < CHUNK_HEADER || (Size) got < CHUNK_HEADER + chunk->used)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("unexpected end of temporary file \"%s\"", FilePathName(file))));
	pgBufferUsage.temp_blks_read += BLOCKS(place.offset + got) - BLOCKS(place.offset);
}

void
spill_close(SpillFile *file)
{
	if (file->file != 0)
		FileClose(file->file);
	*file = (SpillFile){0};
}
