#include "helper/broadcast/message.h"

#include "base/text.h"

#include <algorithm>

namespace corral::broadcast {
namespace {

constexpr std::string_view report_mark = "corral-bcast/1 ";
constexpr size_t longest_cause = 1000;
constexpr size_t most_numbers_in_report = 1024;

} // namespace

Frame Opening::seal() const {
    return Frame::plain(FrameType::Opening, Buffer(to_cbor(to_value(*this))));
}

Opening Opening::open(Frame frame) {
    if (frame.type != FrameType::Opening)
        fail_invalid("the stream is corrupt: it has no opening");
    Coder coder;
    auto opening = from_value<Opening>(parse_cbor(std::move(frame).open(0, coder).view()));
    const Route& route = opening.route;
    if (route.fanout < 1 || route.fanout > widest_fanout || route.timeout < 100ms ||
        route.timeout > longest_duration || (route.launcher.empty() && !opening.below.empty()))
        fail_invalid("the stream is corrupt: its route is impossible");
    if (!opening.below.empty() && expand_hostlist(join(opening.below, ",")) != opening.below)
        fail_invalid("the stream is corrupt: its hosts are not plain names");
    return opening;
}

std::string Report::line() const {
    Report shown = *this;
    // The cause comes last in a message, after a path that may be very long.
    if (cause.size() > longest_cause)
        shown.cause.replace(longest_cause / 2, cause.size() - longest_cause + 3, "...");
    shown.cause = printable(shown.cause);
    return format("{}{}\n", report_mark, to_json(to_value(shown)));
}

std::optional<Report> Report::from_line(std::string_view line) {
    const size_t at = line.find(report_mark);
    if (at == std::string_view::npos)
        return std::nullopt;
    return from_value<Report>(parse_json(line.substr(at + report_mark.size())));
}

void Needs::add(int64_t first, int64_t count) {
    if (first < 0 || count < 0 || count > most_chunks - first)
        fail(ErrorKind::LimitExceeded, "an update can compare at most {} chunks", most_chunks);
    needed_.resize(std::max(needed_.size(), static_cast<size_t>(first + count)));
    std::fill_n(needed_.begin() + first, count, true);
}

void Needs::add(const Report& report) {
    for (size_t i = 0; i + 1 < report.chunks.size(); i += 2)
        add(report.chunks[i], report.chunks[i + 1]);
}

bool Needs::has(int64_t chunk) const {
    const auto index = static_cast<size_t>(chunk);
    return index < needed_.size() && needed_[index];
}

void Needs::report(const Reporter& send) const {
    Report part{ReportType::Needs};
    for (auto first = needed_.begin(), end = first; end != needed_.end();) {
        first = std::find(end, needed_.end(), true);
        end = std::find(first, needed_.end(), false);
        part.chunks.insert(part.chunks.end(), {first - needed_.begin(), end - first});
        if (part.chunks.size() == most_numbers_in_report || end == needed_.end()) {
            send(part);
            part.chunks.clear();
        }
    }
    send({ReportType::Surveyed});
}

} // namespace corral::broadcast
