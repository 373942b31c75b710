#include "accounting/slurm_summary.h"
#include "fixtures.h"

namespace corral {
namespace {

SlurmSummary summary_of_node(size_t gpus, double busy_percent, Bytes peak, const char* source) {
    Record record;
    record.gpus.resize(gpus);
    record.usage.cpu_user = 2s;
    record.usage.memory_peak = peak;
    record.energy.joules = 1e9;
    record.energy.source = source;
    record.gpu.busy_percent = busy_percent;
    return SlurmSummary::of(record);
}

TEST(SlurmSummary, AddsUpNodesAndLeavesOutWhatWasNotMeasured) {
    SlurmSummary sum;
    sum.add(summary_of_node(1, 20, gibibyte, "xcc"));
    sum.add(summary_of_node(3, 100, mebibyte, "xcc,rapl+gpu"));
    const std::string line = "corral1 nodes=2 gpus=4 cpu_user_usec=4000000 "
                             "memory_peak_bytes=1073741824 energy_joules=2000000000.0 "
                             "energy_source=xcc,rapl+gpu gpu_busy_percent=80.0";
    EXPECT_EQ(sum.line(), line);
    EXPECT_EQ(SlurmSummary::from_line(line + " later_field=1").value().line(), line);
}

TEST(SlurmSummary, GivesTheMeanOfTheNodesStallsAndTheWorstNode) {
    SlurmSummary sum;
    for (const auto& [node, stall] : {std::pair("n1", 17s), std::pair("n2", 19s)}) {
        Record record;
        record.node = node;
        record.usage.io_stall = stall;
        sum.add_node(SlurmSummary::of(record));
    }
    Record job;
    SlurmSummary::from_line(sum.line()).value().apply(job);
    EXPECT_EQ(job.usage.io_stall, 18s);
    EXPECT_EQ(job.findings.value().worst_stall.node, "n2");
}

TEST(SlurmSummary, LeavesOutANodeThatHasOnlyAnEarlierRun) {
    SlurmSummary earlier = summary_of_node(0, 0, gibibyte, "xcc");
    SlurmSummary later = summary_of_node(0, 0, mebibyte, "xcc");
    later.restarts = 1;
    const std::string expected = later.line();
    later.add_node(earlier);
    earlier.add_node(later);
    EXPECT_EQ(later.line(), expected);
    EXPECT_EQ(earlier.line(), expected);
}

TEST(SlurmSummary, TakesNoOtherCommentForOne) {
    for (const char* text : {"", "JS1:H4sI", "corral2 nodes=1", "corral1 nodes=many",
                             "corral1 nodes", "corral1 gpus=-1", "corral1 gpus=2000000000"})
        EXPECT_FALSE(SlurmSummary::from_line(text)) << text;
}

} // namespace
} // namespace corral
