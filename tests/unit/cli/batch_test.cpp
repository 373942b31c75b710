#include "base/text.h"
#include "cli/batch/directives.h"
#include "cli/batch/submit.h"
#include "cli/run/multi_prog.h"
#include "cli/slurm/job_options.h"
#include "cli/slurm_syntax.h"
#include "fixtures.h"

namespace corral::cli {
namespace {

std::string directives_in(const std::string& lines) {
    std::vector<std::string> said;
    for (const Given& each : read_directives("#!/bin/bash\n" + lines).given)
        said.push_back(each.name + "=" + each.value);
    return join(said, " | ");
}

TEST(Directives, AreReadAsSbatchReadsThem) {
    for (const auto& [lines, meant] : std::vector<std::pair<std::string, std::string>>{
             {"#SBATCH --time=1:00 # one minute", "time=1:00"},
             {"#SBATCH -t 5#five", "time=5"},
             {"#SBATCH\t--job-name 'a b' -n4 -c 2", "job-name=a b | ntasks=4 | cpus-per-task=2"},
             {"#SBATCH --comment=\"x # y\" -J a\\ b", "comment=x # y | job-name=a b"},
             {"#SBATCH --out=$HOME/o --job x", "output=$HOME/o | job-name=x"},
             {"#SBATCH -d afterok:1 -HO", "dependency=afterok:1 | hold=true | overcommit=true"},
             {"#SBATCH --workdir=/a --tasks-per-node 2", "chdir=/a | ntasks-per-node=2"},
             {"#PBS -N x -l walltime=90,nodes=1:ppn=2 -mae -j oe",
              "job-name=x | time=0:90 | nodes=1 | ntasks-per-node=2 | mail-type=NONE,FAIL,END"},
             {"#PBS -N x\n#SBATCH --ignore-pbs", "ignore-pbs=true"},
             {"#SBATCH --nice --exclusive=user", "nice=true | exclusive=user"},
             {"##SBATCH -n 2\n# SBATCH -n 3\n #SBATCH -n 4\n\n#SBATCH\n#SBATCH -n 5", "ntasks=5"},
             {"#SBATCH -n 1\nmodule load x\n#SBATCH -n 2", "ntasks=1"}})
        EXPECT_EQ(directives_in(lines), meant) << lines;
}

TEST(Directives, ThatAreWrongNameTheirLineAndTheCause) {
    for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
             {"--tiem=5", "unrecognized option '--tiem=5'"},
             {"-Z", "invalid option -- 'Z'"},
             {"--m=5", "is ambiguous"},
             {"--time", "requires an argument"},
             {"--mem = 4G", "is not a flag"},
             {"-J 'open", "is not closed"},
             {"–time=5", "typographic dash"},
             {"hetjob", "heterogeneous"},
             {"--bb=capacity=1T", "cannot honour"},
             {"--hold=yes", "doesn't allow an argument"}}) {
        const std::string lines = "\n#SBATCH " + line;
        EXPECT_THAT(error_of([&] { directives_in(lines); }),
                    testing::AllOf(HasSubstr("line 3: "), HasSubstr(cause)));
    }
}

struct Asked {
    explicit Asked(const std::string& lines, const std::vector<std::string>& command_line = {}) {
        const Directives directives = read_directives("#SBATCH " + lines);
        command.asked.request.notes.notices = directives.notices;
        apply_job_options(slurm::Sbatch, {directives.given, {}}, command.flags, command.asked);
        command.asked.override_memory([&] { command.flags.parse_until_command(command_line); },
                                      false);
        request = command.asked.finish();
    }

    Invocation invocation{{}};
    SubmitCommand command{invocation};
    Request request;
    const Resources& resources = request.resources;
};

TEST(Directives, ThatHaveNoEffectAreNoted) {
    EXPECT_THAT(
        Asked("--cpu-freq=low -w elsewhere\n#SBATCH --cpu-freq high --tmp=none\nls\n#SBATCH -n 2")
            .request.notes.notices,
        ElementsAre(HasSubstr("line 4"), HasSubstr("--cpu-freq"), HasSubstr("--nodelist")));
}

TEST(Directives, EachThatWorksIsAFlagOfTheCommand) {
    Invocation invocation({});
    for (const Option& option : job_options(slurm::Sbatch)) {
        SubmitCommand command(invocation);
        try {
            apply_job_options(slurm::Sbatch, {{{std::string(option.name()), "1"}}, {}},
                              command.flags, command.asked);
        } catch (const Error& error) {
            EXPECT_EQ(error.kind(), ErrorKind::InvalidArgument) << option.name();
        }
    }
}

TEST(BatchFlags, WorkOutTasksCpusAndGpus) {
    for (const auto& [line, meant] : std::map<std::string, std::string>{
             {"-N 1 --ntasks-per-node=4 -c 2", "4 x 2, 0 GPUs"},
             {"-n 2 --ntasks-per-node=4", "2 x 1, 0 GPUs"},
             {"--gres=gpu", "1 x 1, 1 GPUs"},
             {"--gres=gpu:a100:2", "1 x 1, 2 GPUs"},
             {"--gres=gpu:a100", "1 x 1, 1 GPUs"},
             {"--gpus=v100:3 --cpus-per-gpu=2", "1 x 6, 3 GPUs"},
             {"-n 2 --gpus-per-task=2", "2 x 1, 4 GPUs"},
             {"--gpus-per-node=2 --ntasks-per-gpu=2", "4 x 1, 2 GPUs"},
             {"--tres-per-task=cpu=3,gres/gpu=1 -n2", "2 x 3, 2 GPUs"},
             {"--sockets-per-node=2 --gpus-per-socket=2 --ntasks-per-socket=3", "6 x 1, 4 GPUs"},
             {"--mincpus=3", "1 x 1, 0 GPUs"}}) {
        const Resources asked = Asked(line).resources;
        EXPECT_EQ(format("{} x {}, {} GPUs", asked.task_count(), asked.cpus_per_task.value_or(1),
                         asked.gpus.value_or(0)),
                  meant)
            << line;
    }
    EXPECT_EQ(Asked("--mincpus=3").resources.cpu_count(), 3);
    EXPECT_EQ(Asked("-O -n 8 -c 2").resources.cpu_count(), 2);
    for (const char* line : {"-N 2", "-n 8 --ntasks-per-node=4"})
        EXPECT_THAT(error_of([&] { const Asked asked(line); }), HasSubstr("one")) << line;
}

TEST(BatchFlags, OfTheCommandLineWinAndOnlyAScriptsMemoryMayGoUnenforced) {
    const Asked from_script("--mem=4gb -c 2 -c 3");
    EXPECT_EQ(from_script.resources.memory, gibibyte * 4);
    EXPECT_EQ(from_script.resources.cpus_per_task, 3);
    EXPECT_TRUE(from_script.request.memory_if_enforceable);
    const Asked overridden("--mem=4G -c 2", {"--mem-per-cpu=1G", "-c1", "script", "-c9"});
    EXPECT_FALSE(overridden.resources.memory || overridden.request.memory_if_enforceable);
    EXPECT_EQ(overridden.resources.cpus_per_task, 1);
}

TEST(Script, NamesItsInterpreterOrWhatIsWrongWithIt) {
    EXPECT_THAT(interpreter_of("#! /bin/bash -l \necho"), ElementsAre("/bin/bash", "-l"));
    EXPECT_THAT(interpreter_of("#!/usr/bin/env -S python3 -u"),
                ElementsAre("/usr/bin/env", "-S python3 -u"));
    for (const auto& [script, cause] :
         std::map<std::string, std::string>{{"", "empty"},
                                            {"echo\n", "first line"},
                                            {"\n#!/bin/sh\n", "first line"},
                                            {"\xEF\xBB\xBF#!/bin/sh\n", "byte order mark"},
                                            {"#!/bin/sh\r\nls\r\n", "Windows"},
                                            {"#!/bin/sh\rls\r", "a carriage return"},
                                            {"\xFF\xFE#", "UTF-16"}}) {
        const std::string text = script;
        EXPECT_THAT(error_of([&] { interpreter_of(text); }), HasSubstr(cause));
    }
}

TEST(MultiProg, GivesEachRankItsCommand) {
    const auto commands = [](std::string_view text, std::optional<int> ntasks) {
        std::vector<std::string> lines;
        for (const auto& command : parse_rank_commands(text, ntasks))
            lines.push_back(join(command, ","));
        return join(lines, " ");
    };
    EXPECT_EQ(commands("# first\n0 a 'b c'\n2-3,1 w%t \\\n %o # why\n", {}),
              "a,b c w1,0 w2,1 w3,2");
    EXPECT_EQ(commands("\xEF\xBB\xBF"
                       "1 a\r\n* b %o\r\n",
                       3),
              "b,0 a b,1");
    for (const auto& [text, cause] :
         std::map<std::string, std::string>{{"0 a", "no command for rank 1"},
                                            {"0-1 a\n1 b", "line 2: rank 1 has a command"},
                                            {"0-2 a", "line 1: 0-2 names a rank"},
                                            {"0 a\r1 b\r", "line 1 holds a carriage return"},
                                            {{"\xFF\xFE\n\0*\0", 6}, "UTF-16"},
                                            {"a 0", "line 1: "}}) {
        const std::string file = text;
        EXPECT_THAT(error_of([&] { commands(file, 2); }), HasSubstr(cause));
    }
}

TEST(BeginTime, IsTheNextSuchTimeOfDay) {
    const Usec now = parse_moment("2026-03-01T14:00", 0us);
    for (const auto& [given, meant] :
         std::map<std::string, std::string>{{"18:00", "03-01 18:00"},
                                            {"06:30", "03-02 06:30"},
                                            {"14:00", "03-01 14:00"},
                                            {"noon", "03-02 12:00"},
                                            {"midnight", "03-02 00:00"},
                                            {"6pm", "03-01 18:00"},
                                            {"4:30 PM", "03-01 16:30"},
                                            {"now+1hour", "03-01 15:00"},
                                            {"now+60", "03-01 14:01"},
                                            {"tomorrow", "03-02 00:00"},
                                            {"tomorrowT09:00", "03-02 09:00"},
                                            {"2026-04-01T08:00", "04-01 08:00"}})
        EXPECT_EQ(format_time(parse_future_moment(given, now), "%m-%d %R"), meant) << given;
    const Usec last_day = parse_moment("2026-12-31T12:00", 0us);
    EXPECT_EQ(format_time(parse_future_moment("01/05", last_day), "%F"), "2027-01-05");
    EXPECT_EQ(format_time(parse_moment("12/24", now), "%F"), "2025-12-24");
}

} // namespace
} // namespace corral::cli
