/* Null pointers, calls out of order, and bad tickets: each gives a code, and none a crash. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "rig.h"

/* Makes every call that takes a player. With no place for the results, it leaves out those that need none. */
static void call_all(worldd_player *p, bool has_place, worldd_result want) {
    union {
        worldd_status status;
        worldd_event event;
        worldd_holding holding;
        worldd_entity entity;
    } room;
    memset(&room, 0, sizeof room);
    void *out = has_place ? &room : NULL;
    worldd_value v = {{0}};
    const worldd_result results[] = {
        worldd_get_status(p, out),
        worldd_value_type(p, &v, out),
        worldd_value_get(p, &v, "a", out),
        worldd_value_count(p, &v, "a", out),
        worldd_value_at(p, &v, 0, NULL, out),
        worldd_value_bool(p, &v, "a", out),
        worldd_value_int(p, &v, "a", out),
        worldd_value_uint(p, &v, "a", out),
        worldd_value_float(p, &v, "a", out),
        worldd_value_text(p, &v, "a", out, 8, NULL),
        worldd_value_json(p, &v, "a", out, 8, NULL),
        worldd_schema(p, out),
        worldd_call(p, out, NULL, NULL),
        worldd_query(p, out, NULL, NULL),
        worldd_subscribe(p, "top", NULL, out),
        worldd_get_view(p, 1, out),
        worldd_view_row(p, 1, 0, out),
        worldd_next_event(p, out),
        worldd_next_entity_event(p, out),
        worldd_entities(p, out, 1, out),
        worldd_get_entity(p, 0, out),
        worldd_component(p, 0, "gear", out),
        worldd_component_at(p, 0, 0, out, out),
        worldd_steer(p, out, NULL),
        worldd_holdings(p, out, 1, out),
        worldd_balance(p, NULL, "gold", out),
        worldd_get_ground(p, out),
        worldd_chunks(p, out, 1, out),
        worldd_cells(p, 0, 0, out, 1, out),
        worldd_cell_at(p, out, out),
        has_place ? worldd_poll(p) : want,
        has_place ? worldd_unsubscribe(p, 1) : want,
        has_place ? worldd_log_out(p) : want,
        has_place ? worldd_target(p, 1) : want,
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) EQUAL(results[i], want);
}

static void null_pointers(rig *r) {
    size_t count;
    int64_t n;
    call_all(NULL, true, WORLDD_NULL);
    rig_join(r);
    call_all(r->player, false, WORLDD_NULL);
    EQUAL(worldd_entities(r->player, NULL, 1, &count), WORLDD_NULL);
    EQUAL(worldd_value_int(r->player, NULL, NULL, &n), WORLDD_NULL);
    EQUAL(worldd_balance(r->player, NULL, NULL, &n), WORLDD_NULL);
    EQUAL(worldd_motion_at(NULL, 0, NULL, NULL), WORLDD_NULL);
    EQUAL(worldd_quote(NULL, NULL, 0, &count), WORLDD_NULL);
    EQUAL(worldd_destroy(NULL), WORLDD_NULL);
    OK(worldd_destroy(&r->player));
    EQUAL(worldd_poll(r->player), WORLDD_NULL);
}

static void reenter(rig *r) {
    call_all(r->player, true, WORLDD_REENTERED);
    EQUAL(worldd_destroy(&r->player), WORLDD_REENTERED);
}

static void calls_from_a_callback(rig *r) {
    r->on_send = reenter;
    rig_join(r);
    CHECK(r->sent_count > 0);
}

static void before_joining(rig *r) {
    worldd_entity e;
    worldd_value v;
    int64_t gold;
    size_t count = 9;
    EQUAL(worldd_steer(r->player, &(worldd_vec){1, 0, 0}, NULL), WORLDD_NOT_READY);
    EQUAL(worldd_get_entity(r->player, 0, &e), WORLDD_NOT_READY);
    EQUAL(worldd_schema(r->player, &v), WORLDD_NOT_READY);
    EQUAL(worldd_balance(r->player, NULL, "gold", &gold), WORLDD_NOT_READY);
    EQUAL(worldd_cells(r->player, 0, 0, NULL, 0, &count), WORLDD_NOT_FOUND);
    OK(worldd_entities(r->player, NULL, 0, &count));
    EQUAL(count, 0);
    OK(worldd_log_out(r->player));
    EQUAL(worldd_call(r->player, "buy", NULL, NULL), WORLDD_ENDED);
    rig_wait(r, 3100);
    EQUAL(worldd_poll(r->player), WORLDD_ENDED);
    EQUAL(worldd_log_out(r->player), WORLDD_ENDED);
    EQUAL(worldd_target(r->player, 1), WORLDD_ENDED);
}

static void bad_commands(rig *r) {
    static char text[8194];
    int64_t number;
    memset(text, '1', sizeof text - 1);
    EQUAL(worldd_call(r->player, "buy", text, NULL), WORLDD_TOO_LARGE);
    EQUAL(worldd_call(r->player, text + sizeof text - 130, NULL, NULL), WORLDD_TOO_LARGE);
    EQUAL(worldd_call(r->player, "caf\xe9", NULL, NULL), WORLDD_BAD_TEXT);
    EQUAL(worldd_call(r->player, "buy", "\"\xed\xa0\x80\"", NULL), WORLDD_BAD_TEXT);
    const char *const bad[] = {"{", "{a:1}", "[1,]", "1 2", "01", "\"\\x\"", "\"\n\"", "nan", " "};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        EQUAL(worldd_call(r->player, "buy", bad[i], NULL), WORLDD_BAD_JSON);
    }
    memset(text, '[', sizeof text - 2);
    text[sizeof text - 2] = '\0';
    EQUAL(worldd_call(r->player, "buy", text, NULL), WORLDD_BAD_JSON);
    for (int i = 1; i <= 1024; i++) {
        OK(worldd_call(r->player, "buy", " {} ", &number));
        EQUAL(number, i);
    }
    EQUAL(worldd_call(r->player, "buy", NULL, NULL), WORLDD_BUSY);
    EQUAL(worldd_target(r->player, -1), WORLDD_INVALID);
}

static worldd_result create(worldd_config config) {
    worldd_player *p = (worldd_player *)&config;
    worldd_result result = worldd_create(&config, &p);
    CHECK((result == WORLDD_OK) == (p != NULL));
    OK(worldd_destroy(&p));
    return result;
}

static void bad_configs(rig *r) {
    worldd_config config = WORLDD_CONFIG_INIT;
    const char *ticket = text_in(golden("session"), "ticket");
    char text[1000];
    (void)r;
    EQUAL(create((worldd_config){.ticket = ticket}), WORLDD_INVALID);
    EQUAL(create(config), WORLDD_NULL);
    config.ticket = text;
    for (int size = 0; size < (int)strlen(ticket); size++) {
        (void)snprintf(text, sizeof text, "%.*s", size, ticket);
        EQUAL(create(config), WORLDD_BAD_TICKET);
    }
    (void)snprintf(text, sizeof text, "\xef\xbb\xbf\"%s\"\r\n", ticket);
    OK(create(config));
    EQUAL(worldd_create(&config, NULL), WORLDD_NULL);

    struct {
        worldd_config known;
        int64_t added;
    } later = {config, 1};
    worldd_player *p;
    later.known.size = sizeof later;
    EQUAL(worldd_create(&later.known, &p), WORLDD_INVALID);
    later.added = 0;
    OK(worldd_create(&later.known, &p));
    OK(worldd_destroy(&p));

    config.transport.close = (void (*)(void *))rig_close;
    EQUAL(create(config), WORLDD_INVALID);
}

static void wild_numbers(rig *r) {
    const double times[] = {NAN, -5, 10, -INFINITY, 1e300, INFINITY};
    const worldd_vec far = {INT32_MIN, INT32_MAX, INT32_MIN};
    worldd_entity self;
    worldd_vec position;
    rig_join(r);
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        worldd_steer(r->player, &far, &far);
        r->time = times[i];
        rig_poll(r, NOTHING);
        OK(worldd_get_entity(r->player, 0, &self));
        NEAR(self.position.x, 250004, 20000);
    }
    OK(worldd_motion_at(&(worldd_motion){far, far, far, INT32_MAX, 0, INT64_MIN}, INT64_MAX, &position, NULL));
    EQUAL(position.x, -500000000);
    EQUAL(worldd_motion_at(&(worldd_motion){.ramp = -1}, 0, NULL, NULL), WORLDD_INVALID);
}

/* Games that are built already depend on these, as does sdk/csharp, whose tests have the same numbers. */
static void sizes_never_change(rig *r) {
    (void)r;
    if (sizeof(void *) != 8) return;
    EQUAL(sizeof(worldd_status), 232);
    EQUAL(sizeof(worldd_event), 144);
    EQUAL(sizeof(worldd_entity), 152);
    EQUAL(sizeof(worldd_holding), 120);
    EQUAL(sizeof(worldd_ground), 80);
    EQUAL(sizeof(worldd_chunk), 32);
    EQUAL(sizeof(worldd_cell), 48);
    EQUAL(sizeof(worldd_view), 64);
}

int main(void) {
    void (*const tests[])(rig *) = {null_pointers, calls_from_a_callback, before_joining,    bad_commands,
                                    bad_configs,   wild_numbers,          sizes_never_change};
    rig_run(tests, sizeof tests / sizeof *tests);
    for (worldd_result a = WORLDD_SYSTEM - 1; a <= WORLDD_OK; a++) {
        for (worldd_result b = a + 1; b <= WORLDD_OK; b++) CHECK(strcmp(worldd_message(a), worldd_message(b)) != 0);
    }
    return 0;
}
