/* From operands to fits. */
#include "bdaloo/job.h"
#include "cli/fitted-draws.h"
#include "io/cursor.h"
#include "stats/psis.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* What the top of a file says. A file that is not one chain of a larger fit has no `chain`. */
struct part {
    struct header header; /* alike in all the chains of a fit */
    const char *chain;
    size_t n_chains; /* of the fit, or 0 if that is not known */
};

/* All the files of a run with num_chains have the same settings, id included, and are told apart by
 * their first rows. Otherwise the second `file` is each chain's own output. */
static void peek_cmdstan(struct arena *arena, struct scanner *scanner, struct part *part)
{
    const struct header *settings = &scanner->run.settings;
    const char *count = header_get(settings, "num_chains");
    size_t n_chains = count ? strtoul(count, NULL, 10) : 1;
    const char *data = header_get(settings, "file");
    header_add(&part->header, "cmdstan-data", "%s", data ? data : "");
    part->chain = header_get(settings, "id");
    if (n_chains < 2 || scanner_next(scanner, &(struct status){.quiet = true}) != SCAN_ROW)
        return;
    struct strings files = header_get_all(settings, "file");
    header_add_labels(&part->header, "cmdstan-files", &files);
    const char *seed = header_get(settings, "seed");
    header_add(&part->header, "cmdstan-seed", "%s", seed ? seed : "");
    part->chain = text_copy(arena, scanner->line.text, scanner->line.length);
    part->n_chains = n_chains;
}

/* Only a regular file can be read twice. One that cannot be read will be reported then. */
static struct part peek(struct arena *arena, const char *path)
{
    struct part part = {.header.arena = arena};
    struct status ignored = {.quiet = true};
    struct scanner scanner;
    struct stat file;
    if (text_equal(path, "-") || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        !scanner_open(&scanner, arena, path, true, &ignored))
        return part;
    if (scanner_next(&scanner, &ignored) == SCAN_NAMES) {
        const struct run *run = &scanner.run;
        scanner_keep_run(&scanner);
        part.chain = header_get(&run->header, "chain");
        header_append(&part.header, &run->header);
        header_add_labels(&part.header, "columns", &run->layout.names);
        if (run->origin == RUN_CMDSTAN)
            peek_cmdstan(arena, &scanner, &part);
    }
    scanner_close(&scanner);
    return part;
}

/* The files that have been taken for one fit. */
struct gathering {
    struct part first;
    struct strings chains;
};

static bool belongs(const struct gathering *fit, const struct part *part)
{
    return fit->first.chain && part->chain && fit->chains.count != fit->first.n_chains &&
           strings_find(&fit->chains, part->chain) < 0 &&
           !cursor_differing_key(&fit->first.header, &part->header);
}

bool loo_inputs_find(struct tool *tool, struct loo_inputs *inputs)
{
    struct arena *arena = tool->arena;
    size_t n_files = tool->operands.count, n_piped = 0;
    struct gathering *fits = NEW(arena, struct gathering, n_files);
    *inputs = (struct loo_inputs){!n_files, NEW(arena, struct strings, n_files + 1)};
    for (size_t i = 0; i < n_files; i++) {
        const char *path = tool->operands.items[i];
        struct part part = n_files > 1 ? peek(arena, path) : (struct part){0};
        size_t k = inputs->count; /* the latest fit that it belongs to, from 1 */
        while (k && !belongs(&fits[k - 1], &part))
            k--;
        if (!k) {
            k = ++inputs->count;
            fits[k - 1].first = part;
        }
        strings_add(arena, &fits[k - 1].chains, part.chain);
        strings_add(arena, &inputs->paths[k - 1], path);
        n_piped += text_equal(path, "-");
    }
    return n_piped < 2 || MISUSE(&tool->status, "standard input can hold only one of the fits");
}

const char *loo_column_label(struct arena *arena, const char *name)
{
    static const char stem[] = "log_lik[";
    size_t length = strlen(name);
    return text_starts(name, stem) && name[length - 1] == ']'
               ? text_copy(arena, name + strlen(stem), length - strlen(stem) - 1)
               : NULL;
}

static bool has_columns(struct arena *arena, const struct draws *draws)
{
    for (size_t j = 0; j < draws->names.count; j++)
        if (loo_column_label(arena, draws->names.items[j]))
            return true;
    return false;
}

static bool describe_columns(const struct draws *draws, struct pointwise *result,
                             struct status *status)
{
    const char *target = header_get(&draws->header, "target");
    const char *likelihood = header_get(&draws->header, "likelihood");
    const char *fingerprint = header_get(&draws->header, "response-fingerprint");
    if (target && !text_equal(target, "posterior") && !text_equal(target, "approximation"))
        return FAIL(status, "%s: the target of these draws is '%s'\nthis needs the posterior",
                    draws->name, target);
    if (header_get(&draws->header, "new-data-fingerprint"))
        return FAIL(status,
                    "%s: these rows were not in the fit, so they cannot be left out\n"
                    "score them with bdascore",
                    draws->name);
    if (header_get(&draws->header, "groups"))
        return FAIL(status,
                    "%s: these are not the likelihoods of the fit\npredict without --groups",
                    draws->name);
    if (likelihood)
        result->measure = text_starts(likelihood, "mass") ? MEASURE_MASS : MEASURE_DENSITY;
    result->fingerprint = fingerprint ? strtoull(fingerprint, NULL, 16) : 0;
    return true;
}

bool loo_open(struct tool *tool, struct arena *arena, const struct strings *paths, bool reweighted,
              struct fitted_draws *fitted, struct pointwise *result)
{
    struct status *status = &tool->status;
    const struct draws *draws = &fitted->draws;
    if (!fitted_draws_read(fitted, tool, arena, paths))
        return false;
    *result = (struct pointwise){.name = text_format(tool->arena, "%s", draws->name),
                                 .criterion = "loo",
                                 .unit = "row",
                                 .k_threshold = psis_threshold(draws->n_draws),
                                 .extra.arena = tool->arena};
    if (has_columns(arena, draws))
        return describe_columns(draws, result, status);
    if (header_get(&draws->header, "prediction") || !header_get(&draws->header, "model"))
        return FAIL(status,
                    "%s: these draws have neither log_lik[...] columns nor a model's parameters\n"
                    "use the stream of a fit, or add a column of log likelihoods for each row",
                    draws->name);
    if (!stored_fit_open(&fitted->stored_fit, arena, draws,
                         SAMPLED_POSTERIOR | SAMPLED_APPROXIMATION, status) ||
        !fitted_draws_use(fitted,
                          reweighted ? stored_fit_left_out(&fitted->stored_fit, status)
                                     : stored_fit_model(&fitted->stored_fit, status),
                          status) ||
        !fitted_draws_has_response(fitted, status))
        return false;
    result->fingerprint = fitted->model->observations.fingerprint;
    result->measure = fitted->model->observations.discrete ? MEASURE_MASS : MEASURE_DENSITY;
    return true;
}
