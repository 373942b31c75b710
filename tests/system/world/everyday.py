"""Everyday commands. $RUN is nothing, srun or corral run; each is run in an empty folder.

`await FILE` waits until a command has done `echo >FILE`.
"""

PRELUDE = 'mkfifo ready; await() { read -r _ <"$1"; }; set -m'

POOL = """import multiprocessing as mp
if __name__ == "__main__":
    for way in ("fork", "spawn", "forkserver"):
        with mp.get_context(way).Pool(3) as pool:
            print(sum(pool.map(abs, range(-50, 0))))"""

COMMANDS = {
    "a pipeline": "seq 100000 | $RUN sort -rn | $RUN head -n 2",
    "a reader that leaves early": "$RUN yes | head -n 1; echo ${PIPESTATUS[0]}",
    "binary data":
        "head -c 3000000 /dev/urandom >in; $RUN gzip <in | $RUN gunzip | cmp - in; echo $?",
    "a last line without its end": "$RUN printf 'a\\nb'; echo c",
    "a here-document": "$RUN cat <<END\none\nEND",
    "a loop that reads its input": "seq 3 | while read -r n; do $RUN echo $n; done",
    "input that is read in part": "seq 3 >in; { $RUN head -n 1; echo then; cat; } <in",
    "stdout and stderr in order":
        "$RUN sh -c 'for n in 1 2 3; do echo $n; echo e$n >&2; done' >out 2>&1; cat out",
    "stdout and stderr apart": "$RUN sh -c 'echo a; echo b >&2' >out 2>err; grep . out err",
    "appending": "echo a >out; $RUN echo b >>out; { $RUN echo c; echo d; } >>out; cat out",
    "a full disk": "$RUN echo a >/dev/full; echo $?",
    "closed streams": "$RUN true <&- >&- 2>&-; echo $?",
    "command substitution": 'echo "<$($RUN echo a)>"',
    "process substitution": "$RUN cat <(echo a)",
    "a descriptor above 2": "$RUN sh -c 'echo a >&3' 3>out; cat out",
    "odd arguments": "$RUN printf '[%s]' '' ' a ' '*' $'\\n\\xff' -n | od -An -tx1",
    "an exported function": "greet() { echo hi $1; }; export -f greet; $RUN bash -c 'greet you'",
    "umask and limits": "umask 027; ulimit -Sn 321; $RUN sh -c 'umask; ulimit -n'",
    "nice": "nice -n 7 $RUN nice",
    "a folder behind a link": "mkdir real; ln -s real link; cd link; basename $($RUN sh -c pwd)",
    "exit codes": "for n in 0 1 42 255; do $RUN sh -c \"exit $n\"; echo $?; done",
    "a crash": "ulimit -c 0; $RUN sh -c 'kill -SEGV $$'; echo $?",
    "a missing program": "$RUN no-such; echo $?; touch plain; $RUN ./plain; echo $?",
    "a script without #!": "echo 'echo a' >bare; chmod +x bare; $RUN ./bare",
    "a trap for SIGTERM": """$RUN sh -c 'trap "echo caught; exit 3" TERM; echo >ready
                                         sleep 60 >/dev/null & wait' &
                             await ready; kill $!; wait $!; echo $?""",
    "a trap for SIGUSR1": """$RUN sh -c 'trap "echo saved; exit" USR1; echo >ready
                                         sleep 60 >/dev/null & wait' &
                             await ready; kill -USR1 %1; wait $!""",
    "a trap for the exit": "$RUN bash -c 'trap \"echo bye\" EXIT; false'; echo $?",
    "nohup": """mkfifo go; nohup $RUN sh -c 'echo >ready; read -r _ <go; echo alive' >out &
                await ready; kill -HUP %1; timeout 9 sh -c 'echo >go'; wait; cat out""",
    "an ignored signal": "trap '' HUP; $RUN sh -c 'kill -HUP $$; echo alive'",
    "timeout": "timeout 1 $RUN sleep 60; echo $?",
    "make -j": """printf 'all: a b c d\\na b c d:\\n\\t@$(RUN) touch $@\\n' >Makefile
                  make -s -j4; ls a b c d""",
    "make -j within": """printf 'all: a b\\na b:\\n\\t@touch $@\\n' >Makefile
                         $RUN make -s -j4; ls a b""",
    "make's jobserver":
        """printf 'all:\\n\\t@+$(RUN) $(MAKE) -s one\\none:\\n\\t@echo a\\n' >Makefile
           style=$(make --help | grep -q jobserver-style && echo --jobserver-style=pipe)
           make -s -j2 $style 2>&1""",
    "xargs -P": "seq 12 | xargs -P 4 -n 1 $RUN echo | sort -n | xargs",
    "multiprocessing": f"cat >pool.py <<END\n{POOL}\nEND\n$RUN python3 pool.py",
    "a lock": "flock lock $RUN flock -n lock true; echo $?",
    "a process left behind": """$RUN sh -c 'sleep 60 </dev/null >/dev/null 2>&1 & echo $! >pid'
                                kill $(cat pid); echo $?""",
    "timing": """TIMEFORMAT=%0U; work='while time.process_time() < 1.5: sum(range(99999))'
                 { time $RUN python3 -c "import time"$'\\n'"$work"; } 2>&1 | grep -c '^0$'""",
    "the number of CPUs": "$RUN nproc",
}

# These run on a terminal, into which "yes" is typed. With --pty where $PTY stands.
ON_A_TERMINAL = {
    "colour for a terminal": "$RUN sh -c '[ -t 1 ] && echo terminal || echo pipe'",
    "a prompt": "$RUN bash -c 'read -r answer; echo got $answer'",
    "a password prompt": "$RUN bash -c 'read -r answer </dev/tty; echo got $answer' 2>/dev/null",
    "a password prompt, with --pty":
        "$RUN $PTY bash -c 'read -r answer </dev/tty; echo got $answer'",
    "the window's size": "stty rows 31 cols 99; $RUN $PTY sh -c 'read -r _; stty size'",
    "curses": "$RUN $PTY python3 -c 'import curses; print(curses.wrapper(lambda w: w.getkey()))'",
}
