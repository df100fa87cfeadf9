//! The JSON format of the messages to and from JavaScript.

use std::time::Duration;

use crate::json::{Codec, Format, Value};

/// The format of the messages to and from JavaScript. Its keys are camelCase.
pub enum Probe {}

impl Format for Probe {}

/// A value that can be passed to a JavaScript function. Unlike a [`Codec`], it can be borrowed and is never decoded.
pub trait Argument {
    fn to_argument(&self) -> Value;
}

impl<T: Codec<Probe>> Argument for T {
    fn to_argument(&self) -> Value {
        self.encode()
    }
}

impl<T: Codec<Probe>> Argument for [T] {
    fn to_argument(&self) -> Value {
        self.iter().map(T::encode).collect()
    }
}

impl Argument for str {
    fn to_argument(&self) -> Value {
        self.into()
    }
}

/// A duration is passed in milliseconds.
impl Argument for Duration {
    fn to_argument(&self) -> Value {
        (self.as_millis() as u64).into()
    }
}
