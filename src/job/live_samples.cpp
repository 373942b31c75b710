#include "job/live_samples.h"

#include "base/value.h"

#include <sys/xattr.h>

namespace corral {
namespace {

constexpr const char* samples_attribute = "user.corral.samples";
constexpr size_t most_sample_bytes = 16384;

} // namespace

void write_live_samples(const Cgroup& tasks, const Samples& samples) {
    const std::string text = to_json(to_value(samples));
    fsetxattr(tasks.files().fd(), samples_attribute, text.data(), text.size(), 0);
}

std::optional<Samples> read_live_samples(const Cgroup& tasks) {
    std::string text(most_sample_bytes, '\0');
    const ssize_t size = fgetxattr(tasks.files().fd(), samples_attribute, text.data(), text.size());
    if (size < 0)
        return std::nullopt;
    text.resize(static_cast<size_t>(size));
    return from_value<Samples>(parse_json(text));
}

} // namespace corral
