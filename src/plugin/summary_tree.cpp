#include "plugin/summary_tree.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <poll.h>
#include <slurm/slurm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

// libslurm exports these, though slurm.h does not declare them.
extern "C" int slurm_forward_data(char** nodes, char* address, uint32_t size, const char* data);
extern "C" char* slurm_xstrdup(const char* text);

namespace corral::slurm {
namespace {

constexpr size_t fanout = 32;
constexpr size_t largest_part = 4096;
/// For a node whose tasks take their whole grace to die, and whose keeper then waits its turn to
/// ask slurmctld.
constexpr Usec patience_with_leaves = 2min;
constexpr Usec patience_per_level = 30s;

/// What slurmd puts before the data, in network order.
struct Header {
    uint32_t uid;
    uint32_t size;
};

Fd listen_for_slurmd(const std::string& path) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    Fd listener(check(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
    unlink(path.c_str());
    check(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "cannot bind {}", path);
    check(listen(listener.get(), SOMAXCONN), "cannot listen on {}", path);
    return listener;
}

/// Empty unless root has sent it.
std::string receive_part(int listener) {
    const Fd connection(check(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), "cannot accept"));
    const std::string bytes = read_all(connection.get(), sizeof(Header) + largest_part);
    Header header{};
    if (bytes.size() < sizeof header)
        return {};
    std::memcpy(&header, bytes.data(), sizeof header);
    return header.uid == 0 && ntohl(header.size) == bytes.size() - sizeof header
               ? bytes.substr(sizeof header)
               : "";
}

} // namespace

SummaryTree::SummaryTree(const Paths& paths, const JobOver& job)
    : nodes_(expand_hostlist(job.nodes)),
      own_(static_cast<size_t>(std::ranges::find(nodes_, job.node) - nodes_.begin())),
      path_(Directory::create(socket_folder(paths), 0700).path_of(job.job_id + ".parts")) {
    if (own_ == nodes_.size())
        fail_invalid("{} is not among the job's nodes, {}", job.node, job.nodes);
    listener_ = listen_for_slurmd(path_);
}

SummaryTree::~SummaryTree() {
    unlink(path_.c_str());
}

SlurmSummary SummaryTree::gather() const {
    const size_t first = std::min(own_ * fanout + 1, nodes_.size());
    const size_t end = std::min(first + fanout, nodes_.size());
    Usec deadline = since_ + patience_with_leaves;
    for (size_t below = first; below < nodes_.size(); below = below * fanout + 1)
        deadline += patience_per_level;

    std::map<size_t, SlurmSummary> parts; // A child that tries again may be heard twice.
    pollfd readable{listener_.get(), POLLIN, 0};
    while (parts.size() < end - first &&
           poll(&readable, 1, static_cast<int>(std::max(deadline - monotonic_now(), 0us) / 1ms)) >
               0) {
        const std::string part = receive_part(listener_.get());
        const auto [sender, text] = cut(part, ' ');
        const auto child = to_integer<size_t>(sender);
        if (const auto summary = SlurmSummary::from_line(text);
            summary && child >= first && child < end)
            parts[*child] = *summary;
    }
    SlurmSummary all;
    for (const auto& [child, part] : parts)
        all.add_node(part);
    return all;
}

void SummaryTree::send_up(const SlurmSummary& summary) const {
    const std::string& parent = nodes_.at((own_ - 1) / fanout);
    const std::string part = format("{} {}", own_, summary.line());
    std::string address = path_;
    // Slurm may replace the list with one of its own allocation. The process is too short-lived
    // for that to need freeing.
    char* nodes = slurm_xstrdup(parent.c_str());
    if (const int error = slurm_forward_data(&nodes, address.data(),
                                             static_cast<uint32_t>(part.size()), part.data()))
        fail(ErrorKind::Unavailable, "{} does not take this node's figures: {}", parent,
             slurm_strerror(error));
}

} // namespace corral::slurm
