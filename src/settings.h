/*
 * settings.h
 *		The settings, and how the planner explains itself.
 */
#ifndef TOPN_SETTINGS_H
#define TOPN_SETTINGS_H

typedef enum EnableMode
{
	MODE_OFF,
	MODE_ON,
	MODE_FORCE
} EnableMode;

typedef struct Settings
{
	int mode; /* an EnableMode */
	bool group_limit;
	bool group_skip;
	bool group_sort;
	bool group_agg;
} Settings;

extern Settings topn_settings;

#define nodes_are_forced() (topn_settings.mode == MODE_FORCE)

/* Tells a user with client_min_messages = debug1 why a query did not get a node. */
#define report_decision(...)                                                                       \
	ereport(DEBUG1, (errmsg_internal("topn: " __VA_ARGS__), errhidestmt(true)))

#endif /* TOPN_SETTINGS_H */
