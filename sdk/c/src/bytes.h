/* Reading and writing the protocol's numbers. A fault is remembered, so a decoder checks once, at its end. */
#ifndef WD_BYTES_H
#define WD_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WD_MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct {
    const uint8_t *data;
    size_t size;
} wd_span;

wd_span wd_span_of(const char *text);
bool wd_span_equal(wd_span a, wd_span b);

typedef enum { WD_SOUND, WD_MALFORMED, WD_OUT_OF_MEMORY } wd_fault;

/* After a fault it is empty, and gives zeros. */
typedef struct {
    wd_span rest;
    wd_fault fault;
    unsigned bit; /* of the first byte, for wd_read_bits */
} wd_reader;

wd_reader wd_reader_of(wd_span data);
void wd_fail(wd_reader *r, wd_fault fault);
wd_span wd_take(wd_reader *r, uint64_t size);
uint64_t wd_read_fixed(wd_reader *r, size_t size);
uint64_t wd_read_uint(wd_reader *r, uint64_t most);
int64_t wd_read_id(wd_reader *r);
int64_t wd_read_int(wd_reader *r);
int32_t wd_read_int32(wd_reader *r);
wd_span wd_read_bytes(wd_reader *r);
int64_t wd_unzigzag(uint64_t n);

uint64_t wd_read_bits(wd_reader *r, unsigned count);
uint64_t wd_read_code(wd_reader *r, unsigned order, uint64_t most);

/* These fail the reader if there is no memory, and give null after any fault. The memory is zeroed. */
void *wd_allocate(wd_reader *r, size_t count, size_t size);
uint8_t *wd_copy(wd_reader *r, wd_span data);
/* Returns an array with room for one more. On a failure the old one stays. */
void *wd_grow(wd_reader *r, void *array, size_t count, size_t *capacity, size_t size);

typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} wd_buffer;

void wd_write(wd_buffer *b, const void *data, size_t size);
void wd_write_fixed(wd_buffer *b, uint64_t n, size_t size);
void wd_write_uint(wd_buffer *b, uint64_t n);
void wd_write_int(wd_buffer *b, int64_t n);
void wd_write_bytes(wd_buffer *b, wd_span data);
wd_span wd_written(const wd_buffer *b);
void wd_drop_front(wd_buffer *b, size_t size);
void wd_buffer_free(wd_buffer *b);

#endif
