/* An OpenCL driver that behaves like discrete GPUs. PoCL computes the results, and the driver
 * sleeps until each command's paced time is over, so several devices can be busy on few cores.
 *
 *   PACED_GPUS            the devices' relative speeds, such as "1,1,0.25" (default: "1")
 *   PACED_LINK_RATE       bytes a second each way, for pinned memory (default: 1e10)
 *   PACED_ITEM_SECONDS    a work-item's time at a speed of 1 (default: 1e-9)
 *   PACED_LAUNCH_SECONDS  the latency of each command on the kernel engine (default: 1e-5)
 *   PACED_COPY_SECONDS    the latency of each transfer (default: 2e-5)
 *   PACED_MEMORY_BYTES    each device's memory (default: 4 GiB)
 *   PACED_TAKEN_BYTES     how much of that other programs have (default: 0)
 *   PACED_CLOCK=fake      every command's timestamps are 0, 1, 2 and 3, like Rusticl's
 *   PACED_DISPLAY=1       CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV is true
 *   PACED_VENDORS         what the devices imitate, such as "nvidia,amd,intel,cpu": see vendor.c
 *   PACED_TALLY=FILE      gets {"devices": [...]} at exit, with the fields of `struct tally`
 *
 * A device has an engine for kernels, fills and copies, one for uploads and one for downloads.
 * Each does one command at a time. Pinned memory is what a map of a CL_MEM_ALLOC_HOST_PTR buffer of
 * the same context returns. Other memory moves at half the rate, and a read or write of it always
 * blocks. Bytes move at the end of a transfer's time, so a client that does not wait gets it wrong.
 *
 * A context has one device, and queues are in order. The driver aborts with a message on a bad
 * setting, on a call that it lacks, and when commands of two queues could run at once of which one
 * changes a memory object that the other uses. Sub-buffers that do not overlap are independent.
 */
#pragma once

#include "base/clock.h"

#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICES = 16,
    ORDINARY_SLOWDOWN = 2,
    DEVICE_MEMORY_SPEED_UP = 30 /* over the link */
};

extern struct settings {
    double link_rate, item_seconds, launch_seconds, copy_seconds;
    cl_ulong memory_bytes, taken_bytes;
    bool fake_clock, display;
} settings;

struct tally {
    uint64_t contexts, launches, most_work_items;
    uint64_t pinned_bytes_up, pinned_bytes_down, ordinary_bytes_up, ordinary_bytes_down;
    uint64_t peak_device_bytes, peak_pinned_bytes;
    uint64_t overlapped_transfers; /* in progress while a kernel of the same device was */
};

enum engine_kind {
    KERNELS,
    UPLOADS,
    DOWNLOADS,
    NO_WORK, /* ends markers, and maps that move nothing */
    ENGINE_COUNT
};

struct engine {
    cl_device_id device;
    pthread_cond_t has_work;
    cl_event running;
    uint64_t free_at;
};

struct vendor {
    const char *key, *name;
    cl_uint id, units;
    bool is_cpu, integrated, is_opencl_2;
    size_t group_limit; /* for a kernel that requires no size; 0 for PoCL's */
    const char *extensions, *options;
};

struct _cl_device_id {
    const cl_icd_dispatch *dispatch;
    double speed;
    cl_uint index;
    bool started;
    const struct vendor *vendor; /* or NULL */
    struct engine engines[ENGINE_COUNT];
    cl_command_queue busy_queues;
    uint64_t device_bytes, pinned_bytes;
    struct tally tally;
};

/* The start of everything that has a reference count. */
struct object {
    const cl_icd_dispatch *dispatch;
    atomic_uint references;
    void (*clear)(void *object);
    cl_context context;
};

struct _cl_context {
    struct object object;
    cl_device_id device;
    cl_mem pinned_buffers;
};

struct _cl_command_queue {
    struct object object;
    cl_command_queue_properties properties;
    cl_event commands; /* those that have not ended, oldest first */
    uint64_t free_at;
    cl_command_queue prev, next;
};

struct _cl_sampler {
    struct object object;
    cl_sampler real;
};

struct _cl_program {
    struct object object;
    cl_program real;
    char *options;
};

/* A box of bytes starts here. */
struct place {
    unsigned char *bytes;
    size_t row_pitch, slice_pitch;
};

struct mapping {
    struct place device, host;
    size_t extent[3];
    bool writes;
    struct mapping *next;
};

/* A buffer is laid out as an image of one row of 1-byte pixels. */
struct _cl_mem {
    struct object object;
    cl_mem real; /* works in place on `device` */
    cl_mem parent, root;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t offset, size; /* within the root */
    size_t pixel_size, shape[3];
    struct place device;
    struct place host; /* where maps go; a root's is allocated on demand */
    struct mapping *mappings;
    struct destructor *destructors;
    /* Of roots. A pinned one lives on the host until a device command uses it. */
    bool resident, filled_on_host;
    atomic_uint map_count;
    cl_mem prev, next;
};

struct use {
    cl_mem memory;
    bool changes;
};

/* An event, and the command behind it unless it is a user event. */
struct _cl_event {
    struct object object;
    cl_command_queue queue;
    cl_command_type type;
    cl_int status; /* CL_SUBMITTED once it waits only for its engine */
    pthread_cond_t has_ended;
    uint64_t queued_at, ready_at, started_at, ended_at;
    struct callback *callbacks;
    cl_event *waits;
    cl_uint wait_count;
    struct use *uses;
    size_t use_count;

    enum engine_kind engine;
    double seconds;
    /* Does the real work, without the lock. It may be NULL. */
    cl_int (*perform)(cl_event command);
    void *work;
    void (*clear_work)(void *work);
    uint64_t work_items, link_bytes;
    bool pinned, overlapped;
    cl_event prev, next;
};

/* Guards the devices, queues, events and mappings. Neither PoCL nor the client runs under it. */
extern pthread_mutex_t lock;

/* platform.c */

extern cl_icd_dispatch dispatch;
extern struct _cl_platform_id {
    const cl_icd_dispatch *dispatch;
} platform;

/* One device, context and queue serve all the paced devices. */
extern struct pocl {
    const cl_icd_dispatch *calls;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    /* Held around a command, because PoCL 3.1 can abort when it runs one program twice at once. */
    pthread_mutex_t turn;
} pocl;

/* device.c */

extern struct _cl_device_id devices[MAX_DEVICES];
extern cl_uint device_count;
void add_device_calls(void);

/* tally.c */

void tally_open(const char *path);
/* These need the lock. */
void tally_start(cl_device_id device, const struct _cl_event *command);
void tally_memory(cl_device_id device);

/* object.c */

_Noreturn __attribute__((format(printf, 1, 2))) void die(const char *format, ...);
/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size);
void *duplicate(const void *bytes, size_t size);
/* Aligned to a page, not zeroed, and never NULL. */
void *allocate_pages(size_t size);
void start_thread(void *(*function)(void *), void *argument);

/* It has one reference, and holds its context. `clear` may be NULL. */
void *new_object(size_t size, cl_context context, void (*clear)(void *object));
cl_int retain(void *object);
/* Memory objects and kernels must be released without the lock. */
cl_int release(void *object);
/* Gives the status to the client, and returns the result. */
void *with_status(void *result, cl_int status, cl_int *status_out);

struct question {
    size_t size;
    void *value;
    size_t *size_out;
};

cl_int answer(struct question question, const void *value, size_t size);
/* For a function with the usual last three parameters of a query. */
#define ANSWER_BYTES(bytes, count) answer((struct question){size, value, size_out}, bytes, count)
#define ANSWER(type, content) ANSWER_BYTES(&(type){content}, sizeof(type))
#define ANSWER_TEXT(text) ANSWER_BYTES(text, strlen(text) + 1)

/* engine.c */

/* The last three parameters of every call that enqueues. */
struct order {
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
};

#define ORDER_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define ORDER ((struct order){wait_count, waits, event})

/* It does no work until its fields say otherwise, and must go to `submit`. */
cl_event new_command(cl_command_queue queue, cl_command_type type);
void add_use(cl_event command, cl_mem memory, bool changes);
cl_int submit(cl_event command, bool blocking, struct order order);
/* Hands the commands that no longer wait for anything to their engines. Needs the lock. */
void advance(cl_device_id device);

/* event.c */

cl_event new_event(cl_context context, cl_command_type type, cl_int status);
/* These need the lock. */
void set_status(cl_event event, cl_int status);
cl_int await(cl_event event);
void add_event_calls(void);

/* memory.c. These need the lock. */

/* Counts a root against its device's memory, if it fits. */
bool make_resident(cl_mem root);
bool is_pinned(cl_context context, const unsigned char *bytes, size_t size);
void add_memory_calls(void);

/* transfer.c */

void copy_box(struct place to, struct place from, const size_t *extent);
/* The bytes of a new root go up, and the caller waits. */
void upload_contents(cl_mem root, struct place from, const size_t *extent);
/* The layout of a box of pixels in the client's memory, given the client's pitches or 0. */
struct place host_pixels(cl_mem image, const void *bytes, const size_t *region, size_t row_pitch,
                         size_t slice_pitch);
void add_transfer_calls(void);

void add_context_calls(void);
void add_program_calls(void);
void add_kernel_calls(void);

/* vendor.c. The second gives NO_ANSWER where the vendor makes no difference. */
#define NO_ANSWER 1
void read_vendors(const char *text);
cl_int get_vendor_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *size_out);
