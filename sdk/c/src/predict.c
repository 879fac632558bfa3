#include "predict.h"

#include <math.h>
#include <string.h>

/* The steps cover the longest that a motion coasts, and the age of the last word before that. */
enum { STEP = 1000, MAX_STEPS = 5 };

/* The server has seen to the walls before its last word, which in an outage is seconds ago. A slide is short,
 * so that time is walked in steps. */
static worldd_vec walked(const wd_prediction *p, const worldd_motion *m, double time) {
    if (p->body.flying) return wd_place(m, time);
    double word = p->has_body ? (double)wd_time_of(p->body_tick, p->rate) : time;
    int steps = (int)fmin(fmax(ceil((time - word) / STEP), 1), MAX_STEPS);
    worldd_vec from = wd_place(m, time - steps * STEP), at = from;
    while (steps-- > 0) {
        worldd_vec to = wd_place(m, time - steps * STEP);
        at = wd_ground_slide(p->ground, at, wd_add(at, wd_subtract(to, from)));
        from = to;
    }
    return at;
}

wd_pose wd_predict_at(const wd_prediction *p, double time) {
    const wd_track *track = &p->tracks[p->count];
    while (track > p->tracks && time < (double)track->motion.start) track--;
    wd_pose pose = wd_pose_on(track, time);
    pose.position = wd_add(walked(p, &track->motion, time), wd_blend_left(&p->correction, time));
    pose.facing = p->tracks[p->count].facing;
    return pose;
}

/* Returns the first tick at or after a time. */
static int64_t tick_at(const wd_prediction *p, double time) {
    return (int64_t)fmin(fmax(ceil(ceil(time) * (double)p->rate / 1000), 0), (double)WD_MAX_TICK - 1);
}

static wd_track after_input(const wd_prediction *p, wd_track track, const wd_input *input) {
    const wd_body *body = &p->body;
    const worldd_motion *m = &track.motion;
    int64_t tick = WD_MAX(input->tick - 1, p->body_tick);
    if (body->flying) tick = WD_MAX(tick, tick_at(p, (double)(body->track.motion.start + body->track.motion.duration)));
    int64_t start = WD_MAX(wd_time_of(tick, p->rate), m->start);
    worldd_vec want = wd_scale(input->steer, body->speed, WORLDD_METRE), from = wd_velocity_at(m, start);
    if (!wd_equal(want, wd_cruise(m)) || m->duration > 0) {
        from.y = 0;
        double change = ceil(wd_length(wd_subtract(want, from)));
        double ramp = body->acceleration > 0 ? fmin(change * 1000 / body->acceleration + 1, WD_MAX_RAMP) : 0;
        track.motion = wd_ramp(walked(p, m, (double)start), from, want, (int32_t)ramp, start);
    }
    if (!wd_equal(input->facing, WD_ZERO)) track.facing = input->facing;
    return track;
}

/* Does with each input what the server will, and hides the difference from where the player was drawn. */
static void replay(wd_prediction *p, double time, const worldd_vec *drawn) {
    p->tracks[0] = p->body.track;
    for (size_t i = 0; i < p->count; i++) p->tracks[i + 1] = after_input(p, p->tracks[i], &p->inputs[i]);
    p->correction = (wd_blend){time, WD_ZERO};
    if (drawn) p->correction = wd_blend_of(time, *drawn, wd_predict_at(p, time).position);
}

static void drop_oldest(wd_prediction *p) { memmove(p->inputs, p->inputs + 1, --p->count * sizeof *p->inputs); }

static void add_input(wd_prediction *p, double time) {
    p->wish.number++;
    p->wish.tick = tick_at(p, time) + 1;
    while (p->count > 0 && p->inputs[p->count - 1].tick >= p->wish.tick) p->count--;
    if (p->count == WD_MAX_PENDING) drop_oldest(p);
    p->inputs[p->count++] = p->wish;
}

static worldd_vec shortened(worldd_vec v, double least) {
    double length = wd_length(v);
    return length > least ? wd_times(v, WORLDD_METRE / length) : v;
}

void wd_predict_steer(wd_prediction *p, worldd_vec direction, worldd_vec facing, double time) {
    direction.y = 0;
    direction = shortened(direction, WORLDD_METRE);
    facing = shortened(facing, 0);
    if (wd_equal(direction, p->wish.steer) && wd_equal(facing, p->wish.facing)) return;
    worldd_vec drawn = wd_predict_at(p, time).position;
    p->wish.steer = direction;
    p->wish.facing = facing;
    add_input(p, time);
    replay(p, time, &drawn);
}

void wd_predict_reconcile(wd_prediction *p, const wd_body *body, int64_t tick, double time) {
    worldd_vec drawn = wd_predict_at(p, time).position;
    p->body = *body;
    p->body_tick = tick;
    while (p->count > 0 && p->inputs[0].number <= body->input) drop_oldest(p);
    /* A teleport or a silence has halted the player, whose key is still down. */
    if (p->count == 0 && wd_equal(body->steer, WD_ZERO) && !wd_equal(p->wish.steer, WD_ZERO)) add_input(p, time);
    replay(p, time, p->has_body ? &drawn : NULL);
    p->has_body = true;
}

void wd_predict_shift(wd_prediction *p, int64_t by, double time) {
    p->body.track.motion.start += by;
    for (size_t i = 0; i <= p->count; i++) p->tracks[i].motion.start += by;
    p->correction.from += (double)by;
    if (p->count == 0) return;
    /* At a lower rate, the ticks of the pending inputs could be a long way off. */
    worldd_vec drawn = wd_predict_at(p, time).position;
    add_input(p, time);
    replay(p, time, &drawn);
}
