/*
 * arena.c
 *		The blocks of an arena.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <unistd.h>

#include "utils/expandeddatum.h"

#include "values/arena.h"

/* Each new block is a fraction of those before, so that little memory lies unused. */
#define MIN_BLOCK_SIZE ((Size) 960)
#define MAX_BLOCK_SIZE ((Size) 1024 * 1024)
#define GROWTH_DIVISOR 2

#define HUGE_PAGE_SIZE ((Size) 2 * 1024 * 1024)

struct ArenaBlock
{
	ArenaBlock *next;
	Size size;
	char data[FLEXIBLE_ARRAY_MEMBER];
};

void
prefer_huge_pages(void *start, Size size)
{
#ifdef MADV_HUGEPAGE
	uintptr_t first = TYPEALIGN(HUGE_PAGE_SIZE, start);
	uintptr_t end = TYPEALIGN_DOWN(HUGE_PAGE_SIZE, (uintptr_t) start + size);

	if (first < end)
		madvise((void *) first, end - first, MADV_HUGEPAGE);
#endif
}

void
map_pages_at_once(void *start, Size size)
{
#ifdef MADV_POPULATE_WRITE
	uintptr_t first = TYPEALIGN_DOWN(sysconf(_SC_PAGESIZE), start);

	madvise((void *) first, (uintptr_t) start + size - first, MADV_POPULATE_WRITE);
#endif
}

static ArenaBlock *
pop_block(ArenaBlock **list)
{
	ArenaBlock *block = *list;

	*list = block->next;
	return block;
}

static void
push_block(ArenaBlock **list, ArenaBlock *block)
{
	block->next = *list;
	*list = block;
}

void *
arena_allocate_in_new_block(Arena *arena, Size size)
{
	ArenaBlock *block;

	while (arena->spare_blocks != NULL && arena->spare_blocks->size < size)
		pfree(pop_block(&arena->spare_blocks));
	if (arena->spare_blocks != NULL)
		block = pop_block(&arena->spare_blocks);
	else
	{
		Size usual = Min(Max(arena->taken / GROWTH_DIVISOR, MIN_BLOCK_SIZE), MAX_BLOCK_SIZE);
		Size block_size = MAXALIGN(Max(usual, size));

		block = MemoryContextAllocHuge(arena->context, offsetof(ArenaBlock, data) + block_size);
		block->size = block_size;
		if (block_size == MAX_BLOCK_SIZE)
			map_pages_at_once(block->data, block_size);
	}
	push_block(&arena->used_blocks, block);
	arena->taken += block->size;
	arena->free = block->data + size;
	arena->end = block->data + block->size;
	return block->data;
}

Datum
arena_flatten(Arena *arena, Datum expanded)
{
	ExpandedObjectHeader *object = DatumGetEOHP(expanded);
	Size size = EOH_get_flat_size(object);
	void *flat = arena_allocate(arena, size);

	EOH_flatten_into(object, flat, size);
	return PointerGetDatum(flat);
}

void
arena_reset(Arena *arena)
{
	while (arena->used_blocks != NULL)
	{
		ArenaBlock *block = pop_block(&arena->used_blocks);

#ifdef CLOBBER_FREED_MEMORY
		memset(block->data, 0x7F, block->size);
#endif
		if (block->size > MAX_BLOCK_SIZE)
			pfree(block);
		else
			push_block(&arena->spare_blocks, block);
	}
	arena->free = arena->end = NULL;
	arena->taken = 0;
}

void
arena_release(Arena *arena)
{
	arena_reset(arena);
	while (arena->spare_blocks != NULL)
		pfree(pop_block(&arena->spare_blocks));
}
