/* A connection whose handshake is done: sealed packets, and the stream within them. */
#ifndef WD_LINK_H
#define WD_LINK_H

#include "handshake.h"

/* Four seconds of packets at the highest rate, which is longer than a node may be silent. */
enum { WD_FLIGHTS = 128 };

typedef struct {
    double at;
    uint64_t end; /* of its segment, or 0 */
} wd_flight;

typedef struct {
    wd_keys keys;
    uint32_t id;
    uint64_t sent, acknowledged;   /* counters */
    wd_flight flights[WD_FLIGHTS]; /* by counter */
    double sent_at, heard_at, progress_at, round_trip, deviation;
    bool timed;

    uint32_t newest, missed;
    bool ack_owed, has_cookie;
    uint8_t cookie[WD_COOKIE_BYTES];

    /* What the node lacks begins at the offset taken, and in_flight of it has been sent. */
    wd_buffer outgoing, incoming;
    uint64_t taken, received;
    size_t in_flight, consumed;
} wd_link;

void wd_link_begin(wd_link *link, uint32_t id, double now);
void wd_link_free(wd_link *link);

/* Opens a packet into a buffer of its size. It returns false for one that is to be dropped. */
bool wd_link_open(wd_link *link, wd_span packet, uint8_t *plain, wd_reader *r, double now);
/* Reads up to the state, and reports whether that is a reason. The packet came at most waited before now. */
bool wd_link_take(wd_link *link, wd_reader *r, double now, double waited);
/* Returns the next whole message, which is valid until the next take, or an empty span. */
wd_span wd_link_message(wd_link *link, wd_reader *r);

bool wd_link_is_due(const wd_link *link, double now);
bool wd_link_is_dead(const wd_link *link, double now);
void wd_link_seal(wd_link *link, wd_buffer *packet, wd_span state, bool prompt, double now);

#endif
