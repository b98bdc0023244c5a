use std::ops::{Add, Mul, Sub};

/// A damped oscillator's offset and its rate, `seconds` later. It rings at `frequency` rad/s and fades by `decay` 1/s.
#[inline]
pub(crate) fn ring<T>((offset, rate): (T, T), frequency: f32, decay: f32, seconds: f32) -> (T, T)
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let ((sin, cos), fade) = ((frequency * seconds).sin_cos(), (-decay * seconds).exp());
    let swing = (rate + offset * decay) * (1.0 / frequency);
    let moved = (offset * cos + swing * sin) * fade;
    (moved, (swing * cos - offset * sin) * (frequency * fade) - moved * decay)
}
