# shellcheck shell=bash
# Bash completion for yokecl. An empty answer falls back on file names.

_yokecl_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

# Options, then a program with arguments of its own.
_yokecl_options_then_program() {
    local at=2
    while ((at < COMP_CWORD)); do
        case ${COMP_WORDS[at]} in
        --) ((at++)) && break ;;
        --config | --report | --trace | --tolerance)
            [[ ${COMP_WORDS[at + 1]} == = ]] && ((at++))
            ((at += 2))
            ;;
        -*) ((at++)) ;;
        *) break ;;
        esac
    done
    if ((at > COMP_CWORD)); then
        return
    elif ((at == COMP_CWORD)) && [[ ${COMP_WORDS[at]} == -* && ${COMP_WORDS[at - 1]} != -- ]]; then
        _yokecl_offer -W "$1 --help --"
    elif declare -F _command_offset >/dev/null; then
        _command_offset "$at"
    elif ((at == COMP_CWORD)); then
        _yokecl_offer -c
    fi
}

_yokecl() {
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _yokecl_offer -W "devices run explain profile config cc --help --version"
        return
    fi
    case ${COMP_WORDS[1]} in
    devices) _yokecl_offer -W "--json --help" ;;
    run) _yokecl_options_then_program "--config --report --trace --verify --tolerance" ;;
    profile) _yokecl_options_then_program "" ;;
    explain)
        if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
            _yokecl_offer -W "--kernel --global --local --set --help --"
        fi
        ;;
    cc)
        if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
            _yokecl_offer -W "-c -dc -dlink -o -I -D -O -std -l -L -Xcompiler -Xlinker --keep --help"
        fi
        ;;
    config) ((COMP_CWORD > 2)) || _yokecl_offer -W check ;;
    esac
}

complete -o default -F _yokecl yokecl
