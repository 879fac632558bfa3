/* Assertions, and reading the golden vectors. The C++ tests use it too. */
#ifndef CHECK_H
#define CHECK_H

#include "json.h"

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define EQUAL(got, want) check_near(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(want), 0)
#define NEAR(got, want, slack) check_near(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(want), slack)
#define SAME(got, want) check_text(__FILE__, __LINE__, #got, got, want)
#define OK(call) EQUAL(call, WORLDD_OK)

__attribute__((noreturn)) void check_failed(const char *file, int line, const char *what);
void check_near(const char *file, int line, const char *what, int64_t got, int64_t want, int64_t slack);
void check_text(const char *file, int line, const char *what, const char *got, const char *want);

/* Returns a member of sdk/vectors.json, which is there. */
wd_span golden(const char *name);
int64_t number_in(wd_span object, const char *name);
/* These give memory that lasts until the program ends. */
const char *text_in(wd_span object, const char *name);
wd_span bytes_in(wd_span object, const char *name);
/* Steps through a list. */
bool next_of(wd_span *rest, wd_span *element);

/* Stops unless the JSON is the same, in any order of members. Unless whole, got may lack members. */
void check_json(const char *got, wd_span want, bool whole);

#endif
