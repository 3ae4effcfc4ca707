#include "io/input.h"

#include "base/text.h"
#include "base/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 1 << 16, MOST_MEGABYTES = 256 };

static bool give_up(struct input *input, const char *cause)
{
    input->failed = input->exhausted = true;
    return FAIL(input->status, "%s: %s", input->name, cause);
}

bool input_open(struct input *input, struct arena *arena, const char *path, struct status *status)
{
    bool standard = !path || text_equal(path, "-");
    *input = (struct input){
        .name = standard ? "standard input" : text_copy(arena, path, strlen(path)),
        .arena = arena,
        .status = status,
        .descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY),
    };
    if (input->descriptor < 0)
        return give_up(input, strerror(errno));
    input->capacity = FIRST_CAPACITY;
    input->buffer = arena_resize(arena, NULL, input->capacity + LINE_SLACK, 1);
    input->buffer[0] = '\0';
    return true;
}

void input_close(struct input *input)
{
    close(input->descriptor);
    arena_release(input->buffer);
}

/* What else people have tables in, by how such a file starts, and how to get text from it. */
static const char *other_format(const char *start, size_t length)
{
    static const char json[] =
        "this is JSON, not a table\nconvert it with 'mlr --ijson --ocsv cat'";
    static const char utf16[] =
        "this is UTF-16, not UTF-8\nconvert it with 'iconv -f UTF-16 -t UTF-8'";
    static const char *const formats[][2] = {
        {"\x1f\x8b", "this is compressed by gzip\nunpack it with 'gzip -dc'"},
        {"PK\3\4", "this is an xlsx workbook or a zip archive\nconvert it with 'xlsx2csv', or "
                   "unpack it with 'unzip -p'"},
        {"\xff\xfe", utf16},
        {"\xfe\xff", utf16}};
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (length >= strlen(formats[i][0]) && text_starts(start, formats[i][0]))
            return formats[i][1];
    size_t opening = strspn(start, "[{ \t\r\n");
    bool nested = memchr(start, '{', opening) ? start[opening] == '"' : text_starts(start, "[[");
    return nested ? json : NULL;
}

static bool check_bytes(struct input *input, const char *fresh, size_t count)
{
    const char *format = input->newline ? NULL : other_format(input->buffer, input->filled);
    if (format)
        return give_up(input, format);
    input->beyond_ascii = input->beyond_ascii || !bytes_are_ascii(fresh, count);
    return strlen(fresh) == count ||
           give_up(input, "this is not UTF-8 text\nconvert it with iconv, or save it as CSV");
}

/* Read more, keeping all from the offset `needed` on. */
static bool fill(struct input *input, size_t needed)
{
    if (!input->holding && needed > input->offset) {
        input->filled -= needed - input->offset;
        memmove(input->buffer, input->buffer + (needed - input->offset), input->filled);
        input->offset = needed;
    }
    if (input->filled == input->capacity) {
        if (input->capacity >> 20 >= MOST_MEGABYTES)
            return give_up(
                input, text_format(input->arena, "a line is longer than %d MB", MOST_MEGABYTES));
        input->capacity *= 2;
        input->buffer = arena_resize(input->arena, input->buffer, input->capacity + LINE_SLACK, 1);
    }
    char *fresh = input->buffer + input->filled;
    ssize_t count = read(input->descriptor, fresh, input->capacity - input->filled);
    if (count < 0)
        return give_up(input, strerror(errno));
    fresh[count] = '\0';
    input->filled += (size_t)count;
    input->exhausted = count == 0;
    return check_bytes(input, fresh, (size_t)count);
}

/* The first line ending shows whether lines end in a lone carriage return. */
static bool choose_newline(struct input *input)
{
    size_t at = 0;
    while (!input->exhausted && at + 2 >= input->filled) {
        if (!fill(input, 0))
            return false;
        at += strcspn(input->buffer + at, "\r\n");
    }
    input->newline = input->buffer[at] == '\r' && !strchr(input->buffer, '\n') ? '\r' : '\n';
    return true;
}

void input_refresh(const struct input *input, struct line *line)
{
    line->text = input->buffer + (line->start - input->offset);
    if (text_starts(line->text, "\xef\xbb\xbf"))
        line->text += 3;
}

bool input_extend(struct input *input, struct line *line)
{
    if (input->failed || (!input->newline && !choose_newline(input)))
        return false;
    const char *stop;
    for (size_t from = line->end;;) {
        stop = strchrnul(input->buffer + (from - input->offset), input->newline);
        if (*stop || input->exhausted)
            break;
        from = input->offset + input->filled;
        if (!fill(input, line->start))
            return false;
    }
    input_refresh(input, line);
    size_t end = input->offset + (size_t)(stop - input->buffer) + (*stop != '\0');
    if (end == line->end)
        return false;
    line->end = end;
    line->ended = *stop != '\0';
    line->last_number++;
    while (stop > line->text && stop[-1] == '\r')
        stop--;
    line->length = (size_t)(stop - line->text);
    return true;
}

bool input_next(struct input *input, struct line *line)
{
    line->start = line->end;
    line->number = line->last_number + 1;
    return input_extend(input, line);
}

size_t input_size(const struct input *input)
{
    struct stat file;
    return fstat(input->descriptor, &file) == 0 && S_ISREG(file.st_mode) ? (size_t)file.st_size : 0;
}
