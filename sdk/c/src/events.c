/* Commands from their call to their answer, and the other events. */
#include <stdlib.h>

#include "player.h"

enum { MAX_NAME_BYTES = 128, MAX_ARGS_BYTES = 8 << 10, MAX_COMMANDS = 1024, MAX_WAITING = 256 };
/* Notices and answers cannot fill this, so only a game that reads no events misses a JOINED or a LOST. */
enum { MAX_EVENTS = 2048 };

static void push(wd_notes *notes, wd_note *note) {
    note->next = NULL;
    *(notes->first ? &notes->last->next : &notes->first) = note;
    notes->last = note;
    notes->count++;
}

static wd_note *pop(wd_notes *notes) {
    wd_note *note = notes->first;
    notes->first = note->next;
    notes->count--;
    return note;
}

static void free_note(wd_note *note) {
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
    while (notes->first) free_note(pop(notes));
}

static char *copy_text(wd_reader *r, const char *text) { return (char *)wd_copy(r, wd_span_of(text)); }

static worldd_result check_call(const worldd_player *p, wd_span name, wd_span args) {
    if (p->ended || p->leaving) return WORLDD_ENDED;
    if (name.size > MAX_NAME_BYTES || args.size > MAX_ARGS_BYTES) return WORLDD_TOO_LARGE;
    if (!wd_is_utf8(name) || !wd_is_utf8(args)) return WORLDD_BAD_TEXT;
    if (args.size > 0 && wd_json_check(args).size == 0) return WORLDD_BAD_JSON;
    return p->numbered - p->told >= MAX_COMMANDS ? WORLDD_BUSY : WORLDD_OK;
}

worldd_result worldd_call(worldd_player *player, const char *command, const char *args, int64_t *number) {
    worldd_result failure = wd_admit(player, command);
    if (!failure) failure = check_call(player, wd_span_of(command), wd_span_of(args));
    if (failure) return failure;
    wd_reader r = wd_reader_of(wd_span_of(""));
    wd_note *note = wd_allocate(&r, 1, sizeof *note);
    if (!note) return WORLDD_NO_MEMORY;
    note->name = copy_text(&r, command);
    note->args = copy_text(&r, args);
    if (r.fault) {
        free_note(note);
        return WORLDD_NO_MEMORY;
    }
    note->type = WORLDD_EVENT_ANSWER;
    note->number = ++player->numbered;
    push(&player->commands, note);
    if (number) *number = note->number;
    return WORLDD_OK;
}

void wd_take_answer(worldd_player *p, wd_reader *r) {
    wd_note *note = p->commands.first;
    int64_t number = wd_read_id(r);
    wd_span json = wd_json_check(wd_read_bytes(r));
    if (!p->connection.last_sent || note->number != number || wd_json_lead(json) != '{') wd_fail(r, WD_MALFORMED);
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
    if (r->fault) return;
    note->value = (wd_span){note->answer, value.size};
    if (p->connection.last_sent == note) p->connection.last_sent = NULL;
    p->heard = number;
    push(&p->events, pop(&p->commands));
}

void wd_abandon_commands(worldd_player *p) {
    while (p->commands.first) {
        p->commands.first->unknown = true;
        push(&p->events, pop(&p->commands));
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
        free_note(note);
    } else {
        push(&p->events, note);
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
    push(&p->events, note);
}

worldd_error wd_error_of(const wd_reason *reason) {
    return (worldd_error){reason->code, reason->message, reason->game_code, 0, 0, {0}};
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
    wd_note *note = pop(&player->events);
    push(&player->read, note);
    worldd_error error = {
        wd_or_empty(note->code), wd_or_empty(note->message), wd_or_empty(note->game_code), note->have, note->need, {0}};
    *event = (worldd_event){note->type, note->number, wd_or_empty(note->name), wd_json_value(player, note->value),
                            error,      {0}};
    if (note->unknown) {
        event->error.code = "outcome_unknown";
        event->error.message = "the session has ended before the command's answer";
    }
    if (note->type == WORLDD_EVENT_ANSWER) player->told = note->number;
    if (note->type == WORLDD_EVENT_NOTICE) {
        event->name = note->notice.shape->name;
        event->value = wd_datum_value(player, &note->notice);
    }
    return WORLDD_OK;
}
