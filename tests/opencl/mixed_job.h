/* An application that uses a little of everything, and expects any call to fail. */
#pragma once

/* Exit statuses. Any other means a wrong result, an error that the specification does not allow, a
 * crash or a leak. */
enum mixed_outcome {
    MIXED_RIGHT = 0,
    MIXED_RETRIED = 10, /* a call returned an error, and all was right after making it again */
    MIXED_ERROR = 11,   /* an error stayed, and all that could still be read was right */
};

/* Runs it in this process, releases all, and exits. */
void mixed_job(void);
