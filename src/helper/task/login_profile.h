// The variables that a user has after logging in.
#pragma once

namespace corral {

/// Gives this process those that it lacks. If the login shell fails, stderr says so, and it gets
/// only the basic ones.
void add_login_variables();

} // namespace corral
