#include "cli/verdicts.h"

#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool yk_verdicts_ask_for(const char *path, const char *tolerance)
{
    FILE *file = fopen(path, "we");
    if (file && fclose(file) == 0 && setenv("YOKECL_VERIFY", "1", true) == 0 &&
        setenv("YOKECL_VERDICTS", path, true) == 0 &&
        (!tolerance || setenv("YOKECL_TOLERANCE", tolerance, true) == 0))
        return true;
    yk_error("cannot make a temporary file for verifying: %s", strerror(errno));
    unlink(path);
    return false;
}

struct tally {
    size_t count;
    char first[1024];
    const char *origin; /* of the first, which stands after a tab in its line */
};

static void count_line(struct tally *tally, const char *text)
{
    if (tally->count++)
        return;
    snprintf(tally->first, sizeof tally->first, "%.*s", (int)strcspn(text, "\n"), text);
    char *tab = strchrnul(tally->first, '\t');
    tally->origin = tab + (*tab != '\0');
    *tab = '\0';
}

static const char *launches(size_t count)
{
    return count == 1 ? "launch" : "launches";
}

bool yk_verdicts_sum_up(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        yk_error("cannot read the verdicts in %s: %s", path, strerror(errno));
        return false;
    }
    struct tally same = {0}, different = {0}, skipped = {0}, excused = {0};
    for (char line[sizeof same.first]; fgets(line, sizeof line, file);)
        count_line(line[0] == '='   ? &same
                   : line[0] == '!' ? &different
                   : line[0] == '-' ? &excused
                                    : &skipped,
                   line + 1);
    fclose(file);
    unlink(path);

    size_t compared = same.count + different.count;
    if (different.count)
        fprintf(stderr,
                "yokecl: verify FAILED in %zu of %zu split %s, first at %s\n"
                "yokecl: verify: %s\n",
                different.count, compared, launches(compared), different.first, different.origin);
    else if (compared)
        fprintf(stderr, "yokecl: verify: compared %zu split %s, and found no difference\n",
                compared, launches(compared));
    else if (!skipped.count)
        fprintf(stderr, "yokecl: verify: no launch was split, so none was compared; %s\n",
                excused.count ? excused.first : "no process that used OpenCL exited normally");
    if (skipped.count)
        fprintf(stderr, "yokecl: verify FAILED to compare %zu %s: %s\n", skipped.count,
                launches(skipped.count), skipped.first);
    return !different.count && !skipped.count;
}
