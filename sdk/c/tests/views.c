/* Subscriptions through changes, reconnections and their ends, and with a node that sends what it must not. */
#include <string.h>

#include "rig.h"

#define SENT(r, literal) CHECK(wd_span_equal((wd_span){(r)->stream, (r)->stream_size}, BYTES(literal)))
/* The subscription to top, with no arguments. */
#define TOP(number) "\7\104" number "\3top\0"
/* A message of rows for the subscription 1, with a count of 40 and a rank of 5; and its edits. */
#define ROWS(flags) "\22\1" flags "\50\5"
#define FIRST "\1"
#define LAST "\2"
#define WHOLE "\3"
#define ROW(digit) "\17{\"n\":" digit "}"
#define COPY_ONE(start) "\2" start
#define COPY_TWO(start) "\4" start
#define REFUSAL "{\"error\":{\"code\":\"refused\",\"game_code\":\"expelled\",\"message\":\"no\"}}"

static int64_t subscribe(rig *r, const char *name) {
    int64_t number;
    OK(worldd_subscribe(r->player, name, NULL, &number));
    return number;
}

static void say(rig *r, wd_span message) { OK(rig_say(r, message, NOTHING)); }

static worldd_view view(const rig *r) {
    worldd_view found;
    OK(worldd_get_view(r->player, 1, &found));
    return found;
}

/* Spells the rows of the subscription 1 by their digits. */
static const char *shown(const rig *r) {
    static char digits[16];
    size_t i = 0;
    for (worldd_value row; worldd_view_row(r->player, 1, i, &row) == WORLDD_OK; i++) {
        int64_t n;
        OK(worldd_value_int(r->player, &row, "n", &n));
        digits[i] = (char)('0' + n);
    }
    digits[i] = '\0';
    return digits;
}

static void expect_quiet(rig *r) { EQUAL(worldd_next_event(r->player, &(worldd_event){0}), WORLDD_NOT_FOUND); }

static worldd_event expect(rig *r, int32_t type) {
    worldd_event e;
    OK(worldd_next_event(r->player, &e));
    EQUAL(e.type, type);
    return e;
}

/* Leaves the subscription 1 with the rows 1, 2 and 3. */
static void begin(rig *r) {
    subscribe(r, "top");
    rig_link(r);
    rig_welcome(r, RIG_SCHEMA);
    rig_wait(r, 100);
    SENT(r, TOP("\1"));
    EQUAL(view(r).revision, 0);
    say(r, BYTES(ROWS(WHOLE) ROW("1") ROW("2") ROW("3")));
    SAME(expect(r, WORLDD_EVENT_VIEW_CHANGED).name, "top");
}

static void reconnect(rig *r, const char *schema) {
    rig_wait(r, 3000);
    rig_relink(r);
    rig_welcome(r, schema);
    rig_wait(r, 100);
}

static void only_a_whole_list_is_shown(rig *r) {
    begin(r);
    say(r, BYTES(ROWS(FIRST) ROW("9")));
    say(r, BYTES(ROWS(FIRST) COPY_ONE("\2")));
    say(r, BYTES(ROWS("\0") ROW("4")));
    SAME(shown(r), "123");
    expect_quiet(r);
    say(r, BYTES("\22\1" LAST "\51\6" COPY_TWO("\0")));
    SAME(shown(r), "3412");
    CHECK(view(r).count == 41 && view(r).rank == 6 && view(r).rows == 4 && view(r).revision == 2);
    EQUAL(expect(r, WORLDD_EVENT_VIEW_CHANGED).number, 1);
}

static void an_empty_first_list_is_a_change(rig *r) {
    begin(r);
    subscribe(r, "top");
    rig_wait(r, 100);
    say(r, BYTES("\22\2" WHOLE "\0\0"));
    EQUAL(expect(r, WORLDD_EVENT_VIEW_CHANGED).number, 2);
}

static void unread_changes_make_one_event_before_the_answer(rig *r) {
    begin(r);
    OK(worldd_call(r->player, "buy", NULL, NULL));
    say(r, BYTES(ROWS(WHOLE) ROW("4") ROW("5")));
    rig_answer(r, 1, "{\"value\":1}");
    for (int i = 0; i < 101; i++) say(r, BYTES(ROWS(WHOLE) COPY_ONE("\1") COPY_ONE("\0")));
    expect(r, WORLDD_EVENT_VIEW_CHANGED);
    expect(r, WORLDD_EVENT_ANSWER);
    expect_quiet(r);
    SAME(shown(r), "54");
}

static void it_resumes_and_tells_only_of_a_difference(rig *r) {
    begin(r);
    say(r, BYTES(ROWS(FIRST) ROW("9")));
    reconnect(r, NULL);
    SENT(r, TOP("\1"));
    SAME(shown(r), "123");
    say(r, BYTES(ROWS(WHOLE) ROW("1") ROW("2") ROW("3")));
    expect_quiet(r);
    reconnect(r, NULL);
    say(r, BYTES(ROWS(WHOLE) ROW("7")));
    expect(r, WORLDD_EVENT_VIEW_CHANGED);
    SAME(shown(r), "7");
}

static void a_part_does_not_outlast_its_connection(rig *r) {
    begin(r);
    say(r, BYTES(ROWS(FIRST) ROW("9")));
    reconnect(r, NULL);
    EQUAL(rig_say(r, BYTES(ROWS(LAST)), NOTHING), WORLDD_ENDED);
}

static void a_refusal_ends_it(rig *r) {
    begin(r);
    say(r, BYTES(ROWS(WHOLE) ROW("4")));
    rig_view_ended(r, 1, REFUSAL);
    SAME(shown(r), "");
    worldd_event e = expect(r, WORLDD_EVENT_VIEW_ENDED);
    EQUAL(e.number, 1);
    SAME(e.error.game_code, "expelled");
    EQUAL(worldd_get_view(r->player, 1, &(worldd_view){0}), WORLDD_NOT_FOUND);
    EQUAL(worldd_unsubscribe(r->player, 1), WORLDD_NOT_FOUND);
    reconnect(r, NULL);
    SENT(r, "");
}

static void a_closed_one_is_silent(rig *r) {
    worldd_value row;
    int64_t n;
    begin(r);
    say(r, BYTES(ROWS(WHOLE) ROW("4")));
    OK(worldd_view_row(r->player, 1, 0, &row));
    OK(worldd_unsubscribe(r->player, 1));
    OK(worldd_value_int(r->player, &row, "n", &n)); /* a value is valid until the next poll all the same */
    EQUAL(n, 4);
    OK(worldd_unsubscribe(r->player, subscribe(r, "top")));
    subscribe(r, "top");
    rig_wait(r, 100);
    SENT(r, TOP("\1") "\2\105\1" TOP("\3"));
    say(r, BYTES(ROWS(WHOLE) COPY_ONE("\0")));
    rig_view_ended(r, 1, REFUSAL);
    rig_view_ended(r, 3, REFUSAL);
    OK(worldd_unsubscribe(r->player, 3));
    expect_quiet(r);
}

static void an_unknown_name_ends_at_once(rig *r) {
    begin(r);
    subscribe(r, "best");
    OK(rig_poll(r, NOTHING));
    SAME(expect(r, WORLDD_EVENT_VIEW_ENDED).error.code, "unknown_view");
    SAME(shown(r), "123");
    reconnect(r, "{}");
    SENT(r, "");
    SAME(expect(r, WORLDD_EVENT_VIEW_ENDED).error.code, "unknown_view");
    SAME(shown(r), "");
}

static void it_ends_before_the_session(rig *r) {
    int64_t number;
    begin(r);
    rig_end(r, "replaced");
    SAME(shown(r), "");
    SAME(expect(r, WORLDD_EVENT_VIEW_ENDED).error.code, "replaced");
    expect(r, WORLDD_EVENT_ENDED);
    EQUAL(worldd_subscribe(r->player, "top", NULL, &number), WORLDD_ENDED);
}

static void what_a_game_asks_for_is_limited(rig *r) {
    char args[1026] = {0};
    int64_t number;
    memset(args, '1', 1025);
    EQUAL(worldd_subscribe(r->player, "top", args, &number), WORLDD_TOO_LARGE);
    EQUAL(worldd_subscribe(r->player, "top", "{", &number), WORLDD_BAD_JSON);
    for (int i = 0; i < 256; i++) OK(worldd_subscribe(r->player, "gone", args + 1, &number));
    EQUAL(worldd_subscribe(r->player, "top", NULL, &number), WORLDD_BUSY);
    OK(worldd_unsubscribe(r->player, 1));
    subscribe(r, "gone");
    rig_link(r);
    rig_welcome(r, RIG_SCHEMA);
    EQUAL(worldd_subscribe(r->player, "top", NULL, &number), WORLDD_BUSY);
    expect(r, WORLDD_EVENT_VIEW_ENDED);
    subscribe(r, "top");
}

static void expect_protocol_error(rig *r, wd_span message) {
    EQUAL(rig_say(r, message, NOTHING), WORLDD_ENDED);
    SAME(expect(r, WORLDD_EVENT_VIEW_ENDED).error.code, "protocol_error");
    SAME(shown(r), "");
}

static void a_list_has_at_most_1000_rows(rig *r) {
    begin(r);
    say(r, BYTES(ROWS(FIRST)));
    for (int i = 0; i < 500; i++) say(r, BYTES(ROWS("\0") COPY_TWO("\0")));
    say(r, BYTES(ROWS(LAST)));
    expect(r, WORLDD_EVENT_VIEW_CHANGED);
    EQUAL(view(r).rows, 1000);
    expect_protocol_error(r, BYTES(ROWS(FIRST) "\320\17\0" ROW("1"))); /* it copies 1,000 */
}

static void a_list_has_at_most_256_kib(rig *r) {
    static char row[128 << 10];
    wd_buffer message = {0};
    begin(r);
    memset(row, ' ', sizeof row);
    row[0] = '{';
    row[sizeof row - 1] = '}';
    wd_write(&message, ROWS(WHOLE), 5);
    wd_write_uint(&message, 2 * sizeof row + 1);
    wd_write(&message, row, sizeof row);
    say(r, wd_written(&message));
    wd_buffer_free(&message);
    say(r, BYTES(ROWS(WHOLE) COPY_ONE("\0") COPY_ONE("\0")));
    expect(r, WORLDD_EVENT_VIEW_CHANGED);
    expect_protocol_error(r, BYTES(ROWS(FIRST) COPY_TWO("\0") "\5{}"));
}

static void malformed_messages_end_the_session(void) {
    static rig r;
    const wd_span messages[] = {
        BYTES("\22"),
        BYTES("\22\1" WHOLE "\50"),
        BYTES("\22\1" WHOLE "\377\377\377\377\377\377\377\377\377\1\5"),
        BYTES("\22\1" WHOLE "\50\377\377\377\377\377\377\377\377\177"),
        BYTES(ROWS(LAST) ROW("1")),
        BYTES(ROWS(WHOLE) COPY_ONE("\3")),
        BYTES(ROWS(WHOLE) COPY_TWO("\2")),
        BYTES(ROWS(WHOLE) COPY_TWO("")),
        BYTES(ROWS(WHOLE) COPY_TWO("\377\377\377\377\377\377\377\377\377\1")),
        BYTES(ROWS(WHOLE) "\376\377\377\377\377\377\377\377\377\1\1"),
        BYTES(ROWS(WHOLE) "\377\377\377\377\377\377\377\377\377\1{}"),
        BYTES(ROWS(WHOLE) "\200"),
        BYTES(ROWS(WHOLE) "\1"),
        BYTES(ROWS(WHOLE) "\7{}"),
        BYTES(ROWS(WHOLE) "\5[]"),
        BYTES(ROWS(WHOLE) "\5{\""),
        BYTES(ROWS(WHOLE) "\17{\"\377\":1}"),
        BYTES("\23\1"),
        BYTES("\23\1\2{}"),
        BYTES("\23\1\14{\"error\":{}}"),
    };
    for (size_t i = 0; i < sizeof messages / sizeof *messages; i++) {
        rig_open(&r);
        begin(&r);
        expect_protocol_error(&r, messages[i]);
        rig_close(&r);
    }
}

int main(void) {
    void (*const tests[])(rig *) = {only_a_whole_list_is_shown,
                                    an_empty_first_list_is_a_change,
                                    unread_changes_make_one_event_before_the_answer,
                                    it_resumes_and_tells_only_of_a_difference,
                                    a_part_does_not_outlast_its_connection,
                                    a_refusal_ends_it,
                                    a_closed_one_is_silent,
                                    an_unknown_name_ends_at_once,
                                    it_ends_before_the_session,
                                    what_a_game_asks_for_is_limited,
                                    a_list_has_at_most_1000_rows,
                                    a_list_has_at_most_256_kib};
    rig_run(tests, sizeof tests / sizeof *tests);
    malformed_messages_end_the_session();
    return 0;
}
