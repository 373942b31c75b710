// A keeper's claim on the energy of one job or step.
//
// It talks to the energy service only through files in /run, so no call ever waits for the
// service, and none throws. It holds no descriptor and its destructor does nothing, so it is safe
// across fork(). The service drops an account that was never closed once its cgroup is gone.
#pragma once

#include "base/paths.h"
#include "energy/figures.h"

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
    }
};

class Account {
public:
    /// `cgroup` is an absolute directory with a cpu.stat. An address is like "0000:3b:00.0".
    Account(const Paths& paths, std::string id, uid_t uid, std::string cgroup,
            std::vector<std::string> gpu_pci_addresses);

    /// Its share over the service's last interval.
    std::optional<double> watts();
    /// Call it once the tasks have exited, while the cgroup still exists.
    Figures close();

private:
    std::string books_; ///< Empty if there is no service, or once closed.
    Opening opening_;
};

} // namespace corral::energy
