/* The binary's format is described in docs/architecture.md. Every later release must read it. */
#include "icd/program/program_binary.h"

#include "base/log.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FORMAT_VERSION 1
static const unsigned char magic[8] = {'Y', 'o', 'k', 'e', 'C', 'L', 0x1a, '\n'};

bool yk_binary_add(struct yk_binary *binary, const struct yk_unit *unit)
{
    struct yk_unit *units = reallocarray(binary->units, binary->unit_count + 1, sizeof *units);
    if (!units)
        return false;
    binary->units = units;
    units[binary->unit_count] = (struct yk_unit){0};
    if (!yk_unit_copy(&units[binary->unit_count], unit))
        return false;
    binary->unit_count++;
    return true;
}

void yk_binary_clear(struct yk_binary *binary)
{
    for (size_t i = 0; i < binary->unit_count; i++)
        yk_unit_clear(&binary->units[i]);
    free(binary->units);
    free(binary->link_options);
    *binary = (struct yk_binary){0};
}

struct writer {
    unsigned char *bytes; /* NULL only measures */
    size_t size;
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
    if (writer->bytes)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

static void put_number(struct writer *writer, uint64_t number)
{
    number = htole64(number);
    put(writer, &number, sizeof number);
}

static void put_text(struct writer *writer, const char *text)
{
    put_number(writer, strlen(text));
    put(writer, text, strlen(text));
}

size_t yk_binary_encode(const struct yk_binary *binary, unsigned char *bytes)
{
    struct writer writer = {bytes, 0};
    put(&writer, magic, sizeof magic);
    put_number(&writer, FORMAT_VERSION);
    put_number(&writer, binary->type);
    put_number(&writer, binary->link_options != NULL);
    if (binary->link_options)
        put_text(&writer, binary->link_options);
    put_number(&writer, binary->unit_count);
    for (size_t i = 0; i < binary->unit_count; i++) {
        const struct yk_unit *unit = &binary->units[i];
        put_text(&writer, unit->source);
        put_text(&writer, unit->options);
        put_number(&writer, unit->bundled);
        put_number(&writer, unit->header_count);
        for (size_t h = 0; h < unit->header_count; h++) {
            put_text(&writer, unit->headers[h].name);
            put_text(&writer, unit->headers[h].text);
        }
    }
    put_number(&writer, bytes ? XXH64(bytes, writer.size, 0) : 0);
    return writer.size;
}

/* After the first failure, everything reads as 0 or NULL. */
struct reader {
    const unsigned char *bytes;
    size_t left;
    cl_int status;
};

static uint64_t get_number(struct reader *reader)
{
    uint64_t number = 0;
    if (!reader->status && reader->left < sizeof number)
        reader->status = CL_INVALID_BINARY;
    if (reader->status)
        return 0;
    memcpy(&number, reader->bytes, sizeof number);
    reader->bytes += sizeof number;
    reader->left -= sizeof number;
    return le64toh(number);
}

/* Reads a count of things that take a byte or more each, and returns zeroed room for one more. */
static void *get_room(struct reader *reader, size_t item_size, size_t *count)
{
    uint64_t number = get_number(reader);
    if (number > reader->left)
        reader->status = CL_INVALID_BINARY;
    void *room = reader->status ? NULL : calloc(number + 1, item_size);
    if (!room && !reader->status)
        reader->status = CL_OUT_OF_HOST_MEMORY;
    *count = room ? number : 0;
    return room;
}

static char *get_text(struct reader *reader)
{
    size_t length;
    char *text = get_room(reader, 1, &length);
    if (text)
        memcpy(text, reader->bytes, length);
    reader->bytes += length;
    reader->left -= length;
    return text;
}

static void get_unit(struct reader *reader, struct yk_unit *unit)
{
    unit->source = get_text(reader);
    unit->options = get_text(reader);
    unit->bundled = get_number(reader);
    unit->headers = get_room(reader, sizeof *unit->headers, &unit->header_count);
    for (size_t h = 0; h < unit->header_count; h++) {
        unit->headers[h].name = get_text(reader);
        unit->headers[h].text = get_text(reader);
    }
}

static const char *why_unreadable(const unsigned char *bytes, size_t size)
{
    if (size < sizeof magic + 2 * sizeof(uint64_t) || memcmp(bytes, magic, sizeof magic) != 0)
        return "is not one of YokeCL's";
    if (get_number(&(struct reader){bytes + sizeof magic, sizeof(uint64_t), 0}) != FORMAT_VERSION)
        return "has a format that this release does not know";
    size -= sizeof(uint64_t);
    if (get_number(&(struct reader){bytes + size, sizeof(uint64_t), 0}) != XXH64(bytes, size, 0))
        return "is cut short or damaged";
    return NULL;
}

cl_int yk_binary_decode(struct yk_binary *binary, const unsigned char *bytes, size_t size)
{
    const char *why = why_unreadable(bytes, size);
    if (why) {
        yk_info("a program binary %s", why);
        return CL_INVALID_BINARY;
    }
    size_t head = sizeof magic + sizeof(uint64_t);
    struct reader reader = {bytes + head, size - head - sizeof(uint64_t), CL_SUCCESS};
    uint64_t type = get_number(&reader);
    *binary = (struct yk_binary){.type = (cl_program_binary_type)type};
    if (get_number(&reader))
        binary->link_options = get_text(&reader);
    binary->units = get_room(&reader, sizeof *binary->units, &binary->unit_count);
    for (size_t i = 0; i < binary->unit_count; i++)
        get_unit(&reader, &binary->units[i]);

    bool known_type = type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                      type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
                      type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    if (!reader.status && (reader.left || !known_type || binary->unit_count == 0 ||
                           (binary->unit_count > 1 && !binary->link_options)))
        reader.status = CL_INVALID_BINARY;
    if (reader.status)
        yk_binary_clear(binary);
    return reader.status;
}
