#include "expect.h"

#include "num/jacobi.h"

static void jacobi_keeps_small_eigenvalues(struct trial *t)
{
    const double scales[] = {1e-9, 1, 1e9}, correlations[] = {1, .5, .2, .5, 1, -.3, .2, -.3, 1};
    double matrix[9], rotated[9], vectors[9];
    for (size_t i = 0; i < 9; i++)
        rotated[i] = matrix[i] = correlations[i] * scales[i / 3] * scales[i % 3];
    jacobi_diagonalise(3, rotated, vectors);
    EXPECT_NEAR(t, rotated[0] * rotated[4] * rotated[8], 0.56, 1e-13); /* the determinant */
    for (size_t i = 0; i < 9; i++) {
        double entry = 0;
        for (size_t a = 0; a < 3; a++)
            entry += rotated[4 * a] * vectors[3 * a + i / 3] * vectors[3 * a + i % 3];
        EXPECT_NEAR(t, entry / matrix[i], 1, 1e-12);
    }
}

const struct test tests[] = {TEST(jacobi_keeps_small_eigenvalues), {0}};
