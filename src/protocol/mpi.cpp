#include "protocol/mpi.h"

#include "base/text.h"

#include <cstring>

namespace corral::pmi {
namespace {

constexpr size_t rank_at = 1;
constexpr size_t code_at = rank_at + sizeof(int32_t);
constexpr size_t text_at = code_at + sizeof(int32_t);

} // namespace

Word Word::decode(std::string_view packet, int size) {
    if (packet.size() >= text_at && std::string_view("JFLARB").find(packet[0]) != packet.npos) {
        Word word{static_cast<Verb>(packet[0]), 0, 0,
                  ellipsize(printable(packet.substr(text_at)), 300)};
        std::memcpy(&word.rank, &packet[rank_at], sizeof word.rank);
        std::memcpy(&word.code, &packet[code_at], sizeof word.code);
        if (word.rank >= 0 && word.rank < size)
            return word;
    }
    return {Verb::Broken, 0, 0, "its MPI server broke the protocol"};
}

std::string Word::encode() const {
    std::string packet(text_at, static_cast<char>(verb));
    std::memcpy(&packet[rank_at], &rank, sizeof rank);
    std::memcpy(&packet[code_at], &code, sizeof code);
    return packet + text.substr(0, largest - text_at);
}

} // namespace corral::pmi
