#include "entities.h"

#include <stdlib.h>
#include <string.h>

enum { ENTERS = 1, PARTIAL = 2, TRACKED = 4, IS_PLAYER = 8 };

void wd_components_clear(wd_components *c) {
    while (c->count > 0) wd_datum_free(&c->all[--c->count]);
}

static void free_entity(wd_entity *one) {
    wd_components_clear(&one->components);
    wd_components_clear(&one->changes);
    free(one->components.all);
    free(one->changes.all);
    free(one->path.segments);
    free(one);
}

size_t wd_entities_search(const wd_entities *e, int64_t id) {
    size_t low = 0;
    for (size_t high = e->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (e->all[middle]->id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const wd_entity *wd_entities_find(const wd_entities *e, int64_t id) {
    size_t i = wd_entities_search(e, id);
    return i < e->count && e->all[i]->id == id && e->all[i]->shown ? e->all[i] : NULL;
}

static void drop(wd_entities *e, size_t i) {
    if (e->all[i]->slot < WD_SLOTS) e->slots[e->all[i]->slot] = NULL;
    free_entity(e->all[i]);
    memmove((void *)(e->all + i), (void *)(e->all + i + 1), (--e->count - i) * sizeof(wd_entity *));
}

void wd_entities_complete(wd_entities *e) {
    for (size_t i = e->count; i-- > 0;) {
        if (e->all[i]->slot == WD_SLOTS && e->all[i]->id != e->self) drop(e, i);
    }
}

void wd_entities_begin(wd_entities *e) {
    /* Connections that end early would otherwise pile them up. */
    if (e->count > WD_SLOTS) wd_entities_complete(e);
    for (size_t i = e->count; i-- > 0;) {
        wd_components_clear(&e->all[i]->changes);
        e->all[i]->slot = WD_SLOTS;
        if (!e->all[i]->shown) drop(e, i);
    }
    memset((void *)e->slots, 0, sizeof e->slots);
}

void wd_entities_free(wd_entities *e) {
    while (e->count > 0) drop(e, e->count - 1);
    free((void *)e->all);
}

void wd_entities_leave(wd_entities *e, wd_reader *r) {
    size_t slot = (size_t)wd_read_uint(r, WD_SLOTS - 1);
    if (slot == 0 || !e->slots[slot]) {
        wd_fail(r, WD_MALFORMED);
    } else {
        drop(e, wd_entities_search(e, e->slots[slot]->id));
    }
}

static wd_entity *find_or_add(wd_entities *e, wd_reader *r, int64_t id) {
    size_t i = wd_entities_search(e, id);
    if (i < e->count && e->all[i]->id == id) return e->all[i];
    e->all = (wd_entity **)wd_grow(r, (void *)e->all, e->count, &e->capacity, sizeof(wd_entity *));
    wd_entity *one = wd_allocate(r, 1, sizeof *one);
    if (!one) return NULL;
    one->id = id;
    one->slot = WD_SLOTS;
    memmove((void *)(e->all + i + 1), (void *)(e->all + i), (e->count++ - i) * sizeof(wd_entity *));
    e->all[i] = one;
    return one;
}

static void enter(wd_entities *e, wd_reader *r, size_t slot, uint64_t flags, int64_t rate, double shown) {
    int64_t id = wd_read_id(r), parent = wd_read_id(r);
    worldd_vec offset = WD_ZERO;
    if (parent != 0) {
        offset.x = wd_read_int32(r);
        offset.y = wd_read_int32(r);
        offset.z = wd_read_int32(r);
    }
    if (id == 0 || (e->slots[slot] && e->slots[slot]->id != id)) wd_fail(r, WD_MALFORMED);
    wd_entity *one = r->fault ? NULL : find_or_add(e, r, id);
    if (!one) return;
    if (one->slot < WD_SLOTS) e->slots[one->slot] = NULL;
    e->slots[slot] = one;
    one->slot = slot;
    one->parent = parent;
    one->offset = offset;
    one->is_player = flags & IS_PLAYER;
    one->entering = true;
    wd_components_clear(&one->changes);
    if (!(flags & TRACKED)) {
        one->path.count = 0;
        return;
    }
    const wd_track none = {.facing = WD_ZERO};
    int64_t start = wd_time_of((int64_t)wd_read_uint(r, WD_MAX_TICK), rate);
    wd_reader bits = wd_reader_of(wd_read_bytes(r));
    wd_track track = wd_read_sample(&bits, &none, start);
    wd_fail(r, bits.fault);
    wd_path_add(&one->path, r, &track, shown);
}

/* Takes a component in the place of the one with its name. */
static void put(wd_components *c, wd_reader *r, wd_datum datum, bool keep_removal) {
    for (size_t i = 0; i < c->count; i++) {
        if (strcmp(c->all[i].shape->name, datum.shape->name) != 0) continue;
        wd_datum_free(&c->all[i]);
        c->all[i] = c->all[--c->count];
        break;
    }
    c->all = wd_grow(r, c->all, c->count, &c->capacity, sizeof datum);
    if (r->fault || (!datum.data && !keep_removal)) {
        wd_datum_free(&datum);
    } else {
        c->all[c->count++] = datum;
    }
}

static void read_change(wd_entity *one, wd_reader *r, wd_schema *schema) {
    uint64_t code = wd_read_uint(r, UINT64_MAX);
    if (code / 2 >= schema->components.count) wd_fail(r, WD_MALFORMED);
    if (r->fault) return;
    const wd_shape *shape = &schema->components.parts[code / 2];
    wd_datum datum = code & 1 ? wd_datum_removed(schema, shape) : wd_datum_of(r, schema, shape, wd_read_bytes(r));
    if (datum.shape) put(&one->changes, r, datum, true);
}

void wd_entities_read(wd_entities *e, wd_reader *r, wd_schema *schema, int64_t rate, double shown) {
    size_t slot = (size_t)wd_read_uint(r, WD_SLOTS - 1);
    uint64_t flags = wd_read_uint(r, UINT64_MAX);
    if (flags & ENTERS) enter(e, r, slot, flags, rate, shown);
    wd_entity *one = e->slots[slot];
    if (!one) {
        wd_fail(r, WD_MALFORMED);
        return;
    }
    for (uint64_t count = wd_read_uint(r, UINT64_MAX); count > 0 && !r->fault; count--) read_change(one, r, schema);
    if (r->fault || flags & PARTIAL) return;
    if (one->entering) wd_components_clear(&one->components);
    for (size_t i = 0; i < one->changes.count; i++) put(&one->components, r, one->changes.all[i], false);
    one->changes.count = 0;
    one->entering = false;
    one->shown = true;
    one->revision = ++e->revision;
    if (slot == 0) e->self = one->id;
}

int64_t wd_read_start(wd_reader *r, int64_t tick, int64_t rate) {
    return wd_time_of(tick - (int64_t)wd_read_code(r, 1, (uint64_t)tick), rate);
}

void wd_entities_move(wd_entities *e, wd_reader *r, int64_t tick, int64_t rate, double shown) {
    uint64_t count = wd_read_code(r, 0, WD_SLOTS);
    unsigned order = count > 0 ? (unsigned)wd_read_bits(r, 4) : 0;
    for (size_t slot = 0; count > 0 && !r->fault; count--, slot++) {
        slot += (size_t)wd_read_code(r, order, WD_SLOTS);
        wd_entity *one = slot < WD_SLOTS ? e->slots[slot] : NULL;
        if (!one) {
            wd_fail(r, WD_MALFORMED);
            return;
        }
        const wd_track none = {.facing = WD_ZERO};
        bool tracked = one->path.count > 0;
        wd_track track = wd_read_sample(r, tracked ? wd_path_newest(&one->path) : &none, wd_read_start(r, tick, rate));
        if (tracked) wd_path_add(&one->path, r, &track, shown);
    }
}
