// A keeper's claim on the energy of one job or step.
//
// It talks to the energy service only through files in /run, so no call ever waits for the
// service, and none throws. It holds no descriptor and its destructor does nothing, so it is safe
// across fork(). The service drops an account that was never closed once its cgroup is gone.
#pragma once

#include "base/paths.h"
#include "job/energy_figures.h"

#include <sys/types.h>

#include <vector>

namespace corral::energy {

/// What the service must know of an account.
struct Opening {
    std::string id; ///< "42" or "42.0".
    uid_t uid = 0;
    std::string cgroup;
    std::vector<std::string> gpus;
    Usec time{}; ///< Monotonic.
    Usec cpu{};  ///< What the cgroup had used by then.
    std::optional<std::string> slurm_job_id = {};
    std::optional<std::string> label = {}; ///< Like "slurm:123_4.0", if it is not known by `id`.
    /// For a job whose steps have no cgroup in common: its CPU time is `ended_cpu` and that of
    /// these cgroups, and `cgroup` only says that it is alive. Such an account may be amended.
    std::optional<std::vector<std::string>> parts = {};
    Usec ended_cpu{};
    /// It holds the whole node, and so pays for what idles too.
    bool whole_node = false;
    /// It pays for this part of the node's CPUs, however busy they are.
    std::optional<double> held = {};
    /// What each of `gpus` counts for among the holders of its card: a share's size in MiB.
    double gpu_weight = 1;

    bool is_job() const { return id.find('.') == std::string::npos; }
    /// Unique within one boot, even if an id is used again.
    std::string key() const { return id + "@" + std::to_string(time.count()); }

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("uid", self.uid);
        visit("cgroup", self.cgroup);
        visit("gpus", self.gpus);
        visit("time_usec", self.time);
        visit("cpu_usec", self.cpu);
        visit("slurm_job_id", self.slurm_job_id);
        visit("label", self.label);
        visit("parts", self.parts);
        visit("ended_cpu_usec", self.ended_cpu);
        visit("whole_node", self.whole_node);
        visit("held", self.held);
        visit("gpu_weight", self.gpu_weight);
    }
};

class Account {
public:
    /// `cgroup` is an absolute directory with a cpu.stat. An address is like "0000:3b:00.0".
    Account(const Paths& paths, std::string id, uid_t uid, std::string cgroup,
            std::vector<std::string> gpu_pci_addresses);
    /// Sets the opening's `time` and `cpu`.
    Account(const Paths& paths, Opening opening);

    const Opening& opening() const { return opening_; }
    /// Takes all but the id and what the constructor set. Only for an account with `parts`.
    void amend(Opening changed);
    void set_gpus(std::vector<std::string> pci_addresses);

    /// Its share over the service's last interval.
    std::optional<double> watts();
    /// Call it once the tasks have exited, while the cgroup still exists.
    Figures close();

private:
    std::string books_; ///< Empty if there is no service, or once closed.
    Opening opening_;
};

/// What an open account would come to if it were closed now.
struct Interim {
    std::optional<double> joules;
    std::optional<double> watts;

    static void fields(auto& self, auto&& visit) {
        visit("joules", self.joules);
        visit("watts", self.watts);
    }
};

Interim read_interim(const Paths& paths, const Opening& opening);

} // namespace corral::energy
