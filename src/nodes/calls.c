/*
 * calls.c
 *		Computes window functions in one pass, without WindowAgg.
 *
 * The rules themselves are in core/, where the WinObject functions find them too.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "window/session.h"
#include "nodes/calls.h"

#define MAX_ARGS NUM_SESSION_ARGS
#define LAG_ARG_DEFAULT 2

/* An argument that is not a constant. */
typedef struct Argument
{
	int position;
	int column; /* of the scan slot, if there is no expression */
	ExprState *expression;
} Argument;

/* session_end runs the session rule over rows that have yet to be emitted. */
typedef struct Lookahead
{
	SortCursor cursor;
	ExprContext *econtext;
	SortItem next; /* the first row that the rule has not seen */
	int64 next_position;
	int64 known_until; /* the rows before this position have the known end */
	Datum known_end;
} Lookahead;

typedef struct Lag
{
	NullableDatum previous;
	int16 typlen;
	bool typbyval;
} Lag;

typedef struct Call
{
	CallKind kind;
	NullableDatum args[MAX_ARGS];
	int nvarying;
	Argument varying[MAX_ARGS];
	union
	{
		SessionState session;
		StreakState streak;
		Lag lag;
	};
	Lookahead ahead;
} Call;

struct Calls
{
	JobNode *node;
	ExprContext *econtext;
	int count;
	Call calls[FLEXIBLE_ARRAY_MEMBER];
};

void
calls_begin_node(CustomScanState *css, EState *estate, int eflags)
{
	ListCell *cell;

	foreach(cell, ((JobNode *) css)->job.calls)
	{
		Oid function = lfirst_node(FuncExpr, cell)->funcid;
		AclResult result = function_aclcheck(function, GetUserId(), ACL_EXECUTE);

		if (result != ACLCHECK_OK)
			aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
		InvokeFunctionExecuteHook(function);
	}
	node_begin(css, estate, eflags);
}

static void
init_arguments(Call *call, List *args, PlanState *node)
{
	ListCell *cell;

	foreach(cell, args)
	{
		Expr *arg = lfirst(cell);
		Argument argument = {.position = foreach_current_index(cell)};

		if (IsA(arg, Const))
		{
			call->args[argument.position] =
				(NullableDatum){((Const *) arg)->constvalue, ((Const *) arg)->constisnull};
			continue;
		}
		if (IsA(arg, Var))
			argument.column = ((Var *) arg)->varattno - 1;
		else
			argument.expression = ExecInitExpr(arg, node);
		call->varying[call->nvarying++] = argument;
	}
}

static void
init_call(Call *call, CallKind kind, const FuncExpr *expr, JobNode *node)
{
	call->kind = kind;
	init_arguments(call, expr->args, &node->css.ss.ps);
	if (kind >= CALL_SESSION_ID && kind <= CALL_SESSION_END)
		session_init(&call->session, exprType(list_nth(expr->args, SESSION_ARG_TS)),
					 exprType(list_nth(expr->args, SESSION_ARG_SPLIT_ON)), expr->inputcollid);
	else if (kind == CALL_STREAK_ID)
		streak_init(&call->streak, exprType(linitial(expr->args)), expr->inputcollid);
	else if (kind == CALL_LAG)
	{
		call->lag.previous.isnull = true;
		call->args[LAG_ARG_DEFAULT].isnull |= list_length(expr->args) <= LAG_ARG_DEFAULT;
		get_typlenbyval(expr->funcresulttype, &call->lag.typlen, &call->lag.typbyval);
	}
	if (kind == CALL_SESSION_END)
	{
		EState *estate = node->css.ss.ps.state;
		TupleDesc desc = node->css.ss.ss_ScanTupleSlot->tts_tupleDescriptor;

		call->ahead.econtext = CreateExprContext(estate);
		call->ahead.econtext->ecxt_scantuple =
			ExecStoreAllNullTuple(ExecInitExtraTupleSlot(estate, desc, &TTSOpsVirtual));
	}
}

Calls *
calls_create(JobNode *node)
{
	int count = list_length(node->job.calls);
	Calls *calls = palloc0(offsetof(Calls, calls) + count * sizeof(Call));

	calls->node = node;
	calls->econtext = node->css.ss.ps.ps_ExprContext;
	calls->count = count;
	for (int i = 0; i < count; i++)
		init_call(&calls->calls[i], list_nth_int(node->job.call_kinds, i),
				  list_nth(node->job.calls, i), node);
	return calls;
}

int
calls_count_cursors(const Job *job)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, job->call_kinds)
		count += lfirst_int(cell) == CALL_SESSION_END;
	return count;
}

void
calls_begin_rows(Calls *calls, Sorter *sorter)
{
	for (int i = 0; i < calls->count; i++)
	{
		Lookahead *ahead = &calls->calls[i].ahead;

		if (calls->calls[i].kind != CALL_SESSION_END)
			continue;
		ahead->cursor = sorter_open(sorter);
		ahead->next = sort_cursor_next(&ahead->cursor);
		ahead->next_position = ahead->known_until = 0;
	}
}

static inline void
evaluate_arguments(Call *call, ExprContext *econtext)
{
	const TupleTableSlot *slot = econtext->ecxt_scantuple;

	for (int i = 0; i < call->nvarying; i++)
	{
		const Argument *argument = &call->varying[i];
		NullableDatum *arg = &call->args[argument->position];

		if (argument->expression != NULL)
			arg->value = ExecEvalExpr(argument->expression, econtext, &arg->isnull);
		else
		{
			arg->value = slot->tts_values[argument->column];
			arg->isnull = slot->tts_isnull[argument->column];
		}
	}
}

static void
step_ahead(Lookahead *ahead)
{
	CHECK_FOR_INTERRUPTS();
	ahead->next = sort_cursor_next(&ahead->cursor);
	ahead->next_position++;
}

/* Shows the next row to the session rule. */
static void
look_ahead(Calls *calls, Call *call)
{
	Lookahead *ahead = &call->ahead;
	TupleTableSlot *slot = ahead->econtext->ecxt_scantuple;
	MemoryContext caller = MemoryContextSwitchTo(ahead->econtext->ecxt_per_tuple_memory);

	row_load(calls->node->layout, ahead->next.row, slot->tts_values, slot->tts_isnull);
	evaluate_arguments(call, ahead->econtext);
	session_advance(&call->session, call->args);
	MemoryContextSwitchTo(caller);
	ResetExprContext(ahead->econtext);
	step_ahead(ahead);
}

/* Finds the end of the session of the row at a position. */
static void
find_session_end(Calls *calls, Call *call, int64 position)
{
	Lookahead *ahead = &call->ahead;
	int64 id;

	while (ahead->next_position <= position)
		look_ahead(calls, call);
	id = call->session.id;

	/* The end of the rows looks like the start of a group. */
	while (call->session.id == id && ahead->next.change >= calls->node->keys.ngroup)
		look_ahead(calls, call);
	ahead->known_end = call->session.id == id ? call->session.last : call->session.previous_end;
	ahead->known_until = ahead->next_position - (call->session.id != id);
}

static pg_noinline NullableDatum
compute_session_end(Calls *calls, Call *call, bool first, int64 position)
{
	Lookahead *ahead = &call->ahead;

	if (first)
	{
		while (ahead->next_position < position)
			step_ahead(ahead);
		ahead->known_until = position;
		session_reset(&call->session);
	}
	if (call->args[SESSION_ARG_TS].isnull)
		return (NullableDatum){.isnull = true};
	if (position >= ahead->known_until)
		find_session_end(calls, call, position);
	return (NullableDatum){.value = ahead->known_end};
}

static inline NullableDatum
compute_session(Call *call, bool first)
{
	SessionState *session = &call->session;

	if (first)
		session_reset(session);
	if (!session_advance(session, call->args))
		return (NullableDatum){.isnull = true};
	if (call->kind == CALL_SESSION_START)
		return (NullableDatum){.value = session->start};
	return (NullableDatum){
		.value = Int64GetDatum(call->kind == CALL_SESSION_ID ? session->id : session->row_number)};
}

static NullableDatum
compute_lag(Calls *calls, Call *call, bool first)
{
	Lag *lag = &call->lag;
	NullableDatum result = lag->previous;

	lag->previous = call->args[0];
	if (!lag->typbyval && !result.isnull)
	{
		Pointer kept = DatumGetPointer(result.value);

		result.value = datumCopy(result.value, false, lag->typlen);
		pfree(kept);
	}
	if (!lag->typbyval && !lag->previous.isnull)
	{
		MemoryContext caller = MemoryContextSwitchTo(calls->econtext->ecxt_per_query_memory);

		lag->previous.value = datumCopy(lag->previous.value, false, lag->typlen);
		MemoryContextSwitchTo(caller);
	}
	return first ? call->args[LAG_ARG_DEFAULT] : result;
}

static inline NullableDatum
compute(Calls *calls, Call *call, const Ranks *ranks, int64 position)
{
	bool first = ranks->of[RANKING_ROW_NUMBER] == 1;

	if (call->kind <= CALL_DENSE_RANK)
		return (NullableDatum){.value = Int64GetDatum(ranks->of[call->kind])};
	evaluate_arguments(call, calls->econtext);
	switch (call->kind)
	{
		case CALL_IS_FIRST:
			return (NullableDatum){.value = BoolGetDatum(first)};
		case CALL_IS_TOP:
			return ranks_is_top(ranks, call->args);
		case CALL_SESSION_END:
			return compute_session_end(calls, call, first, position);
		case CALL_STREAK_ID:
			if (first)
				streak_reset(&call->streak);
			streak_advance(&call->streak, call->args[0]);
			return (NullableDatum){.value = Int64GetDatum(call->streak.id)};
		case CALL_LAG:
			return compute_lag(calls, call, first);
		default:
			return compute_session(call, first);
	}
}

bool
calls_compute(Calls *calls, const Ranks *ranks, int64 position)
{
	TupleTableSlot *slot = calls->econtext->ecxt_scantuple;
	MemoryContext caller = MemoryContextSwitchTo(calls->econtext->ecxt_per_tuple_memory);
	int column = calls->node->layout->nfields;

	for (int i = 0; i < calls->count; i++, column++)
	{
		NullableDatum result = compute(calls, &calls->calls[i], ranks, position);

		slot->tts_values[column] = result.value;
		slot->tts_isnull[column] = result.isnull;
	}
	MemoryContextSwitchTo(caller);
	if (ExecQual(calls->node->css.ss.ps.qual, calls->econtext))
		return true;
	InstrCountFiltered1(calls->node, 1);
	return false;
}
