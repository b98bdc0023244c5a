//! Refuses work that the memory cannot hold before it starts. Running out later would abort the process.

use crate::error::Fault;

/// Less than this is not worth asking the system about.
const LEAST_BYTES: u64 = 256 << 20;

/// Checks that so many more bytes can be had.
pub(crate) fn check(bytes: u64) -> Result<(), Fault> {
    if bytes < LEAST_BYTES {
        return Ok(());
    }
    // Pages that are never touched cost no time.
    let mut trial = Vec::<u8>::new();
    let reserved = trial.try_reserve_exact(usize::try_from(bytes).unwrap_or(usize::MAX));
    std::hint::black_box(&trial);
    reserved.map_err(|_| format!("it needs about {:.1} GB of memory, and there is less", bytes as f64 / 1e9).into())
}
