#include "energy/sampler.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>

namespace corral::energy {
namespace {

constexpr size_t most_meters_of_a_kind = 256;
constexpr size_t most_logged_problems = 8;
/// So that a meter that comes and goes is one fault.
constexpr int readings_to_recover = 5;
/// NVML can take seconds for each GPU to start.
constexpr Usec longest_resumption = 15s;

std::string as_name(std::string_view text) {
    std::string name = lowercase(text);
    for (char& letter : name)
        if ((letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'))
            letter = '_';
    return name;
}

} // namespace

struct Sampler::Tracked {
    Gauge gauge;
    std::function<Reading()> read = {};
    std::vector<std::string> logged = {};
    int good_readings = 0;
};

/// One kind of meter, and those of it that were found.
struct Sampler::Probe {
    MeterKind kind;
    std::map<std::string, Tracked> meters = {};
    std::string absence = "still looking";
    Usec next_search{};
    Usec search_pause{};
    std::optional<Usec> busy_since = {};
    int generation = 0; ///< Changes when the settings make its meters obsolete.
};

/// One round's work for a probe. Only the lane's thread touches it until it is done.
struct Sampler::TimedChild {
    struct Result {
        Reading reading;
        std::optional<std::string> problem;
        Usec time{};
    };

    void run(const MeterKind& kind) {
        if (search) {
            try {
                add(kind.find(*search));
            } catch (const Error& error) {
                absence = error;
            }
        }
        for (const auto& named : meters) {
            Result& result = results[named.first];
            try {
                result.reading = named.second.read();
            } catch (const std::exception& error) {
                result.problem = error.what();
            }
            result.time = monotonic_now();
        }
    }

    void add(std::vector<Meter> found) {
        for (Meter& meter : found) {
            const std::string name = meter.info.name = as_name(meter.info.name);
            if (meters.size() < most_meters_of_a_kind || meters.contains(name))
                meters[name] = std::move(meter);
        }
    }

    int generation = 0;
    std::optional<Settings> search;
    std::map<std::string, Meter> meters;
    std::optional<Error> absence;
    std::map<std::string, Result> results;
};

Sampler::Sampler(EventLoop& loop, FaultLog& faults, std::vector<MeterKind> kinds, Settings settings,
                 std::map<std::string, Counter> counters, EventLoop::Callback sampled)
    : loop_(loop), faults_(faults), settings_(std::move(settings)), unclaimed_(std::move(counters)),
      sampled_(std::move(sampled)) {
    for (MeterKind& kind : kinds) {
        auto& probe = probes_[kind.name];
        probe = std::make_unique<Probe>(Probe{std::move(kind)});
    }
    resume_by_ = monotonic_now() + longest_resumption;
    schedule();
}

Sampler::~Sampler() = default;

void Sampler::reconfigure(Settings settings) {
    const bool moved =
        settings.sysfs != settings_.sysfs || settings.sdr_sensor != settings_.sdr_sensor;
    for (const auto& [name, probe] : probes_) {
        if (moved || std::count(settings.sources.begin(), settings.sources.end(), name) == 0)
            forget(*probe);
        probe->next_search = probe->search_pause = 0us;
    }
    settings_ = std::move(settings);
    schedule();
}

void Sampler::forget(Probe& probe) {
    probe.absence = Probe().absence;
    ++probe.generation;
    if (probe.meters.empty())
        return;
    for (const auto& [name, tracked] : probe.meters)
        unclaimed_[name] = tracked.gauge.counter;
    // Closing a meter can block as reading it can.
    const auto obsolete = std::make_shared<decltype(probe.meters)>(std::exchange(probe.meters, {}));
    lanes_.at(probe.kind.lane).post([obsolete] { obsolete->clear(); }, [](std::exception_ptr) {});
}

void Sampler::schedule() {
    const Usec delay =
        round_started_ ? *round_started_ + settings_.interval - monotonic_now() : 0us;
    next_round_ = loop_.after(delay, [this] { start_round(); });
}

void Sampler::start_round() {
    const Usec now = monotonic_now();
    round_started_ = now;
    schedule();
    awaited_.clear();
    round_deadline_ = loop_.after(settings_.interval / 2, [this] { end_round(); });

    std::set<std::string> stuck_lanes;
    for (const auto& named : probes_)
        if (named.second->busy_since)
            stuck_lanes.insert(named.second->kind.lane);
    for (const std::string& name : settings_.sources) {
        Probe& probe = *probes_.at(name);
        if (!probe.busy_since) {
            send(probe, !stuck_lanes.contains(probe.kind.lane));
        } else if (now - *probe.busy_since >= settings_.patience()) {
            probe.absence = "it does not answer";
            for (auto& named : probe.meters)
                note_failure(named.second, "it does not answer");
        }
    }
    if (awaited_.empty())
        end_round();
}

/// Settling without a meter that the last run had would give running jobs a gap, or share a GPU's
/// energy out by CPU time.
bool Sampler::is_resuming() const {
    if (!resume_by_ || unclaimed_.empty() || monotonic_now() >= *resume_by_)
        return false;
    return std::any_of(probes_.begin(), probes_.end(), [](const auto& named) {
        return named.second->busy_since && named.second->meters.empty();
    });
}

void Sampler::end_round() {
    awaited_.clear();
    round_deadline_.reset();
    if (is_resuming())
        return;
    resume_by_.reset();
    sampled_();
}

void Sampler::send(Probe& probe, bool is_awaited) {
    const auto child = std::make_shared<TimedChild>();
    child->generation = probe.generation;
    if ((probe.meters.empty() || probe.kind.keeps_searching) &&
        *round_started_ >= probe.next_search)
        child->search = settings_;
    else if (probe.meters.empty())
        return;
    for (const auto& [name, tracked] : probe.meters)
        child->meters[name] = {tracked.gauge.info, tracked.read};

    probe.busy_since = round_started_;
    if (is_awaited)
        awaited_.insert(&probe);
    Worker& lane = lanes_.try_emplace(probe.kind.lane, loop_).first->second;
    lane.post([child, &kind = probe.kind] { child->run(kind); },
              [this, child, &probe](std::exception_ptr failure) {
                  probe.busy_since.reset();
                  if (child->generation == probe.generation)
                      receive(probe, *child);
                  if (awaited_.erase(&probe) > 0 && awaited_.empty())
                      end_round();
                  if (failure)
                      std::rethrow_exception(failure);
              });
}

void Sampler::receive(Probe& probe, TimedChild& child) {
    if (child.search) {
        // Drivers often load just after the service starts, so it looks again soon, then rarely.
        const Usec longest_pause = probe.kind.keeps_searching ? 1min : 10min;
        const bool futile = child.absence && child.absence->kind() == ErrorKind::Unsupported;
        probe.next_search = monotonic_now() + (futile ? longest_pause : probe.search_pause);
        probe.search_pause = std::clamp(2 * probe.search_pause, settings_.interval, longest_pause);
        if (child.absence)
            probe.absence = printable(child.absence->what());
        for (auto& named : child.meters)
            adopt(probe, std::move(named.second));
    }
    for (const auto& [name, result] : child.results) {
        Tracked& tracked = probe.meters.at(name);
        Gauge& gauge = tracked.gauge;
        if (result.problem) {
            note_failure(tracked, *result.problem);
            continue;
        }
        try {
            gauge.counter.add(gauge.info, result.reading, result.time, settings_.patience());
            gauge.reading = result.reading;
            gauge.read_at = result.time;
            note_success(tracked);
        } catch (const Error& error) {
            note_failure(tracked, error.what());
        }
    }
}

void Sampler::adopt(Probe& probe, Meter meter) {
    Tracked& tracked = probe.meters[meter.info.name];
    if (const auto earlier = unclaimed_.extract(meter.info.name))
        tracked.gauge.counter = earlier.mapped();
    tracked.gauge.info = std::move(meter.info);
    tracked.gauge.source = probe.kind.name;
    tracked.read = std::move(meter.read);
}

void Sampler::note_success(Tracked& tracked) {
    tracked.gauge.health = Health::Ok;
    if (tracked.logged.empty() || ++tracked.good_readings < readings_to_recover)
        return;
    tracked.logged.clear();
    faults_.clear("meter " + tracked.gauge.info.name);
}

void Sampler::note_failure(Tracked& tracked, const std::string& problem) {
    Gauge& gauge = tracked.gauge;
    gauge.health = Health::Failing;
    gauge.last_error = printable(problem);
    ++gauge.errors;
    tracked.good_readings = 0;
    auto& logged = tracked.logged;
    if (logged.size() < most_logged_problems &&
        std::count(logged.begin(), logged.end(), problem) == 0)
        logged.push_back(problem);
    // Repeating the last message only counts the fault.
    const std::string subject = "meter " + gauge.info.name;
    faults_.report(subject, format("{}: {}", subject, logged.back()));
}

std::vector<const Gauge*> Sampler::gauges() const {
    std::vector<const Gauge*> gauges;
    for (const std::string& name : settings_.sources)
        for (const auto& named : probes_.at(name)->meters)
            gauges.push_back(&named.second.gauge);
    return gauges;
}

std::vector<Absence> Sampler::absences() const {
    if (settings_.sources.empty())
        return {{"all", "the configuration says Sources=none"}};
    std::vector<Absence> absences;
    for (const std::string& name : settings_.sources)
        if (const Probe& probe = *probes_.at(name); probe.meters.empty())
            absences.push_back({name, probe.absence});
    return absences;
}

std::map<std::string, Counter> Sampler::counters() const {
    std::map<std::string, Counter> counters = unclaimed_;
    for (const Gauge* gauge : gauges())
        counters[gauge->info.name] = gauge->counter;
    return counters;
}

} // namespace corral::energy
