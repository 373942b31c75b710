// Takes each job through the table of jobs/life.h, and turns that table's actions into effects.
#pragma once

#include "jobs/effects.h"
#include "jobs/queue.h"

namespace corral::jobs {

class Lives {
public:
    Queue queue;
    Instant now;

    /// What some actions need beside the entry.
    struct Detail {
        std::shared_ptr<const Record> record;
        Papers papers;
    };
    /// Nothing happens if the job is gone, or the event means nothing in its stage.
    void happen(Id job, life::Event event, Detail detail = {});
    /// Cancel or Requeue, for that reason.
    void end(const Entry& entry, life::Event event, const Ending& ending);
    /// Also for an array's other elements, which would each meet the same.
    void hold_back(const Entry& entry, const std::string& because, bool by_admin);

    void arrive(Arrive arrival);
    /// Replies once all that has changed so far is on the disk, or has failed to get there.
    void reply_when_saved(Answer answer);
    void detach(const Id& job, Answer answer);
    void on_saved(const Saved& saved);
    /// It goes with the next rows; with `at_once`, even alone.
    void save_use(const RecentUse& use, bool at_once);
    void save_reservations(std::vector<Reservation> all);

    bool has_work() const;
    /// Does a little of it.
    void work();

    void emit(Effect effect) { effects_.push_back(std::move(effect)); }
    static News news(News::Kind kind, const Entry& entry);
    /// Tells that a user, or else corral, has done that to the job.
    void note(const Entry& entry, const char* deed, uid_t by = 0);
    /// With one Save for all that has changed, so that the disk never has half of a change.
    std::vector<Effect> take_effects();

private:
    /// Who waits for a Save: a job in a stage, a caller, or both.
    struct Awaited {
        int64_t serial;
        std::optional<Id> job;
        life::Stage stage;
        Answer answer;
    };
    void perform(const Entry& entry, life::Action action, Detail& detail);
    void remove(const Entry& entry, const std::shared_ptr<const Record>& last);
    void close_stuck(const Id& job);

    std::vector<Effect> effects_;
    /// What the next Save will be.
    Save next_{.serial = 1};
    bool must_save_ = false;
    int64_t saved_ = 0;
    std::deque<Awaited> awaited_;
};

} // namespace corral::jobs
