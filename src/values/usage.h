/*
 * usage.h
 *		The work of a node, as EXPLAIN ANALYZE reports it.
 */
#ifndef TOPN_USAGE_H
#define TOPN_USAGE_H

/* Of one process, over all loops. */
typedef struct Usage
{
	int64 groups;
	int64 dropped; /* rows */
	uint64 memory; /* the peak, in bytes */
	uint64 disk;   /* the same */
} Usage;

static inline void
usage_note_memory(Usage *usage, uint64 bytes)
{
	usage->memory = Max(usage->memory, bytes);
}

#endif /* TOPN_USAGE_H */
