#!/usr/bin/env bats
# Reading draws: our streams, whole and damaged, CmdStan's files and plain tables.

load helpers

FIXTURE=$BATS_TEST_DIRNAME/fixtures/version-1.draws

# chain K prints the fixture's chain K as a run of its own.
chain() {
    sed -e "s/^# chains: 2/# chain: $1/" -e "/^$((3 - $1)),/d" -e 's/16 draws/8 draws/' "$FIXTURE"
}

# cmdstan ID [SAVE_WARMUP] prints a thinned run whose warm-up is 1000 and whose draws are 1 to 7.
cmdstan() {
    printf '# %s\n' 'stan_version_major = 2' 'model = m' 'method = sample (Default)' \
        '  num_samples = 20' '  num_warmup = 10' "  save_warmup = ${2:-false}" '  thin = 3' \
        "id = $1" 'seed = 5'
    echo lp__,theta.1.2
    [[ -z ${2:-} ]] || rows -1,1000/-1,1000/-1,1000/-1,1000
    printf '# %s\n' 'Adaptation terminated' 'Step size = 0.5'
    seq -f '-1,%g' 7
    echo '#  Elapsed Time: 0 seconds'
}

@test "every release opens a stream of version 1" {
    bdadiag --stats mean "$FIXTURE" >out
    [[ $(cell b_Intercept mean <out) == 5 ]]
    [[ $(cut -d, -f1 out | tr '\n' ' ') == 'variable lp__ b_Intercept "b_g[a sigma ' ]]
}

@test "every release rebuilds the models of version 1" {
    for known in formula:-0.6422032422:-0.820901475185 written:-2.10241114953:-1.21956575318; do
        IFS=: read -r kind fifth last <<<"$known"
        bdapredict --type log_lik --summary "${FIXTURE%.draws}-$kind.draws" >out
        near "$(cell 5 mean <out)" "$fifth" 1e-8
        near "$(cell 12 mean <out)" "$last" 1e-8
    done
}

@test "a later version is refused" {
    sed '1s/1/3/' "$FIXTURE" >later
    refuses 1 'later format' bdadiag later
}

@test "chains concatenate in any order, from any seed" {
    bdadiag "$FIXTURE" >joint
    { chain 2 && chain 1; } | bdadiag | cmp - joint
    bdadiag <(chain 1) <(chain 2 | sed 's/^# seed: 1/# seed: 2/; s/^# key: 0/# key: f/') | cmp - joint
}

@test "a repeated chain or another model is refused" {
    refuses 1 'chain 1 is repeated' bdadiag "$FIXTURE" <(chain 1)
    refuses 1 'family lines differ' bdadiag <(chain 1) <(chain 2 | sed s/gaussian/student/)
    refuses 1 'prior lines differ' bdadiag <(chain 1) <(chain 2 | sed '2a# prior: flat')
    refuses 1 'columns differ' bdadiag <(chain 1) <(chain 2 | sed s/,sigma,/,tau,/)
}

@test "a stream cut at any byte is refused" {
    size=$(wc -c <"$FIXTURE")
    for n in $(seq 0 23 $((size - 2))) $((size - 2)); do
        head -c "$n" "$FIXTURE" >short
        run bdadiag short
        ((status == 1))
    done
    head -n -1 "$FIXTURE" >short
    refuses 1 'cut short after 16 draws' bdadiag short
    refuses 1 'cut short' bdadiag <(chain 1 | head -n -1 && chain 2)
    refuses 1 'empty' bdadiag /dev/null
}

@test "--partial uses the whole rows of a short stream" {
    chain 1 | head -n -1 | head -c -2 >short
    [[ $(bdadiag --partial --sampler short | cell 1 draws) == 7 ]]
    [[ $({ cat short && chain 2; } | bdadiag --partial --sampler | cell 2 draws) == 8 ]]
}

@test "rows removed by awk leave summaries, and the reason for the rest" {
    awk -F, '!/^[0-9]/ || $8 == 0' "$FIXTURE" | bdadiag >out 2>err
    near "$(cell b_Intercept mean <out)" 5.133333 1e-6
    [[ $(cell b_Intercept rhat <out) == NA && $(cell sigma ess_bulk <out) == NA ]]
    grep -q altered err
    grep -q 'withheld: the chains differ in length' err
    refuses 1 'lost its column names' bdadiag <(grep -v '^\.chain' "$FIXTURE")
    refuses 1 'follows the end' bdadiag <(cat "$FIXTURE" && echo 1,2)
}

@test "CmdStan's saved warm-up is dropped, and its names are indexed" {
    wanted=$(rows 'variable,mean/"theta[1,2]",4')
    [[ $(bdadiag -V theta -s mean <(cmdstan 1 true) <(cmdstan 2 1)) == "$wanted" ]]
    [[ $({ cmdstan 1 && cmdstan 2 true; } | bdadiag -V theta -s mean) == "$wanted" ]]
    [[ $(cmdstan 1 true | grep -v Adaptation | bdadiag -V theta -s mean) == "$wanted" ]]
}

@test "a short or repeated CmdStan file is refused" {
    refuses 1 'cut short after 6' bdadiag <(cmdstan 1 | head -n -2)
    refuses 1 'cut short after 0' bdadiag <(cmdstan 1 true | head -n 12)
    refuses 1 'chain 1 of seed 5 is repeated' bdadiag <(cmdstan 1) <(cmdstan 1)
}

@test "the files of one CmdStan run with num_chains share an id" {
    cmdstan 1 | sed '/^# id = /a # num_chains = 2' >first
    awk -F, -v OFS=, '/^[-0-9]/ { $NF += 1 } 1' first >second
    run bdadiag first second
    [[ $status == 0 ]]
    refuses 1 'is repeated' bdadiag first first
}

@test "a plain table may have any separator, and its rows any order" {
    grep -v '^#' "$FIXTURE" | sed 's/a,b/ab/' >plain
    bdadiag plain >wanted
    tr , '\t' <plain | bdadiag | cmp - wanted
    sed 's/,/;/g; 2,$s/\./,/g; s/$/\r/' plain | bdadiag | cmp - wanted
    sed '1s/.chain,.iteration/chain,draw/' plain | bdadiag | cmp - wanted
    { head -n 1 plain && tail -n +2 plain | sort -t, -k3; } | bdadiag | cmp - wanted
    [[ $(seq 9 | bdadiag | cell V1 mean) == 5 ]]
}

@test "a bad table is refused with its line" {
    refuses 1 ":3: 'two' in column 'x'" bdadiag <(rows x/1/two)
    refuses 1 ":3: '#NUM!'" bdadiag <(rows 'x,y/1,2/#NUM!,3')
    refuses 1 ':3: this row has 1 cell' bdadiag <(rows x,y/1,2/3)
    refuses 1 "two columns are named 'x'" bdadiag <(rows x,x/1,2)
    refuses 1 'iteration 1 of chain 1 is repeated' bdadiag <(rows .iteration,x/1,2/1,3)
    refuses 1 'whole numbers' bdadiag <(rows .chain,x/1.5,2)
    refuses 1 '.log_weight is missing' bdadiag <(rows x,.log_weight/1,NA)
    refuses 1 'weight of zero' bdadiag <(rows x,.log_weight/1,-Inf)
    refuses 1 'no draws' bdadiag <(rows x,y)
    refuses 1 iconv bdadiag <(rows x/1 | iconv -t UTF-16)
    refuses 1 'No such file' bdadiag absent
}
