/* JSON, read where it lies. The usual C libraries keep global state, or round 64-bit integers. */
#ifndef WD_JSON_H
#define WD_JSON_H

#include "text.h"

/* Returns the one value in a text, without the space around it, or an empty span if it is not that.
 * All else here takes such a value, or a part of one, or an empty span. */
wd_span wd_json_check(wd_span text);

/* Returns the first character, which tells the type, or 0. */
int wd_json_lead(wd_span value);

/* Steps through a list or an object. Rest begins as that. A list's names are empty spans. */
bool wd_json_next(wd_span *rest, wd_span *name, wd_span *value);

bool wd_json_is(wd_span string, wd_span text);
wd_span wd_json_member(wd_span object, const char *name);
/* Puts nothing for a value that is no string. */
void wd_json_put_text(wd_out *out, wd_span string);

/* These also read a string that is a number. */
bool wd_json_whole(wd_span value, bool *negative, uint64_t *magnitude);
bool wd_json_int(wd_span value, int64_t *number);
bool wd_json_float(wd_span value, double *number);

#endif
