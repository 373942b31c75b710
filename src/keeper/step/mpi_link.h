// The step keeper's end of its MPI server, which runs as the user and so is not trusted.
//
// Until a task connects there is only a listening socket, which the keeper never reads.
#pragma once

#include "keeper/process/reaper.h"
#include "keeper/process/spawn.h"
#include "keeper/step/cgroup_tree.h"
#include "keeper/step/mpi_roll.h"
#include "keeper/step/packet_watch.h"

namespace corral {

class MpiLink {
public:
    /// Adds to the step's environment what leads MPI here, if the step is to have a server.
    MpiLink(EventLoop& loop, Reaper& reaper, const Paths& paths, const CgroupTree& cgroups,
            message::AddStep& step, const message::Go& go, std::function<void(pmi::Fault)> failed);

    void add_rank_variables(int rank, std::vector<std::string>& variables) const;
    void on_rank_exit(int rank, int status);
    /// No task is left: the server removes their files, and exits. `late` hears if it does not.
    void finish(const EventLoop::Callback& late);
    bool running() const { return running_; }

private:
    void start_server();
    void on_packet(const Packet& packet);
    void on_server_exit(int status);
    void report(std::optional<pmi::Fault> fault) const;

    EventLoop& loop_;
    Reaper& reaper_;
    const CgroupTree& cgroups_;
    const Identity& identity_;
    const Grant& job_grant_;
    std::function<void(pmi::Fault)> failed_;
    pmi::Plan plan_;
    std::optional<pmi::Roll> roll_;
    Fd listener_;
    Watch first_call_;
    std::optional<Spawner> spawner_;
    std::optional<PacketWatch> socket_;
    Watch patience_;
    Watch deadline_;
    bool running_ = false;
};

} // namespace corral
