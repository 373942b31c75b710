// The only file that sees libpmix.
#include "helper/mpi/pmix_host.h"

#include "base/error.h"
#include "base/text.h"

#include <pmix.h>
#include <pmix_server.h>
#include <unistd.h>

#include <memory>

namespace corral::pmi {
namespace {

void require(pmix_status_t status, const char* what) {
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        fail(ErrorKind::Failed, "cannot {}: libpmix says {}", what, PMIx_Error_string(status));
}

/// With the macros, which PMIx 3 to 6 all have, and not the functions that came with 4.2.
class InfoList {
public:
    InfoList() = default;
    InfoList(const InfoList&) = delete;
    InfoList& operator=(const InfoList&) = delete;
    ~InfoList() {
        for (pmix_info_t& info : list_)
            PMIX_INFO_DESTRUCT(&info);
    }

    void add(const char* key, const void* value, pmix_data_type_t type) {
        pmix_info_t* const info = &list_.emplace_back();
        PMIX_INFO_LOAD(info, key, value, type);
    }
    void add(const char* key, const std::string& text) { add(key, text.c_str(), PMIX_STRING); }
    void add(const char* key, uint32_t number) { add(key, &number, PMIX_UINT32); }
    void add(const char* key, uint16_t number) { add(key, &number, PMIX_UINT16); }
    void add_flag(const char* key, bool value) { add(key, &value, PMIX_BOOL); }
    void add_rank(const char* key, pmix_rank_t rank) { add(key, &rank, PMIX_PROC_RANK); }

    void add(const char* key, InfoList& inner) {
        const pmix_data_array_t array{PMIX_INFO, inner.size(), inner.data()};
        add(key, &array, PMIX_DATA_ARRAY);
    }

    pmix_info_t* data() { return list_.data(); }
    size_t size() const { return list_.size(); }

private:
    std::vector<pmix_info_t> list_;
};

pmix_status_t pass_on(void* tell, Word::Verb verb, const pmix_proc_t* process, int code = 0,
                      const char* text = nullptr) {
    (*static_cast<Tell*>(tell))(
        {verb, static_cast<int32_t>(process->rank), code, text ? text : ""});
    return PMIX_OPERATION_SUCCEEDED;
}

pmix_server_module_t callbacks() {
    pmix_server_module_t module{};
    module.client_connected = [](const pmix_proc_t* process, void* tell, pmix_op_cbfunc_t, void*) {
        return pass_on(tell, Word::Verb::Joined, process, static_cast<int>(MpiMode::Pmix));
    };
    module.client_finalized = [](const pmix_proc_t* process, void* tell, pmix_op_cbfunc_t, void*) {
        return pass_on(tell, Word::Verb::Finalized, process);
    };
    module.abort = [](const pmix_proc_t* process, void* tell, int code, const char* message,
                      pmix_proc_t*, size_t, pmix_op_cbfunc_t done, void* context) {
        // Open MPI's MPI_Abort sends this in place of a message.
        const bool has_message = message && std::string_view(message) != "N/A";
        pass_on(tell, Word::Verb::Aborted, process, code, has_message ? message : nullptr);
        done(PMIX_SUCCESS, context);
        return PMIX_SUCCESS;
    };
    // Every rank is on this node, so what libpmix has gathered is all there is.
    module.fence_nb = [](const pmix_proc_t*, size_t, const pmix_info_t*, size_t, char* data,
                         size_t size, pmix_modex_cbfunc_t done, void* context) {
        done(PMIX_SUCCESS, data, size, context, std::free, data);
        return PMIX_SUCCESS;
    };
    return module;
}

void start_server(const Plan& plan) {
    InfoList settings;
    settings.add(PMIX_SERVER_NSPACE, plan.server_space());
    settings.add_rank(PMIX_SERVER_RANK, 0);
    settings.add(PMIX_HOSTNAME, plan.host);
    settings.add(PMIX_SERVER_TMPDIR, plan.folder());
    settings.add(PMIX_SYSTEM_TMPDIR, plan.folder());
    // Spares each rank its own discovery of the hardware.
#ifdef PMIX_SERVER_SHARE_TOPOLOGY
    settings.add_flag(PMIX_SERVER_SHARE_TOPOLOGY, true);
#endif
    pmix_server_module_t module = callbacks();
    require(PMIx_server_init(&module, settings.data(), settings.size()), "start the PMIx server");
}

void add_map(InfoList& job, const char* key, decltype(PMIx_generate_regex) generate,
             const std::string& list) {
    char* map = nullptr;
    require(generate(list.c_str(), &map), "describe the step");
    const std::unique_ptr<char, void (*)(void*)> owner(map, std::free);
    job.add(key, map, PMIX_REGEX);
}

void register_job(const Plan& plan) {
    const auto size = static_cast<uint32_t>(plan.size);
    std::vector<std::string> ranks;
    for (uint32_t rank = 0; rank < size; ++rank)
        ranks.push_back(std::to_string(rank));

    InfoList job;
    job.add(PMIX_JOBID, plan.space);
    for (const char* key :
         {PMIX_JOB_SIZE, PMIX_UNIV_SIZE, PMIX_MAX_PROCS, PMIX_LOCAL_SIZE, PMIX_NODE_SIZE})
        job.add(key, size);
    job.add(PMIX_NUM_NODES, 1U);
    job.add(PMIX_JOB_NUM_APPS, 1U);
    job.add(PMIX_APPNUM, 0U);
    job.add(PMIX_LOCAL_PEERS, join(ranks, ","));
    job.add_rank(PMIX_LOCALLDR, 0);
    job.add(PMIX_TMPDIR, plan.folder());
    job.add(PMIX_NSDIR, plan.folder());
    job.add_flag(PMIX_TDIR_RMCLEAN, true);
    add_map(job, PMIX_NODE_MAP, PMIx_generate_regex, plan.host);
    add_map(job, PMIX_PROC_MAP, PMIx_generate_ppn, join(ranks, ","));
    for (uint32_t rank = 0; rank < size; ++rank) {
        InfoList process;
        process.add_rank(PMIX_RANK, rank);
        process.add_rank(PMIX_GLOBAL_RANK, rank);
        process.add_rank(PMIX_APP_RANK, rank);
        process.add(PMIX_APPNUM, 0U);
        process.add(PMIX_LOCAL_RANK, static_cast<uint16_t>(rank));
        process.add(PMIX_NODE_RANK, static_cast<uint16_t>(rank));
        process.add(PMIX_NODEID, 0U);
        process.add(PMIX_HOSTNAME, plan.host);
        job.add(PMIX_PROC_DATA, process);
    }
    pmix_nspace_t space{};
    plan.space.copy(space, PMIX_MAX_NSLEN);
    require(PMIx_server_register_nspace(space, plan.size, job.data(), job.size(), nullptr, nullptr),
            "register the step");
}

/// libpmix tells its port only through the variables that it would give to a client.
uint16_t port_for(const pmix_proc_t& process) {
    char** variables = nullptr;
    require(PMIx_server_setup_fork(&process, &variables), "find the PMIx server");
    std::optional<uint16_t> port;
    for (char** each = variables; each && *each; ++each) {
        if (const std::string_view variable = *each; variable.starts_with("PMIX_SERVER_URI"))
            port = to_integer<uint16_t>(variable.substr(variable.rfind(':') + 1));
        std::free(*each);
    }
    std::free(variables);
    if (!port)
        fail(ErrorKind::Failed, "cannot find the PMIx server: libpmix names no port");
    return *port;
}

} // namespace

uint16_t start_pmix(const Plan& plan, Tell& tell) {
    start_server(plan);
    register_job(plan);
    pmix_proc_t process{};
    plan.space.copy(process.nspace, PMIX_MAX_NSLEN);
    for (int rank = 0; rank < plan.size; ++rank) {
        process.rank = static_cast<pmix_rank_t>(rank);
        require(
            PMIx_server_register_client(&process, geteuid(), getegid(), &tell, nullptr, nullptr),
            "register a rank");
    }
    return port_for(process);
}

} // namespace corral::pmi
