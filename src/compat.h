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
#define sorts_for_aggregates(root)                                                                 \
	(list_length((root)->group_pathkeys) > (root)->num_groupby_pathkeys)
#define function_aclcheck(function, role, mode)                                                    \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#else
#define tuples_returned_count(rel) ((rel)->pgstat_info->t_counts.t_tuples_returned)
#define effective_group_clause(root) ((root)->parse->groupClause)
#define sorts_for_aggregates(root) false
#define function_aclcheck(function, role, mode) pg_proc_aclcheck(function, role, mode)
#endif

#if PG_VERSION_NUM >= 160000
#define make_subquery_scan_path(root, rel, input, outer)                                           \
	create_subqueryscan_path(root, rel, input, false, NIL, outer)
#define without_outer_joins(root, node) remove_nulling_relids(node, (root)->outer_join_rels, NULL)
#define implied_join_clauses(root, both, outer, inner)                                             \
	generate_join_implied_equalities(root, both, outer, inner, NULL)
#else
#define make_subquery_scan_path(root, rel, input, outer)                                           \
	create_subqueryscan_path(root, rel, input, NIL, outer)
#define without_outer_joins(root, node) (node)
#define implied_join_clauses(root, both, outer, inner)                                             \
	generate_join_implied_equalities(root, both, outer, inner)
#endif

#define REMOVES_PARTITION_KEYS (PG_VERSION_NUM >= 160000)
#define MEMOIZE_SHARES_SUBQUERY_PARAMS (PG_VERSION_NUM >= 170000)

#if PG_VERSION_NUM >= 170000
#define window_run_condition(path) ((path)->runCondition)
#define make_windowagg_path(root, rel, input, target, funcs, like, qual, top)                      \
	create_windowagg_path(root, rel, input, target, funcs, (like)->runCondition,                   \
						  (like)->winclause, qual, top)
#else
#define window_run_condition(path) ((path)->winclause->runCondition)
#define make_windowagg_path(root, rel, input, target, funcs, like, qual, top)                      \
	create_windowagg_path(root, rel, input, target, funcs, (like)->winclause, qual, top)
#endif

#if PG_VERSION_NUM >= 180000
#define EXPLAIN_OUTPUT_HEADER "commands/explain_format.h"
#define explained_relations(es) ((es)->rtable_size)
#define OrderingStrategy CompareType
#define pathkey_strategy(key) ((key)->pk_cmptype)
#define collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define inherit_disabled_nodes(path, input) ((path)->disabled_nodes += (input)->disabled_nodes)
#define path_is_disabled(path) ((path)->disabled_nodes > 0)
#define reverse_pathkey(root, key)                                                                 \
	make_canonical_pathkey(root, (key)->pk_eclass, (key)->pk_opfamily,                             \
						   (key)->pk_cmptype == COMPARE_LT ? COMPARE_GT : COMPARE_LT,              \
						   !(key)->pk_nulls_first)
#define known_to_be_equal(root, a, b) exprs_known_equal(root, a, b, InvalidOid)
#define begin_index_scan(node, index, nkeys)                                                       \
	index_beginscan((node)->ss_currentRelation, index, (node)->ps.state->es_snapshot,              \
					IsA(node, IndexScanState) ? &((IndexScanState *) (node))->iss_Instrument       \
											  : &((IndexOnlyScanState *) (node))->ioss_Instrument, \
					nkeys, 0)
#else
#define EXPLAIN_OUTPUT_HEADER "commands/explain.h"
#define explained_relations(es) list_length((es)->rtable)
#define OrderingStrategy int16
#define pathkey_strategy(key) ((key)->pk_strategy)
#define collation_is_c(collation) lc_collate_is_c(collation)
#define inherit_disabled_nodes(path, input) ((void) 0)
#define path_is_disabled(path) ((path)->startup_cost >= disable_cost)
#define reverse_pathkey(root, key)                                                                 \
	make_canonical_pathkey(root, (key)->pk_eclass, (key)->pk_opfamily,                             \
						   BTCommuteStrategyNumber((key)->pk_strategy), !(key)->pk_nulls_first)
#define known_to_be_equal(root, a, b) exprs_known_equal(root, a, b)
#define begin_index_scan(node, index, nkeys)                                                       \
	index_beginscan((node)->ss_currentRelation, index, (node)->ps.state->es_snapshot, nkeys, 0)
#endif

/* Gives "to" the privilege checks of rte, which was copied there from the query "from". */
#if PG_VERSION_NUM >= 160000
#define carry_privileges(rte, from, to)                                                            \
	((to)->rteperminfos =                                                                          \
		 lappend((to)->rteperminfos, copyObject(getRTEPermissionInfo((from)->rteperminfos, rte))), \
	 (rte)->perminfoindex = list_length((to)->rteperminfos))
#define forget_privileges(query) ((query)->rteperminfos = NIL)
#else
#define carry_privileges(rte, from, to) ((void) 0)
#define forget_privileges(query) ((void) 0)
#endif

/* without_group_vars() gives an output of a query that is not yet planned in terms of its FROM. */
#if PG_VERSION_NUM >= 180000
#define without_group_vars(query, node)                                                            \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, node) : (node))
#define set_sort_direction(clause, descending) ((clause)->reverse_sort = (descending))
#define has_valid_not_null(desc, index)                                                            \
	(TupleDescCompactAttr(desc, index)->attnullability == ATTNULLABLE_VALID)
#define btree_meanings_of(opno) get_op_index_interpretation(opno)
#define disabled_nodes_of(plan) ((plan)->disabled_nodes)
#define expand_all_columns(rte, rti, vars)                                                         \
	expandRTE(rte, rti, 0, VAR_RETURNING_DEFAULT, -1, true, NULL, vars)
#else
#define without_group_vars(query, node) (node)
#define set_sort_direction(clause, descending) ((void) 0)
#define has_valid_not_null(desc, index) (TupleDescAttr(desc, index)->attnotnull)
#define btree_meanings_of(opno) get_op_btree_interpretation(opno)
#define disabled_nodes_of(plan) 0
#define expand_all_columns(rte, rti, vars) expandRTE(rte, rti, 0, -1, true, NULL, vars)
#endif

#endif /* TOPN_COMPAT_H */
