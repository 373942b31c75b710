// The whole receiver, on real files. An input's first byte chooses the layer that the rest is
// fed to, since hardly any mutation would get past the checksums of the layers outside it.
#include "../../unit/broadcast/forged_stream.h"
#include "base/directory.h"
#include "base/paths.h"
#include "base/text.h"
#include "helper/broadcast/filesystem.h"
#include "target.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::fuzz {
namespace {

using namespace broadcast;
using namespace broadcast::forged;

enum Layer : char { Stream, TreeRecords, UpdateRecords, OpeningContent, Compressed };

constexpr size_t largest_input = 64 << 10;

/// Holds "copy", which streams may replace, and "outside", which they must not touch.
class Sandbox {
public:
    Sandbox() : path_(environment_or("TMPDIR", "/dev/shm") + "/corral-fuzz-XXXXXX") {
        require(mkdtemp(path_.data()) != nullptr, "a folder to work in");
        const Directory top(path_);
        write_all(top.open("outside", O_WRONLY | O_CREAT).get(), "outside");
        const Directory copy = top.make_child("copy", 0755);
        write_all(copy.open("old", O_WRONLY | O_CREAT, 0644).get(), "old");
        require(symlinkat("..", copy.fd(), "up") == 0, "a link out of the old copy");
    }
    Sandbox(const Sandbox&) = delete;
    ~Sandbox() {
        remove_tree(AT_FDCWD, path_, [] {});
    }

    void receive(std::string_view stream) const {
        const Report outcome = feed(stream, path_ + "/copy");
        const Directory top(path_);
        struct stat outside {};
        require(top.list() == std::vector<std::string>{"copy", "outside"}, "nothing else is left");
        require(top.read("outside") == "outside" &&
                    fstatat(top.fd(), "outside", &outside, 0) == 0 && outside.st_nlink == 1 &&
                    outside.st_mode == (S_IFREG | 0600),
                "what is outside is untouched");
        require(outcome.type == ReportType::Copied ||
                    (top.read("copy/old") == "old" &&
                     Directory(path_ + "/copy").list() == std::vector<std::string>{"old", "up"}),
                "a failure leaves the old copy whole");
    }

private:
    std::string path_;
};

} // namespace

std::vector<std::string> seeds() {
    const std::string text(200, 'x');
    const std::string tree =
        bytes_of({folder(), folder("d"), file("f", 9000), chunk(text), chunk("y", 8192), end(),
                  forged::symlink("up", ".."), forged::symlink("s", "../outside"),
                  hard_link("h", "d/f"), end()});
    Opening opening;
    opening.below = {"n1", "n2"};
    opening.route.launcher = {"ssh", "%h"};
    std::vector<std::string> inputs{
        char{TreeRecords} + tree,
        char{UpdateRecords} + bytes_of({folder(), file("old", 3), same("old"), folder("up"),
                                        file("outside", 1), chunk("x"), end(), end()}),
        char{OpeningContent} + std::string(opening.seal().stored.view())};
    for (const Codec codec : {Codec::Lz4, Codec::Zlib, Codec::Zstd}) {
        inputs.push_back(char{Stream} + join(frames({tree}, tree_offer(), codec), ""));
        inputs.push_back(static_cast<char>(Compressed + static_cast<char>(codec) - 1) +
                         std::string(Coder().compress({codec}, text).value().view()));
    }
    return inputs;
}

void run(std::string_view input) {
    if (input.empty() || input.size() > largest_input)
        return;
    const char layer = input[0];
    const std::string rest(input.substr(1));
    if (layer == Stream)
        Sandbox().receive(rest);
    else if (layer == TreeRecords || layer == UpdateRecords)
        Sandbox().receive(join(frames({rest}, tree_offer(layer == UpdateRecords)), ""));
    else if (layer == OpeningContent)
        Opening::open(Frame::plain(FrameType::Opening, Buffer(rest)));
    else if (layer >= Compressed && layer < Compressed + 3)
        require(Coder().expand(static_cast<Codec>(layer - Compressed + 1), rest, 200).size() == 200,
                "a block has its stated size");
}

} // namespace corral::fuzz
