/* The binary's format is described in docs/architecture.md. Every later release must read it. */
#include "icd/core/recipe.h"

#include "base/log.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FORMAT_VERSION 1
static const unsigned char magic[8] = {'Y', 'o', 'k', 'e', 'C', 'L', 0x1a, '\n'};

bool yk_recipe_add(struct yk_recipe *recipe, const struct yk_unit *unit)
{
    struct yk_unit *units = reallocarray(recipe->units, recipe->unit_count + 1, sizeof *units);
    if (!units)
        return false;
    recipe->units = units;
    units[recipe->unit_count] = (struct yk_unit){0};
    if (!yk_unit_copy(&units[recipe->unit_count], unit))
        return false;
    recipe->unit_count++;
    return true;
}

void yk_recipe_clear(struct yk_recipe *recipe)
{
    for (size_t i = 0; i < recipe->unit_count; i++)
        yk_unit_clear(&recipe->units[i]);
    free(recipe->units);
    free(recipe->link_options);
    *recipe = (struct yk_recipe){0};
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

size_t yk_recipe_encode(const struct yk_recipe *recipe, unsigned char *binary)
{
    struct writer writer = {binary, 0};
    put(&writer, magic, sizeof magic);
    put_number(&writer, FORMAT_VERSION);
    put_number(&writer, recipe->type);
    put_number(&writer, recipe->link_options != NULL);
    if (recipe->link_options)
        put_text(&writer, recipe->link_options);
    put_number(&writer, recipe->unit_count);
    for (size_t i = 0; i < recipe->unit_count; i++) {
        const struct yk_unit *unit = &recipe->units[i];
        put_text(&writer, unit->source);
        put_text(&writer, unit->options);
        put_number(&writer, unit->sealed);
        put_number(&writer, unit->header_count);
        for (size_t h = 0; h < unit->header_count; h++) {
            put_text(&writer, unit->headers[h].name);
            put_text(&writer, unit->headers[h].text);
        }
    }
    put_number(&writer, binary ? XXH64(binary, writer.size, 0) : 0);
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
    unit->sealed = get_number(reader);
    unit->headers = get_room(reader, sizeof *unit->headers, &unit->header_count);
    for (size_t h = 0; h < unit->header_count; h++) {
        unit->headers[h].name = get_text(reader);
        unit->headers[h].text = get_text(reader);
    }
}

static const char *why_unreadable(const unsigned char *binary, size_t size)
{
    if (size < sizeof magic + 2 * sizeof(uint64_t) || memcmp(binary, magic, sizeof magic) != 0)
        return "is not one of YokeCL's";
    if (get_number(&(struct reader){binary + sizeof magic, sizeof(uint64_t), 0}) != FORMAT_VERSION)
        return "has a format that this release does not know";
    size -= sizeof(uint64_t);
    if (get_number(&(struct reader){binary + size, sizeof(uint64_t), 0}) != XXH64(binary, size, 0))
        return "is cut short or damaged";
    return NULL;
}

cl_int yk_recipe_decode(struct yk_recipe *recipe, const unsigned char *binary, size_t size)
{
    const char *why = why_unreadable(binary, size);
    if (why) {
        yk_info("a program binary %s", why);
        return CL_INVALID_BINARY;
    }
    size_t head = sizeof magic + sizeof(uint64_t);
    struct reader reader = {binary + head, size - head - sizeof(uint64_t), CL_SUCCESS};
    uint64_t type = get_number(&reader);
    *recipe = (struct yk_recipe){.type = (cl_program_binary_type)type};
    if (get_number(&reader))
        recipe->link_options = get_text(&reader);
    recipe->units = get_room(&reader, sizeof *recipe->units, &recipe->unit_count);
    for (size_t i = 0; i < recipe->unit_count; i++)
        get_unit(&reader, &recipe->units[i]);

    bool known_type = type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                      type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
                      type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    if (!reader.status && (reader.left || !known_type || recipe->unit_count == 0 ||
                           (recipe->unit_count > 1 && !recipe->link_options)))
        reader.status = CL_INVALID_BINARY;
    if (reader.status)
        yk_recipe_clear(recipe);
    return reader.status;
}
