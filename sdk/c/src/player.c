/* A player's life: from node to node, until its session ends. */
#include "player.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"

enum { LONG_FRAME = 100, DEFAULT_DELAY = 100, DEFAULT_RETRY_FOR = 120000, LOGOUT_TIMEOUT = 3000 };
/* The pause before an attempt is random, so that the players of a dead node do not all come at once. */
enum { FIRST_PAUSE = 250, MAX_PAUSE = 3000 };
/* The size of the first release's worldd_config. */
#define LEAST_CONFIG (offsetof(worldd_config, random) + sizeof(void (*)(void)))
enum { MAX_CONFIG = 1024 };

const char *worldd_message(worldd_result result) {
    switch (result) {
    case WORLDD_OK: return "all is well";
    case WORLDD_NULL: return "the player, or another pointer that is needed, is null";
    case WORLDD_INVALID:
        return "a number is out of its range, a transport lacks a function, or the config did not begin as "
               "WORLDD_CONFIG_INIT or has a setting of a later release";
    case WORLDD_BAD_TICKET:
        return "this is no ticket, or it has been cut short: give the member ticket of the reply to POST /v1/tickets";
    case WORLDD_BAD_TEXT: return "the text is not UTF-8";
    case WORLDD_BAD_JSON: return "the arguments are not one JSON value";
    case WORLDD_TOO_LARGE:
        return "a name has at most 128 bytes, a command's or a query's arguments 8192, and a view's 1024";
    case WORLDD_BUSY:
        return "1024 commands or 1024 queries have answers that have not come or have not been read, or 256 "
               "subscriptions are open";
    case WORLDD_NOT_READY: return "the player has not joined yet: poll until the event JOINED";
    case WORLDD_ENDED: return "the session has ended, or is logging out";
    case WORLDD_NOT_FOUND: return "there is no such entity, component, field, element, cell, view, row or event";
    case WORLDD_WRONG_TYPE: return "the value is of another type, or does not fit";
    case WORLDD_STALE: return "the value is from before the last poll, or from another player";
    case WORLDD_NO_ROOM: return "the buffer is too small";
    case WORLDD_REENTERED: return "a callback has called the player that called it";
    case WORLDD_NO_MEMORY: return "there is not enough memory";
    case WORLDD_SYSTEM: return "libsodium or the system's sockets cannot start";
    default: return "this is no result of this release";
    }
}

static worldd_result check_config(const worldd_config *c) {
    if (c->size < LEAST_CONFIG || c->assets < 0 || c->retry_for < 0) return WORLDD_INVALID;
    if (c->size > MAX_CONFIG) return WORLDD_INVALID;
    /* A later release's setting is refused, and not ignored. */
    if (c->size > sizeof *c && !sodium_is_zero((const uint8_t *)c + sizeof *c, c->size - sizeof *c))
        return WORLDD_INVALID;
    if (!c->ticket) return WORLDD_NULL;
    int functions = !!c->transport.open + !!c->transport.send + !!c->transport.receive + !!c->transport.close;
    return functions % 4 == 0 ? WORLDD_OK : WORLDD_INVALID;
}

static void configure(worldd_player *p, const worldd_config *config) {
    memcpy(&p->config, config, WD_MIN(config->size, sizeof *config));
    p->config.ticket = NULL;
    p->transport_user = config->transport.open ? config->user : &p->socket;
    if (!config->transport.open) p->config.transport = wd_udp_transport();
    if (!config->clock) p->config.clock = wd_system_clock;
    if (config->retry_for == 0) p->config.retry_for = DEFAULT_RETRY_FOR;
    p->clocks.delay = config->delay == 0 ? DEFAULT_DELAY : WD_MAX(config->delay, 0);
    p->prediction.ground = &p->ground;
    p->turn = randombytes_uniform(1 << 20);
    randombytes_buf(&p->stamp, sizeof p->stamp);
}

worldd_result worldd_create(const worldd_config *config, worldd_player **player) {
    if (player) *player = NULL;
    worldd_result failure = config && player ? check_config(config) : WORLDD_NULL;
    if (failure) return failure;
    if (sodium_init() < 0 || !wd_system_start()) return WORLDD_SYSTEM;
    worldd_player *p = calloc(1, sizeof *p);
    if (!p) {
        wd_system_stop();
        return WORLDD_NO_MEMORY;
    }
    configure(p, config);
    failure = wd_ticket_parse(&p->ticket, config->ticket);
    if (failure) worldd_destroy(&p);
    *player = p;
    return failure;
}

worldd_result worldd_destroy(worldd_player **player) {
    if (player && !*player) return WORLDD_OK;
    worldd_result failure = wd_admit(player ? *player : NULL, true);
    if (failure) return failure;
    worldd_player *p = *player;
    p->busy = true;
    wd_hang_up(p);
    *player = NULL;
    wd_notes_free(&p->commands);
    wd_notes_free(&p->queries);
    wd_views_free(&p->views);
    wd_views_free(&p->closed_views);
    wd_notes_free(&p->events);
    wd_notes_free(&p->read);
    wd_entities_free(&p->entities);
    wd_reported_free(&p->reported);
    wd_holdings_free(&p->holdings);
    wd_ground_free(&p->ground);
    wd_schema_release(p->schema);
    wd_ticket_free(&p->ticket);
    wd_buffer_free(&p->packet);
    wd_buffer_free(&p->scratch);
    free(p->account);
    free(p->character);
    free(p->zone);
    sodium_memzero(p, sizeof *p);
    free(p);
    wd_system_stop();
    return WORLDD_OK;
}

/* Keeps time from going back, or beyond what the sums can take, whatever a host's clock says. */
static void read_clock(worldd_player *p) {
    double time = p->config.clock(p->config.user), before = p->now;
    if (!p->started) p->began = time;
    p->started = isfinite(p->began);
    if (time - p->began > p->now) p->now = fmin(time - p->began, 1e15);
    p->waited = p->now - before > LONG_FRAME ? p->now - before : 0;
}

static void end_session(worldd_player *p) {
    wd_reason *reason = &p->reason;
    if (p->leaving && strcmp(reason->code, "session_ended") == 0) {
        *reason = (wd_reason){"logged_out", "you have logged out", "", false}; /* the confirmation was lost */
    } else if (reason->retry) {
        char text[sizeof p->address + sizeof reason->message + 32];
        (void)snprintf(text, sizeof text, "cannot play at %s: %s", p->address, reason->message);
        *reason = (wd_reason){.code = "unavailable"};
        wd_clip(reason->message, sizeof reason->message, wd_span_of(text));
    }
    p->ended = true;
    wd_abandon_commands(p);
    wd_abandon_queries(p);
    wd_abandon_views(p);
}

static void move_on(worldd_player *p) {
    bool played = p->connection.joined;
    wd_hang_up(p);
    if (played) p->alive_at = p->now;
    p->failures = played ? 0 : p->failures + 1;
    if (!p->reason.retry || p->now - p->alive_at > p->config.retry_for) {
        end_session(p);
        return;
    }
    if (played) wd_tell(p, WORLDD_EVENT_LOST);
    uint32_t longest = (uint32_t)FIRST_PAUSE << WD_MIN(p->failures / p->ticket.node_count, 8);
    p->dial_at = p->now + randombytes_uniform(WD_MIN(longest, MAX_PAUSE));
}

worldd_result worldd_poll(worldd_player *player) {
    worldd_result failure = wd_admit(player, true);
    if (failure) return failure;
    wd_connection *c = &player->connection;
    player->busy = true;
    player->stamp++;
    wd_notes_free(&player->read);
    wd_views_free(&player->closed_views);
    wd_reported_begin_poll(&player->reported);
    read_clock(player);
    if (!player->ended) {
        /* The time runs from this poll, however long ago the last one was. */
        if (player->leaving && player->leave_by == 0) player->leave_by = player->now + LOGOUT_TIMEOUT;
        if (!c->open && player->now >= player->dial_at) wd_dial(player);
        if (c->open) wd_exchange(player);
        if (player->leaving && player->now >= player->leave_by) {
            wd_give_up(player, "unavailable", "no node has confirmed the logout", false);
        }
        if (c->ended) move_on(player);
    }
    player->busy = false;
    return player->ended ? WORLDD_ENDED : WORLDD_OK;
}

static worldd_result admit_order(const worldd_player *p, bool has_pointers) {
    worldd_result failure = wd_admit(p, has_pointers);
    return !failure && p->ended ? WORLDD_ENDED : failure;
}

worldd_result worldd_log_out(worldd_player *player) {
    worldd_result failure = admit_order(player, true);
    if (!failure) player->leaving = true;
    return failure;
}

worldd_result worldd_steer(worldd_player *player, const worldd_vec *direction, const worldd_vec *facing) {
    worldd_result failure = admit_order(player, direction);
    if (failure) return failure;
    if (!player->prediction.has_body) return WORLDD_NOT_READY;
    wd_predict_steer(&player->prediction, *direction, facing ? *facing : WD_ZERO,
                     wd_own_time(&player->clocks, player->now));
    return WORLDD_OK;
}

worldd_result worldd_target(worldd_player *player, int64_t id) {
    worldd_result failure = admit_order(player, true);
    if (failure) return failure;
    if (id < 0) return WORLDD_INVALID;
    if (id == player->target) return WORLDD_OK;
    player->target = id;
    wd_send_target(player);
    return WORLDD_OK;
}
