/*
 * batch_expr.c
 *		An expression as a tree of steps, each of which fills a column.
 *
 * In "CASE WHEN b <> 0 THEN a / b END", the division must not see the rows with b = 0.  So each
 * step is given a mask of the rows to skip, and a conditional step adds to the mask as it goes.
 * Every function is thus called for just the rows for which the server would call it.
 *
 * Whatever has no step of its own is left to the server's evaluator, a row at a time.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "values/batch_call.h"
#include "values/batch_expr.h"
#include "values/relabel.h"

/* What the results for one batch should take at most. */
#define RESULT_BYTES (8 * BATCH_BYTES)

typedef struct Step Step;
typedef void (*StepRun)(Step *step, const Batch *batch, const bool *skipped);

struct Step
{
	StepRun run; /* NULL for a column of the batch */
	BatchExpr *owner;
	Expr *expr;
	int column;
	List *children;
	Column result; /* allocated on first use */
	ColumnType type;

	int filled;		  /* a constant: the rows of the result that have it */
	BatchCall *call;  /* a function */
	ExprState *state; /* what the server evaluates */
	int nreads;		  /* the attributes that this needs */
	int *reads;
};

struct BatchExpr
{
	Step *root;
	TupleDesc desc;
	const int *column_of;
	EState *estate;
	ExprContext *econtext; /* NULL unless the server evaluates a step */
	Arena arena;		   /* the by-reference results */
	bool grows;
	int safe_rows;
};

static bool
needs_plan_node(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, CurrentOfExpr) ||
			(IsA(node, Var) && ((Var *) node)->varattno <= 0) ||
			expression_tree_walker(node, needs_plan_node, context));
}

bool
batch_expr_supports(Node *expr)
{
	return !needs_plan_node(expr, NULL);
}

static bool
collect_columns(Node *node, Bitmapset **columns)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varattno > 0)
		*columns = bms_add_member(*columns, ((Var *) node)->varattno - 1);
	return node != NULL && expression_tree_walker(node, collect_columns, columns);
}

Bitmapset *
add_columns_read(Bitmapset *columns, Node *expr)
{
	collect_columns(expr, &columns);
	return columns;
}

bool
batch_expr_grows(Node *expr)
{
	expr = (Node *) strip_relabeling((Expr *) expr);
	return !IsA(expr, Var) && !IsA(expr, Const) && !IsA(expr, Param) &&
		   exprType(expr) != NUMERICOID && get_typlen(exprType(expr)) < 0;
}

static inline int
batch_column(const BatchExpr *owner, int attribute)
{
	return owner->column_of != NULL ? owner->column_of[attribute] : attribute;
}

static inline Column
evaluate(Step *step, const Batch *batch, const bool *skipped)
{
	if (step->run == NULL)
		return batch->columns[step->column];
	if (unlikely(step->result.values == NULL))
		step->result = column_create(step->owner->arena.context);
	step->run(step, batch, skipped);
	return step->result;
}

static void
run_constant(Step *step, const Batch *batch, const bool *skipped)
{
	const Const *constant = (Const *) step->expr;

	column_fill(step->result, step->filled, batch->count,
				(NullableDatum){constant->constvalue, constant->constisnull});
	step->filled = Max(step->filled, batch->count);
}

static NullableDatum
ask_server(Step *step)
{
	ExprContext *econtext = step->owner->econtext;
	NullableDatum value;

	CHECK_FOR_INTERRUPTS();
	value.value = ExecEvalExprSwitchContext(step->state, econtext, &value.isnull);
	value = arena_keep(&step->owner->arena, step->type, value);
	if (!econtext->ecxt_per_tuple_memory->isReset)
		ResetExprContext(econtext);
	return value;
}

/* For an expression without Vars. */
static void
run_once(Step *step, const Batch *batch, const bool *skipped)
{
	bool is_wanted = memchr(skipped, false, batch->count) != NULL;

	column_fill(step->result, 0, batch->count, is_wanted ? ask_server(step) : NULL_VALUE);
}

static void
run_row_by_row(Step *step, const Batch *batch, const bool *skipped)
{
	TupleTableSlot *slot = step->owner->econtext->ecxt_scantuple;

	for (int i = 0; i < batch->count; i++)
	{
		for (int r = 0; r < step->nreads; r++)
		{
			int attribute = step->reads[r];
			const Column *column = &batch->columns[batch_column(step->owner, attribute)];

			slot->tts_values[attribute] = column->values[i];
			slot->tts_isnull[attribute] = column->isnull[i];
		}
		column_set(step->result, i, skipped[i] ? NULL_VALUE : ask_server(step));
	}
}

static void
run_call(Step *step, const Batch *batch, const bool *skipped)
{
	const int count = batch->count;
	bool *left_out = step->result.isnull;
	Column args[MAX_CALL_ARGS];
	ListCell *cell;

	memcpy(left_out, skipped, count);
	foreach(cell, step->children)
	{
		Column arg = args[foreach_current_index(cell)] = evaluate(lfirst(cell), batch, skipped);

		if (any_marked(arg.isnull, count))
			for (int i = 0; i < count; i++)
				left_out[i] |= arg.isnull[i];
	}
	batch_call_run(step->call, args, count, step->result, &step->owner->arena);
}

/* The loops below hold truth values as bytes of 0 or 1, which compilers can do many at a time. */
static inline uint8
truth_of(Datum value)
{
	return (uint8) value != 0;
}

static void
run_null_test(Step *step, const Batch *batch, const bool *skipped)
{
	const int count = batch->count;
	const uint8 *isnull = (uint8 *) evaluate(linitial(step->children), batch, skipped).isnull;
	const uint8 is_negated = ((NullTest *) step->expr)->nulltesttype == IS_NOT_NULL;
	Datum *values = step->result.values;

	for (int i = 0; i < count; i++)
		values[i] = isnull[i] ^ is_negated;
}

static void
run_not(Step *step, const Batch *batch, const bool *skipped)
{
	Column arg = evaluate(linitial(step->children), batch, skipped);

	for (int i = 0; i < batch->count; i++)
		column_set(step->result, i,
				   (NullableDatum){BoolGetDatum(!DatumGetBool(arg.values[i])), arg.isnull[i]});
}

/* A true argument decides an OR, and a false one an AND.  Otherwise a NULL makes it NULL. */
static void
run_and_or(Step *step, const Batch *batch, const bool *skipped)
{
	const int count = batch->count;
	const uint8 is_and = ((BoolExpr *) step->expr)->boolop == AND_EXPR;
	const Column result = step->result;
	uint8 decided[BATCH_ROWS];
	uint8 saw_null[BATCH_ROWS] = {0};
	ListCell *cell;

	memcpy(decided, skipped, count);
	foreach(cell, step->children)
	{
		Column arg = evaluate(lfirst(cell), batch, (bool *) decided);
		const uint8 *isnull = (uint8 *) arg.isnull;

		for (int i = 0; i < count; i++)
		{
			saw_null[i] |= isnull[i];
			decided[i] |= (truth_of(arg.values[i]) ^ is_and) & ~isnull[i];
		}
	}
	for (int i = 0; i < count; i++)
	{
		result.values[i] = decided[i] ^ is_and;
		saw_null[i] &= ~decided[i];
	}
	memcpy(result.isnull, saw_null, count);
}

static void
reject(Step *condition, const Batch *batch, const bool *skipped, bool *rejected)
{
	const int count = batch->count;
	Column result = evaluate(condition, batch, skipped);

	for (int i = 0; i < count; i++)
		rejected[i] = skipped[i] | result.isnull[i] | !truth_of(result.values[i]);
}

/* Makes the value of a child the result of the rows that are not marked in passed_over. */
static void
take_branch(Step *step, Step *child, const Batch *batch, const bool *passed_over)
{
	const int count = batch->count;
	const Column result = step->result;
	Column value;

	/* Often all rows of a batch take the same branch. */
	if (memchr(passed_over, false, count) == NULL)
		return;
	value = evaluate(child, batch, passed_over);
	if (!any_marked(passed_over, count))
	{
		memcpy(result.values, value.values, count * sizeof(Datum));
		memcpy(result.isnull, value.isnull, count);
		return;
	}
	for (int i = 0; i < count; i++)
	{
		Datum kept = -(Datum) passed_over[i];

		result.values[i] = (result.values[i] & kept) | (value.values[i] & ~kept);
		result.isnull[i] =
			(result.isnull[i] & passed_over[i]) | (value.isnull[i] & !passed_over[i]);
	}
}

/* The children are conditions and their values in turn, and then the default. */
static void
run_case(Step *step, const Batch *batch, const bool *skipped)
{
	bool decided[BATCH_ROWS];
	bool rejected[BATCH_ROWS];

	memcpy(decided, skipped, batch->count);
	for (int c = 0; c + 1 < list_length(step->children); c += 2)
	{
		reject(list_nth(step->children, c), batch, decided, rejected);
		take_branch(step, list_nth(step->children, c + 1), batch, rejected);
		for (int i = 0; i < batch->count; i++)
			decided[i] |= !rejected[i];
	}
	take_branch(step, llast(step->children), batch, decided);
}

static void
run_coalesce(Step *step, const Batch *batch, const bool *skipped)
{
	bool decided[BATCH_ROWS];
	ListCell *cell;

	memcpy(decided, skipped, batch->count);
	foreach(cell, step->children)
	{
		take_branch(step, lfirst(cell), batch, decided);
		for (int i = 0; i < batch->count; i++)
			decided[i] |= !step->result.isnull[i];
	}
}

static List *
case_children(const CaseExpr *expr)
{
	List *children = NIL;
	ListCell *cell;

	foreach(cell, expr->args)
		children = lappend(lappend(children, lfirst_node(CaseWhen, cell)->expr),
						   lfirst_node(CaseWhen, cell)->result);
	return lappend(children, expr->defresult);
}

/*
 * Chooses the routine of a step and gives the expressions below it.  Returns NULL if it has none.
 */
static StepRun
choose_routine(Step *step, List **children)
{
	Expr *expr = step->expr;
	ListCell *cell;

	if (IsA(expr, BoolExpr))
	{
		*children = ((BoolExpr *) expr)->args;
		return ((BoolExpr *) expr)->boolop == NOT_EXPR ? run_not : run_and_or;
	}
	if (IsA(expr, CaseExpr) && ((CaseExpr *) expr)->arg == NULL)
	{
		*children = case_children((CaseExpr *) expr);
		return run_case;
	}
	if (IsA(expr, CoalesceExpr))
	{
		*children = ((CoalesceExpr *) expr)->args;
		return run_coalesce;
	}
	if (IsA(expr, NullTest) && !((NullTest *) expr)->argisrow)
		*children = list_make1(((NullTest *) expr)->arg);
	else if ((step->call = batch_call_create(expr, children)) == NULL)
		return NULL;

	/* A batch of large values that are only a means to a small one would waste memory. */
	foreach(cell, *children)
		if (batch_expr_grows(lfirst(cell)))
			return NULL;
	return step->call != NULL ? run_call : run_null_test;
}

static void
leave_to_server(Step *step, const Bitmapset *attributes)
{
	BatchExpr *owner = step->owner;
	int attribute = -1;

	if (owner->econtext == NULL)
	{
		owner->econtext = CreateExprContext(owner->estate);
		owner->econtext->ecxt_scantuple = owner->econtext->ecxt_outertuple = ExecStoreAllNullTuple(
			ExecInitExtraTupleSlot(owner->estate, owner->desc, &TTSOpsVirtual));
	}
	step->run = bms_is_empty(attributes) ? run_once : run_row_by_row;
	step->state = ExecInitExprWithParams(step->expr, owner->estate->es_param_list_info);
	get_typlenbyval(exprType((Node *) step->expr), &step->type.typlen, &step->type.typbyval);
	step->reads = palloc(bms_num_members(attributes) * sizeof(int));
	while ((attribute = bms_next_member(attributes, attribute)) >= 0)
		step->reads[step->nreads++] = attribute;
}

static Step *
compile(BatchExpr *owner, Expr *expr)
{
	Step *step = palloc0(sizeof(Step));
	Bitmapset *attributes;
	List *children = NIL;
	ListCell *cell;

	check_stack_depth();
	step->owner = owner;
	step->expr = expr = strip_relabeling(expr);
	if (IsA(expr, Var))
		step->column = batch_column(owner, ((Var *) expr)->varattno - 1);
	else if (IsA(expr, Const))
		step->run = run_constant;
	else if ((attributes = add_columns_read(NULL, (Node *) expr)) == NULL ||
			 (step->run = choose_routine(step, &children)) == NULL)
		leave_to_server(step, attributes);
	else
		foreach(cell, children)
			step->children = lappend(step->children, compile(owner, lfirst(cell)));
	return step;
}

BatchExpr *
batch_expr_create(Expr *expr, TupleDesc desc, const int *column_of, EState *estate)
{
	BatchExpr *owner = palloc0(sizeof(BatchExpr));

	Assert(batch_expr_supports((Node *) expr) && !contain_volatile_functions((Node *) expr));
	owner->desc = desc;
	owner->column_of = column_of;
	owner->estate = estate;
	arena_init(&owner->arena);
	owner->grows = batch_expr_grows((Node *) expr);
	owner->safe_rows = owner->grows ? 1 : BATCH_ROWS;
	owner->root = compile(owner, expr);
	return owner;
}

Column
batch_expr_evaluate(BatchExpr *expr, const Batch *batch, const bool *skipped)
{
	Column result;

	Assert(batch->count > 0 && batch->count <= BATCH_ROWS);
	if (expr->arena.taken > 0)
		arena_reset(&expr->arena);
	result = evaluate(expr->root, batch, skipped);
	if (expr->grows)
	{
		Size fitting = RESULT_BYTES * batch->count / (arena_used(&expr->arena) + 1);

		expr->safe_rows = (int) Max(Min(fitting, (Size) Min(2 * expr->safe_rows, BATCH_ROWS)), 1);
	}
	return result;
}

void
batch_expr_reject(BatchExpr *condition, const Batch *batch, const bool *skipped, bool *rejected)
{
	if (condition->arena.taken > 0)
		arena_reset(&condition->arena);
	reject(condition->root, batch, skipped, rejected);
}

int
batch_expr_safe_rows(const BatchExpr *expr)
{
	return expr->safe_rows;
}
