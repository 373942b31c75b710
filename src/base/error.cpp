#include "base/error.h"

#include <system_error>

namespace corral {

std::string describe_errno(int error_number) {
    return std::generic_category().message(error_number);
}

void fail_with_errno(int error_number, const std::string& what) {
    throw Error(ErrorKind::Failed, what + ": " + describe_errno(error_number), error_number);
}

} // namespace corral
