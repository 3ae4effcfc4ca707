#!/usr/bin/env bats

load helpers

run_make() {
    own_make -C "$ROOT" BUILD="$(realpath --relative-to="$ROOT" "$BDA_BUILD")" \
        ${BDA_LEVELS+"LEVELS=$BDA_LEVELS"} "$@"
}

@test "install and uninstall honour DESTDIR and PREFIX" {
    places=(DESTDIR="$PWD/my stage" PREFIX=/opt/x)
    run_make -o all install "${places[@]}"
    cd "my stage/opt/x"
    [[ -f share/man/man1/bdasample.1 && -f share/man/man7/bda-model.7 ]]
    bin/bdasample 'Reaction ~ Days' share/bda/sleep.csv | bin/bdadiag --check
    run_make uninstall "${places[@]}"
    [[ -z $(find . -type f) ]]
}

@test "the Debian package runs wherever it is unpacked, and names what it needs" {
    run_make -o all deb
    package=("$BDA_BUILD/bda_$(bdadiag --version | cut -d ' ' -f 3)"_*.deb)
    needs=$(dpkg-deb --field "${package[0]}" Depends)
    [[ $needs == *libcsv*libgsl*libopenblas* && $needs != *r-mathlib* ]]
    dpkg-deb --extract "${package[0]}" .
    ldd usr/bin/bdadiag | grep -F "$PWD/" | grep libRmath
    [[ -f usr/share/man/man7/bda.7.gz && -f usr/share/bash-completion/completions/bdaloo ]]
    [[ -f usr/share/bda/roaches/Makefile ]]
    usr/bin/bdasample 'Reaction ~ Days' usr/share/bda/sleep.csv | usr/bin/bdadiag --check
}

@test "the tarball has all that the build, the tests and the installation use" {
    run_make dist
    name=bda-$(bdadiag --version | cut -d ' ' -f 3)
    tar -xzf "$BDA_BUILD/$name.tar.gz"
    for part in cmd lib man scripts t data; do
        diff -r -x out -x __pycache__ "$ROOT/$part" "$name/$part"
    done
    own_make -n -C "$name" check lint install >/dev/null
}

# completes WORD... prints what bash would offer for the last word.
completes() {
    cp "$ROOT/scripts/completion.bash" "$1"
    # shellcheck disable=SC2016 # for the inner shell
    bash -c '. "./$1"; COMP_CWORD=$(($# - 1)); _bda "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"' \
        bash "$@"
}

@test "completion offers options, their choices, and kinds of plot" {
    [[ $(completes bdaloo --point) == --pointwise ]]
    [[ $(completes bdafit -m lap) == laplace ]]
    [[ $(completes bdasample --family negb) == negbinomial ]]
    [[ $(completes bdaplot-svg ppc-d) == ppc-dens ]]
    [[ $(completes bdacover bin) == binomial ]]
    [[ -z $(completes bdadiag --check '') ]]
}

@test "make names the packages that are missing" {
    mkdir include
    echo '#error' >include/csv.h
    refuses 2 'name them: libcsv-dev' run_make BUILD="$PWD/build" CPPFLAGS="-I$PWD/include"
}
