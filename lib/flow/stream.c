#include "flow/stream.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "io/number.h"

#include <errno.h>
#include <pthread.h>

enum { BLOCK_VALUES = 1 << 17, LEAST_BLOCK_ROWS = 8 };

struct scribe {
    void *workspace;
    double *values;
    char *text;
    struct extension extension;
};

/* A block, as yet without values. */
struct piece {
    size_t chain; /* from 0 */
    struct draws_block block;
};

struct writer {
    FILE *out;
    const struct stream_job *job;
    size_t n_blocks;
    struct piece *pieces;
    struct scribe *scribes; /* one for each worker */
    struct progress progress;
    pthread_mutex_t lock;
    pthread_cond_t turn_taken;
    size_t next_block;
    atomic_int failed; /* the errno of a write, which belongs to the thread that made it */
};

uint64_t stream_key(const struct model *model, const char *method, uint64_t seed)
{
    uint64_t key = hash_text(seed, method);
    for (size_t i = 0; i < model->description.count; i++) {
        const struct header_entry *entry = &model->description.entries[i];
        key = hash_text(hash_text(key, entry->key), entry->value);
    }
    return key;
}

struct header stream_header(struct arena *arena, const struct model *model,
                            const struct header *source)
{
    struct header header = {.arena = arena};
    header_append(&header, &model->description);
    header_append(&header, source);
    return header;
}

void stream_add_estimate(struct header *header, const char *key, double value)
{
    char text[NUMBER_SIZE];
    number_print(text, value, DRAWS_DIGITS);
    if (!isnan(value))
        header_add(header, key, "%s", text);
}

static size_t format_block(const struct writer *writer, const struct scribe *scribe, size_t index)
{
    const struct stream_job *job = writer->job;
    struct draws_block block = writer->pieces[index].block;
    size_t chain = writer->pieces[index].chain, first = block.first_iteration - 1;
    block.values = scribe->values;
    struct random random = random_stream(hash_integer(job->key, block.chain), first);
    for (size_t i = 0; i < block.n_rows; i++) {
        double *row = scribe->values + i * block.n_columns;
        job->make_row(job->context, scribe->workspace, chain, first + i, &random, row);
        extension_fill(&scribe->extension, row + job->leading.count);
    }
    return draws_format(&block, scribe->text);
}

static void write_block(void *context, size_t index, size_t worker)
{
    struct writer *writer = context;
    const struct scribe *scribe = &writer->scribes[worker];
    size_t length = writer->failed ? 0 : format_block(writer, scribe, index);
    pthread_mutex_lock(&writer->lock);
    while (writer->next_block != index)
        pthread_cond_wait(&writer->turn_taken, &writer->lock);
    if (fwrite(scribe->text, 1, length, writer->out) < length)
        writer->failed = errno;
    writer->next_block++;
    pthread_cond_broadcast(&writer->turn_taken);
    pthread_mutex_unlock(&writer->lock);
    progress_advance(&writer->progress, 1);
}

struct extension stream_extension(struct arena *arena, const struct model *model)
{
    struct extension extension;
    extension_start(&extension, arena, &model->variables, &model->definitions, &(struct status){0});
    return extension;
}

struct strings stream_names(struct arena *arena, const struct model *model)
{
    struct strings names = {0}, defined = stream_extension(arena, model).names;
    for (size_t v = 0; v < model->variables.count; v++)
        strings_add(arena, &names, model->variables.items[v]);
    for (size_t v = 0; v < defined.count; v++)
        strings_add(arena, &names, defined.items[v]);
    return names;
}

static struct extension job_extension(struct arena *arena, const struct stream_job *job)
{
    return job->chains ? (struct extension){0} : stream_extension(arena, job->model);
}

static struct strings column_names(struct arena *arena, const struct stream_job *job)
{
    struct strings names = {0};
    for (size_t i = 0; i < job->leading.count; i++)
        strings_add(arena, &names, job->leading.items[i]);
    struct strings own = job->chains ? (struct strings){0} : stream_names(arena, job->model);
    for (size_t i = 0; i < own.count; i++)
        strings_add(arena, &names, own.items[i]);
    return names;
}

/* Returns the number of draws. */
static size_t cut_chains(struct arena *arena, size_t block_rows, size_t n_columns,
                         struct writer *writer)
{
    const struct stream_job *job = writer->job;
    size_t total = 0;
    for (size_t k = 0; k < job->n_chains; k++) {
        size_t id = job->chains ? job->chains[k].id : job->first_chain + k;
        size_t length = job->chains ? job->chains[k].length : job->n_draws;
        for (size_t first = 0; first < length; first += block_rows)
            *PUSH(arena, writer->pieces, writer->n_blocks) =
                (struct piece){k,
                               {id, first + 1, MIN(block_rows, length - first), n_columns, NULL,
                                !job->chains && job->model->cancels,
                                job->chains ? job->chains[k].iterations : NULL}};
        total += length;
    }
    return total;
}

void stream_write(FILE *out, const struct stream_job *job, const struct status *status)
{
    struct arena *scratch = arena_new();
    struct strings names = column_names(scratch, job);
    size_t block_rows =
        MAX(LEAST_BLOCK_ROWS, MIN(DRAWS_BLOCK_ROWS, BLOCK_VALUES / MAX(names.count, 1)));
    struct writer writer = {.out = out,
                            .job = job,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .turn_taken = PTHREAD_COND_INITIALIZER};
    size_t n_draws = cut_chains(scratch, block_rows, names.count, &writer),
           n_blocks = writer.n_blocks;

    /* For a small stream, waking a thread for each block costs more than it saves. */
    size_t n_values = n_draws * names.count;
    size_t n_workers = parallel_workers(MIN(n_blocks, 1 + n_values / BLOCK_VALUES), job->threads);
    const struct target *target = &job->model->target;
    writer.scribes = NEW(scratch, struct scribe, n_workers);
    for (size_t i = 0; i < n_workers; i++)
        writer.scribes[i] = (struct scribe){
            target->workspace_new ? target->workspace_new(target->model, scratch) : NULL,
            arena_vector(scratch, block_rows * names.count),
            NEW(scratch, char, draws_format_size(block_rows, names.count)),
            job_extension(scratch, job)};

    draws_begin(out, job->header, &names);
    progress_start(&writer.progress, "writing", n_blocks, status);
    parallel_for(n_blocks, n_workers, write_block, &writer);
    progress_finish(&writer.progress);
    /* Without its end, a stream that lost some rows is refused by every reader. */
    if (!writer.failed)
        draws_end(out, n_draws);
    arena_free(scratch);
    errno = writer.failed ? writer.failed : errno;
}
