/* Runs the frontend process from inside the application, and remembers its replies on disk. */
#pragma once

#include "analysis/wire.h"

/* Returns false to refuse a result that is malformed or, if `cached`, out of date. */
typedef bool yk_result_taker(struct yk_reader *result, bool cached, void *context);

/* Hands the result of a request to `take`, from the cache if possible. Returns NULL on success,
 * and otherwise a static phrase that says what went wrong. Unless `complaint` is NULL, it may then
 * get the frontend's own words, from malloc. */
const char *yk_frontend_ask(struct yk_writer *request, size_t unit_count, yk_result_taker *take,
                            void *context, char **complaint);

/* yk_unit_bundle(), with the results of yk_frontend_ask(). */
const char *yk_frontend_bundle(struct yk_unit *unit, const struct yk_target *target,
                               char **complaint);
