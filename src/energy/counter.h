// Turns one meter's readings into a count of joules that never goes backwards.
#pragma once

#include "energy/meter.h"

namespace corral::energy {

/// All times are monotonic, so no step of a clock, the BMC's included, can reach it.
class Counter {
public:
    /// Throws if the reading cannot be true. It is remembered all the same, and if the next one
    /// follows on from it, the hardware was reset.
    void add(const MeterInfo& meter, const Reading& reading, Usec now, Usec patience);

    /// Nothing if the last valid reading is too old. In whole watts, as joules() is in whole
    /// joules: everything that the service tells or charges is derived from these two.
    std::optional<double> watts(Usec now, Usec patience) const;
    std::optional<double> joules() const;
    /// Whether it can be read but has never moved, as a RAPL zone that the board leaves unwired.
    bool is_unwired() const { return last_ && !watts_ && joules_ == 0 && gap_ == 0us; }

    Usec last_time() const { return last_ ? last_->time : 0us; }
    /// The time up to the last reading whose energy is in joules(), and the time whose is not.
    Usec covered() const { return covered_; }
    Usec gap() const { return gap_; }

    static void fields(auto& self, auto&& visit) {
        visit("joules", self.joules_);
        visit("watts", self.watts_);
        visit("covered_usec", self.covered_);
        visit("gap_usec", self.gap_);
        visit("confirmed_usec", self.confirmed_);
        visit("last", self.last_);
        visit("suspect", self.suspect_);
    }

private:
    struct Sample {
        Usec time{};
        double value = 0;
        bool is_energy = false;

        static void fields(auto& self, auto&& visit) {
            visit("time_usec", self.time);
            visit("value", self.value);
            visit("is_energy", self.is_energy);
        }
    };
    void add_power(const MeterInfo& meter, Sample sample, Usec patience);
    void add_energy(const MeterInfo& meter, Sample sample, Usec patience);
    void advance(Sample sample, double joules, bool is_whole);

    double joules_ = 0;
    std::optional<double> watts_;
    Usec covered_{};
    Usec gap_{};
    Usec confirmed_{}; ///< When the last reading was last seen, changed or not.
    std::optional<Sample> last_;
    std::optional<Sample> suspect_;
};

} // namespace corral::energy
