/*
 * compat.h
 *		Every difference between the PostgreSQL versions that topn supports.
 *
 * These are macros, so that a file needs only the server headers it uses.
 */
#ifndef TOPN_COMPAT_H
#define TOPN_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "topn supports PostgreSQL 15 to 18"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define tuples_returned_count(rel) ((rel)->pgstat_info->counts.tuples_returned)
#define effective_group_clause(root) ((root)->processed_groupClause)
#define function_aclcheck(function, role, mode)                                                    \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#else
#define tuples_returned_count(rel) ((rel)->pgstat_info->t_counts.t_tuples_returned)
#define effective_group_clause(root) ((root)->parse->groupClause)
#define function_aclcheck(function, role, mode) pg_proc_aclcheck(function, role, mode)
#endif

#if PG_VERSION_NUM >= 170000
#define window_run_condition(path) ((path)->runCondition)
#define make_windowagg_path(root, rel, input, funcs, like)                                         \
	create_windowagg_path(root, rel, input, (like)->path.pathtarget, funcs, (like)->runCondition,  \
						  (like)->winclause, (like)->qual, (like)->topwindow)
#else
#define window_run_condition(path) ((path)->winclause->runCondition)
#define make_windowagg_path(root, rel, input, funcs, like)                                         \
	create_windowagg_path(root, rel, input, (like)->path.pathtarget, funcs, (like)->winclause,     \
						  (like)->qual, (like)->topwindow)
#endif

#if PG_VERSION_NUM >= 180000
#define EXPLAIN_OUTPUT_HEADER "commands/explain_format.h"
#define explained_relations(es) ((es)->rtable_size)
#define OrderingStrategy CompareType
#define collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define inherit_disabled_nodes(path, input) ((path)->disabled_nodes = (input)->disabled_nodes)
#define begin_index_scan(heap, index, snapshot, nkeys)                                             \
	index_beginscan(heap, index, snapshot, NULL, nkeys, 0)
#else
#define EXPLAIN_OUTPUT_HEADER "commands/explain.h"
#define explained_relations(es) list_length((es)->rtable)
#define OrderingStrategy int16
#define collation_is_c(collation) lc_collate_is_c(collation)
#define inherit_disabled_nodes(path, input) ((void) 0)
#define begin_index_scan(heap, index, snapshot, nkeys)                                             \
	index_beginscan(heap, index, snapshot, nkeys, 0)
#endif

#endif /* TOPN_COMPAT_H */
