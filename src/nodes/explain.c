/*
 * explain.c
 *		EXPLAIN output of the four nodes.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "nodes/node.h"

#include EXPLAIN_OUTPUT_HEADER

typedef struct Deparser
{
	CustomScan *plan;
	List *context;
	bool qualify;
} Deparser;

static char *
deparse(const Deparser *deparser, const void *expr)
{
	return deparse_expression((Node *) expr, deparser->context, deparser->qualify, true);
}

/* Appends COLLATE, DESC, USING and NULLS where they are not the default. */
static void
append_direction(StringInfo text, const PlanKey *key)
{
	const KeySpec *spec = &key->spec;
	Oid type = exprType((Node *) key->expr);
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	bool descending;

	if (OidIsValid(spec->collation) && spec->collation != get_typcollation(type))
		appendStringInfo(text, " COLLATE %s",
						 quote_identifier(get_collation_name(spec->collation)));
	get_equality_op_for_ordering_op(spec->sortop, &descending);
	if (spec->sortop == entry->gt_opr)
		appendStringInfoString(text, " DESC");
	else if (spec->sortop != entry->lt_opr)
		appendStringInfo(text, " USING %s", get_opname(spec->sortop));
	if (spec->nulls_first != descending)
		appendStringInfoString(text, spec->nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

static void
show_keys(const Deparser *deparser, const char *label, const List *keys, int first, int end,
		  bool ordered, ExplainState *es)
{
	List *texts = NIL;

	for (int k = first; k < end; k++)
	{
		const PlanKey *key = list_nth(keys, k);
		StringInfo text = makeStringInfo();

		appendStringInfoString(text, deparse(deparser, key->expr));
		if (ordered)
			append_direction(text, key);
		texts = lappend(texts, text->data);
	}
	if (texts != NIL)
		ExplainPropertyList(label, texts, es);
}

static void
show_ties(const NodeSpec *spec, ExplainState *es)
{
	const PlanKey *key = list_length(spec->keys) > spec->npeer ? llast(spec->keys) : NULL;

	if (key != NULL)
		ExplainPropertyText("Ties",
							key->spec.column != spec->position_column ? "by value"
							: spec->tables != NIL					  ? "in table order"
																	  : "in input order",
							es);
}

static void
show_calls(const Deparser *deparser, const NodeSpec *spec, ExplainState *es)
{
	List *texts = NIL;

	for (int c = 0; c < list_length(spec->calls); c++)
		texts = lappend(
			texts, deparse(deparser, list_nth_node(TargetEntry, deparser->plan->custom_scan_tlist,
												   spec->first_call_column + c)
										 ->expr));
	if (texts != NIL)
		ExplainPropertyList("Functions", texts, es);
}

static const char *
group_order_name(const NodeSpec *spec)
{
	if (spec->uses_table || spec->method == ARRANGE_HASHED)
		return "hashed";
	return spec->method == ARRANGE_SORTED ? "sorted" : "as input";
}

static int64
kilobytes(uint64 bytes)
{
	return (int64) ((bytes + 1023) / 1024);
}

/* worker is -1 for the totals. */
static void
show_usage(Usage usage, int worker, ExplainState *es)
{
	if (es->format == EXPLAIN_FORMAT_TEXT)
	{
		appendStringInfoSpaces(es->str, es->indent * 2);
		if (worker >= 0)
			appendStringInfo(es->str, "Worker %d:  ", worker);
		appendStringInfo(es->str,
						 "Groups: " INT64_FORMAT "  Rows Dropped: " INT64_FORMAT
						 "  Memory Usage: " INT64_FORMAT "kB  Disk Usage: " INT64_FORMAT "kB\n",
						 usage.groups, usage.dropped, kilobytes(usage.memory),
						 kilobytes(usage.disk));
		return;
	}
	if (worker >= 0)
	{
		ExplainOpenGroup("Worker", NULL, true, es);
		ExplainPropertyInteger("Worker Number", NULL, worker, es);
	}
	ExplainPropertyInteger("Groups", NULL, usage.groups, es);
	ExplainPropertyInteger("Rows Dropped", NULL, usage.dropped, es);
	ExplainPropertyInteger("Peak Memory Usage", "kB", kilobytes(usage.memory), es);
	ExplainPropertyInteger("Disk Usage", "kB", kilobytes(usage.disk), es);
	if (worker >= 0)
		ExplainCloseGroup("Worker", NULL, true, es);
}

static void
show_work(const GroupNode *node, ExplainState *es)
{
	const WorkerStats *workers = node->worker_stats;
	ProcessStats total = node->stats;

	for (int w = 0; workers != NULL && w < workers->count; w++)
	{
		total.loops += workers->of[w].loops;
		total.usage.groups += workers->of[w].usage.groups;
		total.usage.dropped += workers->of[w].usage.dropped;
		total.usage.memory += workers->of[w].usage.memory;
		total.usage.disk += workers->of[w].usage.disk;
	}
	if (total.loops > 0)
		show_usage(total.usage, -1, es);
	if (workers == NULL || es->hide_workers)
		return;

	/* "Workers" is taken, and only the server's explain.c can add to it. */
	ExplainOpenGroup("Worker Statistics", "Worker Statistics", false, es);
	for (int w = 0; w < workers->count; w++)
		if (workers->of[w].loops > 0)
			show_usage(workers->of[w].usage, w, es);
	ExplainCloseGroup("Worker Statistics", "Worker Statistics", false, es);
}

void
node_explain(CustomScanState *css, List *ancestors, ExplainState *es)
{
	const GroupNode *node = (GroupNode *) css;
	const NodeSpec *spec = &node->spec;
	Deparser deparser = {node_plan(node),
						 set_deparse_context_plan(es->deparse_cxt, css->ss.ps.plan, ancestors),
						 explained_relations(es) > 1 || es->verbose};
	bool arranges = spec->kind == NODE_GROUP_SORT || spec->kind == NODE_GROUP_AGG;

	show_keys(&deparser, "Group Key", spec->keys, 0, spec->ngroup,
			  arranges && spec->groups_in_order, es);
	show_keys(&deparser, "Sort Key", spec->keys, spec->ngroup, spec->npeer, true, es);
	show_keys(&deparser, "Presorted Key", spec->keys, 0, spec->npresorted, false, es);
	show_ties(spec, es);
	if (spec->bound != NULL)
		ExplainPropertyText(
			"Bound",
			psprintf(type_is_array(exprType((Node *) spec->bound)) ? "%s <= ANY (%s)" : "%s <= %s",
					 ranking_name(spec->ranking), deparse(&deparser, spec->bound)),
			es);
	if (spec->rows_at_ends > 0)
		ExplainPropertyText("Bound", psprintf("rank <= %d from either end", spec->rows_at_ends),
							es);
	show_calls(&deparser, spec, es);
	if (arranges && spec->ngroup > 0)
		ExplainPropertyText("Group Order", group_order_name(spec), es);
	if (es->analyze)
		show_work(node, es);
}
