#include "package/package.h"

#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/files.h"
#include "lang/json.h"
#include "package/embedded.h"
#include "package/manifest.h"
#include "package/rules.h"
#include "support/builtin_sample.h"
#include "support/error_message.h"
#include "support/temporary_folder.h"
#include "support/test_package.h"

namespace wgk::package {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using testing::error_message;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::test_package;

void write(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  write_file_atomically(path, text);
}

std::string plain_manifest() {
  return lang::to_json(test_package()->manifest_json(), 2);
}

std::string with_pass(const std::string& pass) {
  return R"({"variants": [{"passes": [)" + pass + "]}]}";
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Manifest, ErrorsNameTheFileAndTheJsonPath) {
  const std::string pass = R"({"shader": "a.jinja", "dispatch": {"x": 1}})";
  const auto with_bindings = [](const std::string& list) {
    return with_pass(R"({"shader": "a", "dispatch": {"x": 1}, "bindings": )" + list + "}");
  };
  const std::vector<std::pair<std::string, std::string>> table{
      {R"({"name": 3})", "name: expected a string, found 3"},
      {R"({"inputs": []})", "inputs: expected an object"},
      {R"({"inputs": {"x": {}}})", "inputs.x.dtype: this key is required"},
      {R"({"inputs": {"x": {"dtype": "U"}}})", "inputs.x.dtype: \"U\" is neither a dtype nor"},
      {R"({"typeConstraints": {"T": ["float64"]}})", "typeConstraints.T[0]: unknown dtype"},
      {R"({"attributeConstraints": {"a": {}}})", "attributeConstraints.a: there is no such"},
      {R"({"args": {"n": {"kind": "u8"}}})", "args.n.kind: found \"u8\", expected one of u32,"},
      {R"({"tunables": {"N": {"default": []}}})", "tunables.N.default: expected a number"},
      {R"({"when": ["true", "1 +"]})", "when[1]: "},
      {R"({"derive": {"shapes": 1}})", "derive.shapes: a derived value cannot have the name"},
      {R"({"derive": {"T": 1}})", "derive.T: a derived value cannot have the name"},
      {R"({"variants": []})", "variants: there must be at least one variant"},
      {R"({"variants": [{"axes": {}, "variants": []}]})", "variants[0]: variant families are not"},
      {R"({"variants": [{"passes": []}]})", "variants[0].passes: there must be at least one"},
      {R"({"variants": [{"supersededBy": ["x"], "passes": [)" + pass + "]}]}",
       "variants[0].supersededBy: unknown variant \"x\""},
      {R"({"variants": [{"passes": [)" + pass + R"(]}, {"id": "variant_0", "passes": [)" + pass +
           "]}]}",
       "variants[1]: two variants have the id \"variant_0\""},
      {with_pass(R"({"shader": "a"})"), "variants[0].passes[0].dispatch: this key is required"},
      {with_pass(R"({"shader": "../a", "dispatch": {"x": 1}})"),
       "variants[0].passes[0].shader: \"../a\" is not a file name inside the package"},
      {with_bindings(R"(["z"])"), "variants[0].passes[0].bindings[0]: \"z\" is no port"},
      {with_bindings(R"(["x", "x"])"), "variants[0].passes[0].bindings[1]: the pass has two"},
      {with_bindings(R"([{"arg": "x", "length": 0}])"),
       "variants[0].passes[0].bindings[0].length: found 0"},
      {R"({"bindings": {"p": {"buffer": "uniform"}}})", "bindings.p: a uniform binding needs"},
      {R"({"when": [)" + repeated("true,", 4096) + "true]}", "when: there are 4097 entries"},
      {R"({"derive": {"a": [)" + repeated("0,", 200'000) + "0]}}", "the file has more than the"},
      {R"({"description": ")" + std::string(4 << 20, 'a') + "\"}", "the file is larger than"},
  };
  for (const auto& [changes, expected] : table) {
    EXPECT_THAT(error_message([&] { return test_package(changes); }),
                HasSubstr("my.Op/manifest.json: " + expected));
  }
}

TEST(Manifest, AnUnknownKeyIsAWarningAndACommentIsNot) {
  const auto package = test_package(
      R"({"$comment": "a", "inputs": {"$comment": "b", "x": {"dtype": "T", "optinal": true}}})");
  EXPECT_THAT(package->warnings(), ElementsAre("my.Op/manifest.json: inputs.x: unknown key "
                                               "\"optinal\"\n  did you mean \"optional\"?"));
  EXPECT_THAT(names_of(package->manifest().inputs), ElementsAre("x"));
}

TEST(Manifest, VariantsAreSortedByPriorityAndOtherwiseKeepTheirOrder) {
  const std::string passes = R"("passes": [{"shader": "a", "dispatch": {"x": 1}}])";
  const auto package = test_package(R"({"variants": [{)" + passes + R"(}, {"priority": 2, )" +
                                    passes + "}, {" + passes + "}]}");
  EXPECT_THAT(variant_ids(package->manifest()), ElementsAre("variant_1", "variant_0", "variant_2"));
}

TEST(Package, NewerFormatsAreRefusedByName) {
  const auto opening = [](const std::string& file, const std::string& text) {
    return error_message([&] { return test_package("{}", {{file, text}}); });
  };
  EXPECT_THAT(opening("metadata.json", R"({"webgpu": {"manifestSpec": "3.0"}})"),
              HasSubstr("metadata.json: webgpu.manifestSpec: found \"3.0\""));
  EXPECT_THAT(opening("metadata.json", R"({"webgpu": {"manifestSpec": "2.9"}})"),
              HasSubstr("nothing was thrown"));
  EXPECT_THAT(opening("wgk.json", R"({"version": 2})"), HasSubstr("wgk.json: version: found 2"));
}

TEST(Rules, VersionOneOpens) {
  const auto package = test_package("{}", {{"wgk.json", R"({
    "version": 1,
    "checks": [{"require": "ranks.x > 0", "message": "{{ origins.x }} is a scalar"}],
    "readInputs": ["x"],
    "shapes": {"y": {"rank": "ranks.x", "size": "values.x[axis]"}},
    "split": {"ports": ["x", "y"], "independent": "axis == 0"},
    "skipBoundsChecks": true})"}});
  const Rules& rules = package->rules();
  EXPECT_THAT(package->warnings(), IsEmpty());
  EXPECT_EQ(rules.checks.at(0).require.text(), "ranks.x > 0");
  EXPECT_THAT(rules.read_inputs, ElementsAre("x"));
  EXPECT_EQ(rules.shapes.at(0).size.text(), "values.x[axis]");
  EXPECT_THAT(rules.split->ports, ElementsAre("x", "y"));
  EXPECT_TRUE(rules.skip_bounds_checks);
}

TEST(Rules, MustAgreeWithTheManifest) {
  for (const auto& [rule, expected] : std::vector<std::pair<std::string, std::string>>{
           {R"("readInputs": ["y"])", "readInputs: the manifest has no input \"y\""},
           {R"("shapes": {"x": {}})", "shapes.x: the manifest has no output \"x\""},
           {R"("shapes": {"y": {"rank": 1, "size": 1, "narrow": {"axis": 0, "counter": "n"}}})",
            "has no uint32 intermediate \"n\""},
           {R"("split": {"ports": ["y"], "independent": true, "axes": {"x": "0"}})",
            "ports must list this input"},
           {R"("split": {"ports": ["x"], "independent": true})", "output \"y\" must be listed"}}) {
    const Files files{{"wgk.json", R"({"version": 1, )" + rule + "}"}};
    EXPECT_THAT(error_message([&] { return test_package("{}", files); }), HasSubstr(expected));
  }
}

TEST(Include, MergesWhereItStands) {
  const auto package = test_package(
      R"({"derive": {"a": 1, "b": 1}, "when": ["first"], "$include": ["p.json", "q.json"]})",
      {{"p.json", R"({"derive": {"c": 2, "b": 2}, "when": ["second"], "name": "P"})"},
       {"q.json", R"({"$include": "r.json"})"},
       {"r.json", R"({"name": "R"})"}});
  const lang::Value& json = package->manifest_json();
  EXPECT_EQ(lang::to_json(json["derive"]),
            lang::to_json(lang::parse_json(R"({"a":1,"b":2,"c":2})")));
  EXPECT_EQ(json["when"].as_list().at(1).as_string(), "second");
  EXPECT_EQ(package->id(), "my.R");
  EXPECT_TRUE(json["$include"].is_undefined());
}

TEST(Include, RefusesCyclesMissingFilesAndExplosions) {
  const auto including = [](const Files& files) {
    return error_message([&] { return test_package(R"({"$include": "p.json"})", files); });
  };
  EXPECT_THAT(including({}), HasSubstr("$include: the package has no file \"p.json\""));
  EXPECT_THAT(including({{"p.json", R"({"$include": "p.json"})"}}), HasSubstr("includes itself"));
  EXPECT_THAT(including({{"p.json", "{\"$include\": [" + repeated("\"q.json\",", 99) + "0]}"},
                         {"q.json", "{}"}}),
              HasSubstr("limit of 64 includes"));
}

TEST(Package, NoFileNameLeavesIt) {
  for (const char* name : {"", "/etc/hosts", "../a", "a/../../b", "a\\b", "C:a", "./a", "a//b",
                           "a/", ".. /a", "common/../a", "a\nb"}) {
    EXPECT_THAT(error_message([&] { return test_package()->read(name); }),
                HasSubstr("is not a file name inside the package"))
        << name;
  }
}

TEST(Package, ALinkMayNotLeadOutOfTheFolder) {
  const testing::TemporaryFolder folder;
  const fs::path& root = folder.path();
  write(root / "op/manifest.json", plain_manifest());
  write(root / "op/real.txt", "inside");
  write(root / "op-other/secret.txt", "outside");
  fs::create_symlink("real.txt", root / "op/near.txt");
  fs::create_symlink("../op-other/secret.txt", root / "op/far.txt");
  fs::create_directory_symlink("../op-other", root / "op/folder");

  const auto package = open_path(root / "op");
  EXPECT_EQ(package->read("near.txt"), "inside");
  for (const char* name : {"far.txt", "folder/secret.txt"}) {
    EXPECT_THAT(error_message([&] { return package->read(name); }), HasSubstr("leads out of"));
  }
}

TEST(Package, TheCommonFolderMustOptIn) {
  const testing::TemporaryFolder folder;
  const fs::path& root = folder.path();
  write(root / "op/manifest.json", plain_manifest());
  write(root / "op/common/own.txt", "own");
  write(root / "common/own.txt", "shared");
  write(root / "common/part.txt", "shared");
  EXPECT_EQ(open_path(root / "op")->read("common/part.txt"), std::nullopt);

  write(root / "common/.wgk-common", "");
  const auto package = open_path(root / "op");
  EXPECT_EQ(package->read("common/part.txt"), "shared");
  EXPECT_EQ(package->read("common/own.txt"), "own");
  EXPECT_THAT(package->source()->list(), ElementsAre("common/own.txt", "manifest.json"));
}

TEST(Package, OpensThePublishedLayoutAndABareManifestWithTemplates) {
  const testing::TemporaryFolder folder;
  const fs::path& root = folder.path();
  write(root / "op/build/webgpu/manifest.json", plain_manifest());
  write(root / "op/build/webgpu/a.jinja", "own");
  write(root / "Op.manifest.json", plain_manifest());
  write(root / "templates/a.jinja", "other");

  EXPECT_EQ(open_path(root / "op")->shader_text("a.jinja"), "own");
  EXPECT_EQ(open_path(root / "op", root / "templates")->shader_text("a.jinja"), "other");
  EXPECT_EQ(open_path(root / "Op.manifest.json", root / "templates")->shader_text("a.jinja"),
            "other");
  EXPECT_THAT(error_message([&] { return open_path(root / "templates"); }),
              HasSubstr("templates/manifest.json: no such file"));
}

TEST(Package, TheDigestFollowsTheContentButNotItsLineEnds) {
  const auto digest = [](const Files& files) { return test_package("{}", files)->digest(); };
  const std::string include = "a\n{% include \"b\" %}";
  const std::string plain = digest({{"a.jinja", include}, {"b", "1"}});

  EXPECT_EQ(plain, digest({{"manifest.json", "\xEF\xBB\xBF" + plain_manifest() + "\r\n"},
                           {"a.jinja",
                            "\xEF\xBB\xBF"
                            "a\r\n{% include \"b\" %}"},
                           {"b", "1"}}));
  EXPECT_NE(plain, digest({{"a.jinja", include}, {"b", "2"}}));
  EXPECT_NE(plain, digest({{"a.jinja", include}, {"b", "1"}, {"wgk.json", R"({"version": 1})"}}));
}

TEST(Builtins, AreSortedForBinarySearch) {
  EXPECT_TRUE(std::ranges::is_sorted(embedded_chunks(), {}, &EmbeddedChunk::path));
}

TEST(Builtins, AreTheFoldersUnderKernels) {
  std::vector<std::string> folders;
  for (const auto& entry : fs::directory_iterator("kernels")) {
    if (fs::exists(entry.path() / "manifest.json")) folders.push_back(entry.path().filename());
  }
  ASSERT_THAT(builtin_ids(), ::testing::UnorderedElementsAreArray(folders));

  for (const std::string& id : wgk::testing::builtins_to_test()) {
    const auto builtin = find_builtin(id);
    const auto on_disk = open_path("kernels/" + id);
    EXPECT_EQ(builtin->id(), id);
    EXPECT_NE(find_builtin(id.substr(id.rfind('.') + 1)), nullptr) << id;
    EXPECT_TRUE(builtin->is_builtin());
    EXPECT_FALSE(on_disk->is_builtin());
    EXPECT_EQ(builtin->digest(), on_disk->digest());
    EXPECT_EQ(builtin->source()->list(), on_disk->source()->list());
    EXPECT_EQ(builtin->read("test.json"), on_disk->read("test.json"));
  }
  EXPECT_EQ(find_builtin("common"), nullptr);
  ASSERT_NE(find_builtin("Pad"), nullptr);
  EXPECT_EQ(find_builtin("Pad"), find_builtin("ai.onnx.Pad"));
}

}  // namespace
}  // namespace wgk::package
