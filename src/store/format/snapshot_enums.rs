//! The stored names of the enums in a snapshot.

use super::stored::{Stored, decode_variant};
use crate::json::{Codec, DecodeError, Value};
use crate::snapshot::InvalidPart;
use crate::snapshot::visibility::InvisibleReason;

impl Codec<Stored> for InvisibleReason {
    fn encode(&self) -> Value {
        get_invisible_reason_name(*self).into()
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        use InvisibleReason::{Blank, Clipped, Hidden, Occluded, Transparent, ZeroSize};
        let variants = [Hidden, Transparent, ZeroSize, Clipped, Blank, Occluded];
        decode_variant(value, &variants, get_invisible_reason_name, "an invisibility reason")
    }
}

/// Released baselines and exports contain these sentences, so they must not be reworded.
fn get_invisible_reason_name(reason: InvisibleReason) -> &'static str {
    match reason {
        InvisibleReason::Hidden => "is hidden",
        InvisibleReason::Transparent => "is clear",
        InvisibleReason::ZeroSize => "has no size",
        InvisibleReason::Clipped => "is clipped away or off the page",
        InvisibleReason::Blank => "paints nothing that can be made out",
        InvisibleReason::Occluded => "is covered or clipped",
    }
}

/// The probe uses the same two names.
impl<F> Codec<F> for InvalidPart {
    fn encode(&self) -> Value {
        get_invalid_part_name(*self).into()
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        let variants = [InvalidPart::Property, InvalidPart::Value];
        decode_variant(value, &variants, get_invalid_part_name, "`property` or `value`")
    }
}

fn get_invalid_part_name(part: InvalidPart) -> &'static str {
    match part {
        InvalidPart::Property => "property",
        InvalidPart::Value => "value",
    }
}
