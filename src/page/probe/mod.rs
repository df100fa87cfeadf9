//! The boundary to the JavaScript under `overlay/`.
//!
//! To add a call, export the function from an entry module (`overlay/probe/index.js`, `overlay/attribution/index.js` or
//! `overlay/picker/index.js`), declare it in [`calls`], and define any new argument or result type in [`messages`].
//! A new JavaScript file must be listed in `bundle::EMBEDDED_FILES`.

pub mod bundle;
pub mod calls;
mod embedded_file;
mod isolated_world;
pub mod messages;
pub mod note_form;

pub use isolated_world::{Heartbeat, InnerScope, IsolatedWorld, PendingCall, make_page_changed_error};
