// Every job that has not ended, what each waits for, and which are ready for the scheduler.
//
// No call costs more than the one job that it is about. What that job means for others is noted,
// and done by work().
#pragma once

#include "job/reservation.h"
#include "job/wait.h"
#include "jobs/standing.h"

#include <deque>
#include <functional>
#include <set>
#include <span>

namespace corral {

class Queue {
public:
    /// What a user has on the disk. An array counts once.
    struct Load {
        int64_t jobs = 0;
        int64_t bytes = 0;
        int64_t terms = 0;
    };
    using Edit = std::function<void(Entry&)>;
    /// The effort of a change to a job, where that of a look at a term is 1.
    static constexpr int64_t effort_of_job = 10;

    const std::map<Id, Entry>& entries() const { return entries_; }
    const Entry* find(const Id& job) const;
    /// An element's array, or else the entry itself.
    const Entry& origin_of(const Entry& entry) const {
        return entry.is_element() ? entries_.at(entry.origin()) : entry;
    }
    /// The first entry behind that id; with a user, of that user's, at no cost for the others'.
    std::optional<Id> next_after(const Id& id, std::optional<uid_t> user) const;
    /// For an element of an array that has a job: that job, or its step. Any other id as it is.
    Id resolve(const Id& id) const;
    /// The jobs that have a `run`.
    const std::set<Id>& runs() const { return runs_; }
    const Lines& lines() const { return lines_; }
    Load load_of(uid_t uid) const;
    /// Throws if the user's jobs may not have that many more terms of dependencies.
    void require_room_for_terms(uid_t uid, int64_t more) const;
    /// The same for bytes on the state disk.
    void require_room_on_disk(uid_t uid) const;
    /// The stored jobs of that user's in that partition.
    int64_t jobs_in(uid_t uid, const Partition& partition, const NodeConfig& config) const;
    /// Whether a job that runs or waits is for that reservation.
    bool is_used(int64_t reservation) const { return booked_jobs_.contains(reservation); }
    /// With each element of an array.
    int64_t waiting_jobs() const { return waiting_jobs_; }

    /// If the order of the waiting jobs changes with these, work() brings the lines up to date.
    void set_tiers(const NodeConfig& config, std::span<const Reservation> reservations);
    Turn turn_of(const Entry& entry) const;

    /// Equal demands get the same object, and so the same line.
    SharedDemand share(const Demand& demand);
    /// An element's array must be there already.
    const Entry& add(Entry entry);
    /// For all but its dependency. Its row is then due to be written.
    void change(const Id& job, const Edit& edit);
    /// For what is not stored.
    void annotate(const Id& job, const Edit& edit);
    void set_dependency(const Id& job, Dependency dependency);
    /// Its last record decides what depends on it.
    void remove(const Id& job, const Record* last);

    // In arrays.cpp.
    /// The entry that a waiting element would have, but for its id and dependency.
    static Entry element_of(const Entry& array, int index);
    /// Gives a waiting element an entry of its own. One that starts needs no dependency.
    const Entry& split_off(const Id& array, int index, const Id& id, bool starts);
    /// For the sets of an array's elements that have no entry.
    void change_sets(const Id& array, const Edit& edit);
    /// Gives those up, as far as they wait without an entry.
    void drop(const Id& array, const IndexSet& elements, const Ending& ending);
    /// Forgets how those ended. The ones that had been given up wait again.
    void reopen(const Id& array, const IndexSet& elements);
    /// Whether it would be in the lines, but for its array's limit.
    bool is_throttled(const Entry& entry) const;

    // In dependents.cpp.
    /// The last record of a job that has no entry.
    void learn(const Record& ended);
    bool has_dependents(const Id& job) const;
    /// Whether the job would come to wait for itself.
    bool would_loop(const Id& job, const Dependency& dependency);

    /// What keeps a waiting job out of the lines; with an index, that waiting element of it.
    std::optional<Wait> obstacle(const Entry& entry, std::optional<int> index = {}) const;
    /// The time before which it will not start, whatever else happens.
    Usec not_before(const Entry& entry) const;

    void set_time(Usec now) { now_ = now; }
    /// When a job's begin time comes, or its deadline.
    std::optional<Usec> next_time() const;
    bool has_work() const;
    /// Does a little of it.
    void work();
    /// It only grows.
    int64_t effort() const { return effort_; }
    void spend(int64_t effort) { effort_ += effort; }

    /// Whose rows are due to be written, or deleted if they have no entry.
    std::set<Id> take_changed();
    /// Whose rows lack some settled terms, which the history could tell again.
    const std::set<Id>& behind() const { return behind_; }
    /// Jobs that open terms name, and that have no entry.
    std::set<Id> take_absent() { return std::exchange(absent_, {}); }
    /// An array that has no element left, or a job whose dependency has failed or that is too late.
    std::optional<Id> take_stuck();
    bool has_stuck() const { return !stuck_.empty(); }

private:
    /// Which part of a job a term waits for. Other parts are the indices of elements.
    static constexpr int whole = -1;
    static constexpr int every_element = -2;
    /// A counterpart's end settles no term, but may let an element go.
    enum class Occasion { Start, End, Counterpart };
    struct Interest {
        Id target;
        int part;
        Occasion occasion;
        Id dependent = {};
        int position = 0;

        auto operator<=>(const Interest&) const = default;
    };
    /// For the interests from `next` to below `end`.
    struct News {
        Interest next;
        Interest end;
        /// Without it, the target's entry says how things stand.
        std::shared_ptr<const EndedJob> ended = {};
        int element = whole;
    };
    using NameKey = std::tuple<uid_t, std::string_view, Id>;

    void count(const Entry& entry, int sign);
    void note_changed(const Entry& entry);
    void refresh(Entry& entry);
    void offer(Entry& entry, int count);
    void refresh_namesakes(uid_t uid, std::string_view name);

    void refresh_array(Entry& entry);
    void find_ready_elements(Entry& entry);
    void note_element_end(const Entry& element, const Record* last);

    void register_terms(const Entry& entry, bool add);
    void settle_terms(Entry& entry);
    void note_settled(Entry& entry, const Term& term);
    void post(News news);
    void post_start(const Entry& entry);
    void post_end_of_element(const Id& array, int index);
    void post_about_elements(const Id& array);
    void deliver_news();
    Fate fate_of(const Entry& target, std::optional<int> index) const;
    bool is_first_of_name(const Entry& entry) const;
    /// Of its terms but for aftercorr, if it has such.
    std::optional<DependencyStanding> common_standing(const Entry& entry) const;
    DependencyStanding standing_of(const Entry& entry, std::optional<int> index) const;

    std::map<Id, Entry> entries_;
    /// A bit for each entry, by user and by block of 64 job numbers.
    std::map<std::pair<uid_t, int64_t>, uint64_t> owned_;
    std::set<Id> runs_;
    Lines lines_;
    std::map<std::string, SharedDemand> demands_;
    size_t demands_in_use_ = 0;
    std::set<Interest> interests_;
    std::set<NameKey> names_;
    std::map<uid_t, Load> loads_;
    std::map<std::pair<uid_t, std::string>, int64_t> partition_loads_;
    std::map<int64_t, int64_t> booked_jobs_;
    /// By partition. The default one's is under the empty name.
    std::map<std::string, int> tiers_{{"", tier::usual}};
    std::set<int64_t> reservations_;
    std::map<uid_t, SharedText> user_names_;
    int64_t waiting_jobs_ = 0;
    Usec now_{};
    int64_t effort_ = 0;

    // What work() has to do.
    std::set<std::pair<Usec, Id>> due_;
    std::set<Id> unsettled_;
    std::set<Id> stale_;
    /// The entries behind this one may be in the wrong tier.
    std::optional<Id> sorted_up_to_;
    std::deque<News> news_;

    std::set<Id> changed_;
    std::set<Id> behind_;
    std::set<Id> absent_;
    std::set<Id> stuck_;
};

} // namespace corral
