// Drives the real core through random mixes of every command, fault and restart.
#include "base/text.h"
#include "world.h"

#include <algorithm>

namespace corral {
namespace {

class Mix : World {
public:
    explicit Mix(unsigned seed) {
        random.seed(seed);
        on_claim = [this](const Entry& entry) { check_start(entry); };
    }

    void run(int moves) {
        for (int move = 0; move < moves && !testing::Test::HasFailure(); ++move) {
            make_move();
            for (int steps = between(random, 0, 12); steps > 0 && step(); --steps) {
            }
            if (!disk_is_full && one_in(10))
                check_reasons();
        }
        check_end();
    }

    /// Over all mixes.
    static inline std::set<Wait> reasons_seen;

private:
    bool one_in(unsigned count) { return random() % count == 0; }
    template <class Items>
    auto pick(const Items& items) {
        return *std::next(items.begin(), static_cast<long>(random() % items.size()));
    }
    Id recent_job() {
        return *std::next(acknowledged.rbegin(),
                          static_cast<long>(random() % std::min<size_t>(acknowledged.size(), 12)));
    }

    std::string random_dependency() {
        std::vector<std::string> terms;
        for (int count = acknowledged.empty() ? 0 : between(random, 1, 3); count > 0; --count) {
            const std::string kind(pick(names_of(Term::Kind())));
            const Id job = recent_job();
            const bool names_element = !asked_.at(job).array.empty() && one_in(2);
            terms.push_back(kind == "singleton"
                                ? kind
                                : format("{}:{}{}", kind, job, names_element ? "_2" : ""));
        }
        return join(terms, one_in(3) ? "?" : ",");
    }

    void submit_one() {
        Submitted job{static_cast<uid_t>(between(random, 1000, 1002)),
                      pick(std::array{1, 4, 8, 16})};
        job.time_limit = one_in(4) ? std::nullopt : std::optional<Usec>(1h * between(random, 1, 4));
        job.name = pick(std::array{"a", "b"});
        if (one_in(8)) {
            if (const auto id = run_now(job))
                asked_[*id] = job;
            return;
        }
        job.kind = one_in(4) ? pick(std::array{Entry::Kind::Attached, Entry::Kind::Detached})
                             : Entry::Kind::Batch;
        if (job.kind == Entry::Kind::Batch && one_in(3))
            job.array = pick(std::array{"1-3", "1-6%2", "0-90:2%3"});
        if (job.kind == Entry::Kind::Batch && one_in(2))
            job.requeue = !one_in(4);
        job.dependency = one_in(3) ? random_dependency() : "";
        job.kill_on_invalid = one_in(3);
        job.held = one_in(10);
        job.begin = one_in(10) ? now.wall + 30min : 0us;
        const Id id = submit(job);
        asked_[id] = job;
        if (job.held)
            ever_held_.insert(id);
    }

    void give_command() {
        const Id job = recent_job();
        jobs::Control control{static_cast<Verb>(random() % names_of(Verb()).size()),
                              {job},
                              one_in(5) ? 0 : asked_.at(job).uid};
        if (!asked_.at(job).array.empty() && one_in(2))
            control.targets = {Target::parse(
                format("{}_{}", job, pick(std::array{"2", "[1-4]", "[0-80]", "[10-99]"})))};
        Changes& changes = control.changes;
        if (control.verb == Verb::Hold || control.verb == Verb::RequeueHeld)
            ever_held_.insert(job);
        if (control.verb == Verb::Update && one_in(2))
            changes.time_limit = 1h * between(random, 0, 4);
        else if (control.verb == Verb::Update && one_in(2))
            changes.name = pick(std::array{"a", "b"});
        else if (control.verb == Verb::Update && one_in(2))
            changes.array_most_at_once = between(random, 0, 3);
        else if (control.verb == Verb::Update)
            changes.dependency = random_dependency();
        if (changes.dependency)
            rewired_.insert(job);
        command(std::move(control));
    }

    void upset_node() {
        switch (random() % 8) {
        case 0:
            disk_is_full = one_in(2);
            break;
        case 1:
            launches_fail = one_in(2);
            break;
        case 2:
            names.erase(1002);
            break;
        case 3:
            state.closed = one_in(2) ? "a drain" : "";
            break;
        case 4:
            backup_ = disk;
            break;
        default:
            mend_node();
        }
        raise(jobs::NodeChanged{});
    }

    void mend_node() {
        disk_is_full = launches_fail = false;
        names[1002] = "cy";
        state = {};
        raise(jobs::NodeChanged{});
    }

    /// What was submitted since is lost with the file, and no commit is taken back but that.
    void restore_backup() {
        std::erase_if(acknowledged, [this](const Id& job) { return !backup_.contains(job); });
        restored_ = true;
        disk = backup_;
        restart();
    }

    void make_move() {
        const int move = between(random, 0, 99);
        if (move < 28 || acknowledged.empty()) {
            submit_one();
        } else if (move < 55) {
            give_command();
        } else if (move < 82 && !keepers.empty()) {
            const Id job = pick(keepers).first;
            if (one_in(6) || !keepers.at(job).grant)
                finish(job, {State::Lost, "its keeper died"});
            else
                finish(job, one_in(4) ? 1 : 0);
        } else if (move < 85) {
            if (const Id job = recent_job(); asked_.at(job).kind != Entry::Kind::Batch)
                one_in(3) ? raise(jobs::ClientLeft{job, {{State::Cancelled, "it left"}}})
                          : raise(jobs::Join{job, [](const Error*) {}});
        } else if (move < 90) {
            pass_time(1min * between(random, 1, 40));
        } else if (move < 97) {
            upset_node();
        } else if (one_in(8)) {
            restore_backup();
        } else {
            restart();
        }
    }

    /// By the records alone. An array's element that has none was never started.
    std::optional<State> fate_of(const Id& job, std::optional<int> index) const {
        for (const auto& [id, runs] : history) {
            const Record& last = runs.rbegin()->second;
            if (index ? last.array_job == job && last.array_index == index : id == job)
                return last.state;
        }
        return std::nullopt;
    }

    void check_start(const Entry& entry) {
        const Id origin = entry.origin();
        if (entry.restarts > 0 || restored_)
            return;
        const Submitted& asked = asked_.at(origin);
        EXPECT_LE(asked.begin, now.wall);
        const Dependency dependency =
            Dependency::parse(rewired_.contains(origin) ? "" : asked.dependency);
        const auto is_met = [&](const Term& term) {
            if (term.kind == Term::Kind::AfterCorr && entry.is_element() &&
                fate_of(*term.job, entry.index()) == State::Completed)
                return true;
            if (term.kind == Term::Kind::AfterOk || term.kind == Term::Kind::AfterCorr)
                return fate_of(*term.job, term.index) == State::Completed;
            if (term.kind == Term::Kind::AfterAny || term.kind == Term::Kind::AfterNotOk)
                return term.index || (!queue().find(*term.job) && !keepers.contains(*term.job));
            return true;
        };
        EXPECT_TRUE(dependency.any && !dependency.terms.empty()
                        ? std::ranges::any_of(dependency.terms, is_met)
                        : std::ranges::all_of(dependency.terms, is_met))
            << entry.id.title() << " starts before " << asked.dependency;
    }

    bool is_true(const Entry& entry, const Reason& reason) {
        int free_cpus = 16;
        for (const auto& [job, status] : keepers)
            free_cpus -= status.grant ? status.grant->held.count() : 0;
        const auto any_term = [&](auto test) {
            return std::ranges::any_of(entry.dependency.terms, test);
        };
        const Entry& origin = *queue().find(entry.origin());
        switch (reason.kind) {
        case Wait::Resources:
            return entry.demand->resources.cpu_count() > free_cpus;
        case Wait::Turn:
            return free_cpus < 16;
        case Wait::Node:
            return !state.closed.empty() || !names.contains(entry.uid) ||
                   reason.text.ends_with("its disk is full");
        case Wait::Held:
            return ever_held_.contains(origin.id) || entry.interruptions > 0;
        case Wait::BeginTime:
            return asked_.at(origin.id).begin > now.wall;
        case Wait::Dependency:
            return any_term([&](const Term& term) {
                return term.job
                           ? queue().find(*term.job) != nullptr
                           : std::ranges::any_of(queue().entries(), [&](const auto& other) {
                                 return other.first < origin.id && other.second.uid == entry.uid &&
                                        other.second.name == origin.name;
                             });
            });
        case Wait::DependencyFailed:
            return !entry.kill_on_invalid_dependency && any_term([&](const Term& term) {
                return term.job && (term.index || !queue().find(*term.job));
            });
        case Wait::ArrayLimit:
            return std::ssize(origin.array->elements) >= origin.array->most_at_once;
        default:
            return false;
        }
    }

    void check_reasons() {
        settle();
        int64_t waiting = 0;
        for (const auto& [job, entry] : queue().entries()) {
            ASSERT_EQ(keepers.contains(job), may_have_keeper(entry.stage()))
                << to_json(to_value(entry));
            if (is_launched(entry.stage()) || (entry.array && entry.array->waiting.empty()))
                continue;
            waiting += entry.array ? entry.array->waiting.size() : 1;
            const Reason reason = reason_of(entry);
            reasons_seen.insert(reason.kind);
            EXPECT_TRUE(is_true(entry, reason)) << job.title() << " waits for " << reason.text;
        }
        EXPECT_EQ(queue().waiting_jobs(), waiting);
    }

    /// Lets all run that can, cancels the rest, and looks for each job's last record.
    void check_end() {
        mend_node();
        pass_time(1h);
        for (settle(); !running().empty() && !testing::Test::HasFailure(); settle())
            finish(std::ranges::find_if(keepers, [](const auto& each) {
                       return each.second.grant.has_value();
                   })->first);
        check_reasons();
        for (const auto& [job, entry] : std::map(queue().entries()))
            order(Verb::Cancel, job.text(), 0);
        EXPECT_TRUE(queue().entries().empty() && disk.empty() && keepers.empty());
        for (const Id& job : acknowledged) {
            ASSERT_TRUE(history.contains(job)) << job.title() << " is lost";
            const Record& last = last_record(job);
            EXPECT_NE(last.state, State::Requeued) << job.title() << " never ran again";
            if (last.array && !restored_)
                (IndexSet::parse(last.array->indices) - IndexSet::parse(last.array->unstarted))
                    .where([&](int index) {
                        EXPECT_TRUE(fate_of(job, index)) << job.title() << " lost " << index;
                        return false;
                    });
        }
    }

    std::map<Id, Submitted> asked_;
    std::set<Id> ever_held_;
    std::set<Id> rewired_;
    std::map<Id, std::string> backup_;
    bool restored_ = false;
};

#ifdef __OPTIMIZE__
constexpr unsigned mixes = 150;
#else
constexpr unsigned mixes = 20;
#endif

TEST(Core, InRandomMixesNoJobIsLostOrRunTwiceAndEveryReasonIsTrue) {
    for (unsigned seed = 1; seed <= mixes && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Mix(seed).run(300);
    }
    EXPECT_EQ(Mix::reasons_seen.size(), 8);
}

} // namespace
} // namespace corral
