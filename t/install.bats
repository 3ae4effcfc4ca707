#!/usr/bin/env bats

load helpers

# The tests' own make must not steer this one.
run_make() {
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" "$@"
}

@test "install and uninstall honour DESTDIR and PREFIX" {
    places=(BUILD="$(realpath --relative-to="$ROOT" "$BDA_BUILD")" DESTDIR="$PWD/my stage" PREFIX=/opt/x)
    run_make -o all install "${places[@]}"
    cd "my stage/opt/x"
    [[ -f share/man/man1/bdasample.1 && -f share/man/man7/bda-model.7 ]]
    bin/bdasample 'Reaction ~ Days' share/bda/sleep.csv | bin/bdadiag --check
    run_make uninstall "${places[@]}"
    [[ -z $(find . -type f) ]]
}

@test "make names the packages that are missing" {
    mkdir include
    echo '#error' >include/csv.h
    refuses 2 'name them: libcsv-dev' run_make BUILD="$PWD/build" CPPFLAGS="-I$PWD/include"
}
