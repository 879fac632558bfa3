/* The account's containers, balances and items. */
#ifndef WD_HOLDINGS_H
#define WD_HOLDINGS_H

#include "json.h"

typedef struct {
    char *container, *currency, *kind, *slot;
    uint8_t *attrs_text;
    wd_span attrs;
    int64_t item, amount, version;
    size_t arrival;
    bool gone;
} wd_holding;

/* The first shown of the rows are one moment's state. Those after them wait for the next to be complete. */
typedef struct {
    wd_holding *rows;
    size_t shown, count, capacity;
    int64_t revision;
    bool replace;
} wd_holdings;

/* Drops the rows that wait. With replace, those that follow stand for all. */
void wd_holdings_restart(wd_holdings *h, bool replace);
void wd_holdings_read(wd_holdings *h, wd_reader *r);
void wd_holdings_complete(wd_holdings *h);
void wd_holdings_free(wd_holdings *h);

#endif
