#pragma once

#include <stdexcept>
#include <string>

namespace weir {

/// A failure that another attempt may get past. Any exception from a user's function counts as one.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A read or a write that failed. `code` is the errno value.
class IoError : public Error {
 public:
  IoError(const std::string& what, int code) : Error(what), code(code) {}
  int code;
};

/// A failure that would repeat on every attempt, so the job fails at once whatever its restart strategy.
class PermanentError : public Error {
 public:
  using Error::Error;
};

/// The job or its options are wrong: an unknown name, a missing file, an impossible graph.
class ConfigError : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

/// A record is wrong: a failed parse or cast, an overflow.
class DataError : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

/// Stored state is damaged, or does not fit the job.
class RestoreError : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

/// Throws a PermanentError that says Weir itself is at fault.
[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace weir

/// For Weir's own invariants, in every build. Users' mistakes get an error of their own.
#define WEIR_ASSERT(condition)                                \
  (__builtin_expect(static_cast<bool>(condition), 1) ? void() \
                                                     : ::weir::assertion_failed(#condition, __FILE__, __LINE__))
