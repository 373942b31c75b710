#compdef corral
# zsh completion for corral(1). Commands and flags come from --help.

# Sets $reply to the _arguments specs of the flags in that help text.
_corral_flags() {
    local line name value text
    local -A actions=(FILE _files PATH _files FOLDER '_files -/' HOST _hosts HOSTLIST _hosts
                      USER _users USERS _users ID _corral_ids IDS _corral_ids JOB _corral_ids)
    reply=()
    # The description of a long flag starts on the next line.
    for line in ${(M)${(f)${1//$'\n'   /   }}:#  -*}; do
        [[ $line =~ '^  ([^ ]+) ?([^ ]*) *(.*)' ]] || continue
        value=$match[2] text=${match[3]//(#m)[][:\\]/\\$MATCH}
        for name in ${(s:,:)match[1]}; do
            if [[ -z $value ]]; then
                reply+=("${name}[$text]")
            else
                [[ $name == --* ]] && name+='=' || name+='+'
                reply+=("${name}[$text]:${value}:${actions[$value]:- }")
            fi
        done
    done
}

# Asks this machine's daemon only, so that a Tab never opens a connection to another host.
_corral_ids() {
    [[ -z ${(M)typed:#(-H|--host)*} ]] || return 1
    local -a query=(list --steps) ids
    [[ $subcommand == (acct|report|rerun|status|logs) ]] && query=(acct --format JobID,JobName,State)
    ids=(${(f)"$($typed[1] ${(M)typed:#--session} --no-ask-password $query 2>/dev/null |
        sed -E '1d; s/^([0-9]+)_\[[^ ]*/\1/; s/ +/:/')"})
    _describe -t jobs job ids
}

_corral() {
    local curcontext=$curcontext state line subcommand help
    local -a typed=(${(Q)words}) reply subcommands rest
    local -A opt_args

    help=$($typed[1] --help 2>/dev/null)
    _corral_flags $help
    _arguments -C -A '-*' $reply '1: :->command' '*:: :->arguments' && return
    if [[ $state == command ]]; then
        subcommands=(${(f)"$(sed -nE 's/^  ([a-z][a-z-]*)  +/\1:/p' <<<$help)"})
        _describe -t commands command subcommands
        return
    fi
    [[ $state == arguments ]] || return 1

    subcommand=$words[1]
    help=$($typed[1] $subcommand --help 2>/dev/null)
    _corral_flags $help
    case $subcommand in
    run | alloc) rest=('(-)1:command:_command_names -e' '*::argument:_normal') ;;
    node) rest=('1:action:(drain undrain topology reload)') ;;
    signal) rest=('1:signal:_signals' '*: :_corral_ids') ;;
    bcast | map | submit) rest=('*:file:_files') ;;
    *) [[ $help == *"Usage: corral $subcommand [OPTIONS] "(\[|)ID* ]] && rest=('*: :_corral_ids') ;;
    esac
    _arguments -s -S $reply $rest
}

_corral "$@"
