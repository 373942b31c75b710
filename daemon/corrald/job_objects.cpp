#include "job_objects.h"

#include "org.corral.Node1.Job.h"
#include "org.corral.Node1.Step.h"

namespace corral {
namespace {

using sdbus::Result;

/// What the Job and Step interfaces have in common.
template <class Interface>
class Object : public JobObject, public sdbus::AdaptorInterfaces<Interface> {
public:
    Object(bus::Service& service, bus::Gate& gate, JobCalls& calls, const Status& status)
        : sdbus::AdaptorInterfaces<Interface>(service.objects(),
                                              sdbus::ObjectPath(object_path(status.id()))),
          service_(service), gate_(gate), calls_(calls), id_(status.id()), uid_(status.record.uid) {
        take(status);
        this->registerAdaptor();
    }
    ~Object() override {
        service_.withdraw(object_path(id_), Interface::INTERFACE_NAME);
        this->unregisterAdaptor();
    }

    bool update(const Status& status) override {
        const bool changed = status.progress.phase != phase_;
        take(status);
        if (changed)
            service_.announce_changes(object_path(id_), Interface::INTERFACE_NAME,
                                      {"State", "CPUs"});
        return changed;
    }

protected:
    /// The handler is given what it needs by value: this object may be gone by then.
    template <class... Results, class Handler>
    void accept(Result<Results...>&& result, Handler handler) {
        gate_.accept(std::move(result), [handler, &calls = calls_, id = id_](const auto& call) {
            handler(calls, call, id);
        });
    }

private:
    void take(const Status& status) {
        phase_ = status.progress.phase;
        cpus_ = status.grant ? status.grant->cpus.text() : "";
    }

    void GetStatus(Result<std::string>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::get_status));
    }
    void Wait(Result<std::string>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::wait));
    }
    void Cancel(Result<>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::cancel));
    }
    void Suspend(Result<>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::suspend));
    }
    void Resume(Result<>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::resume));
    }
    void Signal(Result<>&& result, int32_t number) override {
        accept(std::move(result),
               [number](JobCalls& calls, const auto& call, const corral::Id& id) {
                   calls.signal(call, id, number);
               });
    }
    void Update(Result<>&& result, bus::Options) override {
        accept(std::move(result), [](JobCalls& calls, const auto& call, const corral::Id& id) {
            calls.update(call, id, call.argument(0));
        });
    }

    std::string Id() override { return id_.text(); }
    uint32_t Uid() override { return uid_; }
    std::string Unit() override { return id_.unit(); }
    std::string State() override { return name_of(phase_); }
    std::string CPUs() override { return cpus_; }

    bus::Service& service_;
    bus::Gate& gate_;
    JobCalls& calls_;
    corral::Id id_;
    uid_t uid_;
    Phase phase_ = Phase::Pending;
    std::string cpus_;
};

class StepObject final : public Object<org::corral::Node1::Step_adaptor> {
public:
    using Object::Object;

private:
    void Attach(Result<sdbus::UnixFd>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::attach));
    }
};

template <class Kind>
std::unique_ptr<JobObject> publish_as(bus::Service& service, bus::Gate& gate, JobCalls& calls,
                                      const Status& status) {
    auto object = std::make_unique<Kind>(service, gate, calls, status);
    service.announce(object_path(status.id()), Kind::INTERFACE_NAME);
    return object;
}

} // namespace

std::string object_path(const Id& id) {
    const std::string job = format("{}/job/{}", manager_path, id.job_number());
    return id.is_step() ? format("{}/step/{}", job, id.step_number()) : job;
}

std::unique_ptr<JobObject> JobObject::publish(bus::Service& service, bus::Gate& gate,
                                              JobCalls& calls, const Status& status) {
    if (status.id().is_step())
        return publish_as<StepObject>(service, gate, calls, status);
    return publish_as<Object<org::corral::Node1::Job_adaptor>>(service, gate, calls, status);
}

} // namespace corral
