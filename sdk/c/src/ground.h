/* The chunks that a player has. */
#ifndef WD_GROUND_H
#define WD_GROUND_H

#include "json.h"
#include "motion.h"

enum { WD_SIDE = 16, WD_COARSE_SIDE = 4 };

typedef struct {
    char *kind;
    int32_t height, flags;
    worldd_tile *tiles;
    size_t tile_count;
} wd_cell;

typedef struct {
    worldd_chunk head;
    wd_cell *palette;
    size_t palette_count;
    uint8_t cells[WD_SIDE * WD_SIDE]; /* indexes in the palette */
} wd_chunk;

typedef struct {
    int32_t cell_size;
    char *name;
    uint8_t *legend_text;
    wd_span legend;
    wd_chunk *chunks; /* by x and then z */
    size_t count, capacity;
    int64_t revision, begun; /* now, and when this connection began on the ground */
    bool complete;
} wd_ground;

void wd_ground_begin(wd_ground *g, wd_reader *r);
void wd_ground_centre(wd_ground *g, wd_reader *r);
void wd_ground_chunk(wd_ground *g, wd_reader *r);
void wd_ground_complete(wd_ground *g);
void wd_ground_free(wd_ground *g);

const wd_chunk *wd_ground_find(const wd_ground *g, int32_t x, int32_t z);
/* Returns the cell that has a point, or null unless its chunk is here in full. */
const wd_cell *wd_ground_cell(const wd_ground *g, worldd_vec point);
/* Returns where a walker gets to: along the ground, and along a wall that is in the way. */
worldd_vec wd_ground_slide(const wd_ground *g, worldd_vec from, worldd_vec to);

#endif
