#include "energy/monitor.h"

#include "base/text.h"
#include "energy/node_line.h"
#include "energy/sysfs.h"

#include <unistd.h>

namespace corral::energy {
namespace {

constexpr JournalEvent energy_fault{"9d3c51e07a6b4f82b1e4c8a35f0d7e69", Priority::Warning};
constexpr JournalEvent source_changed{"2e8f4b17c9d0436aa75b3e61d84c09f2", Priority::Notice};

/// Cores, not threads: a job with one task on each core has the whole node.
int count_cores(const std::string& sysfs_root) {
    const std::string cpus = sysfs_root + "/devices/system/cpu/";
    std::set<std::string> cores;
    for (const std::string& cpu : names_in(cpus, "cpu"))
        cores.insert(text_in(cpus + cpu + "/topology/thread_siblings_list"));
    cores.erase("");
    return static_cast<int>(cores.empty() ? sysconf(_SC_NPROCESSORS_ONLN)
                                          : static_cast<long>(cores.size()));
}

bool is_in_total(const Gauge& gauge, const std::string& source) {
    if (gauge.info.scope == Scope::Gpu)
        return source.ends_with("+gpu");
    return gauge.info.scope != Scope::Detail && gauge.source == cut(source, '+').first;
}

MeterReport report_of(const Gauge& gauge, const std::string& source, Usec now, Usec patience) {
    const Counter& counter = gauge.counter;
    MeterReport report;
    report.name = gauge.info.name;
    report.source = gauge.source;
    report.scope = gauge.info.scope;
    report.in_total = is_in_total(gauge, source) && !counter.is_unwired();
    report.health = gauge.health;
    report.watts = counter.watts(now, patience);
    report.joules = counter.joules();
    report.gap = counter.gap() + (report.joules && !report.watts ? now - counter.last_time() : 0us);
    report.errors = gauge.errors;
    report.last_error = gauge.last_error;
    if (!gauge.info.pci_address.empty())
        report.pci_address = gauge.info.pci_address;
    if (now - gauge.read_at <= patience) {
        report.gpu_busy_percent = gauge.reading.gpu_busy_percent;
        if (gauge.reading.gpu_memory)
            report.gpu_memory_bytes = gauge.reading.gpu_memory->count();
    }
    return report;
}

} // namespace

Monitor::Monitor(EventLoop& loop, const Paths& paths, EventLoop::Callback updated)
    : config_(paths.config), updated_(std::move(updated)), faults_(energy_fault),
      books_(Directory::create(books_path(paths), 0755)),
      ledger_(books_.make_child("accounts", 0700), faults_) {
    std::vector<MeterKind> kinds = all_meter_kinds(books_.make_child("meters", 0700).path());
    for (const MeterKind& kind : kinds)
        kinds_.push_back(kind.name);
    Settings settings = Settings::load(config_, kinds_);
    cores_ = count_cores(settings.sysfs);
    sampler_.emplace(loop, faults_, std::move(kinds), std::move(settings), restore(),
                     [this] { settle(); });
}

void Monitor::reload() {
    Settings settings = Settings::load(config_, kinds_);
    cores_ = count_cores(settings.sysfs);
    sampler_->reconfigure(std::move(settings));
}

std::map<std::string, Counter> Monitor::restore() {
    std::map<std::string, Counter> counters;
    if (!books_.has("statement"))
        return counters;
    try {
        const Statement statement(books_.path());
        const Value saved = parse_cbor(statement.counters());
        for (const Value::Member& meter : saved["meters"].object())
            counters[meter.key] = from_value<Counter>(meter.value);
        total_ = from_value<NodeTotal>(saved["total"]);
        ledger_.restore(statement);
    } catch (const Error& error) {
        counters.clear();
        JournalEntry(energy_fault, format("the counters start again from 0: {}", error.what()))
            .send();
    }
    return counters;
}

void Monitor::settle() {
    const Usec now = monotonic_now();
    NodeTotal::Tariffs tariffs =
        total_.advance(sampler_->gauges(), now, sampler_->settings().patience());
    total_.charge_jobs(ledger_.settle(tariffs.measured, tariffs.outlook, cores_));
    update_report(tariffs.outlook, now);
    try {
        save(tariffs.outlook);
        faults_.clear("saving");
    } catch (const Error& error) {
        faults_.report("saving", error.what());
    }
    updated_();
}

void Monitor::update_report(const Tariff& outlook, Usec now) {
    Report report;
    report.time = now;
    report.interval = sampler_->settings().interval;
    if (!outlook.source.empty()) {
        report.source = outlook.source;
        report.watts = outlook.node_watts;
    }
    report.joules = total_.joules();
    report.job_joules = total_.job_joules();
    report.idle_joules = total_.idle_joules();
    report.gap = total_.gap();
    for (const Gauge* gauge : sampler_->gauges())
        report.meters.push_back(
            report_of(*gauge, outlook.source, now, sampler_->settings().patience()));
    report.absent = sampler_->absences();

    if (report.source != report_.source)
        JournalEntry(source_changed, format("the node's energy now comes from {}{}",
                                            report.source.value_or("no meter"),
                                            report_.source ? ", not " + *report_.source : ""))
            .field("CORRAL_ENERGY_SOURCE", outlook.source)
            .send();
    report_ = std::move(report);
}

void Monitor::save(const Tariff& outlook) {
    Value meters = Value::Object();
    for (const auto& [name, counter] : sampler_->counters())
        meters.set(name, to_value(counter));
    Value saved;
    saved.set("meters", std::move(meters)).set("total", to_value(total_));
    Statement::write(books_, outlook, to_cbor(saved), ledger_.balances());
    books_.replace("status", encode_entry(report_), 0644);
    if (report_.joules && report_.watts)
        books_.replace(
            node_line_file,
            format("{:.0f} {:.0f} {}\n", *report_.joules, *report_.watts, outlook.until.count()),
            0644);
}

Report Monitor::report_with_accounts() const {
    Report report = report_;
    report.accounts = ledger_.reports();
    if (!report.watts)
        for (AccountReport& account : report.accounts)
            account.watts.reset();
    return report;
}

} // namespace corral::energy
