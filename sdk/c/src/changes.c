#include "changes.h"

#include <stdlib.h>
#include <string.h>

#include "player.h"

void wd_reported_begin_poll(wd_reported *reported) {
    reported->present = 0;
    wd_components_clear(&reported->removed);
}

static void free_components(wd_components *c) {
    wd_components_clear(c);
    free(c->all);
}

void wd_reported_free(wd_reported *reported) {
    for (size_t i = 0; i < reported->count; i++) free_components(&reported->all[i].components);
    free(reported->all);
    free_components(&reported->removed);
}

/* Returns where an entity is, or would be. */
static size_t search(const wd_reported *reported, int64_t id) {
    size_t low = 0;
    for (size_t high = reported->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (reported->all[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static const wd_datum *find_component(const wd_components *c, const char *name) {
    for (size_t i = 0; i < c->count; i++) {
        if (strcmp(c->all[i].shape->name, name) == 0) return &c->all[i];
    }
    return NULL;
}

/* Adds a copy of a component. It adds nothing if there is no memory. */
static void add_copy(wd_components *c, wd_reader *r, const wd_datum *datum) {
    c->all = wd_grow(r, c->all, c->count, &c->capacity, sizeof *datum);
    wd_datum copy = wd_datum_copy(r, datum);
    if (!r->fault) c->all[c->count++] = copy;
}

/* Takes a component out, and keeps the order of the others. */
static wd_datum take_out(wd_components *c, size_t i) {
    wd_datum datum = c->all[i];
    c->count--;
    memmove(c->all + i, c->all + i + 1, (c->count - i) * sizeof datum);
    return datum;
}

static worldd_entity_event event_of(const worldd_player *p, int32_t type, int64_t id) {
    return (worldd_entity_event){type, id, "", wd_json_value(p, wd_span_of("")), {0}};
}

/* Each function below returns WORLDD_NOT_FOUND if it has nothing to report. */

static worldd_result report_leaving(worldd_player *p, worldd_entity_event *event) {
    wd_reported *reported = &p->reported;
    for (; reported->present < reported->count; reported->present++) {
        wd_reported_entity *old = &reported->all[reported->present];
        if (!reported->is_final && wd_entities_find(&p->entities, old->id)) continue;
        *event = event_of(p, WORLDD_ENTITY_EVENT_LEFT, old->id);
        free_components(&old->components);
        reported->count--;
        memmove(old, old + 1, (reported->count - reported->present) * sizeof *old);
        return WORLDD_OK;
    }
    return WORLDD_NOT_FOUND;
}

static worldd_result report_entering(worldd_player *p, const wd_entity *e, size_t place, worldd_entity_event *event) {
    wd_reported *reported = &p->reported;
    wd_reader r = wd_reader_of(wd_span_of(""));
    wd_reported_entity added = {.id = e->id, .revision = e->revision};
    reported->all = wd_grow(&r, reported->all, reported->count, &reported->capacity, sizeof added);
    for (size_t i = 0; i < e->components.count; i++) add_copy(&added.components, &r, &e->components.all[i]);
    if (r.fault) {
        free_components(&added.components);
        return WORLDD_NO_MEMORY;
    }
    memmove(reported->all + place + 1, reported->all + place, (reported->count - place) * sizeof added);
    reported->all[place] = added;
    reported->count++;
    reported->present++;
    *event = event_of(p, WORLDD_ENTITY_EVENT_ENTERED, e->id);
    return WORLDD_OK;
}

static worldd_result report_set(worldd_player *p, wd_reported_entity *old, const wd_datum *datum,
                                worldd_entity_event *event) {
    wd_reader r = wd_reader_of(wd_span_of(""));
    add_copy(&old->components, &r, datum);
    if (r.fault) return WORLDD_NO_MEMORY;
    size_t first = (size_t)(find_component(&old->components, datum->shape->name) - old->components.all);
    if (first + 1 < old->components.count) {
        wd_datum replaced = take_out(&old->components, first);
        wd_datum_free(&replaced);
    }
    *event = event_of(p, WORLDD_ENTITY_EVENT_SET, old->id);
    event->name = datum->shape->name;
    event->value = wd_datum_value(p, datum);
    return WORLDD_OK;
}

static worldd_result report_removal(worldd_player *p, wd_reported_entity *old, size_t i, worldd_entity_event *event) {
    wd_components *removed = &p->reported.removed;
    wd_reader r = wd_reader_of(wd_span_of(""));
    removed->all = wd_grow(&r, removed->all, removed->count, &removed->capacity, sizeof *removed->all);
    if (r.fault) return WORLDD_NO_MEMORY;
    wd_datum datum = take_out(&old->components, i);
    removed->all[removed->count++] = datum;
    *event = event_of(p, WORLDD_ENTITY_EVENT_REMOVED, old->id);
    event->name = datum.shape->name;
    return WORLDD_OK;
}

/* Reports the entity's entering, or one of its components that differs. */
static worldd_result report_entity(worldd_player *p, const wd_entity *e, worldd_entity_event *event) {
    if (!e->shown) return WORLDD_NOT_FOUND;
    size_t place = search(&p->reported, e->id);
    if (place == p->reported.count || p->reported.all[place].id != e->id) return report_entering(p, e, place, event);
    wd_reported_entity *old = &p->reported.all[place];
    if (old->revision == e->revision) return WORLDD_NOT_FOUND;
    for (size_t i = 0; i < e->components.count; i++) {
        const wd_datum *datum = &e->components.all[i];
        if (!find_component(&old->components, datum->shape->name)) return report_set(p, old, datum, event);
    }
    for (size_t i = 0; i < old->components.count; i++) {
        const wd_datum *datum = find_component(&e->components, old->components.all[i].shape->name);
        if (!datum) return report_removal(p, old, i, event);
        if (!wd_datum_equal(datum, &old->components.all[i])) return report_set(p, old, datum, event);
    }
    old->revision = e->revision;
    return WORLDD_NOT_FOUND;
}

/* Gives a turn to each entity that has not had one in this round, until one has an event. */
static worldd_result continue_round(worldd_player *p, worldd_entity_event *event) {
    wd_reported *reported = &p->reported;
    const wd_entities *entities = &p->entities;
    for (size_t i = wd_entities_search(entities, reported->last_turn); i < entities->count; i++) {
        const wd_entity *e = entities->all[i];
        if (e->id > reported->round_end) break;
        worldd_result result = e->id == reported->last_turn ? WORLDD_NOT_FOUND : report_entity(p, e, event);
        if (result == WORLDD_OK) reported->last_turn = e->id;
        if (result != WORLDD_NOT_FOUND) return result;
    }
    reported->round_end = 0;
    return WORLDD_NOT_FOUND;
}

static worldd_result report_change(worldd_player *p, worldd_entity_event *event) {
    worldd_result result = continue_round(p, event);
    if (result != WORLDD_NOT_FOUND || p->entities.count == 0) return result;
    p->reported.last_turn = 0;
    p->reported.round_end = p->entities.all[p->entities.count - 1]->id;
    return continue_round(p, event);
}

worldd_result worldd_next_entity_event(worldd_player *player, worldd_entity_event *event) {
    worldd_result result = wd_admit(player, event);
    if (result) return result;
    result = report_leaving(player, event);
    if (result != WORLDD_NOT_FOUND || player->reported.is_final) return result;
    result = report_change(player, event);
    if (result != WORLDD_NOT_FOUND || !player->ended) return result;
    player->reported.is_final = true;
    player->reported.present = 0;
    return report_leaving(player, event);
}
