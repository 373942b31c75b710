// What corral's state machines share: the shape of a table, and the loop that follows one.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>

namespace corral {

/// Some values of an enum that has no more than 64.
template <class Enum>
class AnyOf {
public:
    constexpr AnyOf(Enum only) : bits_(bit(only)) {}
    constexpr AnyOf(std::initializer_list<AnyOf> parts) {
        for (const AnyOf& part : parts)
            bits_ |= part.bits_;
    }
    constexpr bool has(Enum value) const { return (bits_ & bit(value)) != 0; }

private:
    static constexpr uint64_t bit(Enum value) { return uint64_t{1} << static_cast<int>(value); }

    uint64_t bits_ = 0;
};

/// A row's actions, in the order in which they are performed.
template <class Action>
class InOrder {
public:
    constexpr InOrder(std::initializer_list<Action> actions) {
        for (const Action action : actions)
            actions_.at(count_++) = action;
    }
    constexpr std::span<const Action> all() const { return {actions_.data(), count_}; }

private:
    std::array<Action, 6> actions_{};
    size_t count_ = 0;
};

/// For a row that leaves the stage as it is.
inline constexpr std::nullopt_t same_stage = std::nullopt;

template <class Stage, class Event, class Action>
struct Transition {
    AnyOf<Stage> from;
    AnyOf<Event> on;
    std::optional<Stage> to;
    InOrder<Action> actions;
};

template <class Stage, class Action>
struct Reaction {
    Stage stage;
    std::span<const Action> actions;

    /// False if the event meant nothing in that stage.
    bool differs_from(Stage before) const { return stage != before || !actions.empty(); }
};

/// The first row that fits. An event without a row changes nothing.
template <class Stage, class Event, class Action, size_t Rows>
Reaction<Stage, Action> follow(const Transition<Stage, Event, Action> (&table)[Rows], Stage stage,
                               Event event) {
    for (const auto& row : table)
        if (row.from.has(stage) && row.on.has(event))
            return {row.to.value_or(stage), row.actions.all()};
    return {stage, {}};
}

/// Holds the stage, and feeds events to the react() that is declared beside `Stage`. A `Detail` is
/// what comes with an event: the table never sees it, and the actions do.
template <class Stage, class Event, class Action, class Detail>
class StateMachine {
public:
    StateMachine(Stage first, std::function<void(Action, Detail&)> perform)
        : stage_(first), perform_(std::move(perform)) {}

    Stage stage() const { return stage_; }

    /// An event that an action raises waits until the rest of that row has been performed.
    /// If an action throws, the rest of its row and the waiting events are dropped.
    void raise(Event event, Detail detail = {}) {
        events_.emplace_back(event, std::move(detail));
        if (events_.size() > 1)
            return;
        try {
            for (; !events_.empty(); events_.pop_front())
                handle(events_.front().first, events_.front().second);
        } catch (...) {
            events_.clear();
            throw;
        }
    }

private:
    void handle(Event event, Detail& detail) {
        const Reaction<Stage, Action> reaction = react(stage_, event);
        stage_ = reaction.stage;
        for (const Action action : reaction.actions)
            perform_(action, detail);
    }

    Stage stage_;
    std::function<void(Action, Detail&)> perform_;
    std::deque<std::pair<Event, Detail>> events_;
};

} // namespace corral
