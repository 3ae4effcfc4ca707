#!/usr/bin/env bats
# What the tools need of the machine, and how they use it.

load helpers

@test "a library that lacks OpenBLAS's routines is an error" {
    echo 'int nothing;' | cc -shared -x c -o libopenblas.so.0 -
    simulate y,x,w 'for (i = 0; i < 500; i++) print z(), z(), z()'
    LD_LIBRARY_PATH=$PWD refuses 1 'undefined symbol: dgemm_' bdagp -m map --inducing 20 'y ~ x + w' d.csv
}

@test "long work shows on a terminal, and a tool that only waits for it does not" {
    simulate y,x,w,v 'for (i = 0; i < 3000; i++) print z(), z(), z(), z()'
    on_terminal "timeout 2 bdagp -j 1 --kernel matern32 'y ~ x + w + v' d.csv | bdadiag" >screen || :
    grep -q 'bdagp: .*, 1 s' screen
    fails grep 'bdadiag: working' screen
}

@test "each build of the kernels gives the same answer" {
    [[ -d $BDA_BUILD/lib/bda/glibc-hwcaps ]] || skip 'there is only one'
    fit=(bdafit --summary -m map -f bernoulli 'switched ~ dist + arsenic' "$DATA/wells.csv")
    want=$("${fit[@]}" | cell b_arsenic mode)
    for lacked in AVX512F AVX512F,-AVX2; do
        near "$(GLIBC_TUNABLES=glibc.cpu.hwcaps=-$lacked "${fit[@]}" | cell b_arsenic mode)" "$want" 1e-7
    done
    GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 ldd "$BDA_BUILD/bin/bdafit" | grep 'bda/libbda'
}
