/* Reading components through the schema, and answers as JSON. */
#include <stdio.h>
#include <string.h>

#include "rig.h"

static const char *text_at(rig *r, const worldd_value *v, const char *path) {
    static char text[200];
    OK(worldd_value_text(r->player, v, path, text, sizeof text, NULL));
    return text;
}

static int64_t int_at(rig *r, const worldd_value *v, const char *path) {
    int64_t n;
    OK(worldd_value_int(r->player, v, path, &n));
    return n;
}

static void a_component(rig *r) {
    worldd_value gear, name, part;
    int64_t n;
    uint64_t u;
    int32_t flag;
    double luck;
    size_t count;
    rig_join(r);
    OK(worldd_component(r->player, 0, "gear", &gear));
    SAME(text_at(r, &gear, "name"), "Zo\xc3\xab's <b>");
    EQUAL(int_at(r, &gear, "owner"), -4611686018427387905);
    EQUAL(int_at(r, &gear, "bonus.0"), -300);
    OK(worldd_value_bool(r->player, &gear, "runes.1.lit", &flag));
    CHECK(flag);
    OK(worldd_value_float(r->player, &gear, "luck", &luck));
    CHECK(luck == 0.25);
    OK(worldd_value_count(r->player, &gear, "runes", &count));
    EQUAL(count, 2);
    OK(worldd_value_at(r->player, &gear, 1, &name, &part));
    SAME(text_at(r, &name, NULL), "level");
    EQUAL(int_at(r, &part, ""), 200);

    EQUAL(worldd_value_uint(r->player, &gear, "owner", &u), WORLDD_WRONG_TYPE);
    EQUAL(worldd_value_int(r->player, &gear, "name", &n), WORLDD_WRONG_TYPE);
    EQUAL(worldd_value_int(r->player, &gear, "level.x", &n), WORLDD_WRONG_TYPE);
    EQUAL(worldd_value_int(r->player, &gear, "bonus.2", &n), WORLDD_NOT_FOUND);
    EQUAL(worldd_value_int(r->player, &gear, "bonus.-1", &n), WORLDD_NOT_FOUND);
    EQUAL(worldd_value_int(r->player, &gear, "Level", &n), WORLDD_NOT_FOUND);
    EQUAL(worldd_component(r->player, 8, "gear", &part), WORLDD_NOT_FOUND);
}

static void small_buffers(rig *r) {
    worldd_value gear;
    worldd_entity one;
    char text[11] = "x";
    size_t size;
    rig_join(r);
    OK(worldd_component(r->player, 0, "gear", &gear));
    EQUAL(worldd_value_text(r->player, &gear, "name", text, 10, &size), WORLDD_NO_ROOM);
    EQUAL(size, 10);
    SAME(text, "");
    OK(worldd_value_text(r->player, &gear, "name", text, 11, NULL));
    EQUAL(worldd_entities(r->player, &one, 1, &size), WORLDD_NO_ROOM);
    CHECK(size == 3 && one.id == 7);
    OK(worldd_quote("\"\n", text, sizeof text, NULL));
    SAME(text, "\"\\\"\\u000a\"");
}

static void stale_values(rig *r) {
    static rig other;
    worldd_value health;
    int64_t n;
    rig_join(r);
    rig_open(&other);
    rig_join(&other);
    OK(worldd_component(r->player, 0, "health", &health));
    EQUAL(int_at(r, &health, NULL), -5);
    EQUAL(worldd_value_int(other.player, &health, NULL, &n), WORLDD_STALE);
    OK(rig_poll(r, NOTHING));
    EQUAL(worldd_value_int(r->player, &health, NULL, &n), WORLDD_STALE);
    EQUAL(worldd_value_int(r->player, &(worldd_value){{0}}, NULL, &n), WORLDD_STALE);
    rig_close(&other);
}

static void an_answer(rig *r) {
    uint64_t u;
    int64_t n;
    double f;
    rig_join(r);
    OK(worldd_call(r->player, "buy", NULL, NULL));
    rig_wait(r, 100);
    rig_answer(r, 1,
               "{\"value\": {\"id\": \"-9223372036854775808\", \"big\": 18446744073709551615, \"f\": -1.5e-3,"
               " \"\\u0061\": [null, \"\\ud83d\\ude00 \\ud83d\\t\"]}}");
    worldd_event e = rig_event(r, WORLDD_EVENT_ANSWER);
    EQUAL(int_at(r, &e.value, "id"), INT64_MIN);
    EQUAL(worldd_value_int(r->player, &e.value, "big", &n), WORLDD_WRONG_TYPE);
    OK(worldd_value_uint(r->player, &e.value, "big", &u));
    CHECK(u == UINT64_MAX);
    OK(worldd_value_float(r->player, &e.value, "f", &f));
    CHECK(f == -0.0015);
    SAME(text_at(r, &e.value, "a.1"), "\xf0\x9f\x98\x80 \xef\xbf\xbd\t");
}

static void text_that_is_not_utf8(rig *r) {
    rig_join(r);
    OK(rig_say(r,
               BYTES("\x08\x00\x05\x04"
                     "a\xff\xc0z"),
               NOTHING));
    worldd_event e = rig_event(r, WORLDD_EVENT_NOTICE);
    SAME(text_at(r, &e.value, NULL), "a\xef\xbf\xbdz");
}

static void the_schema(rig *r) {
    worldd_value schema;
    rig_join(r);
    OK(worldd_schema(r->player, &schema));
    SAME(text_at(r, &schema, "commands.0.args.properties.Kind.type"), "string");
}

int main(void) {
    void (*const tests[])(rig *) = {a_component, small_buffers,         stale_values,
                                    an_answer,   text_that_is_not_utf8, the_schema};
    rig_run(tests, sizeof tests / sizeof *tests);
    return 0;
}
