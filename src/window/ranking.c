/*
 * ranking.c
 *		The names of the rankings, and the rule of is_top().
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "compat.h"
#include "window/ranking.h"

#define RANKING_HINT "Valid rankings are \"row_number\", \"rank\", and \"dense_rank\"."

static const char *const ranking_names[NUM_RANKINGS] = {
	[RANKING_ROW_NUMBER] = "row_number",
	[RANKING_RANK] = "rank",
	[RANKING_DENSE_RANK] = "dense_rank",
};

const char *
ranking_name(Ranking ranking)
{
	Assert(ranking < NUM_RANKINGS);
	return ranking_names[ranking];
}

/*
 * Is this text the name of that ranking?  Always inlined, so that the compiler knows the name and
 * its length, and replaces memcmp() with a comparison of one or two integers.
 */
static pg_attribute_always_inline bool
spells(const text *name, Ranking ranking, bool any_case)
{
	const char *wanted = ranking_names[ranking];
	size_t length = strlen(wanted);

	if (VARSIZE_ANY_EXHDR(name) != length)
		return false;
	if (any_case)
		return pg_strncasecmp(VARDATA_ANY(name), wanted, length) == 0;
	return memcmp(VARDATA_ANY(name), wanted, length) == 0;
}

static pg_attribute_always_inline bool
find_ranking(const text *name, bool any_case, Ranking *ranking)
{
	if (spells(name, RANKING_ROW_NUMBER, any_case))
		*ranking = RANKING_ROW_NUMBER;
	else if (spells(name, RANKING_RANK, any_case))
		*ranking = RANKING_RANK;
	else if (spells(name, RANKING_DENSE_RANK, any_case))
		*ranking = RANKING_DENSE_RANK;
	else
		return false;
	return true;
}

bool
ranking_lookup(Datum name, Ranking *ranking)
{
	const text *plain = DatumGetTextPP(name);

	/* This runs for every row, so try the cheap match first: most names are in lower case. */
	return find_ranking(plain, false, ranking) || find_ranking(plain, true, ranking);
}

NullableDatum
ranks_is_top(const Ranks *ranks, const NullableDatum *args)
{
	NullableDatum name = args[IS_TOP_ARG_RANKING];
	Ranking ranking;
	int64 n;

	if (name.isnull)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("ranking must not be null"), errhint(RANKING_HINT)));
	if (!ranking_lookup(name.value, &ranking))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("unrecognized ranking \"%s\"", TextDatumGetCString(name.value)),
						errhint(RANKING_HINT)));

	if (args[IS_TOP_ARG_N].isnull)
		return (NullableDatum){.isnull = true};

	n = DatumGetInt64(args[IS_TOP_ARG_N].value);
	if (n < 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("n must not be negative"),
						errhint("For the last rows of a group, reverse the window's ORDER BY.")));

	return (NullableDatum){.value = BoolGetDatum(ranks->of[ranking] <= n)};
}
