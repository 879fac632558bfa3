/* What a game has been told of the entities. Entity events come from comparing that with the entities, and not from a
 * queue of messages. So it is never larger than one view, and an entity that is sent again is no change. */
#ifndef WD_CHANGES_H
#define WD_CHANGES_H

#include "entities.h"

typedef struct {
    int64_t id;
    int64_t revision;         /* the entity's, when its components were last found to be the same as these */
    wd_components components; /* copies, with the one that was reported longest ago first */
} wd_reported_entity;

typedef struct {
    wd_reported_entity *all; /* by id */
    size_t count, capacity;
    size_t present; /* so many of the first are known not to have left in this poll */
    /* Entities take turns in rounds, so that a game that reads few events in a frame still hears of each. */
    int64_t last_turn, round_end; /* ids */
    bool is_final;                /* the session has ended, and only the leavings remain */
    wd_components removed;        /* their names have been given out, so they are freed at the next poll */
} wd_reported;

void wd_reported_begin_poll(wd_reported *reported);
void wd_reported_free(wd_reported *reported);

#endif
