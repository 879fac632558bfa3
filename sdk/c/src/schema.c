#include "schema.h"

#include <stdlib.h>
#include <string.h>

/* A struct with no fields takes no bytes, so the bytes alone do not bound the work. */
enum { MAX_PARTS = 1 << 18 };

static void free_shape(wd_shape *shape) {
    for (size_t i = 0; i < shape->count; i++) free_shape(&shape->parts[i]);
    free(shape->parts);
    free(shape->name);
}

static void read_shape(wd_reader *r, wd_shape *shape, wd_span json);

/* Reads fields, or with declared set the declarations, whose shapes are a member. It says if all are known. */
static bool read_parts(wd_reader *r, wd_shape *shape, wd_span list, bool declared) {
    wd_span name, json;
    size_t capacity = 0;
    bool known = true;
    while (wd_json_next(&list, &name, &json)) {
        shape->parts = wd_grow(r, shape->parts, shape->count, &capacity, sizeof *shape->parts);
        if (r->fault) break;
        wd_shape *part = &shape->parts[shape->count++];
        *part = (wd_shape){.name = wd_spell(r, wd_json_put_text, wd_json_member(json, "name"))};
        read_shape(r, part, declared ? wd_json_member(json, "shape") : json);
        known = known && part->type != WORLDD_TYPE_NULL;
    }
    return known;
}

static void read_shape(wd_reader *r, wd_shape *shape, wd_span json) {
    static const char kinds[][8] = {"", "bool", "int", "uint", "float", "string", "list", "struct"};
    wd_span kind = wd_json_member(json, "kind");
    for (int32_t type = WORLDD_TYPE_BOOL; type <= WORLDD_TYPE_STRUCT; type++) {
        if (wd_json_is(kind, wd_span_of(kinds[type]))) shape->type = type;
    }
    shape->wide = wd_span_equal(wd_json_member(json, "bits"), wd_span_of("64"));
    if (shape->type == WORLDD_TYPE_STRUCT && !read_parts(r, shape, wd_json_member(json, "fields"), false)) {
        shape->type = WORLDD_TYPE_NULL;
    } else if (shape->type == WORLDD_TYPE_LIST) {
        shape->parts = wd_allocate(r, 1, sizeof *shape->parts);
        if (!shape->parts) return;
        shape->count = 1;
        read_shape(r, shape->parts, wd_json_member(json, "elem"));
        if (shape->parts->type == WORLDD_TYPE_NULL) shape->type = WORLDD_TYPE_NULL;
    }
}

wd_schema *wd_schema_read(wd_reader *r, wd_span text) {
    wd_schema *schema = wd_allocate(r, 1, sizeof *schema);
    if (!schema) return NULL;
    schema->holders = 1;
    schema->text = wd_copy(r, text);
    schema->size = text.size;
    if (schema->text) schema->json = wd_json_check((wd_span){schema->text, text.size});
    if (wd_json_lead(schema->json) != '{') wd_fail(r, WD_MALFORMED);
    read_parts(r, &schema->components, wd_json_member(schema->json, "components"), true);
    read_parts(r, &schema->notices, wd_json_member(schema->json, "notices"), true);
    read_parts(r, &schema->queries, wd_json_member(schema->json, "queries"), true);
    read_parts(r, &schema->views, wd_json_member(schema->json, "views"), true);
    if (!r->fault) return schema;
    wd_schema_release(schema);
    return NULL;
}

void wd_schema_release(wd_schema *schema) {
    if (!schema || --schema->holders > 0) return;
    free_shape(&schema->components);
    free_shape(&schema->notices);
    free_shape(&schema->queries);
    free_shape(&schema->views);
    free(schema->text);
    free(schema);
}

bool wd_declares(const wd_shape *declarations, const char *name) {
    for (size_t i = 0; i < declarations->count; i++) {
        if (strcmp(declarations->parts[i].name, name) == 0) return true;
    }
    return false;
}

size_t wd_shape_open(wd_reader *r, const wd_shape *shape) {
    if (shape->type == WORLDD_TYPE_LIST) return (size_t)wd_read_uint(r, MAX_PARTS);
    return shape->type == WORLDD_TYPE_STRUCT ? shape->count : 0;
}

const wd_shape *wd_shape_part(const wd_shape *shape, size_t index) {
    return &shape->parts[shape->type == WORLDD_TYPE_LIST ? 0 : index];
}

static void skip(wd_reader *r, const wd_shape *shape, size_t *parts) {
    if (++*parts > MAX_PARTS) wd_fail(r, WD_MALFORMED);
    switch (shape->type) {
    case WORLDD_TYPE_NULL: wd_take(r, r->rest.size); break;
    case WORLDD_TYPE_FLOAT: wd_take(r, 8); break;
    case WORLDD_TYPE_TEXT: wd_read_bytes(r); break;
    case WORLDD_TYPE_LIST:
    case WORLDD_TYPE_STRUCT:
        for (size_t i = 0, count = wd_shape_open(r, shape); i < count && !r->fault; i++) {
            skip(r, wd_shape_part(shape, i), parts);
        }
        break;
    default: wd_read_uint(r, UINT64_MAX);
    }
}

wd_span wd_shape_take(wd_reader *r, const wd_shape *shape) {
    wd_span value = r->rest;
    size_t parts = 0;
    skip(r, shape, &parts);
    value.size -= r->rest.size;
    return value;
}

wd_datum wd_datum_of(wd_reader *r, wd_schema *schema, const wd_shape *shape, wd_span data) {
    wd_reader inner = wd_reader_of(data);
    data = wd_shape_take(&inner, shape);
    wd_fail(r, inner.fault);
    wd_datum datum = {schema, shape, wd_copy(r, data), data.size};
    if (!datum.data) return (wd_datum){0};
    schema->holders++;
    return datum;
}

wd_datum wd_datum_removed(wd_schema *schema, const wd_shape *shape) {
    schema->holders++;
    return (wd_datum){schema, shape, NULL, 0};
}

wd_datum wd_datum_copy(wd_reader *r, const wd_datum *datum) {
    wd_datum copy = *datum;
    copy.data = wd_copy(r, (wd_span){datum->data, datum->size});
    if (!copy.data) return (wd_datum){0};
    copy.schema->holders++;
    return copy;
}

static bool is_same_shape(const wd_shape *a, const wd_shape *b) {
    if (a == b) return true;
    if (a->type != b->type || a->wide != b->wide || a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++) {
        if (a->type == WORLDD_TYPE_STRUCT && strcmp(a->parts[i].name, b->parts[i].name) != 0) return false;
        if (!is_same_shape(&a->parts[i], &b->parts[i])) return false;
    }
    return true;
}

bool wd_datum_equal(const wd_datum *a, const wd_datum *b) {
    return wd_span_equal((wd_span){a->data, a->size}, (wd_span){b->data, b->size}) && is_same_shape(a->shape, b->shape);
}

void wd_datum_free(wd_datum *datum) {
    wd_schema_release(datum->schema);
    free(datum->data);
    *datum = (wd_datum){0};
}
