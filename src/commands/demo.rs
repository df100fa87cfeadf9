//! `demo`: runs the complete workflow on a temporary copy of the example, using the same commands that a user would
//! run.

use std::sync::Arc;

use super::{Command, CommandResult, Dispatcher, Invocation, Param};
use crate::cdp::launch;
use crate::error::Result;
use crate::json::{Value, json};
use crate::output::ExitStatus;
use crate::output::demo::DemoOutput;
use crate::service::Context;
use crate::service::demo::{DemoProject, FAULTY_DECLARATION, FIXED_DECLARATION, STYLESHEET_NAME};

pub(super) const DEMO: Command = Command {
    name: "demo",
    tool: None,
    summary: "Run the complete workflow on the built-in example",
    details: "Serves a temporary copy of a settings page, opens the installed browser on it, and guides you from \
            NOT_DONE to DONE. Without a display, it runs the workflow automatically.",
    params: &[Param::new_switch("headless", "Run the demo non-interactively.")],
    uses_browser: false,
    handler: run_demo,
};

const ASSERTION: &str = "gap(#email, #submit) >= 12px";

/// Runs the commands of the workflow on `project`, and explains each step.
struct Walkthrough {
    project: DemoProject,
    dispatcher: &'static dyn Dispatcher,
    context: Arc<Context>,
    output: DemoOutput,
}

fn run_demo(invocation: &Invocation) -> CommandResult {
    let is_headless = invocation.args.is_enabled("headless") || !launch::has_display();
    let project = DemoProject::launch_example(is_headless)?;
    let context = Context::new(project.build_overrides(), Arc::clone(&invocation.service.context.frontend));
    let DemoProject { directory, url, .. } = &project;
    context.frontend.print_message(&format!("Serving a copy of the example from {} at {url}", directory.display()));
    let output = DemoOutput { directory: directory.clone(), checks: Vec::new(), status: ExitStatus::Failure };
    let mut walkthrough = Walkthrough { project, dispatcher: invocation.dispatcher, context, output };
    walkthrough.run_command("init", json!({}))?;
    if is_headless { walkthrough.run_automatically() } else { walkthrough.run_interactively() }?;
    Ok(Box::new(walkthrough.output))
}

impl Walkthrough {
    fn run_automatically(&mut self) -> Result<()> {
        self.print_message("\n1. A user selects the Save button, and leaves a note.");
        self.print_message(&format!(
            "$ nodepact annotate --selector '#submit' --note 'Too close to the email field' --assert '{ASSERTION}'"
        ));
        let pair = json!({"selector": "#submit", "note": "Too close to the email field", "assert": ASSERTION});
        self.print_message(&self.run_command("add_pair", pair)?.format_text());
        self.print_message("\n2. Nothing has been edited yet.");
        self.run_check(false)?;
        self.print_message("\n3. The agent edits one line.");
        self.apply_fix()?;
        self.print_message("\n4. The agent reloads the page, and checks again.");
        self.run_check(true)
    }

    fn run_interactively(&mut self) -> Result<()> {
        self.print_message("\n1. The Save button is too close to the email field. In the browser, click the button,");
        self.print_message("   write a note such as “too close to the field above”, and press Enter.");
        if self.run_command("annotate", json!({"once": true}))?.to_json()["pairs"][0].is_null() {
            return Ok(());
        }
        self.print_message("\n2. Nothing has been edited yet.");
        self.run_check(false)?;
        self.print_message(&format!(
            "\n3. Act as the agent: change line {} of {}, and press Enter.",
            self.project.find_faulty_line()?,
            self.project.get_stylesheet_path().display()
        ));
        self.print_message("   Or just press Enter, and the line is changed for you.");
        loop {
            let has_input = self.context.frontend.wait_for_enter();
            if !self.project.is_stylesheet_edited()? {
                self.apply_fix()?;
            }
            self.run_check(true)?;
            if self.output.status == ExitStatus::Success || !has_input {
                break;
            }
            self.print_message("\nNot DONE yet. Edit again and press Enter, or quit with Ctrl-C.");
        }
        self.print_message("\nPress Enter to close the browser.");
        self.context.frontend.wait_for_enter();
        Ok(())
    }

    fn run_check(&mut self, should_reload: bool) -> Result<()> {
        self.print_message(if should_reload { "$ nodepact check --reload" } else { "$ nodepact check" });
        let report = self.run_command("check", json!({"reload": should_reload}))?;
        self.print_message(&report.format_text());
        self.output.checks.push(report.to_json());
        self.output.status = report.get_exit_status();
        Ok(())
    }

    fn apply_fix(&self) -> Result<()> {
        let line_number = self.project.find_faulty_line()?;
        self.project.apply_fix()?;
        self.print_message(&format!("{STYLESHEET_NAME}:{line_number}\n- {FAULTY_DECLARATION}\n+ {FIXED_DECLARATION}"));
        Ok(())
    }

    fn run_command(&self, command_id: &str, arguments: Value) -> CommandResult {
        self.dispatcher.execute_by_id(&self.context, command_id, arguments.as_object().cloned().unwrap_or_default())
    }

    fn print_message(&self, text: &str) {
        self.context.frontend.print_message(text);
    }
}
