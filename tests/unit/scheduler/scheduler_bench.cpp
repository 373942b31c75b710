// Prints the use of a simulated node, and the waits on it, under each policy.
#include "gpu_lab.h"

#include <algorithm>
#include <cstdio>

namespace corral {
namespace {

/// The peer: only the oldest job may start.
void run_in_plain_order(Simulation& node, const std::vector<SimulatedJob>& workload) {
    for (const SimulatedJob& next : workload) {
        while (node.next_end() <= next.submitted)
            node.advance_to(node.next_end());
        node.advance_to(std::max(node.now, next.submitted));
        node.job(node.submit(next)).submitted = next.submitted;
        while (node.pass().empty())
            node.advance_to(node.next_end());
    }
    while (!node.running.empty())
        node.advance_to(node.next_end());
}

std::string quantile(std::vector<Usec> waits, double share) {
    std::ranges::sort(waits);
    return format(
        "{:.1f} h",
        to_seconds(waits.at(static_cast<size_t>(share * static_cast<double>(waits.size() - 1)))) /
            3600);
}

void print_row(double load, const char* policy, const Simulation& node) {
    double cpu_seconds = 0;
    std::vector<Usec> all;
    std::vector<Usec> light;
    std::vector<Usec> wide;
    for (const SimulatedJob& job : node.jobs) {
        const Resources& asked = job.demand->resources;
        cpu_seconds += to_seconds(job.runs_for) * charged_cpus(asked);
        all.push_back(job.started.value() - job.submitted);
        if (job.uid > 0)
            (job.uid == 1 ? wide : light).push_back(all.back());
    }
    std::puts(format("| {:.0f}% | {} | {:.0f}% | {} | {} | {} | {} |", load * 100, policy,
                     cpu_seconds / 16 / to_seconds(node.now) * 100, quantile(all, 0.5),
                     quantile(all, 0.99), quantile(light, 0.5), quantile(wide, 0.5))
                  .c_str());
}

void print_scavenging(const char* label, double load, Bytes swap_speed) {
    std::vector<SimulatedJob> workload = lab_workload(100'000, 0.6, 1);
    if (load > 0)
        add_scavengers(workload, load, 1);
    Simulation node;
    node.swap_speed = swap_speed;
    std::pair<double, Usec> while_offered;
    node.run(workload, [&](const std::vector<Id>&) {
        if (node.now <= workload.back().submitted)
            while_offered = {node.cpu_seconds, node.now};
    });
    std::vector<Usec> waits;
    double scavenged = 0;
    for (const SimulatedJob& job : node.jobs) {
        if (job.demand->partition.empty())
            waits.push_back(job.started.value() - job.submitted);
        else
            scavenged += to_seconds(job.runs_for) * job.demand->resources.cpu_count();
    }
    std::puts(format("| {} | {:.0f}% | {} | {} | {:.1f}% |", label,
                     while_offered.first / 16 / to_seconds(while_offered.second) * 100,
                     quantile(waits, 0.5), quantile(waits, 0.99),
                     node.cpu_seconds_lost / std::max(scavenged, 1.0) * 100)
                  .c_str());
}

/// The jobs come all at once for the first figure, and one in three hours for the second.
void print_gpu_lab() {
    std::puts("A made-up mix of notebooks and training, on four GPUs:\n\n"
              "| GPUs are | Time for 1,000 jobs | Mean time to a job's result | Jobs taken back |\n"
              "|---|---|---|---|");
    const auto run = [](const GpuLab& lab) {
        return std::pair(lab.run(1000, 0h, 1), lab.run(10'000, 3h, 1));
    };
    const auto [plain_burst, plain_flow] = run({});
    for (const auto& [label, lab] : {std::pair{"Given whole", GpuLab{}},
                                     {"Shared", {true, false}},
                                     {"Taken back when idle", {false, true}},
                                     {"Both", {true, true}}}) {
        const auto [burst, flow] = run(lab);
        const auto compare = [](Usec time, Usec plain) {
            return format("{:.1f} h ({:.2f})", to_seconds(time) / 3600,
                          to_seconds(time) / to_seconds(plain));
        };
        std::puts(format("| {} | {} | {} | {:.1f}% |", label,
                         compare(burst.all_done, plain_burst.all_done),
                         compare(flow.mean_turnaround, plain_flow.mean_turnaround),
                         flow.reclaimed / 100.0)
                      .c_str());
    }
}

} // namespace
} // namespace corral

/// With any argument, it prints only the table of the GPUs.
int main(int argc, char**) {
    using namespace corral;
    print_gpu_lab();
    if (argc > 1)
        return 0;
    std::puts("\n| Work offered | Policy | CPUs in use | Median wait | 99th percentile | Median of "
              "users without bursts | Median of wide jobs |\n|---|---|---|---|---|---|---|");
    for (const double load : {0.6, 0.85}) {
        const auto workload = lab_workload(100'000, load, 1);
        for (const Order order : {Order::Fair, Order::Submission}) {
            Simulation node;
            node.config.order = order;
            node.run(workload, [](const std::vector<Id>&) {});
            print_row(load, order == Order::Fair ? "`Order=fair`" : "`Order=submission`", node);
        }
        Simulation node;
        run_in_plain_order(node, workload);
        print_row(load, "Plain order, no backfill", node);
    }
    std::puts("\n| Scavengers | CPUs in use | Median wait of other jobs | 99th percentile | Work "
              "lost, of the scavengers' |\n|---|---|---|---|---|");
    print_scavenging("None", 0, {});
    print_scavenging("With swap", 0.25, mebibyte * 100);
    print_scavenging("Without swap", 0.25, {});
}
