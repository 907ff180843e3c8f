/* Drivers tear down their compilers at exit, and no thread of ours may be inside one then. */
#pragma once

/* Has the function run at exit, before the drivers' own handlers. */
void yk_before_drivers_exit(void (*function)(void));

/* Call after a driver may have registered more handlers, so that ours still runs before them. */
void yk_guard_exit(void);

/* For a thread whose driver may be registering handlers at that very time. The function runs before
 * them all if the main thread calls this and later exits, and otherwise with the one above. It may
 * run twice. */
void yk_before_all_exit_handlers(void (*function)(void));
