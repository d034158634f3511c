#include <cerrno>

#include <fmt/core.h>

#include <weir/operators/spill_file.hpp>

namespace weir {

SpillFile::SpillFile(const OperatorContext& context)
    : SpillFile(*context.job().services.files, join_path(local_path(context.job().configuration.text("io.tmp.dirs")),
                                                         fmt::format("weir-{}.spill", context.subtask().attempt_id))) {}

SpillFile::Extent SpillFile::append(std::string_view data) {
  if (!input_) {
    files_.make_folders(parent_of(path_));
    output_ = files_.create(path_);
    input_ = files_.open(path_);
    files_.remove(path_);
  }
  output_->append(data);
  size_ += data.size();
  return {size_ - data.size(), data.size()};
}

void SpillFile::read(Extent extent, Bytes& into) const {
  into.resize(extent.length);
  if (extent.length != 0 && input_->read(extent.offset, into) != extent.length) throw_io_error("read", path_, EIO);
}

}  // namespace weir
