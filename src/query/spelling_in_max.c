/*
 * spelling_in_max.c
 *		A row that is IN the greatest keys of its table's groups.
 *
 *		WHERE (user_id, ts) IN (SELECT user_id, max(ts) FROM events GROUP BY user_id)
 *		WHERE id IN (SELECT max(id) FROM events GROUP BY user_id)
 *
 * The second is a ranking only if id is unique, and then the NULL group has a
 * winner as well.
 */
#include "postgres.h"

#include "query/spelling_parts.h"

bool
rewrite_in_max(QueryBlock *block)
{
	ListCell *cell;

	foreach(cell, block->conditions)
	{
		SubLink *sublink = as_sublink(lfirst(cell), ANY_SUBLINK);
		Extreme extreme;
		Contest contest;
		const char *obstacle;

		if (sublink == NULL || !read_extreme((Query *) sublink->subselect, &extreme))
			continue;

		/* A correlated subquery is another spelling. */
		if (extreme.groups == NIL || is_correlated(&extreme))
			continue;
		obstacle = read_extreme_contest(&extreme, sublink_links(sublink, &extreme), &contest);
		if (obstacle == NULL)
			obstacle = replace_by_ranking(block, &contest, conditions_but(block, lfirst(cell)));
		if (report_spelling(block, "IN (SELECT max)", obstacle))
			return true;
	}
	return false;
}
