/* The golden vectors of queries and views. */
#include <string.h>

#include "player.h"
#include "rig.h"

static bool has(wd_span object, const char *name) { return wd_json_member(object, name).size > 0; }

static const char *text_of(wd_span string) {
    static char text[1000];
    wd_out out = {text, sizeof text, 0};
    wd_json_put_text(&out, string);
    OK(wd_finish(&out, NULL));
    return text;
}

static const char *json_of(const worldd_player *p, const worldd_value *value) {
    static char json[1000];
    OK(worldd_value_json(p, value, NULL, json, sizeof json, NULL));
    return json;
}

static void check_rows(const worldd_player *p, int64_t number, wd_span rows) {
    worldd_value row;
    size_t i = 0;
    for (wd_span want; next_of(&rows, &want); i++) {
        OK(worldd_view_row(p, number, i, &row));
        SAME(json_of(p, &row), text_of(want));
    }
    EQUAL(worldd_view_row(p, number, i, &row), WORLDD_NOT_FOUND);
}

static worldd_result say_edits(rig *r, wd_span edits) {
    wd_buffer message = {0};
    wd_write(&message, "\22\1\3\0\0", 5); /* a whole list, for the subscription 1 */
    wd_write(&message, edits.data, edits.size);
    worldd_result result = rig_say(r, wd_written(&message), NOTHING);
    wd_buffer_free(&message);
    return result;
}

static void edit(rig *r, wd_span vector) {
    wd_buffer shown = {0};
    int64_t number;
    OK(worldd_subscribe(r->player, "top", NULL, &number));
    rig_link(r);
    rig_welcome(r, RIG_SCHEMA);
    for (wd_span rows = wd_json_member(vector, "shown"), row; next_of(&rows, &row);) {
        const char *text = text_of(row);
        wd_write_uint(&shown, 2 * strlen(text) + 1);
        wd_write(&shown, text, strlen(text));
    }
    OK(say_edits(r, wd_written(&shown)));
    wd_buffer_free(&shown);
    say_edits(r, bytes_in(vector, "hex"));
    if (wd_json_lead(wd_json_member(vector, "rows")) == '[') {
        OK(rig_poll(r, NOTHING));
        check_rows(r->player, number, wd_json_member(vector, "rows"));
    } else {
        SAME(rig_event(r, WORLDD_EVENT_ENDED).error.code, "protocol_error");
    }
}

static void act(worldd_player *p, wd_span action) {
    int64_t number;
    if (has(action, "unsubscribe")) {
        OK(worldd_unsubscribe(p, number_in(action, "unsubscribe")));
        return;
    }
    if (has(action, "query")) {
        OK(worldd_query(p, text_in(action, "query"), text_in(action, "args"), &number));
    } else {
        OK(worldd_subscribe(p, text_in(action, "subscribe"), text_in(action, "args"), &number));
    }
    EQUAL(number, number_in(action, "id"));
}

static void from_client(rig *r, rig *twin, wd_span step) {
    for (wd_span actions = wd_json_member(step, "do"), action; next_of(&actions, &action);) {
        act(r->player, action);
        OK(rig_poll(r, NOTHING));
    }
    rig_wait(r, 50);
    if (has(step, "plaintext")) rig_hear(twin, bytes_in(step, "plaintext"));
    CHECK(wd_span_equal((wd_span){r->stream, r->stream_size}, (wd_span){twin->stream, twin->stream_size}));
}

static void check_outcome(const worldd_player *p, const worldd_event *e, wd_span want) {
    wd_span json = wd_span_of(text_in(want, "json")), error = wd_json_member(json, "error");
    if (error.size == 0) {
        check_json(json_of(p, &e->value), wd_json_member(json, "value"), true);
        return;
    }
    SAME(e->error.code, text_in(error, "code"));
    SAME(e->error.message, text_in(error, "message"));
    SAME(e->error.game_code, text_in(error, "game_code"));
}

static void check_event(worldd_player *p, wd_span want) {
    worldd_event e;
    OK(worldd_next_event(p, &e));
    if (e.type == WORLDD_EVENT_JOINED) OK(worldd_next_event(p, &e));
    if (has(want, "closed")) {
        /* The subscription that is left ends with the session, and before it. */
        EQUAL(e.type, WORLDD_EVENT_VIEW_ENDED);
        SAME(e.error.code, text_in(want, "closed"));
        OK(worldd_next_event(p, &e));
        EQUAL(e.type, WORLDD_EVENT_ENDED);
    } else if (has(want, "rows")) {
        CHECK(e.type == WORLDD_EVENT_VIEW_CHANGED && e.number == number_in(want, "rows"));
    } else if (has(want, "ended")) {
        CHECK(e.type == WORLDD_EVENT_VIEW_ENDED && e.number == number_in(want, "ended"));
        check_outcome(p, &e, want);
    } else {
        CHECK(e.type == WORLDD_EVENT_RESULT && e.number == number_in(want, "result"));
        check_outcome(p, &e, want);
    }
}

static void check_views(const worldd_player *p, wd_span views) {
    for (int64_t number = 1; number <= p->last_request; number++) {
        worldd_view view;
        wd_span want;
        if (worldd_get_view(p, number, &view) != WORLDD_OK || view.revision == 0) continue;
        CHECK(next_of(&views, &want) && number == number_in(want, "id"));
        CHECK(view.count == number_in(want, "count") && view.rank == number_in(want, "rank"));
        check_rows(p, number, wd_json_member(want, "rows"));
    }
    CHECK(!next_of(&views, &(wd_span){0}));
}

static void from_node(rig *r, wd_span step) {
    wd_span then = wd_json_member(step, "then");
    if (rig_poll(r, bytes_in(step, "packet")) == WORLDD_OK) check_views(r->player, wd_json_member(then, "views"));
    for (wd_span events = wd_json_member(then, "events"), want; next_of(&events, &want);) check_event(r->player, want);
    for (worldd_event e; worldd_next_event(r->player, &e) == WORLDD_OK;) EQUAL(e.type, WORLDD_EVENT_JOINED);
}

int main(void) {
    static rig r, twin;
    size_t count = 0;
    for (wd_span edits = golden("edits"), vector; next_of(&edits, &vector); count++) {
        rig_open(&r);
        edit(&r, vector);
        rig_close(&r);
    }
    CHECK(count > 0);

    rig_open(&r);
    for (wd_span steps = golden("view_steps"), step; next_of(&steps, &step);) {
        if (strcmp(text_in(step, "from"), "node") == 0) {
            from_node(&r, step);
        } else {
            from_client(&r, &twin, step);
        }
    }
    EQUAL(worldd_poll(r.player), WORLDD_ENDED);
    rig_close(&r);
    return 0;
}
