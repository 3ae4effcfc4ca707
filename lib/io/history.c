/* `derived` lists the stems of the variables that filters have made, and `omitted` those of the
 * model's own that they have left out. */
#include "io/history.h"

#include "base/hash.h"
#include "io/draws.h"
#include "io/number.h"

#include <math.h>
#include <string.h>

uint64_t history_key(const struct header *header)
{
    uint64_t key = 0;
    for (size_t i = 0; i < header->count; i++) {
        const struct header_entry *entry = &header->entries[i];
        if (text_equal(entry->key, "key") || text_equal(entry->key, "seed") ||
            text_equal(entry->key, "step"))
            key = hash_text(key, entry->value);
    }
    return key;
}

static void remove_estimates(struct header *header)
{
    static const char *const keys[] = {"posterior", "log_evidence", "log_evidence_se", "elbo",
                                       "bic"};
    for (size_t i = 0; i < LENGTH(keys); i++)
        header_remove(header, keys[i]);
}

static void remove_by_prefix(struct header *header, const char *prefix)
{
    size_t kept = 0;
    for (size_t i = 0; i < header->count; i++)
        if (!text_starts(header->entries[i].key, prefix))
            header->entries[kept++] = header->entries[i];
    header->count = kept;
}

void history_alter(struct header *header)
{
    remove_estimates(header);
    header_remove(header, "target");
    header_add(header, "target", "altered");
}

void history_pool(struct header *header, size_t n_fits)
{
    remove_estimates(header);
    header_remove(header, "imputations");
    header_add(header, "imputations", "%zu", n_fits);
}

void history_reweigh(struct header *header, double pareto_k, double ess)
{
    remove_estimates(header);
    header_remove(header, "pareto_k");
    if (!isnan(pareto_k))
        header_add(header, "pareto_k", "%s", number_text(header->arena, pareto_k));
    header_remove(header, "weights-ess");
    header_add(header, "weights-ess", "%.1f", ess);
}

void history_strip(struct header *header)
{
    remove_by_prefix(header, "embedded-");
    remove_by_prefix(header, "new-embedded-");
}

void history_drop_model(struct header *header)
{
    static const char *const keys[] = {
        "model",   "family",        "link",   "kind",       "setting",
        "prior",   "default-prior", "design", "data",       "derived",
        "omitted", "prediction",    "groups", "categories", "response-fingerprint"};
    for (size_t i = 0; i < LENGTH(keys); i++)
        header_remove(header, keys[i]);
    remove_by_prefix(header, "design-");
    remove_by_prefix(header, "data-");
    remove_by_prefix(header, "new-");
    remove_estimates(header);
    history_strip(header);
}

static struct index *listed(const struct header *header, const char *key)
{
    struct strings stems = header_parse_labels(header->arena, header_get(header, key));
    struct index *index = index_new(header->arena);
    for (size_t i = 0; i < stems.count; i++)
        index_add(index, stems.items[i], strlen(stems.items[i]));
    return index;
}

static bool has_stem(const struct index *stems, const char *name)
{
    return index_find(stems, name, draws_stem_length(name)) >= 0;
}

/* Add to a list the stems that are not among the derived ones. */
static void extend_list(struct header *header, const char *key, const struct strings *names)
{
    struct index *index = listed(header, key), *derived = listed(header, "derived");
    for (size_t i = 0; i < names->count; i++)
        if (!has_stem(derived, names->items[i]))
            index_add(index, names->items[i], draws_stem_length(names->items[i]));
    struct strings stems = {0};
    for (size_t i = 0; i < index_count(index); i++)
        strings_add(header->arena, &stems, index_key(index, i));
    header_remove(header, key);
    if (stems.count && header_get(header, "model"))
        header_add_labels(header, key, &stems);
}

static void drop_model_over(struct header *header, const char *name, const struct status *status)
{
    if (!header_get(header, "model"))
        return;
    note(status, "'%s' was the model's, so the stream no longer describes a model", name);
    history_drop_model(header);
}

void history_add(struct header *header, const struct strings *names, const struct strings *earlier,
                 const struct status *status)
{
    struct index *omitted = listed(header, "omitted"), *taken = index_new(header->arena);
    for (size_t i = 0; i < earlier->count; i++)
        index_add(taken, earlier->items[i], draws_stem_length(earlier->items[i]));
    struct strings fresh = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (has_stem(omitted, names->items[i]))
            drop_model_over(header, names->items[i], status);
        if (!has_stem(taken, names->items[i]))
            strings_add(header->arena, &fresh, names->items[i]);
    }
    extend_list(header, "derived", &fresh);
}

void history_omit(struct header *header, const struct strings *names)
{
    extend_list(header, "omitted", names);
}

void history_change(struct header *header, const struct strings *names, const struct status *status)
{
    struct index *derived = listed(header, "derived");
    for (size_t i = 0; i < names->count; i++)
        if (!has_stem(derived, names->items[i]))
            drop_model_over(header, names->items[i], status);
}
