/*
 * columns.h
 *		What is known of a column's values.
 */
#ifndef TOPN_COLUMNS_H
#define TOPN_COLUMNS_H

#include "nodes/parsenodes.h"
#include "utils/rel.h"

/* Can a value of an expression stand for any that equals it?  Not so 1.0 for 1.00, nor 0 for -0. */
extern bool equal_means_identical(const void *expr);

extern bool constraints_cover_all_rows(Relation table);
extern bool is_never_null(const RangeTblEntry *table, const Var *column);

#endif /* TOPN_COLUMNS_H */
