/* UTF-8, and writing into a caller's buffer. Nothing here depends on the locale. */
#ifndef WD_TEXT_H
#define WD_TEXT_H

#include "bytes.h"
#include "worldd.h"

/* It counts what does not fit. */
typedef struct {
    char *buffer;
    size_t capacity, size;
} wd_out;

void wd_put(wd_out *out, wd_span bytes);
void wd_put_text(wd_out *out, const char *text);
void wd_put_rune(wd_out *out, uint32_t rune);
/* Each run of bytes that is not UTF-8 becomes U+FFFD. */
void wd_put_valid(wd_out *out, wd_span text);
void wd_put_quoted(wd_out *out, wd_span text);
void wd_put_float(wd_out *out, double number);
worldd_result wd_finish(wd_out *out, size_t *size);

const char *wd_or_empty(const char *text);
bool wd_is_utf8(wd_span text);
/* Returns a string that the caller frees, of what a function puts. */
char *wd_spell(wd_reader *r, void (*put)(wd_out *, wd_span), wd_span text);
char *wd_read_text(wd_reader *r);
/* Copies as much of a text as surely fits. */
void wd_clip(char *buffer, size_t capacity, wd_span text);

#endif
