// Builds the staged copy from records, which nobody vouches for.
//
// Every entry is made anew, by one name in a folder that this made and holds open, and no symbolic
// link is ever followed. So nothing outside the stage can be written.
#pragma once

#include "helper/broadcast/old_copy.h"

namespace corral::broadcast {

class Unpacker {
public:
    Unpacker(const Stage& stage, const Offer& offer, Pulse pulse);

    void apply(const Record& record);
    /// Throws unless the records were one whole file or tree.
    void finish();

    const Progress& progress() const { return progress_; }

private:
    /// Where an entry goes, and what it is to be like.
    struct Place {
        int folder;
        std::string name;
        std::string path; ///< As the user will know it.
        mode_t mode;
        std::optional<timespec> modified;
    };
    struct Folder {
        Place place;
        Fd made;
        Fd old;
    };
    struct File {
        Place place;
        uint64_t size;
        std::optional<OldFile> old = {};
        Fd made = {}; ///< Empty for as long as the old file can stand for the new one.
        uint64_t end = 0;
    };

    Place place_of(const Record& record);
    void begin_folder(const Record& record);
    void end_folder();
    void begin_file(const Record& record);
    void add_chunk(const Record& record);
    void create_file();
    void write(uint64_t offset, std::string_view bytes);
    void end_file();
    void add_symlink(const Record& record);
    void add_hard_link(const Record& record);
    static void apply_attributes(int fd, const Place& place);

    const Stage& stage_;
    const Offer& offer_;
    Pulse pulse_;
    std::vector<Folder> folders_;
    std::optional<File> file_;
    Progress progress_;
};

} // namespace corral::broadcast
