/* Each migration writes out what an earlier format took for granted. Old and new chains can then be
 * joined just if they have the same comments, as any others. */
#include "io/migrate.h"

#include <string.h>

/* Version 1 counted the times of ar() in steps of 1, with no slack. */
static void record_unit_steps(struct header *header)
{
    struct header old = *header;
    *header = (struct header){.arena = old.arena};
    for (size_t i = 0; i < old.count; i++) {
        const struct header_entry *entry = &old.entries[i];
        *PUSH(header->arena, header->entries, header->count) = *entry;
        if (!text_equal(entry->key, "design") || !strstr(entry->value, "ar("))
            continue;
        const char *name = header_parse_labels(header->arena, entry->value).items[0];
        const char *step[] = {text_format(header->arena, "step of %s", name), "1", "0"};
        if (text_starts(name, "ar(") || strstr(name, "_ar("))
            header_add_labels(header, "design", &(struct strings){LENGTH(step), step});
    }
}

static bool has_part(const struct header *header, const char *key, const char *part)
{
    struct strings values = header_get_all(header, key);
    for (size_t i = 0; i < values.count; i++)
        if (strstr(values.items[i], part))
            return true;
    return false;
}

/* Version 1 left out a row that lacked any of its jointly normal responses. */
static void record_complete_rows(struct header *header)
{
    if (has_part(header, "prior", "rescor") || has_part(header, "default-prior", "rescor") ||
        has_part(header, "model", "~ multi_normal("))
        header_add(header, "design", "complete rows only");
}

/* Version 1 simulated categories as 1, 2, ..., even if their labels were other numbers. */
static void record_numbered_categories(struct header *header)
{
    if (has_part(header, "prediction", "response") && header_get(header, "categories"))
        header_add(header, "design", "numbered categories");
}

static bool names_a_coefficient(const char *name)
{
    name += *name == '`';
    return text_equal(name, "b") || text_starts(name, "b_") ||
           (strstr(name, "Intercept") && !text_starts(name, "sd_"));
}

/* In version 1, jeffreys on a formula's coefficients was flat. */
static void flatten_jeffreys(struct header *header)
{
    static const char jeffreys[] = " ~ jeffreys";
    if (!header_get(header, "family") || header_get(header, "kind"))
        return;
    struct header old = *header;
    *header = (struct header){.arena = old.arena};
    for (size_t i = 0; i < old.count; i++) {
        const char *text = old.entries[i].value, *tilde = strstr(text, jeffreys);
        if (!text_equal(old.entries[i].key, "prior") || !tilde) {
            *PUSH(header->arena, header->entries, header->count) = old.entries[i];
            continue;
        }
        /* Each member of a tuple gets a statement of its own. */
        bool is_tuple = *text == '(';
        for (const char *start = text + is_tuple, *end; start < tilde; start = end + strlen(", ")) {
            end = is_tuple ? strstr(start, ", ") : NULL;
            end = end && end < tilde ? end : tilde - is_tuple;
            const char *name = text_copy(header->arena, start, (size_t)(end - start));
            header_add(header, "prior", "%s%s%s", name,
                       names_a_coefficient(name) ? " ~ flat" : jeffreys, tilde + strlen(jeffreys));
        }
    }
}

/* Version 1 read its tables by other rules; see struct table_options. */
static void record_old_rules(struct header *header)
{
    if (header_get(header, "model"))
        header_add(header, "data-rules", "1");
    if (header_get(header, "new-data-fingerprint"))
        header_add(header, "new-data-rules", "1");
}

void migrate_header(struct header *header, int version)
{
    static const struct {
        int last_version; /* that needs it */
        void (*apply)(struct header *header);
    } migrations[] = {
        {1, record_unit_steps}, {1, record_complete_rows}, {1, record_numbered_categories},
        {1, flatten_jeffreys},  {1, record_old_rules},
    };
    for (size_t i = 0; i < LENGTH(migrations); i++)
        if (version <= migrations[i].last_version)
            migrations[i].apply(header);
}
