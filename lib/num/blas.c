/* Fortran stores by columns, so it sees each matrix transposed, and a lower triangle as an upper
 * one. Its routines end with the length of each text argument. */
#include "num/blas.h"

#include "base/arena.h"
#include "base/library.h"
#include "base/processors.h"
#include "base/status.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

/* OpenBLAS maps 128 MB for itself as it loads, and as much for each call that is under way. */
enum { ROOM_TO_LOAD = 200 << 20, ROOM_TO_CALL = 136 << 20, ROOM_TO_SPARE = 512 << 20 };

typedef const int *integer;
typedef const char *letter;

static struct {
    void (*dgemm)(letter, letter, integer, integer, integer, const double *, const double *,
                  integer, const double *, integer, const double *, double *, integer, size_t,
                  size_t);
    void (*sgemm)(letter, letter, integer, integer, integer, const float *, const float *, integer,
                  const float *, integer, const float *, float *, integer, size_t, size_t);
    void (*dsyrk)(letter, letter, integer, integer, const double *, const double *, integer,
                  const double *, double *, integer, size_t, size_t);
    void (*dtrsm)(letter, letter, letter, letter, integer, integer, const double *, const double *,
                  integer, double *, integer, size_t, size_t, size_t, size_t);
    void (*dpotrf)(letter, integer, double *, integer, int *, size_t);
    void (*dpotri)(letter, integer, double *, integer, int *, size_t);
    void (*dpstrf)(letter, integer, double *, integer, int *, int *, const double *, double *,
                   int *, size_t);
    void (*dsyevd)(letter, letter, integer, double *, integer, double *, double *, integer, int *,
                   integer, int *, size_t, size_t);
    bool limited; /* address space is */
    bool serial;  /* this is the build that is not reentrant */
} library;        /* set once */

static pthread_once_t loaded = PTHREAD_ONCE_INIT;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static bool has_room(size_t bytes)
{
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/* Short of address space, OpenBLAS tries again for ever. So fail before it does. */
static void demand_room(size_t bytes)
{
    if (library.limited && !has_room(bytes))
        end_program("out of memory");
}

/* Whether the threads might not all find room at once. It is asked anew at each tick of the clock.
 */
static bool is_cramped(void)
{
    static _Thread_local long asked = -1;
    static _Thread_local bool cramped;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (now.tv_nsec != asked)
        cramped = !has_room(processors_count() * ROOM_TO_CALL + ROOM_TO_SPARE);
    asked = now.tv_nsec;
    return cramped;
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

#define BIND(handle, name)                                                                         \
    (library.name = (__typeof__(library.name))library_find(handle, #name "_"))

/* One thread, since the last bits depend on their number and an idle pool burns CPU time. */
static void load(void)
{
    library.limited = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
    demand_room(ROOM_TO_LOAD);
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    setenv("OMP_NUM_THREADS", "1", true);
    void *handle = library_open("libopenblas.so.0");
    BIND(handle, dgemm);
    BIND(handle, sgemm);
    BIND(handle, dsyrk);
    BIND(handle, dtrsm);
    BIND(handle, dpotrf);
    BIND(handle, dpotri);
    BIND(handle, dpstrf);
    BIND(handle, dsyevd);
    int (*threading)(void) = (int (*)(void))library_find(handle, "openblas_get_parallel");
    library.serial = threading() == 0;
}

/* Returns whether the call has taken a turn. */
static bool enter(void)
{
    pthread_once(&loaded, load);
    bool cramped = library.limited && is_cramped();
    if (cramped || library.serial)
        pthread_mutex_lock(&turn);
    if (cramped)
        demand_room(ROOM_TO_CALL);
    return cramped || library.serial;
}

#define CALL(name, ...)                                                                            \
    do {                                                                                           \
        bool has_turn = enter();                                                                   \
        library.name(__VA_ARGS__);                                                                 \
        if (has_turn)                                                                              \
            pthread_mutex_unlock(&turn);                                                           \
    } while (0)
#define INT(size) (&(const int){(int)(size)})
#define STRIDE(size) INT(MAX(size, 1)) /* even for an empty matrix */

static letter same(enum blas_form form)
{
    return form == TRANSPOSED ? "T" : "N";
}

static letter opposite(enum blas_form form)
{
    return form == TRANSPOSED ? "N" : "T";
}

void blas_multiply(enum blas_form a_form, enum blas_form b_form, size_t m, size_t n, size_t k,
                   double scale, const double *a, size_t a_stride, const double *b, size_t b_stride,
                   double keep, double *c, size_t c_stride)
{
    CALL(dgemm, same(b_form), same(a_form), INT(n), INT(m), INT(k), &scale, b, STRIDE(b_stride), a,
         STRIDE(a_stride), &keep, c, STRIDE(c_stride), 1, 1);
}

void blas_multiply_floats(enum blas_form a_form, enum blas_form b_form, size_t m, size_t n,
                          size_t k, float scale, const float *a, size_t a_stride, const float *b,
                          size_t b_stride, float keep, float *c, size_t c_stride)
{
    CALL(sgemm, same(b_form), same(a_form), INT(n), INT(m), INT(k), &scale, b, STRIDE(b_stride), a,
         STRIDE(a_stride), &keep, c, STRIDE(c_stride), 1, 1);
}

void blas_square(enum blas_form form, size_t n, size_t k, double scale, const double *a,
                 size_t a_stride, double keep, double *c, size_t c_stride)
{
    CALL(dsyrk, "U", opposite(form), INT(n), INT(k), &scale, a, STRIDE(a_stride), &keep, c,
         STRIDE(c_stride), 1, 1);
}

bool blas_cholesky(size_t n, double *a)
{
    int info;
    CALL(dpotrf, "U", INT(n), a, STRIDE(n), &info, 1);
    /* OpenBLAS lets a NaN pass, but any reaches the last pivot. */
    return info == 0 && (!n || a[n * n - 1] > 0);
}

void blas_invert(size_t n, double *lower)
{
    int info;
    CALL(dpotri, "U", INT(n), lower, STRIDE(n), &info, 1);
}

void blas_solve(enum blas_form form, size_t n, const double *lower, size_t count, double *rows,
                size_t stride)
{
    CALL(dtrsm, "L", "U", opposite(form), "N", INT(n), INT(count), &(const double){1}, lower,
         STRIDE(n), rows, STRIDE(stride), 1, 1, 1, 1);
}

void blas_solve_columns(enum blas_form form, size_t n, const double *lower, size_t count,
                        double *columns, size_t stride)
{
    CALL(dtrsm, "R", "U", same(form), "N", INT(count), INT(n), &(const double){1}, lower, STRIDE(n),
         columns, STRIDE(stride), 1, 1, 1, 1);
}

void blas_solve_by_columns(size_t n, const double *columns, size_t stride, size_t count,
                           double *rows)
{
    CALL(dtrsm, "L", "L", "N", "N", INT(n), INT(count), &(const double){1}, columns, STRIDE(stride),
         rows, STRIDE(n), 1, 1, 1, 1);
}

size_t blas_root(size_t n, double *a, double negligible, double *rows)
{
    struct arena *scratch = arena_new();
    int *order = NEW(scratch, int, n), rank = 0, info;
    CALL(dpstrf, "U", INT(n), a, STRIDE(n), order, &rank, &negligible, NEW(scratch, double, 2 * n),
         &info, 1);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < (size_t)rank; k++)
            rows[k * n + (size_t)order[i] - 1] = k <= i ? a[i * n + k] : 0;
    arena_free(scratch);
    return (size_t)rank;
}

bool blas_eigen(size_t n, double *a, double *values)
{
    struct arena *scratch = arena_new();
    size_t n_work = 1 + 6 * n + 2 * n * n, n_int_work = 3 + 5 * n;
    double *work = NEW(scratch, double, n_work);
    int *int_work = NEW(scratch, int, n_int_work), info;
    CALL(dsyevd, "V", "U", INT(n), a, STRIDE(n), values, work, INT(n_work), int_work,
         INT(n_int_work), &info, 1, 1);
    arena_free(scratch);
    return info == 0;
}
