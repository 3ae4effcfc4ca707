#!/usr/bin/env bats
# Input past a stated limit is refused before it costs much.

load helpers

# capped COMMAND... allows 20 s of CPU and, unless the address sanitizer forbids it, 600 MB.
capped() {
    local memory=--data=$((600 << 20))
    prlimit "$memory" bdadiag --version &>/dev/null || memory=--data=unlimited
    prlimit --cpu=20 "$memory" "$@"
}

# repeated TEXT COUNT
repeated() {
    awk -v text="$1" -v count="$2" 'BEGIN { while (count--) printf "%s", text }'
}

@test "columns, cells and endless lines" {
    { repeated 1, 1000000 && echo 1; } >wide.csv
    refuses 1 columns capped bdasample 'V1 ~ 1' wide.csv
    refuses 1 columns capped bdadiag wide.csv
    { printf 'y,g\n1,' && repeated 0123456789abcdefg 65536 && echo; } >long.csv
    refuses 1 'longer than 1048576' capped bdasample 'y ~ g' long.csv
    refuses 1 '256 MB' capped bdasample 'y ~ x' <(tr '\0' x </dev/zero)
}

@test "endless comments" {
    refuses 1 '1000000 lines' capped bdadiag <(echo '# bda-draws 1' && yes '# a: b')
}

@test "the length and nesting of a model" {
    { echo 'y ~ 1' && repeated '                ' 65536; } >long
    refuses 1 'limit of 1048576 bytes' capped bdasample -v y=1,2 --model long
    { printf 'y ~ ' && repeated '(' 500000; } >deep
    refuses 1 'nested deeper' capped bdasample -v y=1,2 --model deep
    refuses 1 'limit of 5000 terms' capped bdasample -v y=1,2 "y ~ ($(seq -s + -f 'poly(y, %g)' 40))^9"
}

@test "the size of a run" {
    refuses 2 'limited to 100000' capped bdasample -v y=1,2,3 -c 1000000000 'y ~ 1'
    refuses 2 'that a run may hold' capped bdasample -v y=1,2,3 -n 500000000 'y ~ 1'
    refuses 2 'limited to 2147483647' capped bdasample -v y=1,2,3 --prior-only -n 1000000000 'y ~ 1'
}

@test "the size of a design" {
    seq 150000 | awk 'BEGIN { print "y,g,h" } { print $1 % 7 ",a" $1 ",b" $1 % 4000 }' >tall.csv
    refuses 1 'limit of 5000 columns' capped bdasample 'y ~ g' tall.csv
    refuses 1 'limit of 536870912 cells' capped bdasample 'y ~ h' tall.csv
    refuses 1 'categories are more than the limit' capped bdasample -f categorical 'g ~ 1' tall.csv
}
