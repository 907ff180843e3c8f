/* The rules that span several keys: members' names, and lists of ratios. */
#include "settings/options.h"

#include <string.h>

/* Beside a percentage, 0.3 means 30% just as 30 does. Returns the sum of the ratios given. */
static double bring_to_one_scale(struct yk_ratio *const *ratios, size_t count, bool *percentages)
{
    *percentages = false;
    for (size_t i = 0; i < count; i++)
        *percentages |= ratios[i]->percentage;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (*percentages && !ratios[i]->percentage && ratios[i]->weight < 1)
            ratios[i]->weight *= 100;
        sum += ratios[i]->weight;
    }
    return sum;
}

static bool refuse_zeroes(const struct yk_complaint *complaint, const struct yk_ratio *first)
{
    return YK_REFUSE(complaint, first->node->at, "all ratios are zero; one must be above 0");
}

static bool reconcile_device_ratios(struct yk_settings *settings,
                                    const struct yk_complaint *complaint)
{
    struct yk_device_entry *entries = settings->devices.items;
    struct yk_ratio *given[YK_MAX_MEMBERS];
    const struct yk_device_entry *first_without = NULL;
    size_t count = 0;
    for (size_t i = 0; i < settings->devices.count; i++) {
        if (entries[i].ratio.node)
            given[count++] = &entries[i].ratio;
        else if (!first_without)
            first_without = &entries[i];
    }
    if (!count)
        return true;
    bool percentages = false;
    double sum = bring_to_one_scale(given, count, &percentages);
    if (!first_without)
        return sum > 0 || refuse_zeroes(complaint, given[0]);

    /* A bare 3 could be 3 to 1 or 3%, so only percentages and fractions leave a remainder. */
    double remainder = (percentages ? 100 : 1) - sum;
    if (remainder < 1e-9)
        return YK_REFUSE(complaint, first_without->at,
                         "this device has no ratio, but others have; give it one, or write theirs "
                         "as percentages that leave some for it");
    for (size_t i = 0; i < settings->devices.count; i++) {
        if (!entries[i].ratio.node)
            entries[i].ratio.weight = remainder / (double)(settings->devices.count - count);
    }
    return true;
}

static const struct yk_node *find_name(const struct yk_settings *settings, const char *name)
{
    const struct yk_device_entry *entries = settings->devices.items;
    for (size_t i = 0; i < settings->devices.count; i++) {
        if (entries[i].name && strcasecmp(entries[i].name->text, name) == 0)
            return entries[i].name;
    }
    return NULL;
}

static bool check_names(const struct yk_settings *settings, const struct yk_complaint *complaint)
{
    const struct yk_device_entry *entries = settings->devices.items;
    const size_t longest = sizeof(((struct yk_member_choice *)NULL)->name) - 1;
    for (size_t i = 0; i < settings->devices.count; i++) {
        const struct yk_node *name = entries[i].name;
        if (name && strlen(name->text) > longest)
            return YK_REFUSE(complaint, name->at, "a name may have at most %zu bytes", longest);
        for (size_t j = 0; name && j < i; j++) {
            if (entries[j].name && strcasecmp(entries[j].name->text, name->text) == 0)
                return YK_REFUSE(complaint, name->at,
                                 "the name \"%s\" is given twice; the first is on line %zu",
                                 name->text, entries[j].name->at.line);
        }
    }
    return true;
}

/* Whether a member without a name of its own could be called this: "gpu", "gpu2", "gpu3"... */
static bool is_default_name(const char *name)
{
    for (enum yk_device_type type = YK_DEVICE_CPU; type <= YK_DEVICE_OTHER; type++) {
        size_t length = strlen(yk_device_type_name(type));
        if (strncasecmp(name, yk_device_type_name(type), length) != 0)
            continue;
        const char *number = name + length;
        return !number[strspn(number, "0123456789")] && *number != '0' && strcmp(number, "1") != 0;
    }
    return false;
}

static bool check_member(const struct yk_settings *settings, const struct yk_complaint *complaint,
                         const struct yk_node *member)
{
    if (find_name(settings, member->text))
        return true;
    const struct yk_device_entry *entries = settings->devices.items;
    bool default_names = settings->devices.count == 0;
    char names[256] = "";
    for (size_t i = 0; i < settings->devices.count; i++) {
        size_t used = strlen(names);
        if (entries[i].name)
            snprintf(names + used, sizeof names - used, " %s", entries[i].name->text);
        else
            default_names = true;
    }
    if (default_names && is_default_name(member->text))
        return true;
    return YK_REFUSE(complaint, member->at, "unknown member \"%.60s\"; the names are:%s%s",
                     member->text, names, default_names ? " gpu gpu2 ... cpu cpu2 ..." : "");
}

static bool reconcile_kernel(const struct yk_settings *settings,
                             const struct yk_complaint *complaint, struct yk_kernel_entry *entry)
{
    struct yk_ratio *given[YK_MAX_MEMBERS];
    size_t count = entry->ratios.count;
    for (size_t i = 0; i < count; i++) {
        given[i] = (struct yk_ratio *)entry->ratios.items + i;
        if (!check_member(settings, complaint, given[i]->member))
            return false;
    }
    bool percentages = false;
    return !count || bring_to_one_scale(given, count, &percentages) > 0 ||
           refuse_zeroes(complaint, given[0]);
}

bool yk_options_reconcile(struct yk_settings *settings, const struct yk_complaint *complaint)
{
    const struct yk_device_entry *devices = settings->devices.items;
    if (settings->devices.count > YK_MAX_MEMBERS)
        return YK_REFUSE(complaint, devices[YK_MAX_MEMBERS].at, "more than %d devices",
                         YK_MAX_MEMBERS);
    if (!check_names(settings, complaint) || !reconcile_device_ratios(settings, complaint))
        return false;
    struct yk_kernel_entry *kernels = settings->kernels.items;
    for (size_t i = 0; i < settings->kernels.count; i++) {
        if (!reconcile_kernel(settings, complaint, &kernels[i]))
            return false;
    }
    return true;
}
