#include "io/cursor.h"

#include "base/hash.h"
#include "io/cmdstan.h"
#include "io/number.h"
#include "io/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VARIABLE = N_ROLES, IGNORED };

const char *const role_names[N_ROLES] = {".chain", ".iteration", ".log_weight"};

static bool has_column(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->layout.names.count; i++)
        if (strcasecmp(run->layout.names.items[i], name) == 0)
            return true;
    return false;
}

static int role_of(const char *name, const struct run *run)
{
    static const struct {
        const char *name;
        int role;
        const char *beside; /* a plain word has its role only beside this column */
    } roles[] = {
        {".chain", ROLE_CHAIN, NULL},
        {".iteration", ROLE_ITERATION, NULL},
        {".draw", IGNORED, NULL},
        {"", IGNORED, NULL},
        {".log_weight", ROLE_LOG_WEIGHT, NULL},
        {"chain__", ROLE_CHAIN, NULL},
        {"iter__", ROLE_ITERATION, NULL},
        {"draw__", IGNORED, NULL},
        {"chain", ROLE_CHAIN, "draw"},
        {"draw", ROLE_ITERATION, "chain"},
        {"chain", ROLE_CHAIN, "iteration"},
        {"iteration", ROLE_ITERATION, "chain"},
        {"chain", ROLE_CHAIN, "iter"},
        {"iter", ROLE_ITERATION, "chain"},
    };
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (strcasecmp(name, roles[i].name) == 0 &&
            (!roles[i].beside || (run->origin == RUN_PLAIN && has_column(run, roles[i].beside))))
            return roles[i].role;
    return VARIABLE;
}

bool column_is_reserved(const char *name)
{
    return role_of(name, &(struct run){.origin = RUN_OURS}) != VARIABLE;
}

static bool choose_columns(struct cursor *cursor, const struct draws_options *options,
                           struct status *status)
{
    const struct run *run = &cursor->scanner.run;
    const struct strings *columns = &cursor->columns;
    struct index *seen = index_new(cursor->arena);
    cursor->slots = NEW(cursor->arena, ptrdiff_t, columns->count);
    cursor->sources = NEW(cursor->arena, ptrdiff_t, columns->count + N_ROLES);
    for (size_t j = 0; j < columns->count + N_ROLES; j++)
        cursor->sources[j] = -1;
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i];
        size_t count = index_count(seen);
        if (*name && index_add(seen, name, strlen(name)) != count)
            return FAIL(status, "%s: two columns are named '%s'", cursor->name, name);
        cursor->slots[i] = -1;
        if (role_of(name, run) == VARIABLE &&
            (!options->wanted || options->wanted(options->context, name))) {
            cursor->slots[i] = (ptrdiff_t)cursor->names.count;
            strings_add(cursor->arena, &cursor->names, name);
        }
    }
    for (size_t i = 0; i < columns->count; i++) {
        int role = role_of(columns->items[i], run);
        if (role < N_ROLES)
            cursor->slots[i] = (ptrdiff_t)cursor->names.count + role;
        if (cursor->slots[i] >= 0)
            cursor->sources[cursor->slots[i]] = (ptrdiff_t)i;
        cursor->weighted |= role == ROLE_LOG_WEIGHT;
    }
    cursor->values = NEW(cursor->arena, double, cursor->names.count + N_ROLES);
    cursor->roles = cursor->values + cursor->names.count;
    return true;
}

/* Whether runs of one model may differ in a key. The data are compared by their fingerprints. */
static bool is_run_specific(const char *key)
{
    static const char *const keys[] = {"seed",
                                       "key",
                                       "chain",
                                       "chains",
                                       "warmup",
                                       "thin",
                                       "data",
                                       "data-rows",
                                       "data-rules",
                                       "metric",
                                       "max-depth",
                                       "adapt-delta",
                                       "log_evidence",
                                       "log_evidence_se",
                                       "elbo",
                                       "pareto_k",
                                       "weights-ess",
                                       "tuning",
                                       "proposal",
                                       "ladder",
                                       "refine",
                                       "log-bound",
                                       "proposals",
                                       "particles",
                                       "simulations",
                                       "tolerance",
                                       "likelihood-evaluations",
                                       "sweeps",
                                       "modes",
                                       "moves",
                                       "attempts",
                                       "trouble"};
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (text_equal(key, keys[i]))
            return true;
    return text_starts(key, "embedded-") || strstr(key, "data-found") || strstr(key, "data-beside");
}

const char *cursor_differing_key(const struct header *a, const struct header *b)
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

static bool same_value(const struct header *a, const struct header *b, const char *key)
{
    const char *left = header_get(a, key), *right = header_get(b, key);
    return left && right ? text_equal(left, right) : left == right;
}

/* The chains of a planned run agree in their settings too, but for the last three of these if one
 * had to go on. `key` is any other that differs. */
static bool check_same_plan(const struct cursor *cursor, const char *key, struct status *status)
{
    static const char *const keys[] = {DRAWS_PLAN, "metric", "max-depth",
                                       "warmup",   "thin",   "adapt-delta"};
    const struct run *run = &cursor->scanner.run;
    if (!cursor->n_planned && !header_get(&run->header, DRAWS_PLAN))
        return true;
    bool went_on = header_get(&cursor->header, "attempts") || header_get(&run->header, "attempts");
    for (size_t i = 0; !key && i < LENGTH(keys) - (went_on ? 3 : 0); i++)
        key = same_value(&cursor->header, &run->header, keys[i]) ? NULL : keys[i];
    const char *chain = header_get(&run->header, "chain");
    return !key ||
           FAIL(status,
                "%s:%zu: chain %s is of another run than the first (their %s lines differ)\n"
                "make every chain by the same command, with one --seed",
                cursor->scanner.input.name, run->line, chain ? chain : "here", key);
}

/* Without a plan, only a gap among chains that were run apart shows, and it may be meant. */
static bool check_chains(const struct cursor *cursor, struct status *status)
{
    enum { NAMED = 20 };
    size_t last = cursor->n_planned;
    if (cursor->n_chains == 1 && (cursor->passes_on || !last))
        return true;
    bool apart = !last && header_get(&cursor->header, "chain");
    for (size_t k = 0; apart && k < cursor->n_chains; k++)
        last = MAX(last, cursor->chains[k].id);
    struct strings lost = {0};
    for (size_t id = 1; id <= last && lost.count <= NAMED; id++) {
        const char *name = text_format(cursor->arena, "%zu", id);
        uint64_t key = hash_text(0, name);
        if (index_find(cursor->chain_names, &key, sizeof key) < 0)
            strings_add(cursor->arena, &lost, lost.count < NAMED ? name : "...");
    }
    if (!lost.count)
        return true;
    const char *what = text_format(
        cursor->arena, "chain%s %s of %zu %s missing", lost.count > 1 ? "s" : "",
        strings_join(cursor->arena, &lost, ", ", lost.count), last, lost.count > 1 ? "are" : "is");
    if (!apart && !cursor->partial)
        return FAIL(status, "%s\nrun each again with its --chain, or give --partial", what);
    note(status, "%s", what);
    return true;
}

/* Only the first run that had any is repeated, and it then stands for them all. */
static void repeat_trouble(struct cursor *cursor, const struct status *status)
{
    struct strings lines = header_get_all(&cursor->scanner.run.header, "trouble");
    if (!lines.count || header_get(&cursor->header, "trouble"))
        return;
    note(status, "%s: these draws failed their check, so do not rely on what comes of them:\n%s",
         cursor->scanner.input.name, strings_join(cursor->arena, &lines, "\n", lines.count));
    for (size_t i = 0; cursor->n_runs && i < lines.count; i++)
        header_add(&cursor->header, "trouble", "%s", lines.items[i]);
}

static bool begin_run(struct cursor *cursor, struct status *status)
{
    const struct run *run = &cursor->scanner.run;
    cursor->n_passed = 0;
    cursor->n_earlier_chains = cursor->n_chains;
    repeat_trouble(cursor, status);
    if (!cursor->n_runs++) {
        scanner_keep_run(&cursor->scanner);
        cursor->name = cursor->scanner.input.name;
        cursor->columns = run->layout.names;
        header_append(&cursor->header, &run->header);
        const char *opened = cursor->paths.count ? cursor->paths.items[0] : NULL;
        path_find_data(&cursor->header,
                       path_of(cursor->arena, cursor->scanner.input.descriptor, opened));
        const char *plan = header_get(&run->header, DRAWS_PLAN);
        cursor->n_planned = plan ? strtoul(plan, NULL, 10) : 0;
        return true;
    }
    const char *key = cursor_differing_key(&cursor->header, &run->header);
    if (!check_same_plan(cursor, key, status))
        return false;
    if (!key && strings_equal(&cursor->columns, &run->layout.names))
        return true;
    return FAIL(status,
                "%s:%zu: these draws are of a different model or data set than those before (their "
                "%s%s differ)\nonly chains of one fit can be combined; "
                "'bdadraws --join' pairs independent fits",
                cursor->scanner.input.name, run->line, key ? key : "columns", key ? " lines" : "");
}

static bool end_run(struct cursor *cursor, struct status *status)
{
    const struct run *run = &cursor->scanner.run;
    cursor->altered |= run->altered;
    return run->n_leading == cursor->n_passed ||
           FAIL(status, "%s:%zu: %zu rows of warm-up were saved, but the settings promise %zu",
                cursor->scanner.input.name, run->line, run->n_leading, cursor->n_passed);
}

/* The scanner's next event, with one input following another. */
static enum scan_event advance(struct cursor *cursor, struct status *status)
{
    for (;;) {
        if (cursor->open) {
            enum scan_event event = scanner_next(&cursor->scanner, status);
            if (event != SCAN_DONE || cursor->n_opened >= cursor->paths.count)
                return event;
            scanner_close(&cursor->scanner);
        }
        const char *path = cursor->paths.count ? cursor->paths.items[cursor->n_opened++] : NULL;
        cursor->open = scanner_open(&cursor->scanner, cursor->arena, path, cursor->partial, status);
        if (!cursor->open)
            return SCAN_FAILED;
    }
}

bool cursor_open(struct cursor *cursor, struct arena *arena, const struct strings *paths,
                 const struct draws_options *options, struct status *status)
{
    struct draws_options chosen = options ? *options : (struct draws_options){0};
    *cursor = (struct cursor){.header = {.arena = arena},
                              .arena = arena,
                              .paths = *paths,
                              .partial = chosen.partial,
                              .passes_on = chosen.passes_on && paths->count < 2,
                              .chain_names = index_new(arena)};
    enum scan_event event = advance(cursor, status);
    if (event == SCAN_DONE)
        return FAIL(status, "the input: there are no draws");
    return event == SCAN_NAMES && begin_run(cursor, status) &&
           choose_columns(cursor, &chosen, status);
}

/* CmdStan's chains often all have the id 1, so theirs are told apart by the seed as well; and those
 * of one run with num_chains, which share both, by their first draws. */
static bool claim_chain(struct cursor *cursor, struct status *status)
{
    const struct scanner *scanner = &cursor->scanner;
    const char *seed = header_get(&scanner->run.settings, "seed");
    const char *id = header_get(&scanner->run.settings, "id");
    char name[80];
    if (seed && id)
        snprintf(name, sizeof name, "%.20s of seed %.20s", id, seed);
    else
        snprintf(name, sizeof name, "%.0f", cursor->roles[ROLE_CHAIN]);
    const char *together = header_get(&scanner->run.settings, "num_chains");
    uint64_t key = together && !text_equal(together, "1")
                       ? hash_bytes(0, scanner->line.text, scanner->line.length)
                       : 0;
    key = hash_text(key, name);
    cursor->chain = index_add(cursor->chain_names, &key, sizeof key);
    if (cursor->chain == cursor->n_chains)
        PUSH(cursor->arena, cursor->chains, cursor->n_chains)->id =
            (size_t)cursor->roles[ROLE_CHAIN];
    return cursor->chain >= cursor->n_earlier_chains ||
           FAIL(status,
                "%s:%zu: chain %s is repeated\ngive each run of bdasample its own --chain, or make "
                "more draws in one run",
                scanner->input.name, scanner->run.line, name);
}

/* Whether few cells are read or printed, if this row goes as the last one did. */
static bool wants_few(struct cursor *cursor, bool fresh)
{
    size_t n_cells = cursor->scanner.run.layout.names.count, n_printed = cursor->n_printed;
    if (fresh)
        cursor->n_read = 0;
    for (size_t i = 0; fresh && i < n_cells; i++)
        cursor->n_read += cursor->slots[i] >= 0;
    cursor->n_printed = 0;
    return 4 * (cursor->n_read + n_printed) < n_cells;
}

static bool read_row(struct cursor *cursor, struct status *status)
{
    struct scanner *scanner = &cursor->scanner;
    double *roles = cursor->roles, last_chain = roles[ROLE_CHAIN];
    size_t position = scanner->run.n_rows - cursor->n_passed;
    roles[ROLE_CHAIN] = (double)cursor->n_runs;
    roles[ROLE_ITERATION] = (double)position;
    scanner->sparse = wants_few(cursor, position == 1);
    if (!scanner_values(scanner, cursor->slots, cursor->values, status))
        return false;
    cursor->split = !scanner->bare;
    double chain = roles[ROLE_CHAIN];
    if (!(chain >= 0 && chain <= UINT32_MAX && isfinite(roles[ROLE_ITERATION])) ||
        chain != floor(chain))
        return FAIL(status, "%s:%zu: the chain and the iteration must be whole numbers",
                    scanner->input.name, scanner->line.number);
    if (!(roles[ROLE_LOG_WEIGHT] < INFINITY))
        return FAIL(status, "%s:%zu: .log_weight is missing or infinite", scanner->input.name,
                    scanner->line.number);
    if (cursor->n_rows++ == INT32_MAX)
        return FAIL(status, "%s: more than %d draws", scanner->input.name, INT32_MAX);
    if ((position == 1 || chain != last_chain) && !claim_chain(cursor, status))
        return false;
    cursor->chains[cursor->chain].n_rows++;
    return true;
}

static bool is_leading(const struct scanner *scanner)
{
    const struct run *run = &scanner->run;
    return run->origin == RUN_CMDSTAN && !scanner->warmup_marked &&
           run->n_rows <= cmdstan_leading_rows(&run->settings);
}

bool cursor_next(struct cursor *cursor, struct status *status)
{
    for (;;) {
        enum scan_event event = advance(cursor, status);
        if (event == SCAN_ROW && !is_leading(&cursor->scanner))
            return read_row(cursor, status);
        cursor->n_passed += event == SCAN_ROW;
        if (event == SCAN_DONE)
            cursor->finished = cursor->n_rows
                                   ? check_chains(cursor, status)
                                   : FAIL(status, "%s: there are no draws", cursor->name);
        if (event == SCAN_DONE || event == SCAN_FAILED ||
            (event == SCAN_NAMES && !begin_run(cursor, status)) ||
            (event == SCAN_END && !end_run(cursor, status)))
            return false;
    }
}

bool cursor_close(struct cursor *cursor)
{
    if (cursor->open)
        scanner_close(&cursor->scanner);
    cursor->open = false;
    return cursor->finished;
}

void cursor_ignore(struct cursor *cursor, size_t j)
{
    cursor->slots[cursor->sources[j]] = -1;
}

static void print_odd_cell(struct cell cell, bool decimal_comma, FILE *out)
{
    struct arena *scratch = arena_new();
    char *text = text_copy(scratch, cell.text, cell.length);
    double value;
    bool is_number = cell_number(cell, decimal_comma, &value) ||
                     number_scan_any(text, &value) == text + cell.length;
    char *comma = strchr(text, ',');
    if (is_number && comma)
        *comma = '.';
    fputs(is_number               ? text
          : cell_is_missing(cell) ? "NA"
                                  : cell_defuse(scratch, text, ',', out),
          out);
    arena_free(scratch);
}

void cursor_print(struct cursor *cursor, size_t j, FILE *out)
{
    struct scanner *scanner = &cursor->scanner;
    if (cursor->sources[j] < 0) {
        char text[NUMBER_SIZE];
        number_print_exact(text, cursor->values[j]);
        fputs_unlocked(text, out);
        return;
    }
    if (!cursor->split)
        cursor->split = record_split(&scanner->record, &scanner->line);
    struct cell cell = scanner->record.cells[cursor->sources[j]];
    const char *end = cell.text + cell.length;
    cursor->n_printed++;
    if (scanner->bare || number_scan_within(cell.text, end, &(double){0}) == end)
        fwrite_unlocked(cell.text, 1, cell.length, out);
    else
        print_odd_cell(cell, scanner->run.layout.decimal_comma, out);
}
