#include "icd/queue/callback.h"

#include "base/clock.h"
#include "executor/opencl.h"
#include "member/thread.h"

#include <utlist.h>

/* Programs count on a callback having run when a wait returns, as it has on some drivers. The wait
 * for it is bounded, since the callback may need a lock that the waiting thread holds. */
#define COURTESY_NANOSECONDS 100000000

struct yk_callback {
    struct yk_event *event;
    cl_int status;
    yk_event_function *function;
    void *user_data;
    struct yk_callback *prev, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER, returned = PTHREAD_COND_INITIALIZER;
static struct yk_callback *due;
static uint64_t fired, finished, given_up_at = UINT64_MAX;
static size_t
    pending; /* on commands that have not reached their status; under the executor's lock */
static atomic_bool started;
static pthread_t thread;

static void *run_callbacks(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!due)
            pthread_cond_wait(&arrived, &lock);
        struct yk_callback *callback = due;
        DL_DELETE(due, callback);
        pthread_mutex_unlock(&lock);
        callback->function((cl_event)callback->event, callback->status, callback->user_data);
        yk_release(callback->event);
        free(callback);
        pthread_mutex_lock(&lock);
        finished++;
        pthread_cond_broadcast(&returned);
    }
    return unused;
}

static bool start_thread(void)
{
    pthread_mutex_lock(&lock);
    bool running = started = started || yk_thread_start(&thread, "callback", run_callbacks, NULL);
    pthread_mutex_unlock(&lock);
    return running;
}

bool yk_callback_add(struct yk_event *event, cl_int status, yk_event_function *function,
                     void *user_data)
{
    struct yk_callback *callback = start_thread() ? malloc(sizeof *callback) : NULL;
    if (!callback)
        return false;
    *callback = (struct yk_callback){
        .event = event, .status = status, .function = function, .user_data = user_data};
    yk_lock();
    cl_int now = event->status;
    if (now > status) {
        DL_APPEND(event->callbacks, callback);
        pending += event->queue != NULL;
    }
    yk_unlock();
    if (now <= status) {
        free(callback);
        function((cl_event)event, now < 0 ? now : status, user_data);
    }
    return true;
}

void yk_callbacks_fire(struct yk_event *event)
{
    cl_int now = event->status;
    pthread_mutex_lock(&lock);
    for (cl_int stage = CL_SUBMITTED; stage >= CL_COMPLETE && stage >= now; stage--) {
        struct yk_callback *callback, *next;
        DL_FOREACH_SAFE(event->callbacks, callback, next) {
            if (callback->status != stage)
                continue;
            DL_DELETE(event->callbacks, callback);
            pending -= event->queue != NULL;
            callback->status = now < 0 ? now : stage;
            yk_retain(event);
            DL_APPEND(due, callback);
            fired++;
            pthread_cond_signal(&arrived);
        }
    }
    pthread_mutex_unlock(&lock);
}

bool yk_callbacks_are_pending(void)
{
    return pending > 0;
}

void yk_callbacks_drop(struct yk_event *event)
{
    struct yk_callback *callback, *next;
    DL_FOREACH_SAFE(event->callbacks, callback, next)
        free(callback);
}

void yk_callbacks_await(void)
{
    if (!started)
        return;
    pthread_mutex_lock(&lock);
    uint64_t target = fired;
    if (finished < target && !pthread_equal(thread, pthread_self())) {
        uint64_t deadline = yk_nanoseconds() + COURTESY_NANOSECONDS;
        /* A callback that has outlasted one wait is not waited for again. */
        while (finished < target && finished != given_up_at)
            if (!yk_wait_until(&returned, &lock, deadline))
                given_up_at = finished;
    }
    pthread_mutex_unlock(&lock);
}
