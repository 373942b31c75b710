#include "cli/run/launcher.h"

#include "base/program.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/run/step_client.h"
#include "cli/table.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <tuple>

namespace corral::cli {
namespace {

bool stdin_is_null() {
    struct stat status {};
    return fstat(STDIN_FILENO, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(1, 3);
}

bool reads_client(const std::string& input) {
    return input.empty() || input == "all" || to_integer<int>(input);
}

/// Finds out before the launch, and without touching the file, whether the record can be written.
void require_writable(const std::string& path) {
    const size_t slash = path.rfind('/');
    const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        fail_with_errno(EISDIR, "cannot write the record to " + path);
    check(access(exists ? path.c_str() : folder.c_str(), W_OK), "cannot write the record to {}",
          path);
}

/// A shell goes on with its loop or script after a Ctrl-C unless the command died of it; an exit
/// status of 130 is not enough. On a terminal of the step's own, the key never reaches us.
bool ended_by_interrupt(const Record& record, const Request& request, const StepClient& client) {
    if (record.start && record.outcome.signal == SIGINT)
        return client.interrupted() || request.streams.pty;
    return client.interrupted_by_key() &&
           (record.state == State::Cancelled ||
            (request.resources.sweep && record.exit_status() == 128 + SIGINT));
}

} // namespace

void Launcher::add_flags(Flags& flags) {
    flags.option("--record", "FILE", "Write the step's record there, as JSON", record_path_);
    flags.flag("--summary", "Show what it used, on stderr", summary_);
    invocation_.add_global_flags(flags);
}

int Launcher::launch(const std::vector<std::string>& command, Request request,
                     const RequestFlags& asked, std::function<void()> prepare) {
    invocation_.require_local("run");
    refuse_under_slurm("start steps there with srun");
    if (asked.test_only)
        return foretell(invocation_, changed_from_default(request), request, *narrator);
    if (request.detach && (summary_ || !record_path_.empty()))
        fail_invalid("--record and --summary do not go with --detach (use \"corral wait\" and "
                     "\"corral report\")");
    if (!record_path_.empty())
        require_writable(record_path_);
    OwnStreams own_streams = take_own_streams(request);
    std::set<int> lent = named_descriptors(command, request.detach);
    Streams& streams = request.streams;
    if (const auto size = streams.pty ? window_size() : std::nullopt) {
        streams.rows = size->ws_row;
        streams.columns = size->ws_col;
    }
    if (!streams.pty && streams.input.empty() && stdin_is_null())
        streams.input = "none"; // Which spares a step of several tasks its helper.
    validate(command, request);
    // What is bound to fail does not wait for its turn. If it can start, it fails with a record.
    const auto obstacle =
        prepare ? std::nullopt
                : preflight(invocation_.mode,
                            request.rank_commands.empty() ? command : request.rank_commands[0],
                            request, nullptr);
    request.immediate = request.immediate || obstacle;

    NodeClient node(invocation_);
    Fd socket;
    try {
        std::tie(id_, socket) = node.launch(command, changed_from_default(request));
    } catch (const Error& error) {
        if (!obstacle || error.kind() != ErrorKind::Busy)
            throw;
        return narrator->foiled(*obstacle);
    }
    StepClient client(std::move(socket), *narrator,
                      {id_, request.detach, streams.pty, asked.patience, std::move(prepare),
                       [this] { return rejoin(); }, std::move(own_streams),
                       reads_client(streams.input), std::move(lent)});
    invocation_.disconnect(); // The bus has only so many connections to give.

    client.run();
    if (const auto& result = client.result()) {
        const int status = conclude(result->record, result->by_corral);
        if (ended_by_interrupt(result->record, request, client))
            suffer(SIGINT);
        return status;
    }
    if (request.detach && client.under_way()) {
        narrator->detached(id_);
        return 0;
    }
    try {
        return conclude(node.wait(id_).record, true);
    } catch (const Error& error) {
        fail(ErrorKind::Failed,
             "{} is lost: its keepers died, and systemd is ending its tasks ({})", id_.title(),
             error.what());
    }
}

Fd Launcher::rejoin() {
    for (Usec pause = 100ms;; pause = std::min<Usec>(pause * 2, 2s)) {
        try {
            bus::Message call = invocation_.bus().method(node_manager, "Rejoin");
            // A waiting client must not undo an administrator's "systemctl stop".
            sd_bus_message_set_auto_start(call.raw(), 0);
            Fd socket = invocation_.bus().call(call.append("s", id_.text().c_str())).read_fd();
            invocation_.disconnect();
            return socket;
        } catch (const Error& error) {
            invocation_.disconnect();
            if (error.kind() == ErrorKind::NotFound)
                return {};
        }
        // The bus has too few connections for every waiting client to listen on one.
        std::this_thread::sleep_for(
            pause / 2 + Usec(random_number() % static_cast<uint64_t>(pause.count() / 2)));
    }
}

int Launcher::conclude(const Record& record, bool by_corral) const {
    if (summary_)
        write_all(STDERR_FILENO,
                  labelled("Step", format("{} ({}) {}", record.id, record.name,
                                          state_and_reason(View(to_value(record))))) +
                      describe_use(record));
    const int status = narrator->ended(record, by_corral && !summary_);
    if (!record_path_.empty()) {
        const Fd file(
            check(open(record_path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                  "cannot write the record to {}", record_path_));
        write_all(file.get(), to_json(to_value(record), JsonStyle::Indented) + "\n");
    }
    return status;
}

} // namespace corral::cli
