//! The physical screen that a tab is on, regardless of emulation.

use crate::cdp::{CdpSession, make_protocol_error};
use crate::error::Result;
use crate::json::{Value, json};

#[derive(Clone, Copy)]
pub(super) struct Screen {
    /// The browser's zoom for this site.
    pub zoom: f64,
    pub device_pixel_ratio: f64,
}

impl Screen {
    pub fn from_session(session: &CdpSession) -> Result<Screen> {
        let [metrics, window, screens] =
            ["Page.getLayoutMetrics", "Browser.getWindowForTarget", "Emulation.getScreenInfos"]
                .map(|method| session.send_command(method, json!({})))
                .map(|reply| reply.wait_for_response(session.timeout));
        let zoom = metrics?["cssVisualViewport"]["zoom"].as_f64().unwrap_or(1.0);
        // A target without a window, such as a WebView, is on the primary screen.
        let screen_ratio =
            get_pixel_ratio(&screens.unwrap_or_default()["screenInfos"], &window.unwrap_or_default()["bounds"]);
        let ratio = match screen_ratio {
            Some(ratio) => ratio,
            // Before version 147, only a headless browser is sure to list its screens. The page's value is the same
            // unless it is emulated.
            None => {
                let reply = session.call_command("Runtime.evaluate", json!({"expression": "devicePixelRatio"}))?;
                reply["result"]["value"].as_f64().ok_or_else(|| make_protocol_error("Runtime.evaluate"))? / zoom
            }
        };
        Ok(Screen { zoom, device_pixel_ratio: (ratio * 100.0).round() / 100.0 })
    }
}

/// Returns the device pixel ratio of the screen that contains most of `window_bounds`, or else of the primary screen.
fn get_pixel_ratio(screens: &Value, window_bounds: &Value) -> Option<f64> {
    let measure_overlap = |screen: &Value, start_key: &str, length_key: &str| {
        let [(screen_start, screen_end), (window_start, window_end)] = [screen, window_bounds].map(|bounds| {
            let start = bounds[start_key].as_i64().unwrap_or(0);
            (start, start + bounds[length_key].as_i64().unwrap_or(0))
        });
        (screen_end.min(window_end) - screen_start.max(window_start)).max(0)
    };
    let screen = screens.as_array()?.iter().max_by_key(|screen| {
        let area = measure_overlap(screen, "left", "width") * measure_overlap(screen, "top", "height");
        (area, screen["isPrimary"] == true)
    })?;
    screen["devicePixelRatio"].as_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_the_screen_that_contains_most_of_the_window() {
        let screens = json!([
            {"left": 0, "top": 0, "width": 1440, "height": 900, "devicePixelRatio": 2, "isPrimary": true},
            {"left": -1920, "top": 0, "width": 1920, "height": 1080, "devicePixelRatio": 1.25, "isPrimary": false},
        ]);
        for (left, expected) in [(100, 2.0), (-300, 2.0), (-700, 1.25), (-32000, 2.0)] {
            let bounds = json!({"left": left, "top": 0, "width": 1000, "height": 800});
            assert_eq!(get_pixel_ratio(&screens, &bounds), Some(expected), "{left}");
        }
        assert_eq!(get_pixel_ratio(&screens, &Value::Null), Some(2.0));
    }
}
