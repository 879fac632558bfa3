/* Subscriptions from their call to their end.
 *
 * Each has at most one event waiting, so a game that reads no events costs no more memory however often the rows
 * change. Its request becomes the event of its end, which therefore needs no memory. */
#include <stdlib.h>

#include "player.h"

/* A node allows fewer live subscriptions than this, and ends the others itself. */
enum { MAX_VIEWS = 256, MAX_ARGS_BYTES = 1 << 10 };
enum { FIRST_PART = 1, LAST_PART = 2 };

/* Returns the link that points to a live subscription, or else the null one at the end of the list. */
static wd_view **find_link(worldd_player *p, int64_t number) {
    wd_view **link = &p->views;
    while (*link && (*link)->request->number != number) link = &(*link)->next;
    return link;
}

static const wd_view *find(const worldd_player *p, int64_t number) {
    const wd_view *view = p->views;
    while (view && view->request->number != number) view = view->next;
    return view;
}

static wd_view *take_out(wd_view **link) {
    wd_view *view = *link;
    *link = view->next;
    return view;
}

static void free_view(wd_view *view) {
    if (view->request) wd_note_free(view->request);
    wd_rows_free(&view->shown);
    wd_rows_free(&view->pending);
    free(view);
}

void wd_views_free(wd_view **views) {
    while (*views) free_view(take_out(views));
}

static bool is_event(const wd_note *note, int32_t type, int64_t number) {
    return note->type == type && note->number == number;
}

/* Takes back a subscription's waiting event, and reports whether it had one of that type. */
static bool drop_event(worldd_player *p, int32_t type, int64_t number) {
    size_t before = p->events.count;
    for (size_t i = 0; i < before; i++) {
        wd_note *note = wd_notes_pop(&p->events);
        if (is_event(note, type, number)) {
            wd_note_free(note);
        } else {
            wd_notes_push(&p->events, note);
        }
    }
    return p->events.count < before;
}

static void tell_change(worldd_player *p, wd_reader *r, const wd_note *request) {
    for (const wd_note *note = p->events.first; note; note = note->next) {
        if (is_event(note, WORLDD_EVENT_VIEW_CHANGED, request->number)) return;
    }
    wd_note *change = wd_note_new(WORLDD_EVENT_VIEW_CHANGED, request->name, NULL);
    if (!change) {
        wd_fail(r, WD_OUT_OF_MEMORY);
        return;
    }
    change->number = request->number;
    wd_notes_push(&p->events, change);
}

/* This runs only within a poll, when the game has no value that points into the rows. */
static void end_view(worldd_player *p, wd_view **link, wd_lapse lapse) {
    wd_view *view = take_out(link);
    drop_event(p, WORLDD_EVENT_VIEW_CHANGED, view->request->number);
    view->request->lapse = lapse;
    wd_notes_push(&p->events, view->request);
    view->request = NULL;
    free_view(view);
}

worldd_result worldd_subscribe(worldd_player *player, const char *view, const char *args, int64_t *number) {
    worldd_result failure = number ? wd_check_request(player, view, args, MAX_ARGS_BYTES) : WORLDD_NULL;
    if (failure) return failure;
    if (player->open_views >= MAX_VIEWS) return WORLDD_BUSY;
    wd_view *added = calloc(1, sizeof *added);
    if (!added) return WORLDD_NO_MEMORY;
    added->request = wd_note_new(WORLDD_EVENT_VIEW_ENDED, view, args);
    if (!added->request) {
        free(added);
        return WORLDD_NO_MEMORY;
    }
    *number = ++player->last_request;
    added->request->number = *number;
    *find_link(player, *number) = added;
    player->open_views++;
    return WORLDD_OK;
}

worldd_result worldd_unsubscribe(worldd_player *player, int64_t number) {
    worldd_result failure = wd_admit(player, true);
    if (failure) return failure;
    wd_view **link = find_link(player, number);
    if (*link) {
        wd_view *view = take_out(link);
        drop_event(player, WORLDD_EVENT_VIEW_CHANGED, number);
        if (view->request->sent) wd_send_unsubscribe(player, number);
        view->next = player->closed_views;
        player->closed_views = view;
    } else if (!drop_event(player, WORLDD_EVENT_VIEW_ENDED, number)) {
        return WORLDD_NOT_FOUND;
    }
    player->open_views--;
    return WORLDD_OK;
}

worldd_result worldd_get_view(const worldd_player *player, int64_t number, worldd_view *view) {
    worldd_result failure = wd_admit(player, view);
    if (failure) return failure;
    const wd_view *found = find(player, number);
    if (!found) return WORLDD_NOT_FOUND;
    *view = (worldd_view){found->revision, found->count, found->rank, found->shown.count, {0}};
    return WORLDD_OK;
}

worldd_result worldd_view_row(const worldd_player *player, int64_t number, size_t index, worldd_value *row) {
    worldd_result failure = wd_admit(player, row);
    if (failure) return failure;
    const wd_view *found = find(player, number);
    if (!found || index >= found->shown.count) return WORLDD_NOT_FOUND;
    *row = wd_json_value(player, wd_rows_at(&found->shown, index));
    return WORLDD_OK;
}

void wd_send_views(worldd_player *p) {
    for (wd_view **link = &p->views; *link;) {
        wd_note *request = (*link)->request;
        if (!request->sent && !wd_declares(&p->schema->views, request->name)) {
            end_view(p, link, WD_UNDECLARED); /* a server from before views would never answer */
            continue;
        }
        if (!request->sent) wd_send_request(p, request);
        link = &(*link)->next;
    }
}

static void drop_pending(wd_view *view) {
    wd_rows_free(&view->pending);
    view->has_pending = false;
}

/* Shows the pending list, and reports whether the view is different for it. A reconnection often brings the same. */
static bool show_pending(wd_view *view, int64_t count, int64_t rank) {
    bool differs = view->revision == 0 || count != view->count || rank != view->rank ||
                   !wd_rows_equal(&view->shown, &view->pending);
    wd_rows replaced = view->shown;
    view->shown = view->pending;
    view->pending = replaced;
    drop_pending(view);
    view->count = count;
    view->rank = rank;
    view->revision += differs;
    return differs;
}

void wd_take_rows(worldd_player *p, wd_reader *r) {
    wd_view *view = *find_link(p, wd_read_id(r));
    uint64_t flags = wd_read_uint(r, UINT64_MAX);
    int64_t count = wd_read_id(r);
    int64_t rank = (int64_t)wd_read_uint(r, INT64_MAX - WD_MAX_ROWS);
    if (r->fault || !view) return; /* it may have been closed while this was on its way */
    if (flags & FIRST_PART) {
        drop_pending(view);
        view->has_pending = true;
    }
    if (!view->has_pending) wd_fail(r, WD_MALFORMED);
    wd_rows_edit(&view->pending, r, &view->shown);
    if (r->fault || !(flags & LAST_PART)) return;
    if (show_pending(view, count, rank)) tell_change(p, r, view->request);
}

void wd_take_view_ended(worldd_player *p, wd_reader *r) {
    wd_view **link = find_link(p, wd_read_id(r));
    if (!*link) return;
    wd_note *request = (*link)->request;
    wd_read_outcome(request, r);
    if (wd_or_empty(request->code)[0] == '\0') wd_fail(r, WD_MALFORMED);
    if (!r->fault) end_view(p, link, WD_NO_LAPSE);
}

void wd_restart_views(worldd_player *p) {
    for (wd_view *view = p->views; view; view = view->next) {
        view->request->sent = false;
        drop_pending(view);
    }
}

void wd_abandon_views(worldd_player *p) {
    while (p->views) end_view(p, &p->views, WD_SESSION_ENDED);
}
