#include "job/mail.h"

#include "base/enum_names.h"
#include "base/text.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t longest_mail_setting = 512;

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

} // namespace corral
