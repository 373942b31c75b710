#include "cli/history/slurm_hosts.h"

#include "base/host.h"
#include "base/text.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

namespace corral::cli {
namespace {

constexpr size_t most_hosts_at_once = 32;
constexpr Usec patience_with_host = 30s;

/// A bus that gives up at a deadline, whatever it waits for.
class HostLink {
public:
    explicit HostLink(const std::string& host) : bus_(open(host)), connection_(bus_.get()) {}
    HostLink(const HostLink&) = delete;
    HostLink& operator=(const HostLink&) = delete;
    /// Before the connection can wait to flush it.
    ~HostLink() { sd_bus_close(bus_.get()); }

    bus::Message call(const char* method, const Value& options) {
        // sd-bus applies a call's timeout only once it is connected.
        for (int ready = 0; (ready = sd_bus_is_ready(bus_.get())) <= 0;) {
            const int progress = ready < 0 ? ready : sd_bus_process(bus_.get(), nullptr);
            if (progress < 0 || sd_bus_is_open(bus_.get()) <= 0)
                fail(ErrorKind::Unavailable, "its bus cannot be reached by ssh without a prompt");
            if (progress == 0)
                sd_bus_wait(bus_.get(), static_cast<uint64_t>(time_left().count()));
        }
        return connection_.call(connection_.method(node_manager, method).append_options(options),
                                time_left());
    }

private:
    using Bus = std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)>;

    /// As sd_bus_open_system_remote(), but that lets ssh prompt. A hostlist's names need no
    /// escaping.
    static Bus open(const std::string& host) {
        sd_bus* raw = nullptr;
        const bool local = host == host_name();
        check_sd(local ? sd_bus_open_system(&raw) : sd_bus_new(&raw), "cannot open a bus");
        Bus bus(raw, sd_bus_unref);
        if (local)
            return bus;
        const std::string address = format(
            "unixexec:path=ssh,argv1=-xT,argv2=-oBatchMode%3dyes,argv3=-oConnectTimeout%3d10,"
            "argv4=--,argv5={},argv6=systemd-stdio-bridge",
            host);
        check_sd(sd_bus_set_address(raw, address.c_str()), "cannot address a bus");
        check_sd(sd_bus_set_bus_client(raw, 1), "cannot address a bus");
        check_sd(sd_bus_start(raw), "cannot run ssh");
        return bus;
    }

    Usec time_left() const {
        const Usec left = deadline_ - monotonic_now();
        if (left <= 0us)
            fail(ErrorKind::Unavailable, "it did not answer within {}",
                 format_duration(patience_with_host));
        return left;
    }

    Usec deadline_ = monotonic_now() + patience_with_host;
    Bus bus_;
    bus::Connection connection_;
};

std::vector<View> ask_host(const std::string& host, const HistoryQuery& query) {
    HostLink link(host);
    const auto ask = [&](const char* method, const Value& options) {
        return link.call(method, options);
    };
    // Asked first: what ends in between is then found twice, rather than not at all.
    std::vector<View> running;
    NodeClient::list_by(ask, {.waiting = false}, [&](View view) {
        const Record& record = view.record;
        const bool hidden = record.command.empty();
        if (!hidden && (record.slurm_job_id == query.slurm_job_id ||
                        record.slurm.leader() == query.slurm_job_id))
            running.push_back(std::move(view));
    });
    std::vector<View> found;
    std::set<Id> ended;
    NodeClient::read_history_by(ask, changed_from_default(query), [&](const Value& record) {
        ended.insert(found.emplace_back(record).record.id);
    });
    for (View& view : running)
        if (!ended.contains(view.record.id))
            found.push_back(std::move(view));
    return found;
}

} // namespace

std::vector<HostsAnswer> ask_hosts(const std::vector<std::string>& hosts,
                                   const HistoryQuery& query) {
    std::vector<HostsAnswer> answers(hosts.size());
    std::atomic<size_t> next = 0;
    const auto ask_in_turn = [&] {
        for (size_t i = 0; (i = next++) < hosts.size();) {
            try {
                answers[i].records = ask_host(hosts[i], query);
            } catch (const Error& error) {
                answers[i].error = error.what();
            }
        }
    };
    std::vector<std::jthread> askers(std::min(hosts.size(), most_hosts_at_once));
    for (std::jthread& asker : askers)
        asker = std::jthread(ask_in_turn);
    askers.clear();
    return answers;
}

} // namespace corral::cli
