/* What a game reads between polls. Nothing here allocates. */
#include <string.h>

#include "player.h"

enum { MAX_ANCESTORS = 8 };

static int32_t state_of(const worldd_player *p) {
    if (p->ended) return WORLDD_STATE_ENDED;
    if (p->connection.joined) return WORLDD_STATE_PLAYING;
    return p->joins > 0 ? WORLDD_STATE_RECONNECTING : WORLDD_STATE_CONNECTING;
}

worldd_result worldd_get_status(const worldd_player *player, worldd_status *status) {
    worldd_result failure = wd_admit(player, status);
    if (failure) return failure;
    *status = (worldd_status){
        .state = state_of(player),
        .reconnects = (int32_t)WD_MAX(player->joins - 1, 0),
        .account = wd_or_empty(player->account),
        .character = wd_or_empty(player->character),
        .zone = wd_or_empty(player->zone),
        .node = player->node,
        .entity = player->entity,
        .tick = player->tick,
        .tick_rate = player->prediction.rate,
        .clock = player->clocks.known ? wd_server_time(&player->clocks, player->now) : 0,
        .round_trip = player->connection.link.round_trip,
        .holdings = player->holdings.revision,
        .missed_notices = player->missed_notices,
        .bytes_in = player->bytes_in,
        .bytes_out = player->bytes_out,
        .error = wd_error_of(&player->reason),
    };
    return WORLDD_OK;
}

static bool has_place(const worldd_player *p, const wd_entity *e) {
    return e->id == p->entities.self || e->path.count > 0;
}

static wd_pose pose_of(const worldd_player *p, const wd_entity *e) {
    if (e->id == p->entities.self) return wd_predict_at(&p->prediction, wd_own_time(&p->clocks, p->now));
    if (e->path.count > 0) return wd_path_at(&e->path, wd_others_time(&p->clocks, p->now));
    return (wd_pose){WD_ZERO, WD_ZERO, WD_ZERO};
}

static worldd_entity show(const worldd_player *p, const wd_entity *e) {
    wd_pose pose = pose_of(p, e);
    worldd_entity shown = {.id = e->id, .parent = e->parent, .revision = e->revision, .facing = pose.facing};
    if (e->is_player) shown.flags |= WORLDD_ENTITY_PLAYER;
    if (e->id == p->entities.self) {
        shown.flags |= WORLDD_ENTITY_SELF;
        shown.motion = p->prediction.body.track.motion;
    } else if (e->path.count > 0) {
        shown.motion = wd_path_newest(&e->path)->motion;
    } else {
        shown.flags |= WORLDD_ENTITY_AWAY;
    }
    /* A child is drawn on its parent, so that the two never part. */
    const wd_entity *root = e;
    worldd_vec offset = WD_ZERO;
    for (int i = 0; i < MAX_ANCESTORS && root->parent != 0; i++) {
        const wd_entity *parent = wd_entities_find(&p->entities, root->parent);
        if (!parent || !has_place(p, parent)) break;
        offset = wd_add(offset, root->offset);
        root = parent;
    }
    if (root != e) pose = pose_of(p, root);
    shown.position = wd_add(pose.position, offset);
    shown.velocity = pose.velocity;
    return shown;
}

static worldd_result admit_list(const worldd_player *p, const void *array, size_t capacity, const size_t *count) {
    return wd_admit(p, count && (array || capacity == 0));
}

static worldd_result end_list(size_t found, size_t capacity, size_t *count) {
    *count = found;
    return found > capacity ? WORLDD_NO_ROOM : WORLDD_OK;
}

worldd_result worldd_entities(const worldd_player *player, worldd_entity *entities, size_t capacity, size_t *count) {
    worldd_result failure = admit_list(player, entities, capacity, count);
    size_t found = 0;
    if (failure) return failure;
    for (size_t i = 0; i < player->entities.count; i++) {
        const wd_entity *e = player->entities.all[i];
        if (e->shown && found < capacity) entities[found] = show(player, e);
        found += e->shown;
    }
    return end_list(found, capacity, count);
}

static worldd_result find(const worldd_player *p, int64_t id, bool has_pointers, const wd_entity **e) {
    worldd_result failure = wd_admit(p, has_pointers);
    if (failure) return failure;
    *e = wd_entities_find(&p->entities, id != 0 ? id : p->entities.self);
    if (*e) return WORLDD_OK;
    return id == 0 ? WORLDD_NOT_READY : WORLDD_NOT_FOUND;
}

worldd_result worldd_get_entity(const worldd_player *player, int64_t id, worldd_entity *entity) {
    const wd_entity *e;
    worldd_result failure = find(player, id, entity, &e);
    if (!failure) *entity = show(player, e);
    return failure;
}

worldd_result worldd_component(const worldd_player *player, int64_t id, const char *name, worldd_value *value) {
    const wd_entity *e;
    worldd_result failure = find(player, id, name && value, &e);
    if (failure) return failure;
    for (size_t i = 0; i < e->components.count; i++) {
        if (strcmp(e->components.all[i].shape->name, name) != 0) continue;
        *value = wd_datum_value(player, &e->components.all[i]);
        return WORLDD_OK;
    }
    return WORLDD_NOT_FOUND;
}

worldd_result worldd_component_at(const worldd_player *player, int64_t id, size_t index, const char **name,
                                  worldd_value *value) {
    const wd_entity *e;
    worldd_result failure = find(player, id, name && value, &e);
    if (failure) return failure;
    if (index >= e->components.count) return WORLDD_NOT_FOUND;
    *name = e->components.all[index].shape->name;
    *value = wd_datum_value(player, &e->components.all[index]);
    return WORLDD_OK;
}

static int32_t type_of(const wd_holding *row) {
    if (row->item != 0) return WORLDD_HOLDING_ITEM;
    return *row->currency ? WORLDD_HOLDING_BALANCE : WORLDD_HOLDING_CONTAINER;
}

worldd_result worldd_holdings(const worldd_player *player, worldd_holding *holdings, size_t capacity, size_t *count) {
    worldd_result failure = admit_list(player, holdings, capacity, count);
    if (failure) return failure;
    for (size_t i = 0; i < WD_MIN(player->holdings.shown, capacity); i++) {
        const wd_holding *row = &player->holdings.rows[i];
        holdings[i] = (worldd_holding){type_of(row),
                                       row->container,
                                       row->kind ? row->kind : row->currency,
                                       wd_or_empty(row->slot),
                                       row->amount,
                                       row->item,
                                       row->version,
                                       wd_json_value(player, row->attrs),
                                       {0}};
    }
    return end_list(player->holdings.shown, capacity, count);
}

worldd_result worldd_balance(const worldd_player *player, const char *container, const char *currency,
                             int64_t *amount) {
    worldd_result failure = wd_admit(player, currency && amount);
    if (failure) return failure;
    if (player->holdings.revision == 0) return WORLDD_NOT_READY;
    *amount = 0;
    for (size_t i = 0; i < player->holdings.shown; i++) {
        const wd_holding *row = &player->holdings.rows[i];
        if (type_of(row) == WORLDD_HOLDING_BALANCE && strcmp(row->currency, currency) == 0 &&
            strcmp(row->container, wd_or_empty(container)) == 0) {
            *amount = row->amount;
        }
    }
    return WORLDD_OK;
}

worldd_result worldd_get_ground(const worldd_player *player, worldd_ground *ground) {
    worldd_result failure = wd_admit(player, ground);
    if (failure) return failure;
    const wd_ground *g = &player->ground;
    *ground = (worldd_ground){
        g->name ? g->cell_size : WORLDD_METRE, g->complete, g->revision, wd_json_value(player, g->legend), {0}};
    return WORLDD_OK;
}

worldd_result worldd_chunks(const worldd_player *player, worldd_chunk *chunks, size_t capacity, size_t *count) {
    worldd_result failure = admit_list(player, chunks, capacity, count);
    if (failure) return failure;
    for (size_t i = 0; i < WD_MIN(player->ground.count, capacity); i++) chunks[i] = player->ground.chunks[i].head;
    return end_list(player->ground.count, capacity, count);
}

static worldd_cell show_cell(const wd_cell *c) {
    return (worldd_cell){c->kind, c->height, c->flags, c->tiles, c->tile_count, {0}};
}

worldd_result worldd_cells(const worldd_player *player, int32_t x, int32_t z, worldd_cell *cells, size_t capacity,
                           size_t *count) {
    worldd_result failure = admit_list(player, cells, capacity, count);
    if (failure) return failure;
    const wd_chunk *c = wd_ground_find(&player->ground, x, z);
    if (!c) return WORLDD_NOT_FOUND;
    size_t found = (size_t)c->head.side * (size_t)c->head.side;
    for (size_t i = 0; i < WD_MIN(found, capacity); i++) cells[i] = show_cell(&c->palette[c->cells[i]]);
    return end_list(found, capacity, count);
}

worldd_result worldd_cell_at(const worldd_player *player, const worldd_vec *point, worldd_cell *cell) {
    worldd_result failure = wd_admit(player, point && cell);
    if (failure) return failure;
    const wd_cell *found = wd_ground_cell(&player->ground, *point);
    if (found) *cell = show_cell(found);
    return found ? WORLDD_OK : WORLDD_NOT_FOUND;
}
