#include "cli/jobs/update_flags.h"

#include "base/text.h"
#include "cli/run/size_flags.h"
#include "cli/slurm_syntax.h"

#include <climits>

namespace corral::cli {

void add_update_flags(Flags& flags, Value& changes) {
    const auto change = [&](const char* names, const char* value_name, const char* help,
                            const char* key, auto parse) {
        flags.option(names, value_name, help, [&changes, key, parse](const std::string& text) {
            changes.set(key, to_value(parse(text)));
        });
    };
    const auto as_it_is = [](const std::string& text) { return text; };
    const auto count = [](const std::string& text) { return parse_count(text, 0, INT_MAX); };
    const auto size = [](const std::string& text) { return Bytes::parse(text, mebibyte); };
    change("-t,--time", "TIME", "New time limit, counted from the start; 0 for none",
           "time_limit_usec", parse_time_limit);
    change("-J,--job-name", "NAME", "New name", "name", as_it_is);
    change("--ntasks", "N", "Number of tasks", "ntasks", count);
    change("-c,--cpus-per-task", "N", "CPUs for each task", "cpus_per_task", count);
    change("--mem", "SIZE", "Memory for all tasks together", "memory_limit_bytes", size);
    change("--mem-per-cpu", "SIZE", "Memory for each CPU", "memory_per_cpu_bytes", size);
    change("-G,--gpus", "N", "GPUs", "gpus", [](const std::string& text) {
        const GpuWish wish = GpuWish::parse(text);
        if (!wish.type.empty())
            fail_invalid("the type of a job's GPUs cannot be changed; give only their number");
        return wish.count;
    });
    change("--dependency", "LIST", "What it waits for; 0 for nothing", "dependency", as_it_is);
    change("--begin", "WHEN", "Not before then", "begin_usec",
           [](const std::string& text) { return parse_future_moment(text, wall_now()); });
    change("--nice", "N", "Its order among your jobs", "nice", parse_nice);
    change("--comment", "TEXT", "A note for its record", "comment", as_it_is);
    change("-p,--partition", "NAME", "New partition", "partition", as_it_is);
    change("-A,--account", "NAME", "Only recorded", "account", as_it_is);
    change("-q,--qos", "NAME", "New QOS", "qos", as_it_is);
    change("--reservation", "NAME", "New reservation", "reservation", as_it_is);
    change("-L,--licenses", "LIST", "New licences", "licenses", as_it_is);
    flags.flag("--first", "Put it before your other jobs; as an administrator, before all",
               [&changes](const std::string& text) { changes.set("first", parse_boolean(text)); });
    flags.flag(
        "--preempt", "For an administrator: also have running jobs make way for it",
        [&changes](const std::string& text) { changes.set("preempt", parse_boolean(text)); });
    change("--throttle", "N", "How many of an array or sweep run at once; 0 for all",
           "array_most_at_once", count);
}

} // namespace corral::cli
