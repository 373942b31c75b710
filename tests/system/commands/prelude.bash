#!/bin/bash
# What each session's shell knows. Its folder has two FIFOs: a job says "echo >ready" to a session
# that waits in "read <ready", and waits for the session in "read <go".
set -o pipefail

# on SIDE COMMAND...: for what one side needs and the other does not.
on() { [[ ${side:?} != "$1" ]] || "${@:2}"; }

# script LINE...: writes job.sh, which is not executable.
script() { printf '%s\n' '#!/bin/bash' "$@" >job.sh; }

# Each of these three takes sbatch's arguments, and prints the job's id.
job() { sbatch --parsable "$@"; }
held() { job --hold "$@" --wrap true; }
ran() {
    local id
    id=$(job "$@") && ended "$id" && echo "$id"
}

# running FLAG...: prints the id of a job that has started, and lasts until "echo >go".
running() { job "$@" --wrap 'echo >ready; read x <go' && read -r <ready; }

# output ARGUMENT...: runs a batch job, and prints what it wrote.
output() { ran --output=output "$@" >/dev/null && cat output; }

# ended ID: waits for a job or an array. Slurm's own "sbatch --wait" looks only every few seconds.
ended() {
    if [[ $side == corral ]]; then
        corral wait "$1" &>/dev/null || true
    else
        while [[ $(squeue --noheader --jobs="$1") ]]; do sleep 0.1; done
    fi
}

# pick KEY...: those of scontrol's Key=Value words, in the order asked for.
pick() {
    local text key
    text=$(cat)
    for key; do grep -oP "(?<!\S)$key=\S*" <<<"$text" || echo "no $key"; done | paste -sd ' '
}

# shown ID KEY...
shown() { scontrol show job "$1" | pick "${@:2}"; }

# understood KEYS LINE...: those keys of a held job, for each line as its script's only directive.
understood() {
    local line id keys
    read -ra keys <<<"$1"
    for line in "${@:2}"; do
        script "#SBATCH $line" true
        id=$(job --hold job.sh) && echo "$line: $(shown "${id%;*}" "${keys[@]}")"
    done
}

# variables NAME...: a command that prints each SLURM_NAME.
variables() {
    local name
    for name; do printf '%s ' "echo $name=\${SLURM_$name-unset};"; done
}

# listeners: writes a job.sh with a child, and a step whose task has one. Once `listening` has
# returned, `heard N` waits until N of the four have got SIGUSR1, and names all that have.
listeners() {
    mkfifo heard && exec 8<>heard 9<>ready
    cat >listener <<'END'
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
name = sys.argv[1] + ("" if os.fork() else "'s child")
print(file=open("ready", "w"), flush=True)
while signal.sigwait([signal.SIGUSR1]):
    print(name, file=open("heard", "w"), flush=True)
END
    script 'srun python3 listener task &' 'exec python3 listener script'
}
listening() { for _ in 1 2 3 4; do read -ru 9; done; }
heard() {
    local name count=0
    while { ((count++ < $1)) || read -rt 0 -u 8; } && read -ru 8 name; do echo "$name"; done | sort
}
