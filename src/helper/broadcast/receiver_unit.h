// The two processes of a transfer's unit. Each gives the program's exit status.
#pragma once

namespace corral::broadcast {

/// Its stdin is an Assignment, and its stdout the stream's socket.
int run_receiver();
/// Follows the receiver, with the same stdin and stdout.
int run_sweeper();

} // namespace corral::broadcast
