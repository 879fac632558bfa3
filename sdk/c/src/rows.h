/* A view's list of rows, each of which is a JSON object. */
#ifndef WD_ROWS_H
#define WD_ROWS_H

#include "json.h"

enum { WD_MAX_ROWS = 1000, WD_MAX_ROWS_BYTES = 256 << 10 };

typedef struct {
    wd_buffer text; /* the rows, end to end */
    size_t *ends;   /* of each row, within the text */
    size_t count, capacity;
} wd_rows;

wd_span wd_rows_at(const wd_rows *rows, size_t index);
/* Appends what the edits in the rest of a message say. They may copy rows from the shown list. */
void wd_rows_edit(wd_rows *rows, wd_reader *r, const wd_rows *shown);
bool wd_rows_equal(const wd_rows *a, const wd_rows *b);
void wd_rows_free(wd_rows *rows);

#endif
