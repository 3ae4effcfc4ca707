/* A shard is comments alone, so that the header's escapes serve its messages. Its last line holds a
 * checksum of the others. */
#include "io/shard.h"

#include "base/hash.h"
#include "io/header.h"
#include "io/input.h"
#include "io/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FIRST_LINE "# bda-shard "

enum { NAMED = 20 };

/* One part of one shard, as it was read. */
struct piece {
    const char *where;
    size_t own, count, part;
    const char *run;
    struct header lines; /* after the first */
};

/* Read a whole number from 1 to MOST_SHARDS, and then this text. NULL if they are not there. */
static const char *scan_count(const char *text, size_t *count, const char *then)
{
    double value;
    const char *end = text ? number_scan(text, &value) : NULL;
    if (!end || !(value >= 1 && value <= MOST_SHARDS) || value != floor(value) ||
        !text_starts(end, then))
        return NULL;
    *count = (size_t)value;
    return end + strlen(then);
}

bool shards_parse(struct shards *shards, const char *text, struct status *status)
{
    const char *end = scan_count(scan_count(text, &shards->own, "/"), &shards->count, "");
    return (end && !*end && shards->own <= shards->count) ||
           MISUSE(status, "'%s' is not K/N, with K from 1 to N and N at most %d", text,
                  MOST_SHARDS);
}

bool shards_are_used(const struct shards *shards)
{
    return shards->own || shards->paths.count;
}

static const char *run_name(const struct shards *shards, uint64_t key)
{
    key = hash_integer(hash_text(key, BDA_VERSION), shards->n_parts);
    return text_format(shards->arena, "%016" PRIx64, key);
}

static const char *checksum(const struct header *lines, size_t count, size_t own)
{
    uint64_t hash = own;
    for (size_t i = 0; i < count; i++)
        hash = hash_text(hash_text(hash, lines->entries[i].key), lines->entries[i].value);
    return text_format(lines->arena, "%016" PRIx64, hash);
}

void shard_begin(struct shards *shards, uint64_t key)
{
    fprintf(shards->out, FIRST_LINE "%zu/%zu part %zu run %s\n", shards->own, shards->count,
            ++shards->part, run_name(shards, key));
    fflush(shards->out);
}

void shard_end(const struct shards *shards, size_t n_tasks, const struct task_result *results)
{
    struct header lines = {.arena = arena_new()};
    for (size_t task = shards->own - 1; task < n_tasks; task += shards->count) {
        const struct task_result *result = &results[task];
        if (result->trouble)
            header_add(&lines, "trouble", "%s", result->trouble);
        if (result->failure)
            header_add(&lines, "failure", "%s", result->failure);
        else
            header_add_numbers(&lines, "values", result->n_values, result->values);
    }
    header_add(&lines, "end", "%s", checksum(&lines, lines.count, shards->own));
    header_write(&lines, shards->out);
    arena_free(lines.arena);
}

/* A first line may follow part of a line, where cat has joined it to a shard that was cut short. */
static bool begin_piece(struct shards *shards, const char *text, const char *name, size_t number)
{
    struct piece piece = {.lines.arena = shards->arena};
    const char *start = NULL;
    for (const char *next = text; (next = strstr(next, FIRST_LINE)); next++)
        start = next + strlen(FIRST_LINE);
    const char *run =
        scan_count(scan_count(scan_count(start, &piece.own, "/"), &piece.count, " part "),
                   &piece.part, " run ");
    if (!run || piece.own > piece.count)
        return false;
    piece.where = text_format(shards->arena, "%s:%zu", name, number);
    piece.run = text_format(shards->arena, "%s", run);
    *PUSH(shards->arena, shards->pieces, shards->n_pieces) = piece;
    return true;
}

/* Other lines, such as a batch system's notice that it has killed the job, are passed over. */
static bool read_pieces(struct shards *shards, const char *path, struct status *status)
{
    struct input input;
    struct line line = {0};
    size_t n_before = shards->n_pieces;
    if (!input_open(&input, shards->arena, path, status))
        return false;
    while (input_next(&input, &line)) {
        char *text = COPY(shards->arena, char, line.text, line.length + 1);
        text[line.length] = '\0';
        if (!begin_piece(shards, text, input.name, line.number) && shards->n_pieces > n_before) {
            struct header *lines = &shards->pieces[shards->n_pieces - 1].lines;
            if (!lines->count || !text_equal(lines->entries[lines->count - 1].key, "end"))
                header_read_line(lines, text);
        }
        arena_release(text);
    }
    input_close(&input);
    return !input.failed;
}

bool shards_open(struct shards *shards, struct arena *arena, FILE *out, size_t n_parts,
                 struct status *status)
{
    shards->arena = arena;
    shards->out = out;
    shards->n_parts = n_parts;
    for (size_t i = 0; i < shards->paths.count; i++)
        if (!read_pieces(shards, shards->paths.items[i], status))
            return false;
    return !shards->paths.count || shards->n_pieces ||
           FAIL(status, "there are no shards to merge\nmake them with --shard K/N");
}

static bool parse_values(const char *text, struct task_result *result)
{
    for (size_t i = 0; text && i < result->n_values; i++)
        text = i && *text++ != ',' ? NULL : number_scan_any(text, &result->values[i]);
    return text && !*text;
}

/* False unless it is whole. */
static bool unpack(struct arena *arena, const struct piece *piece, size_t n_tasks,
                   struct task_result *results)
{
    const struct header *lines = &piece->lines;
    const char *sum = header_get(lines, "end");
    if (!sum || !text_equal(sum, checksum(lines, lines->count - 1, piece->own)))
        return false;
    const struct header_entry *line = lines->entries;
    for (size_t task = piece->own - 1; task < n_tasks; task += piece->count, line++) {
        if (text_equal(line->key, "trouble"))
            results[task].trouble = text_format(arena, "%s", line++->value);
        if (text_equal(line->key, "failure"))
            results[task].failure = text_format(arena, "%s", line->value);
        else if (!text_equal(line->key, "values") || !parse_values(line->value, &results[task]))
            return false;
    }
    return text_equal(line->key, "end");
}

/* What has become of each shard of one part. */
struct roll {
    struct arena *arena;
    size_t count;
    const char **whole, **broken; /* where each was found so; or NULL */
    struct strings faults;
};

static void add_fault(struct roll *roll, const struct piece *piece, const char *fault)
{
    strings_add(roll->arena, &roll->faults,
                text_format(roll->arena, "%s: shard %zu/%zu %s", piece->where, piece->own,
                            piece->count, fault));
}

/* A shard that was cut short does no harm if its rerun is there too. */
static bool call_roll(struct roll *roll, struct status *status)
{
    struct arena *arena = roll->arena;
    struct strings lacking = {0};
    bool intruders = roll->faults.count;
    for (size_t k = 1; k <= roll->count; k++) {
        if (roll->whole[k])
            continue;
        strings_add(arena, &lacking, text_format(arena, "--shard %zu/%zu", k, roll->count));
        if (roll->broken[k])
            add_fault(roll, &(struct piece){roll->broken[k], k, .count = roll->count},
                      "was cut short or damaged");
        else
            strings_add(arena, &roll->faults,
                        text_format(arena, "shard %zu/%zu is missing", k, roll->count));
    }
    if (!roll->faults.count)
        return true;
    return FAIL(status, "%s%s%s%s", strings_join(arena, &roll->faults, "\n", NAMED),
                intruders ? "\nmerge each shard once, with the options, seed, input and version "
                            "that made it"
                          : "",
                lacking.count ? "\nrun again with " : "",
                strings_join(arena, &lacking, ", ", NAMED));
}

bool shards_merge(struct arena *arena, struct shards *shards, uint64_t key, size_t n_tasks,
                  struct task_result *results, struct status *status)
{
    const char *run = run_name(shards, key);
    struct roll roll = {.arena = shards->arena};
    const struct piece *end = shards->pieces + shards->n_pieces;
    shards->part++;
    for (const struct piece *piece = shards->pieces; piece < end; piece++) {
        if (piece->part != shards->part)
            continue;
        if (!text_equal(piece->run, run)) {
            add_fault(&roll, piece, "is of another run");
            continue;
        }
        if (!roll.count) {
            roll.count = piece->count;
            roll.whole = NEW(roll.arena, const char *, roll.count + 1);
            roll.broken = NEW(roll.arena, const char *, roll.count + 1);
        }
        if (piece->count != roll.count)
            add_fault(&roll, piece, text_format(roll.arena, "is not one of %zu", roll.count));
        else if (!unpack(arena, piece, n_tasks, results))
            roll.broken[piece->own] = piece->where;
        else if (roll.whole[piece->own])
            add_fault(&roll, piece,
                      text_format(roll.arena, "repeats the one at %s", roll.whole[piece->own]));
        else
            roll.whole[piece->own] = piece->where;
    }
    if (!roll.count && !roll.faults.count)
        return FAIL(status, "every shard was cut short\nrun them again");
    return call_roll(&roll, status);
}
