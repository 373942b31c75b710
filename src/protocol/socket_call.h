// The bus's Launch, Submit, List and QueryHistory, over a socket of the daemon's. That spares the
// client libsystemd and a connection to the bus, and lets a long answer come in parts.
//
// A call is one packet of MessagePack: {"method", "command", "options"}. Each packet of the answer
// begins with a SocketPacket. If the daemon hangs up before the last, the client asks the bus. So
// only the bus has to know about passwords, restarts and calls of any size.
#pragma once

#include "base/error_code.h"
#include "base/fd.h"
#include "base/fields.h"
#include "base/paths.h"

#include <functional>

namespace corral {

inline constexpr size_t largest_socket_call = 128 << 10;
inline constexpr size_t largest_socket_packet = 64 << 10;

enum class SocketPacket : char {
    Piece = '+',    ///< Of a part that goes on in the next packet.
    Part = ',',     ///< The end of a part.
    LastPart = '.', ///< The end of the answer.
    Refusal = '!',  ///< A SocketRefusal, as MessagePack.
};

struct SocketRefusal {
    ErrorKind kind = ErrorKind::Failed;
    ErrorCode code = ErrorCode::None;
    std::string message;

    static void fields(auto& self, auto&& visit) {
        visit("kind", self.kind);
        visit("code", self.code);
        visit("message", self.message);
    }
};

/// Gives `each` the parts of the answer, with the descriptor that came with one. False if the bus
/// is to be asked for what is left. Throws the daemon's refusal, and after two minutes of silence.
bool call_over_socket(const Paths& paths, const char* method,
                      const std::vector<std::string>& command, const Value& options,
                      const std::function<void(std::string_view part, Fd)>& each);

} // namespace corral
