/* Two players use the queries and views of tests/meadow, whose leaderboard already has 1,200 scores of under 2,000
 * points. tests/engines_views_test.go runs this, and kills the node that it names.
 *
 *     boards ANN_TICKET BOB_TICKET
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "check.h"

enum { MAX_NUMBERS = 1 << 14, SEEDED = 1200 };

/* What has come for a query or a subscription. */
typedef struct {
    int changes, ends;
    int64_t value;
    char code[40]; /* the game's own, if it has one */
} outcome;

typedef struct {
    worldd_player *player;
    int64_t answered;
    bool lost, ended;
    outcome outcomes[MAX_NUMBERS];
} seat;

static seat ann, bob;

static void take_event(seat *s, const worldd_event *e) {
    CHECK(e->number < MAX_NUMBERS);
    outcome *o = &s->outcomes[e->number];
    if (e->type == WORLDD_EVENT_LOST) s->lost = true;
    if (e->type == WORLDD_EVENT_VIEW_CHANGED) o->changes++;
    if (e->type == WORLDD_EVENT_ENDED) {
        SAME(e->error.code, "logged_out");
        s->ended = true;
    }
    if (e->type == WORLDD_EVENT_ANSWER) {
        SAME(e->error.message, "");
        s->answered = e->number;
    }
    if (e->type == WORLDD_EVENT_RESULT || e->type == WORLDD_EVENT_VIEW_ENDED) {
        o->ends++;
        EQUAL(o->ends, 1);
        worldd_value_int(s->player, &e->value, NULL, &o->value);
        (void)snprintf(o->code, sizeof o->code, "%s", e->error.game_code[0] ? e->error.game_code : e->error.code);
    }
}

static void update(seat *s) {
    worldd_poll(s->player);
    for (worldd_event e; worldd_next_event(s->player, &e) == WORLDD_OK;) take_event(s, &e);
}

static void frame(void) {
    nanosleep(&(struct timespec){0, 10000000}, NULL);
    update(&ann);
    update(&bob);
}

static void call(seat *s, const char *command, const char *args) {
    int64_t number;
    OK(worldd_call(s->player, command, args, &number));
    while (s->answered < number) frame();
}

static int64_t query(const char *name) {
    int64_t number;
    OK(worldd_query(ann.player, name, NULL, &number));
    return number;
}

static int64_t subscribe(const char *name, const char *args) {
    int64_t number;
    OK(worldd_subscribe(ann.player, name, args, &number));
    return number;
}

static outcome *await_end(int64_t number) {
    while (ann.outcomes[number].ends == 0) frame();
    return &ann.outcomes[number];
}

/* Waits until a view's first row has a number at a path. */
static worldd_view await_first(int64_t number, const char *path, int64_t want) {
    for (;; frame()) {
        worldd_view view;
        worldd_value row;
        int64_t got;
        SAME(ann.outcomes[number].code, "");
        OK(worldd_get_view(ann.player, number, &view));
        if (view.rows == 0) continue;
        OK(worldd_view_row(ann.player, number, 0, &row));
        OK(worldd_value_int(ann.player, &row, path, &got));
        if (got == want) return view;
    }
}

static void refusals_come_by_name(void) {
    int64_t rank = query("rank"), bank = subscribe("bank", NULL); /* the player has not joined yet */
    SAME(await_end(rank)->code, "unranked");
    SAME(await_end(bank)->code, "not_member");
    SAME(await_end(query("top"))->code, "unknown_query");
    SAME(await_end(subscribe("rank", NULL))->code, "unknown_view");
    SAME(await_end(subscribe("top", "\"many\""))->code, "invalid_request");
}

static void a_long_list_follows_the_scores(int64_t top) {
    worldd_view view = await_first(top, "value.points", SEEDED);
    CHECK(view.rows == 1000 && view.count == SEEDED && view.rank == 1);
    call(&ann, "score", "2000");
    call(&bob, "score", "3000");
    view = await_first(top, "value.points", 3000);
    CHECK(view.rows == 1000 && view.count == SEEDED + 2);
    for (size_t i = 2; i < view.rows; i++) {
        worldd_value row;
        int64_t points;
        OK(worldd_view_row(ann.player, top, i, &row));
        OK(worldd_value_int(ann.player, &row, "value.points", &points));
        EQUAL(points, SEEDED + 2 - i);
    }
}

static void queries_beyond_the_window_wait(void) {
    int64_t numbers[30];
    for (int i = 0; i < 30; i++) numbers[i] = query("rank");
    for (int i = 0; i < 30; i++) EQUAL(await_end(numbers[i])->value, 2);
}

static void an_expelled_member_loses_the_bank(void) {
    call(&ann, "enrol", "\"owls\"");
    int64_t bank = subscribe("bank", NULL);
    call(&ann, "donate", "7");
    await_first(bank, "amount", 7);
    call(&bob, "expel", "\"ann\"");
    SAME(await_end(bank)->code, "not_member");
    EQUAL(worldd_view_row(ann.player, bank, 0, &(worldd_value){{0}}), WORLDD_NOT_FOUND);
}

/* The player has one subscription already. */
static void closing_one_makes_room(void) {
    int64_t numbers[31];
    for (int i = 0; i < 31; i++) numbers[i] = subscribe("top", "1");
    SAME(await_end(subscribe("top", "1"))->code, "too_many_views");
    OK(worldd_unsubscribe(ann.player, numbers[0]));
    numbers[0] = subscribe("top", "1");
    await_first(numbers[0], "value.points", 3000);
    for (int i = 0; i < 31; i++) OK(worldd_unsubscribe(ann.player, numbers[i]));
}

/* One query is always under way, so the last is one that the dead node has not answered. */
static void all_resumes_on_another_node(int64_t top) {
    worldd_status status;
    int changes = ann.outcomes[top].changes;
    OK(worldd_get_status(ann.player, &status));
    printf("playing at %s\n", status.node);
    CHECK(fflush(stdout) == 0);
    for (ann.lost = false; !ann.lost;) {
        const outcome *rank = await_end(query("rank"));
        SAME(rank->code, "");
        EQUAL(rank->value, 2);
    }
    EQUAL(ann.outcomes[top].changes, changes);
    call(&ann, "score", "4000");
    EQUAL(await_end(query("rank"))->value, 1);
    EQUAL(await_first(top, "value.points", 4000).rows, 1000);
}

static void log_in(seat *s, const char *ticket) {
    worldd_config config = WORLDD_CONFIG_INIT;
    config.ticket = ticket;
    OK(worldd_create(&config, &s->player));
}

int main(int argc, char **argv) {
    EQUAL(argc, 3);
    log_in(&ann, argv[1]);
    log_in(&bob, argv[2]);
    int64_t top = subscribe("top", "1000");
    refusals_come_by_name();
    a_long_list_follows_the_scores(top);
    queries_beyond_the_window_wait();
    an_expelled_member_loses_the_bank();
    closing_one_makes_room();
    all_resumes_on_another_node(top);
    OK(worldd_log_out(ann.player));
    SAME(await_end(top)->code, "logged_out");
    CHECK(ann.ended);
    OK(worldd_destroy(&ann.player));
    OK(worldd_destroy(&bob.player));
    return 0;
}
