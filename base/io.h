/* File descriptors that may be interrupted. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

static inline bool yk_write_all(int file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}
