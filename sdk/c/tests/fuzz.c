/* The decoder's fuzz target. Its input is a byte for how far the session has come, and then records:
 *
 *     | kind 1 | size 2 | bytes |
 *
 * The rig seals them, so that they get past the cipher. After each, all that a game can read is read.
 * Without libFuzzer it runs seeded mutations of the vectors, or with a directory writes those there.
 */
#include <stdio.h>
#include <string.h>

#include "player.h"
#include "rig.h"

enum { PACKET, PLAIN_TEXT, MESSAGE, STATE, TICKET, COMMAND, WAIT, KINDS };
/* At this stage the player has the subscriptions 1 and 2, and the query 3. */
enum { WATCHING = 3, STAGES };

static void read_value(const worldd_player *p, const worldd_value *value, int depth) {
    static char json[1 << 16];
    worldd_value name, part;
    int64_t n;
    double f;
    worldd_value_int(p, value, "0", &n);
    worldd_value_float(p, value, NULL, &f);
    if (worldd_value_text(p, value, NULL, json, sizeof json, NULL) == WORLDD_OK) CHECK(wd_is_utf8(wd_span_of(json)));
    if (worldd_value_json(p, value, NULL, json, sizeof json, NULL) == WORLDD_OK) {
        CHECK(wd_json_check(wd_span_of(json)).size > 0);
    }
    for (size_t i = 0; depth < 3 && i < 4 && worldd_value_at(p, value, i, &name, &part) == WORLDD_OK; i++) {
        read_value(p, &name, depth + 1);
        read_value(p, &part, depth + 1);
    }
}

static void read_text(const char *text) { CHECK(wd_is_utf8(wd_span_of(text))); }

static void read_all(worldd_player *p) {
    static worldd_entity entities[16];
    static worldd_holding holdings[16];
    static worldd_chunk chunks[4];
    static worldd_cell cells[256];
    worldd_status status;
    worldd_ground ground;
    worldd_value value;
    const char *name;
    size_t count;
    OK(worldd_get_status(p, &status));
    read_text(status.error.message);
    read_text(status.zone);
    for (worldd_event e; worldd_next_event(p, &e) == WORLDD_OK;) {
        read_text(e.name);
        read_text(e.error.message);
        read_value(p, &e.value, 0);
    }
    for (worldd_entity_event e; worldd_next_entity_event(p, &e) == WORLDD_OK;) {
        read_text(e.name);
        read_value(p, &e.value, 0);
    }
    for (size_t i = 0; i < 16 && worldd_view_row(p, 1, i, &value) == WORLDD_OK; i++) read_value(p, &value, 0);
    worldd_entities(p, entities, 16, &count);
    EQUAL(p->reported.count, p->ended ? 0 : count);
    for (size_t i = 0; i < WD_MIN(count, 16); i++) {
        worldd_cell_at(p, &entities[i].position, cells);
        for (size_t j = 0; worldd_component_at(p, entities[i].id, j, &name, &value) == WORLDD_OK; j++) {
            read_value(p, &value, 0);
        }
    }
    worldd_holdings(p, holdings, 16, &count);
    for (size_t i = 0; i < WD_MIN(count, 16); i++) {
        read_text(holdings[i].name);
        read_value(p, &holdings[i].attrs, 0);
    }
    OK(worldd_get_ground(p, &ground));
    read_value(p, &ground.legend, 0);
    worldd_chunks(p, chunks, 4, &count);
    for (size_t i = 0, n; i < WD_MIN(count, 4); i++) OK(worldd_cells(p, chunks[i].x, chunks[i].z, cells, 256, &n));
}

static void apply(rig *r, uint64_t kind, wd_span data) {
    char text[1 << 16];
    worldd_config config = WORLDD_CONFIG_INIT;
    worldd_player *other;
    memcpy(text, data.data, data.size);
    text[data.size] = '\0';
    config.ticket = text;
    switch (kind) {
    case PACKET: rig_poll(r, data); break;
    case PLAIN_TEXT: rig_seal(r, data); break;
    case MESSAGE: rig_say(r, data, NOTHING); break;
    case STATE: rig_say(r, NOTHING, data); break;
    case TICKET:
        worldd_create(&config, &other);
        OK(worldd_destroy(&other));
        break;
    case COMMAND: worldd_call(r->player, "buy", text, NULL); break;
    default:
        worldd_steer(r->player, &(worldd_vec){text[0] * 9, 0, (int32_t)data.size * 50}, NULL);
        r->time += 20.0 * (uint8_t)text[0];
        rig_poll(r, NOTHING);
    }
}

static void watch(rig *r) {
    int64_t number;
    OK(worldd_subscribe(r->player, "top", NULL, &number));
    OK(worldd_subscribe(r->player, "top", NULL, &number));
    OK(worldd_query(r->player, "best", NULL, NULL));
    rig_link(r);
    rig_welcome(r, RIG_SCHEMA);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static rig r;
    wd_reader in = wd_reader_of((wd_span){data, size});
    uint64_t stage = wd_read_fixed(&in, 1) % STAGES;
    rig_open(&r);
    if (stage == 1) rig_link(&r);
    if (stage == 2) rig_join(&r);
    if (stage == WATCHING) watch(&r);
    worldd_call(r.player, "buy", NULL, NULL);
    for (rig_poll(&r, NOTHING); in.rest.size >= 3; read_all(r.player)) {
        uint64_t kind = wd_read_fixed(&in, 1) % KINDS, length = wd_read_fixed(&in, 2);
        apply(&r, kind, wd_take(&in, WD_MIN(length, in.rest.size)));
    }
    rig_close(&r);
    return 0;
}

#ifndef WITH_LIBFUZZER
static void put_record(wd_buffer *seed, uint64_t kind, wd_span data) {
    wd_write_fixed(seed, kind, 1);
    wd_write_fixed(seed, data.size, 2);
    wd_write(seed, data.data, data.size);
}

/* Spells the vectors' session: as its packets; and from its handshake or its joining on, as what they carry. */
static wd_buffer make_seed(uint8_t stage) {
    static rig r;
    wd_buffer seed = {0};
    wd_link *link;
    uint8_t plain[WORLDD_MAX_PACKET];
    wd_write(&seed, &stage, 1);
    rig_open(&r);
    (stage == 2 ? rig_join : rig_link)(&r);
    link = &r.player->connection.link;
    link->outgoing.size = 0;
    put_record(&seed, TICKET, wd_span_of(text_in(golden("session"), "ticket")));
    put_record(&seed, COMMAND, BYTES("{\"a\":[1.5e3,\"\\u00e9\"]}"));
    for (size_t i = 0; rig_packet(i).size > 0; i++) {
        wd_reader in;
        if (stage == 0) put_record(&seed, PACKET, rig_packet(i));
        put_record(&seed, WAIT, BYTES("\x03"));
        if (stage == 0 || !wd_link_open(link, rig_packet(i), plain, &in, 0)) continue;
        plain[3] = plain[4] = 0; /* it has received nothing */
        if (wd_link_take(link, &in, 0, 0)) break;
        for (wd_span m; (m = wd_link_message(link, &in)).size > 0;) put_record(&seed, MESSAGE, m);
        put_record(&seed, STATE, in.rest);
    }
    rig_close(&r);
    return seed;
}

static wd_buffer make_watching_seed(void) {
    wd_buffer seed = {0};
    wd_write_fixed(&seed, WATCHING, 1);
    for (int i = 0; i < 4; i++) {
        put_record(&seed, MESSAGE, BYTES("\22\1\3\50\5\17{\"n\":1}\17{\"n\":2}"));
        put_record(&seed, MESSAGE, BYTES("\22\1\1\50\5\2\1\17{\"n\":3}"));
        put_record(&seed, MESSAGE, BYTES("\22\1\2\51\4\4\0"));
    }
    put_record(&seed, MESSAGE, BYTES("\24\3\13{\"value\":1}"));
    put_record(&seed, MESSAGE, BYTES("\23\2\34{\"error\":{\"code\":\"refused\"}}"));
    return seed;
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static void save(const char *directory, int stage, const wd_buffer *seed) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/seed%d", directory, stage);
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(seed->data, 1, seed->size, file) == seed->size && fclose(file) == 0);
}

int main(int argc, char **argv) {
    static uint8_t changed[1 << 14];
    uint64_t state = 1;
    for (int stage = 0; stage < STAGES; stage++) {
        wd_buffer seed = stage == WATCHING ? make_watching_seed() : make_seed((uint8_t)stage);
        CHECK(seed.size > 200 && seed.size < sizeof changed);
        if (argc > 1) save(argv[1], stage, &seed);
        for (int round = 0; argc == 1 && round < 500; round++) {
            memcpy(changed, seed.data, seed.size);
            for (int i = 0; i < round % 4; i++)
                changed[1 + next_random(&state) % (seed.size - 1)] = (uint8_t)next_random(&state);
            LLVMFuzzerTestOneInput(changed, seed.size);
        }
        wd_buffer_free(&seed);
    }
    return 0;
}
#endif
