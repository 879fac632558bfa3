#include "check.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_failed(const char *file, int line, const char *what) {
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, what);
    abort();
}

void check_near(const char *file, int line, const char *what, int64_t got, int64_t want, int64_t slack) {
    if (got >= want - slack && got <= want + slack) return;
    (void)fprintf(stderr, "got %" PRId64 ", want %" PRId64 "\n", got, want);
    check_failed(file, line, what);
}

void check_text(const char *file, int line, const char *what, const char *got, const char *want) {
    if (strcmp(got, want) == 0) return;
    (void)fprintf(stderr, "got  %s\nwant %s\n", got, want);
    check_failed(file, line, what);
}

static wd_span member(wd_span object, const char *name) {
    wd_span found = wd_json_member(object, name);
    if (found.size == 0) check_failed(VECTORS, 0, name);
    return found;
}

wd_span golden(const char *name) {
    static uint8_t text[1 << 20];
    static size_t size;
    if (size == 0) {
        FILE *file = fopen(VECTORS, "rb");
        CHECK(file);
        size = fread(text, 1, sizeof text, file);
        CHECK(fclose(file) == 0);
    }
    return member((wd_span){text, size}, name);
}

int64_t number_in(wd_span object, const char *name) {
    int64_t n;
    CHECK(wd_json_int(member(object, name), &n));
    return n;
}

const char *text_in(wd_span object, const char *name) {
    static char arena[1 << 22];
    static size_t used;
    wd_out out = {arena + used, sizeof arena - used, 0};
    wd_json_put_text(&out, member(object, name));
    OK(wd_finish(&out, NULL));
    used += out.size + 1;
    return out.buffer;
}

wd_span bytes_in(wd_span object, const char *name) {
    const char *hex = text_in(object, name);
    uint8_t *room = (uint8_t *)text_in(object, name);
    size_t size;
    CHECK(sodium_hex2bin(room, strlen(hex), hex, strlen(hex), NULL, &size, NULL) == 0);
    return (wd_span){room, size};
}

bool next_of(wd_span *rest, wd_span *element) {
    wd_span name;
    return wd_json_next(rest, &name, element);
}

static size_t count_of(wd_span all) {
    size_t count = 0;
    for (wd_span one; next_of(&all, &one);) count++;
    return count;
}

static bool matches(wd_span got, wd_span want, bool whole) {
    int lead = wd_json_lead(got);
    char text[2000];
    wd_out out = {text, sizeof text, 0};
    if (lead != wd_json_lead(want)) return false;
    if (lead == '"') {
        wd_json_put_text(&out, got);
        OK(wd_finish(&out, NULL));
        return wd_json_is(want, wd_span_of(text));
    }
    if (lead != '[' && lead != '{') return wd_span_equal(got, want);
    if ((whole || lead == '[') && count_of(got) != count_of(want)) return false;
    for (wd_span name, part, twin; wd_json_next(&got, &name, &part); out.size = 0) {
        wd_json_put_text(&out, name);
        OK(wd_finish(&out, NULL));
        if (lead == '{' || !next_of(&want, &twin)) twin = wd_json_member(want, text);
        if (matches(part, twin, whole)) continue;
        (void)fprintf(stderr, "%s: got %.*s\n", text, (int)WD_MIN(part.size, 300), part.data);
        return false;
    }
    return true;
}

void check_json(const char *got, wd_span want, bool whole) {
    wd_span json = wd_json_check(wd_span_of(got));
    if (json.size > 0 && matches(json, want, whole)) return;
    (void)fprintf(stderr, "got  %s\nwant %.*s\n", got, (int)want.size, want.data);
    abort();
}
