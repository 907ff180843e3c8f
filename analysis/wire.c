#include "analysis/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void yk_put_bytes(struct yk_writer *writer, const void *bytes, size_t size)
{
    if (writer->failed)
        return;
    if (size >= writer->capacity - writer->size) {
        size_t capacity = 2 * (writer->size + size) + 64;
        char *grown = realloc(writer->bytes, capacity);
        if (!grown) {
            writer->failed = true;
            return;
        }
        writer->bytes = grown;
        writer->capacity = capacity;
    }
    if (size)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
    writer->bytes[writer->size] = '\0';
}

void yk_put_number(struct yk_writer *writer, uint64_t number)
{
    yk_put_bytes(writer, &number, sizeof number);
}

void yk_put_string(struct yk_writer *writer, const char *string)
{
    size_t size = strlen(string);
    yk_put_number(writer, size);
    yk_put_bytes(writer, string, size);
}

void yk_put_headers(struct yk_writer *writer, const struct yk_header *headers, size_t count)
{
    yk_put_number(writer, count);
    for (size_t i = 0; i < count; i++) {
        yk_put_string(writer, headers[i].name);
        yk_put_string(writer, headers[i].text);
    }
}

void yk_put_request(struct yk_writer *writer, enum yk_request request,
                    const struct yk_target *target, const struct yk_unit *units, size_t count)
{
    yk_put_number(writer, YK_WIRE_VERSION);
    yk_put_number(writer, request);
    yk_put_string(writer, target->extensions ? target->extensions : "");
    yk_put_number(writer, target->opencl_version);
    yk_put_number(writer, target->images);
    yk_put_number(writer, count);
    for (size_t i = 0; i < count; i++) {
        yk_put_string(writer, units[i].source);
        yk_put_string(writer, units[i].options);
        yk_put_string(writer, units[i].predefined ? units[i].predefined : "");
        yk_put_headers(writer, units[i].headers, units[i].header_count);
    }
}

uint64_t yk_get_number(struct yk_reader *reader)
{
    uint64_t number;
    if (reader->failed || reader->left < sizeof number) {
        reader->failed = true;
        return 0;
    }
    memcpy(&number, reader->bytes, sizeof number);
    reader->bytes += sizeof number;
    reader->left -= sizeof number;
    return number;
}

uint64_t yk_get_below(struct yk_reader *reader, uint64_t limit)
{
    uint64_t number = yk_get_number(reader);
    if (number < limit)
        return number;
    reader->failed = true;
    return 0;
}

char *yk_get_string(struct yk_reader *reader)
{
    uint64_t size = yk_get_number(reader);
    char *string = reader->failed || size > reader->left ? NULL : strndup(reader->bytes, size);
    if (!string) {
        reader->failed = true;
        return NULL;
    }
    reader->bytes += size;
    reader->left -= size;
    return string;
}

void *yk_get_array(struct yk_reader *reader, size_t element_size, size_t *count)
{
    /* Every element takes at least one number, which bounds what a bad count can allocate. */
    size_t wanted = yk_get_below(reader, reader->left / sizeof(uint64_t) + 1);
    void *array = reader->failed ? NULL : calloc(wanted + 1, element_size);
    reader->failed = !array;
    *count = array ? wanted : 0;
    return array;
}

void yk_get_headers(struct yk_reader *reader, struct yk_unit *unit)
{
    unit->headers = yk_get_array(reader, sizeof *unit->headers, &unit->header_count);
    for (size_t i = 0; i < unit->header_count; i++) {
        unit->headers[i].name = yk_get_string(reader);
        unit->headers[i].text = yk_get_string(reader);
    }
}

uint64_t yk_text_hash(const char *text)
{
    return text ? XXH3_64bits(text, strlen(text)) | 1 : 0;
}

char *yk_read_text(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    size_t size = (size_t)status.st_size;
    char *text = calloc(size + 1, 1);
    if (text && fread(text, 1, size, file) != size) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}
