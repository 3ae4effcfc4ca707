#include "kinds/topics/corpus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEFT_OUT UINT32_MAX

/* The columns of a table, by its own numbering of labels. */
struct cells {
    struct labels documents, words;
    double *counts;
    size_t n_rows, *rows; /* those that are complete */
    double *totals;       /* of each word */
    bool *stopped;        /* likewise */
};

struct index *index_of_labels(struct arena *arena, const struct strings *labels)
{
    struct index *index = index_new(arena);
    for (size_t i = 0; i < labels->count; i++)
        index_add(index, labels->items[i], strlen(labels->items[i]));
    return index;
}

static bool count_words(struct cells *cells, struct arena *arena, const struct table *table,
                        struct status *status)
{
    double n_tokens = 0;
    cells->totals = NEW(arena, double, cells->words.levels.count);
    for (size_t i = 0; i < cells->n_rows; i++) {
        size_t row = cells->rows[i];
        double count = cells->counts ? cells->counts[row] : 1;
        if (count < 0 || count != floor(count))
            return FAIL(status,
                        "%s: the count %g is not a whole number from 0\n"
                        "give the times that the word occurs, not a weight such as tf-idf",
                        table_where(arena, table, row), count);
        n_tokens += count;
        if ((cells->totals[cells->words.codes[row]] += count) > MOST_OF_A_WORD)
            return FAIL(status, "%s: '%.60s' occurs more than %d times\nremove it from the corpus",
                        table->name, cells->words.levels.items[cells->words.codes[row]],
                        MOST_OF_A_WORD);
    }
    return n_tokens <= MOST_TOKENS ||
           FAIL(status, "%s: there are more than %d tokens", table->name, MOST_TOKENS);
}

static bool read_cells(struct cells *cells, struct arena *arena, const struct table *table,
                       struct status *status)
{
    ptrdiff_t doc = table_require(table, "doc", status);
    ptrdiff_t word = doc < 0 ? -1 : table_require(table, "word", status);
    ptrdiff_t count = table_find(table, "count");
    const size_t columns[] = {(size_t)doc, (size_t)word, (size_t)count};
    return word >= 0 && table_groups(arena, table, columns[0], &cells->documents, status) &&
           table_labels(arena, table, columns[1], &cells->words, status) &&
           (count < 0 || (cells->counts = table_numbers(arena, table, columns[2], status))) &&
           (cells->rows = table_complete_rows(arena, table, count < 0 ? 2 : 3, columns,
                                              &cells->n_rows, status)) &&
           count_words(cells, arena, table, status);
}

static void mark_stopped(struct cells *cells, struct arena *arena, const struct strings *stop_words)
{
    const struct strings *levels = &cells->words.levels;
    const struct index *stops = index_of_labels(arena, stop_words);
    cells->stopped = NEW(arena, bool, levels->count);
    for (size_t i = 0; i < levels->count; i++)
        cells->stopped[i] = index_find(stops, levels->items[i], strlen(levels->items[i])) >= 0;
}

static int commonest_first(const void *a, const void *b, void *totals)
{
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    double gap = ((double *)totals)[j] - ((double *)totals)[i];
    return gap ? (gap > 0) - (gap < 0) : (i > j) - (i < j);
}

static struct vocabulary find_vocabulary(struct arena *arena, const struct cells *cells,
                                         size_t min_count)
{
    const struct strings *levels = &cells->words.levels;
    size_t n = 0, *kept = NEW(arena, size_t, levels->count);
    for (size_t i = 0; i < levels->count; i++)
        if (!cells->stopped[i] && cells->totals[i] >= (double)MAX(min_count, 1))
            kept[n++] = i;
    qsort_r(kept, n, sizeof *kept, commonest_first, cells->totals);
    uint32_t *totals = NEW(arena, uint32_t, n);
    struct vocabulary vocabulary = {.totals = totals};
    for (size_t w = 0; w < n; w++) {
        strings_add(arena, &vocabulary.words, levels->items[kept[w]]);
        totals[w] = (uint32_t)cells->totals[kept[w]];
    }
    return vocabulary;
}

/* For each of the table's words, its position in the vocabulary, or LEFT_OUT. */
static uint32_t *place_words(struct mentions *mentions, struct arena *arena,
                             const struct cells *cells, bool keeps_unseen)
{
    const struct strings *levels = &cells->words.levels, *known = &mentions->vocabulary.words;
    const struct index *index = index_of_labels(arena, known);
    uint32_t *places = NEW(arena, uint32_t, levels->count);
    for (size_t i = 0; i < levels->count; i++) {
        ptrdiff_t found = index_find(index, levels->items[i], strlen(levels->items[i]));
        bool unseen = found < 0 && !cells->stopped[i];
        mentions->n_unseen += unseen ? (size_t)cells->totals[i] : 0;
        places[i] = found >= 0               ? (uint32_t)found
                    : unseen && keeps_unseen ? (uint32_t)known->count
                                             : LEFT_OUT;
    }
    return places;
}

static uint64_t *hash_labels(struct arena *arena, const struct strings *labels)
{
    uint64_t *hashes = NEW(arena, uint64_t, labels->count);
    for (size_t i = 0; i < labels->count; i++)
        hashes[i] = hash_text(0, labels->items[i]);
    return hashes;
}

/* The arrays of the cells become those of the mentions, which never get ahead of them. */
static void keep_rows(struct mentions *mentions, struct arena *arena, const struct table *table,
                      const struct cells *cells, const uint32_t *places)
{
    const uint64_t *word_hashes = hash_labels(arena, &cells->words.levels);
    const uint64_t *document_hashes = hash_labels(arena, &cells->documents.levels);
    mentions->positions = cells->rows;
    mentions->of_document = (uint32_t *)cells->documents.codes;
    mentions->words = (uint32_t *)cells->words.codes;
    mentions->counts = cells->counts;
    for (size_t i = 0; i < cells->n_rows; i++) {
        size_t row = cells->rows[i], count = cells->counts ? (size_t)cells->counts[row] : 1;
        int document = cells->documents.codes[row], word = cells->words.codes[row];
        if (places[word] == LEFT_OUT || !count)
            continue;
        size_t kept = mentions->n_rows++;
        mentions->n_tokens += count;
        mentions->positions[kept] = row;
        mentions->of_document[kept] = (uint32_t)document;
        mentions->words[kept] = places[word];
        if (mentions->counts)
            mentions->counts[kept] = (double)count;
        uint64_t hash = hash_integer(word_hashes[word], table_row_number(table, row) << 32 | count);
        mentions->response_fingerprint += hash;
        mentions->fingerprint += hash_integer(hash, document_hashes[document]);
    }
}

bool mentions_read(struct mentions *mentions, struct arena *arena, const struct table *table,
                   const struct sieve *sieve, struct status *status)
{
    struct cells cells = {0};
    if (!read_cells(&cells, arena, table, status))
        return false;
    mark_stopped(&cells, arena, &sieve->stop_words);
    *mentions = (struct mentions){
        sieve->vocabulary ? *sieve->vocabulary : find_vocabulary(arena, &cells, sieve->min_count),
        text_split(arena, cells.counts ? "doc,word,count" : "doc,word", ','),
        .documents = cells.documents.levels};
    keep_rows(mentions, arena, table, &cells,
              place_words(mentions, arena, &cells, sieve->keeps_unseen));
    return mentions->n_rows ||
           FAIL(status, "%s: %s", table->name,
                sieve->vocabulary ? "none of these words is in the fit's vocabulary"
                                  : "no words are left\nlower --min-count, or shorten --stop");
}

void mentions_release(struct mentions *mentions)
{
    arena_release(mentions->positions);
    arena_release(mentions->of_document);
    arena_release(mentions->words);
    arena_release(mentions->counts);
    mentions->positions = NULL;
    mentions->of_document = mentions->words = NULL;
    mentions->counts = NULL;
}

static size_t count_of(const struct mentions *mentions, size_t row)
{
    return mentions->counts ? (size_t)mentions->counts[row] : 1;
}

/* Where each key's tokens start, if they are sorted by a key of their rows. */
static size_t *find_starts(struct arena *arena, const struct mentions *mentions, size_t n_keys,
                           const uint32_t *keys)
{
    size_t *starts = NEW(arena, size_t, n_keys + 1);
    for (size_t row = 0; row < mentions->n_rows; row++)
        starts[keys[row] + 1] += count_of(mentions, row);
    for (size_t key = 0; key < n_keys; key++)
        starts[key + 1] += starts[key];
    return starts;
}

/* Two counting sorts: by word, then by document. */
struct corpus corpus_new(struct arena *arena, const struct mentions *mentions)
{
    struct arena *scratch = arena_new();
    size_t n_words = mentions->vocabulary.words.count, n_documents = mentions->documents.count;
    size_t *word_ends = find_starts(scratch, mentions, n_words, mentions->words);
    uint32_t *owners = NEW(scratch, uint32_t, mentions->n_tokens);
    for (size_t row = 0; row < mentions->n_rows; row++)
        for (size_t left = count_of(mentions, row); left; left--)
            owners[word_ends[mentions->words[row]]++] = mentions->of_document[row];

    size_t *starts = find_starts(arena, mentions, n_documents, mentions->of_document);
    size_t *next = COPY(scratch, size_t, starts, n_documents);
    uint32_t *tokens = NEW(arena, uint32_t, mentions->n_tokens);
    for (size_t word = 0, i = 0; word < n_words; word++)
        for (; i < word_ends[word]; i++)
            tokens[next[owners[i]]++] = (uint32_t)word;
    arena_free(scratch);
    return (struct corpus){n_documents, mentions->n_tokens, starts, tokens};
}

size_t corpus_longest(const struct corpus *corpus)
{
    size_t longest = 0;
    for (size_t d = 0; d < corpus->n_documents; d++)
        longest = MAX(longest, corpus_length(corpus, d));
    return longest;
}

void vocabulary_save(const struct vocabulary *vocabulary, struct header *description)
{
    size_t n = vocabulary->words.count;
    double *totals = NEW(description->arena, double, n);
    for (size_t w = 0; w < n; w++)
        totals[w] = vocabulary->totals[w];
    header_add_labels(description, "design-words", &vocabulary->words);
    header_add_numbers(description, "design-totals", n, totals);
}

bool vocabulary_load(struct vocabulary *vocabulary, struct arena *arena,
                     const struct header *stored, struct status *status)
{
    struct strings words = header_parse_labels(arena, header_get(stored, "design-words"));
    size_t n = 0;
    double *numbers, n_tokens = 0;
    bool sound = header_parse_numbers(arena, header_get(stored, "design-totals"), &n, &numbers) &&
                 n && n == words.count;
    uint32_t *totals = NEW(arena, uint32_t, n);
    for (size_t w = 0; sound && w < n; w++) {
        n_tokens += numbers[w];
        sound = numbers[w] >= 1 && numbers[w] <= MOST_OF_A_WORD && n_tokens <= MOST_TOKENS;
        totals[w] = sound ? (uint32_t)numbers[w] : 0;
    }
    *vocabulary = (struct vocabulary){words, totals};
    return sound || FAIL(status, "the stored vocabulary is damaged");
}
