#include "kind-cluster/images/tar_writer.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "kind-cluster/images/digest.hpp"

namespace peakproof::lab {

TarWriter::TarWriter(const fs::path& file) : file_(file), archive_(archive_write_new(), archive_write_free) {
    archive_write_set_format_gnutar(archive_.get());
    archive_write_set_bytes_per_block(archive_.get(), 0);
    require(archive_write_open_filename(archive_.get(), file.c_str()) == ARCHIVE_OK);
}

void TarWriter::add_text(const fs::path& name, std::string_view text, unsigned mode) {
    begin(name, AE_IFREG | mode, text.size());
    write(text);
}

void TarWriter::add_file(const fs::path& name, const fs::path& source) {
    const bool executable = (fs::status(source).permissions() & fs::perms::owner_exec) != fs::perms::none;
    begin(name, AE_IFREG | (executable ? 0755U : 0644U), fs::file_size(source));
    read_blocks(source, [&](std::string_view block) { write(block); });
}

void TarWriter::add_link(const fs::path& name, const std::string& target) {
    begin(name, AE_IFLNK | 0777, 0, 0, target);
}

void TarWriter::add_folder(const fs::path& name, unsigned mode, int owner) {
    begin(name, AE_IFDIR | mode, 0, owner);
}

void TarWriter::finish() {
    require(archive_write_close(archive_.get()) == ARCHIVE_OK);
}

void TarWriter::begin(const fs::path& name, unsigned mode, std::size_t size, int owner, const std::string& link) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.relative_path().c_str());
    archive_entry_set_mode(entry.get(), mode);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    archive_entry_set_uid(entry.get(), owner);
    archive_entry_set_gid(entry.get(), owner);
    if (!link.empty()) archive_entry_set_symlink(entry.get(), link.c_str());
    require(archive_write_header(archive_.get(), entry.get()) == ARCHIVE_OK);
}

void TarWriter::write(std::string_view bytes) {
    require(archive_write_data(archive_.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
}

void TarWriter::require(bool succeeded) const {
    if (succeeded) return;
    const char* reason = archive_error_string(archive_.get());
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", file_.string(), reason != nullptr ? reason : "a file changed meanwhile"));
}

}  // namespace peakproof::lab
