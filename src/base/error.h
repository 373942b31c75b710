// The one exception type. Its message says what failed, on what, and what to do.
#pragma once

#include "base/format.h"

#include <array>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

namespace corral {

enum class ErrorKind {
    Failed,
    InvalidArgument,
    NotFound,
    AccessDenied,
    LimitExceeded,
    Busy,
    Unsupported,
    Unavailable,
};

/// On the bus, each is prefixed with "org.corral.Error.".
constexpr auto names_of(ErrorKind) {
    return std::to_array<std::string_view>({"Failed", "InvalidArgument", "NotFound", "AccessDenied",
                                            "LimitExceeded", "Busy", "Unsupported", "Unavailable"});
}

/// Names one refusal among those of its kind. They are listed in base/error_code.h.
enum class ErrorCode;

class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message, int error_number = 0)
        : std::runtime_error(message), kind_(kind), error_number_(error_number) {}

    Error(ErrorKind kind, ErrorCode code, const std::string& message)
        : std::runtime_error(message), kind_(kind), code_(code) {}

    ErrorCode code() const { return code_; }
    ErrorKind kind() const { return kind_; }
    /// The errno behind this error, or 0.
    int error_number() const { return error_number_; }

private:
    ErrorKind kind_;
    ErrorCode code_{};
    int error_number_ = 0;
};

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, FormatString<Args...> message, Args&&... args) {
    throw Error(kind, format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, ErrorCode code, FormatString<Args...> message,
                       Args&&... args) {
    throw Error(kind, code, format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_invalid(FormatString<Args...> message, Args&&... args) {
    fail(ErrorKind::InvalidArgument, message, std::forward<Args>(args)...);
}

std::string describe_errno(int error_number);

[[noreturn]] void fail_with_errno(int error_number, const std::string& what);

/// Apart from check(), which is then small enough to be inlined.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail_call(FormatString<Args...> what, Args&&... args) {
    const int error_number = errno;
    fail_with_errno(error_number, format(what, std::forward<Args>(args)...));
}

/// Passes a system call's result through, or throws "WHAT: No such file or directory".
template <class Result, class... Args>
Result check(Result result, FormatString<Args...> what, Args&&... args) {
    if (result < 0)
        fail_call(what, std::forward<Args>(args)...);
    return result;
}

/// The same for libsystemd, whose functions return a negated errno.
inline int check_sd(int result, const char* what) {
    if (result < 0)
        fail_with_errno(-result, what);
    return result;
}

} // namespace corral
