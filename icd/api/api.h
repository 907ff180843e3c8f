/* What all entry points share. They check arguments, return the specification's error, and call the
 * core; a call that fails changes nothing. */
#pragma once

#include "base/log.h"
#include "icd/program/program.h"
#include "icd/queue/device.h"
#include "icd/queue/event.h"
#include "icd/queue/mirror.h"

#include <yokecl/members.h>

#define ENTRY(slot, name) extern __typeof__(*((cl_icd_dispatch *)0)->slot) yk_api_##name;
#define ABSENT(slot)
#include "icd/api/slots.def"
#undef ENTRY
#undef ABSENT

extern const cl_icd_dispatch yk_dispatch;

extern __typeof__(*(clGetMemberInfoYOKE_fn)0) yk_api_get_member_info;

/* The only platform and the only device. */
cl_platform_id yk_platform_handle(void);
cl_device_id yk_device_handle(void);

/* Logs the broken rule, and returns `status`. */
static inline cl_int yk_refuse(const char *function, cl_int status, const char *rule)
{
    yk_info("%s: %s (error %d)", function, rule, status);
    return status;
}

#define REQUIRE(condition, status, rule)                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return yk_refuse(__func__, status, rule);                                              \
    } while (0)

#define REQUIRE_MEMORY(pointer) REQUIRE(pointer, CL_OUT_OF_HOST_MEMORY, "memory ran out")

/* Passes on the error of a check that has logged it already. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        cl_int tried = (call);                                                                     \
        if (tried != CL_SUCCESS)                                                                   \
            return tried;                                                                          \
    } while (0)

/* Each declares `name` as the object behind a handle, or returns the error for a bad one. */
#define REQUIRE_OBJECT(kind, name, handle, type, status)                                           \
    struct yk_##kind *const name = yk_object_from(handle, type);                                   \
    REQUIRE(name, status, "not a valid " #kind)
#define REQUIRE_CONTEXT(name, handle)                                                              \
    REQUIRE_OBJECT(context, name, handle, YK_OBJECT_CONTEXT, CL_INVALID_CONTEXT)
#define REQUIRE_QUEUE(name, handle)                                                                \
    REQUIRE_OBJECT(queue, name, handle, YK_OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE)
#define REQUIRE_MEMORY_OBJECT(name, handle)                                                        \
    REQUIRE_OBJECT(memory, name, handle, YK_OBJECT_MEMORY, CL_INVALID_MEM_OBJECT)
#define REQUIRE_PROGRAM(name, handle)                                                              \
    REQUIRE_OBJECT(program, name, handle, YK_OBJECT_PROGRAM, CL_INVALID_PROGRAM)
#define REQUIRE_KERNEL(name, handle)                                                               \
    REQUIRE_OBJECT(kernel, name, handle, YK_OBJECT_KERNEL, CL_INVALID_KERNEL)
#define REQUIRE_EVENT(name, handle)                                                                \
    REQUIRE_OBJECT(event, name, handle, YK_OBJECT_EVENT, CL_INVALID_EVENT)
#define REQUIRE_DEVICE(handle)                                                                     \
    REQUIRE((handle) == yk_device_handle() && yk_device(), CL_INVALID_DEVICE, "not YokeCL's device")

cl_int yk_check_devices(cl_uint count, const cl_device_id *devices);

/* Ends a call that makes an object: `*object`, if there is one, becomes the application's. */
void *yk_created(cl_int status, void *object, cl_int *status_out);
#define CREATE(kind, status_out, function, ...)                                                    \
    struct yk_##kind *made = NULL;                                                                 \
    cl_int making = function(__VA_ARGS__, &made);                                                  \
    return yk_created(making, made, status_out)

/* The last three arguments of every clGet*Info. */
struct yk_question {
    size_t size;
    void *value;
    size_t *size_out;
};

cl_int yk_answer(struct yk_question question, const void *bytes, size_t size);
cl_int yk_answer_text(struct yk_question question, const char *text);
#define ANSWER(type, value) yk_answer(question, (const void *)&(type){value}, sizeof(type))
#define UNKNOWN_QUERY yk_refuse(__func__, CL_INVALID_VALUE, "not a known query")

cl_int yk_answer_references(struct yk_question question, const struct yk_object *object);

/* Keeps a list that has been checked, so that it can be handed back. */
void yk_keep_properties(struct yk_properties *kept, const cl_properties *properties);
cl_int yk_answer_properties(struct yk_question question, const struct yk_properties *kept);

/* The last three arguments of every clEnqueue*. */
struct yk_waits {
    cl_uint count;
    const cl_event *events;
    cl_event *event_out;
};

cl_int yk_check_waits(const struct yk_queue *queue, struct yk_waits waits);

/* Enqueues a command whose arguments, waits included, have been checked. A NULL command means that
 * memory ran out. */
cl_int yk_submit(struct yk_queue *queue, cl_command_type type, struct yk_command *command,
                 struct yk_waits waits, bool blocking);

/* Ends a call with the event of its command, which is NULL if memory ran out. */
cl_int yk_enqueued(struct yk_event *event, struct yk_waits waits, bool blocking);

/* Checks the waits, and enqueues a command that does nothing. */
cl_int yk_submit_marker(struct yk_queue *queue, cl_command_type type, struct yk_waits waits);

static inline bool yk_range_fits(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}
