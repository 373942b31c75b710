// Spells the flags of PBS's qsub as sbatch's.
#include "base/text.h"
#include "cli/batch/directives.h"

#include <algorithm>
#include <map>

namespace corral::cli {
namespace {

void note_pbs(Directives& into) {
    const std::string notice = "some of the #PBS lines have no effect here";
    if (std::ranges::count(into.notices, notice) == 0)
        into.notices.push_back(notice);
}

/// PBS reads a bare number as seconds, and Slurm as minutes.
std::string pbs_time(std::string_view text) {
    return format("{}{}", text.find(':') == std::string_view::npos ? "0:" : "", text);
}

/// "walltime=1:00:00,nodes=1:ppn=4", or "select=1:ncpus=4:mem=8gb".
void read_pbs_resources(const std::string& list, Directives& into) {
    static const std::map<std::string_view, std::string> same{
        {"nodes", "nodes"},   {"select", "nodes"},     {"ppn", "ntasks-per-node"},
        {"ncpus", "mincpus"}, {"procs", "ntasks"},     {"mpiprocs", "ntasks-per-node"},
        {"mem", "mem"},       {"pmem", "mem-per-cpu"}, {"gpus", "gpus"},
        {"ngpus", "gpus"},    {"nice", "nice"}};
    for (const std::string& item : split(list, ',')) {
        if (item.starts_with("walltime=")) {
            into.given.push_back({"time", pbs_time(cut(item, '=').second)});
            continue;
        }
        for (const std::string& part : split(item, ':')) {
            const auto [key, value] = cut(part, '=');
            const auto known = same.find(key);
            if (known == same.end() || (key == "nodes" && !to_integer<int>(value)))
                note_pbs(into);
            else
                into.given.push_back({known->second, std::string(value)});
        }
    }
}

std::string pbs_mail_events(const std::string& letters) {
    std::string events = "NONE";
    for (const auto& [letter, event] : {std::pair{'a', ",FAIL"}, {'b', ",BEGIN"}, {'e', ",END"}})
        events += letters.find(letter) == std::string::npos ? "" : event;
    return events;
}

} // namespace

void read_pbs(const std::vector<std::string>& words, Directives& into) {
    static const std::map<char, std::string> same{
        {'A', "account"},  {'d', "chdir"},  {'e', "error"}, {'J', "array"},     {'M', "mail-user"},
        {'N', "job-name"}, {'o', "output"}, {'p', "nice"},  {'q', "partition"}, {'t', "array"}};
    for (size_t at = 0; at < words.size(); ++at) {
        const std::string& word = words[at];
        const char letter = word.size() > 1 && word[0] == '-' ? word[1] : '\0';
        const bool has_value =
            letter && std::string_view("hVIz").find(letter) == std::string_view::npos;
        const std::string value = !has_value            ? ""
                                  : word.size() > 2     ? word.substr(2)
                                  : ++at < words.size() ? words[at]
                                                        : "";
        if (same.contains(letter))
            into.given.push_back({same.at(letter), value});
        else if (letter == 'l')
            read_pbs_resources(value, into);
        else if (letter == 'm')
            into.given.push_back({"mail-type", pbs_mail_events(value)});
        else if (letter == 'v')
            into.given.push_back({"export", "ALL," + value});
        else if (letter == 'W' && value.starts_with("depend="))
            into.given.push_back({"dependency", value.substr(7)});
        else if (letter == 'h')
            into.given.push_back({"hold", "true"});
        else if (letter != 'V' && letter != 'j') // The environment and one file are the defaults.
            note_pbs(into);
    }
}

} // namespace corral::cli
