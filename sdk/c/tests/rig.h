/* A player with the vectors' random bytes, a clock that is set by hand, and a test for its node. */
#ifndef RIG_H
#define RIG_H

#include "check.h"

typedef struct rig {
    worldd_player *player;
    double time;
    int draws, opens, closes, round;
    bool broken;                    /* the transport fails */
    void (*on_send)(struct rig *r); /* if set */
    wd_span inbox;
    uint8_t sent[WORLDD_MAX_PACKET]; /* the last packet, and how many there were */
    size_t sent_size, sent_count;
    uint8_t stream[1 << 16]; /* what has come on this connection's reliable lane */
    size_t stream_size;
    uint8_t state[WORLDD_MAX_PACKET]; /* the last inputs */
    size_t state_size;
    bool deaf; /* the node misses what is sent */
    uint64_t heard;
} rig;

/* Gives the vectors' ticket and the hooks. The caller sets r->player. */
worldd_config rig_config(rig *r);
void rig_open(rig *r);
void rig_close(rig *r);
/* Gives each test an open rig. */
void rig_run(void (*const *tests)(rig *), size_t count);
/* Returns one of the packets of the vectors' node, or after the last an empty span. */
wd_span rig_packet(size_t index);
/* Skips to the next event of a type, which is there. */
worldd_event rig_event(rig *r, int32_t type);

/* Polls, with a packet or an empty span. */
worldd_result rig_poll(rig *r, wd_span packet);
/* Polls every 10 ms for so long. */
void rig_wait(rig *r, int duration);
/* Takes the client's plain text apart, as the node would. */
void rig_hear(rig *r, wd_span plain);

/* Plays the vectors' handshake. With rig_join it goes on until the player, entity 7, stands at 250,004, 0, 99,995. */
void rig_link(rig *r);
void rig_join(rig *r);
/* Takes the next connection as linked. Its hello is not the vectors', so their node cannot answer it. */
void rig_relink(rig *r);

/* These seal a packet as the node, and poll: any plain text; or a message and a state, either of which may be empty. */
worldd_result rig_seal(rig *r, wd_span plain);
worldd_result rig_say(rig *r, wd_span message, wd_span state);
void rig_answer(rig *r, uint64_t number, const char *json);
void rig_result(rig *r, uint64_t number, const char *json);
void rig_view_ended(rig *r, uint64_t number, const char *json);
/* Closes the connection for good, with a code and no message. */
void rig_end(rig *r, const char *code);

/* A schema with the query "best" and the view "top". */
#define RIG_SCHEMA "{\"queries\":[{\"name\":\"best\"}],\"views\":[{\"name\":\"top\"}]}"
/* Welcomes a player that is linked, after a schema unless that is null. */
void rig_welcome(rig *r, const char *schema);

#define BYTES(literal) ((wd_span){(const uint8_t *)(literal), sizeof(literal) - 1})
#define NOTHING BYTES("")

#endif
