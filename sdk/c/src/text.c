#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd };

void wd_put(wd_out *out, wd_span bytes) {
    if (bytes.size > 0 && out->size + bytes.size < out->capacity) {
        memcpy(out->buffer + out->size, bytes.data, bytes.size);
    }
    out->size += bytes.size;
}

void wd_put_text(wd_out *out, const char *text) { wd_put(out, wd_span_of(text)); }

void wd_put_rune(wd_out *out, uint32_t rune) {
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    uint8_t bytes[4];
    if (rune >= 0xd800 && rune < 0xe000) rune = REPLACEMENT;
    size_t size = 1U + (rune >= 0x80) + (rune >= 0x800) + (rune >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, rune >>= 6) bytes[i] = (uint8_t)(0x80 | (rune & 0x3f));
    bytes[0] = (uint8_t)(leads[size] | rune);
    wd_put(out, (wd_span){bytes, size});
}

/* Returns the size of the character at a place, or 0 if there is none. */
static size_t rune_size(wd_span text, size_t at) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = text.data[at];
    if (lead < 0x80) return 1;
    size_t size = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    if (lead < 0xc0 || lead >= 0xf8 || size > text.size - at) return 0;
    uint32_t rune = lead & 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[at + i] & 0xc0) != 0x80) return 0;
        rune = rune << 6 | (text.data[at + i] & 0x3fU);
    }
    return rune < least[size] || rune > 0x10ffff || (rune >= 0xd800 && rune < 0xe000) ? 0 : size;
}

const char *wd_or_empty(const char *text) { return text ? text : ""; }

bool wd_is_utf8(wd_span text) {
    size_t size = 1;
    for (size_t at = 0; at < text.size && size > 0; at += size) size = rune_size(text, at);
    return size > 0;
}

static void put_runes(wd_out *out, wd_span text, bool escape) {
    for (size_t at = 0, last = 1; at < text.size; at += WD_MAX(last, 1)) {
        size_t size = rune_size(text, at);
        uint8_t c = text.data[at];
        char escaped[8];
        if (size == 0 && last > 0) {
            wd_put_rune(out, REPLACEMENT);
        } else if (escape && (c == '"' || c == '\\' || c < ' ')) {
            (void)snprintf(escaped, sizeof escaped, c < ' ' ? "\\u%04x" : "\\%c", c);
            wd_put_text(out, escaped);
        } else {
            wd_put(out, (wd_span){text.data + at, size});
        }
        last = size;
    }
}

void wd_put_valid(wd_out *out, wd_span text) { put_runes(out, text, false); }

void wd_put_quoted(wd_out *out, wd_span text) {
    wd_put_text(out, "\"");
    put_runes(out, text, true);
    wd_put_text(out, "\"");
}

void wd_put_float(wd_out *out, double number) {
    char digits[48];
    for (int precision = 15; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number) break;
    }
    /* The host's locale may have another decimal point. */
    size_t whole = strspn(digits, "0123456789e+-");
    wd_put(out, (wd_span){(const uint8_t *)digits, whole});
    if (digits[whole]) {
        wd_put_text(out, ".");
        wd_put_text(out, strpbrk(digits + whole, "0123456789"));
    }
}

worldd_result wd_finish(wd_out *out, size_t *size) {
    bool fits = out->size < out->capacity;
    if (size) *size = out->size;
    if (out->capacity > 0) out->buffer[fits ? out->size : 0] = '\0';
    return fits ? WORLDD_OK : WORLDD_NO_ROOM;
}

char *wd_spell(wd_reader *r, void (*put)(wd_out *, wd_span), wd_span text) {
    wd_out out = {NULL, 0, 0};
    put(&out, text);
    out = (wd_out){wd_allocate(r, out.size + 1, 1), out.size + 1, 0};
    if (out.buffer) put(&out, text);
    return out.buffer;
}

char *wd_read_text(wd_reader *r) { return wd_spell(r, wd_put_valid, wd_read_bytes(r)); }

void wd_clip(char *buffer, size_t capacity, wd_span text) {
    wd_out out = {buffer, capacity, 0};
    text.size = WD_MIN(text.size, (capacity - 1) / 3);
    wd_put_valid(&out, text);
    wd_finish(&out, NULL);
}

worldd_result worldd_quote(const char *text, char *buffer, size_t capacity, size_t *size) {
    wd_out out = {buffer, capacity, 0};
    if (!text || (!buffer && capacity > 0)) return WORLDD_NULL;
    if (!wd_is_utf8(wd_span_of(text))) return WORLDD_BAD_TEXT;
    wd_put_quoted(&out, wd_span_of(text));
    return wd_finish(&out, size);
}
