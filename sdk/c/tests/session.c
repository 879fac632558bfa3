/* Commands and events through loss, silence, and the end of a session. */
#include <string.h>

#include "rig.h"

#define SENT(r, literal) CHECK(wd_span_equal((wd_span){(r)->stream, (r)->stream_size}, BYTES(literal)))
/* The command buy, with no arguments, and its number and the last answer. */
#define BUY(number, heard)                                                                                             \
    "\x08\x40" number heard "\x03"                                                                                     \
    "buy\x00"

static worldd_status status(const rig *r) {
    worldd_status s;
    OK(worldd_get_status(r->player, &s));
    return s;
}

static void a_lost_command_is_sent_again(rig *r) {
    rig_join(r);
    r->deaf = true;
    OK(worldd_call(r->player, "buy", NULL, NULL));
    rig_wait(r, 90);
    r->deaf = false;
    SENT(r, "");
    rig_wait(r, 200);
    SENT(r, BUY("\x01", "\x00"));
}

static void at_most_16_are_unanswered(rig *r) {
    rig_join(r);
    for (int i = 0; i < 20; i++) OK(worldd_call(r->player, "buy", NULL, NULL));
    rig_wait(r, 200);
    EQUAL(r->stream_size, 16 * 9);
    rig_answer(r, 1, "{\"error\":{\"code\":\"insufficient_funds\",\"message\":\"no\",\"have\":\"3\",\"need\":5}}");
    worldd_event e = rig_event(r, WORLDD_EVENT_ANSWER);
    SAME(e.name, "buy");
    SAME(e.error.code, "insufficient_funds");
    CHECK(e.number == 1 && e.error.have == 3 && e.error.need == 5);
    rig_wait(r, 200);
    EQUAL(r->stream_size, 17 * 9);
}

static void a_silent_node_is_left(rig *r) {
    worldd_entity other;
    rig_join(r);
    OK(worldd_call(r->player, "buy", NULL, NULL));
    OK(worldd_call(r->player, "buy", NULL, NULL));
    OK(worldd_target(r->player, 8));
    rig_wait(r, 100);
    rig_answer(r, 1, "{\"value\":1}");
    rig_wait(r, 2990);
    EQUAL(status(r).state, WORLDD_STATE_PLAYING);
    rig_wait(r, 10);
    EQUAL(status(r).state, WORLDD_STATE_RECONNECTING);
    SAME(rig_event(r, WORLDD_EVENT_LOST).error.code, "unavailable");
    OK(worldd_get_entity(r->player, 8, &other));
    OK(worldd_call(r->player, "buy", NULL, NULL));

    rig_relink(r);
    OK(rig_say(r,
               BYTES("\x02\x01\x07\x14\x05"
                     "alice\x04main"),
               NOTHING));
    rig_wait(r, 100);
    SENT(r, "\x02\x41\x08" BUY("\x02", "\x00") BUY("\x03", "\x01"));
    OK(worldd_get_entity(r->player, 8, &other));
    OK(rig_say(r, BYTES("\x06"), NOTHING));
    EQUAL(worldd_get_entity(r->player, 8, &other), WORLDD_NOT_FOUND);
}

static void it_gives_up_after_two_minutes(rig *r) {
    r->broken = true;
    OK(worldd_call(r->player, "buy", NULL, NULL));
    rig_wait(r, 119000);
    CHECK(status(r).state == WORLDD_STATE_CONNECTING && r->round > 30 && r->round < 200);
    rig_wait(r, 4100);
    SAME(rig_event(r, WORLDD_EVENT_ANSWER).error.code, "outcome_unknown");
    SAME(rig_event(r, WORLDD_EVENT_ENDED).error.message, "cannot play at [::1]:7701: the server cannot be reached");
    EQUAL(worldd_next_event(r->player, &(worldd_event){0}), WORLDD_NOT_FOUND);
}

static void a_logout_waits_for_answers(rig *r) {
    rig_join(r);
    OK(worldd_call(r->player, "buy", NULL, NULL));
    OK(worldd_log_out(r->player));
    rig_wait(r, 500);
    SENT(r, BUY("\x01", "\x00"));
    rig_answer(r, 1, "{\"value\":1}");
    rig_wait(r, 100);
    SENT(r, BUY("\x01", "\x00") "\x01\x42");
    rig_wait(r, 2500);
    SAME(rig_event(r, WORLDD_EVENT_ENDED).error.code, "unavailable");
}

static void forged_packets_change_nothing(rig *r) {
    uint8_t packet[WORLDD_MAX_PACKET + 100] = {0, 99};
    rig_join(r);
    for (size_t size = 1; size <= sizeof packet; size++) {
        for (packet[0] = 0; packet[0] < 7; packet[0]++) OK(rig_poll(r, (wd_span){packet, size}));
    }
    OK(rig_say(r,
               BYTES("\x07\x04"
                     "east"),
               NOTHING));
    SAME(status(r).zone, "east");
}

static void an_answer_out_of_turn_ends_it(rig *r) {
    rig_join(r);
    rig_answer(r, 1, "{\"value\":1}");
    SAME(rig_event(r, WORLDD_EVENT_ENDED).error.code, "protocol_error");
}

static void unread_notices_are_counted(rig *r) {
    rig_join(r);
    rig_event(r, WORLDD_EVENT_JOINED);
    for (int i = 0; i < 300; i++) OK(rig_say(r, BYTES("\x08\x00\x01\x00"), NOTHING));
    EQUAL(status(r).missed_notices, 300 - 256);
    rig_wait(r, 3000);
    SAME(rig_event(r, WORLDD_EVENT_LOST).error.code, "unavailable");
}

static void it_keeps_to_the_rate_of_packets(rig *r) {
    rig_join(r);
    size_t before = r->sent_count;
    for (int i = 0; i < 1000; i++) {
        r->time++;
        OK(worldd_steer(r->player, &(worldd_vec){i, 0, 0}, NULL));
        OK(rig_poll(r, NOTHING));
    }
    NEAR(r->sent_count - before, 32, 3);
}

/* Sends a command, and has the node acknowledge it at once. The player polls again after a frame. */
static void acknowledge_after(rig *r, int frame) {
    OK(worldd_call(r->player, "buy", NULL, NULL));
    OK(rig_poll(r, NOTHING));
    r->time += frame;
    const uint8_t header[] = {0, (uint8_t)r->heard, 0, (uint8_t)r->stream_size, 0, 0};
    OK(rig_seal(r, (wd_span){header, sizeof header}));
}

static void a_long_frame_is_no_slow_link(rig *r) {
    rig_join(r);
    rig_wait(r, 200);
    acknowledge_after(r, 80);
    double before = status(r).round_trip;
    CHECK(before > 0);
    acknowledge_after(r, 2000);
    EQUAL(status(r).round_trip, before);
}

/* A game that quits polls only once more, and a stick that moves keeps the rate of packets at its limit. */
static void a_logout_leaves_at_the_next_poll(rig *r) {
    rig_join(r);
    for (int i = 1; i <= 10; i++) {
        r->time++;
        OK(worldd_steer(r->player, &(worldd_vec){i, 0, 0}, NULL));
        OK(rig_poll(r, NOTHING));
    }
    OK(worldd_log_out(r->player));
    OK(rig_poll(r, NOTHING));
    SENT(r, "\x01\x42");
}

int main(void) {
    void (*const tests[])(rig *) = {
        a_lost_command_is_sent_again,  at_most_16_are_unanswered,       a_silent_node_is_left,
        it_gives_up_after_two_minutes, a_logout_waits_for_answers,      forged_packets_change_nothing,
        an_answer_out_of_turn_ends_it, unread_notices_are_counted,      it_keeps_to_the_rate_of_packets,
        a_long_frame_is_no_slow_link,  a_logout_leaves_at_the_next_poll};
    rig_run(tests, sizeof tests / sizeof *tests);
    return 0;
}
