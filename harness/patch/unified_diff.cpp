#include <algorithm>

#include <fmt/format.h>

#include "harness/patch/line_diff.hpp"
#include "harness/patch/patch.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

constexpr std::size_t usual_context = 3;

std::string name_in_diff(const std::string& name) {
    // JSON's escapes for these are C's, which both programs read.
    if (name.find_first_of("\"\\\t\n\r") != std::string::npos) return json::serialize(json::string(name));
    return name.contains(' ') ? name + "\t" : name;
}

std::string range_in_diff(std::size_t begin, std::size_t end) {
    return fmt::format("{},{}", begin == end ? begin : begin + 1, end - begin);
}

class HunkWriter {
public:
    explicit HunkWriter(const FileEdit& file)
        : file_(file), before_(file.before ? lines_of(*file.before) : Lines()), after_(lines_of(file.after)) {}

    std::string hunks() {
        const auto all = changed_lines(before_, after_);
        for (auto first = all.begin(); first != all.end();) {
            const auto apart = [&](const Stretch& one, const Stretch& next) {
                const auto gap = next.old_begin - one.old_end;
                return gap > 2 * usual_context || shown_from(one.old_end, gap) < gap;
            };
            auto last = std::adjacent_find(first, all.end(), apart);
            if (last != all.end()) ++last;
            write({first, last});
            first = last;
        }
        return std::move(text_);
    }

    bool lacks_context = false;

private:
    bool is_secret(std::size_t line) const { return file_.secret_lines.contains(std::string(trim(before_[line]))); }

    std::size_t shown_from(std::size_t line, std::size_t most) const {
        std::size_t count = 0;
        while (count < most && line + count < before_.size() && !is_secret(line + count)) ++count;
        return count;
    }

    void add(char sign, const Lines& lines, std::size_t begin, std::size_t end) {
        for (; begin < end; ++begin) {
            text_.append(1, sign).append(lines[begin]);
            if (!lines[begin].ends_with('\n')) text_ += "\n\\ No newline at end of file\n";
        }
    }

    void write(std::span<const Stretch> stretches) {
        const auto& first = stretches.front();
        const auto& last = stretches.back();
        const auto below = shown_from(last.old_end, usual_context);
        // A hunk with less context below than above is taken for the file's end.
        const bool is_at_end = last.old_end + below == before_.size();
        const auto most_above = std::min(first.old_begin, is_at_end ? usual_context : below);
        std::size_t above = 0;
        while (above < most_above && !is_secret(first.old_begin - above - 1)) ++above;
        lacks_context |= below == 0 && !is_at_end;
        text_ += fmt::format("@@ -{} +{} @@\n", range_in_diff(first.old_begin - above, last.old_end + below),
                             range_in_diff(first.new_begin - above, last.new_end + below));
        auto done = first.old_begin - above;
        for (const auto& stretch : stretches) {
            add(' ', before_, done, stretch.old_begin);
            add('-', before_, stretch.old_begin, stretch.old_end);
            add('+', after_, stretch.new_begin, stretch.new_end);
            done = stretch.old_end;
        }
        add(' ', before_, done, done + below);
    }

    const FileEdit& file_;
    Lines before_, after_;
    std::string text_;
};

}  // namespace

std::string unified_diff(std::span<const FileEdit> files, const fs::path& folder) {
    std::string diff;
    bool lacks_context = false;
    const auto root = fs::weakly_canonical(whole_path(folder));
    for (const auto& file : files) {
        const auto path = fs::weakly_canonical(file.path);  // Neither program follows a link.
        if (!is_inside(path, root))
            throw BadInput(
                fmt::format("the patch changes {}, which is outside {}; run this from a folder that holds it",
                            path.string(), root.string()));
        if (file.before == file.after) continue;
        const auto name = path.lexically_relative(root).string();
        HunkWriter writer(file);
        diff += fmt::format("--- {}\n+++ {}\n{}", file.before ? name_in_diff("a/" + name) : "/dev/null",
                            file.after.empty() ? "/dev/null" : name_in_diff("b/" + name), writer.hunks());
        lacks_context |= writer.lacks_context;
    }
    return (lacks_context ? "Lines that hold a secret are left out, so `git apply` needs --unidiff-zero.\n\n" : "") +
           diff;
}

void write_in_place(std::span<const FileEdit> files) {
    for (const auto& file : files) {
        if ((fs::exists(file.path) ? std::optional(read_file(file.path)) : std::nullopt) != file.before)
            throw BadInput(fmt::format("{} has changed since it was read, so no file was written", file.path.string()));
    }
    for (const auto& file : files) {
        const auto path = fs::weakly_canonical(file.path);
        if (file.after.empty()) {
            fs::remove(path);
            continue;
        }
        const auto mode = fs::status(path).permissions();
        write_file(path, file.after, file.before ? Access::owner_only : Access::shared);
        if (file.before) fs::permissions(path, mode);
    }
}

}  // namespace peakproof::patch
