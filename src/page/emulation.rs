//! Emulates a device in a tab, and makes a hidden tab render. The browser reverts both when the session ends.

use crate::cdp::CdpSession;
use crate::error::Result;
use crate::json::json;
use crate::scenario::Viewport;

/// `zoom` is the browser's zoom for the site, which the emulation compensates for.
pub(super) fn emulate_screen(session: &CdpSession, viewport: Viewport, zoom: f64) -> Result<()> {
    let [width, height] = [viewport.width, viewport.height].map(|side| (f64::from(side) * zoom).ceil() as u32);
    let scale_factor = viewport.device_pixel_ratio / zoom;
    let mut metrics =
        json!({"width": width, "height": height, "deviceScaleFactor": scale_factor, "mobile": viewport.is_mobile});
    if viewport.is_mobile {
        (metrics["screenWidth"], metrics["screenHeight"]) = (width.into(), height.into());
    }
    session.call_command("Emulation.setDeviceMetricsOverride", metrics).map(drop)
}

pub(super) fn emulate_color_scheme(session: &CdpSession, viewport: Viewport) -> Result<()> {
    let scheme = json!({"name": "prefers-color-scheme", "value": if viewport.is_dark { "dark" } else { "light" }});
    session.call_command("Emulation.setEmulatedMedia", json!({"features": [scheme]})).map(drop)
}

/// Emulates all of `viewport` in a tab that has not loaded its page yet.
pub(super) fn emulate_device(session: &CdpSession, viewport: Viewport, user_agent: Option<&str>) -> Result<()> {
    if viewport.has_touch {
        session.send_command("Emulation.setTouchEmulationEnabled", json!({"enabled": true}));
    }
    if let Some(user_agent) = user_agent {
        session.call_command("Emulation.setUserAgentOverride", json!({"userAgent": user_agent}))?;
    }
    emulate_screen(session, viewport, 1.0)?;
    emulate_color_scheme(session, viewport)
}

/// Zooms a mobile page out as far as it permits, so that a screenshot includes content that is wider than the device.
pub(super) fn zoom_out_fully(session: &CdpSession) -> Result<()> {
    session.call_command("Emulation.setPageScaleFactor", json!({"pageScaleFactor": 0.01})).map(drop)
}

/// Makes a hidden tab render without bringing it to the front. Both calls are needed: with only one, the tab produces
/// either no frames or no screenshots.
pub(super) fn force_rendering(session: &CdpSession) -> Result<()> {
    session.send_command(
        "Page.startScreencast",
        json!({"format": "jpeg", "maxWidth": 1, "maxHeight": 1, "everyNthFrame": 1000}),
    );
    session.call_command("Emulation.setFocusEmulationEnabled", json!({"enabled": true})).map(drop)
}
