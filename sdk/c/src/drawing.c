#include "drawing.h"

#include <math.h>
#include <string.h>

/* A clock runs up to a tenth faster or slower to meet its aim, and is set if that is over JUMP away.
 * Nothing is extrapolated beyond COAST after the last packet. */
enum { JUMP = 300, WINDOW = 1000, COAST = 3000, FADE = 100, SNAP_DISTANCE = 8 * WORLDD_METRE };

static double read_clock(const wd_clock *c, double now) {
    double passed = now - c->set_at;
    return c->base + passed + fmin(fmax(c->correction, -passed / 10), passed / 10);
}

static void aim(wd_clock *c, double now, double target, bool jump) {
    double current = read_clock(c, now);
    *c =
        jump || fabs(target - current) > JUMP ? (wd_clock){now, target, 0} : (wd_clock){now, current, target - current};
}

void wd_clocks_observe(wd_clocks *c, double tick_time, double now, double waited, double lead) {
    /* A packet that has only lain unread is not late. */
    double unread = c->known ? fmin(fmax(wd_server_time(c, now) - tick_time, 0), waited) : 0;
    double offset = tick_time + unread - now;
    /* One late packet was delayed. Two mean that the game's clock has stood still, as in a failover. */
    bool late = tick_time + unread < wd_server_time(c, now) - JUMP / 2.0;
    bool afresh = !c->known || (late && c->late) || now - c->window_at > 3 * WINDOW;
    if (afresh || now - c->window_at > WINDOW) {
        c->offsets[1] = afresh ? offset : c->offsets[0];
        c->offsets[0] = offset;
        c->window_at = now;
    }
    c->offsets[0] = fmax(c->offsets[0], offset);
    c->late = late && !afresh;
    c->newest = tick_time;
    aim(&c->others, now, wd_server_time(c, now) - c->delay, !c->known);
    aim(&c->own, now, wd_server_time(c, now) + lead, !c->known);
    c->known = true;
}

void wd_clocks_shift(wd_clocks *c, double by) {
    c->others.base += by;
    c->own.base += by;
    c->offsets[0] += by;
    c->offsets[1] += by;
    c->newest += by;
}

double wd_server_time(const wd_clocks *c, double now) { return now + fmax(c->offsets[0], c->offsets[1]); }
double wd_others_time(const wd_clocks *c, double now) { return fmin(read_clock(&c->others, now), c->newest + COAST); }
double wd_own_time(const wd_clocks *c, double now) { return fmin(read_clock(&c->own, now), c->newest + COAST); }

wd_blend wd_blend_of(double time, worldd_vec drawn, worldd_vec truth) {
    worldd_vec gap = wd_subtract(drawn, truth);
    return (wd_blend){time, wd_length(gap) > SNAP_DISTANCE ? WD_ZERO : gap};
}

worldd_vec wd_blend_left(const wd_blend *blend, double time) {
    if (time - blend->from > 10 * FADE) return WD_ZERO;
    return wd_times(blend->gap, exp(fmin(blend->from - time, 0) / FADE));
}

worldd_vec wd_place(const worldd_motion *m, double time) {
    double whole = floor(time);
    worldd_vec at = wd_position_at(m, (int64_t)whole), next = wd_position_at(m, (int64_t)whole + 1);
    return wd_add(at, wd_times(wd_subtract(next, at), time - whole));
}

wd_pose wd_pose_on(const wd_track *track, double time) {
    wd_pose pose = {wd_place(&track->motion, time), wd_velocity_at(&track->motion, (int64_t)time), track->facing};
    worldd_vec along = wd_cruise(&track->motion);
    if (wd_equal(pose.facing, WD_ZERO) && !wd_equal(along, WD_ZERO)) {
        pose.facing = wd_times(along, WORLDD_METRE / wd_length(along));
    }
    return pose;
}

static worldd_vec drawn_on(const wd_segment *s, double time) {
    return wd_add(wd_place(&s->track.motion, time), wd_blend_left(&s->blend, time));
}

void wd_path_add(wd_path *path, wd_reader *r, const wd_track *track, double shown) {
    double from = fmax(shown, (double)track->motion.start);
    wd_segment next = {*track, {from, WD_ZERO}};
    path->segments = wd_grow(r, path->segments, path->count, &path->capacity, sizeof next);
    if (r->fault) return;
    if (path->count > 0) {
        next.blend =
            wd_blend_of(from, drawn_on(&path->segments[path->count - 1], from), wd_place(&track->motion, from));
    }
    path->segments[path->count++] = next;
    size_t over = path->count > WD_MAX_SEGMENTS;
    for (size_t i = over; i < path->count; i++) {
        if (path->segments[i].blend.from <= shown) over = i;
    }
    path->count -= over;
    memmove(path->segments, path->segments + over, path->count * sizeof next);
}

void wd_path_shift(wd_path *path, int64_t by) {
    for (size_t i = 0; i < path->count; i++) {
        path->segments[i].track.motion.start += by;
        path->segments[i].blend.from += (double)by;
    }
}

const wd_track *wd_path_newest(const wd_path *path) { return &path->segments[path->count - 1].track; }

wd_pose wd_path_at(const wd_path *path, double time) {
    const wd_segment *s = &path->segments[path->count - 1];
    while (s > path->segments && time < s->blend.from) s--;
    wd_pose pose = wd_pose_on(&s->track, time);
    pose.position = drawn_on(s, time);
    return pose;
}
