/* Fails each allocation of the vectors' session, and of one with views, in turn. It ends in order, and the sanitizer
 * finds no leak. */
#include <stdlib.h>
#include <string.h>

#include "player.h"
#include "rig.h"

static int until_failure = -1;

/* The linker sends the library's calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size) { return until_failure-- == 0 ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) { return until_failure-- == 0 ? NULL : __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t size) { return until_failure-- == 0 ? NULL : __real_realloc(old, size); }
// NOLINTEND(bugprone-reserved-identifier)

/* Returns how many more entities have entered than left. An event that finds no memory comes at the next call. */
static int count_entity_events(rig *r) {
    int gained = 0;
    for (;;) {
        worldd_entity_event e;
        worldd_result result = worldd_next_entity_event(r->player, &e);
        if (result == WORLDD_NOT_FOUND) return gained;
        if (result == WORLDD_NO_MEMORY) OK(worldd_next_entity_event(r->player, &e));
        gained += (e.type == WORLDD_ENTITY_EVENT_ENTERED) - (e.type == WORLDD_ENTITY_EVENT_LEFT);
    }
}

static const char *play(rig *r) {
    worldd_config config = rig_config(r);
    worldd_status status;
    int entities = 0;
    worldd_result result = worldd_create(&config, &r->player);
    if (result == WORLDD_OK) result = worldd_call(r->player, "buy", "{\"Kind\":\"sword\"}", NULL);
    if (result == WORLDD_OK) result = worldd_target(r->player, (int64_t)1 << 60);
    if (result == WORLDD_NO_MEMORY) return "out_of_memory";
    for (size_t i = 0; rig_packet(i).size > 0; i++) {
        if (rig_packet(i + 1).size == 0) worldd_log_out(r->player);
        rig_wait(r, 50);
        rig_poll(r, rig_packet(i));
        entities += count_entity_events(r);
    }
    EQUAL(entities, 0);
    OK(worldd_get_status(r->player, &status));
    EQUAL(status.state, WORLDD_STATE_ENDED);
    return status.error.code;
}

/* Only the library's allocations fail, so the node's packets are made here with none. */
static void say(rig *r, wd_span message) {
    uint64_t offset = r->player->connection.link.received;
    uint8_t plain[200] = {8, 0, 0, 0, 0, 255, (uint8_t)offset, (uint8_t)(offset >> 8), (uint8_t)(message.size + 1)};
    plain[10] = (uint8_t)message.size;
    memcpy(plain + 11, message.data, message.size);
    rig_seal(r, (wd_span){plain, 11 + message.size});
}

/* Each query and subscription that was accepted gets its last event, whichever allocation fails. */
static const char *watch(rig *r) {
    worldd_config config = rig_config(r);
    worldd_event e;
    int64_t number;
    if (worldd_create(&config, &r->player) != WORLDD_OK) return "out_of_memory";
    int accepted = worldd_subscribe(r->player, "top", NULL, &number) == WORLDD_OK;
    accepted += worldd_query(r->player, "best", NULL, NULL) == WORLDD_OK;
    if (accepted < 2) return "out_of_memory";
    rig_poll(r, NOTHING);
    rig_poll(r, rig_packet(0));
    rig_poll(r, rig_packet(1));
    say(r, BYTES("\1\66" RIG_SCHEMA));
    say(r, BYTES("\2\1\7\24\5alice\4main"));
    say(r, BYTES("\22\1\3\1\0\5{}"));
    say(r, BYTES("\22\1\3\2\0\2\0\5{}"));
    say(r, BYTES("\24\2\13{\"value\":1}"));
    say(r, BYTES("\23\1\34{\"error\":{\"code\":\"refused\"}}"));
    rig_seal(r, BYTES("\20\0\0\0\0\377\0\12logged_out\0\0"));
    do {
        OK(worldd_next_event(r->player, &e));
        accepted -= e.type == WORLDD_EVENT_RESULT || e.type == WORLDD_EVENT_VIEW_ENDED;
    } while (e.type != WORLDD_EVENT_ENDED);
    EQUAL(accepted, 0);
    return e.error.code;
}

/* Returns how many allocations the session has. */
static int fail_each(const char *(*session)(rig *)) {
    static rig r;
    for (int turn = 0;; turn++) {
        until_failure = turn;
        const char *code = session(&r);
        if (until_failure >= 0 || strcmp(code, "out_of_memory") != 0) SAME(code, "logged_out");
        rig_close(&r);
        if (until_failure >= 0) return turn;
    }
}

int main(void) {
    CHECK(fail_each(play) > 50);
    until_failure = -1;
    CHECK(fail_each(watch) > 30);
    return 0;
}
