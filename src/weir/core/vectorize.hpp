#pragma once

namespace weir {

#if defined(__x86_64__)

namespace detail {

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Loop loop) {
  return loop();
}

}  // namespace detail

/// Runs a plain loop that the compiler can vectorise, compiled a second time for AVX2 where the processor has it. The
/// baseline lacks the multiplications and comparisons that hashes and timestamps need.
template <class Loop>
auto vectorized(Loop loop) {
  return __builtin_cpu_supports("avx2") ? detail::run_with_avx2(loop) : loop();
}

#else

template <class Loop>
auto vectorized(Loop loop) {
  return loop();
}

#endif

}  // namespace weir
