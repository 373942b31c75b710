// Drives a state machine through every order of its events.
#pragma once

#include "base/state_machine.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace corral {

/// A `World` is a stage and what has happened so far, and stands in for the keeper and the kernel:
///
///   hear(event)      notes an event, before the machine reacts to it
///   perform(action)  notes an action, and checks that it is safe now
///   owes(event)      whether the event is sure to come, with no help from outside the keeper
///
/// Any event may come at any time, even one that the real keeper could not raise then.
template <class World, class Event>
class Exploration {
public:
    Exploration(const std::vector<World>& firsts, Event last_event) : last_event_(last_event) {
        std::deque<World> unexplored(firsts.begin(), firsts.end());
        for (const World& first : firsts)
            paths_[first] = "events:";
        for (; !unexplored.empty() && !testing::Test::HasFailure(); unexplored.pop_front())
            for (const Event event : events()) {
                const std::string path =
                    paths_[unexplored.front()] + " " + std::to_string(static_cast<int>(event));
                SCOPED_TRACE(path);
                if (const World next = after(unexplored.front(), event);
                    paths_.emplace(next, path).second)
                    unexplored.push_back(next);
            }
    }

    /// Runs the check on each world that can be reached.
    template <class Check>
    void in_each(Check check) const {
        for (const auto& [world, path] : paths_) {
            SCOPED_TRACE(path);
            if (!testing::Test::HasFailure())
                check(world);
        }
    }

    size_t stages_reached() const {
        std::set<int> stages;
        for (const auto& [world, path] : paths_)
            stages.insert(static_cast<int>(world.stage));
        return stages.size();
    }

    static World after(World world, Event event) {
        world.hear(event);
        const auto reaction = react(world.stage, event);
        for (const auto action : reaction.actions)
            world.perform(action);
        world.stage = reaction.stage;
        return world;
    }

    /// Whether the events that are owed lead to such a world, if those in `withheld` never come.
    template <class Goal>
    bool leads_to(const World& from, Goal goal, AnyOf<Event> withheld = {}) const {
        std::set<World> seen{from};
        for (std::deque<World> open{from}; !open.empty(); open.pop_front()) {
            if (goal(open.front()))
                return true;
            for (const Event event : events())
                if (open.front().owes(event) && !withheld.has(event))
                    if (const World next = after(open.front(), event); seen.insert(next).second)
                        open.push_back(next);
        }
        return false;
    }

private:
    std::vector<Event> events() const {
        std::vector<Event> all;
        for (int number = 0; number <= static_cast<int>(last_event_); ++number)
            all.push_back(static_cast<Event>(number));
        return all;
    }

    Event last_event_;
    std::map<World, std::string> paths_;
};

/// For an action that must happen once at the most.
inline void once(bool& done) {
    EXPECT_FALSE(done) << "it was done twice";
    done = true;
}

} // namespace corral
