#include "keeper/step/mpi_variables.h"

#include "base/format.h"
#include "base/text.h"
#include "base/variables.h"

#include <algorithm>

namespace corral::pmi {
namespace {

constexpr const char* list_name = "CORRAL_MPI_VARIABLES";
constexpr const char* pmix_security = "native";
constexpr const char* pmix_store = "hash";
/// With this plugin hwloc tries ten X displays, which are other users' ssh tunnels.
constexpr const char* hwloc_blacklist_name = "HWLOC_PLUGINS_BLACKLIST";
constexpr const char* hwloc_blacklist = "hwloc_gl";

/// Sets variables, and lists their names for forget_calling_step().
class Additions {
public:
    explicit Additions(std::vector<std::string>& environment)
        : environment_(environment),
          names_(words(find_variable(environment, list_name).value_or(""))) {}

    void set(const std::string& name, const std::string& value) {
        set_variable(environment_, name, value);
        names_.push_back(name);
    }
    void set_default(const std::string& name, const std::string& value) {
        if (!find_variable(environment_, name))
            set(name, value);
    }
    void list() {
        if (names_.empty())
            unset_variable(environment_, list_name);
        else
            set_variable(environment_, list_name, join(names_, " "));
    }

private:
    std::vector<std::string>& environment_;
    std::vector<std::string> names_;
};

} // namespace

void forget_calling_step(std::vector<std::string>& environment) {
    const auto listed = find_variable(environment, list_name);
    if (!listed)
        return;
    // The list is the caller's, and root must not be kept long over it.
    constexpr size_t longest_list = 2048;
    for (const std::string& name : words(std::string_view(*listed).substr(0, longest_list)))
        unset_variable(environment, name);
    unset_variable(environment, list_name);
}

void add_singleton_variables(std::vector<std::string>& environment, const std::string& scratch,
                             const Room& room) {
    Additions added(environment);
    added.set_default("OMPI_MCA_orte_tmpdir_base", scratch);
    // Open MPI 5 would run "srun --version" in a batch script, and pass on any complaint.
    added.set_default("PRTE_MCA_plm", "^slurm");
    // Each has two names: Open MPI 4's, and that of the launcher of Open MPI 5.
    if (room.ranks) {
        added.set_default("HYDRA_HOST_FILE", room.host_file);
        added.set_default("OMPI_MCA_orte_set_default_slots", std::to_string(*room.ranks));
        added.set_default("PRTE_MCA_prte_set_default_slots", std::to_string(*room.ranks));
        // Within a batch job, it would take the whole job's size, and look for srun.
        for (const char* name : {"OMPI_MCA_ras", "OMPI_MCA_plm", "PRTE_MCA_ras"})
            added.set_default(name, "^slurm");
        // An mpirun that asks for more ranks than that still runs, as it would in a shell.
        added.set_default("OMPI_MCA_rmaps_base_oversubscribe", "1");
        added.set_default("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
    }
    // Open MPI binds from the first CPU of its cpuset, whatever affinity it was started with.
    if (!room.fenced) {
        added.set_default("OMPI_MCA_hwloc_base_binding_policy", "none");
        added.set_default("PRTE_MCA_hwloc_default_binding_policy", "none");
    }
    added.list();
}

void add_step_variables(std::vector<std::string>& environment, const Plan& plan, uint16_t port,
                        bool oversubscribed, bool as_srun) {
    // Left by another launcher, these would be preferred to ours.
    for (const char* name : {"PMI_FD", "PMI_RANK", "PMI_SIZE", "OMPI_MCA_ess"})
        unset_variable(environment, name);

    Additions added(environment);
    for (const std::string& variable : rank_variables(0))
        added.set(std::string(cut(variable, '=').first), "0");
    added.set("PMI_PORT", format("127.0.0.1:{}", port));

    added.set("PMIX_NAMESPACE", plan.space);
    added.set("PMIX_HOSTNAME", plan.host);
    for (const char* version : {"21", "3", "4", "41"})
        added.set(format("PMIX_SERVER_URI{}", version),
                  format("{}.0;tcp4://127.0.0.1:{}", plan.server_space(), port));
    added.set("PMIX_SECURITY_MODE", pmix_security);
    added.set("PMIX_GDS_MODULE", pmix_store);

    // Open MPI 4's other components take a launcher that they do not know for none at all.
    if (!as_srun)
        added.set("OMPI_MCA_schizo", "ompi");
    // A lone task may be an mpirun, which never calls the server that would make this folder.
    for (const char* component : {"btl_vader", "btl_sm", "osc_sm", "osc_rdma"})
        if (!as_srun || plan.size > 1)
            added.set_default(format("OMPI_MCA_{}_backing_directory", component), plan.folder());
    added.set_default(hwloc_blacklist_name, hwloc_blacklist);
    if (oversubscribed)
        added.set_default("OMPI_MCA_mpi_oversubscribe", "1");
    added.list();
}

std::vector<std::string> rank_variables(int rank) {
    return {format("PMI_ID={}", rank), format("PMIX_RANK={}", rank)};
}

std::vector<std::string> server_variables() {
    return {format("PMIX_MCA_gds={}", pmix_store), format("PMIX_MCA_psec={}", pmix_security),
            format("{}={}", hwloc_blacklist_name, hwloc_blacklist)};
}

} // namespace corral::pmi
