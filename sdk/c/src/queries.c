/* Queries from their call to their result. A query only reads, so a new connection just asks it again. */
#include <string.h>

#include "player.h"

/* A node allows 8 unanswered. The limit on bytes keeps a command from waiting long behind them in the stream. */
enum { MAX_QUERIES = 1024, WINDOW = 8, WINDOW_BYTES = 12 << 10 };

worldd_result worldd_query(worldd_player *player, const char *query, const char *args, int64_t *number) {
    worldd_result failure = wd_check_request(player, query, args, WD_MAX_ARGS_BYTES);
    if (failure) return failure;
    if (player->open_queries >= MAX_QUERIES) return WORLDD_BUSY;
    wd_note *note = wd_note_new(WORLDD_EVENT_RESULT, query, args);
    if (!note) return WORLDD_NO_MEMORY;
    note->number = ++player->last_request;
    player->open_queries++;
    wd_notes_push(&player->queries, note);
    if (number) *number = note->number;
    return WORLDD_OK;
}

/* A server from before queries would ignore the message, and never answer. */
static void fail_undeclared(worldd_player *p) {
    for (size_t left = p->queries.count; left > 0; left--) {
        wd_note *note = wd_notes_pop(&p->queries);
        note->declared = note->declared || wd_declares(&p->schema->queries, note->name);
        if (!note->declared) note->lapse = WD_UNDECLARED;
        wd_notes_push(note->declared ? &p->queries : &p->events, note);
    }
}

void wd_send_queries(worldd_player *p) {
    size_t count = 0, bytes = 0;
    fail_undeclared(p);
    for (wd_note *note = p->queries.first; note; note = note->next) {
        count++;
        bytes += strlen(note->name) + strlen(note->args);
        if (count > WINDOW || bytes > WINDOW_BYTES) break;
        if (!note->sent) wd_send_request(p, note);
    }
}

void wd_take_result(worldd_player *p, wd_reader *r) {
    wd_note *note = p->queries.first;
    int64_t number = wd_read_id(r);
    if (!note || !note->sent || note->number != number) {
        wd_fail(r, WD_MALFORMED);
        return;
    }
    wd_read_outcome(note, r);
    if (!r->fault) wd_notes_push(&p->events, wd_notes_pop(&p->queries));
}

void wd_restart_queries(worldd_player *p) {
    for (wd_note *note = p->queries.first; note; note = note->next) {
        note->declared = false;
        note->sent = false;
    }
}

void wd_abandon_queries(worldd_player *p) {
    while (p->queries.first) {
        p->queries.first->lapse = WD_SESSION_ENDED;
        wd_notes_push(&p->events, wd_notes_pop(&p->queries));
    }
}
