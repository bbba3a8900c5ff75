/*
 * generic.c
 *		The kernel for any aggregate, which calls the aggregate's own functions.
 *
 * The rules are those of nodeAgg.c.  A strict transition function skips rows with a NULL argument.
 * If it also has no initial value, the first row's argument becomes the state.
 *
 * Such functions ask AggCheckCallContext() and its kin for their memory, and these expect an
 * AggState.  We give them one that has only the fields that they read.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "parser/parse_agg.h"
#include "utils/builtins.h"
#include "utils/expandeddatum.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "aggregate/kernel.h"

typedef struct GenericState
{
	NullableDatum value;
	bool is_started; /* has it been given the initial value? */
	bool has_value;	 /* false until the initial value or a row gives it one */
} GenericState;

/* Each function is NULL if the aggregate has none. */
typedef struct Generic
{
	ColumnType state_type;
	NullableDatum initial;
	FunctionCallInfo transition;
	FunctionCallInfo final;
	FunctionCallInfo combine;
	FunctionCallInfo serialize;
	FunctionCallInfo deserialize;
} Generic;

void
check_aggregate_functions(Oid aggregate)
{
	HeapTuple definition = lookup_aggregate(aggregate);
	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(definition);
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(aggregate));
	const Oid parts[] = {form->aggtransfn, form->aggfinalfn};

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", aggregate);
	for (Size i = 0; i < lengthof(parts); i++)
		if (OidIsValid(parts[i]))
			check_execute_privilege(parts[i], ((Form_pg_proc) GETSTRUCT(function))->proowner,
									OBJECT_FUNCTION);
	ReleaseSysCache(function);
	ReleaseSysCache(definition);
}

static Node *
make_call_context(const Aggregate *agg)
{
	AggState *context = makeNode(AggState);

	context->curaggcontext = agg->memory;
	context->tmpcontext = makeNode(ExprContext);
	context->tmpcontext->ecxt_per_tuple_memory = agg->scratch;
	context->curpertrans = palloc0(sizeof(AggStatePerTransData));
	context->curpertrans->aggref = (Aggref *) agg->aggref;
	return (Node *) context;
}

/* expr tells a polymorphic function its types.  All arguments start as NULL. */
static FunctionCallInfo
prepare_call(Oid function, Expr *expr, int nargs, Oid collation, Node *context)
{
	FmgrInfo *info = palloc(sizeof(FmgrInfo));
	FunctionCallInfo call = palloc0(SizeForFunctionCallInfo(nargs));

	fmgr_info(function, info);
	fmgr_info_set_expr((Node *) expr, info);
	InitFunctionCallInfoData(*call, info, nargs, collation, context, NULL);
	for (int a = 0; a < nargs; a++)
		call->args[a].isnull = true;
	return call;
}

static NullableDatum
initial_value(HeapTuple definition, Oid type)
{
	NullableDatum initial;
	Oid input;
	Oid parameter;

	initial.value =
		SysCacheGetAttr(AGGFNOID, definition, Anum_pg_aggregate_agginitval, &initial.isnull);
	if (initial.isnull)
		return NULL_VALUE;
	getTypeInputInfo(type, &input, &parameter);
	return NOT_NULL(OidInputFunctionCall(input, TextDatumGetCString(initial.value), parameter, -1));
}

static void
generic_prepare(Aggregate *agg)
{
	Generic *self = agg->private = palloc0(sizeof(Generic));
	const Aggref *call = agg->aggref;
	HeapTuple definition = lookup_aggregate(call->aggfnoid);
	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(definition);
	Node *context = make_call_context(agg);
	Oid types[FUNC_MAX_ARGS];
	int nargs = get_aggregate_argtypes((Aggref *) call, types);
	Oid state_type = resolve_aggregate_transtype(call->aggfnoid, form->aggtranstype, types, nargs);
	Expr *expr;

	get_typlenbyval(state_type, &self->state_type.typlen, &self->state_type.typbyval);
	self->initial = initial_value(definition, state_type);
	build_aggregate_transfn_expr(types, nargs, 0, call->aggvariadic, state_type, call->inputcollid,
								 form->aggtransfn, InvalidOid, &expr, NULL);
	self->transition = prepare_call(form->aggtransfn, expr, 1 + nargs, call->inputcollid, context);
	if (OidIsValid(form->aggfinalfn))
	{
		int nfinal = form->aggfinalextra ? 1 + nargs : 1;

		build_aggregate_finalfn_expr(types, nfinal, state_type, call->aggtype, call->inputcollid,
									 form->aggfinalfn, &expr);
		self->final = prepare_call(form->aggfinalfn, expr, nfinal, call->inputcollid, context);
	}
	if (OidIsValid(form->aggcombinefn))
	{
		build_aggregate_transfn_expr(&state_type, 1, 0, false, state_type, call->inputcollid,
									 form->aggcombinefn, InvalidOid, &expr, NULL);
		self->combine = prepare_call(form->aggcombinefn, expr, 2, call->inputcollid, context);
	}
	if (OidIsValid(form->aggserialfn))
	{
		build_aggregate_serialfn_expr(form->aggserialfn, &expr);
		self->serialize = prepare_call(form->aggserialfn, expr, 1, InvalidOid, context);
		build_aggregate_deserialfn_expr(form->aggdeserialfn, &expr);
		self->deserialize = prepare_call(form->aggdeserialfn, expr, 2, InvalidOid, context);
		self->deserialize->args[1].isnull = false;
	}
	ReleaseSysCache(definition);
}

static inline bool
has_null_argument(FunctionCallInfo call, int first)
{
	for (int a = first; a < call->nargs; a++)
		if (call->args[a].isnull)
			return true;
	return false;
}

/* Calls a function with a first argument, and with the others as they are. */
static inline NullableDatum
invoke(FunctionCallInfo call, NullableDatum first)
{
	NullableDatum result;

	call->args[0] = first;
	if (call->flinfo->fn_strict && has_null_argument(call, 0))
		return NULL_VALUE;
	call->isnull = false;
	result.value = FunctionCallInvoke(call);
	result.isnull = call->isnull;
	return result;
}

/* Makes a value the state.  If it is by reference and new, it must move to the states' memory. */
static inline void
set_state(Aggregate *agg, GenericState *state, NullableDatum value)
{
	const ColumnType type = ((Generic *) agg->private)->state_type;
	const NullableDatum old = state->value;

	if (!type.typbyval && (value.isnull || old.isnull || value.value != old.value))
	{
		MemoryContext caller = MemoryContextSwitchTo(state_memory(agg));

		if (!value.isnull &&
			!(DatumIsReadWriteExpandedObject(value.value, false, type.typlen) &&
			  MemoryContextGetParent(DatumGetEOHP(value.value)->eoh_context) == state_memory(agg)))
			value.value = datumCopy(value.value, false, type.typlen);
		MemoryContextSwitchTo(caller);
		if (DatumIsReadWriteExpandedObject(old.value, old.isnull, type.typlen))
			DeleteExpandedObject(old.value);
		else if (!old.isnull)
			pfree(DatumGetPointer(old.value));
	}
	state->value = value;
}

static inline GenericState *
started(Aggregate *agg, GenericState *state)
{
	const Generic *self = agg->private;

	if (unlikely(!state->is_started))
	{
		*state = (GenericState){NULL_VALUE, true, !self->initial.isnull};
		set_state(agg, state, self->initial);
	}
	return state;
}

/* Applies the transition or the combine function, whose other arguments have been set. */
static inline void
advance(Aggregate *agg, GenericState *state, FunctionCallInfo call)
{
	if (call->flinfo->fn_strict && has_null_argument(call, 1))
		return;
	set_state(agg, state,
			  call->flinfo->fn_strict && !state->has_value ? call->args[1]
														   : invoke(call, state->value));
	state->has_value = true;
}

static inline void
generic_step(Aggregate *agg, void *state, const Column *args, int row)
{
	FunctionCallInfo call = ((Generic *) agg->private)->transition;

	for (int a = 1; a < call->nargs; a++)
		call->args[a] = column_get(args[a - 1], row);
	advance(agg, started(agg, state), call);
	if (!agg->scratch->isReset)
	{
		MemoryContextReset(agg->scratch);
		CHECK_FOR_INTERRUPTS();
	}
}

static NullableDatum
generic_result(Aggregate *agg, void *state, Arena *arena)
{
	const Generic *self = agg->private;
	NullableDatum result = started(agg, state)->value;

	CHECK_FOR_INTERRUPTS();
	result.value = MakeExpandedObjectReadOnly(result.value, result.isnull, self->state_type.typlen);
	result = arena_keep(arena, agg->result_type,
						self->final != NULL ? invoke(self->final, result) : result);
	if (!agg->scratch->isReset)
		MemoryContextReset(agg->scratch);
	return result;
}

static void
generic_add(Aggregate *agg, char *const *records, const Arguments *args)
{
	add_rows(agg, records, args, generic_step);
}

static void
generic_run(Aggregate *agg, void *state, const Arguments *args, FrameMarks marks, Column out,
			Arena *arena)
{
	run_rows(agg, state, sizeof(GenericState), args, marks, out, arena, generic_step,
			 generic_result);
}

static void
generic_save(Aggregate *agg, void *state, StringInfo out)
{
	const Generic *self = agg->private;
	NullableDatum value = started(agg, state)->value;

	if (self->serialize != NULL)
		save_value(out, (ColumnType){-1, false}, invoke(self->serialize, value));
	else
		save_value(out, self->state_type, value);
}

static void
generic_merge(Aggregate *agg, void *state, char **saved)
{
	const Generic *self = agg->private;
	NullableDatum other = restore_value(saved);

	self->combine->args[1] = self->deserialize != NULL ? invoke(self->deserialize, other) : other;
	advance(agg, started(agg, state), self->combine);
}

const Kernel generic_kernel = {.state_size = sizeof(GenericState),
							   .prepare = generic_prepare,
							   .add = generic_add,
							   .run = generic_run,
							   .result = generic_result,
							   .save = generic_save,
							   .merge = generic_merge};
