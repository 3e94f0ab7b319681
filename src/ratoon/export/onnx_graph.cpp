#include "ratoon/export/onnx_graph.h"

#include <protozero/pbf_writer.hpp>

namespace ratoon {
namespace {

using Writer = protozero::pbf_writer;

void write_attribute(Writer& node, const OnnxGraph::Attribute& attribute) {
  constexpr uint32_t kAttribute = 5, kName = 1, kInt = 3, kText = 4, kType = 20;
  constexpr int kTypeCodes[] = {2, 3};
  const auto& [name, value] = attribute;
  Writer writer(node, kAttribute);
  writer.add_string(kName, name);
  writer.add_enum(kType, kTypeCodes[value.index()]);
  if (const auto* number = std::get_if<0>(&value)) writer.add_int64(kInt, *number);
  if (const auto* text = std::get_if<1>(&value)) writer.add_bytes(kText, *text);
}

}  // namespace

void OnnxGraph::declare(uint32_t field, const Name& name, OnnxType type, const Integers& extents) {
  constexpr uint32_t kName = 1, kType = 2, kTensorType = 1, kElement = 1, kShape = 2, kDim = 1,
                     kValue = 1, kParam = 2;
  Writer graph(graph_), info(graph, field);
  info.add_string(kName, name);
  Writer any_type(info, kType), tensor(any_type, kTensorType);
  tensor.add_enum(kElement, static_cast<int>(type));
  Writer shape(tensor, kShape);
  Writer(shape, kDim).add_string(kParam, "examples");
  for (const int64_t extent : extents) Writer(shape, kDim).add_int64(kValue, extent);
}

OnnxGraph::Name OnnxGraph::input(const Name& name, OnnxType type, const Integers& extents) {
  constexpr uint32_t kInput = 11;
  declare(kInput, name, type, extents);
  return name;
}

void OnnxGraph::output(const Name& name, const Name& value, OnnxType type,
                       const Integers& extents) {
  constexpr uint32_t kOutput = 12;
  add_node("Identity", {value}, name, {});
  declare(kOutput, name, type, extents);
}

OnnxGraph::Name OnnxGraph::constant(OnnxType type, std::string_view bytes,
                                    const Integers& extents) {
  constexpr uint32_t kInitializer = 5, kDims = 1, kType = 2, kName = 8, kRawData = 9;
  Name name = "constant_" + std::to_string(names_++);
  Writer graph(graph_), tensor(graph, kInitializer);
  for (const int64_t extent : extents) tensor.add_int64(kDims, extent);
  tensor.add_enum(kType, static_cast<int>(type));
  tensor.add_string(kName, name);
  tensor.add_bytes(kRawData, bytes.data(), bytes.size());
  return name;
}

void OnnxGraph::add_node(const std::string& op, const std::vector<Name>& inputs, const Name& result,
                         const std::vector<Attribute>& attributes) {
  constexpr uint32_t kNode = 1, kInput = 1, kOutput = 2, kOp = 4;
  Writer graph(graph_), node(graph, kNode);
  for (const Name& name : inputs) node.add_string(kInput, name);
  node.add_string(kOutput, result);
  node.add_string(kOp, op);
  if (op == "RegexFullMatch") has_patterns_ = true;
  for (const Attribute& attribute : attributes) write_attribute(node, attribute);
}

OnnxGraph::Name OnnxGraph::node(const std::string& op, const std::vector<Name>& inputs,
                                const std::vector<Attribute>& attributes) {
  Name result = op + '_' + std::to_string(names_++);
  add_node(op, inputs, result, attributes);
  return result;
}

std::string OnnxGraph::file(
    const std::vector<std::pair<std::string, std::string>>& metadata) const {
  constexpr uint32_t kIrVersion = 1, kProducer = 2, kGraph = 7, kOpset = 8, kMetadata = 14,
                     kGraphName = 2, kOpsetVersion = 2;
  std::string graph = graph_, bytes;
  Writer(graph).add_string(kGraphName, "ratoon");
  Writer model(bytes);
  // The oldest versions that have the operators, so that old runtimes load what they can.
  model.add_int64(kIrVersion, has_patterns_ ? 9 : 7);
  model.add_string(kProducer, "Ratoon");
  model.add_message(kGraph, graph);
  Writer(model, kOpset).add_int64(kOpsetVersion, has_patterns_ ? 20 : 13);
  for (const auto& [key, value] : metadata) {
    Writer entry(model, kMetadata);
    entry.add_string(1, key);
    entry.add_string(2, value);
  }
  return bytes;
}

}  // namespace ratoon
