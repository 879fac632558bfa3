/* Queries through their window, a reconnection, an older server, and the end of a session. */
#include <string.h>

#include "rig.h"

#define SENT(r, literal) CHECK(wd_span_equal((wd_span){(r)->stream, (r)->stream_size}, BYTES(literal)))
/* The query best, with no arguments. */
#define BEST(number) "\10\103" number "\4best\0"
enum { BEST_BYTES = 9 };

static void begin(rig *r) {
    rig_link(r);
    rig_welcome(r, RIG_SCHEMA);
}

static void reconnect(rig *r, const char *schema) {
    rig_wait(r, 3000);
    rig_relink(r);
    rig_welcome(r, schema);
    rig_wait(r, 100);
}

static int64_t ask(rig *r, const char *name) {
    int64_t number;
    OK(worldd_query(r->player, name, NULL, &number));
    return number;
}

/* Returns a JSON string of so many bytes. */
static const char *long_json(size_t size) {
    static char json[9000];
    memset(json, 'x', size);
    json[0] = '"';
    memcpy(json + size - 1, "\"", 2);
    return json;
}

static void a_result_has_a_value_or_an_error(rig *r) {
    int64_t points;
    ask(r, "best");
    OK(worldd_query(r->player, "best", "[1]", NULL));
    begin(r);
    rig_wait(r, 100);
    SENT(r, BEST("\1") "\13\103\2\4best\3[1]");
    rig_result(r, 1, "{\"value\":{\"points\":\"30\"}}");
    rig_result(r, 2, "{\"error\":{\"code\":\"refused\",\"game_code\":\"shy\",\"message\":\"no\"}}");
    worldd_event e = rig_event(r, WORLDD_EVENT_RESULT);
    OK(worldd_value_int(r->player, &e.value, "points", &points));
    CHECK(e.number == 1 && points == 30 && e.error.code[0] == '\0');
    SAME(e.name, "best");
    SAME(rig_event(r, WORLDD_EVENT_RESULT).error.game_code, "shy");
}

static void at_most_8_are_unanswered(rig *r) {
    begin(r);
    for (int i = 0; i < 20; i++) ask(r, "best");
    for (size_t i = 1; i <= 20; i++) {
        rig_wait(r, 100);
        EQUAL(r->stream_size, WD_MIN(7 + i, 20) * BEST_BYTES);
        rig_result(r, i, "{\"value\":1}");
        EQUAL(rig_event(r, WORLDD_EVENT_RESULT).number, i);
    }
}

/* Acknowledges packets for a second. */
static void take_all(rig *r) {
    for (int i = 0; i < 20; i++) {
        rig_wait(r, 50);
        OK(rig_say(r, NOTHING, NOTHING));
    }
}

static void large_ones_go_one_at_a_time(rig *r) {
    begin(r);
    EQUAL(worldd_query(r->player, "best", long_json(8193), NULL), WORLDD_TOO_LARGE);
    EQUAL(worldd_query(r->player, long_json(129), NULL, NULL), WORLDD_TOO_LARGE);
    EQUAL(worldd_query(r->player, "best", "{", NULL), WORLDD_BAD_JSON);
    for (int i = 0; i < 2; i++) OK(worldd_query(r->player, "best", long_json(8192), NULL));
    take_all(r);
    NEAR(r->stream_size, 8192, 20);
    rig_result(r, 1, "{\"value\":1}");
    take_all(r);
    NEAR(r->stream_size, 2 * 8192, 40);
}

static void unread_results_count_towards_the_limit(rig *r) {
    begin(r);
    for (int i = 0; i < 1024; i++) ask(r, "best");
    rig_wait(r, 100);
    rig_result(r, 1, "{\"value\":1}");
    EQUAL(worldd_query(r->player, "best", NULL, NULL), WORLDD_BUSY);
    OK(worldd_call(r->player, "buy", NULL, NULL));
    rig_event(r, WORLDD_EVENT_RESULT);
    ask(r, "best");
}

static void the_unanswered_are_asked_again(rig *r) {
    begin(r);
    ask(r, "best");
    ask(r, "best");
    rig_wait(r, 100);
    rig_result(r, 1, "{\"value\":1}");
    reconnect(r, NULL);
    SENT(r, BEST("\2"));
    rig_result(r, 2, "{\"value\":1}");
    EQUAL(rig_event(r, WORLDD_EVENT_RESULT).number, 1);
    EQUAL(rig_event(r, WORLDD_EVENT_RESULT).number, 2);
}

static void an_unknown_name_does_not_wait_its_turn(rig *r) {
    begin(r);
    for (int i = 0; i < 9; i++) ask(r, "best");
    int64_t number = ask(r, "top");
    OK(rig_poll(r, NOTHING));
    worldd_event e = rig_event(r, WORLDD_EVENT_RESULT);
    EQUAL(e.number, number);
    SAME(e.error.code, "unknown_query");
}

static void an_older_server_is_not_asked(rig *r) {
    begin(r);
    ask(r, "best");
    reconnect(r, "{}");
    SENT(r, "");
    SAME(rig_event(r, WORLDD_EVENT_RESULT).error.code, "unknown_query");
}

static void a_logout_does_not_wait_for_results(rig *r) {
    begin(r);
    ask(r, "best");
    rig_wait(r, 100);
    ask(r, "best");
    OK(worldd_log_out(r->player));
    EQUAL(worldd_query(r->player, "best", NULL, NULL), WORLDD_ENDED);
    rig_wait(r, 100);
    SENT(r, BEST("\1") "\1\102");
    rig_end(r, "logged_out");
    for (int i = 0; i < 2; i++) SAME(rig_event(r, WORLDD_EVENT_RESULT).error.code, "logged_out");
    rig_event(r, WORLDD_EVENT_ENDED);
}

static void a_result_that_was_not_asked_for_ends_it(rig *r) {
    begin(r);
    rig_result(r, 1, "{\"value\":1}");
    SAME(rig_event(r, WORLDD_EVENT_ENDED).error.code, "protocol_error");
}

static void a_result_out_of_turn_ends_it(rig *r) {
    ask(r, "best");
    ask(r, "best");
    begin(r);
    rig_result(r, 2, "{\"value\":1}");
    SAME(rig_event(r, WORLDD_EVENT_RESULT).error.code, "protocol_error");
}

int main(void) {
    void (*const tests[])(rig *) = {a_result_has_a_value_or_an_error,
                                    at_most_8_are_unanswered,
                                    large_ones_go_one_at_a_time,
                                    unread_results_count_towards_the_limit,
                                    the_unanswered_are_asked_again,
                                    an_unknown_name_does_not_wait_its_turn,
                                    an_older_server_is_not_asked,
                                    a_logout_does_not_wait_for_results,
                                    a_result_that_was_not_asked_for_ends_it,
                                    a_result_out_of_turn_ends_it};
    rig_run(tests, sizeof tests / sizeof *tests);
    return 0;
}
