// sacctmgr's queries. corral keeps no list of accounts, so it names those that jobs have used.
#include "cli/describe.h"
#include "cli/history/search.h"
#include "cli/slurm/account_documents.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/figures.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/sheet.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <unistd.h>

#include <set>

namespace corral::cli::slurm {
namespace {

constexpr Usec accounts_remembered = 24h * 30;

using Tie = const Association&;

std::string account_of(Tie tie) {
    return tie.account;
}

// clang-format off
constexpr Column<Association> association_table[] = {
    {"Account", 10, account_of},
    {"Admin", 9, "None"},
    {"AdminLevel", 9, "None"},
    {"Cluster", 10, cluster_name},
    {"DefaultAccount", 10, account_of},
    {"DefaultQOS", 9, ""},
    {"Descr", 20, account_of},
    {"Flags", 40, ""},
    {"GrpJobs", 7, ""},
    {"GrpSubmit", 9, ""},
    {"GrpTRES", 13, ""},
    {"MaxJobs", 7, ""},
    {"MaxJobsPU", 9, ""},
    {"MaxSubmit", 9, ""},
    {"MaxSubmitPU", 11, ""},
    {"MaxTRES", 13, ""},
    {"MaxTRESPU", 13, ""},
    {"MaxWall", 11, [](Tie tie) { return tie.most_time ? format_clock(*tie.most_time) : ""; }},
    {"Name", 10, [](Tie tie) { return tie.name; }},
    {"Org", 20, account_of},
    {"Partition", 10, ""},
    {"Priority", 10, "0"},
    {"QOS", 20, [](Tie tie) { return tie.qos; }},
    {"Share", 9, "1"},
    {"User", 10, [](Tie tie) { return tie.user; }},
};
// clang-format on

/// What follows the entity: names, and conditions like "user=alice" and "format=account".
struct Conditions {
    explicit Conditions(std::span<const std::string> words) {
        for (const std::string& word : words) {
            const std::string key = lowercase(cut(word, '=').first);
            const std::vector<std::string> values = split(cut(word, '=').second, ',');
            if (key.size() == word.size() && key != "where" && !key.starts_with("with") &&
                key != "tree")
                std::ranges::copy(split(word, ','), std::back_inserter(names));
            else if (key == "format")
                std::ranges::copy(values, std::back_inserter(format));
            else if (key.starts_with("name"))
                std::ranges::copy(values, std::back_inserter(names));
            else if (key.starts_with("user"))
                users = values;
            else if (key.starts_with("account"))
                accounts = values;
        }
    }

    std::vector<std::string> names;
    std::vector<std::string> users;
    std::vector<std::string> accounts;
    std::vector<std::string> format;
};

/// Those of the user's recent jobs, and that of SBATCH_ACCOUNT. Any other is accepted too.
std::set<std::string> accounts_of(NodeClient& node, const std::string& user) {
    std::set<std::string> accounts{environment_or("SBATCH_ACCOUNT", "")};
    Search search;
    search.query.since = wall_now() - accounts_remembered;
    search.query.users = {std::to_string(parse_user(user))};
    search.query.jobs_only = true;
    search.run(node,
               [&](const View& job) { accounts.insert(job.record.labels.account.value_or("")); });
    if (accounts.size() > 1)
        accounts.erase("");
    return accounts;
}

std::vector<Association> associations_for(NodeClient& node, char entity, const Conditions& asked) {
    const std::optional<Usec> most_time = node.node().max_time;
    const auto or_else = [](const std::vector<std::string>& some, const std::string& one) {
        return some.empty() ? std::vector{one} : some;
    };
    std::vector<Association> found;
    if (entity == 'q' || entity == 'c') {
        for (const std::string& name :
             or_else(entity == 'q' ? asked.names : std::vector<std::string>(),
                     entity == 'q' ? default_qos : cluster_name))
            found.push_back({{}, {}, entity == 'q' ? name : default_qos, name, most_time});
        return found;
    }
    const std::vector<std::string>& accounts =
        entity == 'a' && !asked.names.empty() ? asked.names : asked.accounts;
    for (const std::string& user :
         or_else(entity == 'u' && !asked.names.empty() ? asked.names : asked.users,
                 owner(getuid()).name))
        for (const std::string& account : accounts.empty()
                                              ? accounts_of(node, user)
                                              : std::set(accounts.begin(), accounts.end()))
            found.push_back(
                {user, account, default_qos, entity == 'a' ? account : user, most_time});
    return found;
}

int run_sacctmgr(Invocation& invocation, const Arguments& given) {
    struct Entity {
        std::string_view word;
        size_t least;
        char letter;
        const char* usual_format;
        Value (*document)(const Association&);
    };
    constexpr Entity entities[] = {
        {"accounts", 3, 'a', "Account,Descr,Org", account_document},
        {"associations", 2, 's', "Cluster,Account,User,Partition,Share,MaxWall,QOS",
         association_document},
        {"clusters", 2, 'c', "Cluster,Share,MaxWall,QOS", cluster_document},
        {"qos", 1, 'q', "Name,Priority,MaxWall", qos_document},
        {"users", 1, 'u', "User,DefaultAccount,Admin", user_document}};
    const std::vector<std::string>& words = given.rest;
    const bool asks =
        words.size() > 1 && (abbreviates(words[0], "show", 2) || abbreviates(words[0], "list", 1));
    for (const Entity& entity : entities) {
        if (!asks || !abbreviates(words[1], entity.word, entity.least))
            continue;
        const Conditions asked({words.begin() + 2, words.end()});
        NodeClient node(invocation);
        if (asks_for_document(given))
            return print_document(given, entity.word, associations_for(node, entity.letter, asked),
                                  entity.document);
        auto columns = choose_columns<Association>(
            association_table,
            asked.format.empty() ? split(entity.usual_format, ',') : asked.format);
        for (Heading& heading : columns)
            heading.title = heading.name == "DefaultAccount" ? "Def Acct" : heading.title;
        const Sheet sheet(columns, given);
        std::string text = sheet.top();
        for (const Association& tie : associations_for(node, entity.letter, asked))
            text += sheet.line(columns.cells_of(tie));
        print(text);
        return 0;
    }
    fail(ErrorKind::Unsupported, "corral has only \"show\" of account, association, cluster, qos "
                                 "and user; its limits are in corral.conf(5)");
}

} // namespace

Command sacctmgr() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sacctmgr [OPTIONS] show ENTITY [NAME] [format=LIST]",
            "Answers queries for an account, association, cluster, qos or user.", {
        {"associations", 's', Nothing, Ignored},
        {"immediate", 'i', Nothing, Ignored},
        {"json", 0, MaybeValue, Works, "Print Slurm's JSON"},
        {"noheader", 'n', Nothing, Works, "Leave out the headings"},
        {"parsable", 'p', Nothing, Works, "End each cell with |"},
        {"parsable2", 'P', Nothing, Works, "Put | between the cells"},
        {"quiet", 'Q', Nothing, Ignored},
        {"readonly", 'r', Nothing, Ignored},
        {"verbose", 'v', Nothing, Ignored},
        {"yaml", 0, MaybeValue, Works, "The same, as YAML"},
    }, run_sacctmgr};
    // clang-format on
}

} // namespace corral::cli::slurm
