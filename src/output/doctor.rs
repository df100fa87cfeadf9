//! The result of `doctor`.

use super::{CommandOutput, ExitStatus};
use crate::json::{Value, json};
use crate::service::doctor::{Diagnosis, Finding};
use crate::text::collapse_whitespace;

pub struct DoctorOutput(pub Vec<Finding>);

impl CommandOutput for DoctorOutput {
    fn to_json(&self) -> Value {
        let serialize_finding = |(topic, finding): &Finding| match finding {
            Ok(diagnosis) => json!({"check": topic, "ok": true, "message": format_diagnosis(diagnosis)}),
            Err(error) => {
                json!({"check": topic, "ok": false, "code": error.code.name(), "message": error.message, "hint": error.hint})
            }
        };
        json!({"ok": self.get_exit_status() == ExitStatus::Success, "findings": self.0.iter().map(serialize_finding).collect::<Vec<_>>()})
    }

    fn format_text(&self) -> String {
        let format_finding = |(topic, finding): &Finding| match finding {
            Ok(diagnosis) => format!("ok     {topic:8} {}", collapse_whitespace(&format_diagnosis(diagnosis))),
            Err(error) => {
                format!("FAULT  {topic:8} {}\n{:16}next: {}", collapse_whitespace(&error.message), "", error.hint)
            }
        };
        self.0.iter().map(format_finding).collect::<Vec<_>>().join("\n")
    }

    fn get_exit_status(&self) -> ExitStatus {
        if self.0.iter().all(|(_, finding)| finding.is_ok()) { ExitStatus::Success } else { ExitStatus::Failure }
    }
}

fn format_diagnosis(diagnosis: &Diagnosis) -> String {
    match diagnosis {
        Diagnosis::Project { root, has_config_file: true } => format!("{}, with its nodepact.yaml", root.display()),
        Diagnosis::Project { root, .. } => format!("{}, with the default settings", root.display()),
        Diagnosis::Store(description) | Diagnosis::Browser(description) => description.clone(),
        Diagnosis::Pairs { count } => format!("{count}, and none is corrupt"),
        Diagnosis::Executable(Some(path)) => path.display().to_string(),
        Diagnosis::Executable(None) => "none found, which only `open` and documents need".to_owned(),
        Diagnosis::BrowserNotNeeded => "no running browser is needed, since every note is on a document".to_owned(),
        Diagnosis::Tab { url, viewport } => format!("{url} responds, at {} × {}", viewport.width, viewport.height),
        Diagnosis::Model { consent_scope, has_consent, proxy } => {
            let consent = if *has_consent {
                ", to which you have agreed"
            } else {
                "; `nodepact annotate` asks before anything is sent"
            };
            let route = proxy.as_ref().map(|proxy| format!("; requests use {proxy}")).unwrap_or_default();
            format!("{consent_scope}{consent}{route}")
        }
        Diagnosis::ModelWithoutKey { provider } => format!(
            "`{provider}` is disabled, because its API key is not in the environment; only rule-based drafts are used"
        ),
        Diagnosis::NoModel => "none; only rule-based drafts are used".to_owned(),
    }
}
