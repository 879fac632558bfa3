#include "rig.h"

#include <string.h>

#include "player.h"

enum {
    MISSED = 2,
    COOKIE = 4,
    SEGMENT = 8,
    CLOSE = 16,
    OWN_HEADER = 9,
    NODE_HEADER = 5,
    MAX_STEPS = 32,
    MAX_SEGMENT = 1100
};
enum { SCHEMA = 1, ANSWER = 10, VIEW_ENDED = 19, RESULT = 20 };

/* The vectors, read once, since a fuzzer begins thousands of sessions in a second. */
static struct {
    const char *ticket;
    int64_t assets;
    wd_span drawn[3], packets[MAX_STEPS];
    size_t count;
} session;

static void load(void) {
    if (session.ticket) return;
    wd_span json = golden("session");
    session.ticket = text_in(json, "ticket");
    session.assets = number_in(json, "assets");
    session.drawn[0] = bytes_in(json, "secret");
    session.drawn[1] = bytes_in(json, "token");
    session.drawn[2] = bytes_in(json, "client_ephemeral");
    for (wd_span steps = golden("steps"), step; next_of(&steps, &step);) {
        if (strcmp(text_in(step, "from"), "node") == 0) session.packets[session.count++] = bytes_in(step, "packet");
    }
}

static double read_clock(void *user) { return ((rig *)user)->time; }

static void draw(void *user, uint8_t *bytes, size_t size) {
    int turn = ((rig *)user)->draws++;
    wd_span drawn = session.drawn[turn == 0 ? 0 : 2 - turn % 2];
    EQUAL(size, drawn.size);
    memcpy(bytes, drawn.data, size);
}

static int32_t open_transport(void *user, const char *udp, const char *websocket, int32_t round) {
    rig *r = user;
    CHECK(udp && websocket && r->opens == r->closes);
    r->round = round;
    r->stream_size = r->heard = 0;
    r->opens += !r->broken;
    return r->broken ? -1 : 0;
}

void rig_hear(rig *r, wd_span plain) {
    wd_reader in = wd_reader_of(plain);
    uint64_t flags = wd_read_fixed(&in, 1);
    wd_take(&in, 5 + (flags & MISSED ? 4U : 0) + (flags & COOKIE ? 16U : 0));
    if (flags & SEGMENT) {
        size_t offset = (size_t)wd_read_fixed(&in, 2);
        wd_span segment = wd_take(&in, wd_read_fixed(&in, 2));
        CHECK(!in.fault && offset + segment.size <= sizeof r->stream);
        memcpy(r->stream + offset, segment.data, segment.size);
        if (offset <= r->stream_size) r->stream_size = WD_MAX(r->stream_size, offset + segment.size);
    }
    CHECK(!in.fault);
    if (in.rest.size == 0) return;
    memcpy(r->state, in.rest.data, in.rest.size);
    r->state_size = in.rest.size;
}

static int32_t take(void *user, const uint8_t *packet, size_t size) {
    rig *r = user;
    const wd_link *link = &r->player->connection.link;
    uint8_t plain[WORLDD_MAX_PACKET];
    CHECK(size <= 1000 || packet[0] == WD_HELLO);
    memcpy(r->sent, packet, size);
    r->sent_size = size;
    r->sent_count++;
    if (packet[0] == WD_SEALED && !r->deaf) {
        wd_span sealed = {packet + OWN_HEADER, size - OWN_HEADER};
        CHECK(wd_open(plain, sealed, (wd_span){packet, OWN_HEADER}, link->sent, link->keys.send));
        rig_hear(r, (wd_span){plain, sealed.size - WD_TAG_BYTES});
        r->heard = link->sent;
    }
    if (r->on_send) r->on_send(r);
    return r->broken ? -1 : 0;
}

static int32_t give(void *user, uint8_t *packet, size_t capacity) {
    rig *r = user;
    size_t size = WD_MIN(r->inbox.size, capacity);
    if (size > 0) memcpy(packet, r->inbox.data, size);
    r->inbox.size = 0;
    return r->broken ? -1 : (int32_t)size;
}

static void close_transport(void *user) { ((rig *)user)->closes++; }

worldd_config rig_config(rig *r) {
    worldd_config config = WORLDD_CONFIG_INIT;
    load();
    memset(r, 0, sizeof *r);
    config.ticket = session.ticket;
    config.assets = session.assets;
    config.user = r;
    config.transport = (worldd_transport){open_transport, take, give, close_transport};
    config.clock = read_clock;
    config.random = draw;
    return config;
}

void rig_open(rig *r) {
    worldd_config config = rig_config(r);
    OK(worldd_create(&config, &r->player));
}

void rig_close(rig *r) {
    OK(worldd_destroy(&r->player));
    EQUAL(r->closes, r->opens);
}

void rig_run(void (*const *tests)(rig *), size_t count) {
    static rig r;
    for (size_t i = 0; i < count; i++) {
        rig_open(&r);
        tests[i](&r);
        rig_close(&r);
    }
}

wd_span rig_packet(size_t index) { return session.packets[index]; }

worldd_event rig_event(rig *r, int32_t type) {
    worldd_event event;
    do OK(worldd_next_event(r->player, &event));
    while (event.type != type);
    return event;
}

worldd_result rig_poll(rig *r, wd_span packet) {
    r->inbox = packet;
    worldd_result result = worldd_poll(r->player);
    r->inbox.size = 0;
    return result;
}

void rig_wait(rig *r, int duration) {
    for (int passed = 0; passed < duration; passed += 10) {
        r->time += 10;
        rig_poll(r, NOTHING);
    }
}

void rig_link(rig *r) {
    OK(rig_poll(r, NOTHING));
    OK(rig_poll(r, session.packets[0]));
    OK(rig_poll(r, session.packets[1]));
    CHECK(r->player->connection.linked);
}

void rig_relink(rig *r) {
    while (r->opens == r->closes) rig_wait(r, 10);
    wd_link_begin(&r->player->connection.link, 1, r->player->now);
    r->player->connection.linked = true;
}

void rig_join(rig *r) {
    rig_link(r);
    for (size_t i = 2; !r->player->connection.joined; i++) {
        CHECK(i < session.count);
        OK(rig_poll(r, session.packets[i]));
    }
}

worldd_result rig_seal(rig *r, wd_span plain) {
    const wd_link *link = &r->player->connection.link;
    uint32_t n = link->newest + 1;
    uint8_t packet[WORLDD_MAX_PACKET] = {WD_SEALED, (uint8_t)n, (uint8_t)(n >> 8), (uint8_t)(n >> 16)};
    plain.size = WD_MIN(plain.size, sizeof packet - NODE_HEADER - WD_TAG_BYTES);
    wd_seal(packet + NODE_HEADER, plain, (wd_span){packet, NODE_HEADER}, n, link->keys.receive);
    return rig_poll(r, (wd_span){packet, NODE_HEADER + plain.size + WD_TAG_BYTES});
}

/* Begins a packet that acknowledges all that the node has heard. */
static wd_buffer begin_packet(const rig *r, uint64_t flags) {
    wd_buffer plain = {0};
    wd_write_fixed(&plain, flags, 1);
    wd_write_fixed(&plain, r->heard, 2);
    wd_write_fixed(&plain, r->stream_size, 2);
    wd_write_fixed(&plain, 255, 1); /* so that the round trip stays 0 */
    return plain;
}

void rig_end(rig *r, const char *code) {
    wd_buffer plain = begin_packet(r, CLOSE);
    wd_write_uint(&plain, 0);
    wd_write_bytes(&plain, wd_span_of(code));
    wd_write_bytes(&plain, NOTHING);
    wd_write_bytes(&plain, NOTHING);
    EQUAL(rig_seal(r, wd_written(&plain)), WORLDD_ENDED);
    wd_buffer_free(&plain);
}

static worldd_result say_segment(rig *r, wd_span segment, wd_span state) {
    wd_buffer plain = begin_packet(r, segment.size > 0 ? SEGMENT : 0);
    if (segment.size > 0) {
        wd_write_fixed(&plain, r->player->connection.link.received, 2);
        wd_write_fixed(&plain, segment.size, 2);
        wd_write(&plain, segment.data, segment.size);
    }
    wd_write(&plain, state.data, state.size);
    worldd_result result = rig_seal(r, wd_written(&plain));
    wd_buffer_free(&plain);
    return result;
}

worldd_result rig_say(rig *r, wd_span message, wd_span state) {
    wd_buffer stream = {0};
    if (message.size > 0) wd_write_bytes(&stream, message);
    wd_reader unsent = wd_reader_of(wd_written(&stream));
    while (unsent.rest.size > MAX_SEGMENT) say_segment(r, wd_take(&unsent, MAX_SEGMENT), NOTHING);
    worldd_result result = say_segment(r, unsent.rest, state);
    wd_buffer_free(&stream);
    return result;
}

/* A number of 0 is left out. */
static void say_json(rig *r, uint64_t kind, uint64_t number, const char *json) {
    wd_buffer message = {0};
    wd_write_fixed(&message, kind, 1);
    if (number != 0) wd_write_uint(&message, number);
    wd_write_bytes(&message, wd_span_of(json));
    rig_say(r, wd_written(&message), NOTHING);
    wd_buffer_free(&message);
}

void rig_answer(rig *r, uint64_t number, const char *json) { say_json(r, ANSWER, number, json); }
void rig_result(rig *r, uint64_t number, const char *json) { say_json(r, RESULT, number, json); }
void rig_view_ended(rig *r, uint64_t number, const char *json) { say_json(r, VIEW_ENDED, number, json); }

void rig_welcome(rig *r, const char *schema) {
    if (schema) say_json(r, SCHEMA, 0, schema);
    rig_say(r, BYTES("\2\1\7\24\5alice\4main"), NOTHING);
}
