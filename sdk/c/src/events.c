/* Commands from their call to their answer, and the other events. */
#include <stdlib.h>
#include <string.h>

#include "player.h"

enum { MAX_NAME_BYTES = 128, MAX_COMMANDS = 1024, MAX_WAITING = 256 };
/* The other events cannot fill this, so only a game that reads no events misses a JOINED, LOST or DEPLOYED. */
enum { MAX_EVENTS = 4096 };

void wd_notes_push(wd_notes *notes, wd_note *note) {
    note->next = NULL;
    *(notes->first ? &notes->last->next : &notes->first) = note;
    notes->last = note;
    notes->count++;
}

wd_note *wd_notes_pop(wd_notes *notes) {
    wd_note *note = notes->first;
    notes->first = note->next;
    notes->count--;
    return note;
}

void wd_note_free(wd_note *note) {
    wd_datum_free(&note->notice);
    free(note->name);
    free(note->args);
    free(note->answer);
    free(note->code);
    free(note->message);
    free(note->game_code);
    free(note);
}

void wd_notes_free(wd_notes *notes) {
    while (notes->first) wd_note_free(wd_notes_pop(notes));
}

static char *copy_text(wd_reader *r, const char *text) { return (char *)wd_copy(r, wd_span_of(text)); }

worldd_result wd_check_request(const worldd_player *p, const char *name, const char *args, size_t most_args) {
    worldd_result failure = wd_admit(p, name);
    if (failure) return failure;
    wd_span json = wd_span_of(args);
    if (p->ended || p->leaving) return WORLDD_ENDED;
    if (strlen(name) > MAX_NAME_BYTES || json.size > most_args) return WORLDD_TOO_LARGE;
    if (!wd_is_utf8(wd_span_of(name)) || !wd_is_utf8(json)) return WORLDD_BAD_TEXT;
    return json.size > 0 && wd_json_check(json).size == 0 ? WORLDD_BAD_JSON : WORLDD_OK;
}

wd_note *wd_note_new(int32_t type, const char *name, const char *args) {
    wd_reader r = wd_reader_of(wd_span_of(""));
    wd_note *note = wd_allocate(&r, 1, sizeof *note);
    if (!note) return NULL;
    note->type = type;
    note->name = copy_text(&r, name);
    note->args = copy_text(&r, args);
    if (!r.fault) return note;
    wd_note_free(note);
    return NULL;
}

worldd_result worldd_call(worldd_player *player, const char *command, const char *args, int64_t *number) {
    worldd_result failure = wd_check_request(player, command, args, WD_MAX_ARGS_BYTES);
    if (failure) return failure;
    if (player->numbered - player->told >= MAX_COMMANDS) return WORLDD_BUSY;
    wd_note *note = wd_note_new(WORLDD_EVENT_ANSWER, command, args);
    if (!note) return WORLDD_NO_MEMORY;
    note->number = ++player->numbered;
    wd_notes_push(&player->commands, note);
    if (number) *number = note->number;
    return WORLDD_OK;
}

void wd_read_outcome(wd_note *note, wd_reader *r) {
    wd_span json = wd_json_check(wd_read_bytes(r));
    if (wd_json_lead(json) != '{') wd_fail(r, WD_MALFORMED);
    if (r->fault) return;
    wd_span error = wd_json_member(json, "error"), value = wd_json_member(json, "value");
    if (wd_json_lead(error) == '{') {
        note->code = wd_spell(r, wd_json_put_text, wd_json_member(error, "code"));
        note->message = wd_spell(r, wd_json_put_text, wd_json_member(error, "message"));
        note->game_code = wd_spell(r, wd_json_put_text, wd_json_member(error, "game_code"));
        wd_json_int(wd_json_member(error, "have"), &note->have);
        wd_json_int(wd_json_member(error, "need"), &note->need);
    }
    note->answer = wd_copy(r, value);
    if (!r->fault) note->value = (wd_span){note->answer, value.size};
}

void wd_take_answer(worldd_player *p, wd_reader *r) {
    wd_note *note = p->commands.first;
    int64_t number = wd_read_id(r);
    if (!p->connection.last_sent || note->number != number) wd_fail(r, WD_MALFORMED);
    if (!r->fault) wd_read_outcome(note, r);
    if (r->fault) return;
    if (p->connection.last_sent == note) p->connection.last_sent = NULL;
    p->heard = number;
    wd_notes_push(&p->events, wd_notes_pop(&p->commands));
}

void wd_abandon_commands(worldd_player *p) {
    while (p->commands.first) {
        p->commands.first->lapse = WD_SESSION_ENDED;
        wd_notes_push(&p->events, wd_notes_pop(&p->commands));
    }
}

void wd_take_notice(worldd_player *p, wd_reader *r) {
    uint64_t index = wd_read_uint(r, UINT64_MAX);
    wd_span data = wd_read_bytes(r);
    if (index >= p->schema->notices.count) wd_fail(r, WD_MALFORMED);
    if (p->events.count >= MAX_WAITING) {
        p->missed_notices++;
        return;
    }
    wd_note *note = wd_allocate(r, 1, sizeof *note);
    if (!note) return;
    note->type = WORLDD_EVENT_NOTICE;
    note->notice = wd_datum_of(r, p->schema, &p->schema->notices.parts[index], data);
    if (r->fault) {
        wd_note_free(note);
    } else {
        wd_notes_push(&p->events, note);
    }
}

void wd_tell(worldd_player *p, int32_t type) {
    wd_reader r = wd_reader_of(wd_span_of(""));
    wd_note *note = p->events.count < MAX_EVENTS ? wd_allocate(&r, 1, sizeof *note) : NULL;
    if (!note) return;
    note->type = type;
    note->code = copy_text(&r, p->reason.code);
    note->message = copy_text(&r, p->reason.message);
    note->game_code = copy_text(&r, p->reason.game_code);
    wd_notes_push(&p->events, note);
}

void wd_tell_deployed(worldd_player *p, wd_reader *r, int64_t changes) {
    if (p->events.first && p->events.last->type == WORLDD_EVENT_DEPLOYED) {
        p->events.last->number |= changes;
        return;
    }
    wd_note *note = p->events.count < MAX_EVENTS ? wd_allocate(r, 1, sizeof *note) : NULL;
    if (!note) return;
    note->type = WORLDD_EVENT_DEPLOYED;
    note->number = changes;
    wd_notes_push(&p->events, note);
}

worldd_error wd_error_of(const wd_reason *reason) {
    return (worldd_error){reason->code, reason->message, reason->game_code, 0, 0, {0}};
}

static worldd_error error_of_note(const worldd_player *p, const wd_note *note) {
    if (note->lapse == WD_SESSION_ENDED && note->type == WORLDD_EVENT_ANSWER) {
        return (worldd_error){"outcome_unknown", "the session has ended before the command's answer", "", 0, 0, {0}};
    }
    if (note->lapse == WD_SESSION_ENDED) return wd_error_of(&p->reason);
    if (note->lapse == WD_UNDECLARED && note->type == WORLDD_EVENT_RESULT) {
        return (worldd_error){"unknown_query", "the server's game has no query of this name", "", 0, 0, {0}};
    }
    if (note->lapse == WD_UNDECLARED) {
        return (worldd_error){"unknown_view", "the server's game has no view of this name", "", 0, 0, {0}};
    }
    return (worldd_error){
        wd_or_empty(note->code), wd_or_empty(note->message), wd_or_empty(note->game_code), note->have, note->need, {0}};
}

worldd_result worldd_next_event(worldd_player *player, worldd_event *event) {
    worldd_result failure = wd_admit(player, event);
    if (failure) return failure;
    if (!player->events.first) {
        if (!player->ended || player->told_end) return WORLDD_NOT_FOUND;
        player->told_end = true;
        *event = (worldd_event){WORLDD_EVENT_ENDED,           0,  "", wd_json_value(player, wd_span_of("")),
                                wd_error_of(&player->reason), {0}};
        return WORLDD_OK;
    }
    wd_note *note = wd_notes_pop(&player->events);
    wd_notes_push(&player->read, note);
    worldd_error error = error_of_note(player, note);
    *event = (worldd_event){note->type, note->number, wd_or_empty(note->name), wd_json_value(player, note->value),
                            error,      {0}};
    if (note->type == WORLDD_EVENT_ANSWER) player->told = note->number;
    if (note->type == WORLDD_EVENT_RESULT) player->open_queries--;
    if (note->type == WORLDD_EVENT_VIEW_ENDED) player->open_views--;
    if (note->type == WORLDD_EVENT_NOTICE) {
        event->name = note->notice.shape->name;
        event->value = wd_datum_value(player, &note->notice);
    }
    return WORLDD_OK;
}
