#include "json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 100, MAX_DIGITS = 120, MAX_NAME_BYTES = 512 };

int wd_json_lead(wd_span value) { return value.size > 0 ? value.data[0] : 0; }

static void advance(wd_span *s, size_t size) {
    s->data += size;
    s->size -= size;
}

static bool skip_one(wd_span *s, const char *set) {
    bool is = wd_json_lead(*s) != 0 && strchr(set, s->data[0]);
    if (is) advance(s, 1);
    return is;
}

static size_t skip_all(wd_span *s, const char *set) {
    size_t count = 0;
    while (skip_one(s, set)) count++;
    return count;
}

static void skip_space(wd_span *s) { skip_all(s, " \t\r\n"); }
static size_t skip_digits(wd_span *s) { return skip_all(s, "0123456789"); }

static bool skip_word(wd_span *s, const char *word) {
    wd_span want = wd_span_of(word);
    bool is = s->size >= want.size && memcmp(s->data, word, want.size) == 0;
    if (is) advance(s, want.size);
    return is;
}

static bool skip_number(wd_span *s) {
    skip_one(s, "-");
    if (!skip_one(s, "0") && skip_digits(s) == 0) return false;
    if (skip_one(s, ".") && skip_digits(s) == 0) return false;
    if (!skip_one(s, "eE")) return true;
    skip_one(s, "+-");
    return skip_digits(s) > 0;
}

static bool skip_string(wd_span *s) {
    if (!skip_one(s, "\"")) return false;
    while (wd_json_lead(*s) >= ' ' && s->data[0] != '"') {
        if (skip_word(s, "\\u")) {
            for (int i = 0; i < 4; i++) {
                if (!skip_one(s, "0123456789abcdefABCDEF")) return false;
            }
        } else if (!skip_one(s, "\\")) {
            advance(s, 1);
        } else if (!skip_one(s, "\"\\/bfnrt")) {
            return false;
        }
    }
    return skip_one(s, "\"");
}

static bool skip_value(wd_span *s, int depth) {
    int lead = wd_json_lead(*s);
    if (lead == '"') return skip_string(s);
    if (!skip_one(s, "[{")) {
        return skip_word(s, "true") || skip_word(s, "false") || skip_word(s, "null") || skip_number(s);
    }
    const char *end = lead == '[' ? "]" : "}";
    skip_space(s);
    if (skip_one(s, end)) return true;
    do {
        skip_space(s);
        if (lead == '{') {
            if (!skip_string(s)) return false;
            skip_space(s);
            if (!skip_one(s, ":")) return false;
            skip_space(s);
        }
        if (depth == MAX_DEPTH || !skip_value(s, depth + 1)) return false;
        skip_space(s);
    } while (skip_one(s, ","));
    return skip_one(s, end);
}

static wd_span take_value(wd_span *s) {
    skip_space(s);
    wd_span value = *s;
    value.size = skip_value(s, 0) ? value.size - s->size : 0;
    skip_space(s);
    return value;
}

wd_span wd_json_check(wd_span text) {
    wd_span value = take_value(&text);
    return text.size == 0 && wd_is_utf8(value) ? value : wd_span_of("");
}

bool wd_json_next(wd_span *rest, wd_span *name, wd_span *value) {
    if (!skip_one(rest, "[{,")) return false;
    *name = wd_span_of("");
    *value = take_value(rest);
    if (skip_one(rest, ":")) {
        *name = *value;
        *value = take_value(rest);
    }
    return value->size > 0;
}

static uint32_t take_hex(wd_span *s) {
    char digits[5] = {0};
    memcpy(digits, s->data, 4);
    advance(s, 4);
    return (uint32_t)strtoul(digits, NULL, 16);
}

static wd_span unquoted(wd_span value) {
    return wd_json_lead(value) == '"' ? (wd_span){value.data + 1, value.size - 2} : value;
}

void wd_json_put_text(wd_out *out, wd_span string) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (wd_span s = unquoted(string); wd_json_lead(string) == '"' && s.size > 0;) {
        if (skip_word(&s, "\\u")) {
            uint32_t rune = take_hex(&s);
            wd_span after = s;
            uint32_t low = rune >> 10 == 0xd800 >> 10 && skip_word(&after, "\\u") ? take_hex(&after) : 0;
            if (low >> 10 == 0xdc00 >> 10) {
                rune = 0x10000 + ((rune & 0x3ff) << 10 | (low & 0x3ff));
                s = after;
            }
            wd_put_rune(out, rune);
            continue;
        }
        uint8_t byte = skip_one(&s, "\\") ? (uint8_t)meanings[strchr(letters, s.data[0]) - letters] : s.data[0];
        wd_put(out, (wd_span){&byte, 1});
        advance(&s, 1);
    }
}

bool wd_json_is(wd_span string, wd_span text) {
    if (wd_json_lead(string) != '"') return false;
    if (!memchr(string.data, '\\', string.size)) return wd_span_equal(unquoted(string), text);
    char name[MAX_NAME_BYTES];
    wd_out out = {name, sizeof name, 0};
    wd_json_put_text(&out, string);
    return out.size < sizeof name && wd_span_equal((wd_span){(const uint8_t *)name, out.size}, text);
}

wd_span wd_json_member(wd_span object, const char *name) {
    wd_span key, value;
    while (wd_json_next(&object, &key, &value)) {
        if (wd_json_is(key, wd_span_of(name))) return value;
    }
    return wd_span_of("");
}

bool wd_json_whole(wd_span value, bool *negative, uint64_t *magnitude) {
    wd_span s = unquoted(value);
    *negative = skip_one(&s, "-");
    *magnitude = 0;
    for (size_t i = 0; i < s.size; i++) {
        unsigned digit = (unsigned)s.data[i] - '0';
        if (digit > 9 || *magnitude > (UINT64_MAX - digit) / 10) return false;
        *magnitude = *magnitude * 10 + digit;
    }
    *negative = *negative && *magnitude > 0;
    return s.size > 0;
}

bool wd_json_int(wd_span value, int64_t *number) {
    bool negative;
    uint64_t magnitude;
    if (!wd_json_whole(value, &negative, &magnitude) || magnitude - negative > INT64_MAX) return false;
    *number = negative ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return true;
}

bool wd_json_float(wd_span value, double *number) {
    wd_span s = unquoted(value), rest = s;
    if (!skip_number(&rest) || rest.size > 0 || s.size > MAX_DIGITS) return false;
    /* strtod gets no decimal point, since it would want the locale's. */
    char text[MAX_DIGITS + 1] = {0}, plain[MAX_DIGITS + 32];
    memcpy(text, s.data, s.size);
    int whole = (int)strcspn(text, ".eE");
    const char *fraction = text + whole + (text[whole] == '.');
    int places = (int)strcspn(fraction, "eE");
    long exponent = fraction[places] ? strtol(fraction + places + 1, NULL, 10) : 0;
    exponent = WD_MAX(WD_MIN(exponent, 9999), -9999) - places;
    (void)snprintf(plain, sizeof plain, "%.*s%.*se%ld", whole, text, places, fraction, exponent);
    *number = strtod(plain, NULL);
    return true;
}
