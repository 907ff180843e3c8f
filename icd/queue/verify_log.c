#include "icd/queue/verify_log.h"

#include "base/io.h"
#include "base/log.h"
#include "base/tolerance.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static bool verifying;
static double tolerance;
static pid_t owner;
static struct yk_report *explained_by;
static atomic_ulong counts[YK_NOT_COMPARED + 1];

/* `yokecl run` reads a line per verdict from here, so that a crash or _exit hides none. */
static char ledger[PATH_MAX];

static void read_environment(void)
{
    const char *asked = secure_getenv("YOKECL_VERIFY");
    if (!asked || !*asked || strcmp(asked, "0") == 0)
        return;
    if (strcmp(asked, "1") != 0)
        yk_warn("YOKECL_VERIFY is \"%s\", not 0 or 1; taking it as 1", asked);
    const char *number = secure_getenv("YOKECL_TOLERANCE");
    if (number && *number && !yk_parse_tolerance(number, &tolerance))
        yk_warn("YOKECL_TOLERANCE is \"%s\", not a number such as 1e-5; taking it as 0", number);
    const char *path = secure_getenv("YOKECL_VERDICTS");
    snprintf(ledger, sizeof ledger, "%s", path ? path : "");
    owner = getpid();
    verifying = true;
}

bool yk_verifying(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return verifying;
}

bool yk_verify_open(struct yk_report *report)
{
    explained_by = report;
    return yk_verifying();
}

double yk_verify_tolerance(void)
{
    return tolerance;
}

static void append_to_ledger(char mark, const char *text, const char *origin)
{
    char line[1024];
    int length = snprintf(line, sizeof line, "%c%.680s\t%.320s\n", mark, text, origin);
    int file = open(ledger, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || !yk_write_all(file, line, (size_t)length))
        yk_error("cannot pass a verdict to yokecl run in %s: %s", ledger, strerror(errno));
    if (file >= 0)
        close(file);
}

void yk_give_verdict(enum yk_verdict_kind kind, const char *text, const char *origin)
{
    bool first = counts[kind]++ == 0;
    if (kind == YK_DIFFERENT) {
        yk_log(first ? YK_LOG_ERROR : YK_LOG_INFO, "verify: %s", text);
        yk_log(first ? YK_LOG_ERROR : YK_LOG_INFO, "verify: %s", origin);
    } else if (kind == YK_NOT_COMPARED) {
        yk_log(first ? YK_LOG_WARN : YK_LOG_INFO, "verify: %s", text);
    }
    if (*ledger)
        append_to_ledger("=!?"[kind], text, origin);
}

__attribute__((destructor)) static void sum_up(void)
{
    if (!verifying || getpid() != owner)
        return;
    unsigned long compared = counts[YK_SAME] + counts[YK_DIFFERENT];
    if (!*ledger)
        fprintf(stderr, "yokecl: verify: %lu of %lu split launches differ from whole ones\n",
                counts[YK_DIFFERENT] + 0, compared);
    if (compared || counts[YK_NOT_COMPARED] || !explained_by)
        return;
    char why[512];
    yk_report_main_reason(explained_by, why, sizeof why);
    if (*ledger)
        append_to_ledger('-', why, "");
    else
        fprintf(stderr, "yokecl: verify: %s\n", why);
}
