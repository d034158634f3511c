#pragma once

#include <ostream>
#include <string>

namespace weir::testing {

/// `CHECK(text == Mentioning{"part"})` shows the whole text when it fails.
struct Mentioning {
  std::string part;

  friend bool operator==(const std::string& text, const Mentioning& expected) {
    return text.find(expected.part) != std::string::npos;
  }
  friend std::ostream& operator<<(std::ostream& out, const Mentioning& expected) {
    return out << "..." << expected.part << "...";
  }
};

}  // namespace weir::testing
