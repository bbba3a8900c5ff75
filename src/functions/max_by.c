/*
 * max_by.c
 *		The aggregates max_by() and min_by().
 *
 * Each group keeps its best n rows in a bounded heap; without n, that is one row.  Most rows lose,
 * and for them the work is to turn the key into a word and compare it with the worst one kept.
 *
 * Among rows with equal keys, the one seen first is better.  That makes the order total, so calls
 * with the same key choose the same rows whatever their n.  Partial states are merged best row
 * first, and every call merges them in the same sequence, so this survives parallel aggregation.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "groups/bounded_heap.h"
#include "values/value_type.h"
#include "entry_points.h"
#include "functions/key_order.h"

PG_FUNCTION_INFO_V1(topn_max_by_step);
PG_FUNCTION_INFO_V1(topn_min_by_step);
PG_FUNCTION_INFO_V1(topn_best_combine);
PG_FUNCTION_INFO_V1(topn_best_serialize);
PG_FUNCTION_INFO_V1(topn_best_deserialize);
PG_FUNCTION_INFO_V1(topn_best_value);
PG_FUNCTION_INFO_V1(topn_best_values);

/* The arguments of the transition functions. */
enum
{
	ARG_STATE,
	ARG_VALUE,
	ARG_KEY,
	ARG_N
};

/* All that is needed to set up a CallSiteState, in this process or in another. */
typedef struct Signature
{
	Oid value_type;
	Oid key_type;
	Oid collation;
	bool greatest;
} Signature;

/*
 * What all the groups share for one place in the query that calls max_by() or min_by().  It lives
 * in fn_extra, and lasts as long as the query.
 */
typedef struct CallSiteState
{
	KeyOrder order;
	Signature signature;
	ValueType values;
	ValueType keys;
	uint64 arrivals; /* how many rows have been stored so far, in all groups */
} CallSiteState;

/* A row that is among the best of its group so far.  It owns its key and value. */
typedef struct Candidate
{
	uint64 arrival; /* of two rows with equal keys, the one with the lower number wins */
	Datum key;
	NullableDatum value;
} Candidate;

/* The transition state: the best rows of one group. */
typedef struct Best
{
	CallSiteState *site;
	uint64 worst_word; /* a row with a greater word loses; the maximum until n rows are kept */
	int64 n;
	BoundedHeap *heap; /* of Candidates; NULL until a row has a key */
} Best;

/* A serialized state is this, then the key and the value of each row, best first. */
typedef struct SerialHeader
{
	Signature signature;
	int64 n;
	uint32 count;
} SerialHeader;

static MemoryContext
aggregate_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("aggregate function called in non-aggregate context")));
	return context;
}

static Best *
state_argument(FunctionCallInfo fcinfo, int index)
{
	return PG_ARGISNULL(index) ? NULL : (Best *) PG_GETARG_POINTER(index);
}

/* Creates the CallSiteState of a function, the first time that it runs. */
static void
attach_call_site(FmgrInfo *flinfo, Signature signature)
{
	MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
	CallSiteState *site = palloc0(sizeof(CallSiteState));

	Assert(flinfo->fn_extra == NULL);
	if (!OidIsValid(signature.value_type) || !OidIsValid(signature.key_type))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("could not determine input data type")));

	site->signature = signature;
	value_type_init(&site->values, signature.value_type);
	value_type_init(&site->keys, signature.key_type);
	key_order_init(&site->order, signature.key_type, signature.collation, signature.greatest);
	flinfo->fn_extra = site;
	MemoryContextSwitchTo(caller);
}

static Best *
best_create(CallSiteState *site, int64 n, MemoryContext context)
{
	Best *best = MemoryContextAlloc(context, sizeof(Best));

	Assert(n >= 0);
	*best = (Best){.site = site, .worst_word = PG_UINT64_MAX, .n = n};
	return best;
}

static uint32
best_count(const Best *best)
{
	return best->heap ? best->heap->count : 0;
}

/* Orders two rows whose keys have the same word; negative if a is better. */
static int
compare_candidates(const RankedRow *a, const RankedRow *b, void *order)
{
	const Candidate *left = a->row;
	const Candidate *right = b->row;
	int result = key_order_break_tie(order, a->word, left->key, right->key);

	return result != 0 ? result : key_compare_words(left->arrival, right->arrival);
}

/* An n of zero keeps one row, which tells an empty array from NULL. */
static RankingRule
ranking_rule(const Best *best)
{
	return (RankingRule){.ranking = RANKING_ROW_NUMBER,
						 .bound = Max(best->n, 1),
						 .compare = compare_candidates,
						 .arg = &best->site->order};
}

static void
best_sort(Best *best)
{
	RankingRule rule = ranking_rule(best);

	if (best_count(best) > 1)
		bounded_heap_sort(best->heap, &rule);
}

/* The row at a place, counted from zero for the best, of a state that has just been sorted. */
static const Candidate *
best_row(const Best *best, uint32 place)
{
	Assert(place < best_count(best));
	return best->heap->items[best->heap->count - 1 - place].row;
}

/*
 * Copies a key and a value into a row, which is either zeroed or holds a loser whose copies are
 * freed.  The key is detoasted, since it will be compared often.  The value is not, since a better
 * row may well replace it before anyone looks.
 */
static inline void
fill_candidate(Candidate *row, CallSiteState *site, Datum key, NullableDatum value,
			   MemoryContext context)
{
	row->arrival = site->arrivals++;
	value_replace_detoasted(&site->keys, &row->key, key, context);
	row->value.isnull = value.isnull;
	if (value.isnull)
		value_release(&site->values, &row->value.value);
	else
		value_replace(&site->values, &row->value.value, value.value, context);
}

/*
 * Takes a row that its word alone does not rule out.  While fewer than n rows are kept, it joins
 * them.  After that it takes the place of the worst, provided that its whole key is better.
 */
static pg_noinline void
best_admit(Best *best, uint64 word, Datum key, NullableDatum value)
{
	CallSiteState *site = best->site;
	RankingRule rule = ranking_rule(best);
	RankedRow item = {.word = word};

	Assert(word <= best->worst_word);

	if (best->heap != NULL && best->heap->full)
	{
		Candidate *worst = bounded_heap_worst(best->heap)->row;
		bool by_value = site->keys.typbyval && site->values.typbyval;

		if (word == best->worst_word &&
			key_order_break_tie(&site->order, word, key, worst->key) >= 0)
			return;

		/* Values that are passed by value need no memory, so spare them the look-up. */
		fill_candidate(worst, site, key, value, by_value ? NULL : GetMemoryChunkContext(best));
		item.row = worst;
		bounded_heap_replace_worst(best->heap, &rule, item);
	}
	else
	{
		MemoryContext context = GetMemoryChunkContext(best);

		item.row = MemoryContextAllocZero(context, sizeof(Candidate));
		fill_candidate(item.row, site, key, value, context);
		best->heap = bounded_heap_push(best->heap ? best->heap : bounded_heap_new(&rule, context),
									   &rule, item);
	}

	Assert(best_count(best) <= rule.bound);
	if (best->heap->full)
		best->worst_word = bounded_heap_worst(best->heap)->word;
}

/* Considers a row whose key is not null. */
static pg_attribute_always_inline void
best_offer(Best *best, Datum key, const NullableDatum *value)
{
	uint64 word = key_order_word(&best->site->order, key);

	if (unlikely(word <= best->worst_word))
		best_admit(best, word, key, *value);
}

static void
check_same_n(int64 n, int64 other)
{
	if (n != other)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("n must not change within a group"),
			 errhint("Pass a constant, or a value that depends only on the GROUP BY columns.")));
}

/* The checked n of the current row.  The aggregates without n keep one row. */
static int64
n_argument(FunctionCallInfo fcinfo)
{
	if (PG_NARGS() <= ARG_N)
		return 1;
	if (PG_ARGISNULL(ARG_N))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("n must not be null"),
						errhint("To keep every row, pass a very large n.")));
	if (PG_GETARG_INT64(ARG_N) < 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("n must not be negative"),
						errhint("For the other end of the order, swap max_by and min_by.")));
	return PG_GETARG_INT64(ARG_N);
}

static pg_noinline Best *
start_group(FunctionCallInfo fcinfo, bool greatest)
{
	MemoryContext context = aggregate_context(fcinfo);
	FmgrInfo *flinfo = fcinfo->flinfo;

	if (flinfo->fn_extra == NULL)
		attach_call_site(flinfo, (Signature){.value_type = get_fn_expr_argtype(flinfo, ARG_VALUE),
											 .key_type = get_fn_expr_argtype(flinfo, ARG_KEY),
											 .collation = PG_GET_COLLATION(),
											 .greatest = greatest});
	return best_create(flinfo->fn_extra, n_argument(fcinfo), context);
}

/* The transition function.  It is not strict: n is checked even on rows that have no key. */
static pg_attribute_always_inline Datum
step(FunctionCallInfo fcinfo, bool greatest)
{
	Best *best = state_argument(fcinfo, ARG_STATE);

	if (unlikely(best == NULL))
		best = start_group(fcinfo, greatest);
	else if (PG_NARGS() > ARG_N &&
			 unlikely(PG_ARGISNULL(ARG_N) || PG_GETARG_INT64(ARG_N) != best->n))
		check_same_n(best->n, n_argument(fcinfo));

	if (likely(!PG_ARGISNULL(ARG_KEY)))
		best_offer(best, PG_GETARG_DATUM(ARG_KEY), &fcinfo->args[ARG_VALUE]);
	PG_RETURN_POINTER(best);
}

Datum
topn_max_by_step(PG_FUNCTION_ARGS)
{
	return step(fcinfo, true);
}

Datum
topn_min_by_step(PG_FUNCTION_ARGS)
{
	return step(fcinfo, false);
}

/*
 * Merges a partial state into the group's.  The rows are copied, because a deserialized state lives
 * only until the next input row.  They are offered best first, so that tied ones keep their order.
 */
Datum
topn_best_combine(PG_FUNCTION_ARGS)
{
	MemoryContext context = aggregate_context(fcinfo);
	Best *best = state_argument(fcinfo, 0);
	Best *other = state_argument(fcinfo, 1);

	if (other != NULL)
	{
		if (best == NULL)
			best = best_create(other->site, other->n, context);
		check_same_n(best->n, other->n);

		best_sort(other);
		for (uint32 i = 0; i < best_count(other); i++)
		{
			CHECK_FOR_INTERRUPTS();
			best_offer(best, best_row(other, i)->key, &best_row(other, i)->value);
		}
	}
	fcinfo->isnull = best == NULL;
	PG_RETURN_POINTER(best);
}

static void
append_datum(StringInfo buffer, const ValueType *type, Datum value, bool isnull)
{
	Size size = datumEstimateSpace(value, isnull, type->typbyval, type->typlen);
	char *end;

	enlargeStringInfo(buffer, (int) size);
	end = buffer->data + buffer->len;
	datumSerialize(value, isnull, type->typbyval, type->typlen, &end);
	buffer->len += (int) size;
}

/*
 * Some types cannot be sent or received, so this writes the bytes of each value as they are in
 * memory.  They mean something only to the other processes of the same query.
 */
Datum
topn_best_serialize(PG_FUNCTION_ARGS)
{
	Best *best = state_argument(fcinfo, 0);
	const CallSiteState *site = best->site;
	SerialHeader header;
	StringInfoData buffer;

	/* The padding is sent too. */
	memset(&header, 0, sizeof(header));
	header.signature = site->signature;
	header.n = best->n;
	header.count = best_count(best);

	pq_begintypsend(&buffer);
	pq_sendbytes(&buffer, (const char *) &header, sizeof(header));
	best_sort(best);
	for (uint32 i = 0; i < header.count; i++)
	{
		const Candidate *row = best_row(best, i);

		append_datum(&buffer, &site->keys, row->key, false);
		append_datum(&buffer, &site->values, row->value.value, row->value.isnull);
	}
	PG_RETURN_BYTEA_P(pq_endtypsend(&buffer));
}

/*
 * Rebuilds a state from what topn_best_serialize() wrote.  A deserial function is not told the
 * aggregate's argument types, which is why the header carries them.
 */
Datum
topn_best_deserialize(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_P(0);
	char *next = VARDATA(bytes);
	SerialHeader header;
	Best *best;

	/* Only an Agg node may pass us bytes, since we trust them. */
	aggregate_context(fcinfo);

	memcpy(&header, next, sizeof(header));
	next += sizeof(header);
	if (fcinfo->flinfo->fn_extra == NULL)
		attach_call_site(fcinfo->flinfo, header.signature);

	best = best_create(fcinfo->flinfo->fn_extra, header.n, CurrentMemoryContext);
	for (uint32 i = 0; i < header.count; i++)
	{
		NullableDatum key;
		NullableDatum value;

		CHECK_FOR_INTERRUPTS();
		key.value = datumRestore(&next, &key.isnull);
		value.value = datumRestore(&next, &value.isnull);
		Assert(!key.isnull);
		best_offer(best, key.value, &value);
	}
	Assert(next == (char *) bytes + VARSIZE(bytes));
	PG_RETURN_POINTER(best);
}

/* The final function without n. */
Datum
topn_best_value(PG_FUNCTION_ARGS)
{
	const Best *best = state_argument(fcinfo, ARG_STATE);

	if (best == NULL || best_count(best) == 0 || best_row(best, 0)->value.isnull)
		PG_RETURN_NULL();
	PG_RETURN_DATUM(best_row(best, 0)->value.value);
}

/* The final function with n.  A sorted heap is still a heap, so more rows may follow. */
Datum
topn_best_values(PG_FUNCTION_ARGS)
{
	Best *best = state_argument(fcinfo, ARG_STATE);
	const ValueType *type;
	int lower_bound = 1;
	int count;
	Datum *values;
	bool *nulls;

	if (best == NULL || best_count(best) == 0)
		PG_RETURN_NULL();

	values = palloc(best_count(best) * sizeof(Datum));
	nulls = palloc(best_count(best) * sizeof(bool));
	count = (int) Min(best_count(best), best->n);
	best_sort(best);
	for (int i = 0; i < count; i++)
	{
		values[i] = best_row(best, i)->value.value;
		nulls[i] = best_row(best, i)->value.isnull;
	}

	type = &best->site->values;
	PG_RETURN_ARRAYTYPE_P(construct_md_array(values, nulls, 1, &count, &lower_bound, type->type,
											 type->typlen, type->typbyval, type->typalign));
}
