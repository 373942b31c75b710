"""Calls of sbatch, from the forms in Slurm's manual and the slips that people make with them.

{a}, {b} and {r} stand for two held jobs and a held array.
"""

import random

SEED = 1
# In these, the job runs.
RUNNING = ("files", "export")


class Grammar:
    def __init__(self, seed):
        self.dice = random.Random(seed)

    def pick(self, *choices):
        return choices[int(self.dice.random() * len(choices))]

    def often(self, chance):
        return self.dice.random() < chance

    def number(self, low, high):
        return low + int(self.dice.random() * (high - low + 1))

    def padded(self, low, high):
        return f"{self.number(low, high):0{self.pick(1, 2, 2)}}"

    def some(self, make, most):
        return [make() for _ in range(self.number(1, most))]

    def any_case(self, word):
        return self.pick(word, word, word.upper(), word.lower(), word.capitalize())

    def slip(self, text, chance=0.15):
        if not self.often(chance):
            return text
        return self.pick(f" {text}", f"{text} ", f"{text},", f",{text}", f"{text}:", f'"{text}"',
                         f"={text}", f"+{text}", f"{text}.", text.replace(",", ", "),
                         text.replace(",", ",,"), text.replace(",", ";"), text.replace(":", "."),
                         text.replace(":", "::", 1), text.replace("-", " - "), text[:-1], "")

    def flag(self, name, value, letter=None):
        forms = [[f"--{name}={value}"]] * 3 + [[f"--{name}", value]]
        return self.pick(*forms, *([[f"-{letter}", value]] if letter else []),
                         *([[f"-{letter}{value}"]] if letter and value else []))

    def span(self):
        def part():
            return self.padded(0, self.pick(9, 59, 59, 99))

        days = self.number(0, 40)
        return self.pick(
            f"{self.number(0, 3000)}", f"{part()}:{part()}", f"{part()}:{part()}:{part()}",
            f"{self.number(0, 200)}:00:00", f"{days}-{part()}", f"{days}-{part()}:{part()}",
            f"{days}-{part()}:{part()}:{part()}", f"{days}-00:00:00",
            self.pick(self.any_case("UNLIMITED"), self.any_case("INFINITE"), "-1", "0", f"{days}-",
                      f"{days}:{part()}:{part()}:{part()}", f"{days}h", f"{days}.5", f"{days}days",
                      f":{part()}", f"-{part()}", f"{days}-{part()}-{part()}", f"{days}:"))

    def times(self):
        name = self.pick("time", "time", "time", "time-min")
        return self.flag(name, self.slip(self.span()), "t" if name == "time" else None)

    def clock(self):
        return self.pick(
            f"{self.padded(0, 23)}:{self.number(0, 59):02}",
            f"{self.padded(0, 24)}:{self.number(0, 60):02}:{self.padded(0, 59)}",
            f"{self.padded(1, 12)}:{self.padded(0, 59)}{self.pick('', ' ')}"
            f"{self.any_case(self.pick('am', 'pm'))}",
            self.any_case(self.pick("midnight", "noon", "elevenses", "fika", "teatime", "4pm")))

    def date(self):
        month, day = self.number(1, 12), self.number(1, self.pick(28, 28, 32))
        year = self.number(60, 63)
        return self.pick(
            f"20{year}-{month:02}-{day:02}", f"20{year}-{month:02}-{day:02}",
            f"{month:02}/{day:02}", f"{month:02}/{day:02}/{year}", f"{month:02}{day:02}",
            f"{month:02}{day:02}{year}", f"{month:02}.{day:02}", f"{month:02}.{day:02}.{year}",
            self.any_case(self.pick("today", "tomorrow")),
            self.pick(f"{month}/{day}", f"20{year}-{month}-{day}", f"{month:02}/{day:02}/20{year}",
                      f"20{year}/{month:02}/{day:02}", f"{day:02}.{month:02}.20{year}", "12/31"))

    def moment(self):
        unit = self.pick("", "seconds", "second", "minutes", "minute", "hours", "hour", "days",
                         "day", "weeks", "week", self.pick("s", "min", "h", "d", "months", "Hours"))
        gap = self.pick("", "", "", " ")
        return self.pick(
            self.clock(), self.date(), f"{self.date()}T{self.clock()}",
            f"{self.date()}{self.pick('-', ' ', 'T', 't')}{self.clock()}",
            f"{self.any_case('now')}{gap}{self.pick('+', '+', '-')}{self.number(0, 99)}{gap}{unit}",
            self.pick("now", f"{self.clock()} {self.date()}", f"now+{self.span()}",
                      f"uts{2871000000 + self.number(0, 9999999)}",
                      f"{self.date()}T{self.clock()}Z"))

    def dates(self):
        name = self.pick("begin", "begin", "deadline")
        return self.flag(name, self.slip(self.moment(), 0.08), "b" if name == "begin" else None)

    def sizes(self):
        size = self.pick(
            f"{self.number(0, 1000)}",
            f"{self.number(0, 1000)}{self.any_case(self.pick('M', 'MB'))}",
            f"{self.number(0, 900000)}{self.any_case(self.pick('K', 'KB'))}",
            f"{self.number(0, 1)}{self.any_case(self.pick('G', 'GB'))}", f"0{self.number(1, 99)}",
            f"{self.number(1, 999)}"
            f"{self.pick('MiB', 'Mi', ' M', ' MB', 'B', 'Mo', 'T', '.5M', 'e0')}",
            self.pick("0", "0.5G", "1.0G", "1,000", "0x10", "-1", "max", "G", "1GiB"))
        return self.flag(self.pick("mem", "mem", "mem-per-cpu"), self.slip(size))

    def counts(self):
        name, letter, values = self.pick(
            ("nodes", "N", ("1", "1-1", "1-2", "1-4:2", "01", "0", "0-1", "2", "1,2", "1k", "1-")),
            ("ntasks", "n", ("1", "2", "02", "0", "1.0", "-1", "1-2")),
            ("cpus-per-task", "c", ("1", "2", "02", "0", "2.0")),
            ("ntasks-per-node", None, ("1", "2", "0")),
            ("mincpus", None, ("1", "2", "0")),
            ("nice", None, (str(self.number(0, 10000)), "0", "007")))
        value = self.slip(self.pick(*values), 0.4)
        return [f"--nice={value}"] if name == "nice" else self.flag(name, value, letter)

    def lists(self):
        events = ("BEGIN", "END", "FAIL", "REQUEUE", "ALL", "NONE", "INVALID_DEPEND", "STAGE_OUT",
                  "TIME_LIMIT", "TIME_LIMIT_90", "TIME_LIMIT_80", "TIME_LIMIT_50", "ARRAY_TASKS",
                  "END", "FAIL", "START", "FAILED", "ABORT", "TIMEOUT")
        signal = (self.pick("", "", "B:", "R:", "BR:", "b:", "RB:")
                  + self.pick("USR1", "SIGUSR1", "usr2", "10", "TERM", "SIGINT", "URG",
                              "XCPU", "99")
                  + self.pick("", f"@{self.number(0, 900)}", "@70000", "@", "@5m", "@01:00"))
        mail = ",".join(self.some(lambda: self.any_case(self.pick(*events)), 3))
        gres = self.pick("gpu", "gpu:1", "gpu:2", "gpu:0", "gres/gpu:1", "gres:gpu:2", "gpu:01",
                         "none", "NONE", "gpu=1", "GPU:1", "gpu:1,gpu:1")
        return self.pick(self.flag("mail-type", self.slip(mail)),
                         self.flag("mail-type", self.slip(mail)),
                         self.flag("signal", self.slip(signal)), self.flag("gres", self.slip(gres)))

    def arrays(self):
        def piece():
            first = self.number(0, 60)
            last = first + self.number(-1, 30)
            return self.pick(f"{first}", f"{first:03}", f"{first}-{last}", f"{first}-{last}",
                             f"{first}-{last}:{self.number(0, 7)}")

        indices = ",".join(self.some(piece, 3))
        limit = self.pick("", "", "", f"%{self.number(0, 12)}")
        return self.flag("array", self.slip(self.pick(
            *[indices + limit] * 8, f"[{indices}]{limit}",
            self.pick(f"[{indices}{limit}]", f"{indices}%", f"{piece()}%2,{piece()}", "1..5", "1:5",
                      "1-5%2:2", "{1..3}", "1 2 3")), 0.2), "a")

    def dependencies(self):
        def job():
            return self.pick("{a}", "{a}", "{b}", "{b}", "{r}", "{r}_2", "{r}_*",
                             self.pick("{a}+5", "9999999", "{a}.0", "0", "{r}_[1-2]", "{r}_9"))

        def term():
            kind = self.pick("after", "afterok", "afterok", "afterany", "afternotok", "aftercorr",
                             self.pick("afterburstbuffer", "AfterOK", "afterOK", "after_ok"))
            return self.pick(*[":".join([kind, *self.some(job, 2)])] * 6, "singleton", job(),
                             self.pick(f"{kind}:{job()},{job()}", f"{kind}:", f"{kind}={job()}"))

        terms = self.pick(",", ",", "?").join(self.some(term, 2))
        return self.flag("dependency", self.slip(terms, 0.12).replace("{a,", "{a},"), "d")

    def files(self):
        def part():
            width = self.pick("", "", "", str(self.number(0, 12)))
            return self.pick(f"%{width}{self.pick(*'jjAaJNnstuxb')}",
                             self.pick("log", "a b", ".out"),
                             self.pick("-", "_", ".", "%%", "%", "%z", "%X", "\\", "$USER",
                                       "sub/", "~"))

        name = self.pick(*["".join(self.some(part, 4))] * 12,
                         self.pick("all", "0", "1", "none", "NONE", "journal", "/dev/null", "./x"))
        return [*self.pick([], [], ["--array=12"]), *self.pick([], ["-J", "my.job"]),
                *self.flag("output", name, "o")]

    def export(self):
        def item():
            return self.pick("KEPT", "KEPT", "OTHER", "MISSING", "NEW=1", "NEW=a=b", "NEW=",
                             "KEPT=2", "NEW=a b",
                             self.pick('NEW="a,b"', "NEW='a,b'", "NEW=1,2", "NEW='x'",
                                       self.any_case("ALL"), "NONE", "NEW =1"))

        head = self.pick([], [], ["ALL"], ["ALL"], [self.any_case("ALL")], [self.any_case("NONE")])
        value = self.pick(*[",".join(head + self.some(item, 3))] * 9,
                          self.any_case(self.pick("ALL", "NONE", "NIL")))
        return self.flag("export", self.slip(value, 0.1))


COUNTS = {"times": 900, "dates": 1100, "sizes": 550, "counts": 200, "lists": 500, "arrays": 700,
          "dependencies": 600, "files": 300, "export": 250}


def calls():
    """Each call's family and words. No two are alike."""
    grammar = Grammar(SEED)
    for family, count in COUNTS.items():
        found = {}
        while len(found) < count:
            found[tuple(getattr(grammar, family)())] = None
        yield from ((family, list(words)) for words in found)
