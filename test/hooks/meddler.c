/*
 * meddler.c
 *		A test library whose planner hooks change which rows a query sees, in the ways
 *		that real extensions do.  A plan that goes around them gives another answer.
 *
 * It has two nodes.  Archive scans the table "archive" in place of the table
 * that the query names, and Censor hides its child's rows that hold the integer -1.
 * meddler.action says where they go, and meddler.relation names the table.
 *
 * On PostgreSQL 18, EXPLAIN cannot print a window function that has passed through Censor.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/extensible.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

#define CENSORED_VALUE (-1)

typedef enum Action
{
	NONE,
	REPLACE_SCAN,  /* Archive alone, as for a compressed chunk */
	EXTEND_SCAN,   /* a stock Append of Archive and each path, as for a partly compressed one */
	WRAP_SCAN,	   /* Censor over each path of the table */
	NO_INDEX_SCAN, /* the table's paths made again with index scans disabled, as for a hint */
	WRAP_GROUPING, /* Censor over each path of an upper relation, as for gapfill */
	WRAP_WINDOW,
	WRAP_DISTINCT
} Action;

static const struct config_enum_entry actions[] = {{"none", NONE, false},
												   {"replace_scan", REPLACE_SCAN, false},
												   {"extend_scan", EXTEND_SCAN, false},
												   {"wrap_scan", WRAP_SCAN, false},
												   {"no_index_scan", NO_INDEX_SCAN, false},
												   {"wrap_grouping", WRAP_GROUPING, false},
												   {"wrap_window", WRAP_WINDOW, false},
												   {"wrap_distinct", WRAP_DISTINCT, false},
												   {NULL, 0, false}};

static int action;
static char *relation_name;
static set_rel_pathlist_hook_type previous_pathlist_hook;
static create_upper_paths_hook_type previous_upper_paths_hook;

/* Archive */

typedef struct ArchiveState
{
	CustomScanState base;
	Relation archive;
	TableScanDesc scan;
	TupleTableSlot *slot;
} ArchiveState;

static void
archive_begin(CustomScanState *node, EState *estate, int eflags)
{
	ArchiveState *state = (ArchiveState *) node;

	state->archive = table_open(RelnameGetRelid("archive"), AccessShareLock);
	state->scan = table_beginscan(state->archive, estate->es_snapshot, 0, NULL);
	state->slot = table_slot_create(state->archive, &estate->es_tupleTable);
}

static TupleTableSlot *
archive_next(ScanState *node)
{
	ArchiveState *state = (ArchiveState *) node;

	if (!table_scan_getnextslot(state->scan, ForwardScanDirection, state->slot))
		return NULL;
	return ExecCopySlot(node->ss_ScanTupleSlot, state->slot);
}

static TupleTableSlot *
archive_exec(CustomScanState *node)
{
	return ExecScan(&node->ss, archive_next, NULL);
}

static void
archive_rescan(CustomScanState *node)
{
	table_rescan(((ArchiveState *) node)->scan, NULL);
}

static void
archive_end(CustomScanState *node)
{
	ArchiveState *state = (ArchiveState *) node;

	table_endscan(state->scan);
	table_close(state->archive, NoLock);
}

static const CustomExecMethods archive_exec_methods = {"Archive", archive_begin, archive_exec,
													   archive_end, archive_rescan};

static Node *
archive_create_state(CustomScan *plan)
{
	CustomScanState *state = (CustomScanState *) newNode(sizeof(ArchiveState), T_CustomScanState);

	state->methods = &archive_exec_methods;
	return (Node *) state;
}

static const CustomScanMethods archive_scan_methods = {"Archive", archive_create_state};

static Plan *
archive_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
			 List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->methods = &archive_scan_methods;
	plan->scan.scanrelid = rel->relid;
	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = extract_actual_clauses(clauses, false);
	return &plan->scan.plan;
}

static const CustomPathMethods archive_path_methods = {"Archive", archive_plan};

/* Censor */

static void
censor_begin(CustomScanState *node, EState *estate, int eflags)
{
	Plan *child = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

	node->custom_ps = list_make1(ExecInitNode(child, estate, eflags));
}

static bool
is_censored(TupleTableSlot *slot)
{
	slot_getallattrs(slot);
	for (int i = 0; i < slot->tts_nvalid; i++)
		if (TupleDescAttr(slot->tts_tupleDescriptor, i)->atttypid == INT4OID &&
			!slot->tts_isnull[i] && DatumGetInt32(slot->tts_values[i]) == CENSORED_VALUE)
			return true;
	return false;
}

static TupleTableSlot *
censor_next(ScanState *node)
{
	for (;;)
	{
		TupleTableSlot *slot = ExecProcNode(linitial(((CustomScanState *) node)->custom_ps));

		if (TupIsNull(slot))
			return NULL;
		if (!is_censored(slot))
			return ExecCopySlot(node->ss_ScanTupleSlot, slot);
	}
}

static TupleTableSlot *
censor_exec(CustomScanState *node)
{
	return ExecScan(&node->ss, censor_next, NULL);
}

static void
censor_rescan(CustomScanState *node)
{
	PlanState *child = linitial(node->custom_ps);

	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(child, node->ss.ps.chgParam);
	ExecReScan(child);
}

static void
censor_end(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

static const CustomExecMethods censor_exec_methods = {"Censor", censor_begin, censor_exec,
													  censor_end, censor_rescan};

static Node *
censor_create_state(CustomScan *plan)
{
	CustomScanState *state = makeNode(CustomScanState);

	state->methods = &censor_exec_methods;
	return (Node *) state;
}

static const CustomScanMethods censor_scan_methods = {"Censor", censor_create_state};

/* The child has applied the clauses. */
static Plan *
censor_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->methods = &censor_scan_methods;
	plan->scan.plan.targetlist = tlist;
	plan->custom_plans = children;
	plan->custom_scan_tlist = copyObject(((Plan *) linitial(children))->targetlist);
	return &plan->scan.plan;
}

static const CustomPathMethods censor_path_methods = {"Censor", censor_plan};

/* Planning */

/* A custom path with the costs, the order and the columns of another. */
static CustomPath *
custom_path_like(Path *model, const CustomPathMethods *methods)
{
	CustomPath *path = makeNode(CustomPath);

	path->path = *model;
	path->path.type = T_CustomPath;
	path->path.pathtype = T_CustomScan;
	path->path.parallel_aware = false;
	path->methods = methods;
	return path;
}

static Path *
archive_path(PlannerInfo *root, RelOptInfo *rel)
{
	return &custom_path_like(create_seqscan_path(root, rel, NULL, 0), &archive_path_methods)->path;
}

static void
wrap_paths(List *paths)
{
	ListCell *cell;

	foreach(cell, paths)
	{
		CustomPath *censor = custom_path_like(lfirst(cell), &censor_path_methods);

		censor->custom_paths = list_make1(lfirst(cell));
		lfirst(cell) = censor;
	}
}

/* Takes away all of a relation's paths, and returns those that are not partial. */
static List *
take_paths(RelOptInfo *rel)
{
	List *paths = rel->pathlist;

	rel->pathlist = rel->partial_pathlist = NIL;
	return paths;
}

static void
extend_paths(PlannerInfo *root, RelOptInfo *rel)
{
	List *paths = take_paths(rel);
	ListCell *cell;

	foreach(cell, paths)
	{
		Path *path = lfirst(cell);
		List *both = list_make2(archive_path(root, rel), path);

		if (path->param_info != NULL)
			continue;
		if (path->pathkeys != NIL)
			add_path(rel, (Path *) create_merge_append_path(root, rel, both, path->pathkeys, NULL));
		else
			add_path(rel,
					 (Path *) create_append_path(root, rel, both, NIL, NIL, NULL, 0, false, -1));
	}
}

static void
disable_index_scans(PlannerInfo *root, RelOptInfo *rel)
{
	bool saved = enable_indexscan;

	take_paths(rel);
	enable_indexscan = false;
	add_path(rel, create_seqscan_path(root, rel, NULL, 0));
	create_index_paths(root, rel);
	enable_indexscan = saved;
}

static void
meddle_with_scan(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (previous_pathlist_hook != NULL)
		previous_pathlist_hook(root, rel, rti, rte);
	if (rte->rtekind != RTE_RELATION || IS_DUMMY_REL(rel) ||
		strcmp(get_rel_name(rte->relid), relation_name) != 0)
		return;

	if (action == REPLACE_SCAN)
	{
		take_paths(rel);
		add_path(rel, archive_path(root, rel));
	}
	else if (action == EXTEND_SCAN)
		extend_paths(root, rel);
	else if (action == WRAP_SCAN)
	{
		wrap_paths(rel->pathlist);
		wrap_paths(rel->partial_pathlist);
	}
	else if (action == NO_INDEX_SCAN)
		disable_index_scans(root, rel);
}

static void
meddle_with_upper(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
				  RelOptInfo *output_rel, void *extra)
{
	if (previous_upper_paths_hook != NULL)
		previous_upper_paths_hook(root, stage, input_rel, output_rel, extra);

	if ((action == WRAP_GROUPING && stage == UPPERREL_GROUP_AGG) ||
		(action == WRAP_WINDOW && stage == UPPERREL_WINDOW) ||
		(action == WRAP_DISTINCT && stage == UPPERREL_DISTINCT))
	{
		output_rel->pathlist = take_paths(output_rel);
		wrap_paths(output_rel->pathlist);
	}
}

void
_PG_init(void)
{
	DefineCustomEnumVariable("meddler.action", "What the hooks do.", NULL, &action, NONE, actions,
							 PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomStringVariable("meddler.relation", "The table whose scans they change.", NULL,
							   &relation_name, "", PGC_USERSET, 0, NULL, NULL, NULL);
	RegisterCustomScanMethods(&archive_scan_methods);
	RegisterCustomScanMethods(&censor_scan_methods);

	previous_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = meddle_with_scan;
	previous_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = meddle_with_upper;
}
