// Decides where each rank's stdin, stdout and stderr lead. Opens nothing.
#pragma once

#include "job/record.h"
#include "job/request.h"

namespace corral {

/// Also the first message from a step keeper to its helper.
struct StreamPlan {
    static constexpr const char* type = "streams";

    // A stream is one of these, or the absolute path of a file.
    static constexpr const char* client = "client";
    static constexpr const char* none = "none";
    static constexpr const char* journal = "journal";

    Id step;
    /// For each rank: stdin, stdout, stderr.
    std::vector<std::vector<std::string>> ranks;
    Streams options;
    bool detached = false;
    /// To check before any file is truncated, unless it is empty.
    std::string program;
    std::optional<std::string> search_path;
    /// A script's: missing folders are made, and corral's last lines may fail to be written.
    bool is_script = false;
    /// A sweep's: missing folders are made.
    bool is_sweep = false;
    /// If not, the tasks get the files themselves.
    bool relays_files = false;
    /// The caller's limit on the size of files, which holds for those written on the tasks' behalf.
    std::optional<int64_t> largest_file = {};
    /// As with srun: all output is relayed, can be followed, and waits for room on a full disk.
    bool followable = false;

    bool shares_input() const;
    /// Whether several tasks write to the client's stdout or stderr, which may be one file.
    bool shares_output() const;
    /// Without one, tasks get the client's own descriptors, and no byte is copied.
    bool needs_helper() const;
    /// Each file that is written, once; or just "journal".
    std::vector<std::string> output_files() const;

    static void fields(auto& self, auto&& visit) {
        visit("step", self.step);
        visit("ranks", self.ranks);
        visit("options", self.options);
        visit("detached", self.detached);
        visit("program", self.program);
        visit("search_path", self.search_path);
        visit("makes_folders", self.is_script);
        visit("relays_files", self.relays_files);
        visit("largest_file", self.largest_file);
        visit("followable", self.followable);
        visit("is_sweep", self.is_sweep);
    }
};

/// Whose files they are: a task's, one of srun's, a batch script's, or a sweep's command's.
enum class Writer { Task, SlurmTask, Script, Command };

StreamPlan plan_streams(Record step, const Request& request, Writer writer = Writer::Task);

/// srun's file name patterns: %j %s %J %t %n %N %u %x %%, with a width as in %4t.
/// In an array, %A is the array's id and %a the element's index. For a sweep's command, %a is its
/// own index, which is given as the rank. For a batch script, %J is the job's id alone.
std::string expand_file_name(std::string_view pattern, const Record& step, int rank,
                             Writer writer = Writer::Task);

} // namespace corral
