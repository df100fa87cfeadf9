//! Measures elements and takes their screenshots. `scheduler` chooses the scroll positions, `snapshot` captures the
//! elements at one position, and `baseline` adds the anchors and the dynamic content.

mod baseline;
mod contrast;
mod layout;
mod related_elements;
mod request;
mod scheduler;
mod screenshot;
mod snapshot;
mod stable_screenshot;
mod style_effect;
mod visibility;

pub use baseline::PendingBaseline;
pub(super) use baseline::start_watch;
pub use request::{Capture, CaptureRequest};
