/*
 * topn.c
 *		Module entry point: the settings, the planner hooks and the nodes.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

#include "nodes/spec.h"
#include "planner/overcharge.h"
#include "planner/planner.h"
#include "planner/statement.h"
#include "query/written_keys.h"
#include "settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier) */

Settings topn_settings = {MODE_ON, true, true, true, true};

static create_upper_paths_hook_type previous_upper_paths_hook;
static set_rel_pathlist_hook_type previous_rel_paths_hook;
static get_relation_info_hook_type previous_relation_info_hook;

/* Like the server's own settings with a third value, this takes every spelling of a boolean. */
static const struct config_enum_entry modes[] = {
	{"on", MODE_ON, false},	 {"off", MODE_OFF, false},	{"force", MODE_FORCE, false},
	{"true", MODE_ON, true}, {"false", MODE_OFF, true}, {"yes", MODE_ON, true},
	{"no", MODE_OFF, true},	 {"1", MODE_ON, true},		{"0", MODE_OFF, true},
	{NULL, 0, false}};

static void
create_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
				   RelOptInfo *output_rel, void *extra)
{
	if (previous_upper_paths_hook != NULL)
		previous_upper_paths_hook(root, stage, input_rel, output_rel, extra);
	if (topn_settings.mode == MODE_OFF)
		return;

	if (stage == UPPERREL_WINDOW)
		plan_windows(root, input_rel, output_rel);
	else if (stage == UPPERREL_DISTINCT && root->parse->hasDistinctOn)
		plan_distinct_on(root, input_rel, output_rel);
	else if (stage == UPPERREL_DISTINCT || stage == UPPERREL_GROUP_AGG)
		plan_aggregation(root, stage, input_rel, output_rel);
}

static void
create_rel_paths(PlannerInfo *root, RelOptInfo *rel, Index relid, RangeTblEntry *rte)
{
	if (previous_rel_paths_hook != NULL)
		previous_rel_paths_hook(root, rel, relid, rte);
	note_overcharge(root, rel);
	if (rel->subroot != NULL && topn_settings.mode != MODE_OFF)
		plan_lookups(root, rel, rte);
}

static void
inspect_table(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
	if (previous_relation_info_hook != NULL)
		previous_relation_info_hook(root, table, is_parent, rel);
	if (rel->reloptkind == RELOPT_BASEREL)
		note_written_keys(root->parse);
}

static void
define_node_setting(const char *name, const char *description, bool *variable)
{
	DefineCustomBoolVariable(name, description, NULL, variable, true, PGC_USERSET, GUC_EXPLAIN,
							 NULL, NULL, NULL);
}

void
_PG_init(void)
{
	DefineCustomEnumVariable(
		"topn.enable", "Enables the planner's use of topn's plan nodes.",
		"\"on\" uses a node where it is cheaper, \"force\" wherever it is legal.",
		&topn_settings.mode, MODE_ON, modes, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	define_node_setting("topn.enable_group_limit", "Enables the planner's use of GroupLimit.",
						&topn_settings.group_limit);
	define_node_setting("topn.enable_group_skip", "Enables the planner's use of GroupSkip.",
						&topn_settings.group_skip);
	define_node_setting("topn.enable_group_sort", "Enables the planner's use of GroupSort.",
						&topn_settings.group_sort);
	define_node_setting("topn.enable_group_agg", "Enables the planner's use of GroupAgg.",
						&topn_settings.group_agg);
	MarkGUCPrefixReserved("topn");

	for (int kind = 0; kind < NUM_NODE_KINDS; kind++)
		RegisterCustomScanMethods(&node_methods[kind]);

	previous_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = create_upper_paths;
	previous_rel_paths_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = create_rel_paths;
	previous_relation_info_hook = get_relation_info_hook;
	get_relation_info_hook = inspect_table;
	install_statement_hook();
}
