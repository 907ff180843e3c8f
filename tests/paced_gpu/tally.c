/* Counts what the devices do, so that tests can assert on it without timing anything. */
#include "tests/paced_gpu/paced_gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static char *tally_path;
static pid_t owner;

void tally_open(const char *path)
{
    tally_path = path ? duplicate(path, strlen(path) + 1) : NULL;
    owner = getpid();
}

static void raise_to(uint64_t *peak, uint64_t value)
{
    if (*peak < value)
        *peak = value;
}

void tally_start(cl_device_id device, const struct _cl_event *command)
{
    struct tally *tally = &device->tally;
    tally->launches += command->work_items > 0;
    raise_to(&tally->most_work_items, command->work_items);
    if (command->engine == UPLOADS)
        *(command->pinned ? &tally->pinned_bytes_up : &tally->ordinary_bytes_up) +=
            command->link_bytes;
    if (command->engine == DOWNLOADS)
        *(command->pinned ? &tally->pinned_bytes_down : &tally->ordinary_bytes_down) +=
            command->link_bytes;

    cl_event kernel = device->engines[KERNELS].running;
    for (int kind = UPLOADS; kernel && kernel->work_items && kind <= DOWNLOADS; kind++) {
        cl_event transfer = device->engines[kind].running;
        if (transfer && !transfer->overlapped) {
            transfer->overlapped = true;
            tally->overlapped_transfers++;
        }
    }
}

void tally_memory(cl_device_id device)
{
    raise_to(&device->tally.peak_device_bytes, device->device_bytes);
    raise_to(&device->tally.peak_pinned_bytes, device->pinned_bytes);
}

__attribute__((destructor)) static void write_tally(void)
{
    if (!tally_path || getpid() != owner)
        return;
    FILE *file = fopen(tally_path, "we");
    if (!file)
        die("cannot write the tally to %s", tally_path);
    pthread_mutex_lock(&lock);
    fputs("{\"devices\": [", file);
    for (cl_uint i = 0; i < device_count; i++) {
        fprintf(file, "%s\n {\"index\": %u", i ? "," : "", i);
#define FIELD(name) fprintf(file, ", \"" #name "\": %" PRIu64, devices[i].tally.name)
        FIELD(contexts);
        FIELD(launches);
        FIELD(most_work_items);
        FIELD(pinned_bytes_up);
        FIELD(pinned_bytes_down);
        FIELD(ordinary_bytes_up);
        FIELD(ordinary_bytes_down);
        FIELD(peak_device_bytes);
        FIELD(peak_pinned_bytes);
        FIELD(overlapped_transfers);
#undef FIELD
        fputc('}', file);
    }
    fputs("\n]}\n", file);
    pthread_mutex_unlock(&lock);
    fclose(file);
}
