//! `doctor`: reports each problem with a suggested fix.

use super::{Command, CommandResult, Invocation};
use crate::output::doctor::DoctorOutput;
use crate::service::doctor;

pub(super) const DOCTOR: Command = Command {
    name: "doctor",
    tool: None,
    summary: "Diagnose problems that prevent nodepact from working here",
    details: "Each problem is reported with a suggested fix. Exits with 1 if any problem is found.",
    params: &[],
    uses_browser: true,
    handler: run_diagnostics,
};

fn run_diagnostics(invocation: &Invocation) -> CommandResult {
    Ok(Box::new(DoctorOutput(doctor::run_diagnostics(&invocation.service))))
}
