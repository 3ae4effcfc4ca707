#!/usr/bin/env bats
# What every tool does when its surroundings fail: never a hang, a crash, or a partial result with
# status 0.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$DATA"/*.csv .
    bdasample --seed 1 -n 200 'weight ~ group' plants.csv >fit 2>/dev/null
    bdapredict fit >predictions
}

COMMANDS=(
    'bdacalc z=2*sigma fit'
    'bdacalibrate --seed 1 -r 4 weight~1 plants.csv'
    'bdacalibrate --seed 1 -r 3 -n 30 weight~group plants.csv'
    'bdacheck fit'
    'bdacover binomial -n 200'
    'bdadecide fit'
    'bdadiag fit'
    'bdadist normal(0,1)'
    'bdadraws --thin 2 fit'
    'bdafit --seed 1 -m laplace -n 200 weight~group plants.csv'
    'bdagp --seed 1 -m map Reaction~Days sleep.csv'
    'bdaloo fit'
    'bdamix --seed 1 -n 30 weight plants.csv'
    'bdanet --seed 1 --hidden 4 --members 2 --epochs 5 -n 10 Reaction~Days sleep.csv'
    'bdapca --seed 1 -n 30 sleep.csv'
    'bdanet --seed 1 --hidden 4 --members 2 -n 50 Reaction~Days sleep.csv'
    'bdaplot-ascii dens sigma ./fit'
    'bdaplot-svg ppc-dens ./predictions'
    'bdapredict fit'
    'bdarisk binomial -n 200'
    'bdasample --seed 1 -n 100 Reaction~Days+(1|Subject) sleep.csv'
    'bdascore predictions'
    'bdasens fit'
    'bdatopics --seed 1 -k 2 -c 1 -n 3 --warmup 2 news.csv'
    'bdatopics --seed 1 -k 4 -c 1 -n 20 --thin 1 --warmup 16 news.csv'
)

# for_each CHECK calls it with the words of each command.
for_each() {
    local command words
    cd "$BATS_FILE_TMPDIR" || return
    for command in "${COMMANDS[@]}"; do
        echo "$command"
        read -ra words <<<"$command"
        "$1" "${words[@]}"
    done
}

@test "there is a command for every tool" {
    same <(printf '%s\n' "${COMMANDS[@]%% *}" | sort -u) <(basename -a "$ROOT"/cmd/* | sort)
}

on_full_disk() {
    local status=0
    "$@" >/dev/full 2>"$BATS_TEST_TMPDIR/errors" || status=$?
    [[ $status == 1 ]] && grep -q 'No space left' "$BATS_TEST_TMPDIR/errors"
}

@test "a full disk is reported" {
    for_each on_full_disk
}

@test "with standard error closed, messages stay out of the results" {
    rows y/1/NA/3/4 >data.csv
    bdasample --seed 1 -n 20 'y ~ 1' data.csv >wanted 2>/dev/null
    bdasample --seed 1 -n 20 'y ~ 1' data.csv 2>&- | cmp - wanted
}

on_closed_pipe() {
    local status=0
    "$@" >&8 2>"$BATS_TEST_TMPDIR/errors" || status=$?
    [[ $status == 141 ]] && ! grep -qi 'pipe\|write' "$BATS_TEST_TMPDIR/errors"
}

@test "a closed pipe ends a tool quietly" {
    mkfifo pipe
    # shellcheck disable=SC2094 # both ends, so that neither waits
    exec 7<>pipe 8>pipe 7<&-
    for_each on_closed_pipe
}

on_interrupt() {
    local status=0
    timeout --preserve-status -s INT -k 10 0.03 "$@" >&8 || status=$?
    [[ $status == 130 ]]
}

@test "an interrupt ends a tool, even while it waits to write" {
    mkfifo pipe
    exec 8<>pipe
    dd if=/dev/zero of=pipe oflag=nonblock bs=4096 2>/dev/null || true
    for_each on_interrupt
}

on_little_memory() {
    local kilobytes status
    "$@" >"$BATS_TEST_TMPDIR/whole" 2>/dev/null
    for kilobytes in ${BDA_MEMORY_LIMITS:-500 1000 2000 10000 250000}; do
        status=0
        timeout 20 prlimit --data=$((kilobytes * 1024)) "$@" \
            >"$BATS_TEST_TMPDIR/output" 2>"$BATS_TEST_TMPDIR/errors" || status=$?
        echo "$kilobytes kB: status $status"
        case $status in
        0) cmp "$BATS_TEST_TMPDIR"/{whole,output} ;;
        1) grep -qi 'memory' "$BATS_TEST_TMPDIR/errors" ;;
        *) grep -q 'error while loading shared libraries' "$BATS_TEST_TMPDIR/errors" ;;
        esac
    done
}

@test "with too little memory, a tool says so or gives its whole result" {
    prlimit --data=$((1 << 28)) bdadiag --version &>/dev/null ||
        skip 'the address sanitizer cannot run under a limit'
    for_each on_little_memory
}
