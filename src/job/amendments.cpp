#include "job/amendments.h"

#include "base/text.h"
#include "base/variables.h"
#include "job/request.h"

namespace corral {

bool Amendments::need_waiting_job() const {
    return input || output || error || cwd || !changed_from_default(labels).object().empty();
}

void Amendments::apply(Record& record) const {
    if (comment)
        record.comment = comment->empty() ? std::nullopt : comment;
    for (const auto label : {&Labels::partition, &Labels::account, &Labels::qos,
                             &Labels::constraint, &Labels::reservation, &Labels::licenses})
        if (const auto& name = labels.*label)
            record.labels.*label = name->empty() ? std::nullopt : name;
    record.cwd = cwd.value_or(record.cwd);
    if (!record.asked)
        return;
    Asked& asked = *record.asked;
    asked.mail.events = mail_type.value_or(asked.mail.events);
    asked.mail.addresses = mail_user.value_or(asked.mail.addresses);
    asked.requeue = requeue ? requeue : asked.requeue;
    asked.input = input.value_or(asked.input);
    asked.output = output.value_or(asked.output);
    asked.error = error.value_or(asked.error);
    for (const std::string& flag : other_flags)
        if (const auto [name, value] = cut(flag, '=');
            asked.other_flags.size() < most_other_flags || asked.other_flag(name))
            set_variable(asked.other_flags, name, value);
}

void Amendments::validate() const {
    Queueing queueing;
    queueing.comment = comment;
    validate_queueing(queueing);
    parse_mail_events(mail_type.value_or(""));
    parse_mail_addresses(mail_user.value_or(""));
    validate_other_flags(other_flags);
    validate_labels(labels);
    for (const auto* path : {&input, &output, &error, &cwd})
        require_text("a path", path->value_or(""), longest_path);
    if (cwd && !cwd->starts_with('/'))
        fail_invalid("the working directory {} is not an absolute path", *cwd);
    if (input == "" || output == "" || error == "")
        fail_invalid("name a file, or /dev/null");
}

} // namespace corral
