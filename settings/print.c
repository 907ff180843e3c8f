/* Settings as YAML that reads back the same, led by the option table. */
#include "settings/options.h"

#include <inttypes.h>

struct printer {
    FILE *stream;
    int indent;
    bool starts_entry; /* the next key follows a dash */
};

static void print_quoted(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            fprintf(stream, *text == '\n' ? "\\n" : "\\x%02x", *text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

static void print_section(struct printer *printer, const struct yk_option *section,
                          const void *owner);

static bool is_set(const struct yk_option *option, const void *field)
{
    switch (option->kind) {
    case YK_OPTION_KEYWORD:
    case YK_OPTION_INDEX:
        return *(const int *)field != YK_UNSET;
    case YK_OPTION_SIZE:
        return option->keywords || ((const struct yk_size *)field)->bytes;
    case YK_OPTION_TEXT:
        return *(const struct yk_node *const *)field != NULL;
    case YK_OPTION_RATIO:
        return ((const struct yk_ratio *)field)->weight >= 0;
    case YK_OPTION_RATIOS:
    case YK_OPTION_DIRECTIVES:
        return ((const struct yk_list *)field)->count > 0;
    default:
        return true;
    }
}

static void print_list(const struct printer *printer, const struct yk_option *option,
                       const struct yk_list *list)
{
    FILE *stream = printer->stream;
    if (!list->count)
        fputs(" []", stream);
    for (size_t i = 0; i < list->count; i++) {
        fprintf(stream, "\n%*s", printer->indent + 2, "");
        if (option->kind == YK_OPTION_RATIOS) {
            const struct yk_ratio *ratio = (const struct yk_ratio *)list->items + i;
            print_quoted(stream, ratio->member->text);
            fprintf(stream, ": %.12g", ratio->weight);
        } else if (option->kind == YK_OPTION_PATHS) {
            fputs("- ", stream);
            print_quoted(stream, ((char *const *)list->items)[i]);
        } else if (option->kind == YK_OPTION_DIRECTIVES) {
            fputs("- ", stream);
            print_quoted(stream, ((const struct yk_directive_source *)list->items)[i].text);
        } else {
            fputs("- ", stream);
            struct printer inner = {stream, printer->indent + 4, true};
            print_section(&inner, option->section,
                          (const char *)list->items + i * option->entry_size);
            if (inner.starts_entry)
                fputs("{}", stream);
        }
    }
}

static void print_value(const struct printer *printer, const struct yk_option *option,
                        const void *field)
{
    FILE *stream = printer->stream;
    switch (option->kind) {
    case YK_OPTION_KEYWORD:
        fprintf(stream, " %s", option->keywords[*(const int *)field]);
        break;
    case YK_OPTION_INDEX:
        fprintf(stream, " %d", *(const int *)field);
        break;
    case YK_OPTION_SIZE:
        if (((const struct yk_size *)field)->bytes)
            fprintf(stream, " %" PRIu64, ((const struct yk_size *)field)->bytes);
        else
            fprintf(stream, " %s", option->keywords[((const struct yk_size *)field)->keyword]);
        break;
    case YK_OPTION_TEXT:
        fputc(' ', stream);
        print_quoted(stream, (*(const struct yk_node *const *)field)->text);
        break;
    case YK_OPTION_RATIO:
        fprintf(stream, " %.12g", ((const struct yk_ratio *)field)->weight);
        break;
    case YK_OPTION_SECTION:
        print_section(&(struct printer){stream, printer->indent + 2, false}, option->section,
                      field);
        break;
    default:
        print_list(printer, option, field);
    }
}

static void print_section(struct printer *printer, const struct yk_option *section,
                          const void *owner)
{
    for (const struct yk_option *option = section; option->key; option++) {
        const void *field = (const char *)owner + option->offset;
        if (!is_set(option, field))
            continue;
        if (!printer->starts_entry)
            fprintf(printer->stream, "\n%*s", printer->indent, "");
        printer->starts_entry = false;
        fprintf(printer->stream, "%s:", option->key);
        print_value(printer, option, field);
    }
}

void yk_settings_print(const struct yk_settings *settings, FILE *stream)
{
    locale_t previous = uselocale(settings->plain_locale);
    print_section(&(struct printer){stream, 0, true}, yk_options, settings);
    fputc('\n', stream);
    uselocale(previous);
}
