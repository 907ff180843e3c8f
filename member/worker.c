#include "member/worker.h"

#include "base/array.h"
#include "base/clock.h"
#include "member/thread.h"

#include <utlist.h>

struct yk_worker {
    struct yk_member *member;
    yk_step_handler *finished;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t wake, idle;
    struct yk_step *waiting;
    bool paused, busy;

    /* The thread's own. */
    struct yk_step *in_driver;
    uint64_t free_since;
};

/* Times come from the host's clock, since some drivers' timestamps are made up. The queue is in
 * order, so a step cannot have started before the one ahead of it ended. */
static void retire_oldest(struct yk_worker *worker)
{
    struct yk_step *step = worker->in_driver;
    DL_DELETE(worker->in_driver, step);
    if (worker->member && step->last_event) {
        const cl_icd_dispatch *calls = worker->member->calls;
        cl_int status = calls->clWaitForEvents(1, &step->last_event);
        calls->clReleaseEvent(step->last_event);
        if (step->status == CL_SUCCESS && status != CL_SUCCESS)
            step->status = CL_OUT_OF_RESOURCES;
    }
    step->started = YK_MAX(step->started, worker->free_since);
    step->finished = worker->free_since = yk_nanoseconds();
    worker->finished(step);
}

static bool oldest_is_over(const struct yk_worker *worker)
{
    cl_event event = worker->in_driver->last_event;
    cl_int status = CL_COMPLETE;
    if (worker->member && event)
        worker->member->calls->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                              sizeof status, &status, NULL);
    return status <= CL_COMPLETE;
}

static void start(struct yk_worker *worker, struct yk_step *step)
{
    step->started = yk_nanoseconds();
    if (!worker->member) {
        yk_step_run_on_host(step);
    } else if (step->status == CL_SUCCESS) {
        yk_step_enqueue(step, worker->member);
        worker->member->calls->clFlush(worker->member->queue);
        step->refused = step->status != CL_SUCCESS && !step->last_event;
    }
    DL_APPEND(worker->in_driver, step);
    while (worker->in_driver && oldest_is_over(worker))
        retire_oldest(worker);
}

/* The next step to start, or NULL when the oldest in the driver is to be waited for. */
static struct yk_step *next_step(struct yk_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->in_driver && (worker->paused || !worker->waiting)) {
        worker->busy = false;
        pthread_cond_broadcast(&worker->idle);
        pthread_cond_wait(&worker->wake, &worker->lock);
    }
    worker->busy = true;
    struct yk_step *step = worker->paused ? NULL : worker->waiting;
    if (step)
        DL_DELETE(worker->waiting, step);
    pthread_mutex_unlock(&worker->lock);
    return step;
}

static void *work(void *context)
{
    struct yk_worker *worker = context;
    for (;;) {
        struct yk_step *step = next_step(worker);
        if (step)
            start(worker, step);
        else if (worker->in_driver)
            retire_oldest(worker);
    }
    return NULL;
}

struct yk_worker *yk_worker_start(struct yk_member *member, yk_step_handler *finished)
{
    struct yk_worker *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (struct yk_worker){
        .member = member,
        .finished = finished,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .idle = PTHREAD_COND_INITIALIZER,
    };
    if (yk_thread_start(&worker->thread, member ? member->name : "host", work, worker))
        return worker;
    free(worker);
    return NULL;
}

void yk_worker_submit(struct yk_worker *worker, struct yk_step *step)
{
    pthread_mutex_lock(&worker->lock);
    DL_APPEND(worker->waiting, step);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->wake);
}

void yk_worker_pause(struct yk_worker *worker, uint64_t deadline)
{
    pthread_mutex_lock(&worker->lock);
    worker->paused = true;
    /* A driver or a callback may end the process from the worker's own thread. */
    while (worker->busy && !pthread_equal(worker->thread, pthread_self()) &&
           yk_wait_until(&worker->idle, &worker->lock, deadline))
        ;
    pthread_mutex_unlock(&worker->lock);
}

void yk_worker_resume(struct yk_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->paused = false;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->wake);
}
