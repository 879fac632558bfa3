#include "holdings.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 1 << 22 };

static void free_row(wd_holding *row) {
    free(row->container);
    free(row->currency);
    free(row->kind);
    free(row->slot);
    free(row->attrs_text);
}

void wd_holdings_restart(wd_holdings *h, bool replace) {
    while (h->count > h->shown) free_row(&h->rows[--h->count]);
    h->replace = replace;
}

void wd_holdings_free(wd_holdings *h) {
    h->shown = 0;
    wd_holdings_restart(h, false);
    free(h->rows);
}

void wd_holdings_read(wd_holdings *h, wd_reader *r) {
    wd_holding row = {.gone = wd_read_uint(r, UINT64_MAX) & 1};
    row.item = wd_read_id(r);
    row.container = wd_read_text(r);
    row.currency = wd_read_text(r);
    if (!row.gone) row.amount = wd_read_int(r);
    if (!row.gone && row.item != 0) {
        row.version = wd_read_id(r);
        row.kind = wd_read_text(r);
        row.slot = wd_read_text(r);
        wd_span attrs = wd_read_bytes(r);
        attrs = attrs.size > 0 ? wd_json_check(attrs) : wd_span_of("{}");
        if (attrs.size == 0) wd_fail(r, WD_MALFORMED);
        row.attrs_text = wd_copy(r, attrs);
        row.attrs = (wd_span){row.attrs_text, attrs.size};
    }
    if (h->count == MAX_ROWS) wd_fail(r, WD_MALFORMED);
    h->rows = wd_grow(r, h->rows, h->count, &h->capacity, sizeof row);
    if (r->fault) {
        free_row(&row);
    } else {
        h->rows[h->count++] = row;
    }
}

static int compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int by_place(const void *left, const void *right) {
    const wd_holding *a = left, *b = right;
    int order = strcmp(a->container, b->container);
    if (order == 0) order = compare(a->item, b->item);
    return order != 0 ? order : strcmp(a->currency, b->currency);
}

/* An item is known by its id alone. */
static int by_identity(const wd_holding *a, const wd_holding *b) {
    return a->item != 0 || b->item != 0 ? compare(a->item, b->item) : by_place(a, b);
}

static int by_identity_and_arrival(const void *left, const void *right) {
    const wd_holding *a = left, *b = right;
    int order = by_identity(a, b);
    return order != 0 ? order : compare((int64_t)a->arrival, (int64_t)b->arrival);
}

void wd_holdings_complete(wd_holdings *h) {
    size_t kept = 0;
    for (size_t i = 0; i < h->count; i++) {
        h->rows[i].arrival = i;
        h->rows[i].gone = h->rows[i].gone || (h->replace && i < h->shown);
    }
    if (h->count > 0) qsort(h->rows, h->count, sizeof *h->rows, by_identity_and_arrival);
    for (size_t i = 0; i < h->count; i++) {
        if (h->rows[i].gone || (i + 1 < h->count && by_identity(&h->rows[i], &h->rows[i + 1]) == 0)) {
            free_row(&h->rows[i]);
        } else {
            h->rows[kept++] = h->rows[i];
        }
    }
    if (kept > 0) qsort(h->rows, kept, sizeof *h->rows, by_place);
    h->shown = h->count = kept;
    h->replace = false;
    h->revision++;
}
