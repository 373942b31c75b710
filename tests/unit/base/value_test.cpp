#include "base/duration.h"
#include "base/fields.h"
#include "fixtures.h"

namespace corral {
namespace {

struct Sample {
    std::string name;
    std::optional<Usec> time;
    std::vector<uint8_t> small;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("time", self.time);
        visit("small", self.small);
    }
};

} // namespace

TEST(Value, CborKeepsEveryByte) {
    const Value value = to_value(Sample{std::string("a\0\xff", 3), 5us, {1, 2}});
    EXPECT_EQ(parse_cbor(to_cbor(value)), value);
}

TEST(Value, MessagePackKeepsEveryByteAndRefusesDeepNesting) {
    const Value value = to_value(Sample{std::string("a\0\xff", 3), 5us, {1, 2}});
    EXPECT_EQ(parse_msgpack(to_msgpack(value)), value);
    EXPECT_THAT(error_of([] { parse_msgpack(std::string(100000, '\x91')); }),
                HasSubstr("too deeply"));
}

TEST(Value, BriefJsonDropsNullMembersButNotElements) {
    EXPECT_EQ(to_json(parse_json(R"({"a": null, "b": [null, {"c": null}]})"), JsonStyle::Brief),
              R"({"b":[null,{}]})");
}

TEST(Value, JsonIsAsciiAndShowsNull) {
    EXPECT_EQ(to_json(to_value(Sample{"\x1b\xff", {}, {}})),
              R"({"name":"\u001b\ufffd","time":null,"small":[]})");
}

TEST(Value, RefusesDeepNesting) {
    EXPECT_THAT(error_of([] { parse_json(std::string(100000, '[')); }), HasSubstr("too deeply"));
}

TEST(Fields, StoredDataMayHaveUnknownFieldsButOptionsMayNot) {
    const Value newer = parse_json(R"({"name": "x", "later": 1})");
    EXPECT_EQ(from_value<Sample>(newer).name, "x");
    EXPECT_EQ(error_of([&] { from_options<Sample>(newer); }), "unknown option \"later\"");
}

TEST(Fields, AnErrorNamesItsField) {
    EXPECT_EQ(error_of([] { from_value<Sample>(parse_json(R"({"small": [256]})")); }),
              "small: 256 is out of range");
}

} // namespace corral
