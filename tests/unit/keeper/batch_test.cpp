// What a keeper makes of a batch job: its command, its environment and its files.
#include "base/variables.h"
#include "base/text.h"
#include "fixtures.h"
#include "helper/streams/files.h"
#include "keeper/job/batch_script.h"
#include "keeper/step/ranks.h"

#include <unistd.h>

namespace corral {
namespace {

struct BatchScript : testing::Test {
    BatchScript() {
        record.id = Id(42, 0);
        record.node = "lab.example.org";
        record.name = "solve";
        record.job_kind = JobKind::Batch;
        record.cwd = "/work";
        step.command = {"job.sh", "--fast"};
        step.status.resources.allocate = asked.allocate = step.request.detach = true;
        step.batch.emplace().script = "#!/usr/bin/env bash\necho hello\n";
        go.identity = {getuid(), getgid(), {}, "alice", "/home/alice", "/bin/sh"};
        go.job_grant.cpus = CpuSet::parse("0-7");
    }

    std::optional<std::string> variable(const std::string& name) const {
        return Environment(step, go).get(name);
    }
    /// Those of the names that are set, as NAME=value.
    std::string variables(const std::string& prefix, const std::string& names) const {
        std::vector<std::string> found;
        for (const std::string& name : words(names))
            if (const auto value = variable(prefix + name))
                found.push_back(name + "=" + *value);
        return join(found, " ");
    }
    /// Becomes a step of 3 tasks that the script has launched.
    void launch_from_script(const Id& id) {
        const Environment script(step, go);
        const std::vector<char*> inherited = script.with({});
        step.request.context.environment.assign(inherited.begin(), inherited.end() - 1);
        step.batch.reset();
        asked.allocate = step.status.resources.allocate = false;
        step.status.resources.ntasks = 3;
        record.id = id;
    }

    message::AddStep step;
    Record& record = step.status.record;
    Resources& asked = step.request.resources;
    message::Go go;
};

TEST_F(BatchScript, RunsAPrivateCopyUnderItsInterpreter) {
    const TemporaryTree tree;
    tree.write("42.script", "an earlier run's copy, which is longer than the new one");
    JobPolicy policy;
    policy.scratch_root = tree.path();
    const std::string path = tree.path() + "/42.script";
    install_script(take_script(step, policy), script_path(policy, Id(42)), go.identity);
    EXPECT_THAT(step.command, ElementsAre("/usr/bin/env", "bash", path, "--fast"));
    EXPECT_EQ(step.batch->script, "");
    EXPECT_EQ(read_file(path), "#!/usr/bin/env bash\necho hello\n");
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0500));
}

TEST_F(BatchScript, IsToldOnlyOfWhatWasAskedFor) {
    const char* names = "NTASKS NPROCS CPUS_PER_TASK MEM_PER_NODE JOB_ACCOUNT RESTART_COUNT "
                        "ARRAY_TASK_COUNT JOB_GPUS JOB_PARTITION TASKS_PER_NODE NODELIST JOB_ID";
    EXPECT_EQ(variables("SLURM_", names),
              "JOB_PARTITION=main TASKS_PER_NODE=1 NODELIST=lab JOB_ID=42");
    asked.ntasks = 2;
    asked.cpus_per_task = 4;
    asked.memory = gibibyte;
    record.labels.account = "physics";
    record.labels.partition = "gpu";
    record.restarts = 1;
    go.job_grant.gpus = {{.name = "nvidia3", .number = 3}};
    EXPECT_EQ(
        variables("SLURM_", names),
        "NTASKS=2 NPROCS=2 CPUS_PER_TASK=4 MEM_PER_NODE=1024 JOB_ACCOUNT=physics "
        "RESTART_COUNT=1 JOB_GPUS=3 JOB_PARTITION=gpu TASKS_PER_NODE=2 NODELIST=lab JOB_ID=42");
    EXPECT_EQ(variables("CORRAL_", "NTASKS CPUS_PER_TASK RESTART_COUNT"),
              "NTASKS=2 CPUS_PER_TASK=4 RESTART_COUNT=1");
    EXPECT_FALSE(variable("OMP_NUM_THREADS"));
}

TEST_F(BatchScript, KnowsTheShapeOfItsArray) {
    for (const auto& [array, shape] : {std::pair{"7-7:1", "COUNT=1 MIN=7 MAX=7 STEP=1"},
                                       {"1-10:3", "COUNT=4 MIN=1 MAX=10 STEP=3"},
                                       {"1,3-7:2", "COUNT=4 MIN=1 MAX=7 STEP=2"},
                                       {"0-4:2,10-11", "COUNT=5 MIN=0 MAX=11 STEP=1"}}) {
        step.batch->array = array;
        EXPECT_EQ(variables("SLURM_ARRAY_TASK_", "COUNT MIN MAX STEP"), shape);
    }
}

TEST_F(BatchScript, ItsStepsGetTheirOwnSizeAndRanks) {
    asked.ntasks = 8;
    launch_from_script(Id(42, 1));
    EXPECT_EQ(variables("SLURM_", "JOB_ID NTASKS STEP_NUM_TASKS STEP_ID GTIDS JOB_NAME"),
              "JOB_ID=42 NTASKS=3 STEP_NUM_TASKS=3 STEP_ID=0 GTIDS=0,1,2 JOB_NAME=solve");
    EXPECT_THAT(Environment(step, go).of_rank(2),
                ElementsAre("CORRAL_PROCID=2", "SLURM_PROCID=2", "SLURM_LOCALID=2"));
}

TEST_F(BatchScript, ItsStepsTasksSeeTheGpusThatTheyAreBoundTo) {
    for (int number = 0; number < 4; ++number)
        go.job_grant.gpus.push_back(
            {format("nvidia{}", number), GpuVendor::Nvidia, {}, {number / 2}, {}});
    go.grant.gpus = go.job_grant.gpus;
    go.grant.bindings = {{{1}, {}}, {{0}, {}}, {{7}, {}}};
    launch_from_script(Id(42, 1));
    for (const auto& [how, seen] : {std::pair{"per_task:1", "0 1 2"},
                                    {"per_task:2", "0,1 2,3 0,1"},
                                    {"verbose,single:2", "0 0 1"},
                                    {"closest", "2,3 0,1 0,1,2,3"},
                                    {"map_gpu:3,1", "3 1 3"},
                                    {"mask_gpu:0x3*2,0x8", "0,1 0,1 3"}}) {
        step.status.resources.gpu_bind = how;
        std::vector<std::string> devices;
        for (size_t rank = 0; rank < 3; ++rank)
            devices.push_back(find_variable(Environment(step, go).of_rank(rank), "CUDA_VISIBLE_DEVICES").value());
        EXPECT_EQ(join(devices, " "), seen) << how;
    }
}

TEST_F(BatchScript, AJobThatItMakesInheritsNoneOfItsVariables) {
    record.array_job = Id(40);
    record.array_index = 2;
    step.batch->array = "1-3:1";
    step.request.context.environment = {"TMPDIR=/fast"};
    launch_from_script(Id(43, 0));
    const Environment made(step, go);
    for (const char* each : made.with({}))
        EXPECT_THAT(each ? each : "", testing::Not(testing::ContainsRegex("SLURM|ARRAY|BATCH")));
    EXPECT_EQ(variable("TMPDIR"), "/fast");
}

TEST_F(BatchScript, NamesItsFilesAfterItsArray) {
    EXPECT_EQ(expand_file_name("%A_%a.%J", record, 0, Writer::Script), "42_4294967294.42");
    record.array_job = Id(40);
    record.array_index = 7;
    EXPECT_EQ(expand_file_name("%A_%3a.%j.%J", record, 0, Writer::Script), "40_007.42.42");
    EXPECT_EQ(expand_file_name("%a.%t.%J", record, 1, Writer::Task), "7.1.42.0");
    record.id = Id(42, 3);
    EXPECT_EQ(expand_file_name("%s.%J", record, 1, Writer::SlurmTask), "2.42.2");
    EXPECT_EQ(expand_file_name("%A_%a", record, 5, Writer::Command), "40_5");
}

TEST_F(BatchScript, GetsItsOutputFolderAndAppendsAfterARequeue) {
    const TemporaryTree tree;
    record.cwd = tree.path();
    step.request.streams.output = "logs/%j/out";
    const auto run = [&](Writer writer) {
        const StreamPlan plan = plan_streams(record, step.request, writer);
        write_all(StreamFiles(plan).output(plan.ranks[0][1]), "x");
        return read_file(tree.path() + "/logs/42/out");
    };
    EXPECT_THAT(error_of([&] { run(Writer::Task); }), HasSubstr("cannot open the output file"));
    EXPECT_EQ(run(Writer::Script), "x");
    EXPECT_EQ(run(Writer::Script), "x");
    record.restarts = 1;
    EXPECT_EQ(run(Writer::Script), "xx");
}

TEST_F(BatchScript, StartsItsErrorsWithTheNotices) {
    step.request.notes.notices = {"--licenses is ignored"};
    EXPECT_EQ(opening_notices(step, go.job_grant), "corral: --licenses is ignored\n");
    go.job_grant.memory_reserved = gibibyte;
    EXPECT_THAT(opening_notices(step, go.job_grant), HasSubstr("reserved but not enforced"));
}

} // namespace
} // namespace corral
