/* One way to read both the bytes that a shape describes, and JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "player.h"

/* What a worldd_value is. Without a shape its data is JSON. */
typedef struct {
    uint64_t stamp;
    const wd_shape *shape;
    wd_span data;
} view;

typedef char view_fits[sizeof(view) <= sizeof(worldd_value) ? 1 : -1];

/* The type of a field's name, whose data is the bare text. */
static const wd_shape bare_text = {.type = WORLDD_TYPE_TEXT};

static worldd_value wrap(view v) {
    worldd_value value = {{0}};
    memcpy(&value, &v, sizeof v);
    return value;
}

worldd_value wd_json_value(const worldd_player *p, wd_span json) {
    return wrap((view){p->stamp, NULL, json.size > 0 ? json : wd_span_of("null")});
}

worldd_value wd_datum_value(const worldd_player *p, const wd_datum *datum) {
    if (datum->shape->type == WORLDD_TYPE_NULL) return wd_json_value(p, wd_span_of(""));
    return wrap((view){p->stamp, datum->shape, {datum->data, datum->size}});
}

static int32_t type_of(view v) {
    int64_t whole;
    if (v.shape) return v.shape->type;
    switch (wd_json_lead(v.data)) {
    case 'n': return WORLDD_TYPE_NULL;
    case 't':
    case 'f': return WORLDD_TYPE_BOOL;
    case '"': return WORLDD_TYPE_TEXT;
    case '[': return WORLDD_TYPE_LIST;
    case '{': return WORLDD_TYPE_STRUCT;
    default: return wd_json_int(v.data, &whole) ? WORLDD_TYPE_INT : WORLDD_TYPE_FLOAT;
    }
}

static bool has_parts(view v) { return type_of(v) >= WORLDD_TYPE_LIST; }

/* A way through the parts of a list or a struct. */
typedef struct {
    view whole, name, part;
    wd_reader r;
    size_t passed, count;
} walk;

static walk begin(view whole) {
    walk w = {whole, whole, whole, wd_reader_of(whole.data), 0, 0};
    if (whole.shape) w.count = wd_shape_open(&w.r, whole.shape);
    return w;
}

static bool step(walk *w) {
    if (!w->whole.shape) {
        if (!wd_json_next(&w->r.rest, &w->name.data, &w->part.data)) return false;
    } else if (w->passed < w->count) {
        w->part.shape = wd_shape_part(w->whole.shape, w->passed);
        w->part.data = wd_shape_take(&w->r, w->part.shape);
        w->name = (view){w->whole.stamp, &bare_text, wd_span_of(w->part.shape->name)};
    } else {
        return false;
    }
    if (type_of(w->whole) == WORLDD_TYPE_LIST) w->name = (view){w->whole.stamp, NULL, wd_span_of("null")};
    w->passed++;
    return true;
}

static worldd_result descend(view *v, wd_span name) {
    bool is_list = type_of(*v) == WORLDD_TYPE_LIST, negative;
    uint64_t index = 0;
    if (!has_parts(*v)) return WORLDD_WRONG_TYPE;
    if (is_list && (wd_json_lead(name) == '"' || !wd_json_whole(name, &negative, &index) || negative)) {
        return WORLDD_NOT_FOUND;
    }
    for (walk w = begin(*v); step(&w);) {
        bool named = v->shape ? wd_span_equal(w.name.data, name) : wd_json_is(w.name.data, name);
        if (is_list ? w.passed - 1 == index : named) {
            *v = w.part;
            return WORLDD_OK;
        }
    }
    return WORLDD_NOT_FOUND;
}

static worldd_result find(const worldd_player *p, const worldd_value *value, const char *path, const void *result,
                          view *v) {
    worldd_result failure = wd_admit(p, value && result);
    if (failure) return failure;
    memcpy(v, value, sizeof *v);
    if (v->stamp != p->stamp) return WORLDD_STALE;
    while (path && *path && !failure) {
        size_t size = strcspn(path, ".");
        failure = descend(v, (wd_span){(const uint8_t *)path, size});
        path += size + (path[size] == '.');
    }
    return failure;
}

worldd_result worldd_value_type(const worldd_player *player, const worldd_value *value, int32_t *type) {
    view v;
    worldd_result failure = find(player, value, NULL, type, &v);
    if (!failure) *type = type_of(v);
    return failure;
}

worldd_result worldd_value_get(const worldd_player *player, const worldd_value *value, const char *path,
                               worldd_value *part) {
    view v;
    worldd_result failure = find(player, value, path, part, &v);
    if (!failure) *part = wrap(v);
    return failure;
}

worldd_result worldd_value_count(const worldd_player *player, const worldd_value *value, const char *path,
                                 size_t *count) {
    view v;
    worldd_result failure = find(player, value, path, count, &v);
    if (failure) return failure;
    if (!has_parts(v)) return WORLDD_WRONG_TYPE;
    walk w = begin(v);
    while (!v.shape && step(&w)) w.count++;
    *count = w.count;
    return WORLDD_OK;
}

worldd_result worldd_value_at(const worldd_player *player, const worldd_value *value, size_t index, worldd_value *name,
                              worldd_value *part) {
    view v;
    worldd_result failure = find(player, value, NULL, part, &v);
    if (failure) return failure;
    if (!has_parts(v)) return WORLDD_WRONG_TYPE;
    for (walk w = begin(v); step(&w);) {
        if (w.passed - 1 < index) continue;
        if (name) *name = wrap(w.name);
        *part = wrap(w.part);
        return WORLDD_OK;
    }
    return WORLDD_NOT_FOUND;
}

static uint64_t varint_of(view v) {
    wd_reader r = wd_reader_of(v.data);
    return wd_read_uint(&r, UINT64_MAX);
}

static double float_of(view v) {
    wd_reader r = wd_reader_of(v.data);
    uint64_t bits = wd_read_fixed(&r, 8);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static wd_span text_of(view v) {
    wd_reader r = wd_reader_of(v.data);
    return v.shape == &bare_text ? v.data : wd_read_bytes(&r);
}

static bool whole_of(view v, bool *negative, uint64_t *magnitude) {
    if (!v.shape) return wd_json_whole(v.data, negative, magnitude);
    uint64_t n = varint_of(v);
    *negative = v.shape->type == WORLDD_TYPE_INT && n & 1;
    *magnitude = v.shape->type == WORLDD_TYPE_INT ? (n >> 1) + *negative : n;
    return v.shape->type == WORLDD_TYPE_INT || v.shape->type == WORLDD_TYPE_UINT;
}

worldd_result worldd_value_bool(const worldd_player *player, const worldd_value *value, const char *path,
                                int32_t *flag) {
    view v;
    worldd_result failure = find(player, value, path, flag, &v);
    if (failure) return failure;
    if (type_of(v) != WORLDD_TYPE_BOOL) return WORLDD_WRONG_TYPE;
    *flag = v.shape ? varint_of(v) != 0 : wd_json_lead(v.data) == 't';
    return WORLDD_OK;
}

worldd_result worldd_value_int(const worldd_player *player, const worldd_value *value, const char *path,
                               int64_t *number) {
    view v;
    bool negative;
    uint64_t magnitude;
    worldd_result failure = find(player, value, path, number, &v);
    if (failure) return failure;
    if (!whole_of(v, &negative, &magnitude) || magnitude - negative > INT64_MAX) return WORLDD_WRONG_TYPE;
    *number = negative ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return WORLDD_OK;
}

worldd_result worldd_value_uint(const worldd_player *player, const worldd_value *value, const char *path,
                                uint64_t *number) {
    view v;
    bool negative;
    uint64_t magnitude;
    worldd_result failure = find(player, value, path, number, &v);
    if (failure) return failure;
    if (!whole_of(v, &negative, &magnitude) || negative) return WORLDD_WRONG_TYPE;
    *number = magnitude;
    return WORLDD_OK;
}

worldd_result worldd_value_float(const worldd_player *player, const worldd_value *value, const char *path,
                                 double *number) {
    view v;
    bool negative;
    uint64_t magnitude;
    worldd_result failure = find(player, value, path, number, &v);
    if (failure) return failure;
    if (!v.shape) return wd_json_float(v.data, number) ? WORLDD_OK : WORLDD_WRONG_TYPE;
    if (v.shape->type == WORLDD_TYPE_FLOAT) {
        *number = float_of(v);
    } else if (whole_of(v, &negative, &magnitude)) {
        *number = negative ? -(double)magnitude : (double)magnitude;
    } else {
        return WORLDD_WRONG_TYPE;
    }
    return WORLDD_OK;
}

worldd_result worldd_value_text(const worldd_player *player, const worldd_value *value, const char *path, char *buffer,
                                size_t capacity, size_t *size) {
    view v;
    wd_out out = {buffer, capacity, 0};
    worldd_result failure = find(player, value, path, capacity > 0 ? buffer : "", &v);
    if (failure) return failure;
    if (type_of(v) != WORLDD_TYPE_TEXT) return WORLDD_WRONG_TYPE;
    if (v.shape) {
        wd_put_valid(&out, text_of(v));
    } else {
        wd_json_put_text(&out, v.data);
    }
    return wd_finish(&out, size);
}

static void put_number(wd_out *out, view v) {
    const char *quote = v.shape->wide ? "\"" : "";
    bool negative;
    uint64_t magnitude;
    char digits[32];
    if (whole_of(v, &negative, &magnitude)) {
        (void)snprintf(digits, sizeof digits, "%s%s%" PRIu64 "%s", quote, negative ? "-" : "", magnitude, quote);
        wd_put_text(out, digits);
    } else if (isnan(float_of(v))) {
        wd_put_text(out, "\"NaN\"");
    } else if (isinf(float_of(v))) {
        wd_put_text(out, float_of(v) < 0 ? "\"-Inf\"" : "\"+Inf\"");
    } else {
        wd_put_float(out, float_of(v));
    }
}

static void put_json(wd_out *out, view v) {
    int32_t type = type_of(v);
    if (!v.shape) {
        wd_put(out, v.data);
    } else if (type == WORLDD_TYPE_BOOL) {
        wd_put_text(out, varint_of(v) ? "true" : "false");
    } else if (type == WORLDD_TYPE_TEXT) {
        wd_put_quoted(out, text_of(v));
    } else if (!has_parts(v)) {
        put_number(out, v);
    } else {
        wd_put_text(out, type == WORLDD_TYPE_LIST ? "[" : "{");
        for (walk w = begin(v); step(&w);) {
            if (w.passed > 1) wd_put_text(out, ",");
            if (type == WORLDD_TYPE_STRUCT) {
                put_json(out, w.name);
                wd_put_text(out, ":");
            }
            put_json(out, w.part);
        }
        wd_put_text(out, type == WORLDD_TYPE_LIST ? "]" : "}");
    }
}

worldd_result worldd_value_json(const worldd_player *player, const worldd_value *value, const char *path, char *buffer,
                                size_t capacity, size_t *size) {
    view v;
    wd_out out = {buffer, capacity, 0};
    worldd_result failure = find(player, value, path, capacity > 0 ? buffer : "", &v);
    if (failure) return failure;
    put_json(&out, v);
    return wd_finish(&out, size);
}

worldd_result worldd_schema(const worldd_player *player, worldd_value *schema) {
    worldd_result failure = wd_admit(player, schema);
    if (failure) return failure;
    if (!player->schema) return WORLDD_NOT_READY;
    *schema = wd_json_value(player, player->schema->json);
    return WORLDD_OK;
}
