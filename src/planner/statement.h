/*
 * statement.h
 *		The decisions that take a whole plan, or two.
 */
#ifndef TOPN_STATEMENT_H
#define TOPN_STATEMENT_H

extern void install_statement_hook(void);

#endif /* TOPN_STATEMENT_H */
