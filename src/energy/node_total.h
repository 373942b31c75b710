// The node's one total: from the best source that works, with nothing counted twice.
#pragma once

#include "energy/gauge.h"
#include "energy/tariff.h"

namespace corral::energy {

class NodeTotal {
public:
    struct Tariffs {
        Tariff measured; ///< The mean since the last call.
        Tariff outlook;  ///< The latest readings, for as long as they can be trusted.
    };

    /// `gauges` has the meters of each source together, and the best source first.
    Tariffs advance(const std::vector<const Gauge*>& gauges, Usec now, Usec patience);
    /// Takes joules out of the idle share. A correction may be negative.
    void charge_jobs(double joules);

    /// Each is a whole number that never falls; nothing until some source has worked.
    std::optional<double> joules() const;
    std::optional<double> job_joules() const;
    std::optional<double> idle_joules() const;
    Usec gap() const { return gap_; }

    static void fields(auto& self, auto&& visit) {
        visit("time_usec", self.time_);
        visit("joules", self.joules_);
        visit("gap_usec", self.gap_);
        visit("charged_joules", self.charged_);
        visit("job_joules", self.job_joules_);
        visit("marks", self.marks_);
    }

private:
    /// How far one meter's count has been used.
    struct Mark {
        std::string meter;
        Usec time{};
        double joules = 0;
        Usec covered{};
        double node_joules = 0; ///< The total at that time.

        static void fields(auto& self, auto&& visit) {
            visit("meter", self.meter);
            visit("time_usec", self.time);
            visit("joules", self.joules);
            visit("covered_usec", self.covered);
            visit("node_joules", self.node_joules);
        }
    };
    struct Flow;
    Mark& mark_of(const std::string& meter);
    std::optional<Flow> take(const std::vector<const Gauge*>& meters, Usec now, Usec patience);

    std::optional<Usec> time_;
    std::optional<double> joules_;
    Usec gap_{};
    double charged_ = 0;
    double job_joules_ = 0;
    double idle_before_ = 0; ///< The idle share before the last advance().
    std::vector<Mark> marks_;
};

} // namespace corral::energy
