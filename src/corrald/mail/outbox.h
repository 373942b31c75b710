// Mail that has yet to be sent, and commands of --notify that have yet to run, a file for each.
// A unit of its own sees to each, as the job's owner.
#pragma once

#include "base/fair_queue.h"
#include "corrald/mail/notifier.h"
#include "corrald/services.h"
#include "corrald/units/units.h"

namespace corral {

class Outbox {
public:
    struct Item {
        units::Mail mail;
        /// It is for the job's command, and not for sendmail.
        bool notifies = false;

        static void fields(auto& self, auto&& visit) {
            units::Mail::fields(self.mail, visit);
            visit("notifies", self.notifies);
        }
    };

    explicit Outbox(const NodeServices& services);

    /// Sends what an earlier daemon left.
    void resume();
    void add(const Item& item);

private:
    void line_up(const Item& item, int64_t serial);
    void report(const Id& job, const Error* error) const;

    const NodeServices& services_;
    std::string folder_;
    FairQueue turns_;
    Notifier notifier_;
    /// It names a mail's file and unit, so no daemon may use an earlier one's.
    int64_t serial_ = wall_now().count();
};

} // namespace corral
