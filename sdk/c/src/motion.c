#include "motion.h"

#include <math.h>

static int64_t keep(int64_t n, int64_t most) { return WD_MAX(WD_MIN(n, most), -most); }

static worldd_vec vec(int64_t x, int64_t y, int64_t z) {
    return (worldd_vec){(int32_t)keep(x, WD_FARTHEST), (int32_t)keep(y, WD_FARTHEST), (int32_t)keep(z, WD_FARTHEST)};
}

worldd_vec wd_add(worldd_vec a, worldd_vec b) {
    return vec((int64_t)a.x + b.x, (int64_t)a.y + b.y, (int64_t)a.z + b.z);
}

worldd_vec wd_subtract(worldd_vec a, worldd_vec b) {
    return vec((int64_t)a.x - b.x, (int64_t)a.y - b.y, (int64_t)a.z - b.z);
}

worldd_vec wd_scale(worldd_vec v, int32_t numerator, int32_t denominator) {
    int64_t n = numerator;
    return vec(v.x * n / denominator, v.y * n / denominator, v.z * n / denominator);
}

worldd_vec wd_times(worldd_vec v, double factor) {
    return vec((int64_t)(v.x * factor), (int64_t)(v.y * factor), (int64_t)(v.z * factor));
}

double wd_length(worldd_vec v) { return sqrt((double)v.x * v.x + (double)v.y * v.y + (double)v.z * v.z); }
bool wd_equal(worldd_vec a, worldd_vec b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
int64_t wd_time_of(int64_t tick, int64_t rate) { return tick * 1000 / rate; }

/* This bound and those in travel are beyond what a server sends. They keep any motion within 64 bits. */
static int64_t elapsed(const worldd_motion *m, int64_t time) {
    return time <= m->start ? 0 : (int64_t)WD_MIN((uint64_t)time - (uint64_t)m->start, (uint64_t)1 << 38);
}

static int64_t travel(int32_t velocity, int32_t acceleration, int64_t t, int64_t ramp) {
    int64_t gained = keep(acceleration * ramp / 1000, 1 << 23);
    return (keep(velocity, 1 << 23) * t + gained * (t - ramp) + gained * ramp / 2) / 1000;
}

worldd_vec wd_position_at(const worldd_motion *m, int64_t time) {
    int64_t t = m->duration > 0 ? WD_MIN(elapsed(m, time), m->duration) : elapsed(m, time);
    int64_t r = WD_MIN(t, m->ramp);
    worldd_vec p = m->position, v = m->velocity, a = m->acceleration;
    return vec(p.x + travel(v.x, a.x, t, r), p.y + travel(v.y, a.y, t, r), p.z + travel(v.z, a.z, t, r));
}

worldd_vec wd_cruise(const worldd_motion *m) { return wd_add(m->velocity, wd_scale(m->acceleration, m->ramp, 1000)); }

worldd_vec wd_velocity_at(const worldd_motion *m, int64_t time) {
    int64_t t = elapsed(m, time);
    if (m->duration > 0 && t >= m->duration) return WD_ZERO;
    return wd_subtract(wd_cruise(m), wd_scale(m->acceleration, (int32_t)WD_MAX(m->ramp - t, 0), 1000));
}

worldd_motion wd_ramp(worldd_vec position, worldd_vec from, worldd_vec to, int32_t ramp, int64_t start) {
    worldd_motion m = {position, to, WD_ZERO, 0, 0, start};
    if (ramp > 0 && !wd_equal(from, to)) {
        m.ramp = ramp;
        m.acceleration = wd_scale(wd_subtract(to, from), 1000, ramp);
        m.velocity = wd_subtract(to, wd_scale(m.acceleration, ramp, 1000));
    }
    return m;
}

worldd_result worldd_motion_at(const worldd_motion *motion, int64_t time, worldd_vec *position, worldd_vec *velocity) {
    if (!motion) return WORLDD_NULL;
    if (motion->ramp < 0 || motion->duration < 0) return WORLDD_INVALID;
    worldd_motion m = *motion; /* a result may be a part of it */
    if (position) *position = wd_position_at(&m, time);
    if (velocity) *velocity = wd_velocity_at(&m, time);
    return WORLDD_OK;
}

static int64_t read_signed(wd_reader *r, unsigned order) { return wd_unzigzag(wd_read_code(r, order, UINT32_MAX)); }
static int32_t read_count(wd_reader *r, unsigned order, int32_t most) {
    return (int32_t)wd_read_code(r, order, (uint64_t)most);
}

static worldd_vec read_vec(wd_reader *r, unsigned order) {
    int64_t x = read_signed(r, order), y = read_signed(r, 0), z = read_signed(r, order);
    return vec(x, y, z);
}

static int64_t in_units(int64_t n, int32_t unit) { return (n + (n < 0 ? -unit : unit) / 2) / unit; }

static worldd_vec read_position(wd_reader *r, const worldd_motion *last, int64_t start, int32_t unit) {
    if (wd_read_bits(r, 1)) {
        worldd_vec p = wd_position_at(last, start);
        return wd_add(read_vec(r, 0), vec(in_units(p.x, unit), in_units(p.y, unit), in_units(p.z, unit)));
    }
    unsigned width = (unsigned)wd_read_bits(r, 5);
    int64_t x = wd_unzigzag(wd_read_bits(r, width)), y = read_signed(r, 0), z = wd_unzigzag(wd_read_bits(r, width));
    return vec(x, y, z);
}

wd_track wd_read_sample(wd_reader *r, const wd_track *baseline, int64_t start) {
    bool coarse = wd_read_bits(r, 1);
    int32_t unit = coarse ? 50 : 10, ramp = 0, duration = 0;
    unsigned velocity_order = coarse ? 6 : 8, facing_order = coarse ? 4 : 6;
    worldd_vec position = read_position(r, &baseline->motion, start, unit), from = WD_ZERO, to = WD_ZERO;
    if (wd_read_bits(r, 1)) {
        to = read_vec(r, velocity_order);
        if (wd_read_bits(r, 1)) {
            ramp = read_count(r, 8, WD_MAX_RAMP);
            from = read_vec(r, velocity_order);
        }
        if (wd_read_bits(r, 1)) duration = read_count(r, 8, INT32_MAX);
    }
    wd_track track = {wd_ramp(wd_scale(position, unit, 1), wd_scale(from, unit, 1), wd_scale(to, unit, 1), ramp, start),
                      WD_ZERO};
    track.motion.duration = duration;
    if (wd_read_bits(r, 1)) track.facing = wd_scale(read_vec(r, facing_order), unit, 1);
    return track;
}

wd_body wd_read_body(wd_reader *r, int64_t start) {
    wd_body body;
    worldd_motion *m = &body.track.motion;
    m->start = start;
    m->position = read_vec(r, 0);
    m->velocity = read_vec(r, 0);
    m->acceleration = read_vec(r, 0);
    body.track.facing = read_vec(r, 0);
    body.steer = read_vec(r, 0);
    m->ramp = read_count(r, 0, WD_MAX_RAMP);
    m->duration = read_count(r, 0, INT32_MAX);
    body.speed = read_count(r, 0, WD_FARTHEST);
    body.acceleration = read_count(r, 0, WD_FARTHEST);
    body.input = (int64_t)wd_read_code(r, 0, WD_MAX_TICK);
    body.flying = wd_read_bits(r, 1);
    return body;
}
