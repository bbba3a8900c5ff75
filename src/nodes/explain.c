/*
 * explain.c
 *		EXPLAIN output of the three nodes.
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
append_direction(StringInfo text, const SortGroupClause *key, const Node *expr)
{
	Oid type = exprType(expr);
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	bool descending;

	if (OidIsValid(exprCollation(expr)) && exprCollation(expr) != get_typcollation(type))
		appendStringInfo(text, " COLLATE %s",
						 quote_identifier(get_collation_name(exprCollation(expr))));
	get_equality_op_for_ordering_op(key->sortop, &descending);
	if (key->sortop == entry->gt_opr)
		appendStringInfoString(text, " DESC");
	else if (key->sortop != entry->lt_opr)
		appendStringInfo(text, " USING %s", get_opname(key->sortop));
	if (key->nulls_first != descending)
		appendStringInfoString(text, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

static void
show_keys(const Deparser *deparser, const char *label, List *keys, bool ordered, ExplainState *es)
{
	List *texts = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		SortGroupClause *key = lfirst(cell);
		TargetEntry *column =
			list_nth(deparser->plan->custom_scan_tlist, (int) key->tleSortGroupRef - 1);
		StringInfo text = makeStringInfo();

		appendStringInfoString(text, deparse(deparser, column->expr));
		if (ordered)
			append_direction(text, key, (Node *) column->expr);
		texts = lappend(texts, text->data);
	}
	if (texts != NIL)
		ExplainPropertyList(label, texts, es);
}

static void
show_bound(const Deparser *deparser, const Job *job, ExplainState *es)
{
	StringInfo text = makeStringInfo();
	ListCell *cell;

	foreach(cell, job->bound)
	{
		List *term = lfirst(cell);
		Expr *limit = term_limit(term);
		ListCell *part;

		appendStringInfo(text, "%s%s <= ", text->len > 0 ? " OR " : "", ranking_name(job->ranking));
		appendStringInfo(text, type_is_array(exprType((Node *) limit)) ? "ANY (%s)" : "%s",
						 deparse(deparser, limit));
		foreach(part, term_added(term))
			appendStringInfo(text, " + %s", deparse(deparser, lfirst(part)));
		foreach(part, term_subtracted(term))
			appendStringInfo(text, " - %s", deparse(deparser, lfirst(part)));
	}
	if (text->len > 0)
		ExplainPropertyText("Bound", text->data, es);
}

static void
show_calls(const Deparser *deparser, List *calls, ExplainState *es)
{
	List *texts = NIL;
	ListCell *cell;

	foreach(cell, calls)
		texts = lappend(texts, deparse(deparser, lfirst(cell)));
	if (texts != NIL)
		ExplainPropertyList("Functions", texts, es);
}

static int64
kilobytes(uint64 bytes)
{
	return (int64) ((bytes + 1023) / 1024);
}

/* worker is -1 for the leader. */
static void
show_stats(const NodeStats *stats, int worker, ExplainState *es)
{
	if (stats->loops == 0)
		return;
	if (es->format == EXPLAIN_FORMAT_TEXT)
	{
		appendStringInfoSpaces(es->str, es->indent * 2);
		if (worker >= 0)
			appendStringInfo(es->str, "Worker %d:  ", worker);
		appendStringInfo(es->str,
						 "Groups: " INT64_FORMAT "  Rows Dropped: " INT64_FORMAT
						 "  Memory Usage: " INT64_FORMAT "kB  Disk Usage: " INT64_FORMAT "kB\n",
						 stats->groups, stats->dropped, kilobytes(stats->peak.memory),
						 kilobytes(stats->peak.disk));
		return;
	}
	if (worker >= 0)
	{
		ExplainOpenGroup("Worker", NULL, true, es);
		ExplainPropertyInteger("Worker Number", NULL, worker, es);
	}
	ExplainPropertyInteger("Groups", NULL, stats->groups, es);
	ExplainPropertyInteger("Rows Dropped", NULL, stats->dropped, es);
	ExplainPropertyInteger("Peak Memory Usage", "kB", kilobytes(stats->peak.memory), es);
	ExplainPropertyInteger("Disk Usage", "kB", kilobytes(stats->peak.disk), es);
	if (worker >= 0)
		ExplainCloseGroup("Worker", NULL, true, es);
}

void
node_explain(CustomScanState *css, List *ancestors, ExplainState *es)
{
	JobNode *node = (JobNode *) css;
	CustomScan *plan = (CustomScan *) css->ss.ps.plan;
	Deparser deparser = {plan,
						 set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors),
						 explained_relations(es) > 1 || es->verbose};
	bool sorts = plan->methods == &group_sort_methods;

	show_keys(&deparser, "Group Key", node->job.group_keys, sorts && !node->job.hashed, es);
	show_keys(&deparser, "Sort Key", node->job.order_keys, true, es);
	show_bound(&deparser, &node->job, es);
	show_calls(&deparser, node->job.calls, es);
	if (sorts)
		ExplainPropertyText("Group Order", node->job.hashed ? "hashed" : "sorted", es);
	if (!es->analyze)
		return;

	show_stats(&node->stats, -1, es);
	if (node->worker_stats != NULL && !es->hide_workers)
	{
		/* "Workers" is taken, and only the server's explain.c can add to it. */
		ExplainOpenGroup("Worker Statistics", "Worker Statistics", false, es);
		for (int i = 0; i < node->worker_stats->count; i++)
			show_stats(&node->worker_stats->of[i], i, es);
		ExplainCloseGroup("Worker Statistics", "Worker Statistics", false, es);
	}
}
