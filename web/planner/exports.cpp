// The functions that a module exports. web/src/wasm.ts is the other side.
#include <array>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "core/fail.h"
#include "lang/json.h"
#include "planner/commands.h"

namespace wgk::web {
namespace {

/// A request, and then its reply.
std::string& message() {
  static std::string text;
  return text;
}

std::string failure(Error::Kind kind, const char* cause) {
  constexpr std::array names{"invalid_input", "shader", "out_of_memory", "device", "network"};
  return lang::to_json(
      lang::Object{{"kind", names.at(static_cast<std::size_t>(kind))}, {"message", cause}});
}

/// A request is a command's name, a space, and its arguments.
std::string answer(std::string_view request) {
  try {
    static const Commands commands = module_commands();
    const std::string_view name = request.substr(0, request.find(' '));
    const auto command = commands.find(name);
    if (command == commands.end()) fail("this module has no command \"{}\"", name);
    const lang::Value arguments = lang::parse_json(request.substr(name.size()));
    return lang::to_json(lang::Object{{"result", command->second(arguments)}});
  } catch (const Error& error) {
    return failure(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(Error::Kind::out_of_memory, "out of WebAssembly memory");
  } catch (const std::exception& error) {
    return failure(Error::Kind::invalid_input, error.what());
  }
}

}  // namespace

lang::Value to_region(std::span<const std::byte> bytes) {
  return lang::Object{{"address", reinterpret_cast<std::uintptr_t>(bytes.data())},
                      {"size", bytes.size()}};
}

/// Gives the address of the message, which has this size from then on.
extern "C" char* wgk_message(std::size_t size_bytes) {
  message().resize(size_bytes);
  return message().data();
}

/// Replaces the request with its reply, and gives the size of that.
extern "C" std::size_t wgk_answer() {
  message() = answer(message());
  return message().size();
}

}  // namespace wgk::web
