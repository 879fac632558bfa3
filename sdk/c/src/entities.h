/* The entities that a player has been told of. */
#ifndef WD_ENTITIES_H
#define WD_ENTITIES_H

#include "drawing.h"
#include "schema.h"

enum { WD_SLOTS = 1024 };

typedef struct {
    wd_datum *all;
    size_t count, capacity;
} wd_components;

/* Frees the components, and keeps their array. */
void wd_components_clear(wd_components *c);

typedef struct {
    int64_t id, parent, revision;
    worldd_vec offset;
    size_t slot; /* WD_SLOTS while only an earlier connection has told of it */
    bool is_player, shown, entering;
    wd_path path; /* has no track unless it is in sight */
    /* Changes wait for a message that is not partial. One with no data is a removal. */
    wd_components components, changes;
} wd_entity;

typedef struct {
    wd_entity **all; /* by id */
    size_t count, capacity;
    wd_entity *slots[WD_SLOTS];
    int64_t self, revision;
} wd_entities;

/* Begins a connection. What an earlier one has shown stays until this one has replaced it, so nothing blinks. */
void wd_entities_begin(wd_entities *e);
void wd_entities_read(wd_entities *e, wd_reader *r, wd_schema *schema, int64_t rate, double shown);
void wd_entities_leave(wd_entities *e, wd_reader *r);
void wd_entities_complete(wd_entities *e);
/* Reads the tracks of a state. */
void wd_entities_move(wd_entities *e, wd_reader *r, int64_t tick, int64_t rate, double shown);
void wd_entities_free(wd_entities *e);

/* Returns where an entity is among all, or would be. */
size_t wd_entities_search(const wd_entities *e, int64_t id);
/* Returns one that is shown, or null. */
const wd_entity *wd_entities_find(const wd_entities *e, int64_t id);
/* Returns the time at which a motion of a state begins. */
int64_t wd_read_start(wd_reader *r, int64_t tick, int64_t rate);

#endif
