#include "supervisor/config/declaration.hpp"

#include <fmt/core.h>

#include "ipc/wire.hpp"
#include "supervisor/config/fields.hpp"
#include "supervisor/config/fill.hpp"
#include "supervisor/config/types.hpp"

namespace bulkhead::config {
namespace {

using ipc::Type;

constexpr std::array<std::string_view, 7> kDeclarationKeys{"type", "shape", "file", "values", "pad", "fill", "memory"};
constexpr std::array<std::string_view, 2> kMemories{"device", "mapped"};

void refuse_managed(const Node& memory, std::string_view text) {
  if (text != "managed") return;
  fail(memory.where,
       "'memory: managed' is not supported, because on some systems the host cannot touch it while any kernel runs; "
       "use 'memory: mapped'");
}

void check_declaration(const Node& declaration) {
  declaration.expect_keys(kDeclarationKeys, "a buffer's declaration");
  const Node* contents = nullptr;
  for (const std::string_view key : {"file", "values", "fill"}) {
    const Node* value = declaration.get(key);
    if (value != nullptr && contents != nullptr) fail(value->where, "give only one of 'file', 'values' and 'fill'");
    if (value != nullptr) contents = value;
  }
  const Node* pad = declaration.get("pad");
  if (pad != nullptr && contents == declaration.get("fill")) fail(pad->where, "'pad' needs 'file' or 'values'");
  if (const Node* memory = declaration.get("memory")) refuse_managed(*memory, memory->text);
}

support::Digest key_of(const BufferValue& value, const PlanContext* context) {
  std::string bytes;
  ipc::Encoder encoder(bytes);
  encoder.put(value.type);
  encoder.put(value.count);
  encoder.put(value.fill);
  encoder.put(value.file);
  encoder.put(value.bytes);
  if (context != nullptr && !value.file.empty()) encoder.put(context->serial());
  return support::digest_of(bytes);
}

class DeclarationReader {
 public:
  DeclarationReader(Scope& scope, Inputs& inputs, const Node& node, std::string_view name, const Buffer* like)
      : scope_(scope), inputs_(inputs), node_(node), name_(name), like_(like) {}

  Buffer read() && {
    read_type_and_shape();
    std::optional<BufferValue> value = read_contents();
    Buffer buffer{type(), shape()};
    buffer.count = located(shape_location(), [&] { return element_count(buffer.shape, buffer.type); });
    buffer.mapped = is_mapped();
    if (value) {
      value->type = buffer.type;
      value->count = buffer.count;
      if (value->fill.kind == ipc::Fill::Kind::data) fit_data(*value);
      value->key = key_of(*value, inputs_.context());
      buffer.source = std::make_shared<const BufferValue>(std::move(*value));
    }
    return buffer;
  }

 private:
  void read_type_and_shape() {
    if (const Node* node = node_.get("type")) {
      const std::string text = scope_.text(*node);
      if (!find_type(text) && scope_.find(text)) {
        fail(node->where, "unknown type " + quote(text) + "; for the variable, write $" + text);
      }
      type_ = require_type(text, node->where);
    }
    if (const Node* node = node_.get("shape")) shape_ = read_wholes(scope_, *node, "'shape'", {0, kMostBytes});
  }

  [[nodiscard]] Type type() const {
    if (!type_ && like_ == nullptr) fail(node_.where, fmt::format("buffer {} needs a 'type'", quote(name_)));
    return type_ ? *type_ : like_->type;
  }

  [[nodiscard]] const Shape& shape() const {
    if (shape_) return *shape_;
    if (like_ != nullptr) return like_->shape;
    if (!data_shape_) fail(node_.where, fmt::format("buffer {} needs a 'shape'", quote(name_)));
    return *data_shape_;
  }

  [[nodiscard]] Location shape_location() const { return shape_ ? node_.get("shape")->where : node_.where; }

  bool is_mapped() {
    const Node* memory = node_.get("memory");
    if (memory == nullptr) return false;
    refuse_managed(*memory, scope_.text(*memory));
    return read_choice(scope_, *memory, "memory", kMemories) == 1;
  }

  std::optional<BufferValue> read_contents() {
    BufferValue value{.fill = {ipc::Fill::Kind::data}};
    if (const Node* fill = node_.get("fill")) {
      value.fill = read_fill(scope_, *fill, type(), name_);
    } else if (const Node* file = node_.get("file")) {
      located(file->where, [&] { read_file(value, read_word(scope_, *file, "'file'")); });
    } else if (const Node* values = node_.get("values")) {
      data_shape_ = read_values(value.bytes, *values);
      value.fill.data_bytes = value.bytes.size();
    } else {
      return std::nullopt;
    }
    return value;
  }

  void read_file(BufferValue& value, const std::string& written) {
    const InputFile& file = inputs_.file(written);
    value.file = file.path;
    if (file.npy) return adopt_header(value.fill, *file.npy, written);
    if (file.bytes % size_of(type()) != 0) {
      fail(fmt::format("{} has {} bytes, which is not a whole number of {} elements: is it truncated?", quote(written),
                       file.bytes, name_of(type())));
    }
    data_shape_ = Shape{file.bytes / size_of(type())};
    value.fill.data_bytes = file.bytes;
  }

  void adopt_header(ipc::Fill& fill, const NpyHeader& header, const std::string& written) {
    const Type wanted = type_ || like_ != nullptr ? type() : header.type;
    const bool bf16_bits = wanted == Type::bf16 && (header.type == Type::u16 || header.type == Type::i16);
    if (wanted != header.type && !bf16_bits) {
      fail(fmt::format("{} holds {}, not {}", quote(written), name_of(header.type), name_of(wanted)));
    }
    type_ = wanted;
    data_shape_ = header.shape;
    fill.data_offset = header.data_offset;
    fill.data_bytes = element_count(header.shape, wanted) * size_of(wanted);
    fill.swap_bytes = header.big_endian;
    if (header.fortran_order && header.shape.size() > 1 && fill.data_bytes != 0) fill.fortran_shape = header.shape;
  }

  /// Appends the elements, row by row, and returns their shape.
  Shape read_values(std::string& bytes, const Node& node) {
    if (!node.is_list()) return scope_.at(node, [&] { return append_datum(bytes, scope_.evaluate(node)); });
    Shape shape;
    for (std::size_t i = 0; i < node.items.size(); ++i) {
      const Shape row = read_values(bytes, *node.items[i]);
      if (i > 0 && row != shape) fail(node.items[i]->where, "the rows of 'values' differ in length");
      shape = row;
    }
    shape.insert(shape.begin(), node.items.size());
    return shape;
  }

  Shape append_datum(std::string& bytes, const Datum& datum) const {
    for (const Datum& item : datum.one_or_many()) append_element(bytes, type(), encode_element(type(), item));
    return datum.as<List>() != nullptr ? Shape{datum.one_or_many().size()} : Shape{};
  }

  void fit_data(BufferValue& value) {
    const std::uint64_t given = value.fill.data_bytes / size_of(value.type);
    const Node* pad = node_.get("pad");
    if (pad != nullptr) {
      value.fill.constant = scope_.at(*pad, [&] { return encode_element(value.type, scope_.evaluate(*pad)); });
    }
    if (given == value.count || (given < value.count && pad != nullptr)) return;
    const std::string origin = value.file.empty() ? "'values'" : quote(value.file);
    const char* advice = value.file.empty() ? "; 'pad' would fill the rest" : ": it is truncated, or needs 'pad'";
    fail(node_.get(value.file.empty() ? "values" : "file")->where,
         fmt::format("the shape of {} has {} elements, but {} has {}{}", quote(name_), value.count, origin, given,
                     given < value.count ? advice : ""));
  }

  Scope& scope_;
  Inputs& inputs_;
  const Node& node_;
  std::string_view name_;
  const Buffer* like_;
  std::optional<Type> type_;
  std::optional<Shape> shape_;
  std::optional<Shape> data_shape_;  ///< The shape of the data in `file` or `values`.
};

}  // namespace

void check_declarations(const Node& buffers) {
  buffers.expect_map("'buffers'");
  for (const Pair& pair : buffers.pairs) {
    if (!pair.value->is_null()) check_declaration(*pair.value);
  }
}

Buffer read_declaration(Scope& scope, Inputs& inputs, const Node& declaration, std::string_view name,
                        const Buffer* like) {
  if (like != nullptr) check_declaration(declaration);
  return DeclarationReader(scope, inputs, declaration, name, like).read();
}

}  // namespace bulkhead::config
