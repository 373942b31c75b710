#include "cli/admin/slurm_checks.h"

#include "accounting/slurm_commands.h"
#include "base/directory.h"
#include "base/error.h"
#include "base/host.h"
#include "base/paths.h"
#include "base/text.h"
#include "spool/slurm_notes.h"
#include "spool/slurm_outbox.h"
#include "spool/slurmd.h"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <span>

namespace corral::cli {
namespace {

constexpr int deepest_include = 8;

using ConfigLine = std::vector<std::string>;

std::string beside(const std::string& file, const std::string& path) {
    return path.starts_with('/') ? path : file.substr(0, file.rfind('/') + 1) + path;
}

std::vector<std::string> matching(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    const std::span paths(found.gl_pathv, found.gl_pathc);
    std::vector<std::string> files(paths.begin(), paths.end());
    globfree(&found);
    return files;
}

/// The words of each line of one of Slurm's files, and of the files that it includes.
void read_lines(const std::string& path, std::vector<ConfigLine>& lines, int depth = 0) {
    for (const std::string& text : split(read_file(path).value_or(""), '\n')) {
        ConfigLine line = words(cut(text, '#').first);
        if (line.size() == 2 && lowercase(line[0]) == "include" && depth < deepest_include)
            for (const std::string& included : matching(beside(path, line[1])))
                read_lines(included, lines, depth + 1);
        else if (!line.empty())
            lines.push_back(std::move(line));
    }
}

/// Slurm's own order of search, which ends with the copy that a configless slurmd keeps.
std::string find_slurm_conf() {
    for (const std::string& path :
         {environment_or("SLURM_CONF", ""), std::string("/etc/slurm/slurm.conf"),
          std::string("/usr/local/etc/slurm.conf"), in_slurm_prefix("etc/slurm.conf"),
          std::string("/run/slurm/conf/slurm.conf")})
        if (access(path.c_str(), R_OK) == 0)
            return path;
    return {};
}

struct Plugin {
    std::string version;   ///< Like "22.05.8": the Slurm that it was built for.
    std::string callbacks; ///< The file that it loads in slurmstepd, if it names one.
};

/// Nothing if it cannot be loaded.
std::optional<Plugin> open_plugin(const std::string& path) {
    void* const plugin = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!plugin)
        return std::nullopt;
    const auto* version = static_cast<const uint32_t*>(dlsym(plugin, "plugin_version"));
    const auto* callbacks = static_cast<const char*>(dlsym(plugin, "corral_callbacks_path"));
    const uint32_t number = version ? *version : 0;
    Plugin found{format("{}.{:02}.{}", number >> 16, (number >> 8) & 0xff, number & 0xff),
                 callbacks ? callbacks : ""};
    dlclose(plugin);
    return found;
}

/// Empty if it cannot be told.
std::string version_of_slurmd() {
    try {
        const auto said = words(slurm_output({"slurmd", "-V"}));
        return said.empty() ? "" : said.back();
    } catch (const Error&) {
        return {};
    }
}

std::string release_of(const std::string& version) {
    return version.substr(0, version.rfind('.'));
}

class SlurmChecks {
public:
    SlurmChecks(const Paths& paths, std::string conf)
        : notes_(paths), outbox_(paths), conf_(std::move(conf)) {
        std::vector<ConfigLine> lines;
        read_lines(conf_, lines);
        for (const ConfigLine& line : lines)
            settings_[lowercase(cut(line[0], '=').first)] = cut(line[0], '=').second;
    }

    std::vector<Finding> examine() {
        check_spank();
        check_energy();
        check_agent();
        check_count(SlurmNotes::Kind::UnguardedStep, "step", "ran without a keeper",
                    "see \"journalctl MESSAGE_ID=5b7e2c94d8a14f63b0e9a6c3f1d7284e\"");
        check_count(SlurmNotes::Kind::LostStep, "step", "ended as lost",
                    "see \"corral acct -a -s lost -S now-1days\"");
        check_count(SlurmNotes::Kind::SilentController, "job", "ended without slurmctld's word",
                    "see \"journalctl -t corral-keeper -p err\"");
        return findings_;
    }

private:
    void add(Grade grade, std::string text, std::string cure = {}) {
        findings_.push_back({grade, "slurm", std::move(text), std::move(cure)});
    }

    std::string setting(const char* key, const std::string& fallback = {}) const {
        const auto found = settings_.find(key);
        return found == settings_.end() ? fallback : found->second;
    }

    /// Where a plugin of that name is, or else would be.
    std::string in_plugin_dir(const std::string& name) const {
        const std::string usual = "/usr/lib/*/slurm*:/usr/lib*/slurm:/usr/local/lib*/slurm:" +
                                  in_slurm_prefix("lib*/slurm");
        for (const std::string& folder : split(setting("plugindir", usual), ':'))
            if (const auto found = matching(folder + "/" + name); !found.empty())
                return found[0];
        return name;
    }

    void check_spank() {
        const std::string stack = beside(conf_, setting("plugstackconfig", "plugstack.conf"));
        std::vector<ConfigLine> lines;
        read_lines(stack, lines);
        const auto line = std::ranges::find_if(lines, [](const ConfigLine& each) {
            return each.size() > 1 && each[1].ends_with("spank-corral.so");
        });
        if (line == lines.end())
            return add(Grade::Warning, stack + " does not name spank-corral.so, so no step is kept",
                       "add the line that corral-slurm(7) gives");
        const std::string& named = (*line)[1];
        check_plugin(named.starts_with('/') ? named : in_plugin_dir(named), false);
        if ((*line)[0] != "optional")
            add(Grade::Warning, "the plugin is not optional, so no job could run without it",
                "start its line in " + stack + " with \"optional\"");
        for (const std::string& option : std::span(*line).subspan(2))
            if (!is_valid(option))
                add(Grade::Failure, format("the plugin refuses \"{}\", so no step is kept", option),
                    "give it only timeout=, like timeout=2s");
        if (access(internal_program("corral-slurm-query").c_str(), X_OK) < 0)
            add(Grade::Failure, "corral-slurm-query is missing, so jobs lack Slurm's state",
                "install it with the plugin");
    }

    static bool is_valid(std::string_view option) {
        try {
            parse_time_span(cut(option, '=').second);
            return option.starts_with("timeout=");
        } catch (const Error&) {
            return false;
        }
    }

    void check_plugin(const std::string& path, bool exact_version) {
        const std::optional<Plugin> plugin = open_plugin(path);
        if (!plugin)
            return add(Grade::Failure, path + " cannot be loaded", "install corral's plugins");
        const std::string& built = plugin->version;
        if (!slurmd_.empty() &&
            (exact_version ? built != slurmd_ : release_of(built) != release_of(slurmd_)))
            return add(Grade::Failure,
                       format("{} is for Slurm {}, but slurmd is {}", path, built, slurmd_),
                       "build corral against this Slurm");
        // Only slurmstepd has the symbols that they need.
        if (!plugin->callbacks.empty() && access(plugin->callbacks.c_str(), R_OK) < 0)
            return add(Grade::Failure, plugin->callbacks + " is missing, so no step is kept",
                       "install corral's plugins again");
        // Only root can look into slurmd. Others learn it from a job that has ended since it began.
        const std::optional<bool> loaded = slurmd_has_loaded(path.substr(path.rfind('/') + 1));
        if (loaded ? !*loaded
                   : !plugin->callbacks.empty() &&
                         notes_.count(SlurmNotes::Kind::MissedEpilog).latest > start_of_slurmd())
            return add(Grade::Failure, "slurmd has not loaded " + path,
                       "run \"systemctl restart slurmd\", which disturbs no job");
        add(Grade::Ok, format("{} is in use, and is for Slurm {}", path, built));
    }

    void check_agent() {
        try {
            slurm_output({"systemctl", "--quiet", "is-active", "corral-slurm-agent.path"});
        } catch (const Error&) {
            return add(Grade::Failure, "nothing tells Slurm what corral finds",
                       "install corral-slurm, and run \"systemctl start corral-slurm-agent.path\"");
        }
        if (const std::string trouble = outbox_.trouble(); !trouble.empty())
            add(Grade::Warning,
                format("{} for slurmctld cannot be made: {}",
                       count_of(outbox_.waiting().size(), "request"), trouble),
                "mend that; corral keeps trying");
    }

    void check_energy() {
        if (setting("acctgatherenergytype").find("corral") == std::string::npos)
            return add(Grade::Ok, "sacct gets no energy from corral (see corral-slurm(7))");
        check_plugin(in_plugin_dir("acct_gather_energy_corral.so"), true);
        if (setting("jobacctgathertype", "none").ends_with("none"))
            add(Grade::Warning, "Slurm asks for no step's energy", "set JobAcctGatherType=");
        const std::string flags = lowercase(setting("prologflags"));
        if (flags.find("contain") == std::string::npos && flags.find("x11") == std::string::npos)
            add(Grade::Warning, "a job's own line in sacct lacks the energy of its batch script",
                "set PrologFlags=Contain");
    }

    void check_count(SlurmNotes::Kind kind, const char* noun, const char* fate, const char* cure) {
        if (const SlurmNotes::Count count = notes_.count(kind); count.is_recent())
            add(Grade::Warning,
                format("{} {} in this boot, the last at {}",
                       count_of(static_cast<size_t>(count.total), noun), fate,
                       format_time(count.latest.value_or(0us), "%F %T")),
                cure);
    }

    SlurmNotes notes_;
    SlurmOutbox outbox_;
    std::string conf_;
    std::map<std::string, std::string> settings_;
    std::string slurmd_ = version_of_slurmd();
    std::vector<Finding> findings_;
};

} // namespace

std::vector<Finding> slurm_findings(const Paths& paths) {
    if (!runs_slurmd())
        return {};
    std::string conf = find_slurm_conf();
    if (conf.empty())
        return {{Grade::Warning, "slurm", "slurm.conf is in none of its usual places",
                 "name it in SLURM_CONF"}};
    return SlurmChecks(paths, std::move(conf)).examine();
}

void pass_health_on(const Paths& paths, const std::vector<Finding>& findings) {
    const SlurmOutbox outbox(paths);
    if (geteuid() != 0 || !outbox.is_served())
        fail(ErrorKind::Unsupported,
             "--drain is for root, on a node that runs slurmd and has corral-slurm installed");
    const auto failure = std::ranges::find(findings, Grade::Failure, &Finding::grade);
    const SlurmNotes notes(paths);
    if (failure != findings.end()) {
        notes.write("health", "bad");
        outbox.post(
            {SlurmDeed::Drain, SlurmAsker::Doctor, failure->subject + ": " + failure->text});
    } else if (text_in(notes.path_of("health")) != "good") {
        // Only once, so that a node which stays well costs slurmctld nothing.
        outbox.post({SlurmDeed::Resume, SlurmAsker::Doctor});
        notes.write("health", "good");
    }
}

} // namespace corral::cli
