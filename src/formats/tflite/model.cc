#include "formats/tflite/model.h"

#include <algorithm>

#include "base/limits.h"
#include "formats/tflite/graph.h"

namespace siskin::tflite {
namespace {

constexpr uint32_t kVersion = 3;

/// Nothing tells where the FlatBuffer ends and what follows it begins, so ever longer starts of the
/// file are tried. The copy is freed before the first weight is fetched.
constexpr uint64_t kFirstTry = 4 << 20;
constexpr uint64_t kGrowth = 16;

NamedTensors named_tensors(
    const File& file, const flatbuffers::Vector<flatbuffers::Offset<stored::NamedTensor>>* list) {
  NamedTensors tensors;
  for (uint32_t i = 0; i < length_of(list); ++i) {
    tensors.push_back({file.flat.text(list->Get(i)->name()), list->Get(i)->tensor()});
  }
  return tensors;
}

const stored::Signature& find_signature(const File& file, const std::string& key) {
  std::vector<std::string> keys;
  for (uint32_t i = 0; i < length_of(file.model.signatures()); ++i) {
    const stored::Signature& signature = *file.model.signatures()->Get(i);
    keys.push_back(file.flat.text(signature.key()));
    if (keys.back() == key) return signature;
  }
  fail(ErrorCode::InvalidInput, "the model has no signature \"{}\". It has {}.",
       {key, keys.empty() ? "none" : format("\"{}\"", {join(keys, "\", \"")})});
}

class ModelReader final : public Reader {
 public:
  ModelReader(const ByteSource& source, std::optional<std::string> signature)
      : source_(source), signature_(std::move(signature)) {}

  std::unique_ptr<SourceGraph> advance(Deadline deadline) override {
    while (!main_) {
      const uint64_t most = std::min<uint64_t>(source_.size(), kMaxTensorBytes);
      if (!flat_) flat_.emplace(source_, 0, std::min(length_, most), "TFLite");
      if (!flat_->fetch(deadline)) return nullptr;
      try {
        file_.emplace(source_, *flat_, flat_->verified_root<stored::Model>());
      } catch (const Error&) {
        if (length_ >= most) throw;
        length_ *= kGrowth;
        flat_.reset();
        continue;
      }
      start();
    }
    return main_->advance(deadline) ? main_->finish_main(outputs_) : nullptr;
  }

 private:
  void start() {
    if (const uint32_t version = file_->model.version(); version != kVersion) {
      flat_->refuse("its schema has version {}, not {}", {version, kVersion});
    }
    const stored::Signature* signature =
        signature_ ? &find_signature(*file_, *signature_) : nullptr;
    main_.emplace(*file_, variables_, signature ? signature->subgraph() : 0);
    main_->take_inputs(signature ? named_tensors(*file_, signature->inputs())
                                 : main_->own_ports(true));
    outputs_ = signature ? named_tensors(*file_, signature->outputs()) : main_->own_ports(false);
  }

  const ByteSource& source_;
  std::optional<std::string> signature_;
  uint64_t length_ = kFirstTry;
  std::optional<FlatBuffer> flat_;
  std::optional<File> file_;
  Variables variables_;
  std::optional<GraphReader> main_;
  NamedTensors outputs_;
};

}  // namespace

std::unique_ptr<Reader> open_model(const ByteSource& file, std::optional<std::string> signature) {
  return std::make_unique<ModelReader>(file, std::move(signature));
}

}  // namespace siskin::tflite
