/*
 * stage.h
 *		One step of a query, while we plan it: its windows, its DISTINCT or its aggregation.
 */
#ifndef TOPN_STAGE_H
#define TOPN_STAGE_H

#include "query/consumer.h"
#include "query/pruning.h"
#include "query/ties.h"
#include "settings.h"

/* For fewer rows than this, planning a node takes longer than the node would save. */
#define MIN_INPUT_ROWS 300

/* Unless the input costs this much, and so is a large table whose filter may pass more. */
#define MIN_INPUT_COST 200

#define input_is_tiny(path)                                                                        \
	((path)->rows < MIN_INPUT_ROWS && (path)->total_cost < MIN_INPUT_COST && !nodes_are_forced())

/* Only partial paths have workers. */
#define path_is_partial(path) ((path)->parallel_workers > 0)

typedef struct UpperStage UpperStage;

struct UpperStage
{
	PlannerInfo *root;
	RelOptInfo *input_rel;
	RelOptInfo *rel;	/* where the finished paths go */
	PathTarget *target; /* the input's columns */
	Consumer consumer;

	List *group_keys;
	Pruning pruning;
	bool only_skips;	 /* must it be left to GroupSkip? */
	Positions positions; /* their expr is NULL if no node needs them */

	/* Builds the stage's paths from what was read of the query, and calls stage_offer(). */
	void (*offer_paths)(UpperStage *stage);
	void *query;

	/* For a lookup: conditions that leave some group keys a single value, and those keys */
	List *lookup_conditions;
	List *fixed_keys;
	Selectivity lookup_share; /* of the rows that pass those conditions */
	double lookup_correction; /* that share, over the one that the server estimates */
	double lookup_skew;		  /* how many average groups a lookup is priced as reading */

	/* Estimates */
	double rows;
	double groups;
	bool groups_guessed;
	double kept; /* the rows that pruning leaves */

	const Path *stock;	/* the path that would be taken without us, until ours are added */
	bool stock_streams; /* could it stop early? */
	bool stock_has_workers;
	bool may_use_workers;
	bool skip_beats_all;		/* need no other input be tried? */
	bool skip_beats_index_scan; /* is reading a whole index in order pointless? */

	/* See early_stop.c */
	bool is_lazy; /* must it compute only the rows that are read, in the stock plan's order? */
	PathKey *input_order; /* if not NULL, it must stream its input in this order */
	double markup;		  /* the cost that is reported, over the true one */

	List *offers;
	Path *partial_offer;
};

/* Returns false if the stage must keep its stock plan. */
extern bool stage_init(UpperStage *stage, PlannerInfo *root, RelOptInfo *input_rel,
					   RelOptInfo *rel);

/* Leaves out the planner's allowance for new tables to grow.  It may stop once it has enough. */
extern double count_table_rows(const PlannerInfo *root, double enough);

/* Are the query's tables so small that no N, filter or index could make its input large? */
extern bool tables_are_small(const UpperStage *stage);

/* Sets the members on the stock plan and on workers. */
extern void stage_study_stock_plan(UpperStage *stage);

/* Offers a path that gives the stage's rows.  If it is partial, the plan above may go on so. */
extern void stage_offer(UpperStage *stage, Path *path);

/* Adds the offers to the relation.  With replaces, the stock paths are dropped if there are any. */
extern void stage_finish(UpperStage *stage, bool replaces);

/* The stage whose rows are, but for a projection, those of the whole query.  Or NULL. */
extern const UpperStage *only_stage(PlannerInfo *root);

/* Another extension's path may add, drop or change rows, which ours would not. */
extern bool is_foreign_path(const Path *path);
extern bool has_foreign_path(const RelOptInfo *rel);

extern bool group_sort_is_allowed(void);

/* The one input of a path that only filters, projects, sorts, gathers or groups it.  Else NULL. */
extern Path *path_input(const Path *path);

/* Into how many shares the planner takes a partial path's rows to be divided. */
extern double parallel_divisor(const Path *path);

/* Turns a partial path into a complete one. */
extern Path *gather_rows(const UpperStage *stage, Path *path);

#endif /* TOPN_STAGE_H */
