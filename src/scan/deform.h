/*
 * deform.h
 *		Reads chosen attributes of many heap tuples into batch columns.
 */
#ifndef TOPN_DEFORM_H
#define TOPN_DEFORM_H

#include "access/htup.h"
#include "access/tupdesc.h"

#include "values/batch.h"

typedef struct Deformer Deformer;

/* Is every attribute of a layout that we know? */
extern bool deformer_supports(TupleDesc desc);

extern Deformer *deformer_create(TupleDesc desc);

/* Sends an attribute to a column.  Each attribute can go to one column only. */
extern void deformer_add(Deformer *deformer, AttrNumber attno, const Column *column);

/* By-reference values point into the tuples. */
extern void deformer_run(const Deformer *deformer, const HeapTupleHeader *tuples, int count);

#endif /* TOPN_DEFORM_H */
