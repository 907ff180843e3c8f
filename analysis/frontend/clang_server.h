/* Loading Clang takes several times as long as a run on a kernel. So it is loaded once, with this
 * module preloaded, which forks for each run just before Clang's main would begin.
 *
 * A message on the socket is the folder to run in, and the answer is the status from waitpid. All
 * runs have the same command line and files, whose contents the frontend changes. */
#pragma once

#define YK_CLANG_SERVER "yokecl-clang-server.so"
/* The variable that names the socket's descriptor. */
#define YK_CLANG_SOCKET "YOKECL_CLANG_SOCKET"
#define YK_EXIT_NOT_STARTED 127
