// What an update changes in a job's record.
#pragma once

#include "job/record.h"

namespace corral {

struct Amendments {
    /// Empty takes it away.
    std::optional<std::string> comment;
    std::optional<std::string> mail_type;
    std::optional<std::string> mail_user;
    std::optional<bool> requeue;
    /// Each replaces the one of its name.
    std::vector<std::string> other_flags;
    // The rest is only for a job that waits.
    Labels labels;
    std::optional<std::string> input;
    std::optional<std::string> output;
    std::optional<std::string> error;
    std::optional<std::string> cwd;

    bool empty() const { return changed_from_default(*this).object().empty(); }
    bool need_waiting_job() const;
    /// They say where the job reads and writes, which it does in its owner's name.
    bool name_places() const { return input || output || error || cwd || mail_user; }
    void apply(Record& record) const;
    /// Throws unless they make sense for some job.
    void validate() const;

    static void fields(auto& self, auto&& visit) {
        visit("comment", self.comment);
        visit("mail_type", self.mail_type);
        visit("mail_user", self.mail_user);
        visit("requeue", self.requeue);
        visit("other_flags", self.other_flags);
        Labels::fields(self.labels, visit);
        visit("input", self.input);
        visit("output", self.output);
        visit("error", self.error);
        visit("cwd", self.cwd);
    }
};

} // namespace corral
