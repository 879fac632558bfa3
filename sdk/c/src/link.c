#include "link.h"

#include <math.h>
#include <sodium.h>

enum { PROMPT = 1, MISSED = 2, COOKIE = 4, SEGMENT = 8, CLOSE = 16 };
enum { KEEP_ALIVE = 950, PROBE_AFTER = 1250, PROBE_INTERVAL = 200, SILENCE = 3000, STALL = 10000 };
enum { WINDOW = 16 << 10, MAX_MESSAGE = 16 << 20, NODE_HEADER = 5, OWN_HEADER = 9 };
/* The lanes' share of a packet of 1,000 bytes. */
enum { ROOM = 940 };

void wd_link_begin(wd_link *link, uint32_t id, double now) {
    link->id = id;
    link->sent_at = link->heard_at = link->progress_at = now;
}

void wd_link_free(wd_link *link) {
    wd_buffer_free(&link->outgoing);
    wd_buffer_free(&link->incoming);
    sodium_memzero(link, sizeof *link);
}

bool wd_link_open(wd_link *link, wd_span packet, uint8_t *plain, wd_reader *r, double now) {
    wd_reader outer = wd_reader_of(packet);
    uint64_t type = wd_read_fixed(&outer, 1), counter = wd_read_fixed(&outer, 4);
    if (type != WD_SEALED || counter <= link->newest || outer.rest.size < WD_TAG_BYTES ||
        !wd_open(plain, outer.rest, (wd_span){packet.data, NODE_HEADER}, counter, link->keys.receive)) {
        return false;
    }
    uint64_t gap = WD_MIN(counter - link->newest - 1, 32);
    link->missed = (uint32_t)((uint64_t)link->missed << (gap + 1) | (((uint64_t)1 << gap) - 1));
    link->newest = (uint32_t)counter;
    link->heard_at = now;
    link->ack_owed = link->ack_owed || gap > 0;
    *r = wd_reader_of((wd_span){plain, outer.rest.size - WD_TAG_BYTES});
    return true;
}

static uint64_t first_flight(const wd_link *link) {
    return WD_MAX(link->acknowledged + WD_FLIGHTS, link->sent) - WD_FLIGHTS + 1;
}

static void go_back(wd_link *link) {
    link->in_flight = 0;
    for (size_t i = 0; i < WD_FLIGHTS; i++) link->flights[i].end = 0;
}

/* Of the times that the packet may have taken, the one nearest to the estimate counts. */
static void time_round_trip(wd_link *link, double longest, double waited) {
    double sample = fmin(fmax(link->round_trip, longest - waited), longest);
    link->deviation += link->timed ? (fabs(sample - link->round_trip) - link->deviation) / 4 : sample / 4;
    link->round_trip += (sample - link->round_trip) / (link->timed ? 8 : 1);
    link->timed = true;
}

static void acknowledge(wd_link *link, wd_reader *r, double now, double waited) {
    uint64_t behind = (link->sent - wd_read_fixed(r, 2)) & 0xffff;
    size_t more = (size_t)((wd_read_fixed(r, 2) - link->taken) & 0xffff);
    uint64_t hold = wd_read_fixed(r, 1);
    if (more > link->outgoing.size) wd_fail(r, WD_MALFORMED);
    if (r->fault) return;
    wd_drop_front(&link->outgoing, more);
    link->taken += more;
    link->in_flight -= WD_MIN(link->in_flight, more);
    if (more > 0 || link->outgoing.size == 0) link->progress_at = now;
    if (behind >= link->sent - link->acknowledged) return;
    uint64_t ack = link->sent - behind;
    for (uint64_t counter = first_flight(link); counter <= ack; counter++) {
        const wd_flight *flight = &link->flights[counter % WD_FLIGHTS];
        if (flight->end > link->taken) go_back(link);
        if (counter == ack && hold < 255) time_round_trip(link, fmax(now - flight->at - 4.0 * (double)hold, 0), waited);
    }
    link->acknowledged = ack;
}

bool wd_link_take(wd_link *link, wd_reader *r, double now, double waited) {
    uint64_t flags = wd_read_fixed(r, 1);
    link->ack_owed = link->ack_owed || flags & PROMPT;
    acknowledge(link, r, now, waited);
    wd_take(r, (flags & MISSED ? 4U : 0) + (flags & COOKIE ? WD_COOKIE_BYTES : 0U));
    wd_drop_front(&link->incoming, link->consumed);
    link->consumed = 0;
    if (flags & SEGMENT) {
        size_t known = (size_t)((link->received - wd_read_fixed(r, 2)) & 0xffff);
        wd_span segment = wd_take(r, wd_read_fixed(r, 2));
        if (known < segment.size) {
            wd_write(&link->incoming, segment.data + known, segment.size - known);
            link->received += segment.size - known;
        }
    }
    if (link->incoming.failed) wd_fail(r, WD_OUT_OF_MEMORY);
    return flags & CLOSE;
}

wd_span wd_link_message(wd_link *link, wd_reader *r) {
    wd_reader stream = wd_reader_of(wd_written(&link->incoming));
    wd_take(&stream, link->consumed);
    size_t waiting = stream.rest.size;
    uint64_t size = wd_read_uint(&stream, UINT64_MAX);
    /* A length that cannot be read yet may just be cut short. */
    if (stream.fault ? waiting >= 10 : size == 0 || size > MAX_MESSAGE) wd_fail(r, WD_MALFORMED);
    wd_span message = wd_take(&stream, size);
    if (stream.fault || r->fault) return wd_span_of("");
    link->consumed += waiting - stream.rest.size;
    return message;
}

static size_t unsent(const wd_link *link) { return WD_MIN(link->outgoing.size, WINDOW) - link->in_flight; }

static bool has_timed_out(const wd_link *link, double now) {
    for (uint64_t counter = first_flight(link); counter <= link->sent; counter++) {
        const wd_flight *flight = &link->flights[counter % WD_FLIGHTS];
        if (flight->end > link->taken) return now >= flight->at + link->round_trip + 4 * link->deviation + 100;
    }
    return link->in_flight > 0; /* its flight has been forgotten */
}

bool wd_link_is_due(const wd_link *link, double now) {
    double quiet = now - link->heard_at >= PROBE_AFTER ? PROBE_INTERVAL : KEEP_ALIVE;
    return link->ack_owed || link->has_cookie || unsent(link) > 0 || now - link->sent_at >= quiet ||
           has_timed_out(link, now);
}

bool wd_link_is_dead(const wd_link *link, double now) {
    return now - link->heard_at >= SILENCE || now - link->progress_at >= STALL || link->sent == UINT32_MAX;
}

void wd_link_seal(wd_link *link, wd_buffer *packet, wd_span state, bool prompt, double now) {
    static const uint8_t tag[WD_TAG_BYTES] = {0};
    if (has_timed_out(link, now)) go_back(link);
    size_t size = WD_MIN(unsent(link), ROOM - state.size);
    prompt = prompt || size > 0 || now - link->heard_at >= PROBE_AFTER;
    int flags = (prompt ? PROMPT : 0) | (link->missed ? MISSED : 0) | (link->has_cookie ? COOKIE : 0) |
                (size > 0 ? SEGMENT : 0);
    packet->size = 0;
    wd_write_fixed(packet, WD_SEALED, 1);
    wd_write_fixed(packet, link->id, 4);
    wd_write_fixed(packet, ++link->sent, 4);
    wd_write_fixed(packet, (uint64_t)flags, 1);
    wd_write_fixed(packet, link->newest, 2);
    wd_write_fixed(packet, link->received, 2);
    wd_write_fixed(packet, (uint64_t)fmin((now - link->heard_at) / 4, 255), 1);
    if (link->missed) wd_write_fixed(packet, link->missed, 4);
    if (link->has_cookie) wd_write(packet, link->cookie, sizeof link->cookie);
    if (size > 0) {
        wd_write_fixed(packet, link->taken + link->in_flight, 2);
        wd_write_fixed(packet, size, 2);
        wd_write(packet, link->outgoing.data + link->in_flight, size);
    }
    wd_write(packet, state.data, state.size);
    wd_write(packet, tag, sizeof tag);
    if (packet->failed) return;
    wd_span plain = {packet->data + OWN_HEADER, packet->size - OWN_HEADER - WD_TAG_BYTES};
    wd_seal(packet->data + OWN_HEADER, plain, (wd_span){packet->data, OWN_HEADER}, link->sent, link->keys.send);
    link->in_flight += size;
    link->flights[link->sent % WD_FLIGHTS] = (wd_flight){now, size > 0 ? link->taken + link->in_flight : 0};
    link->sent_at = now;
    link->ack_owed = link->has_cookie = false;
}
