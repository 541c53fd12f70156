#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string_view>

#include "lang/value.h"
#include "package/package.h"

// What a WebAssembly module offers to web/src/wasm.ts: commands that take and give JSON.
namespace wgk::web {

/// An Error that it throws becomes a WgkError of the same kind.
using Command = lang::Value (*)(const lang::Value& arguments);
using Commands = std::map<std::string_view, Command, std::less<>>;

/// Each module defines this.
[[nodiscard]] Commands module_commands();

/// Those that web/src/planner.ts calls.
[[nodiscard]] Commands planner_commands();

/// The package that a command's `package` names: a built-in's id, or a number from `open`.
[[nodiscard]] package::PackagePtr package_of(const lang::Value& arguments);

/// Makes files under kernels/, given as texts by path, part of the built-in packages.
void add_embedded_files(const lang::Object& files);

/// Lets JavaScript read or write `bytes` in place, through `Wasm.bytes`.
[[nodiscard]] lang::Value to_region(std::span<const std::byte> bytes);

}  // namespace wgk::web
