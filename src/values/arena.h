/*
 * arena.h
 *		Memory for many small values that are all freed at once.
 *
 * Unlike a memory context, an arena gives its values no header, and keeps its blocks when it is
 * reset.  A node that fills it again and again thus touches no fresh pages.
 */
#ifndef TOPN_ARENA_H
#define TOPN_ARENA_H

#include "values/batch.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena
{
	char *free; /* the room left in the current block */
	char *end;
	Size taken; /* the size of the blocks in use, the current one included */
	ArenaBlock *used_blocks;
	ArenaBlock *spare_blocks;
	MemoryContext context;
} Arena;

/* The blocks will come from the current memory context. */
static inline void
arena_init(Arena *arena)
{
	*arena = (Arena){.context = CurrentMemoryContext};
}

/* Frees all values, and keeps the blocks for new ones. */
extern void arena_reset(Arena *arena);

/* Frees the blocks too. */
extern void arena_release(Arena *arena);

/* Tells the kernel that a large array will be used all over, before it is first written. */
extern void prefer_huge_pages(void *start, Size size);

/* Has the kernel map memory that is about to be written, which saves a fault for each page. */
extern void map_pages_at_once(void *start, Size size);

extern void *arena_allocate_in_new_block(Arena *arena, Size size);
extern Datum arena_flatten(Arena *arena, Datum expanded);

static inline Size
arena_used(const Arena *arena)
{
	return arena->taken - (arena->end - arena->free);
}

static inline void *
arena_allocate_unaligned(Arena *arena, Size size)
{
	char *start = arena->free;

	if (unlikely((Size) (arena->end - start) < size))
		return arena_allocate_in_new_block(arena, size);
	arena->free = start + size;
	return start;
}

/* A block ends on an aligned address, so this cannot step past its end. */
static inline void *
arena_allocate(Arena *arena, Size size)
{
	arena->free = (char *) MAXALIGN(arena->free);
	return arena_allocate_unaligned(arena, size);
}

/*
 * Most values have 4 to 16 bytes, in no pattern.  Four moves that may overlap copy any of those
 * without a branch on the size.
 */
static inline void *
copy_value_bytes(void *to, const char *from, Size size)
{
	const Size step = sizeof(uint32);

	if (size - step > 3 * step)
		return memcpy(to, from, size);
	memcpy(to, from, step);
	memcpy((char *) to + Min(step, size - step), from + Min(step, size - step), step);
	memcpy((char *) to + Min(2 * step, size - step), from + Min(2 * step, size - step), step);
	memcpy((char *) to + size - step, from + size - step, step);
	return to;
}

/* Copies a by-reference value.  A toasted one stays so, and an expanded one is flattened. */
static inline Datum
arena_copy(Arena *arena, int typlen, Datum value)
{
	const char *from = DatumGetPointer(value);
	Size size;

	if (typlen == -1 && unlikely(VARATT_IS_EXTERNAL_EXPANDED(from)))
		return arena_flatten(arena, value);
	size = value_size(typlen, from);
	return PointerGetDatum(copy_value_bytes(value_needs_alignment(typlen, from)
												? arena_allocate(arena, size)
												: arena_allocate_unaligned(arena, size),
											from, size));
}

/* The same for a value of any kind. */
static inline NullableDatum
arena_keep(Arena *arena, ColumnType type, NullableDatum value)
{
	if (!type.typbyval && !value.isnull)
		value.value = arena_copy(arena, type.typlen, value.value);
	return value;
}

#endif /* TOPN_ARENA_H */
