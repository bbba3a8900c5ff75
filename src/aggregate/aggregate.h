/*
 * aggregate.h
 *		One call of an aggregate, for GroupAgg and for windows alike.
 *
 * The state of a group is a few bytes, all zero at first, at a fixed offset in a record that the
 * caller provides.  A kernel is the set of routines that work on such states, a batch at a time.
 */
#ifndef TOPN_AGGREGATE_H
#define TOPN_AGGREGATE_H

#include "lib/stringinfo.h"

#include "aggregate/call_spec.h"
#include "values/batch_call.h"
#include "values/batch_expr.h"

typedef struct Aggregate Aggregate;

/* The arguments of some rows, and which of the rows do not count. */
typedef struct Arguments
{
	Batch batch;
	const bool *skipped;
} Arguments;

/* Rows in order, whose groups and frames begin and end where these marks say. */
typedef struct FrameMarks
{
	const bool *starts_group;
	const bool *ends_frame;
} FrameMarks;

typedef struct Kernel
{
	Size state_size;
	bool skips_nulls; /* does a row whose first argument is NULL not count? */

	/* Optional.  Sets up agg->private before the first rows. */
	void (*prepare)(Aggregate *agg);

	/* Optional.  Follows a reset of the memory of the states. */
	void (*forget)(Aggregate *agg);

	/* Adds each row to the state in its record. */
	void (*add)(Aggregate *agg, char *const *records, const Arguments *args);

	/* Adds the rows to one state, and gives a result for each row that ends a frame. */
	void (*run)(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
				Arena *arena);

	/* A by-reference result goes in the arena. */
	NullableDatum (*result)(Aggregate *agg, void *state, Arena *arena);

	/* Writes a state for another process or a later pass, and adds such a one to a state. */
	void (*save)(Aggregate *agg, void *state, StringInfo out);
	void (*merge)(Aggregate *agg, void *state, char **saved);
} Kernel;

struct Aggregate
{
	const CallSpec *spec;
	const Aggref *aggref;
	const Kernel *kernel;
	void *private;
	Size offset; /* of the state in a record */
	ColumnType result_type;
	RowShape arg_shape;	   /* with a last column for positions, if there are any */
	ExprContext *memory;   /* holds what the states point to */
	MemoryContext scratch; /* current while a kernel runs, and reset after each batch */
	MemoryContext context; /* lasts as long as the node */

	/* private */
	bool is_prepared;
	List *args;
	BatchExpr *filter;
	int position_column;
	Arguments arguments;
	bool *skipped;
};

/* Where the aggregates of a node find their input. */
typedef struct CallInput
{
	EState *estate;
	TupleDesc desc;		  /* to which the Vars refer */
	const int *column_of; /* as for batch_expr_create() */
	int position_column;  /* of the batches, or -1 */
} CallInput;

/* Checks privileges, and so must be called when the executor starts. */
extern Aggregate *aggregate_create(const CallSpec *spec, const CallInput *input,
								   ExprContext *memory);

/* The row of pg_aggregate, for the caller to release. */
extern HeapTuple lookup_aggregate(Oid aggregate);

/* Evaluates the filter, and the arguments of the rows that pass it and are not skipped. */
extern const Arguments *aggregate_arguments(Aggregate *agg, const Batch *batch,
											const bool *skipped);

/*
 * The keys in whose order a call takes its arguments, with their position to settle ties.  Unless
 * group_column is -1, an int8 in that column of the shape comes first, as the group key.
 */
extern KeyList *aggregate_key_list(const Aggregate *agg, const RowShape *shape, int group_column);

/* How many rows aggregate_arguments() should be given next. */
extern int aggregate_safe_rows(const Aggregate *agg);

/* These call the kernel, in the right memory context. */
extern void aggregate_add(Aggregate *agg, char *const *records, const Arguments *args);
extern void aggregate_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks,
						  Column out, Arena *arena);
extern void aggregate_results(Aggregate *agg, char *const *records, int count, Column out,
							  Arena *arena);
extern void aggregate_save(Aggregate *agg, char *record, StringInfo out);
extern void aggregate_merge(Aggregate *agg, char *record, char **saved);

/* To be called after its memory has been reset. */
extern void aggregate_forget(Aggregate *agg);

/* The aggregates of a GroupAgg, whose states share a record and a memory context. */
typedef struct AggregateSet
{
	int count;
	Aggregate **aggs;
	Size record_size;
	ExprContext *memory;
} AggregateSet;

extern AggregateSet *aggregate_set_create(const List *calls, const CallInput *input);

/* Frees what the states point to. */
extern void aggregate_set_reset(AggregateSet *set);

extern int aggregate_set_safe_rows(const AggregateSet *set);

#endif /* TOPN_AGGREGATE_H */
