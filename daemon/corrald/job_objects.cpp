#include "job_objects.h"

#include "base/text.h"
#include "org.corral.Node1.Job.h"
#include "org.corral.Node1.Step.h"

#include <limits>

namespace corral {
namespace {

using sdbus::Result;

constexpr size_t most_waiting_objects = 128;
constexpr Usec object_delay = 100ms;

/// What the Job and Step interfaces have in common.
template <class Interface>
class Object : public JobObject, public sdbus::AdaptorInterfaces<Interface> {
public:
    Object(const ObjectServices& services, const corral::Id& id, ObjectFacts facts)
        : sdbus::AdaptorInterfaces<Interface>(services.bus.objects(),
                                              sdbus::ObjectPath(object_path(id))),
          services_(services), id_(id), facts_(std::move(facts)) {
        this->registerAdaptor();
    }
    ~Object() override {
        services_.bus.withdraw(object_path(id_), Interface::INTERFACE_NAME);
        this->unregisterAdaptor();
    }

    bool update(ObjectFacts facts) override {
        const bool changed = facts.phase != facts_.phase;
        facts_ = std::move(facts);
        if (changed)
            services_.bus.announce_changes(object_path(id_), Interface::INTERFACE_NAME,
                                           {"State", "CPUs"});
        return changed;
    }

protected:
    /// The handler is given what it needs by value: this object may be gone by then.
    template <class... Results, class Handler>
    void accept(Result<Results...>&& result, Handler handler) {
        services_.gate.accept(std::move(result),
                              [handler, &calls = services_.calls, id = id_](const auto& call) {
                                  handler(calls, call, id);
                              });
    }

    void control(Result<>&& result, Verb verb, const Value& options = {}) {
        accept(std::move(result), [=](JobCalls& calls, const auto& call, const corral::Id& id) {
            calls.control(call, verb, id, options);
        });
    }

private:
    void GetStatus(Result<std::string>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::get_status));
    }
    void Wait(Result<std::string>&& result) override {
        accept(std::move(result), std::mem_fn(&JobCalls::wait));
    }
    void Cancel(Result<>&& result) override { control(std::move(result), Verb::Cancel); }
    void Suspend(Result<>&& result) override { control(std::move(result), Verb::Suspend); }
    void Resume(Result<>&& result) override { control(std::move(result), Verb::Resume); }
    void Signal(Result<>&& result, int32_t number) override {
        control(std::move(result), Verb::Signal, to_value(SignalOptions{number, false}));
    }
    void Update(Result<>&& result, bus::Options) override {
        accept(std::move(result), [](JobCalls& calls, const auto& call, const corral::Id& id) {
            calls.control(call, Verb::Update, id, call.argument(0));
        });
    }

    std::string Id() override { return id_.text(); }
    uint32_t Uid() override { return facts_.uid; }
    std::string Unit() override { return id_.unit(); }
    std::string State() override { return name_of(facts_.phase); }
    std::string CPUs() override { return facts_.cpus; }
    std::string Name() override { return private_text("name"); }
    std::string User() override { return text("user"); }
    std::string Reason() override {
        return facts_.phase == Phase::Pending ? text("reason") : private_text("reason");
    }
    uint64_t CPUUsageUSec() override {
        const uint64_t user = number("cpu_user_usec");
        return user == UINT64_MAX ? user : user + number("cpu_system_usec");
    }
    uint64_t ElapsedUSec() override { return number("elapsed_usec"); }
    uint64_t TimeLimitUSec() override { return number("time_limit_usec"); }
    uint64_t MemoryCurrent() override { return number("memory_anon_bytes"); }
    uint64_t MemoryPeak() override { return number("memory_peak_bytes"); }
    uint64_t GPUMemoryCurrent() override { return number("gpu_memory_bytes"); }
    double GPUPercent() override {
        const Value percent = field("gpu_percent");
        return percent.is_null() ? std::numeric_limits<double>::quiet_NaN() : percent.number();
    }
    double EnergyJoules() override {
        return (services_.bus.announcing() ? std::nullopt : services_.figures.joules(id_))
            .value_or(std::numeric_limits<double>::quiet_NaN());
    }

    /// A launch does not wait for the figures of its announcement, which are stale at once.
    Value field(const char* key) const {
        return services_.bus.announcing() ? Value() : services_.figures.view(id_)[key];
    }
    uint64_t number(const char* key) const {
        const Value value = field(key);
        return value.is_null() ? UINT64_MAX : static_cast<uint64_t>(value.integer());
    }
    std::string text(const char* key) const {
        const Value value = field(key);
        return value.is_null() ? "" : printable(value.string());
    }
    std::string private_text(const char* key) const {
        return services_.gate.is_read_by_root_or(facts_.uid) ? text(key) : "";
    }

    const ObjectServices& services_;
    corral::Id id_;
    ObjectFacts facts_;
};

class WholeJobObject final : public Object<org::corral::Node1::Job_adaptor> {
public:
    using Object::Object;

private:
    void Hold(Result<>&& result) override { control(std::move(result), Verb::Hold); }
    void Release(Result<>&& result) override { control(std::move(result), Verb::Release); }
    void Requeue(Result<>&& result) override { control(std::move(result), Verb::Requeue); }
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
std::unique_ptr<JobObject> publish_as(const ObjectServices& services, const Id& id,
                                      ObjectFacts facts) {
    auto object = std::make_unique<Kind>(services, id, std::move(facts));
    services.bus.announce(object_path(id), Kind::INTERFACE_NAME);
    return object;
}

} // namespace

std::string object_path(const Id& id) {
    const std::string job = format("{}/job/{}", manager_path, id.job_number());
    return id.is_step() ? format("{}/step/{}", job, id.step_number()) : job;
}

JobObjects::JobObjects(const ObjectServices& services, const Queue& queue)
    : services_(services), queue_(queue),
      filter_(services.bus.calls().before_each_call(
          [this](bus::Message& call) { on_call(sd_bus_message_get_path(call.raw())); })) {}

bool JobObjects::publish(const Status& status) {
    waiting_.erase(status.id());
    ObjectFacts facts{status.record.uid, status.progress.phase,
                      status.grant ? status.grant->cpus.text() : ""};
    if (const auto object = objects_.find(status.id()); object != objects_.end())
        return object->second->update(std::move(facts));
    const auto [young, is_new] = young_.try_emplace(status.id());
    if (is_new)
        young->second.timer =
            services_.bus.loop().after(object_delay, [this, id = status.id()] { come_of_age(id); });
    const Phase before = std::exchange(young->second.facts, std::move(facts)).phase;
    return is_new || before != status.progress.phase;
}

void JobObjects::make_object(const Id& id, ObjectFacts facts) {
    objects_.emplace(id, id.is_step()
                             ? publish_as<StepObject>(services_, id, std::move(facts))
                             : publish_as<WholeJobObject>(services_, id, std::move(facts)));
}

void JobObjects::come_of_age(Id id) {
    make_object(id, std::move(young_.extract(id).mapped().facts));
}

void JobObjects::offer_waiting(const Entry& entry) {
    if (waiting_.size() < most_waiting_objects)
        publish_waiting(entry);
}

void JobObjects::offer_first_waiting() {
    for (auto next = queue_.entries().begin();
         next != queue_.entries().end() && waiting_.size() < most_waiting_objects; ++next)
        if (next->second.stage() == life::Stage::Waiting)
            publish_waiting(next->second);
}

void JobObjects::publish_waiting(const Entry& entry) {
    const auto show = [&](const Id& id) {
        young_.erase(id);
        if (const auto object = objects_.find(id); object != objects_.end())
            object->second->update({entry.uid});
        else
            make_object(id, {entry.uid});
    };
    if (entry.kind != Entry::Kind::Batch)
        show(entry.id.step(0));
    show(entry.id);
    waiting_.insert(entry.id);
}

void JobObjects::on_call(std::string_view path) {
    while (!young_.empty())
        come_of_age(young_.begin()->first);
    const std::string prefix = format("{}/job/", manager_path);
    const auto job = path.starts_with(prefix)
                         ? Id::try_parse(cut(path.substr(prefix.size()), '/').first)
                         : std::nullopt;
    const Entry* entry = job && !objects_.contains(*job) ? queue_.find(*job) : nullptr;
    if (!entry || !entry->stored() || entry->stage() != life::Stage::Waiting)
        return;
    if (waiting_.size() >= most_waiting_objects) {
        const Id newest = *waiting_.rbegin();
        withdraw(newest.step(0));
        withdraw(newest);
    }
    publish_waiting(*entry);
}

bool JobObjects::withdraw(const Id& id) {
    waiting_.erase(id);
    return objects_.erase(id) + young_.erase(id) > 0;
}

} // namespace corral
