#include "objects.h"

#include "base/text.h"
#include "bus/service.h"
#include "org.corral.Energy1.h"

#include <cmath>

namespace corral::energyd {
namespace {

using energy::MeterReport;
using org::corral::Energy1::Manager_adaptor;
using org::corral::Energy1::Meter_adaptor;

constexpr const char* root_path = "/org/corral/Energy1";
constexpr size_t most_early_callers = 256;

std::string path_of_meter(const std::string& name) {
    return format("{}/meter/{}", root_path, name);
}

class MeterObject final
    : public sdbus::AdaptorInterfaces<Meter_adaptor, sdbus::Properties_adaptor> {
public:
    MeterObject(bus::Service& service, MeterReport report)
        : AdaptorInterfaces(service.objects(), sdbus::ObjectPath(path_of_meter(report.name))),
          report_(std::move(report)) {
        registerAdaptor();
        service.announce(path_of_meter(report_.name), Meter_adaptor::INTERFACE_NAME);
    }
    ~MeterObject() { unregisterAdaptor(); }

    void update(const MeterReport& report) {
        const bool changed = report.health != report_.health ||
                             report.in_total != report_.in_total || report.scope != report_.scope ||
                             report.last_error != report_.last_error;
        report_ = report;
        if (changed)
            emitPropertiesChangedSignal(Meter_adaptor::INTERFACE_NAME);
    }

private:
    std::string Source() override { return report_.source; }
    std::string Scope() override { return name_of(report_.scope); }
    bool InTotal() override { return report_.in_total; }
    std::string Health() override { return name_of(report_.health); }
    std::string LastError() override { return report_.last_error.value_or(""); }
    double PowerWatts() override { return report_.watts.value_or(NAN); }
    double EnergyJoules() override { return report_.joules.value_or(NAN); }
    uint64_t GapUSec() override { return static_cast<uint64_t>(report_.gap.count()); }
    uint64_t Errors() override { return static_cast<uint64_t>(report_.errors); }

    MeterReport report_;
};

class ManagerObject final
    : public sdbus::AdaptorInterfaces<Manager_adaptor, sdbus::Properties_adaptor,
                                      sdbus::ObjectManager_adaptor> {
public:
    ManagerObject(bus::Service& service, energy::Monitor& monitor)
        : AdaptorInterfaces(service.objects(), sdbus::ObjectPath(root_path)), monitor_(monitor) {
        registerAdaptor();
    }
    ~ManagerObject() { unregisterAdaptor(); }

    void publish() {
        json_.clear();
        for (const auto& caller : std::exchange(early_callers_, {}))
            caller.returnResults(json());
        emitPropertiesChangedSignal(Manager_adaptor::INTERFACE_NAME);
    }

private:
    const energy::Report& report() const { return monitor_.report(); }

    const std::string& json() {
        if (json_.empty())
            json_ = to_json(to_value(monitor_.report_with_accounts()));
        return json_;
    }

    /// A caller that started the service waits for the first round, to see its meters.
    void Describe(sdbus::Result<std::string>&& result) override {
        if (report().time == 0us && early_callers_.size() < most_early_callers)
            early_callers_.push_back(std::move(result));
        else
            result.returnResults(json());
    }

    void Reload() override {
        try {
            monitor_.reload();
        } catch (const Error& error) {
            throw bus::error_reply(error);
        }
    }

    double PowerWatts() override { return report().watts.value_or(NAN); }
    double EnergyJoules() override { return report().joules.value_or(NAN); }
    double JobJoules() override { return report().job_joules.value_or(NAN); }
    double IdleJoules() override { return report().idle_joules.value_or(NAN); }
    uint64_t GapUSec() override { return static_cast<uint64_t>(report().gap.count()); }
    uint64_t IntervalUSec() override { return static_cast<uint64_t>(report().interval.count()); }
    std::string Source() override { return report().source.value_or(""); }

    energy::Monitor& monitor_;
    std::string json_;
    std::vector<sdbus::Result<std::string>> early_callers_;
};

} // namespace

struct Objects::Parts {
    Parts(EventLoop& loop, energy::Monitor& model)
        : monitor(model), service(loop, Mode::System), manager(service, model) {}

    energy::Monitor& monitor;
    bus::Service service;
    ManagerObject manager;
    std::map<std::string, MeterObject> meters;
};

Objects::Objects(EventLoop& loop, energy::Monitor& monitor)
    : parts_(std::make_unique<Parts>(loop, monitor)) {
    parts_->service.request_name("org.corral.Energy1");
}

Objects::~Objects() = default;

void Objects::publish() {
    std::map<std::string, MeterObject> present;
    for (const MeterReport& report : parts_->monitor.report().meters) {
        present.insert(parts_->meters.extract(report.name));
        present.try_emplace(report.name, parts_->service, report).first->second.update(report);
    }
    parts_->meters.swap(present);
    for (const auto& gone : present)
        parts_->service.withdraw(path_of_meter(gone.first), Meter_adaptor::INTERFACE_NAME);
    parts_->manager.publish();
}

} // namespace corral::energyd
