/* What kernels tell the host: their printf, and failed assertions. */
#include "base/array.h"
#include "base/log.h"
#include "cuda/runtime/runtime.h"

#include <stdio.h>

enum {
    MOST_TEXT_BYTES = 1 << 16
};

static cl_mem log_buffer;
static struct yk_module
    *printer; /* whose records the log may hold; tables' addresses are its own */

static cl_int clear_first_word(cl_mem buffer)
{
    return clEnqueueFillBuffer(yk_runtime.queue, buffer, &(uint64_t){0}, sizeof(uint64_t), 0,
                               sizeof(uint64_t), 0, NULL, NULL);
}

static cl_int read_bytes(cl_mem buffer, size_t offset, size_t size, void *to)
{
    return clEnqueueReadBuffer(yk_runtime.queue, buffer, CL_TRUE, offset, size, to, 0, NULL, NULL);
}

static char *text_at(uint64_t address)
{
    for (size_t i = 0; i < printer->image.variable_count; i++) {
        const struct yk_cuda_variable *table = &printer->image.variables[i];
        uint64_t offset = address - table->address;
        if (table->address && offset < table->initial.size)
            return strndup(table->initial.bytes + offset, table->initial.size - offset);
    }
    const char *pointer = (const char *)(uintptr_t)address;
    const struct yk_allocation *allocation = yk_allocation_at(pointer);
    size_t offset = allocation ? address - (uintptr_t)allocation->start : 0;
    if (!allocation || offset >= allocation->size)
        return NULL;
    size_t size = YK_MIN(allocation->size - offset, MOST_TEXT_BYTES);
    if (!yk_is_on_device(allocation))
        return strndup(pointer, size);
    char *text = calloc(size + 1, 1);
    if (text)
        read_bytes(allocation->buffer, offset, size, text);
    return text;
}

static void print_records(const uint64_t *words, size_t count)
{
    for (size_t at = 0; at < count && words[at] >= 2 && words[at] <= count - at; at += words[at]) {
        char *format = text_at(words[at + 1]);
        if (format)
            yk_print_record(
                format,
                (struct yk_blob){(const char *)&words[at + 2], (words[at] - 2) * sizeof *words},
                text_at);
        free(format);
    }
    fflush(stdout);
}

static cl_int print_log(void)
{
    uint64_t wanted = 0;
    cl_int status = printer ? read_bytes(log_buffer, 0, sizeof wanted, &wanted) : CL_SUCCESS;
    if (status == CL_SUCCESS && wanted) {
        size_t count = YK_MIN(wanted, YK_CUDA_LOG_WORDS - 1);
        uint64_t *words = calloc(count, sizeof *words);
        status = words ? read_bytes(log_buffer, sizeof *words, count * sizeof *words, words)
                       : CL_OUT_OF_HOST_MEMORY;
        if (status == CL_SUCCESS)
            print_records(words, count);
        if (count < wanted)
            yk_warn("kernels printed more than the log holds between two waits; the rest is lost");
        free(words);
        status = status ?: clear_first_word(log_buffer);
    }
    printer = NULL;
    return status;
}

static cl_int report_failure(struct yk_module *module)
{
    uint32_t number = 0;
    module->may_have_failed = false;
    cl_int status = read_bytes(module->failure, 0, sizeof number, &number);
    if (status != CL_SUCCESS || number == 0 || number > module->image.failure_count)
        return status;
    const struct yk_cuda_failure *failure = &module->image.failures[number - 1];
    fprintf(stderr, "%s.\n", failure->message);
    yk_runtime.failure = failure->is_assertion ? cudaErrorAssert : cudaErrorLaunchFailure;
    return clear_first_word(module->failure);
}

cudaError_t yk_take_output(void)
{
    cl_int status = print_log();
    for (struct yk_module *module = yk_modules; module && !status; module = module->next)
        status = module->may_have_failed ? report_failure(module) : CL_SUCCESS;
    return yk_error_of(status) ?: yk_runtime.failure;
}

cudaError_t yk_output_buffer(struct yk_module *module, enum yk_cuda_source source, cl_mem *buffer)
{
    bool is_log = source == YK_CUDA_LOG;
    cl_mem *kept = is_log ? &log_buffer : &module->failure;
    cl_int status = is_log && printer != module ? print_log() : CL_SUCCESS;
    if (status == CL_SUCCESS && !*kept) {
        *kept = clCreateBuffer(yk_runtime.context, CL_MEM_READ_WRITE,
                               (is_log ? YK_CUDA_LOG_WORDS : 1) * sizeof(uint64_t), NULL, &status);
        status = status ?: clear_first_word(*kept);
    }
    if (status != CL_SUCCESS)
        return yk_error_of(status);
    printer = is_log ? module : printer;
    module->may_have_failed |= !is_log;
    *buffer = *kept;
    return cudaSuccess;
}
