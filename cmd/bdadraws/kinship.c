#include "bdadraws/kinship.h"

#include "base/hash.h"

static bool share_value(const struct header *a, const struct header *b, const char *key)
{
    struct strings ours = header_get_all(a, key), theirs = header_get_all(b, key);
    for (size_t i = 0; i < ours.count; i++)
        if (strings_find(&theirs, ours.items[i]) >= 0)
            return true;
    return false;
}

/* Runs with one key and other settings use the same random numbers for other draws. */
static bool are_one_run(const struct header *a, const struct header *b)
{
    static const char *const settings[] = {"key",       "method",      "warmup", "thin",
                                           "max-depth", "adapt-delta", "metric"};
    for (size_t i = 0; i < LENGTH(settings); i++) {
        const char *ours = header_get(a, settings[i]), *theirs = header_get(b, settings[i]);
        if (ours && theirs && !text_equal(ours, theirs))
            return false;
    }
    return true;
}

/* Resampling numbers the draws anew. This is a hash of all that led to the last, or else 0. */
static uint64_t numbering(const struct header *header)
{
    uint64_t history = 0, numbers = 0;
    for (const struct header_entry *entry = header->entries;
         entry < header->entries + header->count; entry++) {
        bool is_step = text_equal(entry->key, "step");
        if (is_step || text_equal(entry->key, "seed"))
            history = hash_text(history, entry->value);
        if (is_step && text_starts(entry->value, "bdadraws --resample"))
            numbers = history;
    }
    return numbers;
}

/* Before they recorded their noise, predictions all had the same, and numbered their draws anew. */
static bool is_old_prediction(const struct header *header)
{
    return header_get(header, "prediction") && !header_get(header, "noise");
}

bool kinship_find(const struct cursor *earlier, const struct cursor *later, bool *related,
                  struct status *status)
{
    const struct header *a = &earlier->header, *b = &later->header;
    *related = share_value(a, b, "key") || text_equal(earlier->name, later->name);
    if (!*related)
        return true;
    if (!are_one_run(a, b))
        return FAIL(status,
                    "%s and %s share a random key, so their draws are not independent; but they "
                    "are not numbered alike\nfit one again with another --seed, or join streams of "
                    "one fit before those of others",
                    earlier->name, later->name);
    if (numbering(a) != numbering(b))
        return FAIL(status,
                    "%s and %s stem from one fit, but were resampled apart\n"
                    "resample first, or after joining",
                    earlier->name, later->name);
    if (is_old_prediction(a) || is_old_prediction(b))
        return FAIL(status, "%s is a prediction by an earlier release\npredict again",
                    is_old_prediction(a) ? earlier->name : later->name);
    if (header_get(a, "path") && header_get(b, "path") && !share_value(a, b, "path"))
        return FAIL(status,
                    "%s and %s each drew their own path of a series or a Gaussian process\n"
                    "predict their rows together",
                    earlier->name, later->name);
    const char *type = header_get(a, "prediction");
    if (type && text_equal(type, "response") && share_value(a, b, "noise"))
        note(status,
             "%s and %s hold the same simulated responses\nfor others, predict with another --seed",
             earlier->name, later->name);
    return true;
}
