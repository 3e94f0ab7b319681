#include "ratoon/data/read/image_folder.h"

#include <algorithm>
#include <utility>

#include "ratoon/base/memory.h"
#include "ratoon/base/text.h"
#include "ratoon/data/read/array.h"
#include "ratoon/data/read/image.h"

namespace ratoon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPictureBytes = size_t{1} << 30;

// Those that cannot be read are listed too, so that they are refused instead of left out.
bool has_picture_name(const Path& path) {
  constexpr std::string_view kEndings[] = {".png", ".jpg", ".jpeg", ".jpe",  ".jfif", ".bmp",
                                           ".gif", ".tif", ".tiff", ".webp", ".heic", ".avif"};
  return std::ranges::count(kEndings, ascii_lower(path.extension().native())) > 0;
}

// Paths from the folder.
std::vector<Path> list_pictures(const Path& folder, size_t& others) try {
  std::vector<Path> pictures;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      has_picture_name(name) ? pictures.push_back(entry->path().lexically_relative(folder))
                             : void(++others);
    }
  }
  if (pictures.empty())
    throw InputError("the folder has neither pictures nor the four MNIST files");
  std::ranges::sort(pictures);
  return pictures;
} catch (const fs::filesystem_error& error) {
  throw InputError("{}: {}", error.path1().string(), error.code().message());
}

Image load_picture(const Path& folder, const Path& file, const std::vector<size_t>& size) {
  const Bytes bytes = read_file(folder / file, kMaxPictureBytes);
  try {
    const Image image = decode_image(bytes);
    return size.empty() ? image : image.resized(size.front(), size.back());
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

}  // namespace

Dataset read_images(const Path& path, const ReadOptions& options, Workers& workers) {
  const bool is_folder = fs::is_directory(path);
  const Path folder = is_folder ? path : path.parent_path();
  size_t others = 0;
  const std::vector<Path> files =
      is_folder ? list_pictures(path, others) : std::vector{path.filename()};

  const Image first = load_picture(folder, files[0], options.image_size);
  if (first.pixels.size() > kMaxExampleBytes) {
    throw InputError(
        "{} has {}x{} pixels, which is over {} bytes; shrink them, as with --resize 32,32",
        files[0].string(), first.height, first.width, kMaxExampleBytes);
  }
  require_memory(2.0 * files.size() * first.pixels.size(),
                 "without a smaller --resize, the pictures");
  std::vector<Image> images(files.size());
  workers.for_each(files.size(), [&](size_t i, size_t /*worker*/) {
    images[i] = load_picture(folder, files[i], options.image_size);
    if (images[i].height == first.height && images[i].width == first.width) return;
    throw InputError(
        "{} is {} high and {} wide, but {} is {} by {}; give all one size, as with --resize 32,32",
        files[i].string(), images[i].height, images[i].width, files[0].string(), first.height,
        first.width);
  });

  const size_t channels = options.image_channels > 0 ? options.image_channels
                          : std::ranges::count(images, 3, &Image::channels) > 0 ? 3
                                                                                : 1;
  const size_t width = first.height * first.width * channels;
  Buffer<uint8_t> bytes(files.size() * width);
  for (size_t i = 0; i < files.size(); ++i)
    std::exchange(images[i], {}).write(channels, &bytes[i * width]);
  Array array{{files.size(), first.height, first.width}, numbers_from(std::move(bytes))};
  if (channels > 1) array.extents.push_back(channels);
  Dataset data = examples_in(array);

  data.is_resized = !options.image_size.empty();

  Array labels{{files.size()}};
  for (const Path& file : files) {
    data.files.push_back(file);
    if (file.has_parent_path()) labels.texts.push_back(tidied(file.begin()->native()));
  }
  if (labels.texts.size() == files.size()) {
    if (!std::ranges::all_of(labels.texts, is_utf8))
      throw InputError("a sub-folder's name is not UTF-8");
    data.target = labels_in(labels);
  }
  if (others > 0)
    data.notes.push_back(fmt::format("files passed over, as they are not pictures: {}", others));
  return data;
}

}  // namespace ratoon
