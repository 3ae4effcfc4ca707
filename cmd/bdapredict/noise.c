/* The random numbers of a prediction, as far as they concern a later join. */
#include "bdapredict/predict.h"

#include "base/hash.h"
#include "model/request.h"

static const char *name_rows(const struct replay *replay)
{
    const char *fingerprint = header_get(&replay->model->description, "data-fingerprint");
    return fingerprint ? fingerprint : "";
}

void predict_set_noise(struct replay *replay, bool new_rows)
{
    enum groups groups = replay->recall.groups;
    replay->noise = new_rows ? hash_text(0, name_rows(replay)) : 0;
    if (groups != GROUPS_KEEP)
        replay->noise = hash_integer(replay->noise, groups);
}

/* Whether new rows lie on one path, of a series or a process, that is drawn for them together. */
static bool draws_path(const struct replay *replay)
{
    struct model_request request = {0};
    bool found = replay->model->observations.dependent;
    recall_request(&replay->recall, &request, &(struct status){.quiet = true});
    for (size_t i = 0; i < request.statements.count; i++) {
        const struct node *terms = request.statements.items[i].right;
        found |= terms && (node_find_call(terms, "ar") || node_find_call(terms, "rw"));
    }
    return found;
}

void predict_record_noise(const struct replay *replay, bool new_rows, struct header *header)
{
    struct strings steps = header_get_all(header, "step");
    uint64_t name = hash_text(replay->noise, strings_join(header->arena, &steps, "\n", SIZE_MAX));
    header_add(header, "noise", "%016jx", (uintmax_t)name);
    if (new_rows && draws_path(replay))
        header_add(header, "path", "%s", name_rows(replay));
}
