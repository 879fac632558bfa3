/* Two players of the stock game. The hero walks to a wolf, kills and loots it, and sells its sword to a
 * friend for 10 gold. With --failover they close the deal only once the hero's node has been lost.
 *
 *     story HERO_TICKET FRIEND_TICKET [--failover]
 */
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <worldd.h>

enum { MAX_ROWS = 1024 };

typedef struct {
    worldd_player *player;
    int64_t answered;
    bool lost, leaving;
    char refusal[200]; /* of the last answer */
} seat;

static seat hero, friend;

static void fail(const char *what, const char *why) {
    (void)fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

static void check(worldd_result result) {
    if (result != WORLDD_OK) fail("worldd", worldd_message(result));
}

static void update(seat *s) {
    worldd_event event;
    worldd_poll(s->player);
    while (worldd_next_event(s->player, &event) == WORLDD_OK) {
        if (event.type == WORLDD_EVENT_LOST) s->lost = true;
        if (event.type == WORLDD_EVENT_ENDED && !s->leaving) fail(event.error.code, event.error.message);
        if (event.type != WORLDD_EVENT_ANSWER) continue;
        s->answered = event.number;
        (void)snprintf(s->refusal, sizeof s->refusal, "%s", event.error.message);
    }
}

static void frame(void) {
    nanosleep(&(struct timespec){0, 16000000}, NULL);
    update(&hero);
    update(&friend);
}

static worldd_status status(const seat *s) {
    worldd_status found;
    check(worldd_get_status(s->player, &found));
    return found;
}

/* Runs a command whose arguments have one number, and reports whether the game has allowed it. */
static bool attempt(seat *s, const char *command, const char *before, int64_t n, const char *after) {
    char args[200];
    int64_t number;
    (void)snprintf(args, sizeof args, "%s\"%" PRId64 "\"%s", before, n, after);
    check(worldd_call(s->player, command, args, &number));
    while (s->answered < number) frame();
    return s->refusal[0] == '\0';
}

static void call(seat *s, const char *command, const char *before, int64_t n, const char *after) {
    if (!attempt(s, command, before, n, after)) fail(command, s->refusal);
}

/* Gives -1 for one that is not there. */
static int64_t field(const seat *s, int64_t entity, const char *component, const char *path) {
    worldd_value value;
    int64_t number = -1;
    if (worldd_component(s->player, entity, component, &value) == WORLDD_OK) {
        check(worldd_value_int(s->player, &value, path, &number));
    }
    return number;
}

static worldd_vec way_to(int64_t id) {
    worldd_entity self, other;
    check(worldd_get_entity(hero.player, 0, &self));
    check(worldd_get_entity(hero.player, id, &other));
    return (worldd_vec){other.position.x - self.position.x, 0, other.position.z - self.position.z};
}

static double distance_to(int64_t id) { return hypot(way_to(id).x, way_to(id).z); }

static void walk_to(int64_t id) {
    for (; distance_to(id) > 2 * WORLDD_METRE; frame()) {
        worldd_vec way = way_to(id);
        check(worldd_steer(hero.player, &way, &way));
    }
    check(worldd_steer(hero.player, &(worldd_vec){0, 0, 0}, NULL));
}

static int64_t nearest_mob(void) {
    static worldd_entity all[MAX_ROWS];
    size_t count;
    int64_t nearest = 0;
    check(worldd_entities(hero.player, all, MAX_ROWS, &count));
    for (size_t i = 0; i < count; i++) {
        worldd_value mob;
        if (worldd_component(hero.player, all[i].id, "mob", &mob) != WORLDD_OK) continue;
        if (nearest == 0 || distance_to(all[i].id) < distance_to(nearest)) nearest = all[i].id;
    }
    return nearest;
}

static int64_t sword_of(const seat *s) {
    static worldd_holding all[MAX_ROWS];
    size_t count;
    check(worldd_holdings(s->player, all, MAX_ROWS, &count));
    for (size_t i = 0; i < count; i++) {
        if (all[i].type == WORLDD_HOLDING_ITEM && strcmp(all[i].name, "sword") == 0) return all[i].item;
    }
    return 0;
}

static void hunt(void) {
    while (nearest_mob() == 0) frame();
    int64_t wolf = nearest_mob();
    check(worldd_target(hero.player, wolf));
    while (field(&hero, wolf, "vitals", "health") > 0) {
        walk_to(wolf);
        /* It is refused while it cools down, or if the wolf has moved off. */
        if (attempt(&hero, "combat.use", "{\"ability\":\"strike\",\"target\":", wolf, "}")) continue;
        for (int i = 0; i < 15; i++) frame();
    }
    do walk_to(wolf);
    while (!attempt(&hero, "mobs.loot", "{\"corpse\":", wolf, "}"));
    printf("looted sword %" PRId64 "\n", sword_of(&hero));
}

static void trade(bool failover) {
    walk_to(status(&friend).entity);
    call(&hero, "trade.ask", "{\"with\":", status(&friend).entity, "}");
    call(&friend, "trade.ask", "{\"with\":", status(&hero).entity, "}");
    call(&hero, "trade.offer", "{\"items\":[{\"item\":", sword_of(&hero), "}]}");
    call(&friend, "trade.offer", "{\"money\":[{\"currency\":\"gold\",\"amount\":", 10, "}]}");
    int64_t revision = field(&friend, 0, "trade", "revision");
    call(&friend, "trade.accept", "{\"revision\":", revision, "}");
    hero.lost = false;
    printf("playing at %s\n", status(&hero).node);
    (void)fflush(stdout);
    while (failover && !hero.lost) frame();
    call(&hero, "trade.accept", "{\"revision\":", revision, "}");
    while (sword_of(&friend) == 0) frame();
    int64_t gold;
    check(worldd_balance(hero.player, NULL, "gold", &gold));
    printf("sold sword %" PRId64 ", and has %" PRId64 " gold\n", sword_of(&friend), gold);
}

static void join(seat *s, const char *ticket) {
    worldd_config config = WORLDD_CONFIG_INIT;
    config.ticket = ticket;
    check(worldd_create(&config, &s->player));
}

static void leave(seat *s) {
    s->leaving = true;
    check(worldd_log_out(s->player));
    while (status(s).state != WORLDD_STATE_ENDED) frame();
    printf("%s: %s\n", status(s).account, status(s).error.code);
}

int main(int argc, char **argv) {
    if (argc < 3) fail("usage", "story HERO_TICKET FRIEND_TICKET [--failover]");
    join(&hero, argv[1]);
    join(&friend, argv[2]);
    while (status(&hero).state != WORLDD_STATE_PLAYING || status(&friend).state != WORLDD_STATE_PLAYING) {
        frame();
    }
    hunt();
    trade(argc > 3);
    leave(&hero);
    leave(&friend);
    worldd_destroy(&hero.player);
    worldd_destroy(&friend.player);
    return 0;
}
