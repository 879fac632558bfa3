/* Following a deployment: the edits of the schema, a new tick rate, and the event. */
#include <string.h>

#include "player.h"

enum { MAX_SCHEMA_BYTES = 16 << 20 };

/* A new rate gives the tick another time, so every time that the player keeps is moved along with it, and nothing that
 * is drawn jumps. */
void wd_set_rate(worldd_player *p, int64_t rate, int64_t tick) {
    int64_t old = p->prediction.rate;
    p->prediction.rate = rate;
    if (old == rate || !p->clocks.known) return;
    int64_t by = wd_time_of(tick, rate) - wd_time_of(tick, old);
    wd_clocks_shift(&p->clocks, (double)by);
    for (size_t i = 0; i < p->entities.count; i++) wd_path_shift(&p->entities.all[i]->path, by);
    wd_predict_shift(&p->prediction, by, wd_own_time(&p->clocks, p->now));
}

void wd_take_deployment(worldd_player *p, wd_reader *r) {
    const wd_deployed none = {0}, last = p->deployed;
    wd_deployed next;
    int64_t rate = (int64_t)wd_read_uint(r, WD_MAX_TICK_RATE);
    int64_t tick = (int64_t)wd_read_uint(r, WD_MAX_TICK);
    next.id = wd_read_fixed(r, 8);
    next.maps_sum = wd_read_fixed(r, 8);
    memcpy(&next.schema_sum, p->schema_sum, sizeof next.schema_sum);
    if (rate == 0) wd_fail(r, WD_MALFORMED);
    if (r->fault) return;

    wd_set_rate(p, rate, tick);
    p->deployed = next;
    if (memcmp(&last, &none, sizeof last) == 0 || memcmp(&last, &next, sizeof last) == 0) return;
    int64_t changes = 0;
    if (last.schema_sum != next.schema_sum) changes |= WORLDD_CHANGED_SCHEMA;
    if (last.maps_sum != next.maps_sum) changes |= WORLDD_CHANGED_MAP;
    wd_tell_deployed(p, r, changes);
}

static wd_span read_edit(wd_reader *edits, const wd_schema *last) {
    uint64_t head = wd_read_uint(edits, UINT64_MAX);
    if (head & 1) return wd_take(edits, head / 2);
    wd_reader old = wd_reader_of((wd_span){last->text, last->size});
    wd_take(&old, wd_read_uint(edits, UINT64_MAX));
    wd_span copied = wd_take(&old, head / 2);
    wd_fail(edits, old.fault);
    return copied;
}

void wd_read_schema_edits(wd_reader *r, const wd_schema *last, wd_buffer *text) {
    wd_reader edits = wd_reader_of(wd_read_bytes(r));
    while (edits.rest.size > 0) {
        wd_span piece = read_edit(&edits, last);
        if (text->size + piece.size > MAX_SCHEMA_BYTES) wd_fail(&edits, WD_MALFORMED);
        if (!edits.fault) wd_write(text, piece.data, piece.size);
    }
    wd_fail(r, text->failed ? WD_OUT_OF_MEMORY : edits.fault);
}
