/* When and where things are drawn. Times have their fraction, so that motion is even at any frame rate. */
#ifndef WD_DRAWING_H
#define WD_DRAWING_H

#include "motion.h"

/* Follows the game's time without a jolt. */
typedef struct {
    double set_at, base, correction;
} wd_clock;

typedef struct {
    wd_clock others, own;
    double offsets[2]; /* the highest of the game's time less the local one, in this window and the last */
    double delay, window_at, newest;
    bool known, late;
} wd_clocks;

/* Takes the time of a packet that came at most waited before now. An input needs lead to reach the leader. */
void wd_clocks_observe(wd_clocks *c, double tick_time, double now, double waited, double lead);
void wd_clocks_shift(wd_clocks *c, double by);
double wd_server_time(const wd_clocks *c, double now);
double wd_others_time(const wd_clocks *c, double now);
double wd_own_time(const wd_clocks *c, double now);

/* Hides a correction: it is how far an entity was drawn from its new track, at a time. */
typedef struct {
    double from;
    worldd_vec gap;
} wd_blend;

wd_blend wd_blend_of(double time, worldd_vec drawn, worldd_vec truth);
worldd_vec wd_blend_left(const wd_blend *blend, double time);

typedef struct {
    worldd_vec position, velocity, facing;
} wd_pose;

worldd_vec wd_place(const worldd_motion *m, double time);
wd_pose wd_pose_on(const wd_track *track, double time);

enum { WD_MAX_SEGMENTS = 32 };

typedef struct {
    wd_track track;
    wd_blend blend;
} wd_segment;

/* The tracks that are still to be drawn, the newest last. Past that it extrapolates. */
typedef struct {
    wd_segment *segments;
    size_t count, capacity;
} wd_path;

void wd_path_add(wd_path *path, wd_reader *r, const wd_track *track, double shown);
void wd_path_shift(wd_path *path, int64_t by);
/* These need a path that has a track. */
const wd_track *wd_path_newest(const wd_path *path);
wd_pose wd_path_at(const wd_path *path, double time);

#endif
