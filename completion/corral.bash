# shellcheck shell=bash
# bash completion for corral(1). Commands and flags come from --help.

_corral_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

_corral_help() {
    "${words[0]}" ${subcommand:+"$subcommand"} --help 2>/dev/null
}

# Fills in $values, which maps each flag to the name of its value, if it takes one.
_corral_read_flags() {
    local names value name
    values=()
    while read -r names value; do
        for name in ${names//,/ }; do
            values[$name]=$value
        done
    done < <(_corral_help | sed -nE 's/^  (-[^ ]+)( [^ ]+)?.*/\1\2/p')
}

# Asks this machine's daemon only, so that a Tab never opens a connection to another host.
_corral_ids() {
    local query=(list --steps)
    [[ $subcommand != @(acct|report|rerun|status|logs) ]] || query=(acct --format JobID)
    [[ $remote ]] || _corral_offer "$("${words[0]}" ${session:+--session} --no-ask-password \
        "${query[@]}" 2>/dev/null | awk 'NR > 1 { sub(/_\[.*/, "", $1); print $1 }')"
}

_corral_value() {
    case $1 in
    FILE | PATH) _filedir ;;
    FOLDER) _filedir -d ;;
    HOST | HOSTLIST) _known_hosts_real -- "$cur" ;;
    USER | USERS) _corral_offer "$(compgen -u)" ;;
    ID | IDS | JOB) _corral_ids ;;
    esac
}

_corral_argument() {
    case $subcommand,$1 in
    ,0) _corral_offer "$(_corral_help | sed -nE 's/^  ([a-z][a-z-]*)  .*/\1/p')" ;;
    node,0) _corral_offer drain undrain topology reload ;;
    signal,0) _corral_offer "$(compgen -A signal SIG | cut -c4-)" ;;
    bcast,* | map,* | submit,*) _filedir ;;
    *) [[ $(_corral_help) != *'Usage: corral '"$subcommand [OPTIONS] "?(SIGNAL |\[)ID* ]] || _corral_ids ;;
    esac
}

_corral() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split
    _init_completion -s || return

    local subcommand='' session='' remote='' arguments=0 i
    local -A values
    _corral_read_flags
    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        --session) session=1 ;;
        -H* | --host*) remote=1 ;;
        esac
        if [[ ${words[i]} == -?* ]]; then
            [[ ! ${values[${words[i]}]-} ]] || ((i += 1))
        elif [[ ! $subcommand ]]; then
            subcommand=${words[i]}
            _corral_read_flags
        elif [[ $subcommand == @(run|alloc) ]]; then
            _corral_command_line "$i"
            return
        else
            ((arguments += 1))
        fi
    done

    if [[ $prev == -?* && ${values[$prev]-} ]]; then
        _corral_value "${values[$prev]}"
    elif [[ $cur == -* ]]; then
        _corral_offer "$(compgen -W "${!values[*]}" -- --)"
    elif [[ $subcommand == @(run|alloc) ]]; then
        _corral_command_line "$cword"
    else
        _corral_argument "$arguments"
    fi
}

# The words from that one on are a command line of their own.
_corral_command_line() {
    local offset=$1 i
    if declare -F _comp_command_offset >/dev/null; then
        _comp_command_offset "$offset"
        return
    fi
    # Before version 2.12 it counts in bash's own words, which are also split at "=".
    for ((i = 1; i <= offset && i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} != = ]] || ((offset += 2))
    done
    _command_offset "$offset"
}

complete -F _corral corral
