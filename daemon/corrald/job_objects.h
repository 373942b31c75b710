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

class JobObject {
public:
    virtual ~JobObject() = default;
    /// False if its state was that already.
    virtual bool update(const Status& status) = 0;
};

/// An object takes several times the memory of a waiting job. So only a few of those have one at
/// any time, and any other gets it when a call comes for its path.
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
    void publish_waiting(const Entry& entry);
    void on_call(std::string_view path);

    ObjectServices services_;
    const Queue& queue_;
    std::map<Id, std::unique_ptr<JobObject>> objects_;
    std::set<Id> waiting_;
    bus::Subscription filter_;
};

} // namespace corral
