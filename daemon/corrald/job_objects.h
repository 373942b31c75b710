// The bus objects of jobs and steps.
#pragma once

#include "job_calls.h"
#include "job_figures.h"

#include <set>

namespace corral {

inline constexpr const char* manager_path = "/org/corral/Node1";

std::string object_path(const Id& id);

/// What all the objects share.
struct ObjectServices {
    bus::Service& bus;
    bus::Gate& gate;
    JobCalls& calls;
    JobFigures& figures;
};

/// What an object knows by itself. It looks all else up when it is asked.
struct ObjectFacts {
    uid_t uid = 0;
    Phase phase = Phase::Pending;
    std::string cpus = {};
};

class JobObject {
public:
    virtual ~JobObject() = default;
    /// False if its state was that already.
    virtual bool update(ObjectFacts facts) = 0;
};

/// An object takes several times the memory of a waiting job. So only a few of those have one at
/// any time, and any other gets it when a call comes for its path.
///
/// An object and its signals would also slow short steps down. So what a keeper has gets one only
/// after a moment, or when any call comes, so that no caller misses it.
class JobObjects {
public:
    JobObjects(const ObjectServices& services, const Queue& queue);

    /// For what a keeper has. False if its state was that already.
    bool publish(const Status& status);
    void offer_waiting(const Entry& entry);
    void offer_first_waiting();
    /// False if it had none.
    bool withdraw(const Id& id);

private:
    struct Young {
        ObjectFacts facts;
        Watch timer = {};
    };
    void make_object(const Id& id, ObjectFacts facts);
    void come_of_age(Id id);
    void publish_waiting(const Entry& entry);
    void on_call(std::string_view path);

    ObjectServices services_;
    const Queue& queue_;
    std::map<Id, std::unique_ptr<JobObject>> objects_;
    std::map<Id, Young> young_;
    std::set<Id> waiting_;
    bus::Subscription filter_;
};

} // namespace corral
