/*
 * usage.h
 *		Memory and disk, as EXPLAIN ANALYZE reports them.
 */
#ifndef TOPN_USAGE_H
#define TOPN_USAGE_H

/* In bytes. */
typedef struct Usage
{
	uint64 memory;
	uint64 disk;
} Usage;

static inline void
usage_note_peak(Usage *peak, Usage now)
{
	peak->memory = Max(peak->memory, now.memory);
	peak->disk = Max(peak->disk, now.disk);
}

#endif /* TOPN_USAGE_H */
