// org.corral.Node1.Manager: the node's face on the bus.
#pragma once

#include "corrald/calls/users_socket.h"
#include "job_objects.h"
#include "org.corral.Node1.Manager.h"
#include "systemd/lifecycle.h"

namespace corral {

class ManagerObject final : public NodeObserver,
                            public sdbus::AdaptorInterfaces<org::corral::Node1::Manager_adaptor,
                                                            sdbus::ObjectManager_adaptor> {
public:
    ManagerObject(EventLoop& loop, Mode mode, bus::Service& service, bus::Gate& gate,
                  systemd::Manager& systemd, systemd::Lifecycle& lifecycle);
    ~ManagerObject() override;

    Node& node() { return node_; }
    /// Once the node knows what an earlier daemon left.
    void open_for_calls();

private:
    template <class... Results>
    using Result = sdbus::Result<Results...>;
    using Rows = std::vector<bus::Options>;

    void on(const jobs::News& news) override;
    void on_queued(const jobs::News& news);
    void on_closed(const Record& record);
    void node_changed() override;

    std::string describe_node(uid_t uid);
    void set_drain(const JobCalls::Done& call, std::optional<corral::Drain> drain);
    template <class Method, class... Results>
    void forward(Result<Results...>&& result, const std::string& id, Method method);
    void control(Result<>&& result, Verb verb, const std::string& id, Value options = {});

    void Run(Result<std::string, sdbus::ObjectPath>&& result, std::vector<std::string>,
             bus::Options) override;
    void Launch(Result<std::string, sdbus::UnixFd>&& result, std::vector<std::vector<uint8_t>>,
                bus::Options) override;
    void Submit(Result<std::string>&& result, bus::Options) override;
    void Rerun(Result<std::string>&& result, std::string id, bus::Options) override;
    void GetSubmission(Result<bus::Options>&& result, std::string id, bus::Options) override;
    void Forecast(Result<std::string, uint64_t>&& result, bus::Options) override;
    void Rejoin(Result<sdbus::UnixFd>&& result, std::string id) override;
    void RegisterSlurmStep(Result<std::string, sdbus::UnixFd>&& result,
                           std::vector<std::vector<uint8_t>>, bus::Options) override;
    void List(Result<std::string>&& result, bus::Options) override;
    void ListJobs(Result<Rows>&& result, bus::Options) override;
    void GetStatus(Result<std::string>&& result, std::string id) override;
    void GetScript(Result<std::vector<uint8_t>>&& result, std::string id) override;
    void Wait(Result<std::string>&& result, std::string id) override;
    void Watch(Result<sdbus::UnixFd>&& result, std::string occasion, std::string id) override;
    void Cancel(Result<>&& result, std::string id) override;
    void CancelMany(Result<>&& result, std::vector<std::string> ids) override;
    void Control(Result<std::string>&& result, std::string verb, std::vector<std::string> targets,
                 bus::Options) override;
    void Hold(Result<>&& result, std::string id) override;
    void Release(Result<>&& result, std::string id) override;
    void Requeue(Result<>&& result, std::string id) override;
    void RequeueHeld(Result<>&& result, std::string id) override;
    void Signal(Result<>&& result, std::string id, int32_t number) override;
    void SignalProcess(Result<>&& result, std::string id, int32_t number) override;
    void Suspend(Result<>&& result, std::string id) override;
    void Resume(Result<>&& result, std::string id) override;
    void Update(Result<>&& result, std::string id, bus::Options) override;
    void Follow(Result<sdbus::UnixFd>&& result, std::string id) override;
    void Attach(Result<sdbus::UnixFd>&& result, std::string id) override;
    void QueryHistory(Result<std::string, std::string, bool>&& result, bus::Options) override;
    void ListRecords(Result<Rows, std::string, bool>&& result, bus::Options) override;
    void GetStory(Result<std::string>&& result, std::string id) override;
    void ReadOutput(Result<std::string, std::string>&& result, std::string id,
                    std::string cursor) override;
    void GetNode(Result<std::string>&& result) override;
    void Drain(Result<>&& result, std::string reason) override;
    void PlanDrain(Result<>&& result, uint64_t time_usec, std::string reason) override;
    void Reserve(Result<std::string>&& result, bus::Options) override;
    void Unreserve(Result<>&& result, std::string name) override;
    void Undrain(Result<>&& result) override;
    void WaitIdle(Result<>&& result) override;
    void Reload(Result<>&& result) override;

    std::string Version() override { return CORRAL_VERSION; }
    bool Drained() override { return node_.drain().state().has_value(); }
    std::string DrainReason() override;

    bus::Service& service_;
    bus::Gate& gate_;
    systemd::Lifecycle& lifecycle_;
    Node node_;
    Readings readings_;
    JobCalls calls_;
    JobFigures figures_;
    JobObjects objects_;
    std::optional<UsersSocket> socket_;
    std::deque<JobCalls::Done> waiting_for_idle_;
    std::map<State, int64_t> steps_ended_;
    std::string announced_drain_;
};

} // namespace corral
