/*
 * spelling_parts.h
 *		What the files of the spellings share.
 *
 * Most spellings read one table twice, and keep the rows that no rival beats:
 *
 *		SELECT * FROM events e									-- the "own" side
 *		WHERE ts = (SELECT max(ts) FROM events i				-- the "rival" side
 *					WHERE i.user_id = e.user_id)
 *
 * A spelling's file reads that into a Contest, and spelling_ranking.c puts a
 * ranking in the place of the own side.  All of it works on a query that the
 * rule system has expanded and that the planner has not yet seen.
 */
#ifndef TOPN_SPELLING_PARTS_H
#define TOPN_SPELLING_PARTS_H

#include "query/columns.h"
#include "query/spelling.h"

/* The varno of the rival side, in expressions that are otherwise at the level of the block. */
#define RIVAL INNER_VAR

/* What becomes of the order of some rows. */
typedef enum OrderUse
{
	ORDER_HIDDEN,
	ORDER_SHOWN,
	ORDER_PICKS_ROWS /* a LIMIT takes those that come first */
} OrderUse;

/* A relation in FROM that no outer join can set to NULL. */
typedef struct Member
{
	int rti;
	Node *scope; /* the smallest side of an outer join that holds it, or all of FROM */
} Member;

/* The FROM and WHERE of one query. */
typedef struct QueryBlock
{
	Query *query;
	Rewriting *rewriting;
	OrderUse order; /* of the rows that leave WHERE */
	bool enclosed;	/* another query may add conditions to ours */
	int nrelations;
	List *members;
	List *conditions;  /* of WHERE and of the members' inner joins, which could all be in WHERE */
	List *inner_joins; /* the JoinExprs that have some of those conditions */
	List *outer_joins; /* those that have members on one side */
} QueryBlock;

/* How a rival's value must compare with the own one. */
typedef enum Comparison
{
	COMPARES_OTHERWISE,
	COMPARES_EQUAL,
	COMPARES_GREATER,
	COMPARES_LESS
} Comparison;

/* A condition "column <comparison> other". */
typedef struct Link
{
	Comparison comparison;
	Var *column;
	Var *other;
} Link;

typedef struct ContestKey
{
	Var *column;
	bool descending;
} ContestKey;

/* Which rows of a table a spelling keeps.  All its expressions are over RIVAL. */
typedef struct Contest
{
	int rti; /* the own side, or 0 until a link has named it */
	RangeTblEntry *rivals;
	int rivals_rti;		  /* in the query that reads them */
	Query *subquery;	  /* that query, unless it is the block */
	List *groups;		  /* Vars */
	List *keys;			  /* ContestKeys */
	List *filters;		  /* which rows take part */
	List *implied_by;	  /* Vars that a winner shares with a rival who passed the filters */
	bool winner_is_rival; /* it is that very row */
	List *not_null;		  /* Vars where a NULL loses */
	bool nulls_survive;	  /* no rival beats a NULL, or is in a NULL group */
	bool scans_in_order;  /* the written form gives rows in the order of a scan */
	int partner;		  /* the rival side, if it is in the block's FROM */
	List *partner_values; /* for each of its columns, the same value from a winner */
} Contest;

/* A subquery "SELECT groups, max(key) FROM table WHERE conditions GROUP BY groups", or min. */
typedef struct Extreme
{
	Query *query;
	RangeTblEntry *table;
	ContestKey key;
	List *groups;
	List *conditions;
	List *outputs; /* the key or the group behind each column */
} Extreme;

/* The spellings.  Each rewrites the first one that it can in a block, and says if it did. */
extern bool rewrite_correlated_max(QueryBlock *block);
extern bool rewrite_first_value(QueryBlock *block);
extern bool rewrite_in_max(QueryBlock *block);
extern bool rewrite_join_to_max(QueryBlock *block);
extern bool rewrite_no_later_row(QueryBlock *block);
extern bool rewrite_not_in_max(QueryBlock *block);

/* spelling_first_value.c */
extern bool could_be_first_value(const Query *query);

/* spelling.c */
extern bool report_spelling(QueryBlock *block, const char *spelling, const char *obstacle);

/* spelling_block.c */
extern void read_block(QueryBlock *block);
extern List *conjuncts_of(Node *condition);
extern const Member *find_member(const QueryBlock *block, int rti);
extern bool from_item_holds(Node *item, int rti);
extern List *conditions_but(const QueryBlock *block, Node *condition);
extern void set_conditions(QueryBlock *block, List *conditions);
extern SubLink *as_sublink(Node *node, SubLinkType type);
extern SubLink *as_negated_sublink(Node *node, SubLinkType type);
extern int lone_table(const Query *query);
extern bool is_plain_select(const Query *query);
extern Node *renumber(Node *node, int from, int to);
extern Node *as_rival(Node *node, const Query *subquery);
extern List *columns_used(Query *query, int rti);
extern void move_column(Query *query, int rti, AttrNumber from, int to_rti, AttrNumber to);

/* spelling_proofs.c */
extern Var *as_column(Node *node);
extern bool has_column(List *columns, const Var *column);
extern Link read_operands(Oid opno, Oid collation, Node *left, Node *right, int varno);
extern Link read_link(Node *condition, int varno);
extern bool joins_own_column(Contest *contest, Link link);
extern bool is_filter(Node *condition);
extern bool is_unique(const RangeTblEntry *table, const Var *column);
extern bool leads_an_index(const RangeTblEntry *table, List *columns);
extern int count_columns(const RangeTblEntry *table);
extern bool has_positions(const RangeTblEntry *table);
extern bool may_raise(Node *node);
extern bool shows_scan_order(const QueryBlock *block, int nrelations);
extern const char *table_obstacle(const RangeTblEntry *table);
extern const char *block_obstacle(const QueryBlock *block, List *conditions, int nrelations);
extern const char *scan_to_join_obstacle(const QueryBlock *block, const Extreme *extreme,
										 Node *condition);

/* spelling_extreme.c */
extern bool could_be_extreme(const Query *query);
extern bool read_extreme(Query *query, Extreme *extreme);
extern bool is_correlated(const Extreme *extreme);
extern List *sublink_links(const SubLink *sublink, const Extreme *extreme);
extern const char *read_extreme_contest(const Extreme *extreme, List *links, Contest *contest);

/* spelling_ranking.c */
extern const char *replace_by_ranking(QueryBlock *block, Contest *contest, List *conditions);

/* spelling_build.c */
extern RangeTblEntry *make_subquery_rte(Query *subquery, const char *name);
extern Query *select_from(RangeTblEntry *source, List *conditions);
extern Query *select_from_table(const Query *owner, int rti, List *conditions);
extern Query *make_union_all(Query *left, Query *right);
extern TargetEntry *add_output(Query *query, Expr *expr);
extern Var *output_var(const TargetEntry *output);
extern SortGroupClause *make_sort_key(Query *query, TargetEntry *output, bool descending,
									  bool nulls_first);
extern Var *add_window_call(Query *query, Oid function, Expr *argument);
extern Expr *make_rank_test(Var *rank, int64 limit);
extern Expr *make_equality(Expr *left, Expr *right);
extern Expr *make_null_test(Expr *expr, NullTestType type);
extern Var *make_ctid_var(int varno);
extern void keep_checks(Query *query, const Query *dropped);
extern void replace_by_nulls(Query *query, int rti);

#endif /* TOPN_SPELLING_PARTS_H */
