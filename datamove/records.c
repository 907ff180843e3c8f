#include "datamove/records.h"

#include "base/array.h"

#include <string.h>

/* To go unnoticed, a field of every record must equal the noise. With so many bytes in all, and
 * more than one record, that is less likely than that two keys of layouts are equal. */
#define CONVINCING_BYTES 8

/* Of the eight bytes around that one, from it on. */
static uint64_t noise_at(uint64_t seed, uint64_t byte)
{
    uint64_t bits = (byte / 8 + seed) * UINT64_C(0xd1342543de82ef95);
    bits = (bits ^ bits >> 32) * UINT64_C(0xaf251af3b0f025b5);
    return (bits ^ bits >> 29) >> byte % 8 * 8;
}

static uint64_t scalar_at(const unsigned char *bytes, unsigned width)
{
    uint64_t value = 0;
    if (width == sizeof(uint32_t))
        memcpy(&value, bytes, sizeof(uint32_t)); /* the usual size, without a call */
    else
        memcpy(&value, bytes, width);
    return value;
}

static bool was_written(const struct yk_appended *appended, uint64_t at)
{
    unsigned width = appended->array->width;
    return (scalar_at(appended->copy + at, width) ^ noise_at(appended->seed, at))
           << (64 - 8 * width);
}

void yk_records_blank(const struct yk_appended *appended)
{
    for (uint64_t at = appended->span.begin, size; at < appended->span.end; at += size) {
        uint64_t noise = noise_at(appended->seed, at);
        size = YK_MIN(8 - at % 8, appended->span.end - at);
        if (size == sizeof noise)
            memcpy(appended->copy + at, &noise, sizeof noise);
        else
            memcpy(appended->copy + at, &noise, size);
    }
}

/* A field of consecutive records makes a run with the array's stride, of one scalar per ticket. */
bool yk_records_find(struct yk_appended *appended)
{
    const struct yk_records *array = appended->array;
    const struct yk_span span = appended->span;
    uint64_t count = appended->count, fields = array->stride / array->width, bytes = 0;
    uint64_t *runs = calloc(fields, sizeof *runs);
    if (!runs)
        return false;
    bool is_regular = count > 1 && count * array->width >= CONVINCING_BYTES;
    appended->span = (struct yk_span){0, 0};
    for (uint64_t at = span.begin, field = 0; at < span.end + array->stride; at += array->width) {
        if (at < span.end && was_written(appended, at)) {
            appended->span = (struct yk_span){bytes ? appended->span.begin : at, at + array->width};
            bytes += array->width;
            runs[field]++;
        } else if (runs[field]) {
            is_regular = is_regular && runs[field] % count == 0;
            runs[field] = 0;
        }
        field = field + 1 < fields ? field + 1 : 0;
    }
    free(runs);
    bool is_complete = is_regular || ((array->bytes || !count) && bytes == count * array->bytes);
    return is_complete &&
           (!bytes || appended->span.end + appended->shift * array->stride <= span.end);
}

void yk_records_move(const struct yk_appended *appended, unsigned char *target)
{
    unsigned width = appended->array->width;
    target += appended->shift * appended->array->stride;
    for (uint64_t at = appended->span.begin, end; at < appended->span.end; at = end + width) {
        for (end = at; end < appended->span.end && was_written(appended, end);)
            end += width;
        memcpy(target + at, appended->copy + at, end - at);
    }
}
