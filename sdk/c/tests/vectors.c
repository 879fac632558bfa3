/* The golden vectors, which every SDK passes. What the client shows is spelt as they spell it. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "player.h"
#include "rig.h"

static char spelt[1 << 16];
static size_t length;

/* A comma may follow the last element, and is taken back. */
__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
    va_list args;
    if (length > 0 && spelt[length - 1] == ',' && (*format == ']' || *format == '}')) length--;
    va_start(args, format);
    length += (size_t)vsnprintf(spelt + length, sizeof spelt - length, format, args);
    va_end(args);
    CHECK(length < sizeof spelt);
}

static void compare(wd_span want) {
    if (spelt[length - 1] == ',') spelt[length - 1] = '\0';
    check_json(spelt, want, true);
    length = 0;
}

static void put_text(const char *name, const char *text) {
    char quoted[500];
    OK(worldd_quote(text, quoted, sizeof quoted, NULL));
    put("\"%s\":%s,", name, quoted);
}

static const char *json_of(const worldd_player *p, const worldd_value *value) {
    static char json[500];
    OK(worldd_value_json(p, value, NULL, json, sizeof json, NULL));
    return json;
}

static void put_flag(const char *name, int flag) { put("\"%s\":%s,", name, flag ? "true" : "false"); }
static void put_number(const char *name, int64_t n) { put("\"%s\":%" PRId64 ",", name, n); }
static void put_wide(const char *name, int64_t n) { put("\"%s\":\"%" PRId64 "\",", name, n); }
static void put_vec(const char *name, worldd_vec v) { put("\"%s\":[%d,%d,%d],", name, v.x, v.y, v.z); }

static void put_track(const wd_track *track) {
    const worldd_motion *m = &track->motion;
    put("{\"motion\":{");
    put_vec("position", m->position);
    put_vec("velocity", m->velocity);
    put_vec("acceleration", m->acceleration);
    put("\"ramp\":%d,\"for\":%d,\"start\":%" PRId64 "},", m->ramp, m->duration, m->start);
    put_vec("facing", track->facing);
    put("},");
}

static worldd_vec vec_in(wd_span object, const char *name) {
    wd_span list = wd_json_member(object, name), part;
    int64_t n[3];
    for (int i = 0; i < 3; i++) CHECK(next_of(&list, &part) && wd_json_int(part, &n[i]));
    return (worldd_vec){(int32_t)n[0], (int32_t)n[1], (int32_t)n[2]};
}

static worldd_motion motion_in(wd_span object) {
    wd_span m = wd_json_member(object, "motion");
    return (worldd_motion){vec_in(m, "position"),         vec_in(m, "velocity"),        vec_in(m, "acceleration"),
                           (int32_t)number_in(m, "ramp"), (int32_t)number_in(m, "for"), number_in(m, "start")};
}

static void code(wd_span vector) {
    wd_reader r = wd_reader_of(bytes_in(vector, "hex"));
    EQUAL(wd_read_code(&r, (unsigned)number_in(vector, "order"), UINT64_MAX), number_in(vector, "value"));
    CHECK(!r.fault);
    EQUAL(r.bit, number_in(vector, "bits") % 8);
}

static void motion(wd_span vector) {
    worldd_motion m = motion_in(vector);
    for (wd_span all = wd_json_member(vector, "at"), at; next_of(&all, &at);) {
        worldd_vec position, velocity;
        OK(worldd_motion_at(&m, number_in(at, "time"), &position, &velocity));
        CHECK(wd_equal(position, vec_in(at, "position")) && wd_equal(velocity, vec_in(at, "velocity")));
    }
}

static void sample(wd_span vector) {
    wd_span before = wd_json_member(vector, "baseline");
    wd_track baseline = {motion_in(before), vec_in(before, "facing")};
    wd_reader r = wd_reader_of(bytes_in(vector, "hex"));
    wd_track track = wd_read_sample(&r, &baseline, number_in(vector, "start"));
    CHECK(!r.fault);
    put_track(&track);
    compare(wd_json_member(vector, "track"));
}

static void put_body(const wd_body *body) {
    put("\"body\":{\"track\":");
    put_track(&body->track);
    put_vec("steer", body->steer);
    put_number("speed", body->speed);
    put_number("acceleration", body->acceleration);
    put_number("input", body->input);
    put_flag("flying", body->flying);
    put("},");
}

static void put_entities(const worldd_player *p) {
    worldd_entity all[8];
    size_t count;
    OK(worldd_entities(p, all, 8, &count));
    put("\"entities\":[");
    for (const worldd_entity *e = all; e < all + count; e++) {
        const char *name;
        worldd_value value;
        put("{\"components\":{");
        for (size_t i = 0; worldd_component_at(p, e->id, i, &name, &value) == WORLDD_OK; i++) {
            put("\"%s\":%s,", name, json_of(p, &value));
        }
        put("},");
        put_wide("id", e->id);
        put_wide("parent", e->parent);
        put_flag("player", e->flags & WORLDD_ENTITY_PLAYER);
        if (!(e->flags & (WORLDD_ENTITY_SELF | WORLDD_ENTITY_AWAY))) {
            put("\"track\":");
            put_track(&(wd_track){e->motion, wd_path_newest(&wd_entities_find(&p->entities, e->id)->path)->facing});
        }
        put("},");
    }
    put("],");
}

static void put_holdings(const worldd_player *p) {
    worldd_holding all[8];
    size_t count;
    OK(worldd_holdings(p, all, 8, &count));
    put("\"holdings\":[");
    for (const worldd_holding *h = all; h < all + count; h++) {
        bool item = h->type == WORLDD_HOLDING_ITEM;
        put("{");
        put_text("container", h->container);
        put_text("currency", item ? "" : h->name);
        put_text("kind", item ? h->name : "");
        put_text("slot", h->slot);
        put_text("attrs", item ? json_of(p, &h->attrs) : "");
        put_wide("amount", h->amount);
        put_wide("item", h->item);
        put_wide("version", h->version);
        put("},");
    }
    put("],");
}

static void put_cell(const worldd_cell *c) {
    put_text("kind", c->kind);
    put_number("height", c->height);
    put_flag("wall", c->flags & WORLDD_CELL_WALL);
    put_flag("edited", c->flags & WORLDD_CELL_EDITED);
    put_flag("built", c->flags & WORLDD_CELL_BUILT);
    put("\"tiles\":[");
    for (size_t i = 0; i < c->tile_count; i++) put("{\"layer\":%u,\"id\":%u},", c->tiles[i].layer, c->tiles[i].id);
    put("]},");
}

static void put_chunks(const worldd_player *p) {
    worldd_chunk all[8];
    worldd_cell cells[256];
    size_t count, cell_count;
    OK(worldd_chunks(p, all, 8, &count));
    put("\"chunks\":[");
    for (const worldd_chunk *c = all; c < all + count; c++) {
        OK(worldd_cells(p, c->x, c->z, cells, 256, &cell_count));
        put("{\"x\":%d,\"z\":%d,\"count\":%zu,\"cells\":{", c->x, c->z, cell_count);
        for (size_t i = 0; i < cell_count; i++) {
            if (i > 0 && cells[i].kind == cells[i - 1].kind) continue; /* one entry of the palette */
            put("\"%zu\":{", i);
            put_cell(&cells[i]);
        }
        put("}},");
    }
    put("],");
}

static void put_events(worldd_player *p, int64_t missed) {
    char answer[600];
    put("\"events\":[");
    for (worldd_event e; worldd_next_event(p, &e) == WORLDD_OK;) {
        if (e.type == WORLDD_EVENT_NOTICE) {
            put("{\"notice\":\"%s\",\"value\":%s},", e.name, json_of(p, &e.value));
            if (missed > 0) put("{\"missed\":%" PRId64 "},", missed);
        } else if (e.type == WORLDD_EVENT_ANSWER) {
            (void)snprintf(answer, sizeof answer, "{\"value\":%s}", json_of(p, &e.value));
            put("{\"answer\":%" PRId64 ",", e.number);
            put_text("json", answer);
            put("},");
        } else if (e.type == WORLDD_EVENT_DEPLOYED) {
            put("{\"deployment\":{");
            put_flag("schema", (e.number & WORLDD_CHANGED_SCHEMA) != 0);
            put_flag("map", (e.number & WORLDD_CHANGED_MAP) != 0);
            put("}},");
        } else if (e.type == WORLDD_EVENT_ENDED) {
            put("{\"closed\":\"%s\",\"message\":\"%s\",\"retry\":false},", e.error.code, e.error.message);
        }
    }
    put("],");
}

static void from_node(rig *r, wd_span step) {
    worldd_status before, after;
    OK(worldd_get_status(r->player, &before));
    rig_poll(r, bytes_in(step, "packet"));
    OK(worldd_get_status(r->player, &after));
    put("{");
    put_number("tick", after.tick);
    put_text("zone", after.zone);
    if (r->player->prediction.has_body) put_body(&r->player->prediction.body);
    put_entities(r->player);
    put_holdings(r->player);
    put_chunks(r->player);
    put_events(r->player, after.missed_notices - before.missed_notices);
    put("}");
    compare(wd_json_member(step, "then"));
}

static void from_client(rig *r, rig *twin, wd_span step) {
    const char *what = text_in(step, "what");
    if (strncmp(what, "a command", 9) == 0) {
        OK(worldd_call(r->player, "buy", "{\"Kind\":\"sword\"}", NULL));
        OK(rig_poll(r, NOTHING));
        OK(worldd_target(r->player, (int64_t)1 << 60));
    }
    if (strcmp(what, "the logout") == 0) OK(worldd_log_out(r->player));
    OK(rig_poll(r, NOTHING));
    if (wd_json_member(step, "plaintext").size == 0) {
        CHECK(wd_span_equal((wd_span){r->sent, r->sent_size}, bytes_in(step, "packet")));
        return;
    }
    rig_hear(twin, bytes_in(step, "plaintext"));
    CHECK(wd_span_equal((wd_span){r->stream, r->stream_size}, (wd_span){twin->stream, twin->stream_size}));
}

static void session(void) {
    static rig r, twin;
    rig_open(&r);
    for (wd_span steps = golden("steps"), step; next_of(&steps, &step);) {
        r.time = (double)number_in(step, "time");
        if (strcmp(text_in(step, "from"), "node") == 0) {
            from_node(&r, step);
        } else {
            from_client(&r, &twin, step);
        }
    }
    EQUAL(worldd_poll(r.player), WORLDD_ENDED);
    rig_close(&r);
}

static worldd_vec position_of(const rig *r, int64_t id) {
    worldd_entity entity;
    OK(worldd_get_entity(r->player, id, &entity));
    return entity.position;
}

static void change_rate(rig *r, wd_span step) {
    worldd_vec self = position_of(r, 7), wolf = position_of(r, 8);
    from_node(r, step);
    CHECK(wd_equal(self, position_of(r, 7)) && wd_equal(wolf, position_of(r, 8)));
}

static void deployments(void) {
    static rig r;
    worldd_status status;
    rig_open(&r);
    for (wd_span steps = golden("deployment_steps"), step; next_of(&steps, &step);) {
        r.time = (double)number_in(step, "time");
        if (strcmp(text_in(step, "from"), "client") == 0) {
            OK(rig_poll(&r, NOTHING));
        } else if (strncmp(text_in(step, "what"), "a new tick rate", 15) == 0) {
            change_rate(&r, step);
        } else {
            from_node(&r, step);
        }
    }
    OK(worldd_get_status(r.player, &status));
    EQUAL(status.tick_rate, 10);

    rig_say(&r, BYTES("\x15\x03\x02\xff\x7f"), NOTHING); /* a copy from beyond the last schema */
    SAME(rig_event(&r, WORLDD_EVENT_ENDED).error.code, "protocol_error");
    rig_close(&r);
}

static void each(const char *name, void (*test)(wd_span)) {
    size_t count = 0;
    for (wd_span all = golden(name), vector; next_of(&all, &vector); count++) test(vector);
    CHECK(count > 0);
}

int main(void) {
    each("codes", code);
    each("motions", motion);
    each("samples", sample);
    session();
    deployments();
    return 0;
}
