/*
 * consumer.h
 *		What becomes of the rows of one stage of a query.
 */
#ifndef TOPN_CONSUMER_H
#define TOPN_CONSUMER_H

#include "nodes/spec.h"

typedef struct Consumer
{
	bool sees_order; /* must the groups come in the order of the stock plan? */
	bool sees_ties;	 /* might it number or collect the rows of a group in the order given? */
	bool stores;	 /* are the rows written to a table as they come? */
	bool reverses;	 /* does it sort them by the first key, in the other direction? */
	Demand demand;
	bool plan_may_stop; /* might a join or a window leave some unread, whatever the demand? */
	double wanted;		/* the rows that a LIMIT asks for, if it can stop the stage early; else 0 */

	/* private: the order is seen only because the rows go to the client as they are */
	bool is_client;
} Consumer;

/* keys are the PlanKeys by which the stock plan happens to order the stage's groups. */
extern Consumer find_consumer(PlannerInfo *root, UpperRelationKind stage, const List *keys);

#endif /* TOPN_CONSUMER_H */
