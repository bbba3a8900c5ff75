/*
 * session.c
 *		The session rule, for every type of time and every argument.
 */
#include "postgres.h"

#include "window/session.h"

void
session_init(SessionState *session, Oid time_type, Oid split_type, Oid collation)
{
	*session = (SessionState){.kind = time_kind(time_type), .context = CurrentMemoryContext};
	value_type_init(&session->time_type, time_type);
	streak_init(&session->split, split_type, collation);
	session_reset(session);
}

static inline void
check_not_nan(const SessionState *session, Datum value, const char *name)
{
	if (time_is_nan(session->kind, value))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must not be NaN", name),
				 errhint("Filter such rows out, or pass a null ts for them.")));
}

static inline void
check_span(const SessionState *session, Datum span, const char *name)
{
	check_not_nan(session, span, name);
	if (span_is_negative(session->kind, span))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must not be negative", name),
				 errhint("Use greatest(%s, '0') to treat a negative value as zero.", name)));
}

static void
check_arguments(const SessionState *session, const NullableDatum *args)
{
	check_not_nan(session, args[SESSION_ARG_TS].value, "ts");

	if (args[SESSION_ARG_GAP].isnull)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("gap must not be null"),
						errhint("Use coalesce() to give such rows a gap.")));
	check_span(session, args[SESSION_ARG_GAP].value, "gap");

	if (!args[SESSION_ARG_MAX_DURATION].isnull)
		check_span(session, args[SESSION_ARG_MAX_DURATION].value, "max_duration");
}

static char *
time_to_string(const SessionState *session, Datum time)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(session->time_type.type, &output, &is_varlena);
	return OidOutputFunctionCall(output, time);
}

/* Times that go backward would give wrong ids in silence, so they are an error. */
static void
check_order(const SessionState *session, Datum ts, Instant now)
{
	if (session->id > 0 && instant_is_past(instant_of(session->kind, session->last), now))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("ts must not be earlier than that of the row before"),
						errdetail("%s follows %s.", time_to_string(session, ts),
								  time_to_string(session, session->last)),
						errhint("Order the window by ts, ascending.")));
}

/* Does this row, whose time is "now", open a session?  Also remembers its split_on. */
static bool
opens_session(SessionState *session, const NullableDatum *args, Instant now)
{
	NullableDatum max_duration = args[SESSION_ARG_MAX_DURATION];
	NullableDatum restart = args[SESSION_ARG_RESTART];

	/* This comes first because it must see every row. */
	bool opens = streak_breaks(&session->split, args[SESSION_ARG_SPLIT_ON]);

	if (session->id == 0)
		return true;

	opens |= instant_is_past(now, session->reach);
	if (!max_duration.isnull)
		opens |=
			instant_is_past(now, instant_of_sum(session->kind, session->start, max_duration.value));
	return opens | (!restart.isnull && DatumGetBool(restart.value));
}

/*
 * As session_count_row(), for a time that is passed by reference.  When a session opens, the copy
 * in "last" moves to "previous_end".  The copy that was there moves to "last", only to be freed
 * when "last" is replaced.
 */
static void
count_row_by_reference(SessionState *session, Datum ts, bool opens)
{
	Assert(!session->time_type.typbyval);
	Assert(opens || session->id > 0);

	if (opens)
	{
		Datum spare = session->previous_end;

		session->id++;
		session->row_number = 0;
		session->previous_end = session->last;
		session->last = spare;
		value_replace_detoasted(&session->time_type, &session->start, ts, session->context);
	}
	session->row_number++;
	value_replace_detoasted(&session->time_type, &session->last, ts, session->context);
}

/* Stores the reach.  A numeric that it points to belongs to the row, and must be copied. */
static void
set_reach(SessionState *session, Instant reach)
{
	session->reach.ticks = reach.ticks;
	if (reach.number)
		value_replace(&session->time_type, &session->reach.number, reach.number, session->context);
	else
		value_release(&session->time_type, &session->reach.number);
}

void
session_apply_rule(SessionState *session, const NullableDatum *args)
{
	Datum ts = args[SESSION_ARG_TS].value;
	Instant now;
	Instant reach;
	bool opens;

	Assert(!args[SESSION_ARG_TS].isnull);

	check_arguments(session, args);
	now = instant_of(session->kind, ts);
	check_order(session, ts, now);

	opens = opens_session(session, args, now);
	if (session->time_type.typbyval)
		session_count_row(session, ts, opens);
	else
		count_row_by_reference(session, ts, opens);
	session->last_ticks = now.ticks;

	/* An interval such as '1 month -30 days' is not negative, yet can lead into the past. */
	reach = instant_of_sum(session->kind, ts, args[SESSION_ARG_GAP].value);
	if (instant_is_past(now, reach))
		reach = now;
	if (opens | instant_is_past(reach, session->reach))
		set_reach(session, reach);
}
