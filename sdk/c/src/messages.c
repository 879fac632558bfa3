/* The messages of the stream, and the state of a node. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "player.h"

enum {
    SCHEMA = 1,
    WELCOME,
    NODES,
    ENTITY,
    LEAVE,
    VIEW_COMPLETE,
    ZONE,
    NOTICE,
    MISSED,
    ANSWER,
    HOLDINGS_RESET,
    HOLDING,
    HOLDINGS_COMPLETE,
    GROUND,
    CENTRE,
    CHUNK,
    GROUND_COMPLETE,
    ROWS,
    VIEW_ENDED,
    RESULT,
    SCHEMA_EDITS,
    DEPLOYMENT,
    COMMAND = 64,
    TARGET,
    LOGOUT,
    QUERY,
    SUBSCRIBE,
    UNSUBSCRIBE
};

enum { WINDOW = 16, WINDOW_BYTES = 12 << 10 };

static wd_buffer *begin_message(worldd_player *p, uint8_t kind) {
    p->scratch.size = 0;
    wd_write(&p->scratch, &kind, 1);
    return &p->scratch;
}

static void end_message(worldd_player *p) {
    if (p->connection.welcomed) wd_write_bytes(&p->connection.link.outgoing, wd_written(&p->scratch));
}

void wd_send_target(worldd_player *p) {
    wd_write_uint(begin_message(p, TARGET), (uint64_t)p->target);
    end_message(p);
}

static void send_command(worldd_player *p, wd_note *note) {
    if (!note->admitted) note->heard = p->heard;
    note->admitted = true;
    wd_buffer *message = begin_message(p, COMMAND);
    wd_write_uint(message, (uint64_t)note->number);
    wd_write_uint(message, (uint64_t)note->heard);
    wd_write_bytes(message, wd_span_of(note->name));
    wd_write_bytes(message, wd_span_of(note->args));
    end_message(p);
    p->connection.last_sent = note;
}

void wd_send_commands(worldd_player *p) {
    wd_connection *c = &p->connection;
    size_t count = 0, bytes = 0;
    for (wd_note *note = p->commands.first; c->welcomed && note; note = note->next) {
        bytes += strlen(note->name) + strlen(note->args);
        if (++count > WINDOW || bytes > WINDOW_BYTES) break;
        if (!c->last_sent || note->number > c->last_sent->number) send_command(p, note);
    }
    if (c->welcomed && p->leaving && !p->commands.first && !c->said_goodbye) {
        c->said_goodbye = true;
        p->free_at = 0; /* a game that quits may not poll again, so this does not wait its turn */
        begin_message(p, LOGOUT);
        end_message(p);
    }
}

void wd_send_request(worldd_player *p, wd_note *note) {
    wd_buffer *message = begin_message(p, note->type == WORLDD_EVENT_RESULT ? QUERY : SUBSCRIBE);
    wd_write_uint(message, (uint64_t)note->number);
    wd_write_bytes(message, wd_span_of(note->name));
    wd_write_bytes(message, wd_span_of(note->args));
    end_message(p);
    note->sent = true;
}

void wd_send_unsubscribe(worldd_player *p, int64_t number) {
    if (p->connection.said_goodbye) return;
    wd_write_uint(begin_message(p, UNSUBSCRIBE), (uint64_t)number);
    end_message(p);
}

static void replace_text(char **text, wd_reader *r) {
    char *next = wd_read_text(r);
    if (!next) return;
    free(*text);
    *text = next;
}

/* Takes the schema's text, at a login or at a deployment. */
static void take_schema(worldd_player *p, wd_reader *r, wd_span text) {
    wd_schema *schema = wd_schema_read(r, text);
    uint8_t sum[crypto_hash_sha256_BYTES];
    if (!schema) return;
    crypto_hash_sha256(sum, text.data, text.size);
    memcpy(p->schema_sum, sum, sizeof p->schema_sum);
    wd_schema_release(p->schema);
    p->schema = schema;
}

static void take_schema_edits(worldd_player *p, wd_reader *r) {
    wd_buffer text = {0};
    wd_read_schema_edits(r, p->schema, &text);
    if (!r->fault) take_schema(p, r, wd_written(&text));
    wd_buffer_free(&text);
}

static void take_welcome(worldd_player *p, wd_reader *r) {
    wd_read_id(r); /* the generation */
    int64_t entity = wd_read_id(r), rate = (int64_t)wd_read_uint(r, WD_MAX_TICK_RATE);
    if (rate == 0) wd_fail(r, WD_MALFORMED);
    replace_text(&p->account, r);
    replace_text(&p->character, r);
    if (r->fault) return;
    p->entity = entity;
    wd_set_rate(p, rate, p->tick);
    p->connection.welcomed = p->resumes = true;
    wd_entities_begin(&p->entities);
    wd_holdings_restart(&p->holdings, false);
    wd_restart_queries(p);
    wd_restart_views(p);
    if (p->target != 0) wd_send_target(p);
}

void wd_take_message(worldd_player *p, wd_reader *r) {
    uint64_t kind = wd_read_fixed(r, 1);
    if (kind < SCHEMA || kind > DEPLOYMENT) return;
    if (p->connection.welcomed == (kind <= WELCOME) || (kind != SCHEMA && !p->schema)) {
        wd_fail(r, WD_MALFORMED);
        return;
    }
    switch (kind) {
    case SCHEMA: take_schema(p, r, wd_read_bytes(r)); break;
    case WELCOME: take_welcome(p, r); break;
    case NODES: wd_ticket_read_nodes(&p->ticket, r); break;
    case ENTITY:
        wd_entities_read(&p->entities, r, p->schema, p->prediction.rate, wd_others_time(&p->clocks, p->now));
        break;
    case LEAVE: wd_entities_leave(&p->entities, r); break;
    case VIEW_COMPLETE: wd_entities_complete(&p->entities); break;
    case ZONE: replace_text(&p->zone, r); break;
    case NOTICE: wd_take_notice(p, r); break;
    case MISSED:
        p->missed_notices = WD_MIN(p->missed_notices, INT64_MAX / 2) + (int64_t)wd_read_uint(r, UINT32_MAX);
        break;
    case ANSWER: wd_take_answer(p, r); break;
    case HOLDINGS_RESET: wd_holdings_restart(&p->holdings, true); break;
    case HOLDING: wd_holdings_read(&p->holdings, r); break;
    case HOLDINGS_COMPLETE:
        wd_holdings_complete(&p->holdings);
        p->connection.has_holdings = true;
        break;
    case GROUND: wd_ground_begin(&p->ground, r); break;
    case CENTRE: wd_ground_centre(&p->ground, r); break;
    case CHUNK: wd_ground_chunk(&p->ground, r); break;
    case GROUND_COMPLETE: wd_ground_complete(&p->ground); break;
    case ROWS: wd_take_rows(p, r); break;
    case VIEW_ENDED: wd_take_view_ended(p, r); break;
    case SCHEMA_EDITS: take_schema_edits(p, r); break;
    case DEPLOYMENT: wd_take_deployment(p, r); break;
    default: wd_take_result(p, r);
    }
}

void wd_take_state(worldd_player *p, wd_reader *r) {
    const wd_link *link = &p->connection.link;
    int64_t tick = (int64_t)wd_read_uint(r, WD_MAX_TICK), rate = p->prediction.rate;
    if (r->fault) return;
    p->tick = tick;
    wd_clocks_observe(&p->clocks, (double)wd_time_of(tick, rate), p->now, p->waited,
                      link->round_trip + 2 * link->deviation);
    if (wd_read_bits(r, 1)) {
        wd_body body = wd_read_body(r, wd_read_start(r, tick, rate));
        if (r->fault) return;
        wd_predict_reconcile(&p->prediction, &body, tick, wd_own_time(&p->clocks, p->now));
        p->connection.has_body = true;
    }
    wd_entities_move(&p->entities, r, tick, rate, wd_others_time(&p->clocks, p->now));
}
