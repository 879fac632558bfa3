/* The player's own motion: the server's last word, and then the inputs that this does not reflect yet.
 * Times are the game's. */
#ifndef WD_PREDICT_H
#define WD_PREDICT_H

#include "drawing.h"
#include "ground.h"

/* So many inputs are kept while the server does not answer. */
enum { WD_MAX_PENDING = 64 };

typedef struct {
    int64_t number, tick;
    worldd_vec steer, facing;
} wd_input;

typedef struct {
    const wd_ground *ground;
    int64_t rate, body_tick;
    bool has_body;
    wd_body body;
    wd_input wish, inputs[WD_MAX_PENDING];
    size_t count;
    wd_track tracks[WD_MAX_PENDING + 1]; /* the body's, and one after each input */
    wd_blend correction;
} wd_prediction;

void wd_predict_steer(wd_prediction *p, worldd_vec direction, worldd_vec facing, double time);
void wd_predict_reconcile(wd_prediction *p, const wd_body *body, int64_t tick, double time);
/* Moves all times along with a new tick rate. */
void wd_predict_shift(wd_prediction *p, int64_t by, double time);
wd_pose wd_predict_at(const wd_prediction *p, double time);

#endif
