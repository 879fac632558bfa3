#include "bytes.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CODE_BITS = 48 };

wd_span wd_span_of(const char *text) { return (wd_span){(const uint8_t *)(text ? text : ""), text ? strlen(text) : 0}; }

bool wd_span_equal(wd_span a, wd_span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

wd_reader wd_reader_of(wd_span data) { return (wd_reader){data.data ? data : wd_span_of(""), WD_SOUND, 0}; }

void wd_fail(wd_reader *r, wd_fault fault) {
    if (fault && !r->fault) {
        r->fault = fault;
        r->rest.size = 0;
    }
}

wd_span wd_take(wd_reader *r, uint64_t size) {
    wd_span taken = {r->rest.data, 0};
    if (size > r->rest.size) {
        wd_fail(r, WD_MALFORMED);
        return taken;
    }
    taken.size = (size_t)size;
    r->rest.data += taken.size;
    r->rest.size -= taken.size;
    return taken;
}

uint64_t wd_read_fixed(wd_reader *r, size_t size) {
    wd_span bytes = wd_take(r, size);
    uint64_t n = 0;
    for (size_t i = 0; i < bytes.size; i++) n |= (uint64_t)bytes.data[i] << 8 * i;
    return n;
}

static uint64_t within(wd_reader *r, uint64_t n, uint64_t most) {
    if (n > most) wd_fail(r, WD_MALFORMED);
    return r->fault ? 0 : n;
}

uint64_t wd_read_uint(wd_reader *r, uint64_t most) {
    uint64_t n = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = within(r, wd_read_fixed(r, 1), shift < 63 ? 0xff : 1);
        n |= (byte & 0x7f) << shift;
    }
    return within(r, n, most);
}

int64_t wd_unzigzag(uint64_t n) { return n & 1 ? -(int64_t)(n >> 1) - 1 : (int64_t)(n >> 1); }
int64_t wd_read_id(wd_reader *r) { return (int64_t)wd_read_uint(r, INT64_MAX); }
int64_t wd_read_int(wd_reader *r) { return wd_unzigzag(wd_read_uint(r, UINT64_MAX)); }
int32_t wd_read_int32(wd_reader *r) { return (int32_t)wd_unzigzag(wd_read_uint(r, UINT32_MAX)); }
wd_span wd_read_bytes(wd_reader *r) { return wd_take(r, wd_read_uint(r, UINT64_MAX)); }

uint64_t wd_read_bits(wd_reader *r, unsigned count) {
    uint64_t n = 0;
    for (; count > 0; count--) {
        if (r->rest.size == 0) {
            wd_fail(r, WD_MALFORMED);
            return 0;
        }
        n = n << 1 | (uint64_t)(r->rest.data[0] >> (7 - r->bit) & 1);
        r->bit = (r->bit + 1) % 8;
        if (r->bit == 0) wd_take(r, 1);
    }
    return n;
}

uint64_t wd_read_code(wd_reader *r, unsigned order, uint64_t most) {
    unsigned more = order;
    while (more < MAX_CODE_BITS && wd_read_bits(r, 1) == 0) more++;
    if (more >= MAX_CODE_BITS) wd_fail(r, WD_MALFORMED);
    if (r->fault || more >= MAX_CODE_BITS) return 0;
    uint64_t n = (uint64_t)1 << more | wd_read_bits(r, more);
    return within(r, n - ((uint64_t)1 << order), most);
}

void *wd_allocate(wd_reader *r, size_t count, size_t size) {
    void *memory = r->fault ? NULL : calloc(WD_MAX(count, 1), size);
    if (!memory) wd_fail(r, WD_OUT_OF_MEMORY);
    return memory;
}

uint8_t *wd_copy(wd_reader *r, wd_span data) {
    uint8_t *copy = wd_allocate(r, data.size + 1, 1);
    if (copy && data.size > 0) memcpy(copy, data.data, data.size);
    return copy;
}

void *wd_grow(wd_reader *r, void *array, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity || r->fault) return array;
    size_t larger = 2 * count + 4;
    void *grown = realloc(array, larger * size);
    if (!grown) {
        wd_fail(r, WD_OUT_OF_MEMORY);
        return array;
    }
    *capacity = larger;
    return grown;
}

void wd_write(wd_buffer *b, const void *data, size_t size) {
    if (size == 0 || b->failed) return;
    if (size > b->capacity - b->size) {
        size_t larger = WD_MAX(2 * (b->size + size), 256);
        uint8_t *grown = realloc(b->data, larger);
        b->failed = !grown;
        if (!grown) return;
        b->data = grown;
        b->capacity = larger;
    }
    memcpy(b->data + b->size, data, size);
    b->size += size;
}

void wd_write_fixed(wd_buffer *b, uint64_t n, size_t size) {
    uint8_t bytes[8] = {0};
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(n >> 8 * i);
    wd_write(b, bytes, size);
}

void wd_write_uint(wd_buffer *b, uint64_t n) {
    for (; n >= 0x80; n >>= 7) wd_write_fixed(b, n | 0x80, 1);
    wd_write_fixed(b, n, 1);
}

void wd_write_int(wd_buffer *b, int64_t n) { wd_write_uint(b, n < 0 ? ~((uint64_t)n << 1) : (uint64_t)n << 1); }

void wd_write_bytes(wd_buffer *b, wd_span data) {
    wd_write_uint(b, data.size);
    wd_write(b, data.data, data.size);
}

wd_span wd_written(const wd_buffer *b) { return b->data ? (wd_span){b->data, b->size} : wd_span_of(""); }

void wd_drop_front(wd_buffer *b, size_t size) {
    if (size == 0) return;
    b->size -= size;
    memmove(b->data, b->data + size, b->size);
}

void wd_buffer_free(wd_buffer *b) {
    free(b->data);
    *b = (wd_buffer){0};
}
