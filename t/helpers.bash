# Loaded by every test file: puts the tools on PATH, and runs each test in an empty folder.

# Bats 1.2 has no folder for a file, nor for a test.
: "${BATS_FILE_TMPDIR:=$BATS_RUN_TMPDIR/${BATS_TEST_FILENAME##*/}.d}"
mkdir -p "$BATS_FILE_TMPDIR"

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
export BDA_BUILD=${BDA_BUILD:-$ROOT/build}
export DATA=$ROOT/data
PATH=$BDA_BUILD/bin:$PATH

setup() {
    enter_empty_folder
}

enter_empty_folder() {
    set -o pipefail
    : "${BATS_TEST_TMPDIR:=$(mktemp -d -p "$BATS_RUN_TMPDIR")}"
    cd "$BATS_TEST_TMPDIR" || return
}

# rows 'a,b/1,2' prints a table with a line for each part.
rows() {
    tr / '\n' <<<"$1"
}

# simulate HEADER PROGRAM writes d.csv by awk statements, in which u() is uniform and z() standard
# normal. STATE may give their seed.
simulate() {
    awk -v OFS=, -v OFMT=%.12g -v CONVFMT=%.12g -v state="${STATE:-12345678}" "
        function u() { state = state * 16807 % 2147483647; return state / 2147483647 }
        function z() { return sqrt(-2 * log(u())) * cos(6.283185307 * u()) }
        BEGIN { print \"$1\"; $2 }" >d.csv
}

# of STATISTIC VARIABLE summarises the draws on standard input.
of() {
    bdadiag -s "$1" 2>/dev/null | cell "$2" "$1"
}

# cell KEY COLUMN prints one cell of the CSV on standard input; KEY is the row's first cell.
cell() {
    awk -F, -v key="$1" -v name="$2" '
        /^#/ { next }
        !column { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
        $1 "" == key { print $column; found = 1 }
        END { exit !found }'
}

# calc EXPRESSION, in awk.
calc() {
    awk "BEGIN { printf \"%.12g\\n\", $1 }"
}

# near GOT WANT WITHIN
near() {
    awk -v got="$1" -v want="$2" -v within="$3" '
        BEGIN { exit !(got ~ /^-?[0-9.]/ && want ~ /^-?[0-9.]/ &&
                       got - want <= within + 0 && want - got <= within + 0) }' ||
        { echo "got '$1', wanted '$2' within $3" >&2 && false; }
}

# has_moments VARIABLE MEAN SD ARGUMENT... expects those from bdasample, to a tenth of the sd.
has_moments() {
    local variable=$1 mean=$2 sd=$3 within
    shift 3
    within=$(awk -v sd="$sd" 'BEGIN { print sd / 10 }')
    bdasample --seed 1 "$@" >fit.draws
    bdadiag fit.draws >summary.csv
    near "$(cell "$variable" mean <summary.csv)" "$mean" "$within"
    near "$(cell "$variable" sd <summary.csv)" "$sd" "$within"
}

# same FILE <(COMMAND) expects equal texts. Two failures would be equal too, so the command must
# succeed and write something.
same() {
    local maker=$! second
    second=$(mktemp -p "$BATS_TEST_TMPDIR")
    cat "$2" >"$second"
    diff "$1" "$second" >&2 || return
    [[ -s $second ]] || { echo 'both texts are empty' >&2 && return 1; }
    wait "$maker"
}

# refuses STATUS TEXT COMMAND... expects that status, and a message that holds the text.
refuses() {
    local want=$1 text=$2 got=0 message
    shift 2
    message=$("$@" 2>&1 >/dev/null) || got=$?
    [[ $got == "$want" && $message == *"$text"* ]] ||
        { echo "wanted status $want and '$text', got $got and: $message" >&2 && false; }
}

# fails COMMAND... expects status 1, as from a grep that finds nothing.
fails() {
    refuses 1 '' "$@"
}

# on_terminal COMMAND prints what a terminal would get.
on_terminal() {
    script -qec "$1" /dev/null
}

# A make that the tests' own make does not steer.
own_make() {
    env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS make -s "$@"
}
