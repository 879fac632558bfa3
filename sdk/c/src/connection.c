/* One connection to one node, from its hello to its end. */
#include <math.h>
#include <sodium.h>
#include <string.h>

#include "player.h"

enum { HELLO_INTERVAL = 250, HELLO_TIMEOUT = 2000, IP_HEADER_BYTES = 28, MAX_RECEIVED = 1024 };
/* These keep well within what a node allows. */
enum { PACKET_INTERVAL = 32, PACKET_BURST = 4 };
enum { RESUMES = 1, FOLLOWS_DEPLOYMENTS = 2 };
enum { MAX_INPUTS = 8, INPUT_UNACKNOWLEDGED = 70, INPUT_UNCONFIRMED = 300 };

static void end(worldd_player *p, wd_span code, wd_span message, wd_span game_code, bool retry) {
    if (p->connection.ended) return;
    p->connection.ended = true;
    wd_clip(p->reason.code, sizeof p->reason.code, code);
    wd_clip(p->reason.message, sizeof p->reason.message, message);
    wd_clip(p->reason.game_code, sizeof p->reason.game_code, game_code);
    p->reason.retry = retry;
}

void wd_give_up(worldd_player *p, const char *code, const char *message, bool retry) {
    end(p, wd_span_of(code), wd_span_of(message), wd_span_of(""), retry);
}

static void check(worldd_player *p, wd_fault fault) {
    if (fault == WD_OUT_OF_MEMORY || p->packet.failed || p->scratch.failed || p->connection.link.outgoing.failed) {
        wd_give_up(p, "out_of_memory", "the client has run out of memory", false);
    } else if (fault) {
        wd_give_up(p, "protocol_error", "the server has sent something that this client cannot read", false);
    }
}

static void take_reason(worldd_player *p, wd_reader *r) {
    bool retry = wd_read_uint(r, UINT64_MAX) & 1;
    wd_span code = wd_read_bytes(r), message = wd_read_bytes(r), game_code = wd_read_bytes(r);
    if (code.size == 0) wd_fail(r, WD_MALFORMED);
    if (!r->fault) end(p, code, message, game_code, retry);
}

static void lose_transport(worldd_player *p) { wd_give_up(p, "unavailable", "the server cannot be reached", true); }

static void draw(worldd_player *p, uint8_t *bytes, size_t size) {
    if (p->config.random) {
        p->config.random(p->config.user, bytes, size);
    } else {
        randombytes_buf(bytes, size);
    }
}

static bool make_hello(worldd_player *p) {
    wd_handshake *h = &p->connection.handshake;
    wd_buffer *payload = &p->scratch;
    if (sodium_is_zero(p->secret, sizeof p->secret)) draw(p, p->secret, sizeof p->secret);
    draw(p, h->token, sizeof h->token);
    draw(p, h->ephemeral, sizeof h->ephemeral);
    payload->size = 0;
    wd_write_bytes(payload, (wd_span){p->ticket.claim, p->ticket.claim_size});
    wd_write(payload, p->secret, sizeof p->secret);
    wd_write_uint(payload, FOLLOWS_DEPLOYMENTS | (p->resumes ? RESUMES : 0));
    wd_write_uint(payload, (uint64_t)p->heard);
    wd_write_uint(payload, (uint64_t)p->config.assets);
    wd_write(payload, p->schema_sum, sizeof p->schema_sum);
    check(p, WD_SOUND);
    return wd_handshake_begin(h, p->ticket.key, wd_written(payload));
}

void wd_dial(worldd_player *p) {
    wd_connection *c = &p->connection;
    const wd_node *node = &p->ticket.nodes[p->turn++ % p->ticket.node_count];
    int32_t round = (int32_t)WD_MIN(p->failures / p->ticket.node_count, INT32_MAX);
    wd_clip(p->address, sizeof p->address, wd_span_of(node->udp));
    c->dialled_at = c->hello_at = p->now;
    if (!make_hello(p)) wd_give_up(p, "bad_ticket", worldd_message(WORLDD_BAD_TICKET), false);
    c->open = !c->ended && p->config.transport.open(p->transport_user, node->udp, node->websocket, round) >= 0;
    if (!c->open) lose_transport(p);
}

void wd_hang_up(worldd_player *p) {
    if (p->connection.open) p->config.transport.close(p->transport_user);
    wd_link_free(&p->connection.link);
    sodium_memzero(&p->connection, sizeof p->connection);
}

static void take_cookie(worldd_player *p, const uint8_t *cookie) {
    wd_connection *c = &p->connection;
    if (c->linked) {
        memcpy(c->link.cookie, cookie, WD_COOKIE_BYTES);
        c->link.has_cookie = true;
        return;
    }
    memcpy(c->handshake.hello + WD_HELLO_COOKIE, cookie, WD_COOKIE_BYTES);
    if (!c->challenged) c->dialled_at = p->now; /* the way there and back is taken twice */
    c->challenged = true;
    c->hello_at = p->now;
}

static void take_accept(worldd_player *p, wd_span message) {
    wd_connection *c = &p->connection;
    uint8_t plain[WORLDD_MAX_PACKET];
    size_t size;
    if (!wd_handshake_finish(&c->handshake, message, plain, &size, &c->link.keys)) return;
    wd_reader r = wd_reader_of((wd_span){plain, size});
    uint32_t id = (uint32_t)wd_read_fixed(&r, 4);
    if (id == 0) take_reason(p, &r);
    check(p, r.fault);
    sodium_memzero(c->handshake.ephemeral, sizeof c->handshake.ephemeral);
    sodium_memzero(&c->handshake.transcript, sizeof c->handshake.transcript);
    wd_link_begin(&c->link, id, p->now);
    c->linked = true;
    c->hello_at = p->now;
}

static void take_sealed(worldd_player *p, wd_span packet) {
    wd_connection *c = &p->connection;
    uint8_t plain[WORLDD_MAX_PACKET];
    wd_reader r;
    if (!wd_link_open(&c->link, packet, plain, &r, p->now)) return;
    bool closes = wd_link_take(&c->link, &r, p->now, p->waited);
    for (wd_span bytes; (bytes = wd_link_message(&c->link, &r)).size > 0;) {
        wd_reader message = wd_reader_of(bytes);
        wd_take_message(p, &message);
        wd_fail(&r, message.fault);
    }
    if (closes) {
        take_reason(p, &r);
    } else if (c->welcomed && r.rest.size > 0) {
        wd_take_state(p, &r);
    }
    check(p, r.fault);
    const wd_entity *self = p->entities.slots[0];
    if (c->ended || c->joined || !c->has_body || !c->has_holdings || !self || self->entering) return;
    c->joined = true;
    p->joins++;
    p->reason = (wd_reason){.retry = false};
    memcpy(p->node, p->address, sizeof p->node);
    wd_tell(p, WORLDD_EVENT_JOINED);
}

static void take_packet(worldd_player *p, wd_span packet) {
    wd_connection *c = &p->connection;
    wd_reader r = wd_reader_of(packet);
    uint64_t type = wd_read_fixed(&r, 1);
    bool ours = wd_span_equal(wd_take(&r, WD_TOKEN_BYTES), (wd_span){c->handshake.token, WD_TOKEN_BYTES});
    if (type == WD_COOKIE && ours && r.rest.size == WD_COOKIE_BYTES) {
        take_cookie(p, r.rest.data);
    } else if (c->linked) {
        take_sealed(p, packet);
    } else if (type == WD_ACCEPT && ours) {
        take_accept(p, r.rest);
    } else if (type == WD_REFUSAL && ours) {
        take_reason(p, &r);
    }
}

static void transmit(worldd_player *p, wd_span packet) {
    p->bytes_out += (int64_t)packet.size + IP_HEADER_BYTES;
    if (p->config.transport.send(p->transport_user, packet.data, packet.size) < 0) lose_transport(p);
}

static bool inputs_are_due(const worldd_player *p) {
    const wd_connection *c = &p->connection;
    if (!c->welcomed || p->prediction.count == 0) return false;
    /* Once the node has them, a leader may still die with them. */
    double wait =
        c->link.acknowledged < c->input_packet ? INPUT_UNACKNOWLEDGED : INPUT_UNCONFIRMED + c->link.round_trip;
    return p->prediction.wish.number > c->input_number || p->now >= c->input_at + wait;
}

static void write_vec(wd_buffer *b, worldd_vec v) {
    wd_write_int(b, v.x);
    wd_write_int(b, v.y);
    wd_write_int(b, v.z);
}

static void write_inputs(worldd_player *p) {
    wd_connection *c = &p->connection;
    const wd_prediction *own = &p->prediction;
    for (size_t i = own->count - WD_MIN(own->count, MAX_INPUTS); i < own->count; i++) {
        wd_write_uint(&p->scratch, (uint64_t)own->inputs[i].number);
        wd_write_uint(&p->scratch, (uint64_t)own->inputs[i].tick);
        write_vec(&p->scratch, own->inputs[i].steer);
        write_vec(&p->scratch, own->inputs[i].facing);
    }
    c->input_number = own->wish.number;
    c->input_packet = c->link.sent + 1;
    c->input_at = p->now;
}

/* Reports whether a packet was due. */
static bool send_sealed(worldd_player *p) {
    wd_connection *c = &p->connection;
    /* Until the node is heard, it may not know that the handshake is whole. */
    bool confirming = c->link.newest == 0 && p->now >= c->hello_at, inputs = inputs_are_due(p);
    if (p->now < p->free_at - (PACKET_BURST - 1) * PACKET_INTERVAL) return false;
    if (!confirming && !inputs && !wd_link_is_due(&c->link, p->now)) return false;
    p->free_at = fmax(p->free_at, p->now) + PACKET_INTERVAL;
    c->hello_at = p->now + HELLO_INTERVAL;
    p->scratch.size = 0;
    if (inputs) write_inputs(p);
    wd_link_seal(&c->link, &p->packet, wd_written(&p->scratch), confirming, p->now);
    check(p, WD_SOUND);
    if (!c->ended) transmit(p, wd_written(&p->packet));
    return true;
}

void wd_exchange(worldd_player *p) {
    wd_connection *c = &p->connection;
    for (int i = 0; i < MAX_RECEIVED && !c->ended; i++) {
        uint8_t packet[WORLDD_MAX_PACKET + 1];
        int32_t size = p->config.transport.receive(p->transport_user, packet, sizeof packet);
        if (size < 0) lose_transport(p);
        if (size <= 0) break;
        p->bytes_in += (int64_t)size + IP_HEADER_BYTES;
        if (size <= WORLDD_MAX_PACKET) take_packet(p, (wd_span){packet, (size_t)size});
    }
    if (c->linked ? wd_link_is_dead(&c->link, p->now) : p->now - c->dialled_at >= HELLO_TIMEOUT) {
        wd_give_up(p, "unavailable", "the server does not answer", true);
    }
    if (!c->ended && !c->linked && p->now >= c->hello_at) {
        c->hello_at = p->now + HELLO_INTERVAL;
        transmit(p, (wd_span){c->handshake.hello, c->handshake.hello_size});
    }
    wd_send_commands(p);
    if (c->welcomed && !c->ended && !c->said_goodbye) {
        wd_send_views(p);
        wd_send_queries(p);
    }
    for (bool more = c->linked; more && !c->ended;) more = send_sealed(p);
}
