// sshare. corral's turns are between users, so all are shown under one account.
#include "cli/describe.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/node_facts.h"
#include "cli/slurm/sheet.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <unistd.h>

#include <set>

namespace corral::cli::slurm {
namespace {

/// Without a user, it is the line of the whole account.
struct FairShare {
    std::optional<UserStanding> user;
    double share = 0;
    int64_t cpu_seconds = 0;
    double usage = 1;
    double factor = 0;
};

using Shared = const FairShare&;

std::string share_fraction(double value) {
    return format("{:.6f}", value);
}

// clang-format off
constexpr Column<FairShare> share_table[] = {
    {"Account", -20, [](Shared line) -> std::string { return line.user ? " root" : "root"; }},
    {"Cluster", 10, cluster_name},
    {"EffectvUsage", 13, [](Shared line) { return share_fraction(line.usage); }},
    {"FairShare", 10, [](Shared line) { return line.user ? share_fraction(line.factor) : ""; }},
    {"LevelFS", 10, [](Shared line) { return line.user ? share_fraction(line.share / line.usage) : ""; }},
    {"NormShares", 11, [](Shared line) { return share_fraction(line.share); }},
    {"NormUsage", 11, [](Shared line) { return line.user ? share_fraction(line.usage) : ""; }},
    {"Partition", 12, ""},
    {"RawShares", 10, [](Shared line) { return line.user ? format("{:g}", line.user->weight) : ""; }},
    {"RawUsage", 11, [](Shared line) { return std::to_string(line.cpu_seconds); }},
    {"User", 10, [](Shared line) { return line.user ? user_name(line.user->uid) : ""; }},
};
// clang-format on

std::vector<FairShare> fair_shares(const NodeFacts& node) {
    const std::vector<UserStanding>& users = node.report.standings;
    double weights = 0;
    Usec used{};
    for (const UserStanding& each : users) {
        weights += each.weight;
        used += each.recent_use;
    }
    const auto count = static_cast<double>(users.size());
    std::vector<FairShare> lines{{std::nullopt, 0, used * node.cpus / 1s}};
    for (const UserStanding& each : users)
        lines.push_back({each, each.weight / weights, each.recent_use * node.cpus / 1s,
                         used > 0us ? to_seconds(each.recent_use) / to_seconds(used) : 0,
                         (count + 1 - each.turn) / count});
    return lines;
}

int run_sshare(Invocation& invocation, const Arguments& given) {
    std::set<uid_t> wanted;
    for (const std::string& name : given.list("users"))
        wanted.insert(parse_user(name));
    if (wanted.empty())
        wanted.insert(getuid());
    const auto columns = choose_columns<FairShare>(
        share_table,
        given.has("format")
            ? given.list("format")
            : split(given.has("long") ? "Account,User,RawShares,NormShares,RawUsage,NormUsage,"
                                        "EffectvUsage,FairShare,LevelFS"
                                      : "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,"
                                        "FairShare",
                    ','));
    const Sheet sheet(columns, given);
    std::string text = sheet.top();
    for (const FairShare& line : fair_shares(NodeFacts(NodeClient(invocation).node())))
        if (line.user ? given.has("all") || wanted.contains(line.user->uid) : !given.has("Users"))
            text += sheet.line(columns.cells_of(line));
    print(text);
    return 0;
}

} // namespace

Command sshare() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sshare [OPTIONS]", "Shows users' standing in the fair turns.", {
        {"accounts", 'A', Value, Ignored},
        {"all", 'a', Nothing, Works, "Every user who has jobs, or has had lately"},
        {"clusters cluster", 'M', Value, Ignored},
        {"format", 'o', Value, Works, "Fields by name, like User,FairShare"},
        {"long", 'l', Nothing, Works, "Show more"},
        {"noheader", 'n', Nothing, Works, "Leave out the headings"},
        {"parsable", 'p', Nothing, Works, "End each cell with |"},
        {"parsable2", 'P', Nothing, Works, "Put | between the cells"},
        {"partition", 'm', Nothing, Ignored},
        {"users", 'u', Value, Works, "Those users, in place of you"},
        {"Users", 'U', Nothing, Works, "Leave out the line of the account"},
        {"verbose", 'v', Nothing, Ignored},
    }, run_sshare};
    // clang-format on
}

} // namespace corral::cli::slurm
