// Carries users' commands out, a job at a time and taking turns, however many jobs they name.
#pragma once

#include "jobs/deeds.h"

#include <list>

namespace corral::jobs {

class Commands {
public:
    Commands(Lives& lives, Dispatcher& dispatcher, NodeFacts& node)
        : lives_(lives), queue_(lives.queue), node_(node), deeds_(lives, dispatcher, node) {}

    void add(Control control);
    bool has_work() const { return !under_way_.empty(); }
    /// Does a little of it.
    void work();
    /// The users whose jobs a command is going through.
    std::set<uid_t> busy_users() const;

private:
    /// Through the elements of one array.
    struct Walk {
        Id array;
        /// Without it, all are meant.
        std::optional<IndexSet> elements;
        /// Those that are to get an entry first.
        IndexSet to_split = {};
        int next = 0;
        bool acted = false;
    };
    struct Task {
        Order order;
        size_t next = 0;
        std::optional<Walk> walk = {};
        std::set<uid_t> users = {};
        bool needs_disk = false;
        /// After the targets come the revivals, and within each its elements.
        size_t next_revival = 0;
        size_t next_element = 0;
    };
    /// Each is true once it has finished with the target.
    bool begin(Task& task, const Target& target);
    bool begin_array(Task& task, const Entry& array, std::optional<IndexSet> elements);
    bool go_on(Task& task, const Target& target);
    void revive_one(Task& task);

    Lives& lives_;
    Queue& queue_;
    NodeFacts& node_;
    Deeds deeds_;
    std::list<Task> under_way_;
};

} // namespace corral::jobs
