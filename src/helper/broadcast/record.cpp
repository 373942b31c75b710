#include "helper/broadcast/record.h"

#include "base/error.h"

#include <climits>

namespace corral::broadcast {
namespace {

[[noreturn]] void fail_malformed(const char* what) {
    fail_invalid("the stream is corrupt: {}", what);
}

/// Lists each record's fields once, for a Writer or a Reader.
template <class AnyRecord, class Visitor>
void visit_fields(AnyRecord& record, Visitor& visit) {
    using enum RecordType;
    const RecordType type = record.type;
    if (type == Folder || type == File || type == Symlink || type == HardLink)
        visit.text(record.name, NAME_MAX);
    if (type == Folder || type == File)
        visit.number(record.mode, 07777);
    if (type == Folder || type == File || type == Symlink) {
        visit.number(record.modified.tv_sec, UINT64_MAX);
        visit.number(record.modified.tv_nsec, 999'999'999);
    }
    if (type == Data || type == Same) {
        visit.number(record.offset, INT64_MAX);
        visit.number(record.size, largest_chunk);
    }
    if (type == Totals || type == File)
        visit.number(record.size, INT64_MAX);
    if (type == Same)
        visit.number(record.digest, UINT64_MAX);
    if (type == Symlink || type == HardLink)
        visit.text(record.bytes, type == Symlink ? PATH_MAX : (deepest_folder + 1) * 256);
}

struct Writer {
    template <class Integer>
    void number(Integer source, uint64_t) {
        char bytes[10];
        size_t size = 0;
        auto value = static_cast<uint64_t>(source);
        for (; value >= 0x80; value >>= 7U)
            bytes[size++] = static_cast<char>(value | 0x80U);
        bytes[size++] = static_cast<char>(value);
        block.append({bytes, size});
    }

    void text(std::string_view bytes, size_t longest) {
        if (bytes.size() > longest)
            fail(ErrorKind::LimitExceeded, "the name \"{}\" is longer than {} bytes", bytes,
                 longest);
        number(bytes.size(), longest);
        block.append(bytes);
    }

    Buffer& block;
};

struct Reader {
    std::string_view take(size_t size) {
        if (size > block.size())
            fail_malformed("a record runs past its block");
        const std::string_view bytes = block.substr(0, size);
        block.remove_prefix(size);
        return bytes;
    }

    template <class Integer>
    void number(Integer& target, uint64_t most) {
        uint64_t value = 0;
        for (unsigned shift = 0, byte = 0x80; (byte & 0x80U) != 0; shift += 7) {
            byte = static_cast<uint8_t>(take(1)[0]);
            if (shift == 63 && byte > 1)
                fail_malformed("a number is too long");
            value |= uint64_t{byte & 0x7FU} << shift;
        }
        if (value > most)
            fail_malformed("a number is out of range");
        target = static_cast<Integer>(value);
    }

    void text(std::string_view& target, size_t longest) {
        size_t size = 0;
        number(size, longest);
        target = take(size);
        if (target.find('\0') != std::string_view::npos)
            fail_malformed("a name holds a NUL");
    }

    std::string_view& block;
};

} // namespace

void write_record(Buffer& block, const Record& record) {
    Writer writer{block};
    writer.number(record.type, 0);
    visit_fields(record, writer);
}

Record read_record(std::string_view& block) {
    Reader reader{block};
    Record record;
    reader.number(record.type, static_cast<uint64_t>(RecordType::HardLink));
    if (record.type < RecordType::Totals)
        fail_malformed("a record has no type");
    visit_fields(record, reader);
    if (record.type == RecordType::Data)
        record.bytes = reader.take(record.size);
    if (!record.name.empty() && !is_entry_name(record.name))
        fail_malformed("a name would lead out of its folder");
    return record;
}

bool is_entry_name(std::string_view name) {
    return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos;
}

} // namespace corral::broadcast
