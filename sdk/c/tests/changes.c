/* Entity events through reused slots, reconnections, slow readers and the end of a session. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "rig.h"

/* The vectors' schema has health, an integer, at index 0. These messages are about entities that have no place. */
#define ENTER(slot, id, health) BYTES("\x04" slot "\x01" id "\x00\x01\x00\x01" health)
#define SET(slot, health) BYTES("\x04" slot "\x00\x01\x00\x01" health)
#define REMOVE(slot) BYTES("\x04" slot "\x00\x01\x01")
#define LEAVE(slot) BYTES("\x05" slot)
#define VIEW_COMPLETE BYTES("\x06")
#define WELCOME BYTES("\x02\x01\x07\x14\x01z\x04main")
#define SAY(r, message) OK(rig_say(r, message, NOTHING))
#define ALL 1000

/* Takes up to so many events, and spells them with the last two digits of each id. */
static const char *take(rig *r, int most) {
    static char text[4096];
    size_t size = 0;
    worldd_entity_event e;
    text[0] = text[1] = '\0';
    for (int i = 0; i < most && worldd_next_entity_event(r->player, &e) == WORLDD_OK; i++) {
        char json[256] = "";
        worldd_entity entity;
        if (e.type != WORLDD_ENTITY_EVENT_LEFT) OK(worldd_get_entity(r->player, e.entity, &entity));
        if (e.type == WORLDD_ENTITY_EVENT_SET)
            OK(worldd_value_json(r->player, &e.value, NULL, json, sizeof json, NULL));
        size += (size_t)snprintf(text + size, sizeof text - size, " %c%" PRId64 "%s%s", "?+-=!"[e.type], e.entity % 100,
                                 e.name, json);
        CHECK(size < sizeof text);
    }
    return text + 1;
}

static void join(rig *r) {
    rig_join(r);
    SAME(take(r, ALL), "+7 +8 +76");
}

static void reconnect(rig *r) {
    rig_wait(r, 3010);
    rig_relink(r);
}

static void the_vectors_session(rig *r) {
    static const char *const want[] = {"+7", "+8 +76", "+9", "-8 !76health", "-7 -9 -76"};
    size_t seen = 0;
    OK(worldd_call(r->player, "buy", "{\"Kind\":\"sword\"}", NULL));
    OK(worldd_target(r->player, (int64_t)1 << 60));
    for (size_t i = 0; rig_packet(i).size > 0; i++) {
        if (rig_packet(i + 1).size == 0) OK(worldd_log_out(r->player));
        rig_wait(r, 50);
        rig_poll(r, rig_packet(i));
        const char *events = take(r, ALL);
        if (!*events) continue;
        CHECK(seen < 5);
        SAME(events, want[seen++]);
    }
    EQUAL(seen, 5);
    EQUAL(worldd_poll(r->player), WORLDD_ENDED);
    SAME(take(r, ALL), "");
}

static void unread_changes_coalesce(rig *r) {
    join(r);
    for (int i = 0; i < 100; i++) {
        SAY(r, ENTER("\x03", "\x14", "\x02"));
        SAY(r, LEAVE("\x03"));
        SAY(r, REMOVE("\x02"));
        SAY(r, SET("\x02", "\x02"));
        SAY(r, SET("\x00", "\x04"));
        SAY(r, SET("\x00", "\x06"));
    }
    SAME(take(r, ALL), "=7health3");
    SAY(r, LEAVE("\x02"));
    SAY(r, ENTER("\x02", "\x05", "\x02"));
    SAME(take(r, ALL), "-8 +5");
}

static void a_reconnection_reports_what_differs(rig *r) {
    join(r);
    SAY(r, ENTER("\x03", "\x14", "\x02"));
    SAME(take(r, ALL), "+20");
    reconnect(r);
    SAY(r, WELCOME);
    SAY(r, ENTER("\x01", "\x08", "\x02"));
    SAY(r, BYTES("\x04\x02\x03\x14\x00\x00")); /* entity 20 enters, and its components are still to come */
    SAME(take(r, ALL), "");
    SAY(r, VIEW_COMPLETE);
    SAME(take(r, ALL), "-76");
    SAY(r, SET("\x02", "\x02"));
    SAY(r, ENTER("\x00", "\x07", "\x09"));
    SAME(take(r, ALL), "!7gear");
}

static void change_schema(rig *r, const char *health) {
    char json[256];
    wd_buffer message = {0};
    (void)snprintf(json, sizeof json, "{\"components\":[{\"name\":\"health\",\"shape\":%s}]}", health);
    wd_write_fixed(&message, 1, 1);
    wd_write_bytes(&message, wd_span_of(json));
    reconnect(r);
    SAY(r, wd_written(&message));
    wd_buffer_free(&message);
    SAY(r, WELCOME);
    SAY(r, ENTER("\x00", "\x07", "\x09"));
    SAY(r, VIEW_COMPLETE);
}

static void values_are_compared_across_schemas(rig *r) {
    join(r);
    change_schema(r, "{\"kind\":\"int\",\"bits\":32}");
    SAME(take(r, ALL), "-8 -76 !7gear");
    change_schema(r, "{\"kind\":\"uint\",\"bits\":32}");
    SAME(take(r, ALL), "=7health9");
}

/* New entities keep coming, and the first one keeps changing, faster than the game reads. */
static void a_slow_reader_hears_of_each_entity(rig *r) {
    bool has_heard = false;
    join(r);
    SAY(r, LEAVE("\x01"));
    SAY(r, ENTER("\x03", "\x14", "\x02"));
    SAME(take(r, ALL), "-76 +20");
    for (uint8_t i = 0; i < 20 && !has_heard; i++) {
        const uint8_t enter[] = {4, (uint8_t)(10 + i), 1, (uint8_t)(30 + i), 0, 0}, set[] = {4, 0, 0, 1, 0, 1, i};
        SAY(r, ((wd_span){enter, sizeof enter}));
        SAY(r, ((wd_span){set, sizeof set}));
        if (i == 5) SAY(r, SET("\x02", "\x08"));
        has_heard = strcmp(take(r, 1), "=8health4") == 0;
    }
    CHECK(has_heard);
}

int main(void) {
    void (*const tests[])(rig *) = {the_vectors_session, unread_changes_coalesce, a_reconnection_reports_what_differs,
                                    values_are_compared_across_schemas, a_slow_reader_hears_of_each_entity};
    rig_run(tests, sizeof tests / sizeof *tests);
    return 0;
}
