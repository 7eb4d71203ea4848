#include "tools/serve/syllabus.h"

#include <md4c-html.h>

#include <algorithm>
#include <boost/crc.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/installation.h"
#include "workloads/data/input_file.h"

namespace warpglass::serve {
namespace {

std::string html_of(const std::string& markdown) {
  const auto append = [](const char* text, MD_SIZE size, void* html) {
    static_cast<std::string*>(html)->append(text, size);
  };
  std::string html;
  md_html(markdown.data(), markdown.size(), append, &html, MD_FLAG_NOHTML | MD_FLAG_TABLES, 0);
  return html;
}

std::int64_t version_of(const course::Lesson& lesson) {
  boost::crc_32_type sum;
  for (const std::filesystem::path& file :
       {lesson.folder / course::kLessonFile, lesson.solution(), lesson.hidden_sizes(), lesson.expected()}) {
    const std::string text = exists(file) ? read_file(file) : "";
    sum.process_bytes(text.data(), text.size());
  }
  return sum.checksum();
}

Offering offer(const course::Lesson& lesson) {
  return {.lesson = lesson,
          .page = html_of(exists(lesson.page()) ? workloads::read_text_file(lesson.page()) : "# " + lesson.title),
          .starter = workloads::read_text_file(lesson.starter()),
          .version = version_of(lesson)};
}

}  // namespace

std::vector<Offering> read_syllabus(const std::filesystem::path& course) {
  std::vector<Offering> syllabus;
  for (const course::Lesson& lesson : course::list_lessons(absolute(course))) {
    syllabus.push_back(offer(course::read_lesson(lesson.folder)));
    if (!syllabus.back().is_graded())
      fail(ErrorKind::Input, "rename {}: the server has a playground of its own", lesson.folder.string());
  }
  course::Lesson playground = course::playground();
  playground.name = kPlayground;
  playground.folder = data_folder() / "serve/playground";
  syllabus.push_back(offer(playground));
  return syllabus;
}

const Offering* find_offering(const std::vector<Offering>& syllabus, std::string_view name) {
  const auto found = std::ranges::find_if(syllabus, [&](const Offering& each) { return each.lesson.name == name; });
  return found == syllabus.end() ? nullptr : &*found;
}

}  // namespace warpglass::serve
