#include "ratoon/data/read/image_folder.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "ratoon/base/memory.h"
#include "ratoon/base/text.h"
#include "ratoon/data/read/array.h"
#include "ratoon/data/read/folder_files.h"
#include "ratoon/data/read/image.h"

namespace ratoon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPictureBytes = size_t{1} << 30;

// Paths from the folder.
std::vector<Path> list_pictures(const Path& folder, size_t& others) {
  const FolderFiles all(folder);
  std::vector<Path> pictures = all.of(FileKind::kPicture);
  if (pictures.empty())
    throw InputError("the folder has neither pictures, recordings nor the four MNIST files");
  others = all.size() - pictures.size();
  return pictures;
}

Image load_picture(const Path& folder, const Path& file, const std::vector<size_t>& size) {
  const Bytes bytes = read_file(folder / file, kMaxPictureBytes);
  try {
    Image image = decode_image(bytes);
    if (!size.empty()) image = image.resized(size.front(), size.back());
    return image;
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

// Decodes each picture into its place. Gives nothing if grey was only a guess, and one is in
// colour.
std::optional<Buffer<uint8_t>> load_pictures(const Path& folder, const std::vector<Path>& files,
                                             const Image& first, size_t channels,
                                             const ReadOptions& options, Workers& workers) {
  const size_t width = first.height * first.width * channels;
  if (width > kMaxExampleBytes) {
    throw InputError(
        "{} has {}x{} pixels, which is over {} bytes; shrink them, as with --resize 32,32",
        files[0].string(), first.height, first.width, kMaxExampleBytes);
  }
  // Training keeps a second copy.
  require_memory(2.0 * files.size() * width, "without a smaller --resize, the pictures");
  Buffer<uint8_t> bytes(files.size() * width);
  std::atomic<bool> needs_colour = false;
  workers.for_each(files.size(), [&](size_t i, size_t /*worker*/) {
    if (needs_colour) return;
    const Image image = load_picture(folder, files[i], options.image_size);
    if (image.height != first.height || image.width != first.width) {
      throw InputError(
          "{} is {} high and {} wide, but {} is {} by {}; give all one size, as with --resize "
          "32,32",
          files[i].string(), image.height, image.width, files[0].string(), first.height,
          first.width);
    }
    if (image.channels > channels && options.image_channels == 0) needs_colour = true;
    image.write(channels, &bytes[i * width]);
  });
  if (needs_colour) return std::nullopt;
  return bytes;
}

}  // namespace

Dataset read_images(const Path& path, const ReadOptions& options, Workers& workers) {
  const bool is_folder = fs::is_directory(path);
  const Path folder = is_folder ? path : path.parent_path();
  size_t others = 0;
  const std::vector<Path> files =
      is_folder ? list_pictures(path, others) : std::vector{path.filename()};
  refuse_stray_parts(folder, files);

  const Image first = load_picture(folder, files[0], options.image_size);
  size_t channels = options.image_channels > 0 ? options.image_channels : first.channels;
  auto bytes = load_pictures(folder, files, first, channels, options, workers);
  if (!bytes) bytes = load_pictures(folder, files, first, channels = 3, options, workers);
  Array array{{files.size(), first.height, first.width}, numbers_from(std::move(*bytes))};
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
