/* Each migration writes out what an earlier format took for granted, where today's would put it, so
 * that old and new chains of one model still have the same comments. */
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

void migrate_header(struct header *header, int version)
{
    static const struct {
        int last_version; /* that needs it */
        void (*apply)(struct header *header);
    } migrations[] = {
        {1, record_unit_steps},
    };
    for (size_t i = 0; i < LENGTH(migrations); i++)
        if (version <= migrations[i].last_version)
            migrations[i].apply(header);
}
