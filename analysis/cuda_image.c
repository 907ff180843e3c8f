#include "analysis/cuda_image.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void yk_put_blob(struct yk_writer *writer, struct yk_blob blob)
{
    yk_put_number(writer, blob.size);
    yk_put_bytes(writer, blob.bytes, blob.size);
}

struct yk_blob yk_get_blob(struct yk_reader *reader)
{
    uint64_t size = yk_get_number(reader);
    reader->failed |= size > reader->left;
    struct yk_blob blob = {reader->bytes, reader->failed ? 0 : size};
    reader->bytes += blob.size;
    reader->left -= blob.size;
    return blob;
}

uint64_t yk_blob_hash(struct yk_blob blob)
{
    return XXH64(blob.bytes ? blob.bytes : "", blob.size, 0);
}

static void put_kernel(struct yk_writer *writer, const struct yk_cuda_kernel *kernel)
{
    yk_put_string(writer, kernel->symbol);
    yk_put_string(writer, kernel->name);
    yk_put_number(writer, kernel->shared_bytes);
    yk_put_number(writer, kernel->argument_count);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const struct yk_cuda_argument *argument = &kernel->arguments[i];
        const uint64_t numbers[] = {argument->source, argument->index, argument->field,
                                    argument->size, argument->is_written};
        yk_put_bytes(writer, numbers, sizeof numbers);
    }
}

void yk_cuda_image_write(struct yk_writer *writer, const struct yk_cuda_image *image)
{
    struct yk_writer rest = {0};
    yk_put_string(&rest, image->source ? image->source : "");
    yk_put_number(&rest, image->variable_count);
    for (size_t i = 0; i < image->variable_count; i++) {
        yk_put_string(&rest, image->variables[i].symbol);
        yk_put_number(&rest, image->variables[i].size);
        yk_put_blob(&rest, image->variables[i].initial);
        yk_put_number(&rest, image->variables[i].address);
    }
    yk_put_number(&rest, image->kernel_count);
    for (size_t i = 0; i < image->kernel_count; i++)
        put_kernel(&rest, &image->kernels[i]);
    yk_put_number(&rest, image->failure_count);
    for (size_t i = 0; i < image->failure_count; i++) {
        yk_put_string(&rest, image->failures[i].message);
        yk_put_number(&rest, image->failures[i].is_assertion);
    }
    yk_put_blob(&rest, image->unlinked);
    yk_put_number(&rest, image->unit_count);
    yk_put_bytes(&rest, image->units, image->unit_count * sizeof *image->units);

    yk_put_number(writer, YK_CUDA_MAGIC);
    yk_put_number(writer, YK_CUDA_VERSION);
    yk_put_blob(writer, (struct yk_blob){rest.bytes, rest.size});
    writer->failed |= rest.failed;
    free(rest.bytes);
}

static void get_kernel(struct yk_reader *reader, size_t variable_count,
                       struct yk_cuda_kernel *kernel)
{
    kernel->symbol = yk_get_string(reader);
    kernel->name = yk_get_string(reader);
    kernel->shared_bytes = yk_get_number(reader);
    kernel->arguments = yk_get_array(reader, sizeof *kernel->arguments, &kernel->argument_count);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        struct yk_cuda_argument *argument = &kernel->arguments[i];
        argument->source = yk_get_below(reader, YK_CUDA_SOURCE_COUNT);
        bool of_variable =
            argument->source == YK_CUDA_VARIABLE || argument->source == YK_CUDA_VARIABLE_BASE;
        argument->index = yk_get_below(reader, of_variable ? variable_count : UINT32_MAX);
        argument->field = yk_get_number(reader);
        argument->size = yk_get_number(reader);
        argument->is_written = yk_get_number(reader);
    }
}

bool yk_cuda_image_read(const void *bytes, size_t most, struct yk_cuda_image *image)
{
    *image = (struct yk_cuda_image){0};
    struct yk_reader head = {bytes, most, false};
    if (yk_get_number(&head) != YK_CUDA_MAGIC || yk_get_number(&head) != YK_CUDA_VERSION)
        return false;
    struct yk_blob rest = yk_get_blob(&head);
    struct yk_reader reader = {rest.bytes, rest.size, head.failed};
    image->source = yk_get_string(&reader);
    image->variables = yk_get_array(&reader, sizeof *image->variables, &image->variable_count);
    for (size_t i = 0; i < image->variable_count; i++) {
        struct yk_cuda_variable *variable = &image->variables[i];
        variable->symbol = yk_get_string(&reader);
        variable->size = yk_get_number(&reader);
        variable->initial = yk_get_blob(&reader);
        variable->address = yk_get_number(&reader);
        reader.failed |= variable->initial.size > variable->size;
    }
    image->kernels = yk_get_array(&reader, sizeof *image->kernels, &image->kernel_count);
    for (size_t i = 0; i < image->kernel_count; i++)
        get_kernel(&reader, image->variable_count, &image->kernels[i]);
    image->failures = yk_get_array(&reader, sizeof *image->failures, &image->failure_count);
    for (size_t i = 0; i < image->failure_count; i++) {
        image->failures[i].message = yk_get_string(&reader);
        image->failures[i].is_assertion = yk_get_number(&reader);
    }
    image->unlinked = yk_get_blob(&reader);
    image->units = yk_get_array(&reader, sizeof *image->units, &image->unit_count);
    for (size_t i = 0; i < image->unit_count; i++)
        image->units[i] = yk_get_number(&reader);
    return !reader.failed && reader.left == 0;
}

void yk_cuda_image_clear(struct yk_cuda_image *image)
{
    for (size_t i = 0; i < image->kernel_count; i++) {
        free(image->kernels[i].symbol);
        free(image->kernels[i].name);
        free(image->kernels[i].arguments);
    }
    for (size_t i = 0; i < image->variable_count; i++)
        free(image->variables[i].symbol);
    for (size_t i = 0; i < image->failure_count; i++)
        free(image->failures[i].message);
    free(image->source);
    free(image->kernels);
    free(image->variables);
    free(image->failures);
    free(image->units);
    *image = (struct yk_cuda_image){0};
}
