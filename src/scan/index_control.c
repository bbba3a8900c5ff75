/*
 * index_control.c
 *		The part of GroupSkip that knows about scan keys.
 *
 * The stock node does the scanning, so visibility, filters, index-only reads,
 * predicate locks and statistics are as usual.  We only hand it other keys,
 * through the public index-scan API.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/itup.h"
#include "access/relscan.h"
#include "catalog/pg_index.h"
#include "executor/executor.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "values/key.h"
#include "scan/index_control.h"
#include "nodes/job.h"

typedef struct Column
{
	ScanKeyData equal;
	ScanKeyData beyond;
} Column;

struct IndexControl
{
	PlanState *scan;
	Relation index;
	ScanDirection direction;

	/* The fields of the node, which differ between the two kinds */
	ScanKey *node_keys;
	int *node_nkeys;
	IndexScanDesc *node_desc;
	Buffer *node_visibility_buffer;

	ScanKey own_keys; /* the node's own array, where it puts run-time values */
	int nown;
	ScanKey pass_keys; /* the same with the current element in place of the array */
	ScanKey merged;
	int ncolumns;
	Column *columns;
	IndexScanDesc peek_desc;

	/* The passes */
	bool in_pass;
	int array_key; /* among own_keys, or -1 */
	MemoryContext array_context;
	Datum *elements;
	int nelements;
	int next_element;
};

static ScanKeyData
make_comparison(Relation index, int column, StrategyNumber strategy)
{
	Oid type = index->rd_opcintype[column];
	Oid opno = get_opfamily_member(index->rd_opfamily[column], type, type, (int16) strategy);
	ScanKeyData key;

	ScanKeyEntryInitialize(&key, 0, (AttrNumber) (column + 1), strategy, type,
						   index->rd_indcollation[column], get_opcode(opno), (Datum) 0);
	return key;
}

/* DESC or NULLS FIRST, as the scan sees it. */
static bool
has_option(const IndexControl *control, int column, int option)
{
	bool stored = (control->index->rd_indoption[column] & option) != 0;

	return stored != ScanDirectionIsBackward(control->direction);
}

static void
find_node_fields(IndexControl *control)
{
	if (IsA(control->scan, IndexScanState))
	{
		IndexScanState *scan = (IndexScanState *) control->scan;

		control->index = scan->iss_RelationDesc;
		control->direction = ((IndexScan *) scan->ss.ps.plan)->indexorderdir;
		control->node_keys = &scan->iss_ScanKeys;
		control->node_nkeys = &scan->iss_NumScanKeys;
		control->node_desc = &scan->iss_ScanDesc;
	}
	else
	{
		IndexOnlyScanState *scan = castNode(IndexOnlyScanState, control->scan);

		control->index = scan->ioss_RelationDesc;
		control->direction = ((IndexOnlyScan *) scan->ss.ps.plan)->indexorderdir;
		control->node_keys = &scan->ioss_ScanKeys;
		control->node_nkeys = &scan->ioss_NumScanKeys;
		control->node_desc = &scan->ioss_ScanDesc;
		control->node_visibility_buffer = &scan->ioss_VMBuffer;
	}
}

IndexControl *
index_control_create(PlanState *scan, int ncolumns)
{
	IndexControl *control = palloc0(sizeof(IndexControl));

	control->scan = scan;
	find_node_fields(control);
	control->own_keys = *control->node_keys;
	control->nown = *control->node_nkeys;
	control->pass_keys = palloc(control->nown * sizeof(ScanKeyData));
	control->merged = palloc((control->nown + ncolumns) * sizeof(ScanKeyData));
	control->ncolumns = ncolumns;
	control->columns = palloc(ncolumns * sizeof(Column));
	for (int i = 0; i < ncolumns; i++)
	{
		control->columns[i].equal = make_comparison(control->index, i, BTEqualStrategyNumber);
		control->columns[i].beyond =
			make_comparison(control->index, i,
							has_option(control, i, INDOPTION_DESC) ? BTLessStrategyNumber
																   : BTGreaterStrategyNumber);
	}

	/* The planner leaves at most one array among the index conditions. */
	control->array_key = -1;
	for (int i = 0; i < control->nown; i++)
		if (control->own_keys[i].sk_flags & SK_SEARCHARRAY)
			control->array_key = i;
	control->array_context =
		AllocSetContextCreate(CurrentMemoryContext, "GroupSkip array", ALLOCSET_SMALL_SIZES);
	return control;
}

/* An open scan cannot change its number of keys. */
static void
close_unless_fit(IndexScanDesc *desc, int nkeys)
{
	if (*desc != NULL && (*desc)->numberOfKeys != nkeys)
	{
		index_endscan(*desc);
		*desc = NULL;
	}
}

/* If the node's scan is closed, the node opens another when asked for a row. */
static void
give_keys(IndexControl *control, ScanKey keys, int count)
{
	Buffer *visibility = control->node_visibility_buffer;

	*control->node_keys = keys;
	*control->node_nkeys = count;
	close_unless_fit(control->node_desc, count);
	if (*control->node_desc == NULL && visibility != NULL && BufferIsValid(*visibility))
	{
		ReleaseBuffer(*visibility);
		*visibility = InvalidBuffer;
	}
}

void
index_control_release(IndexControl *control)
{
	give_keys(control, control->own_keys, control->nown);
	close_unless_fit(&control->peek_desc, -1);
	control->in_pass = false;
}

static int
compare_elements(const void *a, const void *b, void *key)
{
	CHECK_FOR_INTERRUPTS();
	return key_compare(key, *(const Datum *) a, false, *(const Datum *) b, false);
}

/* Lists the distinct elements of an array key, in the order of the scan. */
static void
list_elements(IndexControl *control, const ScanKeyData *array_key)
{
	Oid type = array_key->sk_subtype;
	int column = array_key->sk_attno - 1;
	Oid family = control->index->rd_opfamily[column];
	int16 strategy = has_option(control, column, INDOPTION_DESC) ? BTGreaterStrategyNumber
																 : BTLessStrategyNumber;
	ArrayType *array = DatumGetArrayTypeP(array_key->sk_argument);
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Key order;
	Datum element;
	bool isnull;

	control->elements = palloc(sizeof(Datum) * ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)));
	while (array_iterate(iterator, &element, &isnull))
		if (!isnull)
			control->elements[control->nelements++] = element;

	key_init_order(&order, get_opfamily_member(family, type, type, strategy),
				   array_key->sk_collation, false);
	qsort_arg(control->elements, control->nelements, sizeof(Datum), compare_elements, &order);
	control->nelements = (int) qunique_arg(control->elements, control->nelements, sizeof(Datum),
										   compare_elements, &order);
}

static void
prepare_passes(IndexControl *control)
{
	/* This makes the node compute its run-time keys. */
	ExecReScan(control->scan);
	for (int i = 0; i < control->nown; i++)
		control->pass_keys[i] = control->own_keys[i];

	control->in_pass = true;
	control->next_element = 0;
	control->nelements = control->array_key < 0 ? 1 : 0;
	if (control->array_key >= 0 && !(control->own_keys[control->array_key].sk_flags & SK_ISNULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(control->array_context);

		MemoryContextReset(control->array_context);
		list_elements(control, &control->own_keys[control->array_key]);
		control->pass_keys[control->array_key].sk_flags &= ~SK_SEARCHARRAY;
		MemoryContextSwitchTo(caller);
	}
}

/*
 * We step through an array ourselves because B-tree, given the array again at
 * every seek, would sort it again at every seek.
 */
bool
index_control_next_pass(IndexControl *control)
{
	if (!control->in_pass)
		prepare_passes(control);
	if (control->next_element == control->nelements)
		return false;
	if (control->array_key >= 0)
		control->pass_keys[control->array_key].sk_argument =
			control->elements[control->next_element];
	control->next_element++;
	return true;
}

bool
index_control_is_pinned(const IndexControl *control, int column)
{
	for (int i = 0; i < control->nown; i++)
	{
		const ScanKeyData *key = &control->own_keys[i];

		if (key->sk_attno == column + 1 && key->sk_strategy == BTEqualStrategyNumber &&
			index_equality_is_exact(control->index->rd_opfamily[column],
									control->index->rd_opcintype[column], key->sk_subtype))
			return true;
	}
	return false;
}

bool
index_control_has_keys_from(const IndexControl *control, int column)
{
	return control->nown > 0 && control->own_keys[control->nown - 1].sk_attno > column;
}

bool
index_control_nulls_first(const IndexControl *control, int column)
{
	return has_option(control, column, INDOPTION_NULLS_FIRST);
}

ScanKeyData
index_control_key(IndexControl *control, int column, Condition condition, Datum value)
{
	ScanKeyData key = condition == CONDITION_EQUAL ? control->columns[column].equal
												   : control->columns[column].beyond;

	key.sk_argument = value;
	if (condition == CONDITION_NULL || condition == CONDITION_NOT_NULL)
		ScanKeyEntryInitialize(
			&key, SK_ISNULL | (condition == CONDITION_NULL ? SK_SEARCHNULL : SK_SEARCHNOTNULL),
			key.sk_attno, InvalidStrategy, InvalidOid, InvalidOid, InvalidOid, (Datum) 0);
	return key;
}

/* B-tree wants the keys in column order.  Own keys count on the first nown_columns only. */
static int
merge_keys(IndexControl *control, const ScanKeyData *keys, int count, int nown_columns)
{
	int added = 0;
	int total = 0;

	for (int i = 0; i < control->nown && control->pass_keys[i].sk_attno <= nown_columns; i++)
	{
		while (added < count && added < control->pass_keys[i].sk_attno)
			control->merged[total++] = keys[added++];
		control->merged[total++] = control->pass_keys[i];
	}
	while (added < count)
		control->merged[total++] = keys[added++];
	return total;
}

void
index_control_seek(IndexControl *control, const ScanKeyData *keys, int count)
{
	int total = merge_keys(control, keys, count, INDEX_MAX_KEYS);

	give_keys(control, control->merged, total);
	if (*control->node_desc != NULL)
		index_rescan(*control->node_desc, control->merged, total, NULL, 0);
}

bool
index_control_peek(IndexControl *control, const ScanKeyData *keys, int count, int nown,
				   Datum *values, bool *isnull)
{
	int total = merge_keys(control, keys, count, nown);
	IndexScanDesc desc;

	close_unless_fit(&control->peek_desc, total);
	if (control->peek_desc == NULL)
	{
		control->peek_desc =
			begin_index_scan(((ScanState *) control->scan)->ss_currentRelation, control->index,
							 control->scan->state->es_snapshot, total);
		control->peek_desc->xs_want_itup = true;
	}
	desc = control->peek_desc;
	index_rescan(desc, control->merged, total, NULL, 0);
	if (index_getnext_tid(desc, control->direction) == NULL)
		return false;
	for (int i = 0; i < control->ncolumns; i++)
		values[i] = index_getattr(desc->xs_itup, i + 1, desc->xs_itupdesc, &isnull[i]);
	return true;
}
