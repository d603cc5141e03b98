#include "millrace/proto/any_serde.hpp"

#include <fmt/core.h>

#include <boost/core/demangle.hpp>
#include <utility>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

struct AnySerde::TopicForms : Forms {
  /// The serde as the user gave it, whose `on_topic` makes the serde for each topic.
  AnySerde original;
};

AnySerde::AnySerde() = default;
AnySerde::AnySerde(const AnySerde& other) = default;
AnySerde::AnySerde(AnySerde&& other) noexcept = default;
AnySerde& AnySerde::operator=(const AnySerde& other) = default;
AnySerde& AnySerde::operator=(AnySerde&& other) noexcept = default;
AnySerde::~AnySerde() = default;

AnySerde::AnySerde(const void* serde, const SerdeFunctions& functions)
    : serde_(serde, functions.destroy),
      functions_(&functions),
      is_verbatim_(functions.is_verbatim),
      is_built_in_(functions.is_built_in) {
  if (functions.make_topic_serde != nullptr) add_topic_forms();
}

AnySerde::AnySerde(const AnySerde& other, const std::type_info& expected_type) {
  *this = other;
  if (!serde_ || has_value_type(expected_type)) return;
  throw SetupError(fmt::format("expected a serde for {}, but got one for {}", readable_name(expected_type),
                               readable_name(*functions_->value_type)));
}

void AnySerde::add_topic_forms() {
  const AnySerde original = *this;
  const SerdeFunctions& functions = *original.functions_;
  const void* const serde = original.serde_.get();
  if (functions.make_stored_serde != nullptr) {
    const AnySerde stored = functions.make_stored_serde(serde);
    serde_ = stored.serde_;
    functions_ = stored.functions_;
  }
  const AnySerde text = functions.make_text_serde != nullptr ? functions.make_text_serde(serde) : AnySerde{};

  auto forms = std::make_shared<TopicForms>();
  forms->original = original;
  forms->topic_layout = functions.get_layout != nullptr ? functions.get_layout(serde) : original.format();
  forms->window_bytes = window_bytes();
  forms->converter = [original, stored = *this, text](Form from, Form to, const TopicUse& use) -> Converter {
    if (!text && (from == Form::text || to == Form::text)) return {};
    const auto get_serde = [&](Form form) {
      if (form == Form::topic) return original.functions_->make_topic_serde(original.serde_.get(), use);
      return form == Form::text ? text : stored;
    };
    return [transcode = original.functions_->transcode, reader = get_serde(from), writer = get_serde(to)](
               std::string_view bytes, std::string& out) {
      out.clear();
      transcode(reader, writer, bytes, out);
    };
  };
  forms_ = std::move(forms);
}

bool AnySerde::has_value_type(const std::type_info& type) const {
  return serde_ && *functions_->value_type == type;
}

AnySerde AnySerde::get_topic_serde(const TopicUse& use) const {
  if (!forms_) return *this;
  const AnySerde& original = forms_->original;
  return original.functions_->make_topic_serde(original.serde_.get(), use);
}

std::shared_ptr<const Forms> AnySerde::forms() const { return forms_; }

std::string AnySerde::format() const { return functions_->get_format(serde_.get()); }

std::size_t AnySerde::window_bytes() const {
  return functions_->get_window_bytes != nullptr ? functions_->get_window_bytes(serde_.get()) : 0;
}

std::string readable_name(const std::type_info& type) { return boost::core::demangle(type.name()); }

}  // namespace millrace::detail
