/* Entries for libFuzzer; see scripts/fuzz. The first byte of an input chooses the reader, and
 * whatever a reader accepts is then used, as a tool would use it. */
#include "calc/batch.h"
#include "io/draws.h"
#include "model/request.h"
#include "model/stored-fit.h"

#include <gsl/gsl_errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_WIDTH = 500 }; /* larger models are only slow */

struct input {
    struct arena *arena;
    const char *text, *path;
    struct status status;
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_table(struct input *input)
{
    struct table *table = table_read(input->path, NULL, &input->status);
    for (size_t j = 0; table && j < table->names.count; j++) {
        enum column_kind kind;
        double *values;
        size_t n_rows;
        table_values(input->arena, table, j, &kind, &values, &input->status);
        table_labels(input->arena, table, j, &(struct labels){0}, &input->status);
        table_complete_rows(input->arena, table, 1, &j, &n_rows, &input->status);
        table_embed(table, 1, &j, &(struct header){.arena = input->arena});
    }
    table_free(table);
}

static void use_target(struct input *input, const struct model *model)
{
    const struct target *target = &model->target;
    if (!target->log_density || model->variables.count > MOST_WIDTH)
        return;
    void *workspace = target->workspace_new(target->model, input->arena);
    struct random random = random_stream(1, 0);
    if (isfinite(target->log_density(workspace, target->centre,
                                     arena_vector(input->arena, target->dimension))))
        model->methods->complete(workspace, target->centre, &random,
                                 arena_vector(input->arena, model->variables.count));
}

/* The first line names the family, or is empty. */
static void read_model(struct input *input)
{
    static const char *columns[] = {
        "y=1,0,3,2,1,4,2,1", "k=0,1,1,0,1,0,0,1", "n=5,4,6,7,4,5,8,4", "x=.1,.9,.4,.6,.3,.8,.2,.7",
        "t=1,2,3,4,5,6,7,9", "g=a,a,b,b,c,c,a,b", "h=p,q,p,q,p,q,q,p"};
    const char *text = strchr(input->text, '\n');
    struct model_request request = {0};
    if (!text ||
        !parse_statements(input->arena, NULL, text, NULL, &request.statements, &input->status))
        return;
    const char *family = text_split(input->arena, input->text, '\n').items[0];
    struct table *table =
        table_from_values(&(struct strings){LENGTH(columns), columns}, NULL, &input->status);
    request.family = *family ? family : NULL;
    request.n_own = request.statements.count;
    request.table = table;
    const struct model *model = model_new(input->arena, &request, &input->status);
    if (model)
        use_target(input, model);
    table_free(table);
}

static void predict(struct input *input, const struct model *model, const double *row)
{
    void *workspace = model->target.workspace_new(model->target.model, input->arena);
    size_t n = model->observations.n_rows;
    struct random random = random_stream(1, 0);
    model->methods->load(workspace, row, 1);
    for (enum quantity quantity = 0; quantity <= QUANTITY_LOG_LIK; quantity++)
        model->methods->evaluate(workspace, quantity, 0, n, &random,
                                 arena_vector(input->arena, n * model_width(model, quantity)));
}

static void read_stream(struct input *input)
{
    struct draws draws = {0};
    struct stored_fit stored_fit = {0};
    struct status *status = &input->status;
    if (!draws_read(input->arena, &(struct strings){1, &input->path}, NULL, &draws, status) ||
        !stored_fit_open(&stored_fit, input->arena, &draws, SAMPLED_ANY, status))
        return;
    const struct model *model = stored_fit_model(&stored_fit, status);
    const double *rows = model ? stored_fit_rows(input->arena, model, &draws, status) : NULL;
    if (rows)
        predict(input, model, rows);
    stored_fit_close(&stored_fit);
}

static void read_expression(struct input *input)
{
    static const char *names[] = {"a", "b_log(x)", "r[1]", "r[2]", "m[a,1]", "m[a,2]", "m[b,1]"};
    double values[] = {0.5, -1, 2, 0, NAN, 3, 1e300};
    struct draws draws = {.names = {LENGTH(names), names}, .n_draws = 1, .values = values};
    draws_evaluate(input->arena, &draws, input->text, &input->status);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const readers[])(struct input *) = {read_table, read_model, read_stream,
                                                      read_expression};
    if (!size || bytes[0] < '0' || bytes[0] >= '0' + LENGTH(readers))
        return -1;
    gsl_set_error_handler_off();
    struct arena *arena = arena_new();
    int file = memfd_create("input", 0);
    struct input input = {arena, memcpy(NEW(arena, char, size), bytes + 1, size - 1),
                          text_format(arena, "/proc/self/fd/%d", file), .status.quiet = true};
    if (write(file, bytes + 1, size - 1) >= 0)
        readers[bytes[0] - '0'](&input);
    close(file);
    arena_free(arena);
    return 0;
}
