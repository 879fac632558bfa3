#include "ground.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT = 11, MAX_CHUNKS = 4 * (2 * KEPT + 1) * (2 * KEPT + 1), MAX_STEP = 500 };
enum { MIN_CELL_SIZE = 250, MAX_CELL_SIZE = 16 * WORLDD_METRE };

static void free_chunk(wd_chunk *c) {
    for (size_t i = 0; c->palette && i < c->palette_count; i++) {
        free(c->palette[i].kind);
        free(c->palette[i].tiles);
    }
    free(c->palette);
}

/* Forgets the chunks from before a revision, and with a centre those that are far from it. */
static void forget(wd_ground *g, int64_t before, const worldd_chunk *centre) {
    size_t kept = 0;
    for (size_t i = 0; i < g->count; i++) {
        worldd_chunk c = g->chunks[i].head;
        bool distant = centre && (llabs((int64_t)c.x - centre->x) > KEPT || llabs((int64_t)c.z - centre->z) > KEPT);
        if (distant || c.revision < before) {
            free_chunk(&g->chunks[i]);
        } else {
            g->chunks[kept++] = g->chunks[i];
        }
    }
    g->count = kept;
    g->revision++;
}

void wd_ground_begin(wd_ground *g, wd_reader *r) {
    int32_t cell_size = (int32_t)wd_read_uint(r, MAX_CELL_SIZE);
    char *name = wd_read_text(r);
    wd_span legend = wd_read_bytes(r);
    if (cell_size < MIN_CELL_SIZE || (legend.size > 0 && wd_json_check(legend).size == 0)) wd_fail(r, WD_MALFORMED);
    uint8_t *text = wd_copy(r, legend);
    if (!text) {
        free(name);
        return;
    }
    if (!g->name || strcmp(name, g->name) != 0) {
        forget(g, INT64_MAX, NULL);
        g->complete = false;
    }
    free(g->name);
    free(g->legend_text);
    g->cell_size = cell_size;
    g->name = name;
    g->legend_text = text;
    g->legend = wd_json_check((wd_span){text, legend.size});
    g->begun = ++g->revision;
}

static worldd_chunk read_place(wd_reader *r) {
    int32_t x = wd_read_int32(r), z = wd_read_int32(r);
    return (worldd_chunk){x, z, 0, 0, {0}};
}

void wd_ground_centre(wd_ground *g, wd_reader *r) {
    worldd_chunk centre = read_place(r);
    if (!r->fault) forget(g, 0, &centre);
}

void wd_ground_complete(wd_ground *g) {
    forget(g, g->begun, NULL);
    g->complete = true;
}

void wd_ground_free(wd_ground *g) {
    forget(g, INT64_MAX, NULL);
    free(g->chunks);
    free(g->name);
    free(g->legend_text);
}

static void read_cell(wd_reader *r, wd_cell *cell) {
    cell->flags = (int32_t)(wd_read_uint(r, UINT64_MAX) & 7);
    cell->height = wd_read_int32(r);
    cell->kind = wd_read_text(r);
    cell->tile_count = (size_t)wd_read_uint(r, r->rest.size);
    if (cell->tile_count > 0) cell->tiles = wd_allocate(r, cell->tile_count, sizeof *cell->tiles);
    for (size_t i = 0; cell->tiles && i < cell->tile_count; i++) {
        cell->tiles[i].layer = (uint32_t)wd_read_uint(r, UINT32_MAX);
        cell->tiles[i].id = (uint32_t)wd_read_uint(r, UINT32_MAX);
    }
}

static void read_cells(wd_reader *r, wd_chunk *c) {
    size_t side = (size_t)wd_read_uint(r, WD_SIDE);
    c->head.side = (int32_t)side;
    c->palette_count = (size_t)wd_read_uint(r, sizeof c->cells);
    if ((side != WD_SIDE && side != WD_COARSE_SIDE) || c->palette_count == 0) wd_fail(r, WD_MALFORMED);
    c->palette = wd_allocate(r, c->palette_count, sizeof *c->palette);
    for (size_t i = 0; !r->fault && i < c->palette_count; i++) read_cell(r, &c->palette[i]);
    for (size_t at = 0; !r->fault && at < side * side;) {
        size_t run = (size_t)wd_read_uint(r, side * side - at);
        memset(c->cells + at, (int)wd_read_uint(r, c->palette_count - 1), run);
        at += run;
    }
}

/* Returns where a chunk is, or would be. */
static size_t search(const wd_ground *g, int32_t x, int32_t z) {
    size_t low = 0;
    for (size_t high = g->count; low < high;) {
        size_t middle = (low + high) / 2;
        const worldd_chunk *c = &g->chunks[middle].head;
        if (c->x < x || (c->x == x && c->z < z)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const wd_chunk *wd_ground_find(const wd_ground *g, int32_t x, int32_t z) {
    size_t i = search(g, x, z);
    return i < g->count && g->chunks[i].head.x == x && g->chunks[i].head.z == z ? &g->chunks[i] : NULL;
}

void wd_ground_chunk(wd_ground *g, wd_reader *r) {
    wd_chunk c = {.head = read_place(r)};
    wd_reader cells = wd_reader_of(wd_read_bytes(r));
    bool bare = cells.rest.size == 0;
    if (!bare) read_cells(&cells, &c);
    wd_fail(r, g->name && g->count < MAX_CHUNKS ? cells.fault : WD_MALFORMED);
    g->chunks = wd_grow(r, g->chunks, g->count, &g->capacity, sizeof c);
    if (r->fault) {
        free_chunk(&c);
        return;
    }
    size_t i = search(g, c.head.x, c.head.z), had = wd_ground_find(g, c.head.x, c.head.z) != NULL;
    if (had) free_chunk(&g->chunks[i]);
    memmove(g->chunks + i + !bare, g->chunks + i + had, (g->count - i - had) * sizeof c);
    g->count = g->count + !bare - had;
    c.head.revision = ++g->revision;
    if (!bare) g->chunks[i] = c;
}

static int32_t floor_divide(int32_t n, int32_t size) { return n / size - (n % size < 0); }

static const wd_cell *cell_in(const wd_ground *g, int32_t column, int32_t row) {
    int32_t x = floor_divide(column, WD_SIDE), z = floor_divide(row, WD_SIDE);
    const wd_chunk *c = wd_ground_find(g, x, z);
    if (!c || c->head.side != WD_SIDE) return NULL;
    return &c->palette[c->cells[(row - z * WD_SIDE) * WD_SIDE + column - x * WD_SIDE]];
}

const wd_cell *wd_ground_cell(const wd_ground *g, worldd_vec point) {
    if (g->count == 0) return NULL;
    return cell_in(g, floor_divide(point.x, g->cell_size), floor_divide(point.z, g->cell_size));
}

static bool is_wall(const wd_cell *cell) { return cell && cell->flags & WORLDD_CELL_WALL; }
static int64_t height_of(const wd_cell *cell) { return cell ? cell->height : 0; }

/* A line's way through the cells along one axis. */
typedef struct {
    int32_t from, to, cell, last;
} course;

/* Returns the share of the line at which it leaves its cell. A border lies between two millimetres. */
static double leaves_at(const course *c, int32_t size) {
    if (c->cell == c->last) return 2;
    return ((double)(c->cell + (c->to > c->from)) * size - 0.5 - c->from) / ((double)c->to - c->from);
}

static int32_t stop_at(const course *c, double share, int32_t size) {
    int32_t at = c->from + (int32_t)(((double)c->to - c->from) * share), low = c->cell * size;
    return WD_MAX(WD_MIN(at, low + size - 1), low);
}

enum { ALONG_X, ALONG_Z, CLEAR };

/* Goes in a straight line as far as a walker can, and returns the axis along which it was stopped. */
static int walk(const wd_ground *g, worldd_vec *at, int32_t to_x, int32_t to_z) {
    int32_t size = g->cell_size;
    course x = {at->x, to_x, floor_divide(at->x, size), floor_divide(to_x, size)};
    course z = {at->z, to_z, floor_divide(at->z, size), floor_divide(to_z, size)};
    while (x.cell != x.last || z.cell != z.last) {
        course *c = leaves_at(&x, size) <= leaves_at(&z, size) ? &x : &z;
        double share = leaves_at(c, size);
        at->x = stop_at(&x, share, size);
        at->z = stop_at(&z, share, size);
        const wd_cell *left = cell_in(g, x.cell, z.cell);
        c->cell += c->to > c->from ? 1 : -1;
        const wd_cell *entered = cell_in(g, x.cell, z.cell);
        if (is_wall(entered) || (!is_wall(left) && height_of(entered) - height_of(left) > MAX_STEP)) {
            return c == &x ? ALONG_X : ALONG_Z;
        }
    }
    at->x = to_x;
    at->z = to_z;
    return CLEAR;
}

worldd_vec wd_ground_slide(const wd_ground *g, worldd_vec from, worldd_vec to) {
    if (g->count == 0 || wd_length(wd_subtract(to, from)) > WD_SIDE * g->cell_size) return to;
    worldd_vec at = from;
    int stopped = walk(g, &at, to.x, to.z);
    if (stopped != CLEAR) walk(g, &at, stopped == ALONG_X ? at.x : to.x, stopped == ALONG_Z ? at.z : to.z);
    const wd_cell *under = wd_ground_cell(g, at);
    if (!is_wall(under)) at.y = (int32_t)height_of(under);
    return at;
}
