//! Run-time detection of CPU features beyond the build target's.

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn detect_avx2() -> Option<fearless_simd::Avx2> {
    fearless_simd::Level::new().as_avx2()
}

/// Runs a copy of `operation` compiled for AVX2 if the CPU supports it. Only inlined code benefits, which is why this
/// crate uses `inline(always)` widely.
#[inline(always)]
pub fn run_with_simd<T>(operation: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = detect_avx2() {
        return fearless_simd::Simd::vectorize(avx2, operation);
    }
    operation()
}
