// What needs no server. tests/cli/test_hub.py covers downloads.

#include <array>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "hub/hub_id.h"
#include "hub/metadata.h"
#include "hub/open_package.h"
#include "hub/settings.h"
#include "support/error_message.h"

namespace wgk::hub {
namespace {

using namespace std::chrono_literals;
using testing::error_message;
using ::testing::HasSubstr;
using Variables = std::map<std::string, std::string>;

/// Leaves only `variables` set, of those that the Hub's settings come from.
void set_environment(Variables variables) {
  for (const char* name : {"HOME",
                           "USERPROFILE",
                           "XDG_CACHE_HOME",
                           "KERNELS_CACHE",
                           "HF_HOME",
                           "HF_HUB_CACHE",
                           "HUGGINGFACE_HUB_CACHE",
                           "HF_ENDPOINT",
                           "HF_TOKEN",
                           "HF_TOKEN_PATH",
                           "HUGGING_FACE_HUB_TOKEN",
                           "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                           "HF_HUB_ETAG_TIMEOUT",
                           "HF_HUB_DOWNLOAD_TIMEOUT",
                           "REQUEST_METHOD",
                           "http_proxy",
                           "HTTP_PROXY",
                           "https_proxy",
                           "HTTPS_PROXY",
                           "all_proxy",
                           "ALL_PROXY"}) {
    variables.emplace(name, "");
  }
  variables["HF_HUB_OFFLINE"] = "1";
  for (const auto& [name, value] : variables) {
#ifdef _WIN32
    _putenv_s(name.c_str(), value.c_str());
#else
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
#endif
  }
}

Settings settings_with(Variables variables) {
  variables.emplace("HOME", "/no/home");
  set_environment(variables);
  return settings_from_environment();
}

TEST(HubId, TakesItsRevisionFromTheIdOrTheOptionOrElseV1) {
  EXPECT_EQ(parse_hub_id("a/b.C", "")->text(), "a/b.C@v1");
  EXPECT_EQ(parse_hub_id("a/b@refs/pr/3", "")->revision, "refs/pr/3");
  EXPECT_EQ(parse_hub_id("a/b", "main")->revision, "main");
  EXPECT_EQ(parse_hub_id("a/b@v2", "v2")->revision, "v2");
  EXPECT_THAT(error_message([] { return parse_hub_id("a/b@v2", "v3"); }), HasSubstr("only one"));
}

TEST(HubId, IsNeverAPathOrTwoRepositoriesInOneCacheFolder) {
  for (const char* text : {"", "a", "a/", "/b", "./b", "../b", "a/..", "a/b/c", "a--b/c", "a/b c",
                           "a/-b", "a/b.", "C:/b", "a@v1/b", "http://a/b"}) {
    EXPECT_FALSE(parse_hub_id(text, "")) << text;
  }
  for (const std::string revision : {"", "..", "a/../b", "/a", "a/", "a\\b", "a?b", "a%2Fb"}) {
    EXPECT_THAT(error_message([&] { return parse_hub_id("a/b@" + revision, ""); }),
                HasSubstr("is not a revision"))
        << revision;
  }
}

TEST(Metadata, ListsOnlyPlainFileNames) {
  const auto list = [](const std::string& name) {
    return listed_files(R"({"digest": {"algorithm": "sha256", "files": {"manifest.json": "", ")" +
                        name + R"(": ""}}})");
  };
  EXPECT_EQ(list("console-2_x.wgsl.jinja").size(), 2);
  for (const std::string name : {"", ".", "..", "../a", "/a", "a/b", "a\\\\b", "C:a", "a.", "NUL",
                                 "com1.txt", "a\\u0000b", "a?b", "a#b", "%2e%2e"}) {
    EXPECT_THAT(error_message([&] { return list(name); }), HasSubstr("not a plain file name"))
        << name;
  }
}

TEST(Metadata, NamesTheFieldThatIsWrong) {
  const Variables cases{
      {"[]", "metadata.json: digest.algorithm: expected \"sha256\""},
      {R"({"digest": {"algorithm": "md5"}})", "found \"md5\""},
      {R"({"digest": {"algorithm": "sha256"}})", "digest.files: expected an object"},
      {R"({"digest": {"algorithm": "sha256", "files": {"a": 1}}})", "digest.files: a: expected"},
      {R"({"digest": {"algorithm": "sha256", "files": {}}})", "manifest.json is not listed"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(error_message([&] { return listed_files(entry.first); }), HasSubstr(entry.second));
  }
}

TEST(Settings, FindsTheCacheByPrecedence) {
  Variables variables;
  EXPECT_EQ(settings_with(variables).cache, "/no/home/.cache/huggingface/hub");
  for (const auto& [name, value, cache] : std::vector<std::array<const char*, 3>>{
           {"XDG_CACHE_HOME", "/x", "/x/huggingface/hub"},
           {"HF_HOME", "~/hf", "/no/home/hf/hub"},
           {"HUGGINGFACE_HUB_CACHE", "$HOME/old", "/no/home/old"},
           {"HF_HUB_CACHE", "${HOME}2/$WGK_UNSET/$", "/no/home2/$WGK_UNSET/$"},
           {"KERNELS_CACHE", "/k", "/k"}}) {
    variables[name] = value;
    EXPECT_EQ(settings_with(variables).cache, cache) << name;
  }
  EXPECT_THAT(error_message([] { return settings_with({{"HOME", ""}}); }), HasSubstr("HF_HOME"));
}

TEST(Settings, FindsTheTokenByPrecedence) {
  Variables variables;
  EXPECT_EQ(settings_with(variables).token, "");
  for (const auto& [name, value, token] :
       std::vector<std::array<const char*, 3>>{{"HF_HOME", "tests/hub/home", "from-the-file"},
                                               {"HF_TOKEN_PATH", "tests/hub/home/missing", ""},
                                               {"HUGGING_FACE_HUB_TOKEN", "old", "old"},
                                               {"HF_TOKEN", " one\r\nline\n", "oneline"},
                                               {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "yes", ""}}) {
    variables[name] = value;
    EXPECT_EQ(settings_with(variables).token, token) << name;
  }
}

TEST(Settings, ReadsTheEndpointTimeOutsAndProxies) {
  EXPECT_EQ(settings_with({}).endpoint, "https://huggingface.co");
  EXPECT_EQ(settings_with({{"HF_ENDPOINT", "http://mirror/hf//"}}).endpoint, "http://mirror/hf");

  const Settings patient = settings_with({{"HF_HUB_DOWNLOAD_TIMEOUT", "90"}});
  EXPECT_EQ(patient.download_timeout, 90s);
  EXPECT_EQ(patient.lookup_timeout, 10s);
  EXPECT_THAT(error_message([] { return settings_with({{"HF_HUB_ETAG_TIMEOUT", "5s"}}); }),
              HasSubstr("HF_HUB_ETAG_TIMEOUT is \"5s\""));

  const Settings proxied = settings_with({{"HTTPS_PROXY", "secure"}, {"ALL_PROXY", "all"}});
  EXPECT_EQ(proxied.https_proxy, "secure");
  EXPECT_EQ(proxied.http_proxy, "all");
  EXPECT_EQ(settings_with({{"HTTP_PROXY", "visitor"}, {"REQUEST_METHOD", "GET"}}).http_proxy, "");
}

TEST(OpenPackage, SuggestsTheNearestBuiltIn) {
  EXPECT_THAT(error_message([] { return open_package("LogSoftmx"); }),
              HasSubstr("did you mean \"LogSoftmax\"?"));
}

TEST(OpenPackage, DoesNotIgnoreARevision) {
  EXPECT_THAT(error_message([] { return open_package("LogSoftmax", {.revision = "v2"}); }),
              HasSubstr("only a Hub id"));
}

TEST(OpenPackage, ABuiltInWithOtherTemplatesIsNoLongerBuiltIn) {
  EXPECT_TRUE(open_package("LogSoftmax")->is_builtin());
  EXPECT_FALSE(open_package("LogSoftmax", {.templates = "tests/hub"})->is_builtin());
}

// tests/hub/home/hub is a version 1 cache. Every later release must open it as it is.
TEST(OpenPackage, OpensAVersion1Cache) {
  set_environment({{"HF_HOME", "tests/hub/home"}});
  const auto open = [] { return open_package("someone/my.Copy", {.trust_remote_code = true}); };
#if WGK_HUB
  EXPECT_EQ(open()->id(), "my.Copy");
  EXPECT_FALSE(open()->is_builtin());
  EXPECT_FALSE(open()->read("unlisted.wgsl.jinja"));
  EXPECT_THAT(error_message([] { return open_package("someone/my.Copy@v1"); }),
              HasSubstr("trust_remote_code"));
#else
  EXPECT_THAT(error_message(open), HasSubstr("built without Hub support"));
#endif
}

}  // namespace
}  // namespace wgk::hub
