#include "helper/broadcast/libraries.h"

#include "base/error.h"
#include "base/text.h"
#include "helper/broadcast/process.h"

#include <algorithm>

namespace corral::broadcast {

Libraries libraries_of(const std::string& program, const std::vector<std::string>& excluded) {
    std::string listing;
    try {
        listing = output_of({"ldd", program.starts_with('/') ? program : "./" + program});
    } catch (const Error& error) {
        if (!std::string_view(error.what()).ends_with("not a dynamic executable"))
            throw;
    }
    Libraries libraries;
    for (const std::string& line : split(listing, '\n')) {
        // "libm.so.6 => /lib/libm.so.6 (0x7f…)". The loader and the vDSO have no arrow.
        const size_t arrow = line.find(" => ");
        if (arrow == std::string::npos)
            continue;
        const std::string name(trim(line.substr(0, arrow)));
        const std::string path = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
        if (path == "not found")
            fail(ErrorKind::NotFound, "{} needs {}, which is not found (load its module first)",
                 program, name);
        const auto holds = [&](const std::string& folder) {
            return path.starts_with(folder.ends_with('/') ? folder : folder + "/");
        };
        if (name.find('/') == std::string::npos &&
            std::none_of(excluded.begin(), excluded.end(), holds))
            libraries[name] = path;
    }
    return libraries;
}

} // namespace corral::broadcast
