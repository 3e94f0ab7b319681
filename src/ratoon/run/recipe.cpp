#include "ratoon/run/recipe.h"

#include <toml++/toml.h>

#include <algorithm>

namespace ratoon {
namespace {

constexpr size_t kMaxRecipeBytes = size_t{1} << 16;

struct NamedRecipe {
  std::string_view name, text;
};
constexpr NamedRecipe kNamedRecipes[] = {
#include "named_recipes.inc"
};

// A value as it would be typed after its flag.
std::string flag_text(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return fmt::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* truth = value.as_boolean()) return fmt::to_string(truth->get());
  const auto* list = value.as_array();
  if (list == nullptr) throw InputError("a recipe holds only text, numbers, booleans and lists");
  std::vector<std::string> items;
  for (const toml::node& item : *list) items.push_back(flag_text(item));
  return fmt::to_string(fmt::join(items, ","));
}

[[noreturn]] void fail(const Path& source, toml::source_position place, std::string_view cause) {
  throw InputError("{}:{}:{}: {}", source.string(), place.line, place.column, cause);
}

}  // namespace

void apply_recipe_text(std::string_view text, const Path& source, const OptionTable& table) try {
  for (const auto& [key, value] : toml::parse(text)) {
    std::string name(key.str());
    std::ranges::replace(name, '_', '-');
    try {
      const bool is_path = table.find(name).placeholder == "PATH";
      const std::string setting = flag_text(value);
      table.set(name, is_path ? (source.parent_path() / setting).string() : setting);
    } catch (const InputError& error) {
      fail(source, key.source().begin, error.what());
    }
  }
} catch (const toml::parse_error& error) {
  fail(source, error.source().begin, error.description());
}

std::string recipe_names() {
  std::vector<std::string_view> names;
  for (const NamedRecipe& recipe : kNamedRecipes) names.push_back(recipe.name);
  return fmt::to_string(fmt::join(names, ", "));
}

void apply_recipe(const Path& recipe, const OptionTable& table) {
  const auto* named = std::ranges::find(kNamedRecipes, recipe.native(), &NamedRecipe::name);
  if (named != std::end(kNamedRecipes)) return apply_recipe_text(named->text, recipe, table);
  if (std::error_code unreadable; !recipe.has_extension() && !exists(recipe, unreadable)) {
    throw InputError("{}: there is no such file, and the named recipes are: {}", recipe.string(),
                     recipe_names());
  }
  apply_recipe_text(text_of(read_file(recipe, kMaxRecipeBytes)), recipe, table);
}

}  // namespace ratoon
