#include "cli/broadcast/command.h"

#include "base/error_place.h"
#include "base/host.h"
#include "base/program.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/broadcast/display.h"
#include "cli/broadcast/receiver_start.h"
#include "helper/broadcast/launcher.h"
#include "helper/broadcast/libraries.h"

#include <unistd.h>

#include <climits>

namespace corral::broadcast {
namespace {

constexpr size_t largest_host_file = 64 << 20;
constexpr std::string_view slurm_prefix = "slurm:";

struct Request {
    Plan plan;
    std::string source;
    std::string destination;
    std::string job;
    std::string rsh = environment_or("CORRAL_RSH", "ssh");
    std::string remote_corral = "corral";
    std::string excluded = "/lib,/usr/lib,/lib64,/usr/lib64";
    bool send_libraries = false;
    bool local = false;
    Verbosity verbosity = Verbosity::Failures;
};

Hosts read_host_file(const std::string& path) {
    const std::string content = read_named_file(path, largest_host_file);
    return with_place(path, [&] { return parse_host_file(content); });
}

void add_copy_flags(cli::Flags& flags, Request& request) {
    Opening& opening = request.plan.opening;
    Packing& packing = request.plan.packing;
    flags.flag("-f,--force", "Replace DEST if it exists", opening.options.force);
    flags.flag("-p,--preserve", "Keep modification times; modes are always kept",
               opening.offer.preserve);
    flags.flag("-u,--update", "Replace DEST, sending only what differs from it",
               opening.offer.update);
    flags.flag("--sync", "Wait until the copy is on the disk", opening.options.sync);
    flags.flag("-C,--compress", "=auto, none, lz4, zlib[:LEVEL] or zstd[:LEVEL]; alone, lz4",
               [&](const std::string& text) {
                   packing.compression = Compression::parse(text == "true" ? "lz4" : text);
               });
    flags.option("-s,--size", "SIZE", "The block size (1M)", [&](const std::string& text) {
        packing.block_size = static_cast<size_t>(Bytes::parse(text, Bytes(1)).count());
        if (packing.block_size < smallest_block || packing.block_size > largest_block)
            fail_invalid("\"{}\" is not from 4K to 64M", text);
    });
    flags.flag("--send-libs", "Also send a program's shared libraries, to DEST_libs",
               request.send_libraries);
    flags.option("--exclude", "FOLDERS",
                 "Whose libraries not to send, or none (" + request.excluded + ")",
                 request.excluded);
}

void add_route_flags(cli::Flags& flags, Request& request) {
    Opening& opening = request.plan.opening;
    const auto add_hosts = [&](const Hosts& more) {
        opening.below = expand_hostlist(join(opening.below, ",") + "," + join(more, ","));
    };
    flags.option("-w,--nodelist", "HOSTLIST", "The nodes, like n[01-16]; with a \"/\", a host file",
                 [=](const std::string& text) {
                     const bool is_path = text.find('/') != std::string::npos;
                     add_hosts(is_path ? read_host_file(text) : expand_hostlist(text));
                 });
    flags.option("--hostfile", "FILE", "A file that lists the nodes, or - for stdin",
                 [=](const std::string& path) { add_hosts(read_host_file(path)); });
    flags.flag("--local", "Only this node, even in a Slurm allocation", request.local);
    flags.option("-j,--jobid", "JOB", "Copy for a job of this node, or else to a Slurm job's nodes",
                 request.job);
    flags.option("-F,--fanout,--treewidth", "N", "How many nodes each one serves (2)",
                 [&](const std::string& text) {
                     opening.route.fanout = parse_count(text, 1, widest_fanout);
                 });
    flags.option("-t,--timeout", "TIME", "Give up on a node that is silent for this long (30s)",
                 [&](const std::string& text) {
                     opening.route.timeout = parse_time_span(text);
                     if (opening.route.timeout < 1s || opening.route.timeout > 24h)
                         fail_invalid("\"{}\" is not from 1s to 24h", text);
                 });
    flags.option("--rsh", "COMMAND", "How to reach a node: ssh, srun, or a command with %h in it",
                 request.rsh);
    flags.option("--remote-corral", "PATH", "Where corral is on the nodes", request.remote_corral);
    flags.flag("--direct", "Receive without corrald, with the launcher's own mounts",
               opening.route.direct);
}

/// The parser would read sbcast's "-Clz4" as four flags.
void spell_out_codec(std::vector<std::string>& arguments) {
    for (auto word = arguments.begin(); word != arguments.end() && *word != "--"; ++word) {
        const std::string codec = word->starts_with("-C") ? word->substr(2) : "";
        const bool attached = codec.size() > 2 && codec.find_first_not_of("fpuv") == 0;
        if (attached)
            *word = "--compress" + (codec[0] == '=' ? codec : "=" + codec);
    }
}

void parse(cli::Invocation& invocation, Request& request) {
    cli::Flags flags("corral bcast [OPTIONS] SOURCE DEST",
                     "Copies a file or tree to this node or to many, exactly or not at all.");
    add_copy_flags(flags, request);
    add_route_flags(flags, request);
    flags.flag("-v,--verbose", "Print a summary",
               [&](const std::string&) { request.verbosity = Verbosity::Summary; });
    flags.flag("--json", "Print the summary as JSON",
               [&](const std::string&) { request.verbosity = Verbosity::Json; });
    invocation.add_global_flags(flags);
    flags.examples("corral bcast -w 'n[01-64]' ./solver /tmp/\n"
                   "corral bcast -pu ~/envs/torch /tmp/torch");
    spell_out_codec(invocation.arguments);
    const auto paths = flags.parse(invocation.arguments);
    invocation.require_local("bcast");
    if (paths.size() != 2 || paths[0].empty() || paths[1].empty())
        fail_invalid("name one SOURCE and one DEST, and a codec as --compress=CODEC "
                     "(see \"corral bcast --help\")");
    if (request.local && !request.plan.opening.below.empty())
        fail_invalid("--local cannot be combined with a list of nodes");
    request.plan.opening.route.session = invocation.mode == Mode::Session;
    request.source = paths[0];
    request.destination = paths[1];
    if (request.destination.ends_with('/')) {
        const std::string name =
            split_path(paths[0].substr(0, paths[0].find_last_not_of('/') + 1)).second;
        if (!is_entry_name(name))
            fail_invalid("{} has no name of its own, so give one in DEST", paths[0]);
        request.destination += name;
    }
}

std::string absolute(const std::string& path) {
    if (path.starts_with('/'))
        return path;
    char folder[PATH_MAX];
    check(getcwd(folder, sizeof folder) ? 0 : -1, "cannot find the current folder");
    return format("{}/{}", folder, path);
}

Hosts nodes_of_slurm_job(const std::string& job) {
    if (job.empty() || job.find_first_not_of("0123456789._+") != std::string::npos)
        fail_invalid("\"{}\" is not a job id", job);
    const bool step = job.find('.') != std::string::npos;
    const std::string nodes =
        output_of({"squeue", "--noheader", "--format=%N", (step ? "--steps=" : "--jobs=") + job});
    if (trim(nodes).empty())
        fail(ErrorKind::NotFound, "Slurm job {} is not running", job);
    return expand_hostlist(nodes);
}

/// The libraries follow to each host that has the program.
void send_libraries(const Libraries& libraries, Plan plan, Summary& summary) {
    const auto refused = [&](const std::string& host) { return !summary.served(host); };
    Hosts& hosts = plan.opening.below;
    const bool local = hosts.empty();
    std::erase_if(hosts, refused);
    if (libraries.empty() || (local ? refused("") : hosts.empty()))
        return;
    plan.opening.destination += "_libs";
    const Summary second = send(Source(libraries), plan);
    for (const auto& [host, outcome] : second.outcomes)
        summary.outcomes[host] = outcome;
    summary.sent = summary.sent + second.sent;
    summary.progress.done = summary.progress.done + second.progress.done;
    summary.progress.entries += second.progress.entries;
}

class Command {
public:
    explicit Command(cli::Invocation& invocation) : invocation_(invocation) {
        parse(invocation, request_);
    }

    int run() {
        const Usec started = monotonic_now();
        const Summary summary = route();
        const bool complete = show_summary(summary, monotonic_now() - started, request_.verbosity);
        return complete ? 0 : exit_corral_failed;
    }

private:
    Summary route() {
        const Hosts& named = request_.plan.opening.below;
        const std::string& job = request_.job;
        const bool for_slurm = job.starts_with(slurm_prefix) && !request_.local;
        const std::string slurm_job = for_slurm ? job.substr(slurm_prefix.size()) : job;
        const std::string allocation = slurms_variable("SLURM_JOB_NODELIST");
        if (!named.empty())
            return to_hosts(named, slurm_job);
        if (for_slurm)
            return to_hosts(nodes_of_slurm_job(slurm_job), slurm_job);
        if (job.empty() && !allocation.empty() && !request_.local)
            return to_hosts(expand_hostlist(allocation), "");
        if (job.empty())
            return to_this_node(request_.plan.opening.route.direct ? ""
                                                                   : invocation_.enclosing_job());
        return request_.local ? to_this_node(job) : to_either_job(job);
    }

    /// sbcast's -j names a Slurm job, and is often used where no corrald runs.
    Summary to_either_job(const std::string& job) {
        std::string refusal;
        try {
            return to_this_node(job);
        } catch (const Error& error) {
            if (!receiver_refused_)
                throw;
            refusal = error.what();
        }
        Hosts hosts;
        try {
            hosts = nodes_of_slurm_job(job);
        } catch (const Error& error) {
            fail(ErrorKind::NotFound, "{}; nor is it Slurm's: {}", refusal, error.what());
        }
        return to_hosts(hosts, job);
    }

    Summary to_this_node(const std::string& job) {
        Plan plan = request_.plan;
        plan.opening.options.job = job;
        plan.opening.destination =
            job.empty() ? absolute(request_.destination) : request_.destination;
        plan.packing.compression = plan.packing.compression.value_or(Compression{});
        plan.start_receiver = [this](const Opening& opening) {
            receiver_refused_ = true;
            if (opening.route.direct && !opening.options.job.empty())
                fail_invalid("--direct cannot copy for a job of corrald's");
            Peer receiver = start_receiver(invocation_, opening);
            receiver_refused_ = false;
            return receiver;
        };
        return carry_out(plan);
    }

    Summary to_hosts(const Hosts& hosts, const std::string& slurm_job) {
        Plan plan = request_.plan;
        plan.opening.below = hosts;
        plan.opening.destination = absolute(request_.destination);
        plan.opening.route.launcher = make_launcher(request_.rsh, request_.remote_corral,
                                                    std::string(cut(slurm_job, '.').first));
        return carry_out(plan);
    }

    Summary carry_out(Plan& plan) const {
        const Source source(request_.source);
        if (request_.send_libraries && source.is_tree())
            fail_invalid("--send-libs needs a program, and {} is a folder", request_.source);
        Libraries libraries;
        if (request_.send_libraries) {
            std::vector<std::string> excluded = split(request_.excluded, ',');
            std::erase_if(excluded, [](const std::string& folder) {
                return folder.empty() || lowercase(folder) == "none";
            });
            libraries = libraries_of(request_.source, excluded);
        }
        ProgressBar bar;
        plan.progressed = [&](const Progress& progress, size_t hosts) {
            bar.show(progress, hosts);
        };
        Summary summary = send(source, plan);
        send_libraries(libraries, plan, summary);
        return summary;
    }

    cli::Invocation& invocation_;
    Request request_;
    bool receiver_refused_ = false;
};

} // namespace

int run_command(cli::Invocation& invocation) {
    cli::hide_arguments_in_job("corral bcast");
    return Command(invocation).run();
}

} // namespace corral::broadcast
