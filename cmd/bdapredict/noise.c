/* The random numbers of a prediction, as far as they concern a later join. */
#include "bdapredict/predict.h"

#include "base/hash.h"
#include "model/request.h"

static const char *name_rows(const struct fitted_draws *fitted)
{
    const char *fingerprint = header_get(&fitted->model->description, "data-fingerprint");
    return fingerprint ? fingerprint : "";
}

void predict_set_noise(struct fitted_draws *fitted, bool new_rows)
{
    enum groups groups = fitted->stored_fit.groups;
    fitted->noise = new_rows ? hash_text(0, name_rows(fitted)) : 0;
    if (groups != GROUPS_KEEP)
        fitted->noise = hash_integer(fitted->noise, groups);
}

/* Whether new rows lie on one path, of a series or a process, that is drawn for them together. */
static bool draws_path(const struct fitted_draws *fitted)
{
    struct model_request request = {0};
    bool found = fitted->model->observations.dependent;
    stored_fit_request(&fitted->stored_fit, &request, &(struct status){.quiet = true});
    for (size_t i = 0; i < request.statements.count; i++) {
        const struct node *terms = request.statements.items[i].right;
        found |= terms && (node_find_call(terms, "ar") || node_find_call(terms, "rw"));
    }
    return found;
}

void predict_record_noise(const struct fitted_draws *fitted, bool new_rows, struct header *header)
{
    struct strings steps = header_get_all(header, "step");
    uint64_t name = hash_text(fitted->noise, strings_join(header->arena, &steps, "\n", SIZE_MAX));
    header_add(header, "noise", "%016jx", (uintmax_t)name);
    if (new_rows && draws_path(fitted))
        header_add(header, "path", "%s", name_rows(fitted));
}
