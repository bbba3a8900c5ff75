/*
 * lookup.c
 *		Lets a join pick the groups of a subquery.
 *
 * The server never pushes a join clause into a subquery, so a view of the latest row of each room
 * is computed whole even when it is joined to one room.  But a group's rows do not depend on the
 * other groups.  So if the join is on group keys, we plan the subquery's stage again with "key =
 * parameter" among its table's conditions, and offer that as a parameterized path:
 *
 *		Nested Loop
 *		  Scan on rooms
 *		  Subquery Scan					Filter: notes.room = rooms.room
 *		    GroupSort
 *		      GroupSkip
 *		        Index Scan on notes		Index Cond: room = $1
 *
 * The parameter reaches the subquery as a LATERAL reference would.  The join clause itself is still
 * tested, and the join search weighs the path against the others by its cost.
 */
#include "postgres.h"

#include <float.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/joininfo.h"
#include "optimizer/optimizer.h"
#include "optimizer/paramassign.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "planner/early_stop.h"
#include "planner/estimates.h"
#include "planner/index_scans.h"
#include "planner/planner.h"
#include "query/effects.h"
#include "query/keys.h"
#include "values/relabel.h"

/* The planner often expects far too few outer rows, and a lookup for each is then slow. */
#define CAUTION_FACTOR 1.5

/* A supplier that repeats its values makes a lookup look at most this many times dearer. */
#define MAX_REPEAT_CAUTION 5

/* A lookup that costs over this part of the whole subquery can gain too little for its risk. */
#define MAX_LOOKUP_SHARE 0.4

/* At up to this part of the cost of the whole subquery, lookups have no rival. */
#define CLEAR_WIN 0.1

/* A join clause "group key = outer value". */
typedef struct Link
{
	PlanKey *key;
	Oid opno; /* with the key on its left */
	Oid collation;
	Expr *outer; /* a Var or a PlaceHolderVar, perhaps relabeled */
} Link;

static PlanKey *
key_of_output(const UpperStage *stage, const RelOptInfo *rel, Expr *expr)
{
	const Var *var = (Var *) strip_relabeling(expr);
	ListCell *cell;

	if (!IsA(var, Var) || var->varno != (int) rel->relid || var->varattno <= 0)
		return NULL;
	foreach(cell, stage->group_keys)
		if (equal(((PlanKey *) lfirst(cell))->expr,
				  get_tle_by_resno(stage->root->processed_tlist, var->varattno)->expr))
			return lfirst(cell);
	return NULL;
}

/*
 * The operator must hold for all rows of a group or for none, and leak nothing past a barrier.  A
 * key that can fail must not be computed before the conditions that may guard it.
 */
static Link *
read_link(const UpperStage *stage, const RelOptInfo *rel, const RestrictInfo *condition,
		  bool is_barrier)
{
	const OpExpr *equality = (OpExpr *) condition->clause;

	for (int side = 0; side < 2 && condition->mergeopfamilies != NIL; side++)
	{
		Link link = {key_of_output(stage, rel, list_nth(equality->args, side)),
					 side == 0 ? equality->opno : get_commutator(equality->opno),
					 equality->inputcollid, list_nth(equality->args, !side)};
		const Expr *value = strip_relabeling(link.outer);

		if (link.key != NULL && OidIsValid(link.opno) &&
			(stage->input_rel->baserestrictinfo == NIL || !can_fail((Node *) link.key->expr)) &&
			(IsA(value, Var) || IsA(value, PlaceHolderVar)) &&
			!bms_overlap(side == 0 ? condition->right_relids : condition->left_relids,
						 rel->relids) &&
			equality_ops_are_compatible(link.opno, link.key->spec.eqop) &&
			same_equality(link.collation, link.key->spec.collation) &&
			(!is_barrier || get_func_leakproof(get_opcode(link.opno))))
			return memcpy(palloc(sizeof(Link)), &link, sizeof(Link));
	}
	return NULL;
}

/*
 * All parameterized paths of a subquery must take the same parameters, so we choose one relation to
 * supply them: the smallest of those that are joined on a group key.
 */
static RelOptInfo *
choose_supplier(PlannerInfo *root, RelOptInfo *rel, const UpperStage *stage, bool is_barrier,
				List **links)
{
	RelOptInfo *best = NULL;

	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *other = root->simple_rel_array[relid];
		List *found = NIL;
		ListCell *cell;

		if (other == NULL || other == rel || other->reloptkind != RELOPT_BASEREL ||
			bms_overlap(other->lateral_relids, rel->relids) ||
			(best != NULL && best->rows <= other->rows) ||
			!have_relevant_joinclause(root, rel, other))
			continue;
		foreach(cell, get_baserel_parampathinfo(root, rel, other->relids)->ppi_clauses)
		{
			Link *link = read_link(stage, rel, lfirst(cell), is_barrier);

			found = link != NULL ? lappend(found, link) : found;
		}
		if (found != NIL)
		{
			best = other;
			*links = found;
		}
	}
	return best;
}

/* Gives an expression the type that an operator takes, as the parser would have. */
static Expr *
as_operand(Expr *expr, Oid type, Oid collation)
{
	if (exprType((Node *) expr) == type || IsPolymorphicType(type) || type == RECORDOID)
		return expr;
	return (Expr *) makeRelabelType(expr, type, -1, collation, COERCE_IMPLICIT_CAST);
}

/* Adds "key = parameter" to the stage, and returns what sets the parameter. */
static PlannerParamItem *
add_condition(PlannerInfo *root, UpperStage *stage, const Link *link)
{
	PlannerParamItem *item = makeNode(PlannerParamItem);
	Node *value = (Node *) strip_relabeling(link->outer);
	Param *param =
		generate_new_exec_param(root, exprType(value), exprTypmod(value), exprCollation(value));
	Oid left;
	Oid right;
	Expr *clause;
	RestrictInfo *condition;

	op_input_types(link->opno, &left, &right);
	clause = make_opclause(
		link->opno, BOOLOID, false, as_operand(link->key->expr, left, link->collation),
		as_operand((Expr *) param, right, link->collation), InvalidOid, link->collation);
	set_opfuncid((OpExpr *) clause);

	/* It comes after the table's row security, and goes into an index only if it is leakproof. */
	condition = make_simple_restrictinfo(stage->root, clause);
	condition->security_level = stage->root->qual_security_level;
	condition->leakproof = condition->security_level > 0 && !contain_leaked_vars((Node *) clause);
	stage->lookup_conditions = lappend(stage->lookup_conditions, condition);

	/* Across types, one value may equal several groups. */
	if (left == right)
		stage->fixed_keys = lappend(stage->fixed_keys, link->key);

	item->item = value;
	item->paramId = param->paramid;
	return item;
}

/* Without statistics, a table is taken to have a group for each value that the other side has. */
static void
estimate_share(UpperStage *stage, const RelOptInfo *supplier)
{
	Selectivity estimated = clauselist_selectivity(stage->root, stage->lookup_conditions,
												   (int) stage->input_rel->relid, JOIN_INNER, NULL);
	double values =
		supplier->subroot != NULL ? count_table_rows(supplier->subroot, DBL_MAX) : supplier->tuples;

	stage->lookup_share =
		stage->groups_guessed && (supplier->rtekind == RTE_RELATION || values * estimated > 1)
			? 1 / Max(values, 1)
			: estimated;
	stage->lookup_correction = estimated > 0 ? stage->lookup_share / estimated : 1;
}

/*
 * If both sides have a value that stands out, it may be the same, and be looked up many times.  And
 * where the supplier repeats its values, groups that are larger than expected are also read more
 * often than expected.
 */
static void
estimate_skew(PlannerInfo *root, UpperStage *stage, const RelOptInfo *supplier, const Link *link)
{
	double share = share_of_commonest(root, link->outer, 1) *
				   share_of_commonest(stage->root, link->key->expr, 1);
	EstimationInfo info;
	double repeats = supplier->rows / estimate_num_groups(root, list_make1(link->outer),
														  supplier->rows, NULL, &info);

	stage->lookup_skew = Max(share / Max(stage->lookup_share, DBL_EPSILON), 1);
	if (!(info.flags & SELFLAG_USED_DEFAULT))
		stage->lookup_skew *= Min(Max(repeats, 1), MAX_REPEAT_CAUTION);
}

/* The cheapest path for the groups of one outer row, or NULL. */
static Path *
plan_lookup(UpperStage *stage)
{
	PlannerInfo *root = stage->root;
	Path *best = NULL;
	ListCell *cell;

	stage->consumer =
		(Consumer){.sees_ties = stage->consumer.sees_ties, .demand = stage->consumer.demand};
	stage->may_use_workers = false;
	stage->input_order = NULL;
	stage->skip_beats_all = false;
	stage->offers = NIL;
	stage->rows = clamp_row_est(stage->rows * stage->lookup_share);
	stage->kept = clamp_row_est(stage->kept * stage->lookup_share);
	stage->groups = clamp_row_est(stage->groups * stage->lookup_share);
	stage->offer_paths(stage);
	foreach(cell, stage->offers)
		if (best == NULL || ((Path *) lfirst(cell))->total_cost < best->total_cost)
			best = lfirst(cell);
	if (best == NULL)
		return NULL;
	best = (Path *) create_projection_path(root, fetch_upper_rel(root, UPPERREL_FINAL, NULL), best,
										   root->upper_targets[UPPERREL_FINAL]);
	best->parallel_safe = false;
	return best;
}

/* The conditions of a relation that read any of some columns. */
static List *
conditions_on(const RelOptInfo *rel, const List *columns)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
		if (list_intersection(pull_var_clause((Node *) lfirst_node(RestrictInfo, cell)->clause,
											  PVC_RECURSE_PLACEHOLDERS),
							  columns) != NIL)
			conditions = lappend(conditions, lfirst(cell));
	return conditions;
}

/*
 * If "room > 30000" does not reach the subquery, that may have to pass all other groups before one
 * counts.  The planner takes the matches to be spread evenly, and expects a LIMIT to end it soon.
 */
static void
delay_first_match(PlannerInfo *root, RelOptInfo *rel, List *conditions)
{
	double unwanted = 1 - clauselist_selectivity(root, conditions, 0, JOIN_INNER, NULL);
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		path->startup_cost += unwanted * (path->total_cost - path->startup_cost);
	}
}

/* The subquery's outputs that are group keys. */
static List *
key_outputs(const UpperStage *stage, const RelOptInfo *rel)
{
	List *outputs = NIL;
	ListCell *cell;

	foreach(cell, stage->root->processed_tlist)
		if (keys_include(stage->group_keys, lfirst_node(TargetEntry, cell)->expr))
			outputs = lappend(outputs, makeVarFromTargetEntry((int) rel->relid, lfirst(cell)));
	return outputs;
}

/*
 * The reverse: if only the subquery has "room > 30000", the supplier may bring all other rooms
 * first.  Returns how many lookups that makes for each row that a LIMIT wants.
 */
static double
lookups_per_wanted_row(PlannerInfo *root, const RelOptInfo *rel, const UpperStage *stage,
					   const RelOptInfo *supplier)
{
	List *outside = conditions_on(rel, key_outputs(stage, rel));
	List *inside = conditions_on(stage->input_rel, key_exprs(stage->group_keys));
	double unwanted = 1 - clauselist_selectivity(root, outside, 0, JOIN_INNER, NULL) *
							  clauselist_selectivity(stage->root, inside, 0, JOIN_INNER, NULL);

	return 1 + unwanted * supplier->rows / stage->consumer.wanted;
}

/*
 * A Memoize above would be keyed on another parameter than the subquery's, and so be emptied for
 * each outer row.  The planner adds none if it cannot hash a clause.
 */
static void
forbid_memoize(ParamPathInfo *info)
{
	RestrictInfo *copy = makeNode(RestrictInfo);

	*copy = *linitial_node(RestrictInfo, info->ppi_clauses);
	copy->left_hasheqoperator = copy->right_hasheqoperator = InvalidOid;
	linitial(info->ppi_clauses) = copy;
}

/*
 * To price a merge join, the planner probes the ends of both sides' indexes, which takes longer
 * than a few lookups do.  It keeps what it finds, so we can tell it that both would be read whole.
 */
static void
skip_merge_join_probes(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *supplier,
					   const PathKey *order)
{
	Relids both = bms_union(rel->relids, supplier->relids);
	MergeScanSelCache *whole = palloc(sizeof(MergeScanSelCache));
	ListCell *cell;

	*whole = (MergeScanSelCache){order->pk_opfamily,	  order->pk_eclass->ec_collation,
								 pathkey_strategy(order), order->pk_nulls_first,
								 .leftendsel = 1,		  .rightendsel = 1};
	foreach(cell,
			list_concat_copy(get_baserel_parampathinfo(root, rel, supplier->relids)->ppi_clauses,
							 implied_join_clauses(root, both, rel->relids, supplier)))
		lfirst_node(RestrictInfo, cell)->scansel_cache = list_make1(whole);
}

/* Has another extension put a path of its own at or above the stage, after we planned it? */
static bool
is_wrapped(const UpperStage *stage)
{
	ListCell *cell;

	foreach(cell, fetch_upper_rel(stage->root, UPPERREL_FINAL, NULL)->pathlist)
		for (const Path *path = lfirst(cell); path != NULL; path = path_input(path))
			if (is_foreign_path(path))
				return true;
	return false;
}

void
plan_lookups(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *rte)
{
	const UpperStage *planned;
	UpperStage stage;
	RelOptInfo *supplier;
	List *links = NIL;
	List *items = NIL;
	List *supplier_conditions;
	Path *lookup;
	Path *path;
	double wanted;
	ListCell *cell;

	if (rel->reloptkind != RELOPT_BASEREL || rel->rtekind != RTE_SUBQUERY || IS_DUMMY_REL(rel) ||
		(planned = only_stage(rel->subroot)) == NULL)
		return;
	delay_first_match(root, rel, conditions_on(rel, key_outputs(planned, rel)));
	if ((rel->joininfo == NIL && !rel->has_eclass_joins) || !bms_is_empty(rel->lateral_relids) ||
		!topn_settings.group_skip || has_foreign_path(rel) || is_wrapped(planned) ||
		obstacle_to_index_scans(planned) != NULL ||
		(planned->positions.expr != NULL && planned->positions.tables == NIL) ||
		is_volatile(rel->subroot, (Node *) list_make2(rel->subroot->processed_tlist,
													  rel->subroot->parse->havingQual)) ||
		is_volatile(root, (Node *) extract_actual_clauses(rel->baserestrictinfo, false)))
		return;
	stage = *planned;
	supplier = choose_supplier(root, rel, &stage, rte->security_barrier, &links);
	if (supplier == NULL)
		return;
	foreach(cell, links)
		items = lappend(items, add_condition(root, &stage, lfirst(cell)));
	estimate_share(&stage, supplier);
	estimate_skew(root, &stage, supplier, linitial(links));
	lookup = plan_lookup(&stage);
	if (lookup == NULL ||
		(lookup->total_cost > MAX_LOOKUP_SHARE * planned->rel->cheapest_total_path->total_cost &&
		 !nodes_are_forced()))
		return;
	supplier_conditions =
		conditions_on(supplier, list_make1(strip_relabeling(((Link *) linitial(links))->outer)));
	delay_first_match(root, rel, supplier_conditions);

	foreach(cell, items)
		rel->subroot->outer_params = bms_add_member(rel->subroot->outer_params,
													lfirst_node(PlannerParamItem, cell)->paramId);
	rel->subplan_params = list_concat(rel->subplan_params, items);

	path = (Path *) make_subquery_scan_path(root, rel, lookup, supplier->relids);

	/* Pricing the path has cached an estimate for each join clause as if it were a filter. */
	foreach(cell, path->param_info->ppi_clauses)
		lfirst_node(RestrictInfo, cell)->norm_selec = -1;
	path->rows = Min(lookup->rows, rel->rows);
	path->total_cost *= nodes_are_forced() ? 0 : CAUTION_FACTOR * stage.markup;
	wanted = planned->consumer.wanted;
	if (wanted > 0 && supplier_conditions == NIL)
		path->total_cost *= lookups_per_wanted_row(root, rel, planned, supplier);
	path->startup_cost = Min(path->startup_cost, path->total_cost);
	if (((Link *) linitial(links))->key->pathkey != NULL && !keeps_stock_price(planned) &&
		Min(supplier->rows, wanted > 0 ? wanted : supplier->rows) * path->total_cost <
			CLEAR_WIN * planned->rel->cheapest_total_path->total_cost)
		skip_merge_join_probes(root, rel, supplier, ((Link *) linitial(links))->key->pathkey);
	if (!MEMOIZE_SHARES_SUBQUERY_PARAMS)
		forbid_memoize(path->param_info);
	add_path(rel, path);
}
