/* Reads the coordinate form of Matrix Market. */
#include "examples/common/support.h"
#include "examples/spmv/sparse.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_LINE = 1024,
    MAX_WORDS = 6,
    BYTES_A_ROW = 48 /* that a product takes, with its vectors and their copies */
};

struct entry {
    int row, column;
    double value;
    size_t line;
    bool mirrored;
};

struct reader {
    const char *path;
    FILE *file;
    size_t line, word_count;
    char text[MAX_LINE + 1], *words[MAX_WORDS];

    bool pattern, integer;
    int mirror; /* the factor that gives the other triangle, or 0 */
    size_t rows, columns, promised;

    struct entry *entries;
    size_t count, room;
};

static _Noreturn __attribute__((format(printf, 2, 3))) void refuse(const struct reader *reader,
                                                                   const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    give_up("%s: line %zu: %s", reader->path, reader->line ? reader->line : 1, cause);
}

/* Lines end with LF, CRLF or CR. With `comments`, a word that starts with % ends the line. */
static bool read_line(struct reader *reader, bool comments)
{
    int next = getc_unlocked(reader->file);
    if (next == EOF) {
        if (ferror(reader->file))
            give_up("cannot read %s: %s", reader->path, strerror(errno));
        return false;
    }
    reader->line++;
    size_t length = 0;
    for (bool in_comment = false; next != EOF && next != '\n' && next != '\r';
         next = getc_unlocked(reader->file)) {
        in_comment |= comments && next == '%' &&
                      (!length || isspace((unsigned char)reader->text[length - 1]));
        if (in_comment)
            continue;
        if (next == 0x8B && reader->line == 1 && length == 1 && reader->text[0] == 0x1F)
            refuse(reader, "the file is compressed; unpack it with gunzip");
        if (!next)
            refuse(reader, "a zero byte: the file is binary or UTF-16, not plain text");
        if (length == MAX_LINE)
            refuse(reader, "the line is longer than %d characters", MAX_LINE);
        reader->text[length++] = (char)next;
    }
    next = next == '\r' ? getc_unlocked(reader->file) : '\n';
    if (next != '\n')
        ungetc(next, reader->file);
    reader->text[length] = 0;
    return true;
}

/* Splits the next line that is not blank. */
static bool read_words(struct reader *reader, bool comments)
{
    reader->word_count = 0;
    while (!reader->word_count && read_line(reader, comments)) {
        char *rest = reader->text;
        if (reader->line == 1 && strncmp(rest, "\xEF\xBB\xBF", 3) == 0)
            rest += 3;
        for (char *word; (word = strtok_r(rest, " \t\f\v", &rest)); reader->word_count++) {
            if (reader->word_count < MAX_WORDS)
                reader->words[reader->word_count] = word;
        }
    }
    return reader->word_count > 0;
}

static bool is(const char *word, const char *keyword)
{
    return strcasecmp(word, keyword) == 0;
}

static void read_banner(struct reader *reader)
{
    if (!read_words(reader, false))
        refuse(reader, "the file is empty");
    char **words = reader->words;
    if (!is(words[0], "%%MatrixMarket") && !is(words[0], "%MatrixMarket"))
        refuse(reader, "the file does not start with the %%%%MatrixMarket banner");
    if (reader->word_count != 5)
        refuse(reader,
               "the banner has %zu words, not 5 as in \"%%%%MatrixMarket matrix coordinate real "
               "general\"",
               reader->word_count);
    if (!is(words[1], "matrix"))
        refuse(reader, "the object is \"%.40s\", not matrix", words[1]);
    if (!is(words[2], "coordinate"))
        refuse(reader, "the format is \"%.40s\"; only coordinate (sparse) files are read",
               words[2]);
    reader->pattern = is(words[3], "pattern");
    reader->integer = is(words[3], "integer") || is(words[3], "unsigned-integer");
    if (!reader->pattern && !reader->integer && !is(words[3], "real") && !is(words[3], "double"))
        refuse(reader, "the field is \"%.40s\"; only real, integer and pattern are read", words[3]);
    if (is(words[4], "symmetric") || is(words[4], "hermitian"))
        reader->mirror = 1;
    else if (is(words[4], "skew-symmetric") || is(words[4], "skew"))
        reader->mirror = -1;
    else if (!is(words[4], "general"))
        refuse(reader, "the symmetry is \"%.40s\", not general, symmetric or skew-symmetric",
               words[4]);
}

/* Fortran writes an exponent with D, and one of three digits with no letter at all. */
static double number_in(const struct reader *reader, size_t index, const char *what)
{
    const char *word = reader->words[index];
    char plain[2 * MAX_LINE + 1], *end = NULL;
    size_t length = 0;
    for (const char *at = word; *at; at++) {
        if (at > word && strchr("+-", *at) && isdigit((unsigned char)at[-1]) && strlen(at) == 4 &&
            strchr(word, '.'))
            plain[length++] = 'e';
        plain[length++] = (char)(strchr("dD", *at) ? 'e' : *at);
    }
    plain[length] = 0;
    double number = strtod(plain, &end);
    if (*end || plain[strspn(plain, "0123456789+-.eE")])
        refuse(reader, "the %s \"%.40s\" is not a finite decimal number", what, word);
    return number;
}

static size_t whole_in(const struct reader *reader, size_t index, const char *what, size_t least,
                       size_t most)
{
    double number = number_in(reader, index, what);
    if (number != floor(number))
        refuse(reader, "the %s %.40s is not a whole number", what, reader->words[index]);
    if (number < (double)least || number > (double)most)
        refuse(reader, "the %s %.40s is out of range: it must be from %zu to %zu", what,
               reader->words[index], least, most);
    return (size_t)number;
}

static void read_size(struct reader *reader)
{
    if (!read_words(reader, true))
        refuse(reader, "the file ends before the size line");
    if (reader->word_count != 3)
        refuse(reader, "the size line needs 3 numbers (rows, columns, entries), not %zu",
               reader->word_count);
    reader->rows = whole_in(reader, 0, "row count", 0, MAX_SIDE);
    reader->columns = whole_in(reader, 1, "column count", 0, MAX_SIDE);
    reader->promised = whole_in(reader, 2, "entry count", 0, INT_MAX / 2);
    if (reader->mirror && reader->rows != reader->columns)
        refuse(reader, "a symmetric or skew-symmetric matrix must be square, not %zu by %zu",
               reader->rows, reader->columns);
    if (!fits_in_memory(BYTES_A_ROW * (reader->rows + reader->columns) / 2))
        refuse(reader, "a matrix of %zu by %zu is too large for this machine's memory",
               reader->rows, reader->columns);
}

/* The array grows with the entries that are there, whatever the size line promises. */
static void add(struct reader *reader, struct entry entry)
{
    if (reader->count == reader->room) {
        reader->room = 2 * reader->room + 1024;
        struct entry *grown = reallocarray(reader->entries, reader->room, sizeof entry);
        if (!grown)
            refuse(reader, "out of memory");
        reader->entries = grown;
    }
    reader->entries[reader->count++] = entry;
}

static void read_entry(struct reader *reader)
{
    if (reader->word_count != (reader->pattern ? 2 : 3))
        refuse(reader, "an entry needs %s, not %zu",
               reader->pattern ? "2 numbers (row, column)" : "3 numbers (row, column, value)",
               reader->word_count);
    int row = (int)whole_in(reader, 0, "row index", 1, reader->rows) - 1;
    int column = (int)whole_in(reader, 1, "column index", 1, reader->columns) - 1;
    double value = reader->pattern ? 1 : number_in(reader, 2, "value");
    if (reader->integer && value != floor(value))
        refuse(reader, "the value %.40s is not an integer, as the banner says", reader->words[2]);
    if (reader->mirror < 0 && row == column && value != 0)
        refuse(reader, "a skew-symmetric matrix has only zeros on its diagonal");
    add(reader, (struct entry){row, column, value, reader->line, false});
    if (reader->mirror && row != column)
        add(reader, (struct entry){column, row, reader->mirror * value, reader->line, true});
}

static int by_position(const void *one, const void *other)
{
    const struct entry *a = one, *b = other;
    if (a->row != b->row)
        return a->row - b->row;
    if (a->column != b->column)
        return a->column - b->column;
    return (a->line > b->line) - (a->line < b->line);
}

/* Adds up the entries at one position, and returns the first after them. */
static const struct entry *add_repeats(struct reader *reader, const struct entry *first, float *sum)
{
    const struct entry *entry = first, *end = reader->entries + reader->count;
    double total = 0;
    for (; entry < end && entry->row == first->row && entry->column == first->column; entry++) {
        reader->line = entry->line;
        if (entry->mirrored != first->mirrored)
            refuse(reader,
                   "this entry mirrors that of line %zu; list one triangle only, or call the "
                   "matrix general",
                   first->line);
        total += entry->value;
    }
    if (!(fabs(total) <= FLT_MAX))
        refuse(reader, "the value %g is too large for single precision", total);
    *sum = (float)total;
    return entry;
}

static struct sparse compress(struct reader *reader)
{
    struct sparse matrix = sparse_new(reader->rows, reader->columns, reader->count);
    if (!reader->count)
        return matrix;
    qsort(reader->entries, reader->count, sizeof *reader->entries, by_position);
    for (const struct entry *entry = reader->entries; entry < reader->entries + reader->count;) {
        matrix.row_starts[entry->row + 1]++;
        matrix.entry_columns[matrix.entries] = entry->column;
        entry = add_repeats(reader, entry, &matrix.values[matrix.entries++]);
    }
    for (size_t row = 0; row < matrix.rows; row++)
        matrix.row_starts[row + 1] += matrix.row_starts[row];
    return matrix;
}

struct sparse sparse_read(const char *path)
{
    struct reader reader = {.path = path, .file = fopen(path, "rb")};
    if (!reader.file)
        give_up("cannot read %s: %s", path, strerror(errno));
    read_banner(&reader);
    read_size(&reader);
    for (size_t i = 0; i < reader.promised; i++) {
        if (!read_words(&reader, true))
            refuse(&reader,
                   "the file ends after %zu of the %zu entries that the size line promises", i,
                   reader.promised);
        read_entry(&reader);
    }
    if (read_words(&reader, true))
        refuse(&reader, "more entries than the %zu that the size line promises", reader.promised);
    fclose(reader.file);
    struct sparse matrix = compress(&reader);
    free(reader.entries);
    return matrix;
}
