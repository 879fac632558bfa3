/* Vectors and motions, as exactly as the server has them. Every result is kept within 500 km. */
#ifndef WD_MOTION_H
#define WD_MOTION_H

#include "bytes.h"
#include "worldd.h"

#define WD_MAX_TICK ((uint64_t)1 << 42)
#define WD_ZERO ((worldd_vec){0, 0, 0})

enum { WD_FARTHEST = 500000000, WD_MAX_RAMP = 60000 };

worldd_vec wd_add(worldd_vec a, worldd_vec b);
worldd_vec wd_subtract(worldd_vec a, worldd_vec b);
worldd_vec wd_scale(worldd_vec v, int32_t numerator, int32_t denominator);
worldd_vec wd_times(worldd_vec v, double factor);
double wd_length(worldd_vec v);
bool wd_equal(worldd_vec a, worldd_vec b);

int64_t wd_time_of(int64_t tick, int64_t rate);
worldd_vec wd_position_at(const worldd_motion *m, int64_t time);
worldd_vec wd_velocity_at(const worldd_motion *m, int64_t time);
/* Returns the velocity after the ramp. */
worldd_vec wd_cruise(const worldd_motion *m);
worldd_motion wd_ramp(worldd_vec position, worldd_vec from, worldd_vec to, int32_t ramp, int64_t start);

typedef struct {
    worldd_motion motion;
    worldd_vec facing; /* zero for along the motion */
} wd_track;

wd_track wd_read_sample(wd_reader *r, const wd_track *baseline, int64_t start);

/* The player's own, exact. */
typedef struct {
    wd_track track;
    worldd_vec steer;
    int32_t speed, acceleration;
    int64_t input; /* the last that it reflects */
    bool flying;
} wd_body;

wd_body wd_read_body(wd_reader *r, int64_t start);

#endif
