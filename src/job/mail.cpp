#include "job/mail.h"

#include "base/enum_names.h"
#include "base/text.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t longest_mail_setting = 512;
constexpr size_t longest_notify_command = 2048;

std::vector<std::string> mail_items(std::string_view text) {
    if (text.size() > longest_mail_setting)
        fail(ErrorKind::LimitExceeded, "it is longer than {} bytes", longest_mail_setting);
    return words(join(split(text, ','), " "));
}

} // namespace

std::set<MailEvent> parse_mail_events(std::string_view text) {
    using enum MailEvent;
    std::set<MailEvent> events;
    for (const std::string& name : mail_items(lowercase(text))) {
        if (name == "all")
            events.insert({Begin, End, Fail, Requeue, InvalidDepend});
        else if (name != "none" && name != "stage_out") // There is no burst buffer to stage out.
            events.insert(parse_enum<MailEvent>(name));
    }
    return events;
}

std::vector<std::string> parse_mail_addresses(std::string_view text) {
    std::vector<std::string> addresses = mail_items(text);
    for (std::string& address : addresses) {
        if (address.starts_with('<') && address.ends_with('>'))
            address = address.substr(1, address.size() - 2);
        if (address.empty() || address.find_first_of("-|/") == 0 || printable(address) != address)
            fail_invalid("\"{}\" is not a mail address", address);
    }
    return addresses;
}

void validate_notify_command(std::string_view command) {
    if (command.size() > longest_notify_command)
        fail(ErrorKind::LimitExceeded,
             "the command to notify with is longer than {} bytes; put it in a script",
             longest_notify_command);
    if (trim(command).empty() || command.find('\0') != std::string_view::npos)
        fail_invalid("the command to notify with is blank, or holds a NUL");
}

std::set<MailEvent> Mail::wanted_events() const {
    std::set<MailEvent> wanted = parse_mail_events(events);
    if (notify && wanted.size() == wanted.count(MailEvent::ArrayTasks))
        wanted.insert(MailEvent::End);
    return wanted;
}

} // namespace corral
