#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

/// The Conv that makes `tensor` for one reader, from weights that never change.
const Node* conv_with_fixed_weights(const Editor& editor, const Name& tensor) {
  const Node* conv = editor.producer(tensor, "Conv");
  if (!conv || !editor.is_read_once(tensor)) return nullptr;
  const Facts& weights = editor.facts(input(*conv, 1));
  const Name& bias = input(*conv, 2);
  const bool is_fixed = weights.origin == Origin::constants &&
                        (bias.empty() || editor.facts(bias).origin == Origin::constants);
  return is_fixed && weights.is_float() && weights.rank() >= 3U ? conv : nullptr;
}

/// channel * scale + shift
struct ChannelMap {
  std::vector<double> scales;
  std::vector<double> shifts;
};

std::optional<ChannelMap> map_of_batch_norm(const Editor& editor, const Node& node) {
  if (integer_attribute(node, "training_mode", 0) != 0 ||
      integer_attribute(node, "spatial", 1) != 1) {
    return std::nullopt;
  }
  std::vector<std::vector<double>> lists;  // Scale, shift, mean and variance.
  for (const std::size_t position : {1, 2, 3, 4}) {
    const HostTensor* list = editor.constant(input(node, position));
    if (!list ||
        editor.facts(input(node, position)).shape != Sizes{editor.facts(input(node, 0)).size(1)}) {
      return std::nullopt;
    }
    lists.push_back(to_numbers(*list));
  }
  const double epsilon = number_attribute(node, "epsilon", 1e-5);
  ChannelMap map{lists[0], lists[1]};
  for (std::size_t channel = 0; channel < map.scales.size(); ++channel) {
    map.scales[channel] /= std::sqrt(lists[3][channel] + epsilon);
    map.shifts[channel] -= lists[2][channel] * map.scales[channel];
  }
  return map;
}

/// The arithmetic on the weights is left as nodes, which run once.
bool replace_with_mapped_conv(Editor& editor, const Node& node, Node conv, const ChannelMap& map) {
  const Facts& weights = editor.facts(input(conv, 1));
  // Larger scales could take a weight out of the dtype's range.
  const double limit = weights.dtype == DType::float16 ? 0x1p8 : 0x1p40;
  const auto is_moderate = [&](double scale) { return std::abs(scale) < limit; };
  if (!std::ranges::all_of(map.scales, is_moderate)) return false;

  Shape shape{std::ssize(map.scales)};
  const auto constant = [&](const std::vector<double>& values) {
    return editor.add_constant(make_tensor(DType::float32, shape, values));
  };
  const auto scaled = [&](const Name& tensor) {
    return editor.add("Mul", {editor.add(make_cast(tensor, DType::float32)), constant(map.scales)});
  };
  Name bias = constant(map.shifts);
  if (!input(conv, 2).empty()) bias = editor.add("Add", {scaled(input(conv, 2)), bias});
  shape.resize(*weights.rank(), 1);
  conv.inputs = {input(conv, 0), editor.add(make_cast(scaled(input(conv, 1)), *weights.dtype)),
                 editor.add(make_cast(bias, *weights.dtype))};
  editor.replace(node, std::move(conv));
  return true;
}

}  // namespace

bool absorb_conv_scales(Editor& editor, const Node& node) {
  if (is(node, "BatchNormalization") && has_one_output(node)) {
    const Node* conv = conv_with_fixed_weights(editor, input(node, 0));
    const auto map = conv ? map_of_batch_norm(editor, node) : std::nullopt;
    return map && replace_with_mapped_conv(editor, node, *conv, *map);
  }
  for (const auto& [convolved, factors] : either_way(&node, "Mul")) {
    const Node* conv = conv_with_fixed_weights(editor, convolved);
    if (!conv || !editor.constant(factors)) continue;
    if (!is_one_per_index(editor.facts(factors), editor.facts(convolved), 1)) continue;
    ChannelMap map{to_numbers(*editor.constant(factors)), {}};
    map.shifts.resize(map.scales.size());
    return replace_with_mapped_conv(editor, node, *conv, map);
  }
  return false;
}

bool absorb_conv_padding(Editor& editor, const Node& node) {
  const Node* pad = is(node, "Conv") ? editor.producer(input(node, 0), "Pad") : nullptr;
  if (!pad || text_attribute(*pad, "mode", "constant") != "constant" || !input(*pad, 3).empty() ||
      number_attribute(*pad, "value", 0) != 0 ||
      (!input(*pad, 2).empty() && uniform_value(editor, input(*pad, 2)) != 0)) {
    return false;
  }
  const std::string padding = text_attribute(node, "auto_pad", "NOTSET");
  const auto added = integers_operand(editor, *pad, 1, "pads");
  const std::size_t rank = editor.facts(input(node, 1)).rank().value_or(0);
  if (!added || rank < 3 || added->size() != 2 * rank ||
      (padding != "NOTSET" && padding != "VALID")) {
    return false;
  }
  Integers pads = integers_attribute(node, "pads").value_or(Integers(2 * (rank - 2)));
  if (pads.size() != 2 * (rank - 2)) return false;
  constexpr std::int64_t max_padding = 1 << 16;
  for (std::size_t entry = 0, place = 0; entry < added->size(); ++entry) {
    const std::int64_t amount = (*added)[entry];
    const bool is_spatial = entry % rank >= 2;
    if (amount < 0 || amount > (is_spatial ? max_padding : 0)) return false;
    if (!is_spatial) continue;
    if (pads[place] < 0 || pads[place] > (padding == "VALID" ? 0 : max_padding)) return false;
    pads[place++] += amount;
  }
  Node conv = with_input(node, 0, input(*pad, 0));
  conv.attributes.erase("auto_pad");
  conv.attributes["pads"] = integers(pads);
  editor.replace(node, std::move(conv));
  return true;
}

}  // namespace wgk::model::passes
