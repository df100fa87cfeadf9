//! The pixel comparator: in-memory images, PNG decoding and encoding, and image comparison.
//!
//! It does not depend on the rest of the crate, and uses no files, sockets, clock or environment.

mod antialias;
mod codec;
mod color;
mod compare;
mod image;
mod movement;
mod region;
mod scale;
mod stream;

pub use codec::DecodeError;
pub use compare::{ImageComparison, PixelCounts, compare_images, compare_region, diff_images, diff_region};
pub use image::Image;
pub use movement::{Alignment, mark_moved_content};
pub use region::Region;
pub use stream::{FileComparison, compare_files};
