//! Parameters that the game has set out of range. Effects, liquid, glass and mirrors all go through here.
//!
//! A number past a limit counts as that limit, since easing curves overshoot. Anything else is an error.

use std::borrow::Cow;

use bevy::prelude::*;
use undula::{Error, Fields, Stack};

/// Liquid, glass or a mirror as it is drawn.
pub(crate) fn within_limits<T: Fields + Clone>(params: &T) -> Result<Cow<'_, T>, Error> {
    if params.is_valid() {
        return Ok(Cow::Borrowed(params));
    }
    let mut clamped = params.clone();
    clamp(&mut clamped)?;
    Ok(Cow::Owned(clamped))
}

/// A stack as it is drawn.
pub(crate) fn stack_within_limits(stack: &Stack) -> Result<Cow<'_, Stack>, Error> {
    if stack.effects.iter().all(|effect| effect.is_valid()) {
        return Ok(Cow::Borrowed(stack));
    }
    let mut clamped = stack.clone();
    for effect in &mut clamped.effects {
        clamp(effect.as_mut())?;
    }
    Ok(Cow::Owned(clamped))
}

fn clamp(params: &mut dyn Fields) -> Result<(), Error> {
    let Err(error) = params.validate() else { return Ok(()) };
    params.clamp_to_limits();
    params.validate()?;
    warn_once!("{error}; a number past a limit counts as that limit");
    Ok(())
}
