#include "io/header.h"

#include "io/number.h"
#include "io/record.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void add_entry(struct header *header, const char *key, size_t key_length, const char *value)
{
    *PUSH(header->arena, header->entries, header->count) =
        (struct header_entry){text_copy(header->arena, key, key_length), value};
}

void header_add(struct header *header, const char *key, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    char *value = NEW(header->arena, char, (size_t)vsnprintf(NULL, 0, format, arguments) + 1);
    vsprintf(value, format, again);
    va_end(again);
    va_end(arguments);
    add_entry(header, key, strlen(key), value);
}

void header_append(struct header *header, const struct header *other)
{
    for (size_t i = 0; i < other->count; i++)
        *PUSH(header->arena, header->entries, header->count) = other->entries[i];
}

void header_remove(struct header *header, const char *key)
{
    size_t kept = 0;
    for (size_t i = 0; i < header->count; i++)
        if (!text_equal(header->entries[i].key, key))
            header->entries[kept++] = header->entries[i];
    header->count = kept;
}

const char *header_get(const struct header *header, const char *key)
{
    for (size_t i = 0; i < header->count; i++)
        if (text_equal(header->entries[i].key, key))
            return header->entries[i].value;
    return NULL;
}

struct strings header_get_all(const struct header *header, const char *key)
{
    struct strings values = {0};
    for (size_t i = 0; i < header->count; i++)
        if (text_equal(header->entries[i].key, key))
            strings_add(header->arena, &values, header->entries[i].value);
    return values;
}

void header_add_labels(struct header *header, const char *key, const struct strings *labels)
{
    struct arena *scratch = arena_new();
    struct strings quoted = {0};
    for (size_t i = 0; i < labels->count; i++)
        strings_add(scratch, &quoted, cell_quote(scratch, labels->items[i], ','));
    add_entry(header, key, strlen(key), strings_join(header->arena, &quoted, ",", quoted.count));
    arena_free(scratch);
}

void header_add_numbers(struct header *header, const char *key, size_t count, const double *values)
{
    char *text = NEW(header->arena, char, count *NUMBER_SIZE + 1), *end = text;
    for (size_t i = 0; i < count; i++)
        end = number_print_exact(stpcpy(end, i ? "," : ""), values[i]);
    add_entry(header, key, strlen(key), text);
}

/* Copy one item of a list to out, without its quotes or padding, and return where it stops. */
static const char *copy_item(const char *text, char **out)
{
    char *end = *out, *solid_end = end;
    text += strspn(text, " \t");
    bool in_quotes = *text == '"';
    for (text += in_quotes; *text && (in_quotes || *text != ','); text++) {
        if (in_quotes && *text == '"' && text[1] != '"') {
            in_quotes = false;
            continue;
        }
        text += in_quotes && *text == '"';
        *end++ = *text;
        if (in_quotes || !isblank((unsigned char)*text))
            solid_end = end;
    }
    *solid_end = '\0';
    *out = solid_end + 1;
    return text;
}

struct strings header_parse_labels(struct arena *arena, const char *value)
{
    struct strings labels = {0};
    if (!value || !*value)
        return labels;
    char *out = NEW(arena, char, strlen(value) + 1);
    do {
        strings_add(arena, &labels, out);
        value = copy_item(value, &out);
    } while (*value++);
    return labels;
}

bool header_parse_numbers(struct arena *arena, const char *value, size_t *count, double **values)
{
    struct strings items = header_parse_labels(arena, value);
    *count = items.count;
    *values = NEW(arena, double, items.count);
    for (size_t i = 0; i < items.count; i++) {
        const char *end = number_scan_any(items.items[i], &(*values)[i]);
        if (!end || *end)
            return false;
    }
    return true;
}

bool header_get_numbers(const struct header *header, const char *key, size_t count, double *values,
                        struct status *status)
{
    const char *value = header_get(header, key);
    size_t found;
    double *parsed;
    if (!value || !header_parse_numbers(header->arena, value, &found, &parsed) || found != count)
        return FAIL(status, "the draws need a '%s' comment with %zu number%s\nfit the model again",
                    key, count, count == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++)
        values[i] = parsed[i];
    return true;
}

static void write_escaped(const char *text, FILE *out)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\\' || *c == '\n')
            fputs(*c == '\n' ? "\\n" : "\\\\", out);
        else if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
            fprintf(out, "\\xc2\\x%02x", *++c);
        else if (iscntrl(*c))
            fprintf(out, "\\x%02x", *c);
        else
            putc(*c, out);
    }
}

void header_write(const struct header *header, FILE *out)
{
    for (size_t i = 0; i < header->count; i++) {
        fprintf(out, "# %s: ", header->entries[i].key);
        write_escaped(header->entries[i].value, out);
        putc('\n', out);
    }
}

static char *unescape(struct arena *arena, const char *text)
{
    char *plain = NEW(arena, char, strlen(text) + 1);
    for (char *out = plain; *text; out++) {
        *out = *text++;
        if (*out != '\\')
            continue;
        if (*text == 'n' || *text == '\\') {
            *out = *text++ == 'n' ? '\n' : '\\';
        } else if (*text == 'x' && isxdigit((unsigned char)text[1]) &&
                   isxdigit((unsigned char)text[2])) {
            *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 3;
        }
    }
    return plain;
}

bool header_read_line(struct header *header, const char *line)
{
    if (!text_starts(line, "# "))
        return false;
    const char *key = line + 2, *end = key;
    while (isalnum((unsigned char)*end) || (*end && strchr("-_.", *end)))
        end++;
    if (end == key || *end != ':')
        return false;
    add_entry(header, key, (size_t)(end - key), unescape(header->arena, end + 1 + (end[1] == ' ')));
    return true;
}
