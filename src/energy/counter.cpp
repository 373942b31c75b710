#include "energy/counter.h"

#include "base/error.h"

#include <cmath>

namespace corral::energy {

void Counter::add(const MeterInfo& meter, const Reading& reading, Usec now, Usec patience) {
    const Sample sample{now, reading.joules.value_or(reading.watts.value_or(NAN)),
                        reading.joules.has_value()};
    if (!std::isfinite(sample.value) || sample.value < 0)
        fail_invalid("the reading is negative or no number");
    // After a restart or a late answer, two readings can be too close together to divide by.
    if (last_ && now - last_->time < shortest_interval / 2)
        return;
    if (sample.is_energy)
        add_energy(meter, sample, patience);
    else
        add_power(meter, sample, patience);
}

void Counter::add_power(const MeterInfo& meter, Sample sample, Usec patience) {
    if (sample.value > meter.most_watts)
        fail_invalid("it reads more than {} W", meter.most_watts);
    if (sample.value == 0 && (meter.scope == Scope::Node || meter.scope == Scope::Processors))
        fail_invalid("it reads 0 W, which a running machine cannot draw");
    if (!last_)
        last_ = sample;
    const Usec elapsed = sample.time - last_->time;
    const bool is_whole = elapsed <= patience && !last_->is_energy;
    const double mean_watts = (last_->value + sample.value) / 2;
    advance(sample, is_whole ? mean_watts * to_seconds(elapsed) : 0, is_whole);
    watts_ = sample.value;
}

void Counter::add_energy(const MeterInfo& meter, Sample sample, Usec patience) {
    if (!last_ || !last_->is_energy) {
        last_ = last_.value_or(sample);
        advance(sample, 0, false);
        watts_.reset();
        return;
    }
    // The extra second is for hardware that updates its counter only now and then.
    const auto most_joules = [&](const Sample& since) {
        return meter.most_watts * to_seconds(sample.time - since.time + 1s);
    };
    const auto follows = [&](const Sample& earlier, double offset) {
        const double rise = sample.value + offset - earlier.value;
        return rise > 0 && rise <= most_joules(earlier);
    };
    if (sample.value == last_->value) {
        suspect_.reset();
        confirmed_ = sample.time;
        if (sample.time - last_->time > patience)
            fail_invalid("its counter does not advance");
        return;
    }

    double offset = 0;
    if (follows(*last_, 0)) {
        // A suspect reading in between was only garbage.
    } else if (suspect_ && follows(*suspect_, 0)) {
        advance(*suspect_, 0, false);
    } else if (!suspect_ || suspect_->value != sample.value) {
        offset = meter.range_joules;
    }
    if (!follows(*last_, offset)) {
        suspect_ = sample;
        fail_invalid("its counter jumped, by a reset or a bad reading");
    }

    const double rise = sample.value + offset - last_->value;
    const Usec elapsed = sample.time - last_->time;
    // In a long silence it may have wrapped more than once, and the rise is only a lower bound.
    const bool is_whole = sample.time - confirmed_ <= patience || meter.range_joules == 0 ||
                          most_joules(*last_) < rise + meter.range_joules;
    advance(sample, rise, is_whole);
    watts_ = is_whole ? std::optional(rise / to_seconds(elapsed)) : std::nullopt;
}

void Counter::advance(Sample sample, double joules, bool is_whole) {
    (is_whole ? covered_ : gap_) += sample.time - last_->time;
    joules_ += joules;
    last_ = sample;
    confirmed_ = sample.time;
    suspect_.reset();
}

std::optional<double> Counter::watts(Usec now, Usec patience) const {
    if (!watts_ || now - last_time() > patience)
        return std::nullopt;
    return std::round(*watts_);
}

std::optional<double> Counter::joules() const {
    return watts_ || joules_ > 0 ? std::optional(std::floor(joules_)) : std::nullopt;
}

} // namespace corral::energy
