/* Prediction and interpolation. The player joins at tick 22, which is 1,100 ms of the game's time. */
#include <string.h>

#include "rig.h"

enum { X = 250004, Z = 99995, SPEED = 6000 };
/* It has begun to go east at 2.1 m/s, from 250,050, at 1,050 ms. */
#define WALKER ((int64_t)1 << 60)

static worldd_entity entity(const rig *r, int64_t id) {
    worldd_entity e;
    OK(worldd_get_entity(r->player, id, &e));
    return e;
}

typedef struct {
    uint8_t bytes[200];
    size_t count;
} bits;

static void put_bit(bits *b, uint64_t bit) {
    b->bytes[b->count / 8] |= (uint8_t)((bit & 1) << (7 - b->count % 8));
    b->count++;
}

static void put_code(bits *b, uint64_t n, int order) {
    n += (uint64_t)1 << order;
    int width = 64 - __builtin_clzll(n);
    for (int i = 2 * width - order - 2; i >= 0; i--) put_bit(b, i < width ? n >> i : 0);
}

/* Has the node say that the player stands at x, at a tick below 128, and has taken an input. */
static void stand(rig *r, uint8_t tick, uint32_t x, uint32_t input) {
    const uint32_t numbers[] = {2 * x, 0, 2 * Z, [17] = SPEED, 20000, input};
    bits b = {{tick}, 8};
    put_bit(&b, 1);
    put_code(&b, 0, 1);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) put_code(&b, numbers[i], 0);
    put_bit(&b, 0);
    put_code(&b, 0, 0);
    OK(rig_say(r, NOTHING, (wd_span){b.bytes, (b.count + 7) / 8}));
}

static void the_player_moves_before_the_node_answers(rig *r) {
    rig_join(r);
    OK(worldd_steer(r->player, &(worldd_vec){5000, 70, 0}, NULL));
    rig_wait(r, 1000);
    /* The ramp takes 301 ms, at half the speed. */
    NEAR(entity(r, 0).position.x, X + SPEED * (1000 - 150) / 1000, 10);
    EQUAL(entity(r, 0).velocity.x, SPEED);
    EQUAL(entity(r, 0).motion.velocity.x, 0);
    CHECK(wd_span_equal((wd_span){r->state, r->state_size}, BYTES("\x01\x17\xd0\x0f\0\0\0\0\0")));
}

static void a_wall_stops_the_prediction(rig *r) {
    rig_join(r);
    OK(rig_say(r, BYTES("\x0e\xe8\x07\x01g\x00"), NOTHING));
    /* The chunk 16, 6, which begins at x = 256 m and z = 96 m, is all wall. */
    OK(rig_say(r, BYTES("\x10\x20\x0c\x09\x10\x01\x01\x00\x00\x00\x80\x02\x00"), NOTHING));
    OK(worldd_steer(r->player, &(worldd_vec){1000, 0, 0}, NULL));
    rig_wait(r, 1500);
    EQUAL(entity(r, 0).position.x, 255999);
    rig_wait(r, 1400); /* the node stays silent */
    EQUAL(entity(r, 0).position.x, 255999);
}

static void the_prediction_never_steps_from_wall_to_wall(rig *r) {
    rig_join(r);
    OK(rig_say(r, BYTES("\x0e\xe8\x07\x01g\x00"), NOTHING));
    /* The chunk 15, 6, in which the player stands, is all wall. */
    OK(rig_say(r, BYTES("\x10\x1e\x0c\x09\x10\x01\x01\x00\x00\x00\x80\x02\x00"), NOTHING));
    OK(worldd_steer(r->player, &(worldd_vec){1000, 0, 0}, NULL));
    rig_wait(r, 1500);
    EQUAL(entity(r, 0).position.x, 250999);
}

static void a_correction_fades(rig *r) {
    rig_join(r);
    rig_wait(r, 50);
    stand(r, 23, X + 1000, 0);
    EQUAL(entity(r, 0).position.x, X);
    rig_wait(r, 100);
    NEAR(entity(r, 0).position.x, X + 632, 2);
    rig_wait(r, 1000);
    EQUAL(entity(r, 0).position.x, X + 1000);
}

static void a_teleport_is_not_smoothed_and_the_key_stays_down(rig *r) {
    rig_join(r);
    OK(worldd_steer(r->player, &(worldd_vec){1000, 0, 0}, NULL));
    rig_wait(r, 200);
    stand(r, 26, 1000, 1);
    EQUAL(entity(r, 0).position.x, 1000);
    rig_wait(r, 500);
    EQUAL(entity(r, 0).velocity.x, SPEED);
    EQUAL(r->state[0], 2);
}

static void others_are_drawn_100_ms_late(rig *r) {
    rig_join(r);
    for (int passed = 50; passed < 1000; passed += 50) {
        rig_wait(r, 50);
        stand(r, (uint8_t)(22 + passed / 50), X, 0);
        EQUAL(entity(r, WALKER).position.x, 250050 + 21 * (passed - 50) / 10);
    }
    CHECK(entity(r, 8).flags & WORLDD_ENTITY_AWAY);
}

static void nothing_coasts_for_ever(rig *r) {
    rig_join(r);
    rig_wait(r, 20000);
    EQUAL(entity(r, WALKER).position.x, 250050 + 21 * 3050 / 10);
}

static void a_long_frame_does_not_set_the_clock_back(rig *r) {
    worldd_status status;
    rig_join(r);
    r->time += 3500;
    stand(r, 23, X, 0); /* it has waited in the socket */
    OK(worldd_get_status(r->player, &status));
    EQUAL(status.clock, 1100 + 3500);
}

int main(void) {
    void (*const tests[])(rig *) = {the_player_moves_before_the_node_answers,
                                    a_wall_stops_the_prediction,
                                    a_correction_fades,
                                    a_teleport_is_not_smoothed_and_the_key_stays_down,
                                    others_are_drawn_100_ms_late,
                                    nothing_coasts_for_ever,
                                    a_long_frame_does_not_set_the_clock_back,
                                    the_prediction_never_steps_from_wall_to_wall};
    rig_run(tests, sizeof tests / sizeof *tests);
    return 0;
}
