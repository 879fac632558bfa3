/* The state of a player, and what its parts ask of each other. */
#ifndef WD_PLAYER_H
#define WD_PLAYER_H

#include "changes.h"
#include "entities.h"
#include "holdings.h"
#include "link.h"
#include "predict.h"
#include "rows.h"
#include "ticket.h"

enum { WD_MAX_ARGS_BYTES = 8 << 10, WD_MAX_TICK_RATE = 120 };

/* Why a connection ends. It needs no memory, since it may tell that there is none. */
typedef struct {
    char code[200], message[1600], game_code[400];
    bool retry;
} wd_reason;

/* Why a request has ended with no word from a node. */
typedef enum { WD_NO_LAPSE, WD_SESSION_ENDED, WD_UNDECLARED } wd_lapse;

/* A command, a query or a subscription, which becomes the event of its answer or its end; or another event. */
typedef struct wd_note {
    struct wd_note *next;
    int32_t type;
    int64_t number, heard; /* a command's own, and the last answer before it was first sent */
    char *name, *args;
    bool admitted;       /* a command is within the window */
    bool declared, sent; /* on this connection, the schema has a query's name; a query or a subscription has gone */
    wd_lapse lapse;
    uint8_t *answer;
    wd_span value;
    wd_datum notice;
    char *code, *message, *game_code;
    int64_t have, need;
} wd_note;

typedef struct {
    wd_note *first, *last;
    size_t count;
} wd_notes;

/* A subscription that is live. */
typedef struct wd_view {
    struct wd_view *next;
    wd_note *request;
    wd_rows shown, pending;
    bool has_pending;
    int64_t revision, count, rank;
} wd_view;

/* The deployment that the player was last told of. It is all zeros before the first. */
typedef struct {
    uint64_t id, maps_sum, schema_sum;
} wd_deployed;

/* What begins afresh with each connection. */
typedef struct {
    bool open, linked, challenged, welcomed, has_body, has_holdings, joined, ended, said_goodbye;
    double dialled_at, hello_at;
    wd_handshake handshake;
    wd_link link;
    wd_note *last_sent;
    int64_t input_number; /* the last input that was sent, with its packet and time */
    uint64_t input_packet;
    double input_at;
} wd_connection;

struct worldd_player {
    worldd_config config;
    void *transport_user;
    intptr_t socket;
    uint64_t stamp; /* of the values of this poll */
    bool busy, started, leaving, ended, told_end;
    double began, now;
    double waited; /* how long this poll's packets may have lain unread, if the frame was a long one */

    wd_ticket ticket;
    uint8_t secret[16], schema_sum[8];
    bool resumes;
    wd_connection connection;
    wd_reason reason;
    size_t turn, failures;
    double dial_at, alive_at, leave_by, free_at; /* the last is when the bucket of packets is full */
    wd_buffer packet, scratch;
    char address[1024], node[1024]; /* that it is trying; that it has last played at */

    wd_notes commands, events, read; /* the read ones are freed at the next poll */
    int64_t numbered, heard, told;   /* the last command, the last answer, and the last that the game has */
    wd_notes queries;                /* those that await their results, oldest first */
    wd_view *views, *closed_views;   /* oldest first; the closed ones are freed at the next poll */
    int64_t last_request;            /* queries and subscriptions share one series of numbers */
    size_t open_queries, open_views; /* whose last event the game has not taken */
    int64_t target, tick, entity, joins, missed_notices, bytes_in, bytes_out;
    char *account, *character, *zone;

    wd_schema *schema;
    wd_deployed deployed;
    wd_entities entities;
    wd_reported reported;
    wd_holdings holdings;
    wd_ground ground;
    wd_clocks clocks;
    wd_prediction prediction;
};

/* Refuses a call with no player, without its other pointers, or from a callback. */
static inline worldd_result wd_admit(const worldd_player *p, bool has_pointers) {
    if (!p || !has_pointers) return WORLDD_NULL;
    return p->busy ? WORLDD_REENTERED : WORLDD_OK;
}

/* value.c */
worldd_value wd_json_value(const worldd_player *p, wd_span json);
worldd_value wd_datum_value(const worldd_player *p, const wd_datum *datum);

/* connection.c */
void wd_dial(worldd_player *p);
void wd_exchange(worldd_player *p);
void wd_hang_up(worldd_player *p);
/* Ends the connection, unless it has a reason already. */
void wd_give_up(worldd_player *p, const char *code, const char *message, bool retry);

/* messages.c */
void wd_take_message(worldd_player *p, wd_reader *r);
void wd_take_state(worldd_player *p, wd_reader *r);
void wd_send_target(worldd_player *p);
/* Writes the commands that the window has room for, and at last the logout. */
void wd_send_commands(worldd_player *p);
/* Writes a query or a subscription. */
void wd_send_request(worldd_player *p, wd_note *note);
void wd_send_unsubscribe(worldd_player *p, int64_t number);

/* deployment.c */
/* Takes the tick rate that holds from a tick on. */
void wd_set_rate(worldd_player *p, int64_t rate, int64_t tick);
void wd_take_deployment(worldd_player *p, wd_reader *r);
/* Reads a message of edits, and writes the text that they make from the last schema's. */
void wd_read_schema_edits(wd_reader *r, const wd_schema *last, wd_buffer *text);

/* queries.c */
/* Fails the queries that the schema lacks, and writes those that the window has room for. */
void wd_send_queries(worldd_player *p);
void wd_take_result(worldd_player *p, wd_reader *r);
/* Has the queries sent again, for a new connection. */
void wd_restart_queries(worldd_player *p);
void wd_abandon_queries(worldd_player *p);

/* views.c */
/* Ends the subscriptions that the schema lacks, and writes the new ones. */
void wd_send_views(worldd_player *p);
void wd_take_rows(worldd_player *p, wd_reader *r);
void wd_take_view_ended(worldd_player *p, wd_reader *r);
/* Has the subscriptions sent again, for a new connection. */
void wd_restart_views(worldd_player *p);
void wd_abandon_views(worldd_player *p);
void wd_views_free(wd_view **views);

/* events.c */
void wd_notes_push(wd_notes *notes, wd_note *note);
wd_note *wd_notes_pop(wd_notes *notes);
void wd_note_free(wd_note *note);
/* Checks what a game asks for, whether it is a command, a query or a view. */
worldd_result wd_check_request(const worldd_player *p, const char *name, const char *args, size_t most_args);
/* Returns a note that will become an event of this type, or null if there is no memory. */
wd_note *wd_note_new(int32_t type, const char *name, const char *args);
/* Reads the JSON of a value or an error into a note. */
void wd_read_outcome(wd_note *note, wd_reader *r);
void wd_take_answer(worldd_player *p, wd_reader *r);
void wd_take_notice(worldd_player *p, wd_reader *r);
void wd_tell(worldd_player *p, int32_t type);
void wd_tell_deployed(worldd_player *p, wd_reader *r, int64_t changes);
void wd_abandon_commands(worldd_player *p);
void wd_notes_free(wd_notes *notes);
worldd_error wd_error_of(const wd_reason *reason);

#endif
