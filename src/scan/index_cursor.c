/*
 * index_cursor.c
 *		The part of GroupSkip that knows about scan keys and index tuples.
 *
 * It uses the server's public index-scan routines, so visibility, predicate locks, the killing of
 * dead entries and statistics are as usual.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/relscan.h"
#include "access/visibilitymap.h"
#include "executor/executor.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "scan/index_brake.h"
#include "scan/index_cursor.h"
#include "scan/index_prefetch.h"
#include "values/key.h"

#define NO_ARRAY (-1)

typedef struct IndexColumn
{
	ScanKeyData tests[COLUMN_AFTER + 1]; /* each is set up on first use */
	FmgrInfo *compare;
	ColumnType type;
	bool is_name; /* the index stores a name as a C string */
	bool is_pinned;
} IndexColumn;

struct SteeredScan
{
	ScanState *node;
	Relation index;
	MemoryContext context;
	TupleTableSlot *table_slot;
	Buffer *visibility_buffer; /* NULL unless the scan is index-only */
	IndexColumn *columns;
	List *cursors;

	ScanKey own_keys; /* the node's own array, where it puts run-time values */
	int nown;
	ScanKey pass_keys; /* the same with the current element in place of the array */
	ScanKey merged;

	/* The passes */
	int array_key; /* among own_keys */
	MemoryContext array_context;
	Datum *elements;
	int nelements;
	int next_element;
};

struct IndexCursor
{
	SteeredScan *scan;
	int ncolumns;
	IndexScanDesc *descs; /* by their number of keys, which an open scan cannot change */
	IndexScanDesc desc;
	ScanDirection direction;
	IndexEntry entry;
	NameData *names; /* by column, if the index has any */

	/* If it has a limit */
	IndexBrake brake;
	IndexRange range;
	int nconditioned;
	int limit; /* else 0 */
	int given;
	bool is_cut_off;
};

static int
max_keys(const SteeredScan *scan)
{
	return scan->nown + steered_scan_columns(scan) + 1; /* one for the brake */
}

static void
describe_columns(SteeredScan *scan)
{
	Relation index = scan->index;

	scan->columns = palloc0(RelationGetNumberOfAttributes(index) * sizeof(IndexColumn));
	for (int c = 0; c < steered_scan_columns(scan); c++)
	{
		Form_pg_attribute stored = TupleDescAttr(RelationGetDescr(index), c);
		IndexColumn *column = &scan->columns[c];

		column->is_name = stored->atttypid == CSTRINGOID && index->rd_opcintype[c] == NAMEOID;
		column->type =
			(ColumnType){column->is_name ? NAMEDATALEN : stored->attlen, stored->attbyval};
		column->compare = index_getprocinfo(index, (AttrNumber) (c + 1), BTORDER_PROC);
	}
}

SteeredScan *
steered_scan_create(PlanState *node)
{
	SteeredScan *scan = palloc0(sizeof(SteeredScan));

	scan->node = (ScanState *) node;
	scan->context = CurrentMemoryContext;
	if (IsA(node, IndexScanState))
	{
		IndexScanState *plain = (IndexScanState *) node;

		scan->index = plain->iss_RelationDesc;
		scan->own_keys = plain->iss_ScanKeys;
		scan->nown = plain->iss_NumScanKeys;
		scan->table_slot = plain->ss.ss_ScanTupleSlot;
	}
	else
	{
		IndexOnlyScanState *only = castNode(IndexOnlyScanState, node);

		scan->index = only->ioss_RelationDesc;
		scan->own_keys = only->ioss_ScanKeys;
		scan->nown = only->ioss_NumScanKeys;
		scan->table_slot = only->ioss_TableSlot;
		scan->visibility_buffer = &only->ioss_VMBuffer;
	}
	describe_columns(scan);
	scan->pass_keys = palloc(scan->nown * sizeof(ScanKeyData));
	scan->merged = palloc(max_keys(scan) * sizeof(ScanKeyData));

	/* The planner leaves at most one array among the index conditions. */
	scan->array_key = NO_ARRAY;
	for (int i = 0; i < scan->nown; i++)
	{
		const ScanKeyData *key = &scan->own_keys[i];
		int c = key->sk_attno - 1;

		Assert((key->sk_flags & SK_ROW_HEADER) == 0);
		if (key->sk_flags & SK_SEARCHARRAY)
			scan->array_key = i;
		scan->columns[c].is_pinned |=
			key->sk_strategy == BTEqualStrategyNumber &&
			index_equality_is_exact(scan->index->rd_opfamily[c], scan->index->rd_opcintype[c],
									key->sk_subtype);
	}
	if (scan->array_key != NO_ARRAY)
		scan->array_context =
			AllocSetContextCreate(CurrentMemoryContext, "GroupSkip array", ALLOCSET_SMALL_SIZES);
	return scan;
}

int
steered_scan_columns(const SteeredScan *scan)
{
	return IndexRelationGetNumberOfKeyAttributes(scan->index);
}

bool
steered_scan_pins(const SteeredScan *scan, int column)
{
	return scan->columns[column].is_pinned;
}

/* DESC or NULLS FIRST, as a scan in some direction sees it. */
static bool
has_option(const SteeredScan *scan, int column, int option, ScanDirection direction)
{
	return ((scan->index->rd_indoption[column] & option) != 0) !=
		   ScanDirectionIsBackward(direction);
}

bool
steered_scan_nulls_first(const SteeredScan *scan, int column, ScanDirection direction)
{
	return has_option(scan, column, INDOPTION_NULLS_FIRST, direction);
}

static Oid
family_operator(const SteeredScan *scan, int column, Oid type, int16 strategy)
{
	Oid family = scan->index->rd_opfamily[column];
	Oid opno = get_opfamily_member(family, type, type, strategy);

	if (!OidIsValid(opno))
		elog(ERROR, "missing operator %d(%u,%u) in opfamily %u", strategy, type, type, family);
	return opno;
}

static int
compare_elements(const void *a, const void *b, void *key)
{
	CHECK_FOR_INTERRUPTS();
	return key_compare(key, *(const Datum *) a, false, *(const Datum *) b, false);
}

/*
 * Lists the distinct elements of the array, in the order of the scan.  We step through them
 * ourselves because B-tree, given the array again at every seek, would sort it at every seek.
 */
static void
list_elements(SteeredScan *scan, const ScanKeyData *array_key, ScanDirection direction)
{
	int column = array_key->sk_attno - 1;
	int16 strategy = has_option(scan, column, INDOPTION_DESC, direction) ? BTGreaterStrategyNumber
																		 : BTLessStrategyNumber;
	ArrayType *array = DatumGetArrayTypeP(array_key->sk_argument);
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Key order;
	Datum element;
	bool isnull;

	scan->elements = palloc(sizeof(Datum) * ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)));
	while (array_iterate(iterator, &element, &isnull))
		if (!isnull)
			scan->elements[scan->nelements++] = element;

	key_init_order(&order, family_operator(scan, column, array_key->sk_subtype, strategy),
				   array_key->sk_collation, false);
	qsort_arg(scan->elements, scan->nelements, sizeof(Datum), compare_elements, &order);
	scan->nelements =
		(int) qunique_arg(scan->elements, scan->nelements, sizeof(Datum), compare_elements, &order);
}

void
steered_scan_start(SteeredScan *scan, ScanDirection direction)
{
	PlanState *node = &scan->node->ps;

	/* This makes the node compute its run-time keys. */
	ExecReScan(node);
	if (node->instrument != NULL)
	{
		InstrStartNode(node->instrument);
		InstrStopNode(node->instrument, 0);
	}

	scan->next_element = 0;
	scan->nelements = scan->array_key == NO_ARRAY;
	for (int i = 0; i < scan->nown; i++)
	{
		const ScanKeyData *key = &scan->own_keys[i];

		scan->pass_keys[i] = *key;
		scan->pass_keys[i].sk_flags &= ~SK_SEARCHARRAY;

		/* No row equals, or is less or greater than, a NULL. */
		if ((key->sk_flags & (SK_ISNULL | SK_SEARCHNULL | SK_SEARCHNOTNULL)) == SK_ISNULL)
		{
			scan->nelements = 0;
			return;
		}
	}
	if (scan->array_key != NO_ARRAY)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->array_context);

		MemoryContextReset(scan->array_context);
		list_elements(scan, &scan->own_keys[scan->array_key], direction);
		MemoryContextSwitchTo(caller);
	}
}

bool
steered_scan_next_pass(SteeredScan *scan)
{
	if (scan->next_element == scan->nelements)
		return false;
	if (scan->array_key != NO_ARRAY)
		scan->pass_keys[scan->array_key].sk_argument = scan->elements[scan->next_element];
	scan->next_element++;
	return true;
}

void
steered_scan_stop(SteeredScan *scan)
{
	ListCell *cell;

	ExecClearTuple(scan->table_slot);
	foreach(cell, scan->cursors)
	{
		IndexCursor *cursor = lfirst(cell);

		for (int nkeys = 0; nkeys <= max_keys(scan); nkeys++)
			if (cursor->descs[nkeys] != NULL)
			{
				index_endscan(cursor->descs[nkeys]);
				cursor->descs[nkeys] = NULL;
			}
	}
}

bool
steered_scan_accepts(SteeredScan *scan, const IndexEntry *entry, int column)
{
	for (int i = scan->nown - 1; i >= 0 && scan->pass_keys[i].sk_attno > column; i--)
	{
		ScanKey key = &scan->pass_keys[i];
		NullableDatum value = entry->values[key->sk_attno - 1];

		if (key->sk_flags & SK_ISNULL
				? value.isnull != ((key->sk_flags & SK_SEARCHNULL) != 0)
				: value.isnull || !DatumGetBool(FunctionCall2Coll(&key->sk_func, key->sk_collation,
																  value.value, key->sk_argument)))
			return false;
	}
	return true;
}

int
steered_scan_compare(SteeredScan *scan, int column, NullableDatum a, NullableDatum b)
{
	int32 order;

	if (a.isnull || b.isnull)
		return steered_scan_nulls_first(scan, column, ForwardScanDirection) ? b.isnull - a.isnull
																			: a.isnull - b.isnull;
	if (a.value == b.value)
		return 0;
	order = DatumGetInt32(FunctionCall2Coll(
		scan->columns[column].compare, scan->index->rd_indcollation[column], a.value, b.value));
	return has_option(scan, column, INDOPTION_DESC, ForwardScanDirection)
			   ? (order < 0) - (order > 0)
			   : order;
}

bool
steered_scan_equal(SteeredScan *scan, const IndexEntry *a, const IndexEntry *b, int first, int end)
{
	for (int c = end - 1; c >= first; c--)
		if (steered_scan_compare(scan, c, a->values[c], b->values[c]) != 0)
			return false;
	return true;
}

static Size
saved_size(const SteeredScan *scan, const IndexEntry *entry, int column)
{
	ColumnType type = scan->columns[column].type;

	return type.typbyval || entry->values[column].isnull
			   ? 0
			   : value_size(type.typlen, DatumGetPointer(entry->values[column].value));
}

void
steered_scan_save(SteeredScan *scan, IndexEntry *to, const IndexEntry *from, int count)
{
	Size offset = 0;

	Assert(to != from);
	for (int c = 0; c < count; c++)
		offset += MAXALIGN(saved_size(scan, from, c));
	if (offset > to->capacity)
	{
		if (to->copy != NULL)
			pfree(to->copy);
		to->capacity = 2 * offset;
		to->copy = MemoryContextAlloc(scan->context, to->capacity);
	}
	offset = 0;
	for (int c = 0; c < count; c++)
	{
		Size size = saved_size(scan, from, c);

		to->values[c] = from->values[c];
		if (size > 0)
			to->values[c].value = PointerGetDatum(
				memcpy(to->copy + offset, DatumGetPointer(from->values[c].value), size));
		offset += MAXALIGN(size);
	}
}

IndexCursor *
index_cursor_create(SteeredScan *scan, int ncolumns)
{
	IndexCursor *cursor = palloc0(sizeof(IndexCursor));

	/* The conditions need their columns too. */
	cursor->scan = scan;
	cursor->ncolumns = Max(ncolumns, scan->nown > 0 ? scan->own_keys[scan->nown - 1].sk_attno : 0);
	cursor->descs = palloc0((max_keys(scan) + 1) * sizeof(IndexScanDesc));
	cursor->names = palloc(steered_scan_columns(scan) * sizeof(NameData));
	scan->cursors = lappend(scan->cursors, cursor);
	return cursor;
}

static void
make_key(SteeredScan *scan, int column, ColumnTest test, NullableDatum value, ScanKey key)
{
	AttrNumber attno = (AttrNumber) (column + 1);

	if (test == COLUMN_NOT_NULL || test == COLUMN_NULL || value.isnull)
	{
		Assert(test != COLUMN_BEFORE && test != COLUMN_AFTER);
		ScanKeyEntryInitialize(
			key, SK_ISNULL | (test == COLUMN_NOT_NULL ? SK_SEARCHNOTNULL : SK_SEARCHNULL), attno,
			InvalidStrategy, InvalidOid, InvalidOid, InvalidOid, (Datum) 0);
		return;
	}
	if (scan->columns[column].tests[test].sk_attno == 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->context);
		Oid type = scan->index->rd_opcintype[column];
		bool descends = has_option(scan, column, INDOPTION_DESC, ForwardScanDirection);
		int16 strategy = test == COLUMN_EQUAL				  ? BTEqualStrategyNumber
						 : (test == COLUMN_AFTER) != descends ? BTGreaterStrategyNumber
															  : BTLessStrategyNumber;

		ScanKeyEntryInitialize(&scan->columns[column].tests[test], 0, attno, strategy, type,
							   scan->index->rd_indcollation[column],
							   get_opcode(family_operator(scan, column, type, strategy)),
							   (Datum) 0);
		MemoryContextSwitchTo(caller);
	}
	*key = scan->columns[column].tests[test];
	key->sk_argument = value.value;
}

/* B-tree wants the keys in column order.  Returns their number. */
static int
merge_keys(SteeredScan *scan, IndexRange range, int nconditioned)
{
	int own = 0;
	int total = 0;

	for (int c = 0; c < steered_scan_columns(scan); c++)
	{
		ColumnTest test = c < range.column ? COLUMN_EQUAL : range.test;
		bool has_value = test <= COLUMN_AFTER;

		if (c <= range.column && !(test == COLUMN_EQUAL && scan->columns[c].is_pinned))
			make_key(scan, c, test, has_value ? range.model->values[c] : NULL_VALUE,
					 &scan->merged[total++]);
		while (own < scan->nown && scan->pass_keys[own].sk_attno == c + 1 && c < nconditioned)
			scan->merged[total++] = scan->pass_keys[own++];
	}
	return total;
}

void
index_cursor_seek(IndexCursor *cursor, IndexRange range, int nconditioned, ScanDirection direction,
				  int limit)
{
	SteeredScan *scan = cursor->scan;
	int nkeys = merge_keys(scan, range, nconditioned);
	int nbraked = limit > 0 ? index_brake_apply(&cursor->brake, scan->merged, nkeys,
												has_option(scan, 0, INDOPTION_DESC, direction)
													? BTGreaterStrategyNumber
													: BTLessStrategyNumber,
												limit)
							: 0;
	MemoryContext caller = MemoryContextSwitchTo(scan->context);

	Assert(range.column < nconditioned);
	nkeys = Max(nkeys, nbraked);
	cursor->range = range;
	cursor->nconditioned = nconditioned;
	cursor->limit = nbraked > 0 ? limit : 0;
	cursor->given = 0;
	cursor->is_cut_off = false;
	if (cursor->descs[nkeys] == NULL)
	{
		cursor->descs[nkeys] = begin_index_scan(scan->node, scan->index, nkeys);
		cursor->descs[nkeys]->xs_want_itup = true;
	}
	cursor->desc = cursor->descs[nkeys];
	cursor->direction = direction;
	index_rescan(cursor->desc, scan->merged, nkeys, NULL, 0);
	MemoryContextSwitchTo(caller);
}

static inline Datum
restore_name(IndexCursor *cursor, int column, Datum stored)
{
	namestrcpy(&cursor->names[column], DatumGetCString(stored));
	return NameGetDatum(&cursor->names[column]);
}

static const ItemPointerData *
next_tid(IndexCursor *cursor)
{
	MemoryContext caller = MemoryContextSwitchTo(cursor->scan->context);
	const ItemPointerData *tid = index_getnext_tid(cursor->desc, cursor->direction);

	MemoryContextSwitchTo(caller);
	CHECK_FOR_INTERRUPTS();
	return tid;
}

/* One index tuple can hold many entries, so the brake alone would not keep the limit. */
static const ItemPointerData *
next_tid_within_limit(IndexCursor *cursor)
{
	const ItemPointerData *tid;

	cursor->is_cut_off |= cursor->given == cursor->limit;
	if (cursor->is_cut_off)
		return NULL;
	tid = next_tid(cursor);
	cursor->given += tid != NULL;
	cursor->is_cut_off = tid == NULL && index_brake_has_held(&cursor->brake);
	if (!cursor->is_cut_off || cursor->given > 0)
		return tid;
	index_cursor_seek(cursor, cursor->range, cursor->nconditioned, cursor->direction, 0);
	return next_tid(cursor);
}

void
index_cursor_prefetch(IndexCursor *cursor, int count)
{
	if (cursor->scan->visibility_buffer == NULL)
		prefetch_table_rows(cursor->desc, cursor->direction, count);
}

bool
index_cursor_is_limited(const IndexCursor *cursor)
{
	return cursor->limit > 0;
}

bool
index_cursor_is_cut_off(const IndexCursor *cursor)
{
	return cursor->is_cut_off;
}

const IndexEntry *
index_cursor_next(IndexCursor *cursor)
{
	const ItemPointerData *tid =
		cursor->limit > 0 ? next_tid_within_limit(cursor) : next_tid(cursor);
	IndexScanDesc desc = cursor->desc;

	if (tid == NULL)
		return NULL;
	cursor->entry.tid = *tid;
	for (int c = 0; c < cursor->ncolumns; c++)
	{
		NullableDatum *value = &cursor->entry.values[c];

		value->value = index_getattr(desc->xs_itup, c + 1, desc->xs_itupdesc, &value->isnull);
		if (unlikely(cursor->scan->columns[c].is_name) && !value->isnull)
			value->value = restore_name(cursor, c, value->value);
	}
	return &cursor->entry;
}

/* Fills the node's scan slot from the index alone.  Returns false if the row is not visible. */
static bool
load_from_index(IndexCursor *cursor, bool *visited_table)
{
	SteeredScan *scan = cursor->scan;
	IndexScanDesc desc = cursor->desc;
	TupleTableSlot *slot = scan->node->ss_ScanTupleSlot;
	BlockNumber block = ItemPointerGetBlockNumber(&cursor->entry.tid);

	*visited_table = !VM_ALL_VISIBLE(desc->heapRelation, block, scan->visibility_buffer);
	if (*visited_table)
	{
		InstrCountTuples2(scan->node, 1);
		if (!index_fetch_heap(desc, scan->table_slot))
			return false;
		ExecClearTuple(scan->table_slot);
	}
	else
		PredicateLockPage(desc->heapRelation, block, desc->xs_snapshot);

	ExecClearTuple(slot);
	index_deform_tuple(desc->xs_itup, desc->xs_itupdesc, slot->tts_values, slot->tts_isnull);
	for (int c = 0; c < steered_scan_columns(scan); c++)
		if (unlikely(scan->columns[c].is_name) && !slot->tts_isnull[c])
			slot->tts_values[c] = restore_name(cursor, c, slot->tts_values[c]);
	ExecStoreVirtualTuple(slot);
	return true;
}

static TupleTableSlot *
fetch_row(IndexCursor *cursor, bool *visited_table)
{
	SteeredScan *scan = cursor->scan;
	PlanState *node = &scan->node->ps;
	ExprContext *econtext = node->ps_ExprContext;

	*visited_table = true;
	if (scan->visibility_buffer != NULL ? !load_from_index(cursor, visited_table)
										: !index_fetch_heap(cursor->desc, scan->table_slot))
		return NULL;
	ResetExprContext(econtext);
	econtext->ecxt_scantuple = scan->node->ss_ScanTupleSlot;
	if (!ExecQual(node->qual, econtext))
	{
		InstrCountFiltered1(node, 1);
		return NULL;
	}
	return node->ps_ProjInfo != NULL ? ExecProject(node->ps_ProjInfo) : econtext->ecxt_scantuple;
}

TupleTableSlot *
index_cursor_fetch(IndexCursor *cursor, bool *visited_table)
{
	Instrumentation *instrument = cursor->scan->node->ps.instrument;
	MemoryContext caller = MemoryContextSwitchTo(cursor->scan->context);
	TupleTableSlot *slot;

	if (instrument != NULL)
		InstrStartNode(instrument);
	slot = fetch_row(cursor, visited_table);
	if (instrument != NULL)
		InstrStopNode(instrument, slot != NULL);
	MemoryContextSwitchTo(caller);
	return slot;
}
