/*
 * written_keys.c
 *		Tells "OVER ()" from a window whose keys the planner has removed.
 *
 * From version 16, the planner takes a key that WHERE makes constant out of PARTITION BY.  These
 * two windows then look the same, but the first must follow the tie rule, and the second takes its
 * rows as they come:
 *
 *		SELECT row_number() OVER (PARTITION BY g), row_number() OVER () FROM t WHERE g = 1
 *
 * So we mark the windows beforehand: when the planner gets the statement, and for the body of an
 * inlined function, when it looks at a table there.  The marks must survive copying.  They are kept
 * in two members that only a window with ORDER BY has a use for.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "compat.h"
#include "query/written_keys.h"

#define is_noted(window) ((window)->inRangeAsc)
#define had_no_keys(window) ((window)->inRangeNullsFirst)

void
note_written_keys(Query *query)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->orderClause == NIL && !is_noted(window))
		{
			is_noted(window) = true;
			had_no_keys(window) = window->partitionClause == NIL;
		}
	}
}

static bool
note_in_each_query(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, note_in_each_query, context);
	note_written_keys((Query *) node);
	return query_tree_walker((Query *) node, note_in_each_query, context, QTW_IGNORE_JOINALIASES);
}

void
note_all_written_keys(Query *statement)
{
	if (REMOVES_PARTITION_KEYS)
		note_in_each_query((Node *) statement, NULL);
}

/* A removed key leaves an output that is marked as a key, but that no clause refers to. */
static bool
has_lost_keys(const Query *query)
{
	List *clauses =
		list_concat(list_concat_copy(query->sortClause, query->groupClause), query->distinctClause);
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		Index ref = lfirst_node(TargetEntry, cell)->ressortgroupref;

		if (ref != 0 && get_sortgroupref_clause_noerr(ref, clauses) == NULL)
			return true;
	}
	return false;
}

bool
was_written_without_keys(const Query *query, const WindowClause *window)
{
	if (window->partitionClause != NIL || window->orderClause != NIL)
		return false;
	if (is_noted(window))
		return had_no_keys(window);

	/* As in the statement that loaded the library, we came too late. */
	return list_length(query->windowClause) > 1 || !has_lost_keys(query);
}
