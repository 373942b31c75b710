#include "protocol/stream_plan.h"

#include "base/error.h"
#include "base/text.h"
#include "base/variables.h"
#include "job/slurm_words.h"

#include <sys/resource.h>

#include <algorithm>
#include <set>

namespace corral {
namespace {

std::optional<std::string> substitution(char letter, size_t width, const Record& step, int rank,
                                        Writer writer) {
    const auto padded = [width](int64_t number) {
        return format("{:0{}}", number, std::clamp<size_t>(width, 1, 10));
    };
    const int number =
        writer == Writer::SlurmTask ? slurm_step_number(step).value_or(0) : step.id.step_number();
    // What Slurm puts for the index of a job that is in no array.
    const int64_t no_index = writer == Writer::Task ? rank : int64_t{UINT32_MAX - 1};
    const int64_t index = step.array_index ? *step.array_index : no_index;
    switch (letter) {
    case 'j':
        return padded(step.id.job_number());
    case 'A':
        return padded(step.array_job.value_or(step.id).job_number());
    case 's':
        return writer == Writer::Script ? "batch" : padded(number);
    case 'J':
        if (writer == Writer::Script)
            return padded(step.id.job_number());
        return format("{}.{}", padded(step.id.job_number()), number);
    case 'a':
        return padded(writer == Writer::Command ? rank : index);
    case 'b':
        return padded(step.array_index || writer == Writer::Script || writer == Writer::SlurmTask
                          ? index % 10
                          : 0);
    case 't':
        return padded(rank);
    case 'n':
        return padded(0);
    case 'N':
        return std::string(cut(step.node, '.').first);
    case 'u':
        return step.user;
    case 'x':
        return join(split(step.name, '/'), "_");
    case '%':
        return "%";
    default:
        return std::nullopt;
    }
}

std::string resolve(const std::string& given, const char* flag, const Record& step, int rank,
                    Writer writer, bool has_client) {
    if (const auto only = to_integer<int>(given)) {
        if (*only < 0 || *only >= step.ntasks)
            fail_invalid("{} {} names a rank, but the ranks are 0 to {} (for a file, write ./{})",
                         flag, given, step.ntasks - 1, given);
        return *only == rank && has_client ? StreamPlan::client : StreamPlan::none;
    }
    if (given.empty() || given == "all")
        return has_client ? StreamPlan::client : StreamPlan::none;
    if (given == StreamPlan::none || given == "/dev/null")
        return StreamPlan::none;
    if (given == StreamPlan::journal && std::string_view(flag) != "--input")
        return given;
    const std::string name = expand_file_name(given, step, rank, writer);
    return name.starts_with('/') ? name : step.cwd + (step.cwd.ends_with('/') ? "" : "/") + name;
}

} // namespace

std::string expand_file_name(std::string_view pattern, const Record& step, int rank,
                             Writer writer) {
    const bool is_literal = pattern.find('\\') != std::string_view::npos;
    std::string name;
    for (size_t at = 0; at < pattern.size(); ++at) {
        if (is_literal) {
            name += pattern.substr(pattern[at] == '\\' ? ++at : at, 1);
            continue;
        }
        const size_t letter = pattern.find_first_not_of("0123456789", at + 1);
        std::optional<std::string> text;
        if (pattern[at] == '%' && letter != std::string_view::npos)
            text = substitution(
                pattern[letter],
                to_integer<size_t>(pattern.substr(at + 1, letter - at - 1)).value_or(0), step, rank,
                writer);
        name += text.value_or(std::string(1, pattern[at]));
        at = text ? letter : at;
    }
    return name;
}

StreamPlan plan_streams(Record step, const Request& request, Writer writer) {
    // For srun, %x is the job's name, and not the step's.
    if (writer == Writer::SlurmTask && request.job)
        step.name =
            find_variable(request.context.environment, "SLURM_JOB_NAME").value_or(step.name);
    const Streams& given = request.streams;
    const std::string output =
        given.output.empty() && request.detach ? "corral-%J.out" : given.output;
    const std::string& error = given.error.empty() ? output : given.error;
    const bool has_client = !request.detach && !given.pty;
    StreamPlan plan{step.id, {}, given, request.detach, {}, {}, writer == Writer::Script};
    // What its earlier runs wrote says why it was requeued.
    plan.options.append = given.append || step.restarts > 0;
    // A sweep's feeder must know that a command's output is in the file. So must a script that
    // reads its own log.
    plan.relays_files = !request.resources.sweep && writer != Writer::Script;
    plan.followable = request.is_followable();
    const std::vector<int64_t>& limits = request.context.rlimits;
    if (const size_t soft = 2 * RLIMIT_FSIZE; soft < limits.size())
        plan.largest_file = limits[soft];
    for (int rank = 0; rank < step.ntasks; ++rank)
        plan.ranks.push_back({resolve(given.input, "--input", step, rank, writer, has_client),
                              resolve(output, "--output", step, rank, writer, has_client),
                              resolve(error, "--error", step, rank, writer, has_client)});
    return plan;
}

bool StreamPlan::shares_input() const {
    return std::count_if(ranks.begin(), ranks.end(),
                         [](const auto& streams) { return streams[0] == client; }) > 1;
}

bool StreamPlan::shares_output() const {
    return std::count_if(ranks.begin(), ranks.end(), [](const auto& streams) {
               return streams[1] == client || streams[2] == client;
           }) > 1;
}

bool StreamPlan::needs_helper() const {
    for (const auto& streams : ranks)
        for (const std::string& stream : streams)
            if (stream != client && stream != none)
                return true;
    return followable || options.label || options.pty || shares_input() || shares_output();
}

std::vector<std::string> StreamPlan::output_files() const {
    std::vector<std::string> files;
    std::set<std::string> seen{client, none};
    for (const auto& streams : ranks)
        for (const std::string& stream : {streams[1], streams[2]})
            if (seen.insert(stream).second)
                files.push_back(stream);
    return files;
}

} // namespace corral
