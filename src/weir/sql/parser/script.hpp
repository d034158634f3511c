#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// The text of one statement, without its closing semicolon, and where it stands in its script.
struct StatementText {
  std::string text;
  std::size_t first_line = 1;  ///< Errors count lines from here.
};

/// Cuts a script at the semicolons outside quotes and comments, leaving out empty statements. A statement set, in
/// either spelling (`EXECUTE STATEMENT SET BEGIN ... END`, `BEGIN STATEMENT SET; ... END`), stays one statement.
/// Never throws: what is malformed ends up in a statement, and the parser reports it when its turn comes.
[[nodiscard]] std::vector<StatementText> split_script(std::string_view script);

/// Whether a prompt should run what has been typed: nothing but space and comments follows the last whole statement.
[[nodiscard]] bool is_complete_script(std::string_view script);

/// The words of the language, in capitals and in order, for completion.
[[nodiscard]] std::vector<std::string_view> sql_keywords();

}  // namespace weir
