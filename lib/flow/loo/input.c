/* From operands to fits. */
#include "flow/loo/job.h"
#include "io/cursor.h"
#include "post/psis.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* What the top of a file says. A file that is not one chain of a larger fit has no `chain`. */
struct part {
    struct header header;
    const char *chain;
};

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
        const char *data = header_get(&run->settings, "file");
        part.chain = run->origin == RUN_CMDSTAN ? header_get(&run->settings, "id")
                                                : header_get(&run->header, "chain");
        header_append(&part.header, &run->header);
        if (data)
            header_add(&part.header, "cmdstan-data", "%s", data);
    }
    scanner_close(&scanner);
    return part;
}

bool loo_inputs_find(struct tool *tool, struct loo_inputs *inputs)
{
    struct arena *arena = tool->arena;
    struct strings chains = {0};
    struct part first = {0};
    size_t n_piped = 0;
    *inputs = (struct loo_inputs){.count = !tool->operands.count,
                                  .paths = NEW(arena, struct strings, tool->operands.count + 1)};
    for (size_t i = 0; i < tool->operands.count; i++) {
        const char *path = tool->operands.items[i];
        struct part part = tool->operands.count > 1 ? peek(arena, path) : first;
        if (!first.chain || !part.chain || strings_find(&chains, part.chain) >= 0 ||
            cursor_differing_key(&first.header, &part.header)) {
            first = part;
            chains = (struct strings){0};
            inputs->count++;
        }
        strings_add(arena, &chains, part.chain);
        strings_add(arena, &inputs->paths[inputs->count - 1], path);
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

bool loo_open(struct tool *tool, struct arena *arena, const struct strings *paths,
              struct replay *replay, struct pointwise *result)
{
    struct status *status = &tool->status;
    const struct draws *draws = &replay->draws;
    if (!replay_read(replay, tool, arena, paths))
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
    if (!recall_open(&replay->recall, arena, draws, SAMPLED_POSTERIOR | SAMPLED_APPROXIMATION,
                     status) ||
        !replay_use(replay, recall_model(&replay->recall, PURPOSE_SCORE, status), status) ||
        !replay_has_response(replay, status))
        return false;
    result->fingerprint = replay->model->observations.fingerprint;
    result->measure = replay->model->observations.discrete ? MEASURE_MASS : MEASURE_DENSITY;
    return true;
}
