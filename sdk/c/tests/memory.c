/* Fails each allocation of the vectors' session in turn. It ends in order, and the sanitizer finds no leak. */
#include <stdlib.h>
#include <string.h>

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

int main(void) {
    static rig r;
    for (int turn = 0;; turn++) {
        until_failure = turn;
        const char *code = play(&r);
        if (until_failure >= 0 || strcmp(code, "out_of_memory") != 0) SAME(code, "logged_out");
        rig_close(&r);
        if (until_failure >= 0) return turn > 50 ? 0 : 1;
    }
}
