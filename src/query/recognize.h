/*
 * recognize.h
 *		Knows functions by their identity, never by their names.
 */
#ifndef TOPN_RECOGNIZE_H
#define TOPN_RECOGNIZE_H

#include "fmgr.h"

#include "nodes/job.h"

/* The C function behind a function that is not built in, else NULL. */
extern PGFunction implementation_of(Oid function);

extern CallKind call_kind(const WindowFunc *call);

/* For a call of lag() with a constant offset, that offset.  Otherwise negative. */
extern int lag_offset(const WindowFunc *call);

#endif /* TOPN_RECOGNIZE_H */
