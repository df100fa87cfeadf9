//! Runs one step: waits until its element can take the input, and then sends it.

use std::time::{Duration, Instant};

use crate::anchor::Anchor;
use crate::debug_log::start_phase;
use crate::error::{Code, Error, Result};
use crate::page::locator::{LocatorStrategy, NodeQuery};
use crate::page::probe::calls;
use crate::page::session::{Node, PageSession};
use crate::scenario::{Action, Step};

/// The timeout for a DOM mutation between two attempts. Changes inside frames and shadow roots are not observed.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A step with the data that is not in its text.
pub struct ResolvedStep<'a> {
    pub step: &'a Step,
    /// If `None`, the selector must match one element.
    pub anchors: Option<&'a [Anchor]>,
    /// The value of the step's text or variable.
    pub text: &'a str,
    /// Whether `text` may be typed into a password field.
    pub is_secret: bool,
}

/// An element that can take a step, and the point of the top frame's viewport at which the pointer reaches it.
type ReadyElement = (Node, (f64, f64));

impl PageSession<'_> {
    /// Runs `resolved`. Returns the anchors of its element if `should_build_anchors`, and the time of the input.
    /// The message of a `Code::StateUnavailable` error does not name the step.
    pub fn run_step(&mut self, resolved: &ResolvedStep, should_build_anchors: bool) -> Result<(Vec<Anchor>, Instant)> {
        let _phase = start_phase("run step");
        let (Step { action, selector }, tab) = (resolved.step, self.tab);
        if let Action::Press(chord) = action {
            let input_time = tab.mark_request_time();
            return tab.press_key(chord).map(|()| (Vec::new(), input_time));
        }
        let strategy = resolved.anchors.map_or(LocatorStrategy::Selector, LocatorStrategy::Anchors);
        let locate_element = |session: &mut Self| {
            Ok(session.locate_nodes(&[NodeQuery { selector, strategy }])?.remove(0).map(|located| located.node))
        };
        let (mut node, mut point) = self.wait_for_element(action, locate_element)?;
        let mut anchors = Vec::new();
        if should_build_anchors {
            anchors = self.build_anchors(&[node])?.remove(0);
            (node, point) = self.wait_for_element(action, locate_element)?;
        }
        let (world, input_time) = (self.frames[node.frame].world.clone(), tab.mark_request_time());
        let focus_element = || match world.call_probe(calls::focus_element(node.handle))? {
            true => Ok(()),
            false => Err(make_step_error("its element cannot take the focus", "元素无法获得焦点")),
        };
        match action {
            Action::Click => tab.click_at(point, "left", 1),
            Action::DoubleClick => tab.click_at(point, "left", 2),
            Action::RightClick => tab.click_at(point, "right", 1),
            Action::Hover => tab.move_pointer(point),
            Action::Focus => focus_element(),
            Action::Scroll => world.call_probe(calls::scroll_to_element(node.handle)),
            Action::Select(_) => self.select_option(node, resolved.text),
            Action::Type(_) => {
                focus_element().and_then(|()| match world.call_probe(calls::prepare_typing(resolved.text))?.as_str() {
                    "filled" => Ok(()),
                    "readonly" => {
                        Err(make_step_error("its element is not an editable field", "元素不是可编辑的输入框"))
                    }
                    "password" if !resolved.is_secret && !resolved.text.is_empty() => Err(Error::new(
                        Code::BadStep,
                        "its text would be stored, and its element is a password field",
                        "Put the password in a variable, and write $NODEPACT_SECRET_NAME in place of the text.",
                    )
                    .with_chinese("这是密码框，而步骤里的文字会被保存", "")),
                    _ => tab.type_text(resolved.text),
                })
            }
            Action::Wait | Action::Press(_) => Ok(()),
        }?;
        Ok((anchors, input_time))
    }

    /// Chooses the option `label` of a native select, or opens a scripted one and clicks the option.
    fn select_option(&mut self, select: Node, label: &str) -> Result<()> {
        let world = self.frames[select.frame].world.clone();
        let make_option_error =
            || make_step_error("its element has no enabled option with that label", "没有这个名称的可用选项");
        let deadline = Instant::now() + world.session.timeout;
        while let Some(is_selected) = world.call_probe(calls::select_native_option(select.handle, label))? {
            if is_selected || Instant::now() >= deadline {
                return is_selected.then_some(()).ok_or_else(make_option_error);
            }
            world.call_probe(calls::wait_for_mutation(RETRY_INTERVAL))?;
        }
        self.tab.click_at(self.wait_for_element(&Action::Click, |_| Ok(Ok(select)))?.1, "left", 1)?;
        let (_, point) = self.wait_for_element(&Action::Click, |_| {
            let handle = world.call_probe(calls::find_list_option(select.handle, label))?;
            Ok(handle.map(|handle| Node { handle, ..select }).ok_or_else(make_option_error))
        })?;
        self.tab.click_at(point, "left", 1)
    }

    /// Repeats `locate_element` until its element can take `action`, or the page timeout expires.
    fn wait_for_element(
        &mut self,
        action: &Action,
        locate_element: impl Fn(&mut Self) -> Result<Result<Node>>,
    ) -> Result<ReadyElement> {
        let (start_time, timeout) = (Instant::now(), self.tab.world.session.timeout);
        loop {
            let error = match locate_element(self)?.and_then(|node| self.prepare_element(node, action)) {
                Ok(ready_element) => return Ok(ready_element),
                Err(error) if error.code == Code::AnchorNotFound => {
                    make_step_error(&error.message, &error.get_chinese_message())
                }
                // The page has rendered the element again.
                Err(error) if error.code == Code::PageChanged => {
                    make_step_error("its element keeps being replaced", "元素一直被重新渲染")
                }
                Err(error) if error.code == Code::StateUnavailable => error,
                Err(error) => return Err(error),
            };
            if start_time.elapsed() >= self.tab.get_content_timeout(timeout, self.tab.load_start_time()) {
                return Err(error);
            }
            self.tab.world.call_probe(calls::wait_for_mutation(RETRY_INTERVAL))?;
        }
    }

    fn prepare_element(&self, node: Node, action: &Action) -> Result<ReadyElement> {
        let is_click = matches!(action, Action::Click | Action::DoubleClick | Action::RightClick);
        let needs_pointer = is_click || *action == Action::Hover;
        let needs_enabled = is_click || *action == Action::Focus || action.get_text().is_some();
        self.tab.fit_page_to_device()?;
        let target = self.frames[node.frame].world.call_probe(calls::prepare_action(
            node.handle,
            needs_pointer,
            needs_enabled,
        ))?;
        if let Some(obstacle) = target.obstacle {
            return Err(make_obstacle_error(&obstacle));
        }
        // The element's frame may itself be outside the viewport.
        if needs_pointer && node.frame != 0 && !self.measure_layouts(&[node], None)?[0].is_fully_in_view() {
            self.frames[node.frame].world.call_probe(calls::scroll_to_element(node.handle))?;
            self.tab.world.call_probe(calls::wait_for_frame())?;
        }
        let rect = self.measure_layouts(&[node], None)?[0].rect;
        Ok((node, (rect.x + rect.w * target.x_ratio, rect.y + rect.h * target.y_ratio)))
    }
}

/// `obstacle` is a code from `prepareAction` in overlay/probe/actions.js.
fn make_obstacle_error(obstacle: &str) -> Error {
    match obstacle {
        "invisible" => make_step_error("its element is not visible", "元素不可见"),
        "disabled" => make_step_error("its element is disabled", "元素处于禁用状态"),
        "moving" => make_step_error("its element keeps moving", "元素一直在移动"),
        _ => make_step_error("its element is covered by another element", "元素被别的元素挡住了"),
    }
}

fn make_step_error(message: &str, chinese_message: &str) -> Error {
    Error::new(Code::StateUnavailable, message, "").with_chinese(chinese_message, "")
}
