#include "rows.h"

#include <stdlib.h>

wd_span wd_rows_at(const wd_rows *rows, size_t index) {
    size_t start = index > 0 ? rows->ends[index - 1] : 0;
    return (wd_span){rows->text.data + start, rows->ends[index] - start};
}

/* Copied rows count towards the limits too, so a short message cannot make a large list. */
static void append(wd_rows *rows, wd_reader *r, wd_span row) {
    if (rows->count == WD_MAX_ROWS || row.size > WD_MAX_ROWS_BYTES - rows->text.size) wd_fail(r, WD_MALFORMED);
    rows->ends = wd_grow(r, rows->ends, rows->count, &rows->capacity, sizeof *rows->ends);
    if (r->fault) return;
    wd_write(&rows->text, row.data, row.size);
    if (rows->text.failed) {
        wd_fail(r, WD_OUT_OF_MEMORY);
        return;
    }
    rows->ends[rows->count++] = rows->text.size;
}

static void append_new(wd_rows *rows, wd_reader *r, uint64_t size) {
    wd_span row = wd_json_check(wd_take(r, size));
    if (wd_json_lead(row) != '{') wd_fail(r, WD_MALFORMED);
    append(rows, r, row);
}

static void append_copies(wd_rows *rows, wd_reader *r, const wd_rows *shown, uint64_t count) {
    size_t start = (size_t)wd_read_uint(r, shown->count);
    if (count > shown->count - start) wd_fail(r, WD_MALFORMED);
    for (size_t i = 0; i < count && !r->fault; i++) append(rows, r, wd_rows_at(shown, start + i));
}

void wd_rows_edit(wd_rows *rows, wd_reader *r, const wd_rows *shown) {
    while (r->rest.size > 0) {
        uint64_t edit = wd_read_uint(r, UINT64_MAX);
        if (edit & 1) {
            append_new(rows, r, edit >> 1);
        } else {
            append_copies(rows, r, shown, edit >> 1);
        }
    }
}

/* Each row is one whole object, so the same text has the same rows. */
bool wd_rows_equal(const wd_rows *a, const wd_rows *b) {
    return wd_span_equal(wd_written(&a->text), wd_written(&b->text));
}

void wd_rows_free(wd_rows *rows) {
    wd_buffer_free(&rows->text);
    free(rows->ends);
    *rows = (wd_rows){0};
}
