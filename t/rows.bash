# Loaded by the tests that simulate their rows.

fit() {
    bdasample --seed 1 -c 2 -n 500 "$@" 2>/dev/null
}

# simulate N NAMES EXPRESSIONS prints rows from awk expressions in i and the normals u, v and w.
simulate() {
    awk -v OFS=, -v OFMT=%.10g "
        function normal(a, b) { return sqrt(-2 * log((i * a) % 1)) * cos(i * b) }
        BEGIN { print \"$2\"; for (i = 1; i <= $1; i++) {
            u = normal(0.7548776662, 3.5804138); v = normal(0.4142135624, 4.5995985)
            w = normal(0.2360679775, 4.0572003); print $3 } }"
}
