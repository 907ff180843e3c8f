#include "member/deferral.h"

#include "base/log.h"
#include "member/exit.h"
#include "member/thread.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct yk_deferral {
    atomic_uint references;
    atomic_bool is_over;
    pthread_mutex_t building;
    bool has_outcome;
    struct yk_build outcome;

    bool is_begun; /* under the queue's lock */
    struct yk_deferral *next;

    struct yk_build_order order;
    struct yk_source sources[];
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_ended = PTHREAD_COND_INITIALIZER;
static struct yk_deferral *queue;
static bool is_working, is_closed;
static pthread_t builder;

/* A driver may end the process from within a build. */
static void close_queue(void)
{
    pthread_mutex_lock(&queue_lock);
    is_closed = true;
    while (is_working && !pthread_equal(builder, pthread_self()))
        pthread_cond_wait(&queue_ended, &queue_lock);
    pthread_mutex_unlock(&queue_lock);
}

void yk_deferral_release(struct yk_deferral *deferral)
{
    if (!deferral || --deferral->references)
        return;
    for (size_t i = 0; i < deferral->order.source_count; i++) {
        free((void *)deferral->sources[i].text);
        free((void *)deferral->sources[i].options);
    }
    free((void *)deferral->order.link_options);
    yk_build_clear(&deferral->outcome);
    free(deferral);
}

static bool copy_order(struct yk_deferral *deferral, const struct yk_build_order *order)
{
    deferral->order =
        (struct yk_build_order){order->goal, deferral->sources, order->source_count,
                                order->link_options ? strdup(order->link_options) : NULL};
    bool complete = !order->link_options || deferral->order.link_options;
    for (size_t i = 0; complete && i < order->source_count; i++) {
        deferral->sources[i].text = strdup(order->sources[i].text);
        deferral->sources[i].options = strdup(order->sources[i].options);
        complete = deferral->sources[i].text && deferral->sources[i].options;
    }
    return complete;
}

struct yk_deferral *yk_deferral_new(const struct yk_member *member,
                                    const struct yk_build_order *order)
{
    struct yk_deferral *deferral =
        calloc(1, sizeof *deferral + order->source_count * sizeof *deferral->sources);
    if (!deferral)
        return NULL;
    yk_before_all_exit_handlers(close_queue);
    *deferral = (struct yk_deferral){1, .building = PTHREAD_MUTEX_INITIALIZER, .outcome = {member}};
    if (copy_order(deferral, order))
        return deferral;
    yk_deferral_release(deferral);
    return NULL;
}

static void carry_out(struct yk_deferral *deferral, const char *when)
{
    struct yk_build *outcome = &deferral->outcome;
    yk_debug("%s builds a program %s", outcome->member->name, when);
    yk_build_now(outcome, &deferral->order);
    if (outcome->status)
        yk_info("%s cannot build a program (error %d): %s", outcome->member->name, outcome->status,
                outcome->log ? outcome->log : "");
    deferral->has_outcome = deferral->is_over = true;
}

void yk_deferral_collect(struct yk_deferral *deferral, struct yk_build *build)
{
    pthread_mutex_lock(&deferral->building);
    if (!build->program && !build->is_refused) {
        struct yk_build *outcome = &deferral->outcome;
        if (!deferral->has_outcome)
            carry_out(deferral, "that it needs now");
        free(build->log);
        build->log = outcome->log;
        build->kernel_names = outcome->kernel_names;
        build->status = outcome->status;
        build->program = outcome->program;
        build->is_refused = outcome->status == CL_BUILD_PROGRAM_FAILURE;
        *outcome = (struct yk_build){.member = outcome->member};
        deferral->has_outcome = false;
    }
    pthread_mutex_unlock(&deferral->building);
}

bool yk_deferral_is_over(const struct yk_deferral *deferral)
{
    return deferral->is_over;
}

static void *work_through_queue(void *unused)
{
    pthread_mutex_lock(&queue_lock);
    for (struct yk_deferral *deferral; !is_closed && (deferral = queue);) {
        queue = deferral->next;
        pthread_mutex_unlock(&queue_lock);
        pthread_mutex_lock(&deferral->building);
        if (!deferral->is_over && deferral->references > 1)
            carry_out(deferral, "in the background");
        pthread_mutex_unlock(&deferral->building);
        yk_guard_exit();
        yk_deferral_release(deferral);
        pthread_mutex_lock(&queue_lock);
    }
    is_working = false;
    pthread_cond_broadcast(&queue_ended);
    pthread_mutex_unlock(&queue_lock);
    return unused;
}

void yk_deferral_begin(struct yk_deferral *deferral)
{
    pthread_mutex_lock(&queue_lock);
    bool is_wanted = !deferral->is_begun && !is_closed;
    if (is_wanted && !is_working) {
        is_working = yk_thread_start(&builder, "build", work_through_queue, NULL);
        if (is_working)
            pthread_detach(builder);
    }
    if (is_wanted && is_working) {
        deferral->is_begun = true;
        deferral->references++;
        LL_APPEND(queue, deferral);
    }
    pthread_mutex_unlock(&queue_lock);
}
