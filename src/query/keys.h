/*
 * keys.h
 *		Turns a query's clauses into the keys of a node.
 */
#ifndef TOPN_KEYS_H
#define TOPN_KEYS_H

#include "nodes/spec.h"

/* It has no pathkey.  Returns NULL unless sortop is an ordering that has an equality. */
extern PlanKey *make_key(Expr *expr, Oid sortop, Oid collation, bool nulls_first);

/* A tie key that orders any type by its bytes. */
extern PlanKey *make_image_key(Expr *expr);

/*
 * Appends the keys of some SortGroupClauses of the query.  As in the stock plan, it leaves out a
 * key that can have only one value, or that is known to equal one in the list.  For a clause that
 * cannot become a key, it appends NULL.
 */
extern List *append_clause_keys(PlannerInfo *root, List *keys, const List *clauses);

/* The opposite order.  Returns NULL if there is none. */
extern PlanKey *reverse_key(PlannerInfo *root, const PlanKey *key);

extern bool keys_are_equal(const PlanKey *a, const PlanKey *b);
extern bool keys_start_with(const List *keys, const List *prefix);
extern bool keys_include(const List *keys, const void *expr);

/* The keys from first up to end. */
extern List *key_range(const List *keys, int first, int end);

extern List *key_exprs(const List *keys);

/* Those of the keys that come before the first without one. */
extern List *key_pathkeys(const List *keys);

/* Do two collations call the same strings equal? */
extern bool same_equality(Oid a, Oid b);

#endif /* TOPN_KEYS_H */
