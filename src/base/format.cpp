// fmt's own functions, compiled in: its shared library would bring the shared C++ library along,
// and both cost at every exec and fork. Whatever is missing here still comes from that library.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace corral {
namespace {

// Taking their addresses makes the compiler emit them.
[[gnu::used]] const auto emits_vformat =
    static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(&fmt::vformat);
#if FMT_VERSION < 120000
[[gnu::used]] const auto emits_assert_fail = &fmt::detail::assert_fail;
#else
[[gnu::used]] const auto emits_assert_fail = &fmt::assert_fail;
#endif

} // namespace
} // namespace corral
