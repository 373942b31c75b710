// Every job that has not ended, what each waits for, and which are ready for the scheduler.
// It is only memory: it reads no clock, and says which entries the disk has yet to get.
#pragma once

#include "job/wait.h"
#include "jobs/standing.h"

#include <functional>
#include <set>

namespace corral {

class Queue {
public:
    /// What a user has on the disk. An array counts once.
    struct Load {
        int64_t jobs = 0;
        int64_t bytes = 0;
    };

    const std::map<Id, Entry>& entries() const { return entries_; }
    const Entry* find(const Id& job) const;
    const Lines& lines() const { return lines_; }
    Load load_of(uid_t uid) const;
    /// With each element of an array.
    int64_t waiting_jobs() const { return waiting_jobs_; }

    /// Equal demands get the same object, and so the same line.
    SharedDemand share(const Demand& demand);
    /// An element's array must be there already.
    const Entry& add(Entry entry);
    /// The only way to change an entry. Its row is then due to be written, unless `store` is false.
    void change(const Id& job, const std::function<void(Entry&)>& edit, bool store = true);
    /// Its last record decides what depends on it. Without one, it never was a job.
    void remove(const Id& job, const Record* last);
    /// Gives an array's waiting element an entry of its own, with that id.
    const Entry& split_off(const Id& array, int index, const Id& id);
    /// The element of an array in the lines that is to start next.
    int next_index(const Entry& array) const;
    /// Gives up an array's elements that have no entry of their own.
    void drop_waiting(const Id& array, const Ending& ending);

    /// The last record of a job that has no entry.
    void learn(const Record& ended);
    bool has_dependents(const Id& job) const;
    /// The jobs that open terms name, and that have no entry.
    std::set<Id> absent_targets() const;
    /// Whether the job would come to wait for itself.
    bool would_loop(const Id& job, const Dependency& dependency) const;

    /// Lets the jobs go whose time has come.
    void set_time(Usec now);
    std::optional<Usec> next_time() const;

    /// What keeps a waiting job out of the lines; nothing if it is in them.
    std::optional<Reason> obstacle(const Entry& entry) const;
    /// The time before which it will not start, whatever else happens.
    Usec not_before(const Entry& entry) const;

    /// Whose rows are due to be written, or deleted if they have no entry.
    std::set<Id> take_changed() { return std::exchange(changed_, {}); }
    void put_back_changed(const std::set<Id>& jobs) { changed_.insert(jobs.begin(), jobs.end()); }
    bool has_changed() const { return !changed_.empty(); }
    /// Arrays that have no element left, and jobs that asked to go if their dependency fails.
    std::set<Id> take_finished() { return std::exchange(finished_, {}); }

private:
    /// Which news of a job a term waits for. Other parts are the indices of elements.
    static constexpr int whole = -1;
    static constexpr int every_element = -2;
    struct Interest {
        Id target;
        int part;
        Id dependent;

        auto operator<=>(const Interest&) const = default;
    };
    using NameKey = std::tuple<uid_t, std::string_view, Id>;

    void index(Entry& entry);
    void unindex(Entry& entry);
    void follow_change(Entry& entry);
    void refresh(Entry& entry);
    void refresh_array(Entry& entry);
    void offer(Entry& entry, int count, int weight);
    void refresh_namesake(uid_t uid, std::string_view name);
    void note_element_end(const Entry& element, const Record* last);

    // In dependents.cpp.
    static int part_of(const Term& term);
    std::vector<Id> dependents(const Id& target, int first_part, int last_part) const;
    Fate fate_of(const Entry& target, std::optional<int> index) const;
    void settle_terms(Entry& entry);
    void tell_dependents(const Id& target, int part, const std::function<bool(Term&)>& decide);
    void tell_of_progress(const Entry& target, std::optional<int> index);
    DependencyStanding standing_of(const Entry& entry, std::optional<int> index) const;
    static bool is_correlated(const Entry& entry);
    void find_ready_elements(Entry& entry);

    std::map<Id, Entry> entries_;
    Lines lines_;
    std::map<std::string, SharedDemand> demands_;
    size_t demands_in_use_ = 0;
    std::set<Interest> interests_;
    std::set<NameKey> names_;
    std::set<std::pair<Usec, Id>> due_;
    std::map<uid_t, Load> loads_;
    int64_t waiting_jobs_ = 0;
    Usec now_{};
    std::set<Id> changed_;
    std::set<Id> finished_;
};

} // namespace corral
