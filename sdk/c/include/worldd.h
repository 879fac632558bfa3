/* The player client of worldd, in C99.
 *
 * It starts no thread and has no global state. Call worldd_poll once in each frame, from one thread at a
 * time, and then read the events and draw the entities. If its node goes away it connects to another by
 * itself, and its commands run exactly once all the same.
 *
 * A call that fails changes nothing and returns a code below 0, which worldd_message spells. Strings are
 * UTF-8 and end with NUL. A pointer that a call gives out belongs to the player, and is valid until the
 * next worldd_poll. Lengths are millimetres, Y is up, and times are milliseconds.
 *
 * A struct that the library fills keeps its size in later releases, which take new members out of its
 * reserved ones. Until then those are zero, so a game and the library need not be of one release.
 */
#ifndef WORLDD_H
#define WORLDD_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(WORLDD_EXPORTS)
#define WORLDD_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define WORLDD_API __attribute__((visibility("default")))
#else
#define WORLDD_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results ---- */

typedef int32_t worldd_result;
enum {
    WORLDD_OK = 0,
    WORLDD_NULL = -1,        /* the handle, or another pointer that is needed, is null */
    WORLDD_INVALID = -2,     /* a setting or a number is out of its range */
    WORLDD_BAD_TICKET = -3,  /* it is no ticket, or has been cut short */
    WORLDD_BAD_TEXT = -4,    /* it is not UTF-8 */
    WORLDD_BAD_JSON = -5,    /* the arguments are not one JSON value */
    WORLDD_TOO_LARGE = -6,   /* a name is over 128 bytes, or arguments are over 8 KiB, or a view's over 1 KiB */
    WORLDD_BUSY = -7,        /* 1,024 commands, 1,024 queries or 256 subscriptions await their last event */
    WORLDD_NOT_READY = -8,   /* the player has not joined yet */
    WORLDD_ENDED = -9,       /* the session has ended, or is logging out */
    WORLDD_NOT_FOUND = -10,  /* there is no such entity, component, field, element, cell, view, row or event */
    WORLDD_WRONG_TYPE = -11, /* the value is of another type, or does not fit */
    WORLDD_STALE = -12,      /* the value is from before the last poll, or from another player */
    WORLDD_NO_ROOM = -13,    /* the buffer is too small; the size that is needed has been set */
    WORLDD_REENTERED = -14,  /* a callback has called the player that called it */
    WORLDD_NO_MEMORY = -15,
    WORLDD_SYSTEM = -16 /* libsodium or the system's sockets cannot start */
};

/* Returns a sentence about any result. It is never null, and valid for ever. */
WORLDD_API const char *worldd_message(worldd_result result);

/* ---- The session ---- */

typedef struct worldd_player worldd_player;

enum { WORLDD_METRE = 1000, WORLDD_MAX_PACKET = 1200 };

/* Replaces the UDP socket, as with an engine's WebSocket or a relay. No function may block. */
typedef struct worldd_transport {
    /* Begins a connection to a node, at either address. Round counts how often every node has failed since
     * the player was last connected. Returns 0, or below 0 on a failure. */
    int32_t (*open)(void *user, const char *udp, const char *websocket, int32_t round);
    /* May drop the packet, as while it connects. Returns 0, or below 0 if the connection has ended. */
    int32_t (*send)(void *user, const uint8_t *packet, size_t size);
    /* Returns the size of the next packet, 0 if none waits, or below 0 if the connection has ended. */
    int32_t (*receive)(void *user, uint8_t *packet, size_t capacity);
    /* Follows each open that succeeded. */
    void (*close)(void *user);
} worldd_transport;

/* Begin with WORLDD_CONFIG_INIT. Only the ticket is needed, and zero is the default of all else. */
typedef struct worldd_config {
    size_t size;        /* of this struct, so that later releases can add to it */
    const char *ticket; /* from your own service, which gets it from POST /v1/tickets */
    int64_t assets;     /* the version of the game's assets that this client has */
    int32_t delay;      /* how far in the past others are drawn: by default 100, and below 0 none */
    int32_t retry_for;  /* how long it goes on trying to reach a node: by default 120,000 */
    void *user;         /* is passed to the callbacks */
    worldd_transport transport;
    /* These replace the system's, for tests. Predictable bytes leave the connection with no secrecy. */
    double (*clock)(void *user);
    void (*random)(void *user, uint8_t *bytes, size_t size);
} worldd_config;

#define WORLDD_CONFIG_INIT                                                                                             \
    { sizeof(worldd_config), NULL, 0, 0, 0, NULL, {NULL, NULL, NULL, NULL}, NULL, NULL }

/* Makes a player, which begins to connect at its first poll. On a failure *player is null. */
WORLDD_API worldd_result worldd_create(const worldd_config *config, worldd_player **player);

/* Frees a player, and makes the handle null, after which this does nothing. It tells nobody: without
 * worldd_log_out, the character stays in the world until the session lapses. */
WORLDD_API worldd_result worldd_destroy(worldd_player **player);

/* Receives, sends, and fixes the moment that the reads show. It returns WORLDD_ENDED once the session
 * has ended. It never waits, except for the system to resolve a host's name as a connection begins. */
WORLDD_API worldd_result worldd_poll(worldd_player *player);

/* Ends the session, once its commands have their answers. Poll until it has ended, which takes at most
 * 3 seconds. The code is "logged_out" if a node has confirmed it. */
WORLDD_API worldd_result worldd_log_out(worldd_player *player);

enum { WORLDD_STATE_CONNECTING, WORLDD_STATE_PLAYING, WORLDD_STATE_RECONNECTING, WORLDD_STATE_ENDED };

/* Why a command or a query was refused, or a view, a connection or the session has ended. No string is null, and
 * all are empty if nothing is wrong. A player can be shown the message. */
typedef struct worldd_error {
    const char *code; /* such as "insufficient_funds", "ticket_expired" or "replaced" */
    const char *message;
    const char *game_code; /* with the code "refused" */
    int64_t have, need;
    int64_t reserved[2];
} worldd_error;

typedef struct worldd_status {
    int32_t state, reconnects;
    const char *account, *character, *zone;
    const char *node;  /* the UDP address of the last that it has played at */
    int64_t entity;    /* the player's own */
    int64_t tick;      /* the last that it has heard of */
    int64_t tick_rate; /* a second */
    double clock;      /* the game's time now, in which a worldd_motion runs */
    double round_trip; /* to the node and back */
    int64_t holdings;  /* differs whenever worldd_holdings may */
    int64_t missed_notices;
    int64_t bytes_in, bytes_out; /* with the headers of IPv4 and UDP */
    worldd_error error;          /* of the session, or else of the last connection, until it plays again */
    int64_t reserved[8];
} worldd_status;

WORLDD_API worldd_result worldd_get_status(const worldd_player *player, worldd_status *status);

/* ---- Values ---- */

/* A component or a notice, which the server's schema describes; or JSON, such as a command's result; or
 * a part of one. It may be copied, needs no freeing, and is valid until the next poll. */
typedef struct worldd_value {
    uint64_t opaque[4];
} worldd_value;

/* In JSON a number is an INT if it is whole and fits, and otherwise a FLOAT. */
enum {
    WORLDD_TYPE_NULL,
    WORLDD_TYPE_BOOL,
    WORLDD_TYPE_INT,
    WORLDD_TYPE_UINT,
    WORLDD_TYPE_FLOAT,
    WORLDD_TYPE_TEXT,
    WORLDD_TYPE_LIST,
    WORLDD_TYPE_STRUCT
};

WORLDD_API worldd_result worldd_value_type(const worldd_player *player, const worldd_value *value, int32_t *type);

/* Finds a part by names and indexes with dots between them, as in "runes.1.lit". A null or empty path is
 * the value itself, here and below. The part may be the same variable as the value. */
WORLDD_API worldd_result worldd_value_get(const worldd_player *player, const worldd_value *value, const char *path,
                                          worldd_value *part);

/* Counts the elements of a list or the fields of a struct, and gives one by its place. Name may be null;
 * otherwise it is set to the field's name, as a value of text, or to a null value in a list. */
WORLDD_API worldd_result worldd_value_count(const worldd_player *player, const worldd_value *value, const char *path,
                                            size_t *count);
WORLDD_API worldd_result worldd_value_at(const worldd_player *player, const worldd_value *value, size_t index,
                                         worldd_value *name, worldd_value *part);

/* The numbers also read JSON text that is a number, since the server spells 64-bit integers so. */
WORLDD_API worldd_result worldd_value_bool(const worldd_player *player, const worldd_value *value, const char *path,
                                           int32_t *flag);
WORLDD_API worldd_result worldd_value_int(const worldd_player *player, const worldd_value *value, const char *path,
                                          int64_t *number);
WORLDD_API worldd_result worldd_value_uint(const worldd_player *player, const worldd_value *value, const char *path,
                                           uint64_t *number);
WORLDD_API worldd_result worldd_value_float(const worldd_player *player, const worldd_value *value, const char *path,
                                            double *number);

/* These write valid UTF-8 and a NUL. Size may be null; otherwise it is set to the length without the NUL,
 * also with WORLDD_NO_ROOM, which leaves the buffer empty. With a capacity of 0 the buffer may be null. */
WORLDD_API worldd_result worldd_value_text(const worldd_player *player, const worldd_value *value, const char *path,
                                           char *buffer, size_t capacity, size_t *size);
WORLDD_API worldd_result worldd_value_json(const worldd_player *player, const worldd_value *value, const char *path,
                                           char *buffer, size_t capacity, size_t *size);

/* Spells text as a JSON string, with its quotes, for a command's arguments. It writes as those above. */
WORLDD_API worldd_result worldd_quote(const char *text, char *buffer, size_t capacity, size_t *size);

/* Gives the JSON that describes the game's components, notices, commands, queries and views. A deployment can
 * change it, so find things in it by name. */
WORLDD_API worldd_result worldd_schema(const worldd_player *player, worldd_value *schema);

/* ---- Commands, queries and events ---- */

/* Runs one of the game's commands. Args is JSON, or null for none. Number may be null; otherwise it is set
 * to that of the answer, of which each command gets exactly one, in order. It may be called before the
 * player has joined, and while it reconnects. */
WORLDD_API worldd_result worldd_call(worldd_player *player, const char *command, const char *args, int64_t *number);

/* Runs one of the game's queries, which only reads. It is called as a command is, and gets exactly one RESULT. It
 * sees what the commands that have been answered did. Queries are numbered apart from commands, and one that the
 * server lacks fails ahead of its turn, so match a result by its number. */
WORLDD_API worldd_result worldd_query(worldd_player *player, const char *query, const char *args, int64_t *number);

enum {
    /* The player has its place, its components and its containers. It comes again after a reconnection. */
    WORLDD_EVENT_JOINED = 1,
    /* The node is lost, with an error, and the player looks for another. The world stays as it was seen. */
    WORLDD_EVENT_LOST,
    /* The session is over, with an error. It is the last event. */
    WORLDD_EVENT_ENDED,
    /* A command's number, with its value or an error. It is durable, and the containers and components show
     * what it did. If the session ends first, the code is "outcome_unknown": it may have run, once. */
    WORLDD_EVENT_ANSWER,
    /* A message from the game, with its name and value. */
    WORLDD_EVENT_NOTICE,
    /* A query's number, with its value or an error. If the session ends first, the error is the session's. */
    WORLDD_EVENT_RESULT,
    /* The subscription with this number has its first rows, or its rows, count or rank are different. Changes that
     * come while the event waits make no second one. */
    WORLDD_EVENT_VIEW_CHANGED,
    /* The subscription with this number is over, and its rows are gone. The error is the refusal, or the session's. */
    WORLDD_EVENT_VIEW_ENDED,
    /* The world's manifest, maps or rules have changed, perhaps during a reconnection. The player follows by itself.
     * The number has the flags below. Deployments with no other event between them make one event while that waits. */
    WORLDD_EVENT_DEPLOYED
};

/* A value keeps the type with which it came. The components whose type has changed are replaced shortly, and so is the
 * ground if the player's own map is among those that have changed. */
enum { WORLDD_CHANGED_SCHEMA = 1, WORLDD_CHANGED_MAP = 2 };

typedef struct worldd_event {
    int32_t type; /* ignore one that you do not know */
    int64_t number;
    const char *name; /* of the notice, command, query or view */
    worldd_value value;
    worldd_error error;
    int64_t reserved[4];
} worldd_event;

/* Takes the oldest event, or returns WORLDD_NOT_FOUND. Events wait across polls. While 256 are waiting,
 * notices are counted as missed; while 4,096 are, JOINED, LOST and DEPLOYED are dropped. */
WORLDD_API worldd_result worldd_next_event(worldd_player *player, worldd_event *event);

/* ---- Views ---- */

/* Subscribes to one of the game's views: a list of rows that the server keeps current. Args is JSON, or null for
 * none. Number is set to the subscription's, which is never used again. It may be called before the player has joined.
 * The subscription outlasts reconnections, during which its rows stay as they were seen. */
WORLDD_API worldd_result worldd_subscribe(worldd_player *player, const char *view, const char *args, int64_t *number);

/* Closes a subscription, which makes no more events. One that has ended needs no closing: once its VIEW_ENDED has
 * been taken, this returns WORLDD_NOT_FOUND. */
WORLDD_API worldd_result worldd_unsubscribe(worldd_player *player, int64_t number);

typedef struct worldd_view {
    int64_t revision; /* 0 until the first rows have come, and then one more with each change */
    int64_t count;    /* of all that is in the view's range, of which the list may be only a part */
    int64_t rank;     /* of the first row, so that row i has rank + i; or 0 if the view shows no ranks */
    size_t rows;      /* in the list */
    int64_t reserved[4];
} worldd_view;

/* These return WORLDD_NOT_FOUND once the subscription has ended or been closed. */
WORLDD_API worldd_result worldd_get_view(const worldd_player *player, int64_t number, worldd_view *view);

/* Gives a row by its place, from 0. A table's row has the path "value", and "key" and "owner" if the view shows them.
 * A container's rows have "currency" and "amount"; or "id", "kind", "quantity", "slot", "version" and "attrs". */
WORLDD_API worldd_result worldd_view_row(const worldd_player *player, int64_t number, size_t index, worldd_value *row);

/* ---- Entities ---- */

typedef struct worldd_vec {
    int32_t x, y, z;
} worldd_vec;

/* Gives a position at every time of the game's clock. Velocities are by the second. */
typedef struct worldd_motion {
    worldd_vec position, velocity, acceleration; /* at the start */
    int32_t ramp;                                /* how long it accelerates */
    int32_t duration;                            /* how long it moves; 0 for ever */
    int64_t start;
} worldd_motion;

/* Either of the results may be null. A time before the start counts as the start. */
WORLDD_API worldd_result worldd_motion_at(const worldd_motion *motion, int64_t time, worldd_vec *position,
                                          worldd_vec *velocity);

enum {
    WORLDD_ENTITY_PLAYER = 1,
    WORLDD_ENTITY_SELF = 2,
    WORLDD_ENTITY_AWAY = 4 /* a member of the player's groups that is out of sight, and has no place */
};

/* An entity as it is to be drawn: the player's own is predicted, and the others are interpolated. */
typedef struct worldd_entity {
    int64_t id, parent;
    int64_t revision; /* differs whenever its components may */
    int32_t flags;
    worldd_vec position, velocity, facing;
    worldd_motion motion; /* the last that the server has given, with no prediction, delay or smoothing */
    int64_t reserved[4];
} worldd_entity;

/* Gives all that the player sees, itself too, by id. Count is set to how many there are, also with
 * WORLDD_NO_ROOM, which fills the array. With a capacity of 0 the array may be null. So do the lists below. */
WORLDD_API worldd_result worldd_entities(const worldd_player *player, worldd_entity *entities, size_t capacity,
                                         size_t *count);

/* The id 0 stands for the player's own, here and below. */
WORLDD_API worldd_result worldd_get_entity(const worldd_player *player, int64_t id, worldd_entity *entity);

/* Gives one of an entity's components, if it has that and this player may see it: by name, or by its place. */
WORLDD_API worldd_result worldd_component(const worldd_player *player, int64_t id, const char *name,
                                          worldd_value *value);
WORLDD_API worldd_result worldd_component_at(const worldd_player *player, int64_t id, size_t index, const char **name,
                                             worldd_value *value);

enum {
    /* The player has begun to see the entity. It already has its components, which get no events of their own. */
    WORLDD_ENTITY_EVENT_ENTERED = 1,
    /* The entity is gone or out of sight. Once the session has ended, every entity leaves. */
    WORLDD_ENTITY_EVENT_LEFT,
    /* The entity has gained a component, or its value is different. The event has the name and the value. */
    WORLDD_ENTITY_EVENT_SET,
    /* The entity has lost a component, or the player may no longer see it. The event has the name. */
    WORLDD_ENTITY_EVENT_REMOVED
};

typedef struct worldd_entity_event {
    int32_t type;     /* ignore one that you do not know */
    int64_t entity;   /* its id */
    const char *name; /* of the component, or empty */
    worldd_value value;
    int64_t reserved[4];
} worldd_entity_event;

/* Takes the next entity event, or returns WORLDD_NOT_FOUND. Those that have left come first, and motion makes none.
 *
 * An event is a difference between what this call has reported and what the player sees now, so nothing queues up and
 * nothing is dropped. A component that has changed many times is reported once, an entity that came and went is not
 * reported, and a reconnection makes events only for what is different afterwards. Each ENTERED is matched by exactly
 * one LEFT. These events are separate from those of worldd_next_event: take them first, to have the entities that a
 * notice or an answer speaks of. */
WORLDD_API worldd_result worldd_next_entity_event(worldd_player *player, worldd_entity_event *event);

/* Moves the player along the ground until the next call. A direction of a metre or more is full speed, and
 * zero stops. A facing that is null or zero keeps the last. It costs nothing while the wish stays the same. */
WORLDD_API worldd_result worldd_steer(worldd_player *player, const worldd_vec *direction, const worldd_vec *facing);

/* Has an entity sent as if it were near, for as long as it is in sight. 0 is none. */
WORLDD_API worldd_result worldd_target(worldd_player *player, int64_t id);

/* ---- Containers ---- */

enum { WORLDD_HOLDING_CONTAINER, WORLDD_HOLDING_BALANCE, WORLDD_HOLDING_ITEM };

typedef struct worldd_holding {
    int32_t type;
    const char *container; /* the default one is "" */
    const char *name;      /* a balance's currency, or an item's kind */
    const char *slot;
    int64_t amount; /* a container's capacity or -1, a balance, or an item's quantity */
    int64_t item, version;
    worldd_value attrs;
    int64_t reserved[4];
} worldd_holding;

/* Gives the account's as they all were at one moment: each container, then its balances, then its items. */
WORLDD_API worldd_result worldd_holdings(const worldd_player *player, worldd_holding *holdings, size_t capacity,
                                         size_t *count);

/* Gives 0 for a currency or a container that the account lacks. A null container is the default one. */
WORLDD_API worldd_result worldd_balance(const worldd_player *player, const char *container, const char *currency,
                                        int64_t *amount);

/* ---- The ground ---- */

typedef struct worldd_ground {
    int32_t cell_size;
    int32_t complete;    /* set once all around where the player arrived has come */
    int64_t revision;    /* differs whenever the chunks may */
    worldd_value legend; /* the names of the map's layers and tilesets, or a null value with no map */
    int64_t reserved[4];
} worldd_ground;

/* It has the cells from 16 * x and 16 * z on. Ground that is flat and bare has none. */
typedef struct worldd_chunk {
    int32_t x, z;
    int32_t side;     /* 16; or 4 for one that is far away, and has a cell for each four by four */
    int64_t revision; /* differs whenever its cells may */
    int64_t reserved[1];
} worldd_chunk;

/* One of the map's, in a layer of the legend. The id is Tiled's global one, with the flags that flip it. */
typedef struct worldd_tile {
    uint32_t layer, id;
} worldd_tile;

/* EDITED and BUILT mark a cell whose kind is the game's, and is drawn over its tiles. */
enum { WORLDD_CELL_WALL = 1, WORLDD_CELL_EDITED = 2, WORLDD_CELL_BUILT = 4 };

typedef struct worldd_cell {
    const char *kind;
    int32_t height, flags;
    const worldd_tile *tiles;
    size_t tile_count;
    int64_t reserved[2];
} worldd_cell;

WORLDD_API worldd_result worldd_get_ground(const worldd_player *player, worldd_ground *ground);

/* They are in order of x and then z. */
WORLDD_API worldd_result worldd_chunks(const worldd_player *player, worldd_chunk *chunks, size_t capacity,
                                       size_t *count);

/* Gives a chunk's cells, along X and then along Z. */
WORLDD_API worldd_result worldd_cells(const worldd_player *player, int32_t x, int32_t z, worldd_cell *cells,
                                      size_t capacity, size_t *count);

/* Gives the cell that has a point, if the player has that in full. */
WORLDD_API worldd_result worldd_cell_at(const worldd_player *player, const worldd_vec *point, worldd_cell *cell);

#ifdef __cplusplus
}
#endif

#endif
