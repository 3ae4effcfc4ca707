# Bash completion for bda's tools. It asks each tool what it takes, so it has no lists of its own.

# The names after "one of" in the complaint that a command makes.
_bda_choices() {
    "$@" 2>&1 </dev/null | sed -n 's/.*one of //; T; s/[;(].*//; s/,//g; p'
}

_bda_words() {
    local tool=$1 word=$2 before=$3
    case $before in
    -f | --family) _bda_choices "$tool" --family '?' -v y=1 'y ~ 1' && return ;;
    -[a-zA-Z] | --?*) _bda_choices "$tool" "$before" '?' --version ;;
    esac
    if [[ $word == -* ]]; then
        "$tool" --help | sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p'
    elif [[ $tool == *bdaplot-* && $COMP_CWORD == 1 ]]; then
        "$tool" --help | sed -n '/^Kinds/,/^$/s/^.\{18\}//p' | sed '1d; s/[][;.A-Z]//g'
    elif [[ $tool =~ bda(cover|risk)$ && $COMP_CWORD == 1 ]]; then
        _bda_choices "$tool" '?'
    fi
}

_bda() {
    mapfile -t COMPREPLY < <(compgen -W "$(_bda_words "$@")" -- "$2")
}

# bash-completion loads this file under each tool's name. Where nothing matches, files are offered.
complete -o default -F _bda "${BASH_SOURCE[0]##*/}"
