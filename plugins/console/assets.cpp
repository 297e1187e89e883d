#include "console/assets.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses)
// Defines `symbol` as the text of a file from the bundle.
#define EMBED(symbol, file)                                                      \
  asm(".pushsection .rodata\n.global " #symbol "\n.hidden " #symbol "\n" #symbol \
      ":\n"                                                                      \
      ".incbin \"" BUNDLE "/" file "\"\n.byte 0\n.popsection");                  \
  extern "C" __attribute__((visibility("hidden"))) const char symbol[]

EMBED(console_page, "index.html");
EMBED(console_script, "app.js");
EMBED(console_style, "app.css");
EMBED(console_icon, "icon.svg");
EMBED(console_licences, "licences.txt");
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)

namespace belfry::console {

std::map<std::string_view, web::Response> load_assets() {
  return {{"/", {200, "text/html; charset=utf-8", console_page}},
          {"/app.js", {200, "text/javascript; charset=utf-8", console_script}},
          {"/app.css", {200, "text/css; charset=utf-8", console_style}},
          {"/icon.svg", {200, "image/svg+xml", console_icon}},
          {"/licences.txt", web::Response::plain(200, console_licences)}};
}

}  // namespace belfry::console
