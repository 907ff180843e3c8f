#include "icd/api/api.h"

typedef void CL_CALLBACK notify_function(cl_program, void *);

static size_t length_of(const char **strings, const size_t *lengths, cl_uint index)
{
    return lengths && lengths[index] ? strnlen(strings[index], lengths[index])
                                     : strlen(strings[index]);
}

static cl_int create_with_source(cl_context handle, cl_uint count, const char **strings,
                                 const size_t *lengths, struct yk_program **program)
{
    REQUIRE_CONTEXT(context, handle);
    REQUIRE(count && strings, CL_INVALID_VALUE, "no source");
    size_t size = 1;
    for (cl_uint i = 0; i < count; i++) {
        REQUIRE(strings[i], CL_INVALID_VALUE, "a string is NULL");
        size += length_of(strings, lengths, i);
    }
    char *source = malloc(size), *end = source;
    REQUIRE_MEMORY(source);
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    *end = '\0';
    *program = yk_program_new(context, source);
    REQUIRE_MEMORY(*program);
    return CL_SUCCESS;
}

cl_program yk_api_create_program_with_source(cl_context context, cl_uint count,
                                             const char **strings, const size_t *lengths,
                                             cl_int *status)
{
    CREATE(program, status, create_with_source, context, count, strings, lengths);
}

static cl_int create_with_binary(cl_context handle, cl_uint count, const cl_device_id *devices,
                                 const size_t *sizes, const unsigned char **binaries,
                                 cl_int *verdicts, struct yk_program **program)
{
    REQUIRE_CONTEXT(context, handle);
    REQUIRE(count, CL_INVALID_VALUE, "no devices");
    TRY(yk_check_devices(count, devices));
    REQUIRE(sizes && binaries, CL_INVALID_VALUE, "no binaries");
    struct yk_binary binary = {0};
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        yk_binary_clear(&binary);
        cl_int verdict = sizes[i] && binaries[i] ? yk_binary_decode(&binary, binaries[i], sizes[i])
                                                 : CL_INVALID_VALUE;
        status = status ? status : verdict;
        if (verdicts)
            verdicts[i] = verdict;
    }
    *program = status ? NULL : yk_program_new(context, NULL);
    if (*program)
        (*program)->binary = binary;
    else
        yk_binary_clear(&binary);
    REQUIRE(*program, status ? status : CL_OUT_OF_HOST_MEMORY, "the binary cannot be read");
    return CL_SUCCESS;
}

cl_program yk_api_create_program_with_binary(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const size_t *sizes,
                                             const unsigned char **binaries, cl_int *verdicts,
                                             cl_int *status)
{
    CREATE(program, status, create_with_binary, context, count, devices, sizes, binaries, verdicts);
}

static cl_int check_build(cl_uint count, const cl_device_id *devices, notify_function *notify,
                          const void *user_data)
{
    REQUIRE(notify || !user_data, CL_INVALID_VALUE, "user data without a function");
    return yk_check_devices(count, devices);
}

/* Builds are over when their call returns, so the function is called from there. */
static cl_int notified(cl_int status, cl_program program, notify_function *notify, void *user_data)
{
    if (notify && status != CL_INVALID_OPERATION)
        notify(program, user_data);
    return status;
}

cl_int yk_api_build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                            const char *options, notify_function *notify, void *user_data)
{
    REQUIRE_PROGRAM(program, handle);
    TRY(check_build(count, devices, notify, user_data));
    return notified(yk_program_build(program, options), handle, notify, user_data);
}

cl_int yk_api_compile_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *texts,
                              const char **names, notify_function *notify, void *user_data)
{
    REQUIRE_PROGRAM(program, handle);
    TRY(check_build(count, devices, notify, user_data));
    REQUIRE(!header_count == !texts && !header_count == !names, CL_INVALID_VALUE,
            "the headers and their count disagree");
    for (cl_uint i = 0; i < header_count; i++) {
        REQUIRE_PROGRAM(header, texts[i]);
        REQUIRE(names[i], CL_INVALID_VALUE, "a header has no name");
        REQUIRE(header->source, CL_INVALID_OPERATION, "a header has no source");
    }
    struct yk_header *headers = calloc(header_count + 1, sizeof *headers);
    REQUIRE_MEMORY(headers);
    for (cl_uint i = 0; i < header_count; i++)
        headers[i] = (struct yk_header){(char *)names[i], ((struct yk_program *)texts[i])->source};
    cl_int status = yk_program_compile(program, options ? options : "", headers, header_count);
    free(headers);
    return notified(status, handle, notify, user_data);
}

static cl_int link_program(cl_context handle, const char *options, cl_uint input_count,
                           const cl_program *inputs, cl_int checked, struct yk_program **linked)
{
    REQUIRE_CONTEXT(context, handle);
    TRY(checked);
    REQUIRE(input_count && inputs, CL_INVALID_VALUE, "nothing to link");
    for (cl_uint i = 0; i < input_count; i++) {
        REQUIRE_PROGRAM(input, inputs[i]);
    }
    struct yk_program *program = yk_program_new(context, NULL);
    REQUIRE_MEMORY(program);
    cl_int status = yk_program_link(program, options ? options : "",
                                    (struct yk_program *const *)inputs, input_count);
    /* A link that failed still gives a program, to read the log from. */
    if (status == CL_SUCCESS || status == CL_LINK_PROGRAM_FAILURE)
        *linked = program;
    else
        yk_release(program);
    return status;
}

cl_program yk_api_link_program(cl_context context, cl_uint count, const cl_device_id *devices,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               notify_function *notify, void *user_data, cl_int *status)
{
    struct yk_program *linked = NULL;
    cl_int verdict = link_program(context, options, input_count, inputs,
                                  check_build(count, devices, notify, user_data), &linked);
    cl_program program = yk_created(verdict, linked, status);
    if (program)
        notified(verdict, program, notify, user_data);
    return program;
}

static cl_int answer_binary(const struct yk_program *program, struct yk_question question)
{
    unsigned char **binaries = question.value;
    REQUIRE(!binaries || question.size >= sizeof *binaries, CL_INVALID_VALUE,
            "the answer does not fit");
    if (binaries && binaries[0] && program->binary.unit_count)
        yk_binary_encode(&program->binary, binaries[0]);
    if (question.size_out)
        *question.size_out = sizeof *binaries;
    return CL_SUCCESS;
}

static cl_int answer_of_executable(const struct yk_executable *executable, cl_program_info name,
                                   struct yk_question question)
{
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE, "it has not been built");
    if (name == CL_PROGRAM_NUM_KERNELS)
        return ANSWER(size_t, executable->entry_count);
    return name == CL_PROGRAM_KERNEL_NAMES
               ? yk_answer_text(question, executable->chosen->kernel_names)
               : ANSWER(cl_bool, CL_FALSE);
}

static cl_int answer_of_program(const struct yk_program *program, cl_program_info name,
                                struct yk_question question)
{
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return yk_answer_references(question, &program->object);
    case CL_PROGRAM_CONTEXT:
        return ANSWER(cl_context, (cl_context)program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return ANSWER(cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return ANSWER(cl_device_id, yk_device_handle());
    case CL_PROGRAM_SOURCE:
        return yk_answer_text(question, program->source);
    case CL_PROGRAM_IL:
        return yk_answer(question, NULL, 0);
    case CL_PROGRAM_BINARY_SIZES:
        return ANSWER(size_t,
                      program->binary.unit_count ? yk_binary_encode(&program->binary, NULL) : 0);
    case CL_PROGRAM_BINARIES:
        return answer_binary(program, question);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return answer_of_executable(program->executable, name, question);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_get_program_info(cl_program handle, cl_program_info name, size_t size, void *value,
                               size_t *size_out)
{
    REQUIRE_PROGRAM(program, handle);
    pthread_mutex_lock(&program->lock);
    cl_int status = answer_of_program(program, name, (struct yk_question){size, value, size_out});
    pthread_mutex_unlock(&program->lock);
    return status;
}

static cl_int answer_of_build(struct yk_program *program, cl_program_build_info name,
                              struct yk_question question)
{
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ANSWER(cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return yk_answer_text(question, program->options);
    case CL_PROGRAM_BUILD_LOG:
        return yk_answer_text(question, yk_program_log(program));
    case CL_PROGRAM_BINARY_TYPE:
        return ANSWER(cl_program_binary_type, program->binary.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return program->executable && yk_device_offers("__opencl_c_program_scope_global_variables")
                   ? yk_build_query(program->executable->chosen, name, question.size,
                                    question.value, question.size_out)
                   : ANSWER(size_t, 0);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_get_program_build_info(cl_program handle, cl_device_id device,
                                     cl_program_build_info name, size_t size, void *value,
                                     size_t *size_out)
{
    REQUIRE_PROGRAM(program, handle);
    REQUIRE_DEVICE(device);
    pthread_mutex_lock(&program->lock);
    cl_int status = answer_of_build(program, name, (struct yk_question){size, value, size_out});
    pthread_mutex_unlock(&program->lock);
    return status;
}
