/* What the server says of the game's components, notices, queries and views. */
#ifndef WD_SCHEMA_H
#define WD_SCHEMA_H

#include "json.h"

/* A declaration, or a part of one. Its type is WORLDD_TYPE_NULL if it has a kind that this release lacks. */
typedef struct wd_shape {
    char *name;
    int32_t type;
    bool wide;              /* 64 bits, which JSON spells as a string */
    struct wd_shape *parts; /* a struct's fields, or a list's one element */
    size_t count;
} wd_shape;

/* Each value holds on to its own, since a deployment or a reconnection may bring another. */
typedef struct {
    size_t holders;
    wd_shape components, notices; /* as structs */
    wd_shape queries, views;      /* likewise, but only their names are read */
    uint8_t *text;
    size_t size; /* of the text */
    wd_span json;
} wd_schema;

wd_schema *wd_schema_read(wd_reader *r, wd_span text);
void wd_schema_release(wd_schema *schema);
bool wd_declares(const wd_shape *declarations, const char *name);

/* A component or a notice, whose bytes have been checked against its shape. */
typedef struct {
    wd_schema *schema;
    const wd_shape *shape;
    uint8_t *data;
    size_t size;
} wd_datum;

wd_datum wd_datum_of(wd_reader *r, wd_schema *schema, const wd_shape *shape, wd_span data);
/* Returns one with no data, which stands for a component that is removed. */
wd_datum wd_datum_removed(wd_schema *schema, const wd_shape *shape);
wd_datum wd_datum_copy(wd_reader *r, const wd_datum *datum);
/* Also compares across schemas, in which the same bytes can mean different values. */
bool wd_datum_equal(const wd_datum *a, const wd_datum *b);
void wd_datum_free(wd_datum *datum);

/* Returns the bytes of the next value. */
wd_span wd_shape_take(wd_reader *r, const wd_shape *shape);
/* Returns how many parts follow, and the shape of one. */
size_t wd_shape_open(wd_reader *r, const wd_shape *shape);
const wd_shape *wd_shape_part(const wd_shape *shape, size_t index);

#endif
