// Reads one section of corral.conf and its drop-ins.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace corral {

/// What to do with each key's value; an empty value asks for the default. A setter that throws
/// has the file, line and key put before its message.
using Setters = std::map<std::string, std::function<void(const std::string&)>>;

/// The setters of a section like [User alice], given "User" and "alice".
using NamedSetters = std::function<Setters(const std::string& kind, const std::string& name)>;

/// Reads `directory`/corral.conf, then corral.conf.d/*.conf by name; none need exist. Throws on
/// the first mistake. The keys of corral's other sections are left to the daemons that own them.
void read_config(const std::string& directory, const std::string& section, const Setters& setters,
                 const NamedSetters& named = {});

} // namespace corral
