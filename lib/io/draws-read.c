/* Gathering runs into one set of draws. */
#include "base/hash.h"
#include "io/draws-scan.h"
#include "io/draws.h"
#include "io/pile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The columns of the pile that follow the variables. */
enum role { LOG_WEIGHT, CHAIN, ITERATION, N_ROLES, VARIABLE, IGNORED };

struct reader {
    struct arena *arena, *scratch;
    struct draws_options options;
    struct draws *draws;
    struct run first;
    size_t n_runs, first_row; /* of the current run */
    bool weighted, altered;
    ptrdiff_t *slots;
    double *row;
    struct pile pile;
    struct index *chains; /* what identifies each chain of the earlier runs */
};

static enum role role_of(const char *name, const struct run *run)
{
    static const struct {
        const char *name;
        enum role role;
        const char *beside; /* a plain word has its role only beside this column */
    } roles[] = {
        {".chain", CHAIN, NULL},           {".iteration", ITERATION, NULL},
        {".draw", IGNORED, NULL},          {"", IGNORED, NULL},
        {".log_weight", LOG_WEIGHT, NULL}, {"chain__", CHAIN, NULL},
        {"iter__", ITERATION, NULL},       {"draw__", IGNORED, NULL},
        {"chain", CHAIN, "draw"},          {"draw", ITERATION, "chain"},
        {"chain", CHAIN, "iteration"},     {"iteration", ITERATION, "chain"},
    };
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (strcasecmp(name, roles[i].name) == 0 &&
            (!roles[i].beside ||
             (run->origin == RUN_PLAIN && strings_find(&run->layout.names, roles[i].beside) >= 0)))
            return roles[i].role;
    return VARIABLE;
}

static bool choose_columns(struct reader *reader, const struct scanner *scanner,
                           struct status *status)
{
    const struct strings *names = &scanner->run.layout.names;
    struct strings *held = &reader->draws->names;
    struct index *seen = index_new(reader->scratch);
    reader->slots = NEW(reader->scratch, ptrdiff_t, names->count);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        size_t count = index_count(seen);
        if (*name && index_add(seen, name, strlen(name)) != count)
            return FAIL(status, "%s: two columns are named '%s'", scanner->input.name, name);
        reader->slots[i] = -1;
        if (role_of(name, &scanner->run) == VARIABLE &&
            (!reader->options.wanted || reader->options.wanted(reader->options.context, name))) {
            reader->slots[i] = (ptrdiff_t)held->count;
            strings_add(reader->arena, held, text_copy(reader->arena, name, strlen(name)));
        }
    }
    for (size_t i = 0; i < names->count; i++) {
        enum role role = role_of(names->items[i], &scanner->run);
        if (role < N_ROLES) {
            reader->slots[i] = (ptrdiff_t)(held->count + role);
            reader->weighted |= role == LOG_WEIGHT;
        }
    }
    reader->pile = (struct pile){.arena = reader->arena, .n_columns = held->count + N_ROLES};
    reader->row = NEW(reader->scratch, double, reader->pile.n_columns);
    return true;
}

/* Whether runs of one model may differ in a key. The data are compared by their fingerprints. */
static bool is_run_specific(const char *key)
{
    static const char *const keys[] = {
        "seed",   "key",       "chain",       "chains",       "warmup", "thin",    "data",
        "metric", "max-depth", "adapt-delta", "log_evidence", "elbo",   "pareto_k"};
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (text_equal(key, keys[i]))
            return true;
    return text_starts(key, "embedded-");
}

/* The key of the first entry in which two headers describe different models, or NULL. */
static const char *differing_key(const struct header *a, const struct header *b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a->count && is_run_specific(a->entries[i].key))
            i++;
        while (j < b->count && is_run_specific(b->entries[j].key))
            j++;
        if (i == a->count || j == b->count)
            return i < a->count ? a->entries[i].key : j < b->count ? b->entries[j].key : NULL;
        struct header_entry left = a->entries[i], right = b->entries[j];
        if (!text_equal(left.key, right.key) || !text_equal(left.value, right.value))
            return header_get(a, right.key) ? left.key : right.key;
    }
}

static bool same_names(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

static bool begin_run(struct reader *reader, const struct scanner *scanner, struct status *status)
{
    const struct run *run = &scanner->run;
    reader->first_row = reader->pile.n_rows;
    if (!reader->n_runs++) {
        reader->first = *run;
        reader->draws->name = text_format(reader->arena, "%s", scanner->input.name);
        return choose_columns(reader, scanner, status);
    }
    const char *key = differing_key(&reader->first.header, &run->header);
    if (!key && same_names(&reader->first.layout.names, &run->layout.names))
        return true;
    return FAIL(status,
                "%s:%zu: these draws are of a different model or data set than those before (their "
                "%s%s differ)\nonly chains of one fit can be combined",
                scanner->input.name, run->line, key ? key : "columns", key ? " lines" : "");
}

static bool add_row(struct reader *reader, struct scanner *scanner, size_t file_size,
                    struct status *status)
{
    double *extra = reader->row + reader->draws->names.count;
    extra[CHAIN] = (double)reader->n_runs;
    extra[ITERATION] = (double)scanner->run.n_rows;
    if (!scanner_values(scanner, reader->slots, reader->row, status))
        return false;
    const struct line *line = &scanner->line;
    if (!(extra[CHAIN] >= 0 && extra[CHAIN] <= UINT32_MAX && isfinite(extra[ITERATION])) ||
        extra[CHAIN] != floor(extra[CHAIN]))
        return FAIL(status, "%s:%zu: the chain and the iteration must be whole numbers",
                    scanner->input.name, line->number);
    if (!(extra[LOG_WEIGHT] < INFINITY))
        return FAIL(status, "%s:%zu: .log_weight is missing or infinite", scanner->input.name,
                    line->number);
    if (reader->pile.n_rows == INT32_MAX)
        return FAIL(status, "%s: more than %d draws", scanner->input.name, INT32_MAX);
    size_t bytes_left = file_size - MIN(file_size, line->end);
    pile_add(&reader->pile, reader->row, bytes_left / (line->end - line->start));
    return true;
}

static double *role_column(const struct reader *reader, enum role role)
{
    return pile_column(&reader->pile, reader->draws->names.count + role);
}

/* CmdStan's chains often all have the id 1, so theirs are told apart by the seed as well. */
static bool claim_chains(struct reader *reader, const struct scanner *scanner,
                         struct status *status)
{
    const char *seed = header_get(&scanner->run.settings, "seed");
    const char *id = header_get(&scanner->run.settings, "id");
    size_t n_earlier = index_count(reader->chains);
    for (size_t row = reader->first_row; row < reader->pile.n_rows; row++) {
        const double *chain = role_column(reader, CHAIN) + row;
        if (row > reader->first_row && chain[0] == chain[-1])
            continue;
        char name[80];
        int length = seed && id ? snprintf(name, sizeof name, "%.20s of seed %.20s", id, seed)
                                : snprintf(name, sizeof name, "%.0f", *chain);
        if (index_add(reader->chains, name, (size_t)length) < n_earlier)
            return FAIL(
                status,
                "%s:%zu: chain %s is repeated\ngive each run its own chain, as with --chain",
                scanner->input.name, scanner->run.line, name);
    }
    return true;
}

static bool end_run(struct reader *reader, const struct scanner *scanner, struct status *status)
{
    if (reader->n_runs == 1)
        reader->first.header = scanner->run.header;
    reader->altered |= scanner->run.altered;
    pile_remove(&reader->pile, reader->first_row, scanner->run.n_leading);
    return claim_chains(reader, scanner, status);
}

static bool read_run(struct reader *reader, struct scanner *scanner, struct status *status)
{
    if (!begin_run(reader, scanner, status))
        return false;
    size_t file_size = input_size(&scanner->input);
    enum scan_event event;
    while ((event = scanner_next(scanner, status)) == SCAN_ROW)
        if (!add_row(reader, scanner, file_size, status))
            return false;
    return event == SCAN_END && end_run(reader, scanner, status);
}

static bool read_input(struct reader *reader, const char *path, struct status *status)
{
    struct scanner scanner;
    if (!scanner_open(&scanner, reader->scratch, path, reader->options.partial, status))
        return false;
    bool fine = true;
    for (enum scan_event event; fine && (event = scanner_next(&scanner, status)) != SCAN_DONE;)
        fine = event == SCAN_NAMES && read_run(reader, &scanner, status);
    scanner_close(&scanner);
    return fine;
}

static int compare_rows(const void *left, const void *right, void *reader)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const double *key = role_column(reader, CHAIN);
    if (key[a] == key[b])
        key = role_column(reader, ITERATION);
    return (key[a] > key[b]) - (key[a] < key[b]);
}

static void order_rows(struct reader *reader)
{
    size_t n_rows = reader->pile.n_rows, row = 1;
    while (row < n_rows && compare_rows(&(size_t){row - 1}, &row, reader) <= 0)
        row++;
    if (row == n_rows)
        return;
    size_t *order = NEW(reader->scratch, size_t, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        order[i] = i;
    qsort_r(order, n_rows, sizeof *order, compare_rows, reader);
    pile_permute(&reader->pile, order);
}

static bool find_chains(struct reader *reader, struct status *status)
{
    struct draws *draws = reader->draws;
    const double *chain = role_column(reader, CHAIN), *iteration = role_column(reader, ITERATION);
    for (size_t start = 0, end; start < draws->n_draws; start = end) {
        for (end = start + 1; end < draws->n_draws && chain[end] == chain[start]; end++)
            if (iteration[end] == iteration[end - 1])
                return FAIL(status,
                            "%s: iteration %.0f of chain %.0f is repeated\n"
                            "give each chain its own number in a .chain column",
                            draws->name, iteration[end], chain[end]);
        *PUSH(reader->arena, draws->chains, draws->n_chains) =
            (struct draws_chain){(size_t)chain[start], start, end - start};
        draws->ragged |= end - start != draws->chains[0].length;
    }
    return true;
}

static void describe(struct reader *reader)
{
    struct header *header = &reader->draws->header;
    const struct header *first = &reader->first.header;
    for (size_t i = 0; i < first->count; i++)
        header_add(header, first->entries[i].key, "%s", first->entries[i].value);
    if (reader->n_runs > 1 && reader->first.origin == RUN_OURS) {
        header_remove(header, "chain");
        header_remove(header, "chains");
        header_add(header, "chains", "%zu", reader->draws->n_chains);
    }
    if (reader->altered) {
        header_remove(header, "target");
        header_add(header, "target", "altered");
    }
}

static bool finish(struct reader *reader, struct status *status)
{
    struct draws *draws = reader->draws;
    draws->n_draws = reader->pile.n_rows;
    if (!draws->n_draws)
        return FAIL(status, "%s: there are no draws", draws->name);
    pile_pack(&reader->pile);
    order_rows(reader);
    draws->values = reader->pile.values;
    if (!find_chains(reader, status))
        return false;
    describe(reader);
    if (!reader->weighted)
        return true;
    draws->log_weights = role_column(reader, LOG_WEIGHT);
    for (size_t row = 0; row < draws->n_draws; row++)
        if (draws->log_weights[row] > -INFINITY)
            return true;
    return FAIL(status, "%s: every draw has a weight of zero", draws->name);
}

bool draws_read(struct arena *arena, const struct strings *paths,
                const struct draws_options *options, struct draws *draws, struct status *status)
{
    *draws = (struct draws){.name = "the input", .header = {.arena = arena}};
    struct reader reader = {.arena = arena, .scratch = arena_new(), .draws = draws};
    reader.chains = index_new(reader.scratch);
    if (options)
        reader.options = *options;
    bool fine = paths->count || read_input(&reader, NULL, status);
    for (size_t i = 0; fine && i < paths->count; i++)
        fine = read_input(&reader, paths->items[i], status);
    fine = fine && finish(&reader, status);
    arena_free(reader.scratch);
    return fine;
}

const double *draws_find(const struct draws *draws, const char *name)
{
    ptrdiff_t column = strings_find(&draws->names, name);
    return column < 0 ? NULL : draws->values + (size_t)column * draws->n_draws;
}

size_t draws_stem_length(const char *name)
{
    size_t length = strlen(name), stem = strcspn(name, "[");
    bool interaction = strstr(name, "]:");
    return stem && stem < length && name[length - 1] == ']' && !interaction ? stem : length;
}

bool draws_is_hidden(const char *name)
{
    size_t stem = strcspn(name, "[");
    return stem >= 2 && text_starts(name + stem - 2, "__") && !text_equal(name, "lp__");
}
